//! Files become a [`Capture`]: bytes → text (`gunzip`, `stream`) → tokens (`json`) → events (`chrome`).

mod anyps5;
mod chrome;
mod error;
mod gunzip;
mod json;
mod stream;

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::Path;

pub use self::error::{Problem, ReadError};
use crate::{Capture, Warning};

impl Capture {
    /// Reads a trace, plain or gzip. One of AnyPS5's also gets its line from `aps5-summary.jsonl` beside it.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, ReadError> {
        let path = path.as_ref();
        let capture = File::open(path).map_err(Problem::Io).and_then(|file| read(file, Some(path)));
        capture.map_err(|problem| ReadError { path: path.to_owned(), problem })
    }

    /// Reads a trace that is not in a file, plain or gzip.
    pub fn from_reader(input: impl Read + Send) -> Result<Self, Problem> {
        read(input, None)
    }
}

fn read(input: impl Read + Send, path: Option<&Path>) -> Result<Capture, Problem> {
    let (mut capture, mut has_end) = stream::with_stream(input, chrome::read)??.finish();
    if capture.header.is_none() && !capture.frames.boundaries_ns.is_empty() {
        has_end = path.is_some_and(|path| anyps5::attach_summary(&mut capture, path));
    }
    if !has_end && !capture.frames.boundaries_ns.is_empty() {
        capture.warnings.push(Warning::LastFrameUnknown);
    }
    capture.warnings.extend(anyps5::omissions(&capture));
    if let Some(line) = &capture.summary {
        capture.warnings.extend(line.fields.trace_dropped.then_some(Warning::TraceDropped));
        capture.warnings.extend(line.fields.notes.iter().cloned().map(Warning::Note));
    }
    let mut said = HashSet::new();
    capture.warnings.retain(|warning| said.insert(warning.to_string()));
    Ok(capture)
}
