//! One submit call, from its rewriting until it is in flight.

use std::sync::MutexGuard;

use ash::vk;

use super::backlog::InFlight;
use super::contents::Contents;
use super::mark::Mark;
use super::queue::{Queue, Sender};
use super::slots::{NO_MEMORY, Slot};
use super::{Batch, Gpu, Timing};
use crate::commands::OpenLabels;
use crate::guard::{is_window_far, lock};
use crate::signals::Source;

/// A mark takes an NVIDIA GPU 2.4 us, more than the two stamps. Where only the reuse of slots waits for one, it follows
/// this many batches.
const BATCHES_PER_MARK: u32 = 16;
/// A queue that has submitted this many batches does not wait for the collector's next round.
const CROWD: usize = 256;

/// What became of one of the program's batches.
pub(super) enum Plan {
    /// It only waits and signals.
    Empty,
    Timed(Slot, Option<Box<Contents>>),
    Untimed(&'static str),
}

/// The program's submit, as it goes down.
pub struct Submission<'a, B> {
    queue: &'a Queue,
    sender: MutexGuard<'a, Sender>,
    /// In the sender's copies, with room for one more.
    batches: *mut B,
    batch_count: usize,
    program_fence: vk::Fence,
    mark: Option<Mark>,
    is_timed: bool,
    /// The queue's labels as they were, if this submit changes them.
    labels_before: Option<Box<OpenLabels>>,
    submitted_ns: u64,
}

/// The ids that a submit's batches were given. Empty if it failed.
#[derive(Default)]
pub struct Outcome {
    /// The timed batch whose end the submit's fence follows.
    pub fence_source: Option<Source>,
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
        let mut sender = lock(&self.sender);
        sender.plans.clear();
        sender.copies.clear();
        let mut submission = Submission {
            queue: self,
            batches: sender.copies.join(&[batches, &[B::default()]]),
            batch_count: batches.len(),
            sender,
            program_fence: fence,
            mark: None,
            is_timed: false,
            labels_before: None,
            submitted_ns: 0,
        };
        // SAFETY: the batches are valid, and the copy of them has one more element.
        unsafe {
            for (index, batch) in batches.iter().enumerate() {
                let rewritten = submission.rewrite(gpu, batch);
                submission.batches.add(index).write(rewritten);
            }
            if let Some(Mark::Timeline(timeline, value)) = submission.needed_mark() {
                submission.batches.add(batches.len()).write(B::signalling(
                    timeline,
                    value,
                    &mut submission.sender.copies,
                ));
                submission.batch_count += 1;
            }
        }

        // The clock is read under the lock, so that the collector cannot settle past this submit.
        let mut ledger = lock(&self.ledger);
        submission.submitted_ns = frametrace::now_ns();
        ledger.submitting_since_ns = Some(submission.submitted_ns);
        Some(submission)
    }
}

impl<B: Batch> Submission<'_, B> {
    unsafe fn rewrite(&mut self, gpu: &Gpu, original: &B) -> B {
        let mut batch = *original;
        // SAFETY: the batch is valid.
        unsafe {
            // A wait also holds back later batches, so those of empty and untimed batches matter too.
            if self.sender.pools.is_ok() && batch.has_narrow_waits() {
                match frametrace::gpu::settings().keeps_wait_masks {
                    true => note_kept_masks(),
                    false => batch.widen_waits(&mut self.sender.copies),
                }
            }
            let plan = match batch.has_commands() {
                true => self.enclose(gpu, &mut batch).unwrap_or_else(Plan::Untimed),
                false => Plan::Empty,
            };
            for recording in original.recordings().flatten() {
                if !recording.labels.is_balanced() {
                    let labels = &mut self.sender.labels.of_commands;
                    self.labels_before.get_or_insert_with(|| Box::new(labels.clone()));
                    labels.follow_with(&recording.labels);
                }
                if matches!(plan, Plan::Untimed(_)) {
                    recording.all_stamps().for_each(|stamps| stamps.start_untimed(gpu));
                }
            }
            self.is_timed |= matches!(plan, Plan::Timed(..));
            self.sender.plans.push(plan);
        }
        batch
    }

    /// Changes `batch` only if it can be timed.
    unsafe fn enclose(&mut self, gpu: &Gpu, batch: &mut B) -> Result<Plan, &'static str> {
        let Sender { pools, slots, labels, unmarked, copies, .. } = &mut *self.sender;
        let pools = pools.as_mut().map_err(|reason| *reason)?;
        let ledger = || lock(&self.queue.ledger);
        // SAFETY: the batch is valid, and the program is submitting it.
        unsafe {
            if batch.is_protected() {
                return Err("a protected batch");
            }
            let has_edges = batch.recordings().flatten().any(|recording| recording.has_edges);
            let may_overlap = || batch.recordings().flatten().any(|recording| recording.may_overlap());
            *unmarked += 1;
            let needs_mark =
                !pools.queries.can_read_early || *unmarked >= BATCHES_PER_MARK || has_edges && may_overlap();
            if needs_mark && self.mark.is_none() {
                self.mark = Some(pools.next_mark(gpu, || ledger().spares.fences.pop())?);
            }
            if slots.is_empty() {
                ledger().spares.hand_over_slots(slots);
            }
            let mut slot = slots.pop().map_or_else(|| pools.new_slot(gpu), Ok)?;
            let mut enclosed = *batch;
            enclosed.enclose(slot.stamps, copies).inspect_err(|_| slots.push(slot))?;

            let has_stamps = || batch.recordings().flatten().any(|it| it.all_stamps().next().is_some());
            let has_ranges = (has_edges || labels.are_open()) && (has_stamps() || !is_window_far());
            let contents = has_ranges.then(|| {
                let recordings = batch.recordings().map(Option::<&_>::cloned).collect();
                Box::new(Contents::start(gpu, labels, recordings, self.mark))
            });
            if pools.follow_with_copies(gpu, &mut slot, contents.as_deref()).is_err() {
                contents.inspect(|contents| contents.discard(gpu));
                return Err(NO_MEMORY);
            }
            *batch = enclosed;
            Ok(Plan::Timed(slot, contents))
        }
    }

    /// Our mark, if there is anything for it to follow.
    fn needed_mark(&self) -> Option<Mark> {
        self.mark.filter(|_| self.is_timed)
    }

    pub fn batches(&self) -> &[B] {
        // SAFETY: the copies live as long as we hold the sender.
        unsafe { std::slice::from_raw_parts(self.batches, self.batch_count) }
    }

    /// The program's fence. If it has none, ours takes the place and saves a second submit.
    pub fn fence(&self) -> vk::Fence {
        let ours = self.needed_mark().and_then(Mark::fence);
        ours.filter(|_| self.program_fence == vk::Fence::null()).unwrap_or(self.program_fence)
    }

    /// Hands the timed batches to the collector, given the result of the call down. `follows` is told, for a batch's
    /// index, the timed batch whose end its signals follow.
    ///
    /// # Safety
    /// The program's call on the queue has not returned yet.
    pub unsafe fn finish(
        mut self,
        timing: &Timing,
        result: vk::Result,
        mut follows: impl FnMut(usize, Source),
    ) -> Outcome {
        let submit_alone = |fence| {
            // SAFETY: the program lends us the queue for the length of its call.
            let result = unsafe { timing.gpu.api.queue_submit(self.queue.handle, &[], fence) };
            result.inspect_err(|&failure| timing.gpu.observe(failure)).is_ok()
        };
        let mark = self.needed_mark().filter(|mark| {
            result == vk::Result::SUCCESS && mark.fence().is_none_or(|ours| ours == self.fence() || submit_alone(ours))
        });
        // Without the mark that it needs, a slot is never known to be free again.
        let is_in_flight = result == vk::Result::SUCCESS && mark.is_some() == self.needed_mark().is_some();
        if mark.is_some() {
            self.sender.unmarked = 0;
        }
        if let Some(labels) = self.labels_before.take_if(|_| result != vk::Result::SUCCESS) {
            self.sender.labels.of_commands = *labels;
        }
        for plan in self.sender.plans.iter().filter(|_| !is_in_flight) {
            if let Plan::Timed(_, Some(contents)) = plan {
                contents.discard(&timing.gpu);
            }
        }

        let mut ledger = lock(&self.queue.ledger);
        ledger.submitting_since_ns = None;
        ledger.spares.fences.extend(self.mark.and_then(Mark::fence).filter(|_| mark.is_none()));
        let plans = self.sender.plans.drain(..);
        if result != vk::Result::SUCCESS {
            let slots = plans.filter_map(|plan| if let Plan::Timed(slot, _) = plan { Some(slot) } else { None });
            ledger.spares.return_slots(slots);
            return Outcome::default();
        }

        let source = |batch: Option<u64>| batch.map(|batch| Source { queue: self.queue.handle, batch });
        let (mut last_timed, crowds) = (None, ledger.submitted.len() / CROWD);
        for (index, plan) in plans.enumerate() {
            match plan {
                Plan::Empty => {}
                Plan::Timed(slot, contents) if is_in_flight => {
                    let id = frametrace::gpu::next_batch_id();
                    ledger.submitted.push(InFlight { id, slot, submitted_ns: self.submitted_ns, mark: None, contents });
                    (ledger.last_batch, last_timed) = (Some(id), Some(id));
                }
                Plan::Timed(..) | Plan::Untimed(_) => {
                    ledger.count_untimed(if let Plan::Untimed(reason) = plan { reason } else { NO_MEMORY }, 1);
                    ledger.last_batch = None;
                }
            }
            source(ledger.last_batch).into_iter().for_each(|source| follows(index, source));
        }
        if let Some(last) = ledger.submitted.last_mut().filter(|_| last_timed.is_some()) {
            last.mark = mark;
        }
        let (fence_source, is_crowded) = (source(ledger.last_batch), ledger.submitted.len() / CROWD > crowds);
        drop(ledger);
        if is_crowded {
            timing.hurry_collector();
        }
        Outcome { fence_source, last_timed }
    }
}

fn note_kept_masks() {
    static NOTED: std::sync::Once = std::sync::Once::new();
    NOTED.call_once(|| {
        frametrace::note("Semaphore wait masks were kept, so GPU busy may include time spent waiting for semaphores.");
    });
}
