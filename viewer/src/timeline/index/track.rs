//! What is drawn of one thread or queue.

use std::ops::Range;

use trace_digest::{Capture, NameId, Track, Waits};

use super::lane::{self, Level, Mark, Piece};
use super::nesting::Nesting;
use crate::timeline::axis::{hull, length_ns};
use crate::timeline::camera::Projection;

/// An idle thread works for less than this part of the time,
const IDLE_PART: u64 = 100;
/// and never for so long at once that it could have held a frame up.
const NOTABLE_NS: u64 = 1_000_000;

/// A time in which some spans ended that were only added up.
pub(in crate::timeline) struct Folding {
    pub span_ns: Range<i64>,
    /// `None` in AnyPS5's traces, which do not count them.
    pub count: Option<u64>,
    pub self_ns: u64,
}

/// Things in order of time that do not overlap.
pub(in crate::timeline) struct Sequence<T> {
    pub items: Vec<T>,
    span_ns: fn(&T) -> Range<i64>,
    levels: Box<[Level]>,
}

impl<T> Sequence<T> {
    fn new(items: Vec<T>, span_ns: fn(&T) -> Range<i64>) -> Self {
        Self { levels: Level::all(items.len(), |at| Mark::of(at as u32, span_ns(&items[at]))), items, span_ns }
    }

    pub fn pieces(&self, projection: &Projection<'_>, visit: impl FnMut(Piece)) {
        let mark = |at: usize| Mark::of(at as u32, (self.span_ns)(&self.items[at]));
        lane::pieces(self.items.len(), mark, &self.levels, projection, visit);
    }

    fn extent_ns(&self) -> Option<Range<i64>> {
        Some((self.span_ns)(self.items.first()?).start..(self.span_ns)(self.items.last()?).end)
    }
}

pub(in crate::timeline) struct TrackIndex {
    pub nesting: Nesting,
    pub foldings: Sequence<Folding>,
    pub instants: Sequence<(i64, NameId)>,
    pub extent_ns: Option<Range<i64>>,
    pub is_shown: bool,
    pub is_idle: bool,
    work_ns: u64,
    is_notable: bool,
}

impl TrackIndex {
    pub(super) fn all(capture: &Capture, waits: &Waits) -> Vec<Self> {
        let mut sums = vec![Vec::new(); capture.tracks.len()];
        for counter in capture.counters.iter().filter(|counter| counter.is_folded_sum(&capture.names)) {
            sums[counter.track].push(&counter.samples[..]);
        }
        capture.tracks.iter().zip(sums).map(|(track, sums)| Self::of(capture, track, &sums, waits)).collect()
    }

    fn of(capture: &Capture, track: &Track, sums_ms: &[&[(i64, f64)]], waits: &Waits) -> Self {
        let (mut work_ns, mut longest_ns, mut start_ns) = (0u64, 0, i64::MAX);
        for slice in track.slices.iter() {
            let own_ns = if waits.includes(&slice) { 0 } else { slice.self_ns };
            (work_ns, longest_ns) = (work_ns.saturating_add(own_ns), longest_ns.max(own_ns));
            start_ns = start_ns.min(slice.start_ns);
        }
        let folded_ns = track.folded.iter().filter(|folded| !folded.is_wait).map(|folded| folded.totals.self_ns);
        let summed_ns = sums_ms.iter().copied().flatten().map(|(_, ms)| (ms * 1e6) as u64);
        let work_ns = folded_ns.chain(summed_ns).fold(work_ns, u64::saturating_add);

        let foldings = Sequence::new(foldings(capture, track, sums_ms), |folding| folding.span_ns.clone());
        let mut instants = track.instants.clone();
        instants.sort_by_key(|&(at_ns, _)| at_ns);
        let instants = Sequence::new(instants, |&(at_ns, _)| at_ns..at_ns);
        let slices_ns = track.slices.iter().next_back().map(|last| start_ns..last.end_ns);
        let extent_ns = hull([slices_ns, foldings.extent_ns(), instants.extent_ns()].into_iter().flatten());
        let has_loss = track.lost_before_ns.or(track.lost_after_ns).is_some();
        Self {
            nesting: Nesting::of(&track.slices),
            is_shown: extent_ns.is_some() || has_loss,
            is_idle: false,
            is_notable: has_loss || longest_ns >= NOTABLE_NS,
            foldings,
            instants,
            extent_ns,
            work_ns,
        }
    }

    pub(super) fn does_little_in(&self, whole_ns: &Range<i64>) -> bool {
        !self.is_notable && self.work_ns < length_ns(whole_ns) / IDLE_PART
    }
}

fn foldings(capture: &Capture, track: &Track, sums_ms: &[&[(i64, f64)]]) -> Vec<Folding> {
    let frame_ns = |at_ns: i64| {
        capture.frames.at(at_ns).map_or(at_ns..at_ns.saturating_add(1), |frame| capture.frames.bounds_ns(frame))
    };
    let ours = track.folded.iter().map(|folded| Folding {
        span_ns: match folded.until_ns.filter(|&until_ns| until_ns > folded.at_ns) {
            Some(until_ns) => folded.at_ns..until_ns,
            None => frame_ns(folded.at_ns),
        },
        count: Some(folded.totals.count),
        self_ns: folded.totals.self_ns,
    });
    let theirs = sums_ms.iter().copied().flatten().filter(|&&(_, ms)| ms > 0.0);
    let theirs =
        theirs.map(|&(at_ns, ms)| Folding { span_ns: frame_ns(at_ns), count: None, self_ns: (ms * 1e6) as u64 });
    let mut all = Vec::from_iter(ours.chain(theirs));
    all.sort_by_key(|folding| folding.span_ns.start);
    all.dedup_by(|next, kept| {
        let overlaps = next.span_ns.start < kept.span_ns.end;
        if overlaps {
            kept.span_ns.end = kept.span_ns.end.max(next.span_ns.end);
            kept.count = kept.count.zip(next.count).map(|(a, b)| a.saturating_add(b));
            kept.self_ns = kept.self_ns.saturating_add(next.self_ns);
        }
        overlaps
    });
    all.shrink_to_fit();
    all
}
