//! One submit call, from its rewriting until it is in flight.

use std::sync::MutexGuard;

use ash::vk;

use super::mark::Mark;
use super::queue::{InFlight, Queue};
use super::slots::{NO_MEMORY, Pools, Slot};
use super::{Batch, Gpu, Timing};
use crate::chain::Copies;
use crate::guard::lock;
use crate::signals::Source;

/// What became of one of the program's batches.
#[derive(Clone, Copy)]
enum Plan {
    /// It only waits and signals.
    Empty,
    Timed(Slot),
    Untimed(&'static str),
}

/// The program's submit, as it goes down.
pub struct Submission<'a, B> {
    queue: &'a Queue,
    pools: MutexGuard<'a, Option<Result<Pools, &'static str>>>,
    copies: Copies,
    batches: Vec<B>,
    plans: Vec<Plan>,
    program_fence: vk::Fence,
    mark: Option<Mark>,
    submitted_ns: u64,
}

/// The ids that a submit's batches were given. Empty if it failed.
#[derive(Default)]
pub struct Outcome {
    /// For each batch, the timed batch whose end its signals follow. A submit of no batches has one entry, for its fence.
    pub sources: Vec<Option<Source>>,
    pub last_timed: Option<u64>,
}

impl Queue {
    /// Rewrites a submit. `None` once the device is lost.
    ///
    /// # Safety
    /// The arguments are valid for a submit to this queue, and outlive the result.
    pub unsafe fn prepare<B: Batch>(&self, gpu: &Gpu, batches: &[B], fence: vk::Fence) -> Option<Submission<'_, B>> {
        if gpu.is_lost() {
            return None;
        }
        let mut submission = Submission {
            queue: self,
            pools: lock(&self.pools),
            copies: Copies::default(),
            batches: Vec::with_capacity(batches.len() + 1),
            plans: Vec::with_capacity(batches.len()),
            program_fence: fence,
            mark: None,
            submitted_ns: 0,
        };
        let can_be_timed = matches!(*submission.pools, Some(Ok(_)));
        for mut batch in batches.iter().copied() {
            // SAFETY: the batch is valid.
            unsafe {
                // A wait also holds back later batches, so those of empty and untimed batches matter too.
                if can_be_timed {
                    batch.widen_waits(&mut submission.copies);
                }
                let plan = match batch.has_commands() {
                    true => submission.enclose(gpu, &mut batch).map_or_else(Plan::Untimed, Plan::Timed),
                    false => Plan::Empty,
                };
                submission.plans.push(plan);
            }
            submission.batches.push(batch);
        }
        if let Some(Mark::Timeline(timeline, value)) = submission.needed_mark() {
            submission.batches.push(B::signalling(timeline, value, &mut submission.copies));
        }

        // The clock is read under the lock, so that the collector cannot settle past this submit.
        let mut ledger = lock(&self.ledger);
        submission.submitted_ns = frametrace::now_ns();
        ledger.submitting_since_ns = Some(submission.submitted_ns);
        Some(submission)
    }
}

impl<B: Batch> Submission<'_, B> {
    unsafe fn enclose(&mut self, gpu: &Gpu, batch: &mut B) -> Result<Slot, &'static str> {
        let pools = self.pools.as_mut().ok_or(NO_MEMORY)?.as_mut().map_err(|reason| *reason)?;
        // SAFETY: the batch is valid.
        if unsafe { batch.is_protected() } {
            return Err("a protected batch");
        }
        let ledger = || lock(&self.queue.ledger);
        if self.mark.is_none() {
            self.mark = Some(pools.next_mark(gpu, || ledger().spares.fences.pop())?);
        }
        let spare = ledger().spares.take_slot();
        let slot = spare.map_or_else(|| pools.new_slot(gpu), Ok)?;
        // SAFETY: as above.
        unsafe { batch.enclose(slot.stamps, &mut self.copies) }
            .inspect_err(|_| ledger().spares.return_slots([slot]))?;
        Ok(slot)
    }

    fn slots(&self) -> impl Iterator<Item = Slot> {
        self.plans.iter().filter_map(|plan| if let Plan::Timed(slot) = plan { Some(*slot) } else { None })
    }

    /// Our mark, if there is anything for it to follow.
    fn needed_mark(&self) -> Option<Mark> {
        self.mark.filter(|_| self.slots().next().is_some())
    }

    pub fn batches(&self) -> &[B] {
        &self.batches
    }

    /// The program's fence. If it has none, ours takes the place and saves a second submit.
    pub fn fence(&self) -> vk::Fence {
        let ours = self.needed_mark().and_then(Mark::fence);
        ours.filter(|_| self.program_fence == vk::Fence::null()).unwrap_or(self.program_fence)
    }

    /// Hands the timed batches to the collector, given the result of the call down.
    ///
    /// # Safety
    /// The program's call on the queue has not returned yet.
    pub unsafe fn finish(self, timing: &Timing, result: vk::Result) -> Outcome {
        let submit_alone = |fence| {
            // SAFETY: the program lends us the queue for the length of its call.
            let result = unsafe { timing.gpu.api.queue_submit(self.queue.handle, &[], fence) };
            result.inspect_err(|&failure| timing.gpu.observe(failure)).is_ok()
        };
        let submitted = self.needed_mark().filter(|mark| {
            result == vk::Result::SUCCESS && mark.fence().is_none_or(|ours| ours == self.fence() || submit_alone(ours))
        });

        let mut ledger = lock(&self.queue.ledger);
        ledger.submitting_since_ns = None;
        ledger.spares.fences.extend(self.mark.and_then(Mark::fence).filter(|_| submitted.is_none()));
        if result != vk::Result::SUCCESS {
            ledger.spares.return_slots(self.slots());
            return Outcome::default();
        }

        let source = |batch: Option<u64>| batch.map(|batch| Source { queue: self.queue.handle, batch });
        let (mut timed, mut sources) = (Vec::new(), Vec::new());
        for &plan in &self.plans {
            match plan {
                Plan::Empty => {}
                Plan::Timed(slot) if submitted.is_some() => {
                    ledger.last_batch = Some(timed.push_mut((frametrace::gpu::next_batch_id(), slot)).0);
                }
                // Without a mark, a slot is never known to be free again.
                Plan::Timed(_) | Plan::Untimed(_) => {
                    ledger.count_untimed(if let Plan::Untimed(reason) = plan { reason } else { NO_MEMORY }, 1);
                    ledger.last_batch = None;
                }
            }
            sources.push(source(ledger.last_batch));
        }
        if sources.is_empty() {
            sources.push(source(ledger.last_batch));
        }
        let last_timed = timed.last().map(|&(id, _)| id);
        if let Some(mark) = submitted {
            let is_crowded = timed.iter().any(|(_, slot)| slot.is_milestone());
            ledger.in_flight.push_back(InFlight { mark, submitted_ns: self.submitted_ns, batches: timed });
            if is_crowded {
                timing.hurry_collector();
            }
        }
        Outcome { sources, last_timed }
    }
}
