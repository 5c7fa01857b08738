//! Processes that outlive the program, as a game outlives the script that started it. They still need the layer.

use std::fs;
use std::time::Duration;

const POLL_PERIOD: Duration = Duration::from_millis(500);

/// Has the kernel make us the parent of each process that loses its own below us.
pub fn adopt() {
    // SAFETY: a plain system call.
    unsafe { libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1 as libc::c_ulong) };
}

/// The parent of a process that has not ended.
fn parent_if_running(process: u32) -> Option<u32> {
    let stat = fs::read(format!("/proc/{process}/stat")).ok()?;
    let stat = String::from_utf8_lossy(&stat);
    // These follow the name, which may hold anything.
    let mut fields = stat.rsplit_once(") ")?.1.split(' ');
    fields.next().filter(|&state| state != "Z")?;
    fields.next()?.parse().ok()
}

/// The adopted processes that still run.
pub fn running() -> Vec<u32> {
    crate::layer::numbered_entries("/proc".as_ref())
        .filter(|&process| parent_if_running(process) == Some(std::process::id()))
        .collect()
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
                for file in Vec::from_iter(crate::layer::numbered_entries("/proc/self/fd".as_ref())) {
                    libc::close(file.cast_signed());
                }
                let is_needed = || processes.iter().any(|&process| parent_if_running(process).is_some());
                while is_needed() && !crate::child::is_terminated_within(POLL_PERIOD) {}
                drop(resource);
                libc::_exit(0);
            }
            _ => std::mem::forget(resource),
        }
    }
}
