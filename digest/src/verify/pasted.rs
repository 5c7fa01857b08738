//! Finds the reports in whatever text a reviewer saved.

use std::fs::File;
use std::io::Read as _;
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::outcome::quoted;
use super::{Outcome, VerifyError};
use crate::report::recipe::{FIRST_KEY, LAST_KEY, Recipe, checksum};

/// The JSON report of a trace with very many names takes a few megabytes.
pub(super) const MAX_BYTES: u64 = 32 << 20;

pub(super) struct Pasted<'a> {
    /// The text since the report before, up to the recipe; in JSON, the object and all that follows it.
    pub body: &'a str,
    pub recipe: Recipe,
}

/// The text that a reader of the file sees.
pub(super) fn read(path: &Path) -> Result<String, VerifyError> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| {
            DecodeReaderBytesBuilder::new().strip_bom(true).build(file).take(MAX_BYTES + 1).read_to_end(&mut bytes)
        })
        .map_err(|error| VerifyError::Io(path.to_owned(), error))?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(VerifyError::TooLarge(path.to_owned()));
    }
    let text = anstream::adapter::strip_str(&String::from_utf8_lossy(&bytes)).to_string();
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    Ok(if text.contains("form=markdown") { without_comments(&text) } else { text })
}

fn without_comments(mut text: &str) -> String {
    let mut visible = String::new();
    while let Some((before, rest)) = text.split_once("<!--") {
        visible += before;
        match rest.split_once("-->") {
            Some((_, after)) => text = after,
            // Left open at the start of a line, a comment hides all that follows.
            None if visible.is_empty() || visible.ends_with('\n') => return visible,
            None => return visible + "<!--" + rest,
        }
    }
    visible + text
}

pub(super) fn reports<'a>(text: &'a str, outcome: &mut Outcome) -> Result<Vec<Pasted<'a>>, VerifyError> {
    let (mut reports, mut from, mut searched) = (Vec::new(), 0, 0);
    for (end, _) in text.match_indices(LAST_KEY) {
        let since = std::mem::replace(&mut searched, end);
        let Some(start) = text[since..end].rfind(FIRST_KEY).map(|at| since + at) else { continue };
        // Quotation marks and commas are around the words in JSON, and ">" is before them in a reply.
        let words = text[start..end].split(|it: char| it.is_whitespace() || it == '"').filter(|it| it.contains('='));
        let words = Vec::from_iter(words.map(|word| word.trim_start_matches('>')));
        let stated = text[end + LAST_KEY.len()..].split(|it: char| !it.is_alphanumeric()).next().unwrap_or_default();
        let own = checksum(&words.join(" "));
        if stated != own {
            outcome.differs(
                "the checksum of the report's options and runs, which were edited",
                Some(stated),
                Some(&own),
            );
        }
        match Recipe::parse(&words) {
            Ok(recipe) => {
                let object = text[from..start].rfind("\n{").map_or(from, |at| from + at);
                let is_json = recipe.format == crate::report::Format::Json;
                reports.push(Pasted { body: if is_json { &text[object..] } else { &text[from..start] }, recipe });
            }
            Err(word) if stated == own => return Err(VerifyError::UnknownWord(quoted(word, 0))),
            Err(_) => {}
        }
        from = end;
    }
    Ok(reports)
}
