//! What creating pipelines cost one run: the stalls, the caches' state, and the SPIR-V that was compiled again.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use frametrace_format::{Pipeline, PipelineTotals};
use indexmap::IndexMap;
use serde::Serialize;

use super::cause::Causes;
use super::{length_ns, ms};
use crate::{Capture, SummaryLine};

/// With this share of its pipelines found in a cache a run is warm, and with less than the rest it is cold.
const WARM_SHARE: f64 = 0.9;

/// Whether the driver found a run's pipelines in a cache, by its own feedback.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Warmth {
    /// It found hardly any in the pipeline cache that the program passed. A cache of its own may have been warm.
    Cold,
    /// It found some.
    PartlyWarm,
    /// It found nearly all.
    Warm,
    /// It gave no feedback, or had no pipeline cache to look in. It need not report hits in a cache of its own.
    Unknown,
}

impl Warmth {
    fn of(totals: &PipelineTotals) -> Self {
        match hit_share(totals) {
            Some(share) if share >= WARM_SHARE => Self::Warm,
            Some(share) if share > 1.0 - WARM_SHARE => Self::PartlyWarm,
            Some(_) if totals.with_cache >= totals.with_feedback.div_ceil(2) => Self::Cold,
            _ => Self::Unknown,
        }
    }
}

/// `None` unless the driver gave feedback on half of them.
pub(crate) fn hit_share(totals: &PipelineTotals) -> Option<f64> {
    (totals.with_feedback >= totals.count.div_ceil(2).max(1))
        .then(|| totals.cache_hits as f64 / totals.with_feedback as f64)
}

/// One run's pipelines.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct PipelineDigest {
    /// From the program's start, as far as the input goes.
    #[serde(flatten)]
    pub totals: PipelineTotals,
    /// Those created during the frames.
    pub in_frames: PipelineTotals,
    /// Less the repeats of earlier ones, which even a cache that started empty has by then. Summary lines do not
    /// tell those apart.
    pub without_repeats: PipelineTotals,
    /// What the feedback on those says.
    pub cache: Warmth,
    /// `None` from summary lines.
    pub stalls: Option<Stalls>,
    /// Likewise.
    pub repeats: Option<Repeats>,
}

/// The calls that frames waited for.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Stalls {
    /// How many.
    pub calls: usize,
    /// Their time on the frames' critical paths.
    pub stalled_ms: f64,
    /// The longest stall first.
    pub longest: Vec<Stall>,
}

/// One call that a frame waited for.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Stall {
    /// Its pipeline, or the slowest of them.
    pub name: String,
    /// That pipeline's stages, by their modules' hashes.
    pub code: String,
    /// Where it was made.
    pub thread: String,
    /// How many pipelines it created.
    pub pipelines: usize,
    /// Their SPIR-V words.
    pub words: u64,
    /// The call's length.
    pub ms: f64,
    /// How much of that frames waited for.
    pub stalled_ms: f64,
    /// The frame that waited longest.
    pub present: u64,
}

/// SPIR-V that was compiled more than once with the same entry point and specialization.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Repeats {
    /// The pipelines whose stages are all those of one earlier pipeline.
    pub count: usize,
    /// All the time that they took. Graphics pipelines may differ in their state, and then need some of it.
    pub at_most_ms: f64,
    /// The other pipelines that have a stage of an earlier one, as graphics pipelines commonly do.
    pub sharing_a_stage: usize,
    /// All the time that those took.
    pub sharing_at_most_ms: f64,
    /// The costliest first.
    pub largest: Vec<Repeat>,
}

/// Pipelines with identical stages.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Repeat {
    /// The first one's.
    pub name: String,
    /// The stages, by their modules' hashes.
    pub code: String,
    /// How many, with the first.
    pub times: usize,
    /// Each one's SPIR-V words.
    pub words: u64,
    /// The time of all but the first.
    pub at_most_ms: f64,
}

pub(super) fn of_lines(lines: &[SummaryLine]) -> Option<PipelineDigest> {
    let totals = lines.last()?.fields.pipelines?;
    let in_frames = lines.iter().filter_map(|line| line.fields.pipelines_in_frames).reduce(PipelineTotals::plus)?;
    let cache = Warmth::of(&totals);
    Some(PipelineDigest { totals, in_frames, without_repeats: totals, cache, stalls: None, repeats: None })
}

pub(super) fn of_capture(capture: &Capture, causes: &Causes<'_>, top: usize) -> Option<PipelineDigest> {
    let (mut totals, mut in_frames) = (capture.pipelines_left_out, PipelineTotals::default());
    for pipeline in capture.pipelines.iter() {
        totals.add(pipeline);
        if capture.frames.of_end(pipeline.end_ns()).is_some() {
            in_frames.add(pipeline);
        }
    }
    let recorded = capture.summary.as_ref().and_then(|line| line.fields.pipelines_in_frames);
    let in_frames = recorded.filter(|_| capture.pipelines_left_out.records() > 0).unwrap_or(in_frames);
    let (mut without_repeats, mut seen) = (capture.pipelines_left_out, HashSet::default());
    for pipeline in in_order(&capture.pipelines) {
        if !pipeline.has_known_code() || seen.insert((&pipeline.stages, pipeline.is_linked)) {
            without_repeats.add(pipeline);
        }
    }
    (totals.records() > 0).then(|| PipelineDigest {
        totals,
        in_frames,
        without_repeats,
        cache: Warmth::of(&without_repeats),
        stalls: Some(stalls(capture, causes, top)),
        repeats: Some(repeats(&capture.pipelines, top)),
    })
}

/// What the pipelines of one call have in common.
fn call(pipeline: &Pipeline) -> (u32, i64) {
    (pipeline.track, pipeline.start_ns)
}

fn stalls(capture: &Capture, causes: &Causes<'_>, top: usize) -> Stalls {
    #[derive(Default)]
    struct Call<'a> {
        pipelines: Vec<&'a Pipeline>,
        stalled_ns: BTreeMap<usize, f64>,
    }
    let frames = &capture.frames;
    let window = frames.span_ns(0..frames.count()).unwrap_or(0..0);
    // By track and end: the calls of one thread do not overlap.
    let (mut calls, mut opened) = (BTreeMap::<_, Call<'_>>::new(), vec![0i64; frames.count() + 1]);
    for pipeline in capture.pipelines.iter() {
        let inside_ns = pipeline.start_ns.max(window.start)..pipeline.end_ns().min(window.end);
        if !inside_ns.is_empty()
            && let Some((first, last)) = frames.at(inside_ns.start).zip(frames.of_end(inside_ns.end))
        {
            calls.entry((pipeline.track, pipeline.end_ns())).or_default().pipelines.push(pipeline);
            opened[first] += 1;
            opened[last + 1] -= 1;
        }
    }
    let mut open = 0;
    let with_calls = Vec::from_iter((0..frames.count()).filter(|&frame| {
        open += opened[frame];
        open > 0
    }));
    causes.visit_paths(&with_calls, |frame, track, span_ns| {
        let Ok(track) = capture.tracks[track].thread_id.parse() else { return };
        for (&(_, end_ns), call) in calls.range_mut((track, span_ns.start.saturating_add(1))..=(track, i64::MAX)) {
            match length_ns(&(call.pipelines[0].start_ns.max(span_ns.start)..end_ns.min(span_ns.end))) {
                0.0 => break,
                ns => *call.stalled_ns.entry(frame).or_default() += ns,
            }
        }
    });

    let stall = |call: &Call<'_>| {
        let (&frame, _) = call.stalled_ns.iter().max_by(|a, b| a.1.total_cmp(b.1))?;
        let slowest = call.pipelines.iter().min_by_key(|it| Reverse((it.own_ns(), it.words())))?;
        Some(Stall {
            name: slowest.label(),
            code: slowest.label_by_code(),
            thread: slowest.thread.clone(),
            pipelines: call.pipelines.len(),
            words: call.pipelines.iter().fold(0, |sum: u64, it| sum.saturating_add(it.words())),
            ms: ms(slowest.duration_ns as f64),
            stalled_ms: ms(call.stalled_ns.values().sum()),
            present: frames.present(frame),
        })
    };
    let mut longest = Vec::from_iter(calls.values().filter_map(stall));
    longest.sort_by(|a, b| b.stalled_ms.total_cmp(&a.stalled_ms));
    let (calls, stalled_ms) = (longest.len(), ms(longest.iter().map(|stall| 1e6 * stall.stalled_ms).sum()));
    longest.truncate(top);
    Stalls { calls, stalled_ms, longest }
}

fn in_order(pipelines: &[Pipeline]) -> impl Iterator<Item = &Pipeline> {
    let mut created = Vec::from_iter(pipelines.iter().filter(|pipeline| pipeline.exists()));
    created.sort_by_key(|pipeline| (pipeline.start_ns, pipeline.id));
    created.into_iter()
}

fn repeats(pipelines: &[Pipeline], top: usize) -> Repeats {
    let mut groups = IndexMap::<_, Vec<&Pipeline>, foldhash::fast::RandomState>::default();
    let (mut seen, mut sharing) = (HashSet::default(), Vec::new());
    for pipeline in in_order(pipelines).filter(|pipeline| !pipeline.is_linked) {
        let known = Vec::from_iter(pipeline.stages.iter().filter(|stage| stage.words > 0));
        let shares_a_stage = known.iter().any(|stage| seen.contains(stage));
        let is_repeat = pipeline.has_known_code() && {
            let group = groups.entry(&pipeline.stages).or_default();
            group.push(pipeline);
            group.len() > 1
        };
        sharing.extend((shares_a_stage && !is_repeat).then_some(pipeline));
        seen.extend(known);
    }
    groups.retain(|_, group| group.len() > 1);
    let repeat = |group: &Vec<&Pipeline>| Repeat {
        name: group[0].label(),
        code: group[0].label_by_code(),
        times: group.len(),
        words: group[0].words(),
        at_most_ms: at_most_ms(&group[1..]),
    };
    let mut largest = Vec::from_iter(groups.values().map(repeat));
    largest.sort_by(|a, b| b.at_most_ms.total_cmp(&a.at_most_ms));
    largest.truncate(top);
    let later = Vec::from_iter(groups.values().flat_map(|group| &group[1..]).copied());
    Repeats {
        count: later.len(),
        at_most_ms: at_most_ms(&later),
        sharing_a_stage: sharing.len(),
        sharing_at_most_ms: at_most_ms(&sharing),
        largest,
    }
}

/// A pipeline whose own time is unknown may have taken all of its call, but no call counts more than once.
fn at_most_ms(pipelines: &[&Pipeline]) -> f64 {
    let mut by_call = HashMap::<_, u64>::default();
    for pipeline in pipelines {
        let ns = by_call.entry(call(pipeline)).or_default();
        *ns = ns.saturating_add(pipeline.own_ns().unwrap_or(u64::MAX)).min(pipeline.duration_ns);
    }
    ms(by_call.into_values().fold(0, u64::saturating_add) as f64)
}
