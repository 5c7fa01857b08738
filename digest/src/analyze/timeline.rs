//! What a timeline needs beside the slices.

use std::ops::Range;

use super::roles::Roles;
use crate::{Capture, NameId, Slice};

/// Tells waits from work, as the tables do.
pub struct Waits(Roles);

impl Waits {
    /// Whether a slice is a wait.
    #[inline]
    pub fn includes(&self, slice: &Slice) -> bool {
        self.0.is_wait(slice.name, slice.is_wait)
    }

    /// Whether a name makes a span a wait, which it does only in other tools' traces.
    pub fn by_name(&self, name: NameId) -> bool {
        self.0.is_wait(name, false)
    }
}

/// A counter's values, whichever threads wrote them.
#[derive(Clone, Debug, PartialEq)]
pub struct CounterLine {
    /// As in a digest.
    pub name: String,
    /// Whether its unit is the byte.
    pub is_bytes: bool,
    /// In order of time. Each holds until the next.
    pub samples: Vec<(i64, f64)>,
}

impl Capture {
    /// Reads the names once.
    pub fn waits(&self) -> Waits {
        Waits(Roles::of(self))
    }

    /// Every counter that has a value.
    pub fn counter_lines(&self) -> Vec<CounterLine> {
        let series = self.counter_series().into_iter().filter(|(_, samples)| !samples.is_empty());
        let line = |((name, is_memory), mut samples): ((String, bool), Vec<(i64, f64)>)| {
            samples.sort_by_key(|&(at_ns, _)| at_ns);
            CounterLine { is_bytes: is_memory || super::counts_bytes(&name), name, samples }
        };
        series.map(line).collect()
    }

    /// The frames that an in-run A/B compares: for each pair of blocks, in order, the base's and the change's.
    pub fn compared_blocks(&self) -> Vec<[Range<usize>; 2]> {
        self.arm_pairs(&mut Vec::new()).unwrap_or_default()
    }

    /// For each frame, the time of the spans of one name that ended in it, folded or not. A sum over several frames
    /// is spread evenly over them.
    fn ns_by_frame(&self, name: NameId) -> Vec<f64> {
        let mut times = vec![0.0; self.frames.count()];
        let mut steps = vec![0.0; self.frames.count() + 1];
        for track in &self.tracks {
            for slice in track.slices.iter().filter(|slice| slice.name == name) {
                if let Some(frame) = self.frames.of_end(slice.end_ns) {
                    times[frame] += slice.duration_ns() as f64;
                }
            }
            for folded in track.folded.iter().filter(|folded| folded.name == name) {
                let Some(first) = self.frames.at(folded.at_ns) else { continue };
                let last = folded.until_ns.map(|ns| self.frames.of_end(ns).unwrap_or(times.len() - 1));
                let last = last.unwrap_or(first).max(first);
                let each_ns = (folded.totals.total_ns / (last + 1 - first) as u64) as f64;
                steps[first] += each_ns;
                steps[last + 1] -= each_ns;
            }
        }
        let mut folded_ns = 0.0;
        for (ns, step) in times.iter_mut().zip(steps) {
            folded_ns += step;
            *ns += folded_ns;
        }
        times
    }
}

/// The frame that best shows how one span's time, or else the frame time, differs between two captures, or where it
/// lies in one. Half of the difference is in frames that differ more: so this is a usual frame if all grew, and a
/// spike if spikes did it. Returns the index of the capture that has more of it, and the frame's.
pub fn telling_frame(captures: &[&Capture], span: Option<&str>, among: Range<usize>) -> Option<(usize, usize)> {
    let times = Vec::from_iter(captures.iter().map(|capture| match span {
        Some(span) => match capture.names.find(span) {
            Some(name) => capture.ns_by_frame(name),
            None => vec![0.0; capture.frames.count()],
        },
        None => capture.frames.lengths_ns().map(|ns| ns as f64).collect(),
    }));
    let within = |count: usize| among.start..among.end.min(count);
    let differing = || {
        let [base, change] = &times[..] else { return None };
        let frames = within(base.len().min(change.len()));
        let growth = |frame: usize| change[frame] - base[frame];
        let (side, sign) = if frames.clone().map(growth).sum::<f64>() < 0.0 { (0, -1.0) } else { (1, 1.0) };
        Some((side, weighted_median(frames.map(|frame| (sign * growth(frame), frame)))?))
    };
    let in_itself = |(side, own): (usize, &Vec<f64>)| {
        Some((side, weighted_median(within(own.len()).map(|frame| (own[frame], frame)))?))
    };
    differing().or_else(|| times.iter().enumerate().rev().find_map(in_itself))
}

fn weighted_median(weights: impl Iterator<Item = (f64, usize)>) -> Option<usize> {
    let mut weights = Vec::from_iter(weights.filter(|&(weight, _)| weight > 0.0));
    weights.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut left = weights.iter().map(|&(weight, _)| weight).sum::<f64>() / 2.0;
    weights.into_iter().find_map(|(weight, frame)| {
        left -= weight;
        (left <= 0.0).then_some(frame)
    })
}
