//! Draws results. No figure is computed here.

mod text;

use std::io::{self, Write};

use serde::Serialize;

pub use self::text::{printable, write_comparison, write_digest};

/// Writes a [`crate::Digest`] or a [`crate::Comparison`] as JSON.
pub fn write_json(out: &mut impl Write, result: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, result)?;
    writeln!(out)
}
