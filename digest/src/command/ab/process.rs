//! Runs one command with its output in a log, and leaves none of its processes behind.

use std::fs::File;
use std::io;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread;
use std::time::{Duration, Instant};

use super::sys::{Descendants, catch_interrupts};

/// Seldom enough not to disturb the program that is measured.
pub const POLL_PERIOD: Duration = Duration::from_millis(50);
/// How long a program that was asked to end has for saving its caches.
pub const GRACE: Duration = Duration::from_secs(5);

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

pub struct Supervisor {
    is_interrupted: Arc<AtomicBool>,
    timeout: Option<Duration>,
    descendants: Descendants,
}

impl Supervisor {
    pub fn new(timeout: Option<Duration>) -> io::Result<Self> {
        Ok(Self { is_interrupted: catch_interrupts()?, timeout, descendants: Descendants::follow()? })
    }

    pub fn run(&self, mut command: Command, log: File, mut is_done: impl FnMut() -> bool) -> io::Result<Ending> {
        if self.is_interrupted.load(SeqCst) {
            return Ok(Ending::Interrupted);
        }
        let mut child = self.descendants.spawn(command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log))?;
        let start = Instant::now();
        let ending = loop {
            thread::sleep(POLL_PERIOD);
            let status = child.try_wait()?;
            // Ctrl-C reaches the program too, which may then exit as if all were well.
            if self.is_interrupted.load(SeqCst) {
                break Ending::Interrupted;
            } else if let Some(status) = status {
                break Ending::Exited { status, left_processes: self.descendants.any_running(&child)? };
            } else if is_done() {
                break Ending::Dismissed;
            } else if let Some(timeout) = self.timeout.filter(|&timeout| start.elapsed() > timeout) {
                break Ending::TimedOut(timeout);
            }
        };
        self.descendants.end_all(&mut child)?;
        Ok(ending)
    }
}
