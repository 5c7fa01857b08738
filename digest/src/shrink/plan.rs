//! Which slices stay, and over which frames the others are added up.

use crate::{Capture, Frames, Slice};

/// Twice as many as a digest lists.
const SLOWEST_FRAMES: usize = 10;
const LENGTH_BITS: u32 = 56;

/// The order in which slices are folded: the shortest first, but those of typical frames, which causes are set against,
/// after all others, and those of the slowest frames and their neighbours last.
pub(super) struct Importance {
    /// By frame; 0 for most.
    tiers: Vec<u8>,
    /// By track and slice.
    ranks: Vec<Vec<u64>>,
}

impl Importance {
    pub fn of(capture: &Capture) -> Self {
        let frames = &capture.frames;
        let mut tiers = vec![0; frames.count()];
        capture.typical_frames().into_iter().for_each(|frame| tiers[frame] = 2);
        let mut slowest = frames.slowest(SLOWEST_FRAMES);
        slowest.reverse();
        for (frame, tier) in slowest.into_iter().zip(3..) {
            let neighbours = frame.saturating_sub(1)..frames.count().min(frame + 2);
            tiers[neighbours].iter_mut().for_each(|other| *other = (*other).max(1));
            tiers[frame] = tier;
        }
        let special: Vec<_> = (0..frames.count())
            .filter(|&frame| tiers[frame] > 0)
            .map(|frame| (frames.bounds_ns(frame), tiers[frame]))
            .collect();
        // A parent outranks its children, since it is no shorter and touches every frame that they do.
        let rank = |slice: Slice| {
            let from_start = &special[special.partition_point(|(bounds, _)| bounds.end <= slice.start_ns)..];
            let touched = from_start.iter().take_while(|(bounds, _)| bounds.start < slice.end_ns);
            let tier = touched.map(|&(_, tier)| tier).max().unwrap_or(0);
            u64::from(tier) << LENGTH_BITS | slice.duration_ns().min((1 << LENGTH_BITS) - 1)
        };
        let ranks = capture.tracks.iter().map(|track| track.slices.iter().map(rank).collect()).collect();
        Self { tiers, ranks }
    }

    pub fn slices(&self) -> usize {
        self.ranks.iter().map(Vec::len).sum()
    }
}

/// One way to write a trace.
pub(super) struct Plan {
    /// By track and slice.
    pub is_kept: Vec<Vec<bool>>,
    /// 0 keeps all but slices. From 1, folded spans and counters are summed up over this many frames, and other events
    /// stay only in the frames that matter.
    pub coarseness: usize,
    /// Where the periods of folding begin, and then where the last ends.
    edges_ns: Vec<i64>,
    is_framed: bool,
    special_frames: Vec<bool>,
}

/// The `ts` and `until` of a `folded` event.
pub(super) type Period = (i64, Option<i64>);

impl Plan {
    pub fn new(capture: &Capture, importance: &Importance, kept: usize, coarseness: usize) -> Self {
        let mut ranks = importance.ranks.concat();
        let folded = ranks.len() - kept;
        let (lowest, mut equals_to_fold) = match folded < ranks.len() {
            true => {
                let (below, &mut lowest, _) = ranks.select_nth_unstable(folded);
                (lowest, below.iter().filter(|&&rank| rank == lowest).count())
            }
            false => (u64::MAX, 0),
        };
        // Of equal ranks the earlier goes, so a child before its parent.
        let mut is_kept = |&rank: &u64| {
            let is_spare = rank == lowest && equals_to_fold > 0;
            equals_to_fold -= usize::from(is_spare);
            rank >= lowest && !is_spare
        };
        let is_kept = importance.ranks.iter().map(|ranks| ranks.iter().map(&mut is_kept).collect()).collect();

        let frames = &capture.frames;
        let special_frames: Vec<_> =
            importance.tiers.iter().map(|&tier| tier > 0 && coarseness < frames.count()).collect();
        let mut is_edge: Vec<_> =
            (0..=frames.count()).map(|frame| frame % coarseness.max(1) == 0 || frame == frames.count()).collect();
        let special = (0..frames.count()).filter(|&frame| special_frames[frame]).map(|frame| frame..frame + 1);
        // Times per frame are over the frames that a track covers, that the GPU has settled, or that make up a block
        // of an in-run A/B, so no period may straddle their ends.
        let covered = capture.tracks.iter().map(|track| track.covered(frames));
        let settled = capture.gpu_settled.map(|settled| 0..frames.count().min(settled.frames as usize));
        let blocks = capture.arm_pairs(&mut Vec::new()).into_iter().flatten().flatten();
        let blocks = blocks.filter(|_| coarseness < frames.count());
        for range in special.chain(covered).chain(settled).chain(blocks).filter(|range| !range.is_empty()) {
            (is_edge[range.start], is_edge[range.end]) = (true, true);
        }
        let is_framed = frames.count() > 0;
        let edges_ns = match is_framed {
            true => {
                frames.boundaries_ns.iter().zip(is_edge).filter_map(|(&ns, is_edge)| is_edge.then_some(ns)).collect()
            }
            false => Some(capture.extent_ns()).into_iter().flat_map(|extent| [extent.start, extent.end]).collect(),
        };
        Self { is_kept, coarseness, edges_ns, is_framed, special_frames }
    }

    /// The period of spans that ended at this time. One that ends on an edge belongs to the period before.
    pub fn period_of_end(&self, end_ns: i64) -> Period {
        let next = if self.is_framed { self.edges_ns.partition_point(|&edge| edge < end_ns) } else { 1 };
        match next.checked_sub(1) {
            Some(period) => (
                self.edges_ns[period],
                self.edges_ns.get(next).copied().filter(|_| self.coarseness > 1 || !self.is_framed),
            ),
            None => (self.edges_ns[0].saturating_sub(1), None),
        }
    }

    /// A count per frame's mean in each period in which that changes.
    pub fn means(&self, frames: &Frames, samples: &[(i64, f64)]) -> Vec<(i64, f64)> {
        let periods = self.edges_ns.array_windows().map(|&[from_ns, to_ns]| (from_ns, frames.between(from_ns, to_ns)));
        let periods = periods.filter(|(_, period)| !period.is_empty());
        let mut means = Vec::from_iter(periods.map(|(at_ns, period)| (at_ns, frames.mean_count(samples, period))));
        means.dedup_by_key(|&mut (_, mean)| mean);
        means
    }

    pub fn keeps_events_of(&self, frame: Option<usize>) -> bool {
        self.coarseness == 0 || frame.is_some_and(|frame| self.special_frames[frame])
    }
}
