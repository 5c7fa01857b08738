//! A file that stays open inside a program which may close every descriptor, and then reuse the numbers.

use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::mem::ManuallyDrop;
use std::path::PathBuf;

use super::output::check_ceiling;
use crate::sys;

pub struct HeldFile {
    path: PathBuf,
    /// Written to, or closed, only while it still is the file with this `id`.
    file: ManuallyDrop<File>,
    id: (u64, u64),
    pub bytes: u64,
    ceiling_bytes: u64,
}

impl HeldFile {
    pub fn new(path: PathBuf, file: &File, ceiling_bytes: u64) -> io::Result<Self> {
        Ok(Self { path, id: sys::file_id(file)?, file: hold(file)?, bytes: 0, ceiling_bytes })
    }

    fn is_still_ours(&self) -> bool {
        sys::file_id(&self.file).is_ok_and(|id| id == self.id)
    }
}

/// A copy never has the number of a standard stream, which the program may have closed and still print to.
fn hold(file: &File) -> io::Result<ManuallyDrop<File>> {
    file.try_clone().map(ManuallyDrop::new)
}

impl Write for HeldFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        check_ceiling(self.bytes, self.ceiling_bytes)?;
        if !self.is_still_ours() {
            let reopened = OpenOptions::new().append(true).open(&self.path)?;
            if sys::file_id(&reopened)? != self.id {
                return Err(io::Error::other("another file has taken its name"));
            }
            self.file = hold(&reopened)?;
        }
        self.file.write(bytes).inspect(|&written| self.bytes += written as u64)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for HeldFile {
    fn drop(&mut self) {
        if self.is_still_ours() {
            // SAFETY: it is not used again.
            unsafe { ManuallyDrop::drop(&mut self.file) };
        }
    }
}
