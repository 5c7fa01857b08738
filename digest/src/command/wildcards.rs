//! Expands `*` and `?`, which Windows' shells leave to each program.

use std::ffi::OsString;

use glob::MatchOptions;

/// The command line's words. One that matches no file stays as it is.
pub fn words() -> impl Iterator<Item = OsString> {
    std::env::args_os().flat_map(|word| word.to_str().and_then(matches).unwrap_or_else(|| vec![word]))
}

fn matches(word: &str) -> Option<Vec<OsString>> {
    let is_pattern = word.trim_start_matches(r"\\?\").contains(['*', '?']);
    // Brackets are ordinary characters in Windows' names.
    let pattern = is_pattern.then(|| word.replace('[', "[[]"))?;
    let paths = glob::glob_with(&pattern, MatchOptions { case_sensitive: false, ..MatchOptions::new() }).ok()?;
    Some(Vec::from_iter(paths.flatten().map(OsString::from))).filter(|paths| !paths.is_empty())
}
