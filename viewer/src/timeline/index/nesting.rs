//! Sorts a track's slices into lanes, each child below its parent.

use std::ops::Range;

use trace_digest::Slices;

use super::lane::{self, Level, Mark, Piece};
use crate::timeline::camera::Projection;

/// Where slices cross, so many lanes are tried before one gets a new lane.
const LANES_TRIED: usize = 64;

/// Takes 4 bytes a slice, and at most 4 more for the levels.
#[derive(Default)]
pub(in crate::timeline) struct Nesting {
    /// The slices' indices, by lane and then by time.
    indices: Vec<u32>,
    /// Where each lane ends in them.
    ends: Vec<u32>,
    /// For the lanes that have any, in order.
    levels: Vec<(usize, Box<[Level]>)>,
}

impl Nesting {
    pub fn of(slices: &Slices) -> Self {
        let mut lanes = vec![0u32; slices.count()];
        let (mut free_until_ns, mut ends) = (Vec::<i64>::new(), Vec::<u32>::new());
        for (index, slice) in slices.iter().enumerate().rev() {
            let least = slices.parent(index).map_or(0, |parent| lanes[parent] as usize + 1);
            let free = (least..ends.len()).take(LANES_TRIED).find(|&lane| slice.end_ns <= free_until_ns[lane]);
            let lane = free.unwrap_or_else(|| {
                free_until_ns.push(0);
                ends.push(0);
                ends.len() - 1
            });
            (lanes[index], free_until_ns[lane]) = (lane as u32, slice.start_ns);
            ends[lane] += 1;
        }
        // Each count becomes its lane's start, and then its end as the lane is filled.
        ends.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        let mut indices = vec![0; slices.count()];
        for (lane, index) in lanes.into_iter().zip(0..) {
            indices[ends[lane as usize] as usize] = index;
            ends[lane as usize] += 1;
        }
        let mut nesting = Self { indices, ends, levels: Vec::new() };
        let levels = (0..nesting.lanes()).map(|lane| {
            let own = nesting.lane(lane);
            (lane, Level::all(own.len(), |place| mark(slices, own[place])))
        });
        nesting.levels = levels.filter(|(_, levels)| !levels.is_empty()).collect();
        nesting
    }

    pub fn lanes(&self) -> usize {
        self.ends.len()
    }

    fn lane(&self, lane: usize) -> &[u32] {
        &self.indices[lane.checked_sub(1).map_or(0, |above| self.ends[above] as usize)..self.ends[lane] as usize]
    }

    /// The lane of a slice, if it is one of these.
    pub fn lane_of(&self, index: usize, mut among: Range<usize>) -> Option<usize> {
        among.find(|&lane| self.lane(lane).binary_search(&(index as u32)).is_ok())
    }

    /// How many of a lane's slices have an index in a range.
    pub fn count_among(&self, lane: usize, indices: &Range<usize>) -> usize {
        let before = |limit: usize| self.lane(lane).partition_point(|&index| (index as usize) < limit);
        before(indices.end) - before(indices.start)
    }

    pub fn pieces(&self, slices: &Slices, lane: usize, projection: &Projection<'_>, visit: impl FnMut(Piece)) {
        let levels =
            self.levels.binary_search_by_key(&lane, |&(lane, _)| lane).map_or(&[][..], |at| &self.levels[at].1);
        let own = self.lane(lane);
        lane::pieces(own.len(), |place| mark(slices, own[place]), levels, projection, visit);
    }
}

#[inline]
fn mark(slices: &Slices, index: u32) -> Mark {
    Mark::of(index, slices.span_ns(index as usize))
}
