//! GPU busy, which is the union, over queues, of the time in which a batch runs; and the largest batches.

use std::cmp::Reverse;
use std::ops::Range;

use foldhash::HashMap;
use frametrace_format::{Union, names};
use serde::Serialize;

use super::rank::{Largest, NameTime, SpanTime, Tally};
use super::{ms, present_at};
use crate::{Capture, GpuSettled, Slice, Track, Warning};

/// AnyPS5's digest lists this many.
const RANGES_LISTED: usize = 3;
const RECORDERS_LISTED: usize = 4;

/// One of the longest GPU batches.
#[derive(Clone, Debug, Serialize)]
pub struct Batch {
    /// Its id: a number, a string or null.
    pub batch: serde_json::Value,
    /// How long it ran.
    pub ms: f64,
    /// When it began, on the file's clock.
    pub at_ms: f64,
    /// The frame in which it began.
    pub present: Option<u64>,
    /// The largest GPU ranges with its id.
    pub gpu_ranges: Vec<NameTime>,
    /// The largest CPU spans with its id.
    pub recorded_by: Vec<SpanTime>,
}

/// The time in which the GPU ran, if every batch is in the file.
pub(super) fn union(capture: &Capture) -> Option<Union> {
    let mut batches = batches(capture, capture.tracks.iter()).map(|batch| batch.start_ns..batch.end_ns).peekable();
    batches.peek().filter(|_| !capture.is_size_limited)?;
    Some(batches.collect())
}

impl Capture {
    /// GPU busy, and the number of frames that it is known for.
    pub(crate) fn gpu_busy(&self) -> Option<GpuSettled> {
        busy(self, union(self).as_ref())
    }

    /// GPU busy per frame in equal parts of the frames that it is known for. Empty without every batch.
    pub(crate) fn gpu_busy_ms_by_part(&self, parts: usize) -> Vec<f64> {
        let Some((union, frames)) = union(self).zip(known_frames(self)) else { return Vec::new() };
        let parts = parts.min(frames.len());
        let edge = |part: usize| frames.start + frames.len() * part / parts;
        let of_part = |part: usize| {
            let frames = edge(part)..edge(part + 1);
            Some(ms(union.covered_ns(self.frames.span_ns(frames.clone())?) as f64 / frames.len() as f64))
        };
        (0..parts).filter_map(of_part).collect()
    }
}

/// The frames whose batches have all been reported.
pub(super) fn known_frames(capture: &Capture) -> Option<Range<usize>> {
    if let Some(settled) = capture.gpu_settled {
        return Some(0..settled.frames.min(capture.frames.count() as u64) as usize);
    }
    let queues = capture.tracks.iter().filter(|track| track.is_gpu()).map(|track| track.covered(&capture.frames));
    queues.reduce(|a, b| a.start.max(b.start)..a.end.min(b.end))
}

fn busy(capture: &Capture, union: Option<&Union>) -> Option<GpuSettled> {
    let Some(union) = union.filter(|_| capture.declares_waits() == capture.gpu_settled.is_some()) else {
        // Where the batches are not all in the file, only the writer's own union is right.
        return capture.gpu_settled.filter(|settled| settled.frames > 0);
    };
    let frames = known_frames(capture)?;
    let busy_ns = union.covered_ns(capture.frames.span_ns(frames.clone())?);
    Some(GpuSettled { frames: frames.len() as u64, busy_ns })
}

pub(super) fn busy_ms_per_present(
    capture: &Capture,
    union: Option<&Union>,
    warnings: &mut Vec<Warning>,
) -> Option<f64> {
    if let Some(log) = &capture.log {
        return log.gpu_busy_ms_per_present;
    }
    let frames = capture.frames.count();
    if let Some(settled) = capture.gpu_settled.filter(|settled| settled.frames < frames as u64) {
        warnings.push(Warning::GpuPartlySettled { settled: settled.frames, frames });
    }
    let Some(busy) = busy(capture, union) else {
        // Without calibrated clocks AnyPS5 writes no batches, and still counts their time.
        return capture.summary.as_ref().filter(|_| !capture.declares_waits())?.gpu_busy_ms_per_present();
    };
    // If no batch was timed, a lower bound of zero is no measurement.
    (busy.busy_ns > 0 || !capture.has_untimed_batches).then(|| ms(busy.busy_ns as f64 / busy.frames as f64))
}

fn batches<'a>(capture: &Capture, tracks: impl Iterator<Item = &'a Track>) -> impl Iterator<Item = Slice> {
    let batch = capture.names.find(names::BATCH);
    let slices = tracks.filter(|track| track.is_gpu()).flat_map(|track| track.slices.iter());
    slices.filter(move |slice| Some(slice.name) == batch)
}

pub(super) fn largest_batches(capture: &Capture, tracks: &[&Track], count: usize) -> Vec<Batch> {
    let mut largest = Largest::new(count);
    for batch in batches(capture, tracks.iter().copied()) {
        largest.offer((batch.duration_ns(), Reverse(batch.start_ns)), || batch);
    }
    let largest = largest.into_sorted();
    let ids = largest.iter().map(|batch| batch.batch).filter(|&id| id != 0);
    let mut parts: HashMap<u64, [Tally<'_>; 2]> = ids.map(|id| (id, Default::default())).collect();
    let batch_name = capture.names.find(names::BATCH);
    for track in tracks.iter().filter(|_| !largest.is_empty()) {
        let is_gpu = track.is_gpu();
        // Runs of slices share an id, so one look-up serves many.
        let mut unwanted = 0;
        for slice in track.slices.iter() {
            if slice.batch == unwanted || slice.batch == 0 || (is_gpu && Some(slice.name) == batch_name) {
                continue;
            }
            match parts.get_mut(&slice.batch) {
                Some(tallies) => tallies[usize::from(is_gpu)].add(slice.name, &track.name, slice.duration_ns()),
                None => unwanted = slice.batch,
            }
        }
    }
    let row = |batch: Slice| {
        let listed =
            |side: usize, count| parts.get(&batch.batch).map_or(Vec::new(), |p| p[side].largest(capture, count));
        Batch {
            batch: capture.batch_json(batch.batch),
            ms: ms(batch.duration_ns() as f64),
            at_ms: ms(batch.start_ns as f64),
            present: present_at(capture, batch.start_ns),
            gpu_ranges: listed(1, RANGES_LISTED)
                .into_iter()
                .map(|SpanTime { name, ms, .. }| NameTime { name, ms })
                .collect(),
            recorded_by: listed(0, RECORDERS_LISTED),
        }
    };
    largest.into_iter().map(row).collect()
}
