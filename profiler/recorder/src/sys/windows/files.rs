//! Files, which other programs may have open, and the error stream.

use std::fmt::Display;
use std::fs::{self, File, OpenOptions};
use std::os::windows::fs::OpenOptionsExt as _;
use std::os::windows::io::AsRawHandle as _;
use std::path::Path;
use std::time::Duration;
use std::{io, ptr, thread};

use windows_sys::Win32::Foundation::{ERROR_ACCESS_DENIED, ERROR_SHARING_VIOLATION};
use windows_sys::Win32::Storage::FileSystem::{FILE_ADD_FILE, FILE_FLAG_BACKUP_SEMANTICS, WriteFile};
use windows_sys::Win32::Storage::FileSystem::{LOCKFILE_EXCLUSIVE_LOCK, LockFileEx, UnlockFileEx};
use windows_sys::Win32::System::Console::WriteConsoleW;
use windows_sys::Win32::System::IO::OVERLAPPED;

const REPLACE_TRIES: u32 = 10;
const REPLACE_PAUSE: Duration = Duration::from_millis(20);

/// Prints one line for the user. It never panics, and takes no lock that the program may hold.
pub fn report(message: impl Display) {
    let line = format!("frametrace: {message}\n");
    let (wide, stream, mut written) = (Vec::from_iter(line.encode_utf16()), io::stderr().as_raw_handle(), 0);
    // SAFETY: the buffers are valid for their lengths. A console would read bytes in its own code page.
    unsafe {
        if WriteConsoleW(stream, wide.as_ptr(), wide.len() as u32, &raw mut written, ptr::null()) == 0 {
            WriteFile(stream, line.as_ptr(), line.len() as u32, &raw mut written, ptr::null_mut());
        }
    }
}

pub fn check_writable(dir: &Path) -> io::Result<()> {
    OpenOptions::new().access_mode(FILE_ADD_FILE).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(dir).map(drop)
}

/// The same for all files: Windows programs do not close handles that are not theirs, so ours keep their meaning.
pub fn file_id(_: &File) -> io::Result<(u64, u64)> {
    Ok((0, 0))
}

/// Keeps other writers waiting. Locked bytes cannot be read either, so the lock is on one far past the file's end.
pub fn while_locked<T>(file: &File, work: impl FnOnce() -> T) -> T {
    let mut place = OVERLAPPED::default();
    place.Anonymous.Anonymous.OffsetHigh = 1 << 30;
    // SAFETY: the handle is open, and is not asynchronous.
    unsafe { LockFileEx(file.as_raw_handle(), LOCKFILE_EXCLUSIVE_LOCK, 0, 1, 0, &raw mut place) };
    let result = work();
    // SAFETY: likewise.
    unsafe { UnlockFileEx(file.as_raw_handle(), 0, 1, 0, &raw mut place) };
    result
}

/// A rename fails while a reader or a virus scanner has either file open, so this gives them a moment.
pub fn replace_file(new: &Path, old: &Path) -> io::Result<()> {
    let is_busy = |code: i32| matches!(code.cast_unsigned(), ERROR_ACCESS_DENIED | ERROR_SHARING_VIOLATION);
    for _ in 0..REPLACE_TRIES {
        match fs::rename(new, old) {
            Err(error) if error.raw_os_error().is_some_and(is_busy) => thread::sleep(REPLACE_PAUSE),
            result => return result,
        }
    }
    fs::rename(new, old)
}
