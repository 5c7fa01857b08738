//! Keeps file paths out of the debug names in a trace, which gets posted in public.

use std::borrow::Cow;

const SEPARATORS: [char; 2] = ['/', '\\'];
/// The folders in these are named after users.
const OF_USERS: [&str; 3] = ["home", "users", "media"];

/// Cuts each absolute path in a name down to its file and that file's folder, unless the folder is a user's own.
/// Engines name shaders after their files, so this also gives two checkouts the same names.
pub fn without_paths(name: &str) -> Cow<'_, str> {
    let starts = Vec::from_iter(name.match_indices(SEPARATORS).filter_map(|(at, _)| path_start(name, at)));
    let Some(&first) = starts.first() else { return name.into() };
    // A folder's name may hold spaces, so a path reaches as far as the next one.
    let ends = starts[1..].iter().copied().chain([name.len()]);
    let paths = starts.iter().zip(ends).map(|(&start, end)| last_parts(&name[start..end]));
    String::from_iter([&name[..first]].into_iter().chain(paths)).into()
}

/// Where the path begins whose root is the separator at `at`, as in `/home`, `/Users` and `C:\`. The capitals of
/// `/Game/Materials` mark an engine's own tree.
fn path_start(name: &str, at: usize) -> Option<usize> {
    let (before, after) = (&name[..at], &name[at + 1..]);
    let begins_word = |before: &str| !before.ends_with(|it: char| it.is_alphanumeric() || "_-.)]".contains(it));
    let drive = before.strip_suffix(':').and_then(|it| it.strip_suffix(|it: char| it.is_ascii_alphabetic()));
    let is_root = after.starts_with(|it: char| it.is_ascii_lowercase()) || after.starts_with("Users/");
    match drive.filter(|before| begins_word(before)) {
        Some(before) => Some(before.len()),
        None => (is_root && begins_word(before) && !before.ends_with(":/") && !before.ends_with('\\')).then_some(at),
    }
}

fn last_parts(path: &str) -> &str {
    let mut parts = path.rsplit(SEPARATORS);
    let is_of_users = |part: &str| OF_USERS.iter().any(|it| it.eq_ignore_ascii_case(part));
    let kept = match [parts.next(), parts.next(), parts.next()] {
        [_, Some(folder), _] if is_of_users(folder) => 0,
        [Some(file), Some(_), Some(outer)] if is_of_users(outer) => file.len(),
        [Some(file), Some(folder), Some(_)] => folder.len() + 1 + file.len(),
        _ => path.len(),
    };
    &path[path.len() - kept..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn absolute_paths_lose_all_that_could_name_a_user() {
        for (name, expected) in [
            ("/home/ann/game/shaders/blur.comp", "shaders/blur.comp"),
            ("/home/ann/blur.comp", "blur.comp"),
            ("/Users/Ann Lée/a.vert + /Users/Ann Lée/fx/a.frag", "a.vert + fx/a.frag"),
            (r"load (C:\Users\ann\game\sky.ktx)", r"load (game\sky.ktx)"),
            ("Z:/home/ann/sky.ktx", "sky.ktx"),
            ("file:///home/ann/game/sky.ktx", "file://game/sky.ktx"),
            ("scan /home/ann", "scan "),
        ] {
            assert_eq!([without_paths(name), without_paths(expected)], [expected; 2]);
        }
    }

    #[test]
    fn other_names_stay() {
        for name in
            ["bloom 1/2/4", "shaders/post/fx/blur.comp", "/Game/Rocks/M_Rock", "a / b / c", "res://fx/a/b", "x /s"]
        {
            assert_eq!(without_paths(name), name);
        }
    }
}
