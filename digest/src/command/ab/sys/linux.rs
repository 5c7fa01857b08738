//! `sh`, and processes that are found by their parents and ended by signals.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::process::{Child, Command};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Instant;
use std::{io, thread};

use signal_hook::consts::{SIGINT, SIGTERM};
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, Signal, System};

use crate::command::ab::process::{GRACE, POLL_PERIOD};

pub const SHELL: &str = "/bin/sh";

/// Adds the arguments that make the shell run a line.
pub fn add_line(command: &mut Command, line: &OsStr) {
    command.arg("-c").arg(line);
}

/// A flag that is set in place of ending us.
pub fn catch_interrupts() -> io::Result<Arc<AtomicBool>> {
    let is_interrupted = Arc::default();
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, Arc::clone(&is_interrupted))?;
    }
    Ok(is_interrupted)
}

pub struct Descendants {
    /// Children that came with the process, such as a shell's `>(tee log)`.
    inherited: HashSet<Pid>,
}

impl Descendants {
    pub fn follow() -> io::Result<Self> {
        let inherited = Self { inherited: HashSet::new() }.among(&processes()?).into_iter().map(Process::pid).collect();
        // This makes us the parent of each process below us that loses its own, so that none gets away.
        #[cfg(target_os = "linux")]
        rustix::process::set_child_subreaper(Some(rustix::process::getpid())).ok();
        Ok(Self { inherited })
    }

    /// The command stays in our process group, so that it can ask for a password on the terminal.
    pub fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        command.spawn()
    }

    pub fn any_running(&self, _ended: &Child) -> io::Result<bool> {
        Ok(self.among(&processes()?).iter().any(|process| process.status() != ProcessStatus::Zombie))
    }

    /// Asks each process once, since many programs take a second request to mean "do not save".
    pub fn end_all(&self, child: &mut Child) -> io::Result<()> {
        let (start, mut asked) = (Instant::now(), HashSet::new());
        // A process that is stuck in a driver outlasts even a kill.
        while start.elapsed() < 2 * GRACE {
            let running_child = child.try_wait()?.is_none().then(|| Pid::from_u32(child.id()));
            let system = processes()?;
            let mut targets = self.among(&system);
            if running_child.is_none() && targets.is_empty() {
                break;
            }
            // The recorder would pass a request on. It ends with its program, and tidies up.
            if targets.len() > 1 {
                targets.retain(|process| Some(process.pid()) != running_child);
            }
            let is_first_round = asked.is_empty();
            for process in targets {
                // What a program starts while it ends, it may need for that.
                let is_ours = process.parent() == Some(own_id());
                let is_due = (is_first_round || is_ours) && asked.insert(process.pid());
                if start.elapsed() > GRACE || (is_due && process.kill_with(Signal::Term).is_none()) {
                    process.kill();
                }
                if is_ours && Some(process.pid()) != running_child {
                    reap(process.pid().as_u32());
                }
            }
            thread::sleep(POLL_PERIOD);
        }
        Ok(())
    }

    fn among<'a>(&self, system: &'a System) -> Vec<&'a Process> {
        let mut found = Vec::new();
        let mut parents = vec![own_id()];
        while let Some(parent) = parents.pop() {
            let is_child = |it: &&Process| it.parent() == Some(parent) && !self.inherited.contains(&it.pid());
            for child in system.processes().values().filter(is_child) {
                parents.push(child.pid());
                found.push(child);
            }
        }
        found
    }
}

fn own_id() -> Pid {
    Pid::from_u32(std::process::id())
}

fn processes() -> io::Result<System> {
    let mut system = System::new().map_err(|error| io::Error::other(error.to_string()))?;
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, ProcessRefreshKind::nothing().without_tasks());
    Ok(system)
}

/// Lets go of an adopted process, if it has ended.
fn reap(adopted: u32) {
    if let Some(id) = rustix::process::Pid::from_raw(adopted.cast_signed()) {
        rustix::process::waitpid(Some(id), rustix::process::WaitOptions::NOHANG).ok();
    }
}
