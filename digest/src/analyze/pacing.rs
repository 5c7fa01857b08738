//! What the series of frame times says by itself: lows, stutter, the histogram and spikes.

use std::cmp::Reverse;

use frametrace_format::{FrameTimes, percentile};
use serde::Serialize;

use super::rank::Largest;
use super::{frame_start_ms, ms};
use crate::Capture;

/// CapFrameX's default factor.
const STUTTER_FACTOR: f64 = 2.5;
const HISTOGRAM_BINS: usize = 32;

/// Frame rates. Tools disagree on what a 1% low is, so the definition travels with it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Rates {
    /// 1000 divided by the mean frame time.
    pub average: f64,
    /// See `low_1pct_definition`.
    pub low_1pct: Option<f64>,
    /// Which of the usual meanings `low_1pct` has.
    pub low_1pct_definition: &'static str,
    /// 1000 divided by the mean of the frame times from the p99 up.
    pub low_1pct_average: Option<f64>,
}

/// The frames that took more than `factor` times the median.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Stutter {
    /// See above.
    pub factor: f64,
    /// How many there are.
    pub frames: usize,
    /// Their share of all frames' time.
    pub time_pct: f64,
}

/// One bar of the histogram. Each is wider than the one before by the same factor.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[expect(missing_docs, reason = "the fields are their names")]
pub struct Bin {
    pub from_ms: f64,
    pub to_ms: f64,
    pub frames: usize,
}

/// A peak in the series of frame times: one for each stall, however many frames it lasts.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Spike {
    /// The frame's number.
    pub present: u64,
    /// Its time.
    pub ms: f64,
    /// When it began.
    pub at_ms: f64,
    /// Its height above the highest saddle towards a taller peak, or above the fastest frame.
    pub persistence_ms: f64,
}

pub(super) fn rates(mean_ms: f64, times: Option<FrameTimes>, sorted_ns: &[u64]) -> Option<Rates> {
    let rate = |frame_ms: f64| (frame_ms > 0.0).then(|| 1e3 / frame_ms);
    let slowest = &sorted_ns[sorted_ns.len() * 99 / 100..];
    Some(Rates {
        average: rate(mean_ms)?,
        low_1pct: times.and_then(|times| rate(times.p99)),
        low_1pct_definition: "1000 / p99",
        low_1pct_average: rate(sum(slowest) / 1e6 / slowest.len() as f64),
    })
}

fn sum(lengths_ns: &[u64]) -> f64 {
    lengths_ns.iter().fold(0.0, |sum, &ns| sum + ns as f64)
}

pub(super) fn stutter(sorted_ns: &[u64]) -> Option<Stutter> {
    let limit_ns = STUTTER_FACTOR * percentile(sorted_ns, 50).filter(|&ns| ns > 0)? as f64;
    let slow = &sorted_ns[sorted_ns.partition_point(|&ns| ns as f64 <= limit_ns)..];
    Some(Stutter { factor: STUTTER_FACTOR, frames: slow.len(), time_pct: 100.0 * sum(slow) / sum(sorted_ns) })
}

pub(super) fn histogram(sorted_ns: &[u64]) -> Vec<Bin> {
    let &[fastest, .., slowest] = &sorted_ns[sorted_ns.partition_point(|&ns| ns == 0)..] else { return Vec::new() };
    let bins = if fastest == slowest { 1 } else { HISTOGRAM_BINS };
    let edge = |bin: usize| fastest as f64 * (slowest as f64 / fastest as f64).powf(bin as f64 / bins as f64);
    let below = |bin: usize| match bin {
        0 => 0,
        _ if bin == bins => sorted_ns.len(),
        _ => sorted_ns.partition_point(|&ns| (ns as f64) < edge(bin)),
    };
    let bar = |bin| Bin {
        from_ms: ms(edge(bin)),
        to_ms: ms(edge(bin + 1)),
        frames: below(bin + 1).saturating_sub(below(bin)),
    };
    (0..bins).map(bar).collect()
}

pub(super) fn spikes(capture: &Capture, lengths_ns: &[u64], count: usize) -> Vec<Spike> {
    // Of equal peaks the earlier counts as the taller.
    let before = saddles(lengths_ns.iter().copied(), |other, own| other >= own);
    let after = saddles(lengths_ns.iter().rev().copied(), |other, own| other > own);
    let fastest = lengths_ns.iter().copied().min().unwrap_or(0);
    let mut largest = Largest::new(count);
    for (frame, (before, after)) in before.into_iter().zip(after.into_iter().rev()).enumerate() {
        let persistence_ns = lengths_ns[frame] - before.max(after).unwrap_or(fastest);
        if persistence_ns > 0 {
            largest.offer((persistence_ns, Reverse(frame)), || Spike {
                present: capture.frames.present(frame),
                ms: ms(lengths_ns[frame] as f64),
                at_ms: frame_start_ms(capture, frame),
                persistence_ms: ms(persistence_ns as f64),
            });
        }
    }
    largest.into_sorted()
}

/// For each height, the lowest on the way back to the nearest taller one, if there is one.
fn saddles(heights: impl Iterator<Item = u64>, is_taller: fn(u64, u64) -> bool) -> Vec<Option<u64>> {
    // Each height that no later one has topped, with the lowest since the one below it.
    let mut standing: Vec<(u64, u64)> = Vec::new();
    let saddle = |height: u64| {
        let mut lowest = height;
        while let Some((_, low)) = standing.pop_if(|(other, _)| !is_taller(*other, height)) {
            lowest = lowest.min(low);
        }
        standing.push((height, lowest));
        (standing.len() > 1).then_some(lowest)
    };
    heights.map(saddle).collect()
}
