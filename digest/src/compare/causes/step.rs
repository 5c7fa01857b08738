//! How far one span's time moved, and whether that is more than its noise.

use super::super::Basis;
use super::super::statistics::{Estimate, LINE_RATIO, Noise, RUN_NOISE, Test, mean};

/// A time whose error is above this share of it rests on a few events, and its logarithm's error says little.
const FEW_EVENTS: f64 = 0.35;
/// The assumed noise and that within traces weigh as much as this many degrees of freedom. Without them, two runs a
/// side would show far less than one (Smyth 2004).
const PRIOR_FREEDOM: f64 = 8.0;

/// A change in milliseconds per frame.
#[derive(Clone, Copy, Debug)]
pub(super) struct Step {
    pub ms: f64,
    pub interval_ms: [f64; 2],
}

impl Step {
    /// From traces. `None` unless the difference is shown.
    pub fn of_traces(sides: &[Vec<Estimate>; 2], basis: Basis, test: Test) -> Option<Self> {
        Self::shown(sides, basis, test, true)
    }

    /// Likewise from summary lines, which say nothing of the noise within a run.
    pub fn of_lines(sides: &[Vec<Estimate>; 2], basis: Basis, test: Test) -> Option<Self> {
        Self::shown(sides, basis, test, false)
    }

    fn shown(sides: &[Vec<Estimate>; 2], basis: Basis, test: Test, has_errors: bool) -> Option<Self> {
        let [base_ms, change_ms] = means(sides);
        let (runs, values) = (|| sides.iter().flatten(), sides.each_ref().map(Vec::as_slice));
        let is_scaled =
            basis != Basis::Blocks && runs().all(|run| run.value > 0.0 && run.error <= FEW_EVENTS * run.value);
        let unit = if is_scaled { 1.0 } else { base_ms.max(change_ms) };
        let noise = Noise { assumed: RUN_NOISE.assumed * unit, least: RUN_NOISE.least * unit };
        let found = if is_scaled { test.ratio(values, noise) } else { test.difference(values, noise) }?;
        let reach = match basis {
            Basis::Runs if has_errors => {
                let within = runs().map(|run| if is_scaled { run.error / run.value } else { run.error }.powi(2));
                let prior = noise.assumed.powi(2) + mean(&Vec::from_iter(within));
                let (freedom, seen) = (runs().count() as f64 - 2.0, found.noise.powi(2));
                let variance = seen.max((freedom * seen + PRIOR_FREEDOM * prior) / (freedom + PRIOR_FREEDOM));
                let spread: f64 = sides.iter().map(|runs| 1.0 / runs.len() as f64).sum();
                found.reach.min(test.critical(freedom + PRIOR_FREEDOM) * (variance * spread).sqrt())
            }
            Basis::SummaryLine => found.reach.max(LINE_RATIO.ln() * unit),
            Basis::Runs | Basis::Blocks | Basis::Trace => found.reach,
        };
        let ms = change_ms - base_ms;
        let end = |reach: f64| if is_scaled { change_ms * reach.exp() - base_ms } else { ms + reach };
        Some(Self { ms, interval_ms: [-reach, reach].map(end) })
            .filter(|step| found.size().abs() > reach && step.is_shown())
    }

    pub fn is_shown(&self) -> bool {
        self.interval_ms[0] * self.interval_ms[1] > 0.0
    }

    /// `factor` is positive.
    pub fn scaled(self, factor: f64) -> Self {
        Self { ms: self.ms * factor, interval_ms: self.interval_ms.map(|ms| ms * factor) }
    }
}

pub(super) fn means(sides: &[Vec<Estimate>; 2]) -> [f64; 2] {
    sides.each_ref().map(|runs| mean(&Vec::from_iter(runs.iter().map(|run| run.value))))
}
