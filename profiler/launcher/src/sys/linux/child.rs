//! Stands in for the program: its signals reach it through us, and we end as it does.

use std::ffi::{OsStr, OsString};
use std::io;
use std::mem::MaybeUninit;
use std::os::unix::process::{CommandExt as _, ExitStatusExt as _};
use std::process::{Command, ExitCode, ExitStatus};
use std::time::Duration;

use libc::{c_int, sigset_t};

const FORWARDED: [c_int; 7] =
    [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM, libc::SIGUSR1, libc::SIGUSR2, libc::SIGALRM];

fn set_of(signals: impl IntoIterator<Item = c_int>) -> sigset_t {
    let mut set = MaybeUninit::uninit();
    // SAFETY: `sigemptyset` initializes the set.
    unsafe {
        libc::sigemptyset(set.as_mut_ptr());
        for signal in signals {
            libc::sigaddset(set.as_mut_ptr(), signal);
        }
        set.assume_init()
    }
}

pub fn command(program: &OsStr, arguments: &[OsString]) -> Command {
    let mut command = Command::new(program);
    command.args(arguments);
    command
}

/// Runs the program to its end, and gives its id too. The forwarded signals stay blocked, so that we can clean up.
pub fn run(command: &mut Command) -> io::Result<(u32, ExitStatus)> {
    let awaited = set_of(FORWARDED.into_iter().chain([libc::SIGCHLD]));
    let mut inherited_mask = set_of([]);
    // SAFETY: this process has one thread, and the child makes only async-signal-safe calls before it execs.
    unsafe {
        libc::sigprocmask(libc::SIG_BLOCK, &awaited, &mut inherited_mask);
        // If our parent ignored this signal, there would be no exit status to wait for.
        let inherited_action = libc::signal(libc::SIGCHLD, libc::SIG_DFL);
        command.pre_exec(move || {
            libc::signal(libc::SIGCHLD, inherited_action);
            libc::sigprocmask(libc::SIG_SETMASK, &inherited_mask, std::ptr::null_mut());
            // The one signal that cannot be forwarded.
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong);
            Ok(())
        });
    }
    let child = command.spawn()?.id();
    loop {
        let mut status = 0;
        // SAFETY: `status` is writable. Any child will do, as adopted ones would otherwise stay zombies.
        match unsafe { libc::waitpid(-1, &mut status, libc::WNOHANG) } {
            -1 => return Err(io::Error::last_os_error()),
            0 => {}
            ended if ended.cast_unsigned() == child => return Ok((child, ExitStatus::from_raw(status))),
            _ => continue,
        }
        let mut info = MaybeUninit::uninit();
        // SAFETY: `info` is filled in when a signal is returned, and the child's id is its own until it is waited for.
        unsafe {
            let signal = libc::sigwaitinfo(&awaited, info.as_mut_ptr());
            // The terminal sends its keys' signals to the program as well.
            let is_from_keyboard =
                || matches!(signal, libc::SIGINT | libc::SIGQUIT) && info.assume_init().si_code == libc::SI_KERNEL;
            if FORWARDED.contains(&signal) && !is_from_keyboard() {
                libc::kill(child.cast_signed(), signal);
            }
        }
    }
}

/// Sleeps, unless `SIGTERM` comes. It must be blocked, as it is after [`run`].
pub fn is_terminated_within(time: Duration) -> bool {
    let timeout = libc::timespec { tv_sec: time.as_secs() as _, tv_nsec: time.subsec_nanos() as _ };
    // SAFETY: a plain system call.
    unsafe { libc::sigtimedwait(&set_of([libc::SIGTERM]), std::ptr::null_mut(), &timeout) > 0 }
}

/// The program's exit code. If a signal ended it, the same signal ends us here.
pub fn end_like(status: ExitStatus) -> ExitCode {
    let Some(signal) = status.signal() else { return ExitCode::from(status.code().unwrap_or(1) as u8) };
    // SAFETY: plain system calls. A core file of ours could replace the program's.
    unsafe {
        libc::prctl(libc::PR_SET_DUMPABLE, 0 as libc::c_ulong);
        libc::signal(signal, libc::SIG_DFL);
        libc::sigprocmask(libc::SIG_UNBLOCK, &set_of([signal]), std::ptr::null_mut());
        libc::raise(signal);
    }
    ExitCode::from(128 + signal as u8)
}
