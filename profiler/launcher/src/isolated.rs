//! Runs our own Vulkan code in a second process, since a driver may crash, hang or print.

use std::fs::File;
use std::io::{self, Write as _};
use std::process::{Command, ExitStatus};

use anyhow::{Context as _, Result};
use serde::Serialize;

use crate::sys;

/// This program, with one of its hidden commands.
pub fn command(name: &str) -> Result<Command> {
    let mut command = Command::new(std::env::current_exe().context("cannot find this program's own file")?);
    command.arg(name);
    Ok(command)
}

/// What became of a second process that gave no reply.
pub fn fate(status: ExitStatus, limit_s: u32) -> String {
    match sys::isolated::has_timed_out(status) {
        true => format!("the driver took more than {limit_s} s"),
        false => format!("the driver ended the process ({status})"),
    }
}

/// The second process's line to the first.
pub struct Replies(File);

impl Replies {
    /// Takes standard output, and sends whatever else is printed there to standard error.
    pub fn open() -> io::Result<Self> {
        sys::isolated::take_stdout().map(Self)
    }

    /// Sends what `work` gives, or ends the process if that takes too long.
    pub fn send<T: Serialize>(&mut self, limit_s: u32, work: impl FnOnce() -> T) -> Result<()> {
        let reply = sys::isolated::within(limit_s, work);
        Ok(writeln!(self.0, "{}", serde_json::to_string(&reply)?)?)
    }
}

/// Opens the Vulkan loader.
pub fn load_vulkan() -> Result<ash::Entry, String> {
    // SAFETY: the system's loader is trusted as any program trusts it.
    unsafe { ash::Entry::load() }
        .map_err(|error| format!("there is no Vulkan loader ({error}); install {}", sys::layer::LOADER_SOURCE))
}
