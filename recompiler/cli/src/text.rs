//! Names and messages that stay text wherever they are shown.

use std::io::Write as _;

pub use frametrace_format::printable;

/// `text` as Markdown code, where GitHub finds no mentions or links, and which cannot end a table's cell.
pub fn code(text: &str) -> String {
    let text = printable(text);
    let is_plain = |c: char| !c.is_ascii_punctuation() || "-_./".contains(c);
    if !text.is_empty() && text.chars().all(is_plain) {
        return format!("`{text}`");
    }
    let spell = |c: char| if c.is_ascii_punctuation() { format!("&#{};", u32::from(c)) } else { c.to_string() };
    format!("<code>{}</code>", text.chars().map(spell).collect::<String>())
}

pub fn complain(message: &str) {
    // There is nowhere left to report a failure to.
    _ = writeln!(std::io::stderr(), "shader-recompile: {}", printable(message));
}
