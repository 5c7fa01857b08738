//! The hottest functions of sampled stacks, as AnyPS5's digest gives them.

use std::collections::HashSet;

use indexmap::IndexMap;
use serde::Serialize;

use super::rank::Largest;
use crate::Stacks;

/// Stands first in a stack whose root was not reached.
const TRUNCATED: &str = "[truncated]";

/// What a sampler found.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct StackDigest {
    /// How many samples there are.
    pub samples: u64,
    /// The share of them whose root was not reached.
    pub truncated_pct: f64,
    /// How many functions every whole stack has. `total` leaves them out.
    pub common_frames: usize,
    /// By the samples in which a function was running.
    #[serde(rename = "self")]
    pub running: Vec<StackShare>,
    /// By the samples in which it was on the stack.
    pub total: Vec<StackShare>,
}

/// A function's share of the samples.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[expect(missing_docs, reason = "the fields are their names")]
pub struct StackShare {
    pub frame: String,
    pub pct: f64,
}

pub(super) fn digest(stacks: &Stacks, count: usize) -> StackDigest {
    let (mut running, mut total) = (IndexMap::<&str, u128>::new(), IndexMap::<&str, u128>::new());
    let (mut samples, mut truncated, mut common) = (0u128, 0, None::<HashSet<&str>>);
    for (stack, weight) in &stacks.lines {
        let (mut frames, weight) = (stack.split(';').peekable(), u128::from(*weight));
        let is_truncated = frames.next_if_eq(&TRUNCATED).is_some();
        samples += weight;
        frames.clone().last().into_iter().for_each(|leaf| *running.entry(leaf).or_default() += weight);
        let mut distinct = HashSet::new();
        frames.filter(|frame| distinct.insert(*frame)).for_each(|frame| *total.entry(frame).or_default() += weight);
        match &mut common {
            _ if is_truncated => truncated += weight,
            Some(common) => *common = distinct.intersection(common).copied().collect(),
            None => common = Some(distinct),
        }
    }
    let common = common.unwrap_or_default();
    total.retain(|frame, _| !common.contains(frame));
    let pct = |weight: u128| 100.0 * weight as f64 / samples.max(1) as f64;
    let [running, total] = [running, total].map(|weights| {
        let mut largest = Largest::new(count);
        for (frame, weight) in weights {
            largest.offer(weight, || StackShare { frame: frame.to_owned(), pct: pct(weight) });
        }
        largest.into_sorted()
    });
    let samples = samples.try_into().unwrap_or(u64::MAX);
    StackDigest { samples, truncated_pct: pct(truncated), common_frames: common.len(), running, total }
}
