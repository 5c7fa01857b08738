//! Inflates gzip members. Unlike flate2's readers, it hands over all the text that precedes damage.

use std::io::{self, BufRead, ErrorKind, Read};

use flate2::{Decompress, FlushDecompress, Status};

use super::error::{HARMLESS_TEXT_BYTES, MAX_INFLATION};

pub(super) const MAGIC: [u8; 2] = [0x1f, 0x8b];
const WINDOW_BITS: u8 = 15;

/// Fails with `UnexpectedEof` at a cut, `InvalidData` at damage, and `FileTooLarge` on a bomb.
pub(super) struct Gunzip<R> {
    compressed: R,
    /// `None` between members.
    member: Option<Decompress>,
    damage: Option<String>,
    compressed_bytes: u64,
    text_bytes: u64,
}

impl<R: BufRead> Gunzip<R> {
    pub fn new(compressed: R) -> Self {
        Self { compressed, member: None, damage: None, compressed_bytes: 0, text_bytes: 0 }
    }
}

impl<R: BufRead> Read for Gunzip<R> {
    fn read(&mut self, text: &mut [u8]) -> io::Result<usize> {
        loop {
            if let Some(damage) = &self.damage {
                return Err(io::Error::new(ErrorKind::InvalidData, damage.clone()));
            }
            if self.text_bytes > HARMLESS_TEXT_BYTES.max(self.compressed_bytes * MAX_INFLATION) {
                return Err(ErrorKind::FileTooLarge.into());
            }
            let input = self.compressed.fill_buf()?;
            // As gzip does, ignore padding after the last member.
            if text.is_empty() || (self.member.is_none() && input.first() != MAGIC.first()) {
                return Ok(0);
            }
            let member = self.member.get_or_insert_with(|| Decompress::new_gzip(WINDOW_BITS));
            let before = (member.total_in(), member.total_out());
            let status = member.decompress(input, text, FlushDecompress::None);
            let (consumed, produced) = (member.total_in() - before.0, member.total_out() - before.1);
            match status {
                Ok(Status::StreamEnd) => self.member = None,
                Ok(_) if consumed == 0 && produced == 0 => return Err(ErrorKind::UnexpectedEof.into()),
                Ok(_) => {}
                Err(error) => self.damage = Some(error.to_string()),
            }
            self.compressed.consume(consumed as usize);
            self.compressed_bytes += consumed;
            self.text_bytes += produced;
            if produced > 0 {
                return Ok(produced as usize);
            }
        }
    }
}
