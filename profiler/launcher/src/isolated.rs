//! Runs our own Vulkan code in a second process, since a driver may crash, hang or print.

use std::fs::File;
use std::io::{self, Write as _};
use std::os::fd::AsFd as _;
use std::os::unix::process::ExitStatusExt as _;
use std::process::{Command, ExitStatus};

use anyhow::{Context as _, Result};
use serde::Serialize;

/// This program, with one of its hidden commands.
pub fn command(name: &str) -> Result<Command> {
    let mut command = Command::new(std::env::current_exe().context("cannot find this program's own file")?);
    command.arg(name);
    Ok(command)
}

/// What became of a second process that gave no reply.
pub fn fate(status: ExitStatus, limit_s: u32) -> String {
    match status.signal() {
        Some(libc::SIGALRM) => format!("the driver took more than {limit_s} s"),
        _ => format!("the driver ended the process ({status})"),
    }
}

/// The second process's line to the first.
pub struct Replies(File);

impl Replies {
    /// Takes standard output, and sends whatever else is printed there to standard error.
    pub fn open() -> io::Result<Self> {
        let replies = io::stdout().as_fd().try_clone_to_owned()?;
        // SAFETY: plain system calls. The alarm may have been inherited as ignored.
        unsafe {
            libc::dup2(libc::STDERR_FILENO, libc::STDOUT_FILENO);
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong);
            libc::signal(libc::SIGALRM, libc::SIG_DFL);
        }
        Ok(Self(replies.into()))
    }

    /// Sends what `work` gives, or ends the process if that takes too long.
    pub fn send<T: Serialize>(&mut self, limit_s: u32, work: impl FnOnce() -> T) -> Result<()> {
        // SAFETY: a plain system call.
        let set_alarm = |seconds| unsafe { libc::alarm(seconds) };
        set_alarm(limit_s);
        let reply = work();
        set_alarm(0);
        Ok(writeln!(self.0, "{}", serde_json::to_string(&reply)?)?)
    }
}

/// Opens the Vulkan loader.
pub fn load_vulkan() -> Result<ash::Entry, String> {
    // SAFETY: the system's loader is trusted as any program trusts it.
    unsafe { ash::Entry::load() }
        .map_err(|error| format!("there is no Vulkan loader ({error}); install libvulkan1 or its like"))
}
