//! Collapsed stacks from a sampler: lines of `root;caller;leaf count`.

use std::path::Path;

use super::error::MAX_VALUE_BYTES;
use super::{Problem, ReadError};

/// Sampled call stacks.
#[derive(Clone, Debug, Default)]
pub struct Stacks {
    /// Each line's frames, root first and joined by semicolons, and its number of samples.
    pub(crate) lines: Vec<(String, u64)>,
}

impl Stacks {
    /// Reads a collapsed-stack file. `#` starts a comment.
    pub fn read(path: &Path) -> Result<Self, ReadError> {
        let parse = |stream: super::Stream| {
            let (bytes, _) = stream.rest(MAX_VALUE_BYTES)?;
            let text = String::from_utf8_lossy(&bytes).replace("\r\n", "\n");
            let lines = text.split(['\n', '\r']).map(str::trim_end).zip(1..);
            let lines = lines.filter(|(line, _)| !line.is_empty() && !line.starts_with('#'));
            lines.map(|(line, number)| stack(line).ok_or(Problem::BadStack(number))).collect()
        };
        super::open(path, None, parse).map(|lines| Self { lines }).map_err(ReadError::at(path))
    }
}

fn stack(line: &str) -> Option<(String, u64)> {
    let (frames, count) = line.rsplit_once([' ', '\t'])?;
    let count = count.parse().ok().filter(|&count| count > 0)?;
    frames.split(';').all(|frame| !frame.trim().is_empty()).then(|| (frames.to_owned(), count))
}
