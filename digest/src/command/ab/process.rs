//! Runs one command with its output in a log, and leaves none of its processes behind.

use std::collections::HashSet;
use std::fs::File;
use std::io;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread;
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGINT, SIGTERM};
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, Signal, System};

use super::sys;

/// Seldom enough not to disturb the program that is measured.
const POLL_PERIOD: Duration = Duration::from_millis(50);
/// How long a program that was asked to end has for saving its caches.
const GRACE: Duration = Duration::from_secs(5);

pub enum Ending {
    Exited {
        status: ExitStatus,
        left_processes: bool,
    },
    /// We ended it, having all that we need.
    Dismissed,
    TimedOut(Duration),
    Interrupted,
}

/// The commands stay in our process group, so that they can ask for a password on the terminal.
pub struct Supervisor {
    is_interrupted: Arc<AtomicBool>,
    timeout: Option<Duration>,
    /// Children that came with the process, such as a shell's `>(tee log)`.
    inherited: HashSet<Pid>,
}

impl Supervisor {
    pub fn new(timeout: Option<Duration>) -> io::Result<Self> {
        let mut supervisor = Self { is_interrupted: Arc::default(), timeout, inherited: HashSet::new() };
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register(signal, supervisor.is_interrupted.clone())?;
        }
        supervisor.inherited = supervisor.descendants(&processes()?).into_iter().map(Process::pid).collect();
        sys::adopt_orphans();
        Ok(supervisor)
    }

    pub fn run(&self, mut command: Command, log: File, mut is_done: impl FnMut() -> bool) -> io::Result<Ending> {
        if self.is_interrupted.load(SeqCst) {
            return Ok(Ending::Interrupted);
        }
        let mut child = command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log).spawn()?;
        let start = Instant::now();
        let ending = loop {
            thread::sleep(POLL_PERIOD);
            let status = child.try_wait()?;
            // Ctrl-C reaches the program too, which may then exit as if all were well.
            if self.is_interrupted.load(SeqCst) {
                break Ending::Interrupted;
            } else if let Some(status) = status {
                let is_running = |process: &&Process| process.status() != ProcessStatus::Zombie;
                break Ending::Exited {
                    status,
                    left_processes: self.descendants(&processes()?).iter().any(is_running),
                };
            } else if is_done() {
                break Ending::Dismissed;
            } else if let Some(timeout) = self.timeout.filter(|&timeout| start.elapsed() > timeout) {
                break Ending::TimedOut(timeout);
            }
        };
        self.end_all(&mut child)?;
        Ok(ending)
    }

    /// Asks each process once, since many programs take a second request to mean "do not save".
    fn end_all(&self, child: &mut Child) -> io::Result<()> {
        let (start, mut asked) = (Instant::now(), HashSet::new());
        // A process that is stuck in a driver outlasts even a kill.
        while start.elapsed() < 2 * GRACE {
            let running_child = child.try_wait()?.is_none().then(|| Pid::from_u32(child.id()));
            let system = processes()?;
            let mut targets = self.descendants(&system);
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
                    sys::reap(process.pid().as_u32());
                }
            }
            thread::sleep(POLL_PERIOD);
        }
        Ok(())
    }

    fn descendants<'a>(&self, system: &'a System) -> Vec<&'a Process> {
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
