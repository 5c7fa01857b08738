//! All that the Overview draws, worked out once for each document.

use std::ops::Range;

use trace_digest::report::{Outline, Section};
use trace_digest::{Capture, Digest, Distributions, Finding, Sample, SlowFrame, Stretch, percentile_curve};

use crate::{Document, RunHandle};

/// The most points that a curve over time has.
const STRETCHES: usize = 640;
/// With more runs a side than this, their frames make one percentile curve.
const CURVES_PER_SIDE: usize = 8;

pub(super) struct Content {
    pub outline: Outline,
    pub distributions: Option<Distributions>,
    /// Each with its side.
    pub percentiles: Vec<(usize, Vec<[f64; 2]>)>,
    pub is_pooled: bool,
    /// For each of the answer's samples, the side's run that it is of, if that can be told.
    pub sample_runs: [Vec<Option<usize>>; 2],
    /// Of all frames, and then of the selected ones.
    pub strips: Vec<Strip>,
    /// For each side's shown run.
    pub slow_frames: Vec<SlowFrames>,
}

/// Some frames of the shown runs, over time.
pub(super) struct Strip {
    pub frames: Range<usize>,
    pub frames_per_point: usize,
    /// For each side.
    pub frame_ms: Vec<Vec<Stretch>>,
    pub gpu_busy_ms: Vec<Vec<Stretch>>,
}

#[derive(Default)]
pub(super) struct SlowFrames {
    pub section: Section,
    /// Each row's index in the run.
    pub frames: Vec<Option<usize>>,
}

impl Content {
    pub fn of(document: &Document) -> Self {
        let answer = &document.answer;
        let own_ns = Vec::from_iter(selected_ns(document, document.sides[0].shown_run()));
        let sides: Vec<Vec<&[u64]>> = match answer.finding {
            Finding::Digest(_) => vec![vec![&own_ns]],
            Finding::Comparison(_) => {
                answer.samples.iter().map(|runs| runs.iter().map(|run| &*run.frames_ns).collect()).collect()
            }
        };
        let pooled = Vec::from_iter(sides.iter().map(|runs| sorted(runs.concat())));
        let is_pooled = answer.options.compare.is_paired || sides.iter().any(|runs| runs.len() > CURVES_PER_SIDE);
        let curves = |side: usize| match is_pooled {
            true => vec![(side, percentile_curve(&pooled[side]))],
            false => sides[side].iter().map(|run| (side, percentile_curve(&sorted(run.to_vec())))).collect(),
        };
        Self {
            outline: Outline::of(answer),
            distributions: Distributions::of(&pooled),
            percentiles: (0..sides.len()).flat_map(curves).filter(|(_, curve)| !curve.is_empty()).collect(),
            is_pooled,
            sample_runs: [0, 1].map(|side| answer.samples[side].iter().map(|it| run_of(document, side, it)).collect()),
            strips: strips(document),
            slow_frames: (0..document.sides.len()).map(|side| slow_frames(document, side)).collect(),
        }
    }
}

fn sorted(mut frames_ns: Vec<u64>) -> Vec<u64> {
    frames_ns.sort_unstable();
    frames_ns
}

fn selection(document: &Document, capture: &Capture) -> Range<usize> {
    let count = capture.frames.count();
    document.frames.as_ref().map_or(0..count, |frames| frames.start..frames.end.min(count))
}

fn selected_ns(document: &Document, run: &RunHandle) -> impl Iterator<Item = u64> {
    let frames = selection(document, &run.capture);
    run.capture.frames.lengths_ns().skip(frames.start).take(frames.len())
}

fn is_of(document: &Document, run: &RunHandle, sample: &Sample) -> bool {
    !sample.frames_ns.is_empty() && selected_ns(document, run).eq(sample.frames_ns.iter().copied())
}

fn run_of(document: &Document, side: usize, sample: &Sample) -> Option<usize> {
    document.sides.get(side)?.runs.iter().position(|run| is_of(document, run, sample))
}

fn strips(document: &Document) -> Vec<Strip> {
    let captures = || document.sides.iter().map(|side| &side.shown_run().capture);
    let frame_ms = Vec::from_iter(captures().map(Capture::frame_series_ms));
    let gpu_busy_ms = Vec::from_iter(captures().map(Capture::gpu_busy_series_ms));
    let count = frame_ms.iter().map(Vec::len).max().unwrap_or(0);
    let strip = |frames: Range<usize>| {
        let width = frames.len().div_ceil(STRETCHES);
        let of = |sides: &[Vec<f64>]| sides.iter().map(|it| Stretch::all_of(it, frames.clone(), width)).collect();
        Strip { frame_ms: of(&frame_ms), gpu_busy_ms: of(&gpu_busy_ms), frames_per_point: width, frames }
    };
    let selected = document.frames.as_ref().map(|frames| frames.start..frames.end.min(count));
    std::iter::once(0..count).chain(selected).filter(|frames| !frames.is_empty()).map(strip).collect()
}

fn slow_frames(document: &Document, side: usize) -> SlowFrames {
    let run = document.sides[side].shown_run();
    let frames = selection(document, &run.capture);
    if frames.is_empty() {
        return SlowFrames::default();
    }
    let sample = document.answer.samples[side].iter().find(|sample| is_of(document, run, sample));
    // The samples of an in-run A/B are its blocks.
    let digest = match (&document.answer.finding, sample) {
        (Finding::Digest(digest), _) => digest,
        (_, Some(sample)) => &sample.digest,
        _ if document.frames.is_some() => &Digest::of(&run.capture.part(frames.clone())),
        _ => &Digest::of(&run.capture),
    };
    let all = &run.capture.frames;
    let index = |slow: &SlowFrame| {
        let length_ns = |&frame: &usize| all.bounds_ns(frame).end.abs_diff(all.bounds_ns(frame).start);
        frames.clone().filter(|&frame| all.present(frame) == slow.present).max_by_key(length_ns)
    };
    SlowFrames {
        section: Section::of_slowest_frames(digest),
        frames: digest.slowest_frames.iter().map(index).collect(),
    }
}
