//! The second process's output and time limit.

use std::fs::File;
use std::os::windows::io::{AsHandle as _, AsRawHandle as _};
use std::process::ExitStatus;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{io, thread};

use windows_sys::Win32::Foundation::ERROR_TIMEOUT;
use windows_sys::Win32::System::Console::{STD_OUTPUT_HANDLE, SetStdHandle};
use windows_sys::Win32::System::Diagnostics::Debug::{SEM_FAILCRITICALERRORS, SEM_NOGPFAULTERRORBOX, SetErrorMode};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, TerminateProcess};

pub fn take_stdout() -> io::Result<File> {
    let replies = io::stdout().as_handle().try_clone_to_owned()?;
    // SAFETY: plain system calls. The C runtime has a table of its own, and a crash must not wait in a dialog.
    unsafe {
        libc::dup2(2, 1);
        SetStdHandle(STD_OUTPUT_HANDLE, io::stderr().as_raw_handle());
        SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
    }
    Ok(replies.into())
}

/// Ends the process if `work` takes too long.
pub fn within<T>(limit_s: u32, work: impl FnOnce() -> T) -> T {
    let (_working, done) = mpsc::channel::<()>();
    thread::spawn(move || {
        if done.recv_timeout(Duration::from_secs(limit_s.into())) == Err(RecvTimeoutError::Timeout) {
            // SAFETY: a plain system call. Unlike an exit, it runs no code of the driver that hangs.
            unsafe { TerminateProcess(GetCurrentProcess(), ERROR_TIMEOUT) };
        }
    });
    work()
}

pub fn has_timed_out(status: ExitStatus) -> bool {
    status.code() == Some(ERROR_TIMEOUT.cast_signed())
}
