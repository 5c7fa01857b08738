//! A value over time, in a few hundred points however long the run.

use std::ops::Range;

use crate::compare::statistics::{Estimate, PARTS, median};

/// Points lie this share of their time apart, since the time that all runs reach may be any.
const SPACING: f64 = 1.0 / 32.0;
const CLOSEST_S: f64 = 0.05;
/// Fewer points cannot tell a slope from a step.
pub(super) const FEWEST_POINTS: usize = 4;
/// This share of the time is left to loading and to filling caches.
const WARM_UP: f64 = 0.2;
/// Memory wanders, and a wandering value's rise is uncertain by about this many times its scatter about a line.
const RISE_PER_SCATTER: f64 = 3.0;

/// Seconds and values, in order and never empty.
#[derive(Clone, Debug)]
pub(super) struct Curve(Box<[(f64, f64)]>);

/// A straight line through some of a curve.
pub(super) struct Trend {
    /// Per second.
    pub slope: Estimate,
    /// How far the last point may lie from it by chance: as far as it does, or as the points do on the whole.
    pub end_error: f64,
}

fn next_s(at_s: f64) -> f64 {
    at_s + (at_s * SPACING).max(CLOSEST_S)
}

impl Curve {
    /// Of values that were read now and then.
    pub fn of_readings(readings: &[(f64, f64)]) -> Option<Self> {
        let (&last, earlier) = readings.split_last()?;
        let mut due_s = f64::NEG_INFINITY;
        let is_kept = |&(at_s, _): &(f64, f64)| {
            let is_due = at_s >= due_s && at_s < last.0;
            if is_due {
                due_s = next_s(at_s);
            }
            is_due
        };
        Some(Self(earlier.iter().copied().filter(is_kept).chain([last]).collect()))
    }

    /// Of a value that holds from each sample to the next, and from the last to the run's end.
    pub fn of_steps(samples: &[(f64, f64)], end_s: f64) -> Option<Self> {
        Self::read_at(samples, end_s, next_s)
    }

    /// Likewise over frames, which then stand for seconds throughout.
    pub fn of_frames(samples: &[(f64, f64)], last_frame: f64) -> Option<Self> {
        Self::read_at(samples, last_frame, |frame| next_s(frame).ceil())
    }

    fn read_at(samples: &[(f64, f64)], end: f64, next: fn(f64) -> f64) -> Option<Self> {
        let ticks = std::iter::successors(Some(samples.first()?.0.max(0.0)), |&at| Some(next(at)));
        let held = |at: f64| (at, samples[samples.partition_point(|sample| sample.0 <= at).max(1) - 1].1);
        Some(Self(ticks.take_while(|&at| at < end).chain([end]).map(held).collect()))
    }

    pub fn span_s(&self) -> Range<f64> {
        self.0[0].0..self.0[self.0.len() - 1].0
    }

    pub fn last(&self) -> f64 {
        self.0[self.0.len() - 1].1
    }

    pub fn at(&self, at_s: f64) -> f64 {
        let next = self.0.partition_point(|point| point.0 <= at_s);
        match (self.0[next.max(1) - 1], self.0.get(next)) {
            ((from_s, from), Some(&(to_s, to))) if next > 0 => from + (to - from) * (at_s - from_s) / (to_s - from_s),
            ((_, nearest), _) => nearest,
        }
    }

    /// Evenly spaced values from one end of a span to the other, if the curve has points enough in it.
    pub fn across(&self, span_s: &Range<f64>) -> Option<Vec<f64>> {
        let up_to = |at_s: f64| self.0.partition_point(|point| point.0 < at_s);
        let points = (up_to(span_s.end) + 1).min(self.0.len()).saturating_sub(up_to(span_s.start)).min(PARTS);
        let at_s = |point: usize| span_s.start + (span_s.end - span_s.start) * point as f64 / (points - 1) as f64;
        (points >= FEWEST_POINTS).then(|| (0..points).map(|point| self.at(at_s(point))).collect())
    }

    /// The median of the slopes between all pairs of points (Theil and Sen), which a spike or a late step leaves alone.
    pub fn trend(&self, span_s: &Range<f64>) -> Option<Trend> {
        let values = self.across(span_s)?;
        let pairs = (0..values.len()).flat_map(|to| (0..to).map(move |from| (from, to)));
        let step = median(pairs.map(|(from, to)| (values[to] - values[from]) / (to - from) as f64).collect())?;
        let offsets = Vec::from_iter(values.iter().zip(0..).map(|(value, point)| value - step * f64::from(point)));
        let middle = median(offsets.clone())?;
        let squares: f64 = offsets.iter().map(|offset| (offset - middle).powi(2)).sum();
        let (scatter, length_s) = ((squares / (values.len() - 2) as f64).sqrt(), span_s.end - span_s.start);
        let value = step * (values.len() - 1) as f64 / length_s;
        let end_error = scatter.max((offsets.last()? - middle).abs());
        Some(Trend { slope: Estimate { value, error: RISE_PER_SCATTER * scatter / length_s }, end_error })
    }
}

/// What is left of a span once the program has warmed up.
pub(super) fn settled(span_s: &Range<f64>) -> Range<f64> {
    span_s.start.max(WARM_UP * span_s.end)..span_s.end
}
