//! Draws results. No figure is computed here.

mod csv;
mod digest;
mod markdown;
mod page;
mod runs;
mod text;

use std::io::{self, Write};

use crate::{Answer, Finding};

/// A form of output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// For a terminal.
    Text {
        /// Whether to use escape codes for colour.
        colour: bool,
    },
    /// For GitHub, with the summary lines.
    Markdown,
    /// Every figure.
    Json,
    /// Every figure, one a row.
    Csv,
}

/// Writes an answer. In text and Markdown, tables that the answer does not bound itself have `top` rows at most.
pub fn write(out: &mut impl Write, answer: &Answer, format: Format, top: usize) -> io::Result<()> {
    let page = || match &answer.finding {
        Finding::Digest(finding) => digest::page(answer, finding, top),
        Finding::Comparison(finding) => runs::comparison_page(answer, finding, top),
    };
    match format {
        Format::Text { colour } => text::write(out, &page(), colour),
        Format::Markdown => markdown::write(out, &page(), &answer.runs),
        Format::Json => writeln!(out, "{}", inert_json(&serde_json::to_string_pretty(answer)?)),
        Format::Csv => csv::write(out, &serde_json::to_value(answer)?),
    }
}

/// Control characters, line breaks and changes of direction.
fn is_obeyed(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Text that a terminal shows and does not obey.
pub fn printable(text: &str) -> String {
    let mut shown = String::new();
    for character in text.chars() {
        if is_obeyed(character) {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

/// The same JSON, with escapes for the control characters that JSON allows within a string.
fn inert_json(json: &str) -> String {
    let mut inert = String::with_capacity(json.len());
    for character in json.chars() {
        if character > ' ' && is_obeyed(character) {
            inert += &format!("\\u{:04x}", u32::from(character));
        } else {
            inert.push(character);
        }
    }
    inert
}
