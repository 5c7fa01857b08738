//! The figures of one capture.

mod gpu;
mod phases;

use frametrace_format::FrameTimes;
use serde::Serialize;

pub use self::phases::{FrameTotals, Phase};
use crate::{Capture, Warning};

/// Up to this many frames, the percentile rule makes the p99 the maximum.
const FRAMES_WITHOUT_P99: usize = 100;

/// What `trace-digest INPUT` reports. `None` is a figure that was not measured.
#[derive(Clone, Debug, Serialize)]
pub struct Digest {
    /// The number of whole frames.
    pub frames: usize,
    /// From the first frame's start to the last one's end.
    pub window_ms: Option<f64>,
    /// The frame-time percentiles.
    pub frame_ms: Option<FrameTimes>,
    /// The window divided by the frames.
    pub mean_frame_ms: Option<f64>,
    /// The time in which any queue ran a batch, per frame.
    pub gpu_busy_ms_per_present: Option<f64>,
    /// The number of spans written one by one.
    pub slices: usize,
    /// Every span name, the largest total first.
    pub phases: Vec<Phase>,
    /// Doubts about these figures.
    pub warnings: Vec<Warning>,
    /// The recorder's summary line as written. No figure above is taken from it.
    pub summary: Option<serde_json::Value>,
}

impl Digest {
    /// Computes the figures from the capture's events.
    pub fn of(capture: &Capture) -> Self {
        let frames = capture.frames.count();
        let mut lengths_ns: Vec<u64> = capture.frames.lengths_ns().collect();
        lengths_ns.sort_unstable();
        let window_ns = capture.frames.span_ns(0..frames).map(|span| span.end.abs_diff(span.start) as f64);

        let mut warnings = capture.warnings.clone();
        match frames {
            0 => warnings.push(Warning::NoFrames),
            1..=FRAMES_WITHOUT_P99 => warnings.push(Warning::FewFrames(frames)),
            _ => {}
        }
        Self {
            frames,
            window_ms: window_ns.map(ms),
            frame_ms: FrameTimes::from_sorted_ns(&lengths_ns),
            mean_frame_ms: window_ns.map(|ns| ms(ns / frames as f64)),
            gpu_busy_ms_per_present: gpu::busy_ns_per_present(capture, &mut warnings).map(ms),
            slices: capture.tracks.iter().map(|track| track.slices.count()).sum(),
            phases: phases::phases(capture),
            warnings,
            summary: capture.summary.as_ref().map(|line| line.json.clone()),
        }
    }
}

/// Milliseconds, to the nanosecond.
fn ms(ns: f64) -> f64 {
    ns.round() / 1e6
}
