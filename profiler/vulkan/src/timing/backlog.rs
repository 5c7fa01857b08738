//! The collector's side of one queue: batches that wait to be reported, and then for their slots to be free.

use std::collections::VecDeque;

use ash::vk;
use frametrace::gpu::{Queue as Track, Range};

use super::clock::{Calibration, IMPOSSIBLE, Reading, Ticks};
use super::contents::{Contents, Ordinals};
use super::mark::Mark;
use super::slots::{Queries, Slot};
use super::{Gpu, NO_VALUES};

/// A timed batch.
pub struct InFlight {
    pub id: u64,
    pub slot: Slot,
    pub submitted_ns: u64,
    /// A mark that follows this batch and all before it.
    pub mark: Option<Mark>,
    /// `None` if it has no ranges.
    pub contents: Option<Box<Contents>>,
}

#[derive(Default)]
pub struct Backlog {
    pub batches: VecDeque<InFlight>,
    /// How many of the first batches have been reported.
    reported: usize,
    previous_end_ns: u64,
    /// All that was submitted up to this time has ended, or has been counted as untimed.
    pub accounted_ns: u64,
    ordinals: Ordinals,
}

impl Backlog {
    pub fn unreported(&self) -> usize {
        self.batches.len() - self.reported
    }

    /// No batch that is still to be reported can start before its submit, nor before the previous one's end.
    pub fn settled_ns(&self, next_submit_ns: u64) -> u64 {
        self.batches.get(self.reported).map_or(next_submit_ns, |batch| batch.submitted_ns.max(self.previous_end_ns))
    }

    /// Reports the batches that have ended, and gives the slots and fences that can be used again.
    pub fn collect(
        &mut self,
        gpu: &Gpu,
        queries: Queries,
        track: &Track,
        calibration: &mut Option<Calibration>,
    ) -> (Vec<Slot>, Vec<vk::Fence>) {
        let marks =
            Vec::from_iter(self.batches.iter().zip(1..).filter_map(|(batch, count)| Some((batch.mark?, count))));
        // SAFETY: only the collector resets a mark.
        let passed = marks.partition_point(|it| !gpu.is_lost() && unsafe { it.0.wait(gpu, 0) } == vk::Result::SUCCESS);
        let ended = marks[..passed].last().map_or(0, |&(_, count)| count);

        let readable = if queries.can_read_early { self.batches.len() } else { ended };
        let slots = Vec::from_iter(self.batches.range(self.reported..readable).map(|batch| batch.slot));
        // SAFETY: the slots' marks have passed, or that does not matter.
        let ticks = unsafe { queries.read(gpu, &slots) };
        if gpu.is_lost() {
            return Default::default();
        }
        let seen_ns = frametrace::now_ns();
        if !ticks.is_empty() {
            Calibration::refresh(calibration, gpu);
        }
        for ticks in ticks {
            if ticks.is_none() && self.reported >= ended {
                break;
            }
            let submitted_ns = self.batches[self.reported].submitted_ns;
            let reading =
                ticks.map(|[begin_ticks, end_ticks]| Reading { begin_ticks, end_ticks, submitted_ns, seen_ns });
            self.report_next(gpu, queries.ticks, reading, track, *calibration);
        }

        self.reported -= ended;
        let slots = Vec::from_iter(self.batches.drain(..ended).map(|batch| batch.slot));
        let mut fences = Vec::from_iter(marks[..passed].iter().filter_map(|(mark, _)| mark.fence()));
        // SAFETY: the marks have passed.
        unsafe {
            queries.reset(gpu, &slots);
            if !fences.is_empty() && gpu.api.reset_fences(&fences).is_err() {
                fences.clear();
            }
        }
        (slots, fences)
    }

    fn report_next(
        &mut self,
        gpu: &Gpu,
        clock: Ticks,
        reading: Option<Reading>,
        track: &Track,
        calibration: Option<Calibration>,
    ) {
        let batch = &mut self.batches[self.reported];
        let (id, contents) = (batch.id, batch.contents.take());
        self.accounted_ns = self.accounted_ns.max(batch.submitted_ns);
        self.reported += 1;
        let placed =
            reading.ok_or(NO_VALUES).and_then(|it| Ok((it, clock.place(it, calibration, self.previous_end_ns)?)));
        let (reading, placement) = match placed {
            Ok(placed) => placed,
            Err(reason) => {
                contents.inspect(|contents| contents.discard(gpu));
                return track.untimed(reason);
            }
        };
        self.previous_end_ns = placement.end_ns;
        if placement.is_approximate {
            frametrace::note(
                "The GPU's clock could not be matched to the CPU's: batches have measured lengths but approximate positions.",
            );
        }
        let Some(contents) = contents else { return track.batch(id, placement.start_ns, placement.end_ns) };

        let time_of = |ticks| clock.place_within(ticks, reading, &placement);
        let mut bounds = [placement.start_ns, placement.end_ns];
        let ranges = contents.ranges(gpu, &mut bounds, time_of, &mut self.ordinals);
        let (mut timed, mut last_counted) = (Vec::with_capacity(ranges.len()), None);
        for range in &ranges {
            match range.edges {
                [Ok(start_ns), Ok(end_ns)] if start_ns <= end_ns => {
                    timed.push(Range::new(range.kind, &range.name, start_ns, end_ns));
                }
                _ if last_counted.replace(range.execution) == Some(range.execution) => {}
                [start, end] => track.without_ranges(start.and(end).err().unwrap_or(IMPOSSIBLE), 1),
            }
        }
        track.batch_with_ranges(id, bounds[0], bounds[1], &timed);
    }
}
