//! Runs that stand apart from the others of their side. They are pointed out, and stay in every figure.

use super::metrics::percent;
use super::statistics::median;
use super::{SIDE_NAMES, Sides};
use crate::{Sample, Warning};

/// Iglewicz and Hoaglin's modified z-score takes 3.5. A few runs give too rough a scale for that.
const ODD_SCORE: f64 = 6.0;
/// The median absolute deviation of a normal distribution, in standard deviations.
const DEVIATION_PER_SIGMA: f64 = 0.6745;
/// A run nearer to the others than this changes no conclusion.
const ODD_DISTANCE: f64 = 0.05;

pub(super) fn runs(sides: Sides<'_>) -> Vec<Warning> {
    let mut odd = in_figure(sides, "p50", |run| Some(run.figures.p50.or(run.figures.interval_p50)?.value));
    let in_gpu_busy = in_figure(sides, "GPU busy", |run| Some(run.figures.gpu_busy?.value));
    odd.extend(in_gpu_busy);
    odd.sort_by_key(|&(place, _)| place);
    odd.dedup_by_key(|&mut (place, _)| place);
    odd.into_iter().map(|(_, warning)| warning).collect()
}

fn in_figure(sides: Sides<'_>, figure: &'static str, of: fn(&Sample) -> Option<f64>) -> Vec<([usize; 2], Warning)> {
    let mut distances = Vec::new();
    for (side, runs) in sides.into_iter().enumerate() {
        let values =
            Vec::from_iter(runs.iter().enumerate().filter_map(|(run, it)| Some((run, of(it).filter(|&ms| ms > 0.0)?))));
        // Of two runs, neither is the odd one.
        if let Some(usual_ms) = median(values.iter().map(|&(_, ms)| ms).collect()).filter(|_| values.len() > 2) {
            distances.extend(values.into_iter().map(|(run, ms)| ([side, run], ms, (ms / usual_ms).ln())));
        }
    }
    // The middle run of a side is its own median, and says nothing of the scale.
    let mut sizes = Vec::from_iter(distances.iter().map(|(.., distance)| distance.abs()));
    sizes.sort_unstable_by(f64::total_cmp);
    let sizes = &sizes[sides.iter().filter(|runs| runs.len() > 2 && runs.len() % 2 == 1).count().min(sizes.len())..];
    let Some(deviation) = sizes.get(sizes.len().saturating_sub(1) / 2) else { return Vec::new() };
    let limit = ODD_DISTANCE.max(ODD_SCORE * deviation / DEVIATION_PER_SIGMA);
    let warning = |(place @ [side, run], ms, distance): ([usize; 2], f64, f64)| {
        (place, Warning::OddRun { side: SIDE_NAMES[side], run: run + 1, figure, ms, pct: percent(distance) })
    };
    distances.into_iter().filter(|(.., distance)| distance.abs() > limit).map(warning).collect()
}
