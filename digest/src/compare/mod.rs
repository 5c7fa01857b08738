//! Two captures side by side. One run of each cannot tell a change from noise, so no difference is claimed.

mod context;

use indexmap::IndexMap;
use serde::Serialize;

use crate::{Capture, Digest, Warning};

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
    /// The whole frames on each side.
    pub frames: Counts,
    /// Frame times and GPU busy.
    pub metrics: Vec<Metric>,
    /// Empty unless a difference was shown.
    pub causes: Vec<Cause>,
    /// Each phase's self time per frame, the largest first.
    pub phases: Vec<Metric>,
    /// Where the runs are not alike, then each side's own doubts.
    pub warnings: Vec<Warning>,
}

impl Comparison {
    /// Compares one run of each side.
    pub fn of(base: &Capture, change: &Capture) -> Self {
        let mut warnings = context::differences(base, change);
        let (base, change) = (Digest::of(base), Digest::of(change));
        for (side, digest) in [("base", &base), ("change", &change)] {
            let on_side = |warning: &Warning| Warning::OnSide { side, warning: Box::new(warning.clone()) };
            warnings.extend(digest.warnings.iter().map(on_side));
        }
        let metrics = figures(&base).into_iter().zip(figures(&change));
        Self {
            verdict: Verdict::Inconclusive,
            provisional: true,
            frames: Counts { base: base.frames, change: change.frames },
            metrics: metrics.map(|((name, base), (_, change))| untested(name, [base, change])).collect(),
            causes: Vec::new(),
            phases: phases([&base, &change]),
            warnings,
        }
    }
}

/// Under the names that AnyPS5's comparison gives them.
fn figures(digest: &Digest) -> [(&'static str, Option<f64>); 6] {
    [
        ("frame_ms.p50", digest.frame_ms.map(|times| times.p50)),
        ("frame_ms.p90", digest.frame_ms.map(|times| times.p90)),
        ("frame_ms.p99", digest.frame_ms.map(|times| times.p99)),
        ("frame_ms.max", digest.frame_ms.map(|times| times.max)),
        ("mean_frame_ms", digest.mean_frame_ms),
        ("gpu_busy_ms_per_present", digest.gpu_busy_ms_per_present),
    ]
}

fn phases(sides: [&Digest; 2]) -> Vec<Metric> {
    let mut by_name: IndexMap<&str, [Option<f64>; 2]> = IndexMap::new();
    for (side, digest) in sides.into_iter().enumerate() {
        for phase in digest.phases.iter().filter(|phase| phase.self_ms_per_frame.is_some()) {
            by_name.entry(&phase.name).or_default()[side] = phase.self_ms_per_frame;
        }
    }
    let larger = |times: &[Option<f64>; 2]| times.iter().flatten().copied().fold(0.0, f64::max);
    by_name.sort_by(|_, a, _, b| larger(b).total_cmp(&larger(a)));
    by_name.into_iter().map(|(name, times)| untested(name, times)).collect()
}

fn untested(name: &str, [base, change]: [Option<f64>; 2]) -> Metric {
    let change_pct = base.filter(|&base| base > 0.0).zip(change).map(|(base, change)| 100.0 * (change - base) / base);
    Metric { name: name.to_owned(), base, change, change_pct, interval_pct: None, verdict: Verdict::Inconclusive }
}
