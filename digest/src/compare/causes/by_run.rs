//! A name's time in each run. Runs may each have names of their own, so only those that have it take room and time.

use std::collections::BTreeMap;

use super::super::statistics::Estimate;
use crate::analyze::profile::{Name, Share, Spans};

/// A side, and a run's index on it.
pub(super) type RunIndex = [usize; 2];

/// It is 0 in the runs that are not named.
pub(super) struct ByRun {
    /// Each side's runs.
    counts: [usize; 2],
    /// In order.
    pub named: Vec<(RunIndex, Estimate)>,
}

impl ByRun {
    pub fn among<T>(sides: [&[T]; 2]) -> Self {
        Self { counts: sides.map(<[T]>::len), named: Vec::new() }
    }

    pub fn means(&self) -> [f64; 2] {
        let mut sums = [0.0; 2];
        self.named.iter().for_each(|&([side, _], time)| sums[side] += time.value);
        [0, 1].map(|side| sums[side] / self.counts[side] as f64)
    }

    pub fn all(&self) -> [Vec<Estimate>; 2] {
        let mut all = self.counts.map(|count| vec![Estimate::exact(0.0); count]);
        self.named.iter().for_each(|&([side, index], time)| all[side][index] = time);
        all
    }
}

/// One name in one run.
pub(super) struct Occurrence<'a> {
    pub run: RunIndex,
    /// The run's.
    pub frames: usize,
    pub shares: &'a [Share],
}

/// Each name, with the runs that have it in order.
pub(super) fn occurrences<'a>(traces: [&[&'a Spans]; 2]) -> BTreeMap<&'a Name, Vec<Occurrence<'a>>> {
    let mut by_name = BTreeMap::<_, Vec<_>>::new();
    for (side, runs) in traces.into_iter().enumerate() {
        for (index, spans) in runs.iter().enumerate() {
            for (name, shares) in &spans.by_name {
                by_name.entry(name).or_default().push(Occurrence { run: [side, index], frames: spans.frames, shares });
            }
        }
    }
    by_name
}
