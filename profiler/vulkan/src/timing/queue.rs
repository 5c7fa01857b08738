//! One queue's batches in flight, and their collection.

use std::collections::VecDeque;
use std::sync::{Mutex, Once};

use ash::vk;

use super::Gpu;
use super::clock::{Calibration, Reading};
use super::mark::Mark;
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
    pub mark: Mark,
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

    /// Gives the queue its pools and its track. True the first time.
    pub fn open(&self, gpu: &Gpu) -> bool {
        let mut is_first = false;
        self.opened.call_once(|| {
            let pools = Pools::create(gpu, self.family);
            let queries = pools.as_ref().ok().map(|pools| pools.queries);
            *lock(&self.pools) = Some(pools);
            let change = if queries.is_some() { ", semaphore waits widened to all stages" } else { "" };
            let track = frametrace::gpu::Queue::open(&format!("family {} queue {}{change}", self.family, self.index));
            let mut ledger = lock(&self.ledger);
            (ledger.track, ledger.queries) = (Some(track), queries);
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

    /// The oldest submits, whose marks have passed. They stay in flight until they have been reported.
    fn ended_submits(&self, gpu: &Gpu) -> Vec<InFlight> {
        let marks = Vec::from_iter(lock(&self.ledger).in_flight.iter().map(|submit| submit.mark));
        // SAFETY: only the collector uses a mark once it is in flight.
        let count = marks.partition_point(|mark| !gpu.is_lost() && unsafe { mark.wait(gpu, 0) } == vk::Result::SUCCESS);
        (0..count).map_while(|index| lock(&self.ledger).in_flight.get(index).cloned()).collect()
    }

    fn report(&self, gpu: &Gpu, queries: Queries, ended: &[InFlight], calibration: &mut Option<Calibration>) {
        let seen_ns = frametrace::now_ns();
        Calibration::refresh(calibration, gpu);
        let batches =
            || ended.iter().flat_map(|submit| submit.batches.iter().map(|&batch| (submit.submitted_ns, batch)));
        let slots = Vec::from_iter(batches().map(|(_, (_, slot))| slot));
        let fences = Vec::from_iter(ended.iter().filter_map(|submit| submit.mark.fence()));
        // SAFETY: the marks have passed.
        let (ticks, are_reset) =
            unsafe { (queries.take(gpu, &slots), !fences.is_empty() && gpu.api.reset_fences(&fences).is_ok()) };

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
        if are_reset {
            ledger.spares.fences.extend(fences);
        }
    }

    /// Ends the track, counting what was not collected.
    pub(super) fn close(&self, reason: &str) {
        let mut ledger = lock(&self.ledger);
        ledger.count_untimed(reason, ledger.in_flight.iter().map(|submit| submit.batches.len()).sum());
        ledger.track = None;
    }

    /// Leaves the track unsettled for good, so that frames whose batches we missed do not count as idle.
    pub(super) fn abandon(&self) {
        std::mem::forget(lock(&self.ledger).track.take());
    }

    /// Whether our objects may be destroyed.
    pub(super) fn wait_for_our_marks(&self, gpu: &Gpu) -> bool {
        let last = lock(&self.ledger).in_flight.back().map(|submit| submit.mark);
        // SAFETY: the collector has stopped.
        last.is_none_or(|mark| unsafe { mark.wait(gpu, DESTROY_TIMEOUT_NS) } != vk::Result::TIMEOUT)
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
