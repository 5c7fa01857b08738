//! What differs between systems: the shell, and adopting processes.

use std::ffi::OsStr;
use std::process::Command;

pub use self::own::{adopt_orphans, reap};

/// The words that run a command line.
pub fn shell(line: &OsStr) -> [&OsStr; 3] {
    let [program, flag] = if cfg!(windows) { ["cmd", "/C"] } else { ["/bin/sh", "-c"] };
    [program.as_ref(), flag.as_ref(), line]
}

pub fn shell_command(line: &OsStr) -> Command {
    let [program, arguments @ ..] = shell(line);
    let mut command = Command::new(program);
    command.args(arguments);
    command
}

#[cfg(target_os = "linux")]
mod own {
    use rustix::process::{self, Pid, WaitOptions};

    /// Makes us the parent of each process below us that loses its own, so that none gets away.
    pub fn adopt_orphans() {
        process::set_child_subreaper(Some(process::getpid())).ok();
    }

    /// Lets go of an adopted process, if it has ended.
    pub fn reap(adopted: u32) {
        if let Some(id) = Pid::from_raw(adopted.cast_signed()) {
            process::waitpid(Some(id), WaitOptions::NOHANG).ok();
        }
    }
}

/// Elsewhere a process that loses its parent is out of reach.
#[cfg(not(target_os = "linux"))]
mod own {
    pub fn adopt_orphans() {}
    pub fn reap(_: u32) {}
}
