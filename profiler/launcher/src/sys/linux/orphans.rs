//! Processes that outlive the program, as a game outlives the script that started it. They still need the layer.

use std::fs;
use std::io::ErrorKind;
use std::time::Duration;

use crate::layer::numbered_entries;

const POLL_PERIOD: Duration = Duration::from_millis(500);

pub struct Adopter;

impl Adopter {
    /// Has the kernel make us the parent of each process that loses its own below us.
    pub fn new() -> Self {
        // SAFETY: a plain system call.
        unsafe { libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1 as libc::c_ulong) };
        Self
    }

    /// The adopted processes that still run.
    pub fn release(self) -> Vec<u32> {
        numbered_entries("/proc".as_ref()).filter(|&process| is_running_child(process)).collect()
    }
}

fn is_running_child(process: u32) -> bool {
    // SAFETY: zeros are a valid `siginfo_t`. The call refuses others' children, and names ours only if it has ended.
    unsafe {
        let mut ended: libc::siginfo_t = std::mem::zeroed();
        libc::waitid(libc::P_PID, process, &mut ended, libc::WEXITED | libc::WNOHANG | libc::WNOWAIT) == 0
            && ended.si_pid() == 0
    }
}

/// A zombie has an id still, but no executable.
fn is_running(process: u32) -> bool {
    !fs::read_link(format!("/proc/{process}/exe")).is_err_and(|error| error.kind() == ErrorKind::NotFound)
}

/// Drops `resource` when `processes` have ended, from a process of its own, so that this one can end as the program did.
pub fn keep_for<T>(processes: &[u32], resource: T) {
    // SAFETY: this process has one thread. The copy closes its files, since a reader of our output waits for that.
    unsafe {
        match libc::fork() {
            -1 => {}
            0 => {
                libc::setsid();
                libc::chdir(c"/".as_ptr());
                for file in Vec::from_iter(numbered_entries("/proc/self/fd".as_ref())) {
                    libc::close(file.cast_signed());
                }
                let is_needed = || processes.iter().any(|&process| is_running(process));
                while is_needed() && !super::child::is_terminated_within(POLL_PERIOD) {}
                drop(resource);
                libc::_exit(0);
            }
            _ => std::mem::forget(resource),
        }
    }
}
