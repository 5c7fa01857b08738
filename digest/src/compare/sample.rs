//! What a comparison needs of one run.

use frametrace_format::percentile;

use super::context::Context;
use super::levels::Levels;
use super::statistics::{Estimate, PARTS};
use crate::analyze::Profile;
use crate::{Capture, Digest, SummaryLine};

/// One run, reduced so that its capture can be let go.
#[derive(Clone, Debug)]
pub struct Sample {
    /// The run's own figures.
    pub digest: Digest,
    /// Each frame's time, in order. Empty if only summary lines are known.
    pub frames_ns: Vec<u64>,
    pub(super) context: Option<Context>,
    pub(super) figures: Figures,
    pub(super) profile: Profile,
    pub(super) levels: Levels,
}

/// In milliseconds.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Figures {
    pub p50: Option<Estimate>,
    pub p90: Option<Estimate>,
    pub p99: Option<Estimate>,
    pub max: Option<Estimate>,
    pub mean: Option<Estimate>,
    pub gpu_busy: Option<Estimate>,
    /// Of interval lines, whose percentiles cannot be joined.
    pub interval_p50: Option<Estimate>,
}

impl Sample {
    /// Digests a capture.
    pub fn of(capture: &Capture) -> Self {
        let digest = Digest::of(capture);
        let frames_ns = Vec::from_iter(capture.frames.lengths_ns());
        let omissions = omissions(&frames_ns);
        let estimate = |value: Option<f64>, index: usize| {
            Some(Estimate::of_omissions(value?, &Vec::from_iter(omissions.iter().map(|figures| figures[index]))))
        };
        let mean = estimate(digest.mean_frame_ms, 3);
        let gpu_busy = digest.gpu_busy_ms_per_present.map(|value| match (capture.gpu_busy_ms_by_part(PARTS), mean) {
            (parts, Some(mean)) if parts.len() < 2 && mean.value > 0.0 => {
                Estimate { value, error: value * mean.error / mean.value }
            }
            (parts, _) => Estimate::of_parts(value, &parts),
        });
        let figures = Figures {
            p50: estimate(digest.frame_ms.map(|times| times.p50), 0),
            p90: estimate(digest.frame_ms.map(|times| times.p90), 1),
            p99: estimate(digest.frame_ms.map(|times| times.p99), 2),
            max: digest.frame_ms.map(|times| Estimate::exact(times.max)),
            mean,
            gpu_busy,
            interval_p50: interval_p50(&capture.intervals).map(Estimate::exact),
        };
        let (profile, levels) = (Profile::of(capture, &digest), Levels::of(capture));
        Self { context: Context::of(capture), digest, frames_ns, figures, profile, levels }
    }

    /// Whether it shows nothing of the noise within the run.
    pub(super) fn is_summary_only(&self) -> bool {
        self.frames_ns.is_empty()
    }
}

/// The p50, p90, p99 and mean with each of the run's parts left out in turn.
fn omissions(frames_ns: &[u64]) -> Vec<[f64; 4]> {
    let parts = PARTS.min(frames_ns.len());
    let mut sorted =
        Vec::from_iter(frames_ns.iter().zip(0..).map(|(&ns, frame)| (ns, frame * parts / frames_ns.len())));
    sorted.sort_unstable();
    let without = |omitted: usize| {
        let kept_ns = Vec::from_iter(sorted.iter().filter(|&&(_, part)| part != omitted).map(|&(ns, _)| ns));
        let mean_ns = kept_ns.iter().map(|&ns| ns as f64).sum::<f64>() / kept_ns.len() as f64;
        let [p50, p90, p99] = [50, 90, 99].map(|percent| percentile(&kept_ns, percent).map(|ns| ns as f64));
        Some([p50?, p90?, p99?, mean_ns].map(|ns| ns / 1e6))
    };
    (0..parts).filter_map(without).collect()
}

/// The p50 of the interval that holds the middle frame, with the intervals in the order of their p50s.
fn interval_p50(lines: &[SummaryLine]) -> Option<f64> {
    let mut intervals =
        Vec::from_iter(lines.iter().filter_map(|line| Some((line.fields.frame_ms?.p50, line.fields.presents as f64))));
    intervals.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let mut left = intervals.iter().map(|&(_, frames)| frames).sum::<f64>() / 2.0;
    intervals.into_iter().find_map(|(p50, frames)| {
        left -= frames;
        (left < 0.0).then_some(p50)
    })
}
