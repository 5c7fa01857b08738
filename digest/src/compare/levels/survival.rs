//! How long runs lasted before they were killed.

use super::figure::{LEAK_NOISE, LEAST_SHARE, seconds};
use super::run::Life;
use super::{Level, Shift, tested};
use crate::Warning;
use crate::compare::statistics::{Estimate, Noise, Test, mean};
use crate::compare::{SIDE_NAMES, Sides};

/// Killed runs whose times a warning lists.
const DEATHS_NAMED: usize = 8;

/// The runs' lives, of which one at least was ended by a kill.
pub(super) struct Survival {
    sides: [Vec<Life>; 2],
    has_one_cap: bool,
}

impl Survival {
    pub fn of(sides: Sides<'_>) -> Option<Self> {
        let caps = Vec::from_iter(sides.into_iter().flatten().map(|run| run.levels.cap_mib));
        let sides = sides.map(|runs| Vec::from_iter(runs.iter().filter_map(|run| run.levels.life)));
        let has_one_cap = caps.array_windows().all(|[a, b]| a == b);
        sides.iter().flatten().any(|life| life.was_killed).then_some(Self { sides, has_one_cap })
    }

    pub fn level(&self, test: Test, warnings: &mut Vec<Warning>) -> Level {
        let times_s = self.sides.each_ref().map(|lives| Vec::from_iter(lives.iter().map(|life| life.seconds.value)));
        let [base, change] = times_s.each_ref().map(|times_s| (!times_s.is_empty()).then(|| mean(times_s)));
        let is_bound = self.sides.each_ref().map(|lives| lives.iter().any(|life| !life.was_killed));
        let shorter = &self.sides[usize::from(change < base)];
        warnings.extend(SIDE_NAMES.into_iter().zip(&self.sides).filter_map(|(side, lives)| deaths(side, lives)));
        let obstacle = if !self.has_one_cap {
            Some("the runs' memory caps differ")
        } else if shorter.iter().any(|life| !life.was_killed) {
            Some("a run on the shorter side was not killed, and might have lived on")
        } else if shorter.iter().any(|life| !life.was_short_of_memory) {
            Some("a killed run was not short of memory, so a person or a timeout may have ended it")
        } else {
            None
        };
        warnings.extend(obstacle.map(|cause| Warning::OfLevels(format!("time survived is not tested: {cause}"))));

        let logarithm =
            |life: &Life| Estimate { value: life.seconds.value.ln(), error: life.seconds.error / life.seconds.value };
        let logarithms = self.sides.each_ref().map(|lives| Vec::from_iter(lives.iter().map(logarithm)));
        let noise = Noise { assumed: LEAK_NOISE, least: LEAST_SHARE * LEAK_NOISE };
        let found = tested(test, &logarithms, noise)
            .filter(|found| obstacle.is_none() && (found.size() < 0.0) == (change < base));
        let verdict = Shift::of(found);
        // A lower bound on the longer side can show a difference, but not its size.
        let sized_base = base.filter(|&base| base > 0.0 && is_bound == [false; 2]);
        let figure = match is_bound {
            [false, false] => "time survived",
            [true, false] => "time survived (base: at least)",
            [false, true] => "time survived (change: at least)",
            [true, true] => "time survived (both: at least)",
        };
        Level {
            name: "run".into(),
            figure: figure.into(),
            unit: "s".into(),
            base,
            change,
            change_pct: sized_base.zip(change).map(|(base, change)| 100.0 * (change / base - 1.0)),
            interval: sized_base.zip(found).map(|(base, found)| found.interval().map(|end| base * end.exp_m1())),
            verdict,
            is_worse: (verdict != Shift::Inconclusive).then_some(verdict == Shift::Lower),
        }
    }
}

fn deaths(side: &'static str, lives: &[Life]) -> Option<Warning> {
    let times = Vec::from_iter(lives.iter().filter(|life| life.was_killed).map(|life| seconds(life.seconds.value)));
    let more = if times.len() > DEATHS_NAMED { ", …" } else { "" };
    let named = times[..times.len().min(DEATHS_NAMED)].join(", ");
    let text = format!(
        "{} of {} runs were killed, crashed or are still running, after {named}{more} s",
        times.len(),
        lives.len()
    );
    (!times.is_empty()).then(|| Warning::OnSide { side, warning: Box::new(Warning::OfLevels(text)) })
}
