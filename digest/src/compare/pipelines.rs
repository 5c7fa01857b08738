//! Two builds' pipelines, pair by pair, and whether their caches were alike.

use std::borrow::Cow;
use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use frametrace_format::{PairedBy, Pipeline, PipelineKind, RangeKind, pair_pipelines, percentile};
use serde::Serialize;

use super::{Sample, Sides};
use crate::analyze::hit_share;
use crate::{Repeats, Warning};

/// Runs whose shares of cache hits are this far apart did not start alike.
const HITS_APART: f64 = 0.5;
/// Nor did runs in which pipelines took this many times as long for each word. NVIDIA's disk cache reports no hit, and
/// saves a factor of 15 or more. It has the base's pipelines from earlier runs, and not those that a change brings.
const IDENTICAL_APART: f64 = 4.0;
const CHANGED_APART: f64 = 10.0;
/// A smaller difference in all may be one preemption.
const LEAST_APART_MS: f64 = 50.0;
/// Runs of one build differ in how far they get, so a side repeats more only if it does so this many times as often.
const REPEATS_APART: usize = 2;

/// Two builds' pipelines. Each side is taken from its first run of those that list the most. A pipeline that was
/// created again with the same name, layout and stages counts once.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct PipelineComparison {
    /// How many pairs have identical stages.
    pub unchanged: usize,
    /// The other pairs, the largest change in words first.
    pub changed: Vec<PipelinePair>,
    /// Those without a partner, the largest first.
    pub only_base: Vec<PipelineFigures>,
    /// Likewise.
    pub only_change: Vec<PipelineFigures>,
    /// The base's and the change's, if either compiled identical SPIR-V again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repeats: Option<[SideRepeats; 2]>,
}

/// How often one side compiled identical SPIR-V again, in its median run.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct SideRepeats {
    /// The pipelines whose stages are all those of an earlier one.
    pub count: usize,
    /// All the time that they took.
    pub at_most_ms: f64,
    /// The pipeline whose repeats cost most.
    pub costliest: Option<String>,
    /// Whether each of its runs has far more than any of the other side's.
    pub is_more: bool,
}

/// One pipeline in both builds.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[expect(missing_docs, reason = "the fields are their names")]
pub struct PipelinePair {
    pub paired_by: PairedBy,
    pub base: PipelineFigures,
    pub change: PipelineFigures,
}

/// One pipeline in one build.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct PipelineFigures {
    /// Its debug name, its guest shader id, or the start of its hashes.
    pub name: String,
    /// The SPIR-V words of its stages. `None` if a module was not seen.
    pub words: Option<u64>,
    /// The median over the runs that have it. `None` if it shared a call, and the driver gave no figure of its own.
    pub compile_ms: Option<f64>,
}

/// The base's names for the ranges of compute pipelines that the change calls otherwise, and the change's.
pub(super) type Renames = HashMap<Box<str>, Box<str>>;

/// `None` unless both sides list pipelines.
pub(super) fn compare(sides: Sides<'_>, warnings: &mut Vec<Warning>) -> Option<(PipelineComparison, Renames)> {
    let by_feedback = unlike_feedback(sides);
    warnings.extend(by_feedback.clone());
    let [base, change] = sides.map(Side::of);
    let (base, change) = (base?, change?);
    let pairing = pair_pipelines(&base.pipelines, &change.pipelines);
    let (same, changed): (Vec<_>, Vec<_>) = pairing
        .pairs
        .iter()
        .partition(|&&(one, other, _)| base.pipelines[one].stages == change.pipelines[other].stages);
    if by_feedback.is_none() {
        let kinds = [("identical", &same, IDENTICAL_APART), ("changed", &changed, CHANGED_APART)];
        warnings.extend(kinds.into_iter().find_map(|(which, pairs, factor)| {
            let [base_ms, change_ms] = unlike_times([&base, &change], pairs, factor)?;
            Some(Warning::UnlikeCompileTimes { which, base_ms, change_ms })
        }));
    }

    let pair =
        |(one, other, paired_by)| PipelinePair { paired_by, base: base.figures(one), change: change.figures(other) };
    let mut changed = Vec::from_iter(changed.into_iter().map(pair));
    changed.sort_by_key(|pair| Reverse(pair.base.words.zip(pair.change.words).map(|(a, b)| a.abs_diff(b))));
    let comparison = PipelineComparison {
        unchanged: same.len(),
        changed,
        only_base: base.largest_first(&pairing.only_base),
        only_change: change.largest_first(&pairing.only_change),
        repeats: repeats(sides),
    };
    let pairs = pairing.pairs.iter().map(|&(one, other, _)| [&base.pipelines[one], &change.pipelines[other]]);
    Some((comparison, renames(pairs, &change.pipelines)))
}

fn repeats(sides: Sides<'_>) -> Option<[SideRepeats; 2]> {
    let sorted = sides.map(|runs| {
        let listing = runs.iter().filter_map(|run| run.digest.pipelines.as_ref()?.repeats.as_ref());
        let mut sorted: Vec<&Repeats> = listing.collect();
        sorted.sort_by_key(|run| run.count);
        sorted
    });
    let [base, change] = [[0, 1], [1, 0]].map(|[own, other]| {
        let median = percentile(&sorted[own], 50)?;
        Some(SideRepeats {
            count: median.count,
            at_most_ms: median.at_most_ms,
            costliest: median.largest.first().map(|repeat| repeat.name.clone()),
            is_more: sorted[own].first()?.count > REPEATS_APART * sorted[other].last()?.count,
        })
    });
    Some([base?, change?]).filter(|sides| sides.iter().any(|side| side.count > 0))
}

/// Less the later copies of a pipeline, which would be paired with whatever else has their name or layout.
fn distinct(pipelines: &[Pipeline]) -> Cow<'_, [Pipeline]> {
    let mut in_order = Vec::from_iter(pipelines);
    in_order.sort_by_key(|it| (it.start_ns, it.id));
    let mut seen = HashSet::default();
    in_order.retain(|&it| {
        let key = (&it.name, &it.guest_id, it.layout_hash, it.is_library, &it.stages);
        !it.exists() || !it.has_known_code() || it.is_linked || seen.insert(key)
    });
    if in_order.len() == pipelines.len() { pipelines.into() } else { in_order.into_iter().cloned().collect() }
}

/// The two runs, one of each side, whose shares of hits are furthest apart, if that is far.
fn unlike_feedback(sides: Sides<'_>) -> Option<Warning> {
    let [base, change] = sides.map(|runs| {
        let shares = runs.iter().filter_map(|run| hit_share(&run.digest.pipelines.as_ref()?.without_repeats));
        Some([shares.clone().reduce(f64::min)?, shares.reduce(f64::max)?])
    });
    let ([base_low, base_high], [change_low, change_high]) = (base?, change?);
    let [base, change] =
        if change_high - base_low > base_high - change_low { [base_low, change_high] } else { [base_high, change_low] };
    ((base - change).abs() >= HITS_APART)
        .then_some(Warning::ColdAgainstWarm { base_pct: 100.0 * base, change_pct: 100.0 * change })
}

/// Each side's time for some pairs, if one's is `factor` times the other's for each word. A cache changes the time of
/// most of the code, whereas a thread that lost its core slows one or two compiles.
fn unlike_times(sides: [&Side<'_>; 2], pairs: &[(usize, usize, PairedBy)], factor: f64) -> Option<[f64; 2]> {
    let cost = |side: &Side<'_>, index: usize| Some((side.compile_ms[index]?, side.pipelines[index].words() as f64));
    let timed = pairs.iter().filter_map(|&(one, other, _)| Some([cost(sides[0], one)?, cost(sides[1], other)?]));
    let times_ms = [0, 1].map(|side| timed.clone().map(|pair| pair[side].0).sum::<f64>());
    let [quick, slow] = if times_ms[0] < times_ms[1] { [0, 1] } else { [1, 0] };
    let vote = |pair: [(f64, f64); 2]| {
        let ((quick_ms, quick_words), (slow_ms, slow_words)) = (pair[quick], pair[slow]);
        let is_apart = slow_ms >= factor * quick_ms * (slow_words / quick_words.max(1.0)).max(1.0);
        slow_words * if is_apart { 1.0 } else { -1.0 }
    };
    (timed.map(vote).sum::<f64>() >= 0.0 && times_ms[slow] >= times_ms[quick] + LEAST_APART_MS).then_some(times_ms)
}

/// A name that the change still uses, or that stands for several of its pipelines, stays as it is.
fn renames<'a>(pairs: impl Iterator<Item = [&'a Pipeline; 2]>, change: &[Pipeline]) -> Renames {
    let name = |pipeline: &Pipeline| RangeKind::Pipeline.slice_name(&pipeline.label()).into_boxed_str();
    let is_compute = |pipeline: &&Pipeline| pipeline.kind == PipelineKind::Compute;
    let in_use = HashSet::from_iter(change.iter().filter(is_compute).map(name));
    let mut partners = HashMap::<_, Option<Box<str>>>::default();
    for [old, new] in pairs.filter(|[base, _]| is_compute(base)).map(|pair| pair.map(name)) {
        if !in_use.contains(&old) {
            partners.entry(old).or_insert_with(|| Some(new.clone())).take_if(|known| *known != new);
        }
    }
    partners.into_iter().filter_map(|(old, new)| Some((old, new?))).collect()
}

pub(super) struct Side<'a> {
    pub pipelines: Cow<'a, [Pipeline]>,
    compile_ms: Vec<Option<f64>>,
}

impl<'a> Side<'a> {
    pub fn of(runs: &[&'a Sample]) -> Option<Self> {
        Self::of_lists(&Vec::from_iter(runs.iter().map(|run| &run.pipelines[..])))
    }

    pub fn of_lists(runs: &[&'a [Pipeline]]) -> Option<Self> {
        let fullest = runs.iter().min_by_key(|run| Reverse(run.len()))?;
        let pipelines = Some(distinct(fullest)).filter(|pipelines| !pipelines.is_empty())?;
        let mut times_ns = Vec::from_iter(pipelines.iter().map(|pipeline| Vec::from_iter(pipeline.own_ns())));
        for run in runs.iter().filter(|run| !std::ptr::eq(**run, *fullest)) {
            let others = distinct(run);
            for (index, other, _) in pair_pipelines(&pipelines, &others).pairs {
                let other = &others[other];
                times_ns[index].extend(other.own_ns().filter(|_| other.stages == pipelines[index].stages));
            }
        }
        let median_ms = |mut times_ns: Vec<u64>| {
            times_ns.sort_unstable();
            percentile(&times_ns, 50).map(|ns| ns as f64 / 1e6)
        };
        Some(Self { pipelines, compile_ms: times_ns.into_iter().map(median_ms).collect() })
    }

    pub fn figures(&self, index: usize) -> PipelineFigures {
        let pipeline = &self.pipelines[index];
        let words = pipeline.stages.iter().all(|stage| stage.words > 0).then(|| pipeline.words());
        PipelineFigures { name: pipeline.label(), words, compile_ms: self.compile_ms[index] }
    }

    fn largest_first(&self, indices: &[usize]) -> Vec<PipelineFigures> {
        let mut figures = Vec::from_iter(indices.iter().map(|&index| self.figures(index)));
        figures.sort_by_key(|figures| Reverse(figures.words));
        figures
    }
}
