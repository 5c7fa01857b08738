//! A pull parser for JSON that arrives in pieces. It exists because the libraries either need the whole text at once
//! or take longer than inflating does, and because times must not pass through a float.
//!
//! It checks structure, and is lenient about the values that it skips: Python's `NaN` is no reason to lose a trace.

mod cursor;
mod number;
mod text;

pub(super) use cursor::{Cursor, Stop};
pub(super) use number::{MAX_NS, whole_number};
pub(super) use text::Text;

/// A header, a summary or a mark as a tree; null for what serde_json refuses, or what is too large to be one of them.
pub(super) fn tree(json: &[u8]) -> serde_json::Value {
    let is_small = json.len() <= super::error::MAX_TREE_BYTES;
    is_small.then(|| serde_json::from_slice(json).ok()).flatten().unwrap_or_default()
}
