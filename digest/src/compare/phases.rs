//! Each phase's time on both sides. Nothing here is tested: the causes are.

use indexmap::IndexMap;
use serde::Serialize;

use super::pipelines::Renames;

use super::{Metric, Sides};
use crate::{Digest, Phase};

type ByName<'a, T> = IndexMap<&'a str, T, foldhash::fast::RandomState>;

/// Which time of each phase a comparison gives: the best that every run has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum PhaseMeasure {
    /// Self time per frame.
    #[default]
    SelfMsPerFrame,
    /// Total time per frame, since AnyPS5's summary lines have no self times.
    TotalMsPerFrame,
    /// Self time over the whole trace, since no run has frames.
    SelfMs,
}

impl PhaseMeasure {
    pub(super) fn common_to(sides: Sides<'_>) -> Self {
        Self::of_digests(&Vec::from_iter(sides.into_iter().flatten().map(|run| &run.digest)))
    }

    pub(super) fn of(self, phase: &Phase) -> Option<f64> {
        match self {
            Self::SelfMsPerFrame => phase.self_ms_per_frame,
            Self::TotalMsPerFrame => phase.total_ms_per_frame,
            Self::SelfMs => phase.self_ms,
        }
    }

    pub(super) fn of_digests(digests: &[&Digest]) -> Self {
        let digests = || digests.iter();
        if digests().flat_map(|digest| &digest.phases).any(|phase| phase.self_ms.is_none()) {
            Self::TotalMsPerFrame
        } else if digests().all(|digest| digest.frames == 0) {
            Self::SelfMs
        } else {
            Self::SelfMsPerFrame
        }
    }
}

/// The means over the runs that name each phase, the largest first.
pub(super) fn compare(sides: Sides<'_>, measure: PhaseMeasure, renames: &Renames) -> Vec<Metric> {
    let all = sides.into_iter().flatten().flat_map(|run| &run.digest.phases);
    let waits = foldhash::HashSet::from_iter(all.filter(|phase| phase.is_wait).map(|phase| &*phase.name));
    let mut by_name = ByName::<[(f64, usize); 2]>::default();
    for (side, runs) in sides.iter().enumerate() {
        for run in *runs {
            // Two of the base's pipelines may be one in the change.
            let mut sums = ByName::<f64>::default();
            for phase in &run.digest.phases {
                let name = renames.get(&*phase.name).map_or(&*phase.name, |new| new);
                measure.of(phase).into_iter().for_each(|ms| *sums.entry(name).or_default() += ms);
            }
            for (name, ms) in sums {
                let (sum_ms, runs) = &mut by_name.entry(name).or_default()[side];
                (*sum_ms, *runs) = (*sum_ms + ms, *runs + 1);
            }
        }
    }
    let centre = |(sum_ms, runs): (f64, usize)| (runs > 0).then(|| sum_ms / runs as f64);
    let phase = |(name, times): (&str, [(f64, usize); 2])| Metric {
        is_wait: waits.contains(name),
        ..Metric::untested(name, times.map(centre))
    };
    let mut phases = Vec::from_iter(by_name.into_iter().map(phase));
    let larger = |phase: &Metric| phase.base.unwrap_or(0.0).max(phase.change.unwrap_or(0.0));
    phases.sort_by(|a, b| larger(b).total_cmp(&larger(a)));
    phases
}
