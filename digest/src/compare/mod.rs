//! Two builds side by side. Nothing is tested against noise, so no difference is claimed.

mod context;

use std::collections::HashSet;

use indexmap::IndexMap;
use serde::Serialize;

pub(crate) use self::context::Build;
use crate::{BoundBy, Capture, Digest, Warning};

/// What a comparison concludes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Verdict {
    /// The figures neither show nor rule out a difference.
    Inconclusive,
}

/// One figure of both captures, in milliseconds.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Metric {
    /// Which figure, or which phase.
    pub name: String,
    /// `None` if the base lacks it.
    pub base: Option<f64>,
    /// `None` if the change lacks it.
    pub change: Option<f64>,
    /// From the base to the change. `None` without both, or from zero.
    pub change_pct: Option<f64>,
    /// The range in which the true change lies, where that was tested.
    pub interval_pct: Option<[f64; 2]>,
    /// What follows from it.
    pub verdict: Verdict,
}

/// Work that explains a difference.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Cause {
    /// The span's name.
    pub name: String,
    /// Where it ran.
    pub thread: String,
    /// What it added to a frame; negative if it saved time.
    pub ms_per_frame: f64,
}

/// A count in each capture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[expect(missing_docs, reason = "the fields are the sides")]
pub struct Counts {
    pub base: usize,
    pub change: usize,
}

/// What `trace-digest BASE CHANGE` reports. Every time is per frame, so the runs may differ in length.
#[derive(Clone, Debug, Serialize)]
pub struct Comparison {
    /// The conclusion.
    pub verdict: Verdict,
    /// Whether a side has only one run.
    pub provisional: bool,
    /// The whole frames of each side's runs.
    pub frames: Counts,
    /// Frame times and GPU busy.
    pub metrics: Vec<Metric>,
    /// Empty unless a difference was shown.
    pub causes: Vec<Cause>,
    /// Which time `phases` gives.
    pub phase_measure: PhaseMeasure,
    /// Each phase's time, the largest first.
    pub phases: Vec<Metric>,
    /// Where the runs are not alike, then each side's own doubts.
    pub warnings: Vec<Warning>,
}

impl Comparison {
    /// Compares one run of each side.
    pub fn of(base: &Capture, change: &Capture) -> Self {
        Self::of_runs([base, change].map(|capture| vec![(capture, Digest::of(capture))]))
    }

    /// Compares the medians of the base's runs with those of the change's.
    pub fn of_runs(sides: [Vec<(&Capture, Digest)>; 2]) -> Self {
        let mut warnings = Vec::new();
        let mut captures = sides.iter().flatten().map(|&(capture, _)| capture);
        if let Some(first) = captures.next() {
            warnings.extend(captures.flat_map(|other| context::differences(first, other)));
        }
        let mut sides = sides.map(|runs| Vec::from_iter(runs.into_iter().map(|(_, digest)| digest)));
        for digest in sides.iter_mut().flatten() {
            digest.warnings.splice(..0, limitation(digest.bound_by));
        }
        let texts = sides.each_ref().map(|digests| {
            HashSet::<_>::from_iter(digests.iter().flat_map(|digest| &digest.warnings).map(Warning::to_string))
        });
        for (side, digests) in ["base", "change"].into_iter().zip(&sides) {
            warnings.extend(digests.iter().flat_map(|digest| &digest.warnings).map(|warning| {
                let is_shared = texts.iter().all(|texts| texts.contains(&warning.to_string()));
                Warning::OnSide { side: if is_shared { "both" } else { side }, warning: Box::new(warning.clone()) }
            }));
        }
        let mut said = HashSet::new();
        warnings.retain(|warning| said.insert(warning.to_string()));

        let metric = |&(name, figure): &(&str, Figure)| {
            untested(name, sides.each_ref().map(|digests| median(digests.iter().filter_map(figure).collect())))
        };
        let phase_measure = PhaseMeasure::common_to(sides.iter().flatten());
        let [base_frames, change_frames] = sides
            .each_ref()
            .map(|digests| digests.iter().fold(0usize, |sum, digest| sum.saturating_add(digest.frames)));
        Self {
            verdict: Verdict::Inconclusive,
            provisional: sides.iter().any(|digests| digests.len() < 2),
            frames: Counts { base: base_frames, change: change_frames },
            metrics: FIGURES.iter().map(metric).collect(),
            causes: Vec::new(),
            phase_measure,
            phases: phases(&sides, phase_measure),
            warnings,
        }
    }
}

/// What keeps a run's frame times from showing a change.
fn limitation(bound_by: BoundBy) -> Option<Warning> {
    match bound_by {
        BoundBy::Capped => Some(Warning::Capped),
        BoundBy::Gpu => Some(Warning::GpuBound),
        BoundBy::Cpu | BoundBy::Unknown => None,
    }
}

/// Which time of each phase a comparison gives: the best that every run has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum PhaseMeasure {
    /// Self time per frame.
    SelfMsPerFrame,
    /// Total time per frame, since AnyPS5's summary lines have no self times.
    TotalMsPerFrame,
    /// Self time over the whole trace, since no run has frames.
    SelfMs,
}

impl PhaseMeasure {
    fn common_to<'a>(mut digests: impl Iterator<Item = &'a Digest> + Clone) -> Self {
        if digests.clone().flat_map(|digest| &digest.phases).any(|phase| phase.self_ms.is_none()) {
            Self::TotalMsPerFrame
        } else if digests.all(|digest| digest.frames == 0) {
            Self::SelfMs
        } else {
            Self::SelfMsPerFrame
        }
    }
}

type Figure = fn(&Digest) -> Option<f64>;

/// Under the names that AnyPS5's comparison gives them.
const FIGURES: [(&str, Figure); 6] = [
    ("frame_ms.p50", |digest| digest.frame_ms.map(|times| times.p50)),
    ("frame_ms.p90", |digest| digest.frame_ms.map(|times| times.p90)),
    ("frame_ms.p99", |digest| digest.frame_ms.map(|times| times.p99)),
    ("frame_ms.max", |digest| digest.frame_ms.map(|times| times.max)),
    ("mean_frame_ms", |digest| digest.mean_frame_ms),
    ("gpu_busy_ms_per_present", |digest| digest.gpu_busy_ms_per_present),
];

/// Of runs, which are few: between the middle two, so that neither side's slower run is favoured.
fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_unstable_by(f64::total_cmp);
    Some(values.get(values.len() / 2)?.midpoint(values[(values.len() - 1) / 2]))
}

fn phases(sides: &[Vec<Digest>; 2], measure: PhaseMeasure) -> Vec<Metric> {
    let mut by_name: IndexMap<&str, [Vec<f64>; 2]> = IndexMap::new();
    for (side, digests) in sides.iter().enumerate() {
        for phase in digests.iter().flat_map(|digest| &digest.phases) {
            let time = match measure {
                PhaseMeasure::SelfMsPerFrame => phase.self_ms_per_frame,
                PhaseMeasure::TotalMsPerFrame => phase.total_ms_per_frame,
                PhaseMeasure::SelfMs => phase.self_ms,
            };
            time.into_iter().for_each(|ms| by_name.entry(&phase.name).or_default()[side].push(ms));
        }
    }
    let mut phases: Vec<_> = by_name.into_iter().map(|(name, times)| untested(name, times.map(median))).collect();
    let larger = |phase: &Metric| phase.base.unwrap_or(0.0).max(phase.change.unwrap_or(0.0));
    phases.sort_by(|a, b| larger(b).total_cmp(&larger(a)));
    phases
}

fn untested(name: &str, [base, change]: [Option<f64>; 2]) -> Metric {
    let change_pct = base.filter(|&base| base > 0.0).zip(change).map(|(base, change)| 100.0 * (change - base) / base);
    Metric { name: name.to_owned(), base, change, change_pct, interval_pct: None, verdict: Verdict::Inconclusive }
}
