//! The second process's output and time limit.

use std::fs::File;
use std::io;
use std::os::fd::AsFd as _;
use std::os::unix::process::ExitStatusExt as _;
use std::process::ExitStatus;

pub fn take_stdout() -> io::Result<File> {
    let replies = io::stdout().as_fd().try_clone_to_owned()?;
    // SAFETY: plain system calls. The alarm may have been inherited as ignored.
    unsafe {
        libc::dup2(libc::STDERR_FILENO, libc::STDOUT_FILENO);
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong);
        libc::signal(libc::SIGALRM, libc::SIG_DFL);
    }
    Ok(replies.into())
}

/// Ends the process if `work` takes too long.
pub fn within<T>(limit_s: u32, work: impl FnOnce() -> T) -> T {
    // SAFETY: a plain system call.
    let set_alarm = |seconds| unsafe { libc::alarm(seconds) };
    set_alarm(limit_s);
    let result = work();
    set_alarm(0);
    result
}

pub fn has_timed_out(status: ExitStatus) -> bool {
    status.signal() == Some(libc::SIGALRM)
}
