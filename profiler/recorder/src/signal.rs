//! Links from a wait to the thread that ended it.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::owner::{self, Mode};

/// Remembers who last raised it, and when. Keep one beside a queue, lock or job.
///
/// ```
/// static JOB_DONE: frametrace::Signal = frametrace::Signal::new();
/// let worker = std::thread::spawn(|| {
///     let _span = frametrace::scope!("Compile");
///     JOB_DONE.raise();
/// });
/// let mut wait = frametrace::wait!("Compile.wait");
/// worker.join().unwrap();
/// wait.ended_by(&JOB_DONE);
/// ```
#[derive(Debug, Default)]
#[repr(transparent)]
pub struct Signal(AtomicU64);

impl Signal {
    /// A signal that nobody has raised.
    pub const fn new() -> Self {
        Self(AtomicU64::new(0))
    }

    /// Call this inside the span that others wait for, just before waking them.
    #[inline]
    pub fn raise(&self) {
        if Mode::may_record()
            && let Some(table) = owner::table()
        {
            self.0.store((table.raise_signal)(), Relaxed);
        }
    }

    #[inline]
    pub(crate) fn last_raise(&self) -> u64 {
        self.0.load(Relaxed)
    }
}
