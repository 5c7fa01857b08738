//! One queue: what its submits use, and what they hand to the collector.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, Once};

use ash::vk;
use compact_str::CompactString;
use frametrace::gpu::{Queue as Track, WindowDistance};

use super::backlog::{Backlog, InFlight};
use super::clock::Calibration;
use super::contents::Labels;
use super::mark::Mark;
use super::slots::{NO_MEMORY, Pools, Queries, Slot, Spares};
use super::submission::Plan;
use super::{Batch, Gpu};
use crate::chain::Copies;
use crate::commands::Recording;
use crate::guard::{is_window_far, lock};
use crate::signals::Source;

/// A program's work has ended before it destroys its device, so this passes only if the program is at fault.
const DESTROY_TIMEOUT_NS: u64 = 2_000_000_000;

pub struct Queue {
    pub handle: vk::Queue,
    family: u32,
    index: u32,
    opened: Once,
    /// Whether a frame has ended on this queue.
    pub ends_frames: AtomicBool,
    /// The time of the latest submit that [`Self::skips`].
    skipped_ns: AtomicU64,
    /// Held from before a submit until after it: some queues may be called from several threads at once.
    pub(super) sender: Mutex<Sender>,
    /// Shared by submits and the collector, and never held across a Vulkan call.
    pub(super) ledger: Mutex<Ledger>,
    /// Only the collector takes it, until the device is destroyed.
    backlog: Mutex<Backlog>,
}

pub(super) struct Sender {
    pub pools: Result<Pools, &'static str>,
    /// Spare slots, taken from the ledger many at a time.
    pub slots: Vec<Slot>,
    pub labels: Labels,
    /// How many timed batches have been submitted since the last mark.
    pub unmarked: u32,
    /// These two are kept only so that a submit need not allocate.
    pub copies: Copies,
    pub plans: Vec<Plan>,
}

#[derive(Default)]
pub(super) struct Ledger {
    /// `None` before the first submit, and once the device is gone.
    track: Option<Arc<Track>>,
    queries: Option<Queries>,
    pub spares: Spares,
    /// What the collector has not seen yet.
    pub submitted: Vec<InFlight>,
    /// The start of a submit that is not in `submitted` yet.
    pub submitting_since_ns: Option<u64>,
    /// The queue's latest batch with commands, if that was timed.
    pub last_batch: Option<u64>,
}

impl Ledger {
    pub fn count_untimed(&self, reason: &str, count: usize) {
        if let Some(track) = &self.track {
            (0..count).for_each(|_| track.untimed(reason));
        }
    }
}

impl Queue {
    pub fn new(handle: vk::Queue, family: u32, index: u32) -> Self {
        let (slots, labels, copies, plans) = Default::default();
        let sender = Mutex::new(Sender { pools: Err(NO_MEMORY), slots, labels, unmarked: 0, copies, plans });
        let (ends_frames, skipped_ns, ledger, backlog) = Default::default();
        Self { handle, family, index, opened: Once::new(), ends_frames, skipped_ns, sender, ledger, backlog }
    }

    /// Gives the queue its pools and its track. True the first time.
    pub fn open(&self, gpu: &Gpu) -> bool {
        let mut is_first = false;
        self.opened.call_once(|| {
            let pools = Pools::create(gpu, self.family);
            let queries = pools.as_ref().ok().map(|pools| pools.queries);
            lock(&self.sender).pools = pools;
            let change = match (queries, frametrace::gpu::settings().keeps_wait_masks) {
                (None, _) => "",
                (Some(_), false) => ", semaphore waits widened to all stages",
                (Some(_), true) => ", semaphore wait masks kept",
            };
            let track = Track::open(&format!("family {} queue {}{change}", self.family, self.index));
            let mut ledger = lock(&self.ledger);
            (ledger.track, ledger.queries) = (Some(Arc::new(track)), queries);
            is_first = true;
        });
        is_first
    }

    /// Whether a submit is left as it is, since the window is far. Only a later timed batch shows that its work ended
    /// before the window, so this is for queues that can be expected to have one: those that end frames.
    ///
    /// # Safety
    /// The program is submitting these batches.
    pub unsafe fn skips(&self, batches: &[impl Batch]) -> bool {
        let needs_following = |it: &Arc<Recording>| !it.labels.is_balanced() || it.may_overlap();
        let skips = self.ends_frames.load(Ordering::Relaxed)
            && is_window_far()
            // SAFETY: the caller's promise.
            && !batches.iter().any(|batch| unsafe { batch.recordings() }.flatten().any(needs_following));
        if skips {
            self.skipped_ns.store(frametrace::now_ns(), Ordering::Relaxed);
        }
        skips
    }

    /// Opens a label of the queue itself or, without a name, closes one.
    pub fn label(&self, name: Option<CompactString>) {
        let labels = &mut lock(&self.sender).labels.of_queue;
        match name {
            Some(name) => labels.open(name),
            None => labels.close(),
        }
    }

    pub fn last_batch(&self) -> Option<Source> {
        lock(&self.ledger).last_batch.map(|batch| Source { queue: self.handle, batch })
    }

    /// Reports the batches that have ended. `calibration` doubles as the right to collect.
    pub(super) fn collect(&self, gpu: &Gpu, calibration: &mut Option<Calibration>) {
        let mut backlog = lock(&self.backlog);
        let mut ledger = lock(&self.ledger);
        let Some(track) = ledger.track.clone() else { return };
        let (queries, next_submit_ns) = (ledger.queries, ledger.submitting_since_ns.unwrap_or_else(frametrace::now_ns));
        backlog.batches.extend(ledger.submitted.drain(..));
        drop(ledger);

        let skipped_ns = self.skipped_ns.load(Ordering::Relaxed);
        if skipped_ns > backlog.accounted_ns && frametrace::gpu::window_distance() == WindowDistance::Reached {
            track.untimed("submitted long before the window, and not seen to end before it");
            backlog.accounted_ns = skipped_ns;
        }
        if let Some(queries) = queries {
            let (slots, fences) = backlog.collect(gpu, queries, &track, calibration);
            let spares = &mut lock(&self.ledger).spares;
            spares.return_slots(slots.into_iter());
            spares.fences.extend(fences);
        }
        if gpu.is_lost() {
            drop(backlog);
            return self.close("the device was lost");
        }
        track.settle(backlog.settled_ns(next_submit_ns));
    }

    /// Ends the track, counting what was not collected.
    pub(super) fn close(&self, reason: &str) {
        let (backlog, mut ledger) = (lock(&self.backlog), lock(&self.ledger));
        ledger.count_untimed(reason, backlog.unreported() + ledger.submitted.len());
        ledger.track = None;
    }

    /// Leaves the track unsettled for good, so that frames whose batches we missed do not count as idle.
    pub(super) fn abandon(&self) {
        std::mem::forget(lock(&self.ledger).track.take());
    }

    /// Whether our objects may be destroyed.
    ///
    /// # Safety
    /// The program is destroying the device, which lends us its queues, and the collector has stopped.
    pub(super) unsafe fn wait_for_our_work(&self, gpu: &Gpu) -> bool {
        let (mut sender, mut backlog) = (lock(&self.sender), lock(&self.backlog));
        backlog.batches.extend(lock(&self.ledger).submitted.drain(..));
        let Some(last) = backlog.batches.back_mut() else { return true };
        // SAFETY: the caller's promise.
        unsafe {
            if last.mark.is_none()
                && let Ok(pools) = &mut sender.pools
                && let Ok(mark @ Mark::Timeline(timeline, value)) = pools.next_mark(gpu, || None)
            {
                let batch = vk::SubmitInfo::signalling(timeline, value, &mut sender.copies);
                let result = gpu.api.queue_submit(self.handle, &[batch], vk::Fence::null());
                last.mark = result.inspect_err(|&failure| gpu.observe(failure)).ok().map(|()| mark);
            }
            last.mark.is_none_or(|mark| mark.wait(gpu, DESTROY_TIMEOUT_NS) != vk::Result::TIMEOUT)
        }
    }

    /// # Safety
    /// Nothing of ours is pending, and the queue is not used again.
    pub(super) unsafe fn destroy_objects(&self, gpu: &Gpu) {
        if let Ok(pools) = std::mem::replace(&mut lock(&self.sender).pools, Err(NO_MEMORY)) {
            // SAFETY: the caller's promise.
            unsafe { pools.destroy(gpu) };
        }
    }
}
