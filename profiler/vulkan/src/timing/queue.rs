//! One queue's batches in flight, and their collection.

use std::collections::VecDeque;
use std::sync::{Mutex, Once};

use ash::vk;

use super::Gpu;
use super::clock::{Calibration, Reading};
use super::slots::{Pools, Queries, Slot, Spares};
use crate::guard::lock;
use crate::signals::Source;

/// A program's work has ended before it destroys its device, so this passes only if the program is at fault.
const DESTROY_TIMEOUT_NS: u64 = 2_000_000_000;

pub struct Queue {
    pub handle: vk::Queue,
    pub(super) family: u32,
    index: u32,
    opened: Once,
    /// Held from before a submit until after it: some queues may be called from several threads at once.
    pub(super) pools: Mutex<Option<Result<Pools, &'static str>>>,
    /// Shared by submits and the collector, and never held across a Vulkan call.
    pub(super) ledger: Mutex<Ledger>,
}

#[derive(Default)]
pub(super) struct Ledger {
    /// `None` before the first submit, and once the device is gone.
    pub track: Option<frametrace::gpu::Queue>,
    pub queries: Option<Queries>,
    pub spares: Spares,
    pub in_flight: VecDeque<InFlight>,
    /// The start of a submit that is not in `in_flight` yet.
    pub submitting_since_ns: Option<u64>,
    /// The queue's latest batch with commands, if that was timed.
    pub last_batch: Option<u64>,
    previous_end_ns: u64,
}

/// The timed batches of one submit call.
#[derive(Clone)]
pub(super) struct InFlight {
    pub fence: vk::Fence,
    pub submitted_ns: u64,
    pub batches: Vec<(u64, Slot)>,
}

impl Ledger {
    pub fn count_untimed(&self, reason: &str, count: usize) {
        if let Some(track) = &self.track {
            (0..count).for_each(|_| track.untimed(reason));
        }
    }

    /// No batch that is still to be reported can start before its submit, nor before the previous one's end.
    fn settle(&self) {
        let oldest_ns = self.in_flight.front().map(|submit| submit.submitted_ns).or(self.submitting_since_ns);
        if let Some(track) = &self.track {
            track.settle(oldest_ns.map_or_else(frametrace::now_ns, |ns| ns.max(self.previous_end_ns)));
        }
    }
}

impl Queue {
    pub fn new(handle: vk::Queue, family: u32, index: u32) -> Self {
        Self { handle, family, index, opened: Once::new(), pools: Mutex::default(), ledger: Mutex::default() }
    }

    /// Gives the queue its track. True the first time.
    pub fn open(&self) -> bool {
        let mut is_first = false;
        self.opened.call_once(|| {
            let track = frametrace::gpu::Queue::open(&format!("family {} queue {}", self.family, self.index));
            lock(&self.ledger).track = Some(track);
            is_first = true;
        });
        is_first
    }

    pub fn last_batch(&self) -> Option<Source> {
        lock(&self.ledger).last_batch.map(|batch| Source { queue: self.handle, batch })
    }

    /// Reports the batches that have ended. `calibration` doubles as the right to collect.
    pub(super) fn collect(&self, gpu: &Gpu, calibration: &mut Option<Calibration>) {
        let ended = self.ended_submits(gpu);
        if gpu.is_lost() {
            return self.close("the device was lost");
        }
        let queries = lock(&self.ledger).queries;
        if let Some(queries) = queries.filter(|_| !ended.is_empty()) {
            self.report(gpu, queries, &ended, calibration);
        }
        lock(&self.ledger).settle();
    }

    /// The oldest submits whose fences have passed. They stay in flight until they have been reported.
    fn ended_submits(&self, gpu: &Gpu) -> Vec<InFlight> {
        let count = lock(&self.ledger).in_flight.len();
        let submits = (0..count).map_while(|index| lock(&self.ledger).in_flight.get(index).cloned());
        // SAFETY: the fence is ours, and only the collector uses it once it is in flight.
        let has_passed =
            |fence| unsafe { gpu.api.get_fence_status(fence) }.inspect_err(|&it| gpu.observe(it)) == Ok(true);
        submits.take_while(|submit| !gpu.is_lost() && has_passed(submit.fence)).collect()
    }

    fn report(&self, gpu: &Gpu, queries: Queries, ended: &[InFlight], calibration: &mut Option<Calibration>) {
        let seen_ns = frametrace::now_ns();
        Calibration::refresh(calibration, gpu);
        let batches =
            || ended.iter().flat_map(|submit| submit.batches.iter().map(|&batch| (submit.submitted_ns, batch)));
        let slots = Vec::from_iter(batches().map(|(_, (_, slot))| slot));
        let fences = Vec::from_iter(ended.iter().map(|submit| submit.fence));
        // SAFETY: the fences have passed.
        let (ticks, fence_reset) = unsafe { (queries.take(gpu, &slots), gpu.api.reset_fences(&fences)) };

        let mut is_approximate = false;
        for ((submitted_ns, (id, _)), ticks) in batches().zip(ticks) {
            // Locked batch by batch, so that a submit never waits for a whole collection.
            let mut ledger = lock(&self.ledger);
            let placement = ticks.ok_or("the driver gave no timestamps").and_then(|[begin_ticks, end_ticks]| {
                let reading = Reading { begin_ticks, end_ticks, submitted_ns, seen_ns };
                queries.ticks.place(reading, *calibration, ledger.previous_end_ns)
            });
            match (placement, &ledger.track) {
                (Ok(placement), Some(track)) => {
                    track.batch(id, placement.start_ns, placement.end_ns);
                    ledger.previous_end_ns = placement.end_ns;
                    is_approximate |= placement.is_approximate;
                }
                (Err(reason), _) => ledger.count_untimed(reason, 1),
                (Ok(_), None) => {}
            }
        }
        if is_approximate {
            frametrace::note(
                "The GPU's clock could not be matched to the CPU's: batches have measured lengths but approximate positions.",
            );
        }

        let mut ledger = lock(&self.ledger);
        ledger.in_flight.drain(..ended.len());
        ledger.spares.return_slots(slots);
        if fence_reset.is_ok() {
            ledger.spares.fences.extend(fences);
        }
    }

    /// Ends the track, counting what was not collected.
    pub(super) fn close(&self, reason: &str) {
        let mut ledger = lock(&self.ledger);
        ledger.count_untimed(reason, ledger.in_flight.iter().map(|submit| submit.batches.len()).sum());
        ledger.track = None;
    }

    /// Whether our objects may be destroyed.
    pub(super) fn wait_for_our_fences(&self, gpu: &Gpu) -> bool {
        let fences = Vec::from_iter(lock(&self.ledger).in_flight.iter().map(|submit| submit.fence));
        // SAFETY: the fences are ours.
        fences.is_empty()
            || unsafe { gpu.api.wait_for_fences(&fences, true, DESTROY_TIMEOUT_NS) } != Err(vk::Result::TIMEOUT)
    }

    /// # Safety
    /// Nothing of ours is pending, and the queue is not used again.
    pub(super) unsafe fn destroy_objects(&self, gpu: &Gpu) {
        if let Some(Ok(pools)) = lock(&self.pools).take() {
            // SAFETY: the caller's promise.
            unsafe { pools.destroy(gpu) };
        }
    }
}
