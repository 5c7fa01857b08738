//! Memory, time survived and counters on both sides. `docs/memory.md` gives the method.

mod curve;
mod figure;
mod run;
mod survival;

use indexmap::IndexMap;
use serde::Serialize;

use self::figure::{Figure, OF_PROCESS, Reading, Subject};
pub(super) use self::run::Levels;
use self::survival::Survival;
use super::statistics::{Difference, Estimate, Noise, Test, mean};
use super::{Basis, Sides};
use crate::Warning;

const MIB: f64 = (1 << 20) as f64;
/// The assumed noise is pooled with the runs' own as if it were this many more. Otherwise two pairs would miss, at so
/// small an error rate, a leak that either pair shows alone.
const ASSUMED_RUNS: f64 = 3.0;
/// Runs that differ by this many times the assumed noise refute it.
const REFUTED_AT: f64 = 3.0;

/// Which way a level was shown to move.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Shift {
    /// By more than noise explains.
    Higher,
    /// Likewise.
    Lower,
    /// Neither.
    Inconclusive,
}

impl Shift {
    fn of(found: Option<Difference>) -> Self {
        match found.filter(Difference::is_shown) {
            Some(found) if found.size() > 0.0 => Self::Higher,
            Some(_) => Self::Lower,
            None => Self::Inconclusive,
        }
    }
}

/// One figure of memory, of a counter, or the time survived.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Level {
    /// The memory tag or the counter.
    pub name: String,
    /// Which figure of it, such as `growth` or `level at 600 s`.
    pub figure: String,
    /// Such as `MiB`, `MiB/min` or `s`; empty for a count.
    pub unit: String,
    /// `None` if the base lacks it.
    pub base: Option<f64>,
    /// `None` if the change lacks it.
    pub change: Option<f64>,
    /// From the base to the change, where that has a meaning.
    pub change_pct: Option<f64>,
    /// The range in which the true difference lies, in `unit`. `None` if the figure was not tested.
    pub interval: Option<[f64; 2]>,
    /// What follows from it.
    pub verdict: Shift,
    /// Whether it was shown to get worse or better. `None` if nothing was shown, and for a counter.
    pub is_worse: Option<bool>,
}

impl Level {
    pub(super) fn is_regression_above(&self, pct: f64) -> bool {
        self.is_worse == Some(true) && self.change_pct.is_none_or(|change| change.abs() > pct)
    }
}

/// Memory's figures share the test's error rate, and the counters have as much again. Shown differences come first.
pub(super) fn compare(sides: Sides<'_>, basis: Basis, test: Test, warnings: &mut Vec<Warning>) -> Vec<Level> {
    // The arms of one run share its memory and its end, however few their blocks.
    let is_of_blocks = basis == Basis::Blocks || test.is_paired;
    let (mut memory, mut counters) = (Vec::new(), Vec::new());
    for ((_, is_bytes), subject) in subjects(sides) {
        match is_bytes {
            true if is_of_blocks => {}
            true => memory.extend(subject.memory()),
            false => counters.extend(subject.counter(is_of_blocks)),
        }
    }
    for figures in [&mut memory, &mut counters] {
        figures.retain(|figure| {
            OF_PROCESS.contains(&figure.name) || figure.sides.iter().flatten().any(|run| run.value != 0.0)
        });
    }
    let survival = Survival::of(sides).filter(|_| !is_of_blocks);
    let (memory_test, counter_test) =
        (test.shared_by(memory.len() + usize::from(survival.is_some())), test.shared_by(counters.len()));
    let mut memory = Vec::from_iter(memory.into_iter().filter_map(|figure| level(figure, memory_test, true)));
    let mut counters = Vec::from_iter(counters.into_iter().filter_map(|figure| level(figure, counter_test, false)));
    let is_tag = |level: &Level| !OF_PROCESS.contains(&&*level.name);
    memory.sort_by(|a, b| is_tag(&a.0).cmp(&is_tag(&b.0)).then(b.1.total_cmp(&a.1)));
    counters.sort_by(|a, b| b.1.total_cmp(&a.1));
    let survival = survival.map(|survival| survival.level(memory_test, warnings));
    let mut levels = Vec::from_iter(survival.into_iter().chain(memory.into_iter().chain(counters).map(|row| row.0)));
    levels.sort_by_key(|level| level.verdict == Shift::Inconclusive);
    levels
}

fn subjects(sides: Sides<'_>) -> IndexMap<(&str, bool), Subject<'_>> {
    // Windows and ranges are set side by side, unless some run is followed from its start.
    let runs = || sides.into_iter().flatten().map(|run| &run.levels);
    let is_on_run_clock = runs().any(|run| run.is_from_start) && !runs().any(|run| run.is_part);
    let mut subjects = IndexMap::new();
    for (side, runs) in sides.into_iter().enumerate() {
        for &run in runs {
            let offset_s = if is_on_run_clock { run.levels.start_s } else { 0.0 };
            for ((name, is_bytes), gauge) in &run.levels.gauges {
                let subject =
                    subjects.entry((&**name, *is_bytes)).or_insert_with(|| Subject { name, sides: <_>::default() });
                subject.sides[side].push(Reading { gauge, offset_s, frames: run.digest.frames });
            }
        }
    }
    subjects
}

/// The figure's row, and its difference as a multiple of what noise explains.
fn level(figure: Figure<'_>, test: Test, is_memory: bool) -> Option<(Level, f64)> {
    let Figure { name, what, unit, scale, sides, noise, has_ratio, is_brief } = figure;
    let side_mean = |runs: &Vec<Estimate>| mean(&Vec::from_iter(runs.iter().map(|run| run.value / scale)));
    let [base, change] = sides.each_ref().map(|runs| Some(side_mean(runs)).filter(|mean| mean.is_finite()));
    let found = noise.and_then(|noise| tested(test, &sides, noise));
    let verdict = Shift::of(found);
    let ratio_base = base.filter(|&base| has_ratio && base > 0.0);
    let level = Level {
        name: name.to_owned(),
        figure: what,
        unit,
        base,
        change,
        change_pct: ratio_base.zip(change).map(|(base, change)| 100.0 * (change / base - 1.0)),
        interval: found.map(|found| found.interval().map(|end| end / scale)),
        verdict,
        is_worse: (is_memory && verdict != Shift::Inconclusive).then_some(verdict == Shift::Higher),
    };
    let clarity = found.filter(|found| found.reach > 0.0).map_or(0.0, |found| found.size().abs() / found.reach);
    (!is_brief || verdict != Shift::Inconclusive).then_some((level, clarity))
}

fn tested(test: Test, sides: &[Vec<Estimate>; 2], noise: Noise) -> Option<Difference> {
    let [base, change] = sides.each_ref().map(Vec::len);
    // Blocks pair up by their index, which holds only if each side has them all.
    let test = Test { is_paired: test.is_paired && base == change, ..test };
    let mut found = (base.min(change) > 0).then(|| test.difference([&sides[0], &sides[1]], noise))??;
    if base.min(change) >= 2 && !test.is_paired {
        let errors = sides.iter().flatten().map(|run| run.error.powi(2));
        let assumed = (noise.assumed.powi(2) + mean(&Vec::from_iter(errors))).sqrt();
        let spread = (1.0 / base as f64 + 1.0 / change as f64).sqrt();
        let (seen, freedom) = (found.noise.max(assumed), (base + change - 2) as f64);
        let pooled = ((freedom * seen.powi(2) + ASSUMED_RUNS * assumed.powi(2)) / (freedom + ASSUMED_RUNS)).sqrt();
        if seen < REFUTED_AT * assumed {
            found.reach = found.reach.min(test.critical(freedom + ASSUMED_RUNS) * pooled * spread);
        }
    }
    Some(found)
}
