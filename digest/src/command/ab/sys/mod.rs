//! What differs between systems: the shell, and finding and ending a command's processes.

#[cfg_attr(windows, path = "windows.rs")]
#[cfg_attr(not(windows), path = "linux.rs")]
mod own;

use std::ffi::OsStr;
use std::process::Command;

pub use self::own::{Descendants, SHELL, add_line, catch_interrupts};

pub fn shell_command(line: &OsStr) -> Command {
    let mut command = Command::new(SHELL);
    add_line(&mut command, line);
    command
}
