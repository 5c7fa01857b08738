//! Keeps apart the executions of one recording, which all write the same queries.
//!
//! An execution's stamps are read by the collector or, if the buffer is submitted again first, by that submit. A
//! submit that finds them unwritten has found an overlap, and then no execution has stamps until all have ended.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use ash::vk;

use super::mark::Mark;
use super::stamps::Values;
use super::{Gpu, Stamps};
use crate::guard::lock;

const OVERLAP: &str = "overlapping executions of one command buffer";

/// One execution in a timed batch.
pub struct Run {
    values: OnceLock<Result<Values, &'static str>>,
    mark: Option<Mark>,
    has_ended: AtomicBool,
}

#[derive(Default)]
pub struct Runs {
    has_run: bool,
    /// The latest execution, if its stamps are still in the queries.
    unread: Option<Arc<Run>>,
    /// Oldest first.
    overlapping: VecDeque<Arc<Run>>,
    /// Whether there has been an execution that may overlap others and whose end we cannot learn.
    is_untracked: bool,
}

impl Run {
    /// Only timelines are asked, as the collector resets our fences.
    fn has_ended(&self, gpu: &Gpu) -> bool {
        let timeline = self.mark.filter(|mark| mark.fence().is_none());
        // SAFETY: a timeline lives as long as the device.
        self.has_ended.load(Ordering::Acquire)
            || timeline.is_some_and(|mark| unsafe { mark.wait(gpu, 0) } == vk::Result::SUCCESS)
    }

    pub(super) fn may_have_values(&self) -> bool {
        self.values.get().is_none()
    }
}

impl Stamps {
    /// Makes the queries ready for an execution that nobody will read. That is needed even after recording has ended.
    ///
    /// # Safety
    /// The program is submitting the buffer.
    pub unsafe fn start_untimed(&self, gpu: &Gpu) {
        let mut runs = lock(&self.runs);
        if !runs.is_untracked {
            // SAFETY: the caller's promise.
            unsafe { self.make_way(gpu, &mut runs) };
            runs.is_untracked = self.resets_itself;
        }
    }

    /// Makes the queries ready for an execution, which has ended when `mark` has passed.
    ///
    /// # Safety
    /// The program is submitting the buffer.
    pub(super) unsafe fn start(&self, gpu: &Gpu, mark: Option<Mark>) -> Arc<Run> {
        let run = Arc::new(Run { values: OnceLock::new(), mark, has_ended: AtomicBool::new(false) });
        let mut runs = lock(&self.runs);
        if runs.is_untracked {
            let _ = run.values.set(Err("a buffer for simultaneous use that also ran in an untimed batch"));
            return run;
        }
        // SAFETY: the caller's promise.
        unsafe { self.make_way(gpu, &mut runs) };
        if runs.overlapping.is_empty() {
            runs.unread = Some(Arc::clone(&run));
        } else {
            let _ = run.values.set(Err(OVERLAP));
            runs.overlapping.push_back(Arc::clone(&run));
        }
        run
    }

    unsafe fn make_way(&self, gpu: &Gpu, runs: &mut Runs) {
        if let Some(previous) = runs.unread.take() {
            let values = self.read(gpu).ok_or(OVERLAP);
            runs.overlapping.extend(values.is_err().then(|| Arc::clone(&previous)));
            let _ = previous.values.set(values);
        }
        while runs.overlapping.pop_front_if(|run| run.has_ended(gpu)).is_some() {}
        // The host resets even a buffer that resets itself, or old stamps would pass for new ones until it starts.
        if std::mem::replace(&mut runs.has_run, true) && (runs.overlapping.is_empty() || !self.resets_itself) {
            // SAFETY: all executions were seen to end, or the buffer is not for simultaneous use.
            unsafe { self.reset(gpu) };
        }
    }

    /// The stamps of an execution that has ended, or will never start.
    pub(super) fn finish<'a>(&self, gpu: &Gpu, run: &'a Arc<Run>) -> Result<&'a Values, &'static str> {
        let mut runs = lock(&self.runs);
        let values = runs.unread.take_if(|unread| Arc::ptr_eq(unread, run)).and_then(|_| self.read(gpu));
        run.has_ended.store(true, Ordering::Release);
        run.values.get_or_init(|| values.ok_or(super::NO_VALUES)).as_ref().map_err(|reason| *reason)
    }
}
