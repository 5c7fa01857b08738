//! GPU busy: the union, over queues, of the time in which a batch runs.

use frametrace_format::{Union, names};

use crate::{Capture, GpuSettled, Warning};

pub(super) fn busy_ns_per_present(capture: &Capture, warnings: &mut Vec<Warning>) -> Option<f64> {
    let frames = capture.frames.count();
    if capture.header.is_none() {
        batches(capture).next()?;
        return union_ns_per_frame(capture, frames);
    }
    let GpuSettled { frames: settled, busy_ns } = capture.gpu_settled?;
    if settled < frames as u64 {
        warnings.push(Warning::GpuPartlySettled { settled, frames });
    }
    // Where the batches are not all in the file, only the recorder's own union is right.
    let busy_ns = if capture.is_size_limited || batches(capture).next().is_none() {
        (settled > 0).then(|| busy_ns as f64 / settled as f64)
    } else {
        union_ns_per_frame(capture, settled.min(frames as u64) as usize)
    };
    // If no batch was timed, a lower bound of zero is no measurement.
    busy_ns.filter(|&ns| ns > 0.0 || !capture.has_untimed_batches)
}

fn union_ns_per_frame(capture: &Capture, frames: usize) -> Option<f64> {
    let window = capture.frames.span_ns(0..frames)?;
    Some(batches(capture).collect::<Union>().covered_ns(window) as f64 / frames as f64)
}

fn batches(capture: &Capture) -> impl Iterator<Item = std::ops::Range<i64>> {
    let batch = capture.names.find(names::BATCH);
    let slices = capture.tracks.iter().filter(|track| track.is_gpu()).flat_map(|track| track.slices.iter());
    slices.filter(move |slice| Some(slice.name) == batch).map(|slice| slice.start_ns..slice.end_ns)
}
