//! The axis that both sides share. Each frame has a slot on it, as long as the longer of the two sides' frames.

use std::cell::Cell;
use std::ops::Range;

use trace_digest::Frames;

/// Where the slots are.
pub(super) struct Axis {
    /// Each slot's start, from 0, then the last one's end.
    pub slots_ns: Vec<i64>,
    /// All that there is to see.
    pub extent_ns: Range<i64>,
}

/// One side's clock.
pub(super) struct Clock {
    /// Each frame's start, then the last one's end. Without frames, the first event's time.
    pub boundaries_ns: Vec<i64>,
    /// From its first event to its last.
    pub extent_ns: Range<i64>,
}

impl Clock {
    pub fn new(frames: &Frames, events_ns: Option<Range<i64>>) -> Self {
        let whole = frames.span_ns(0..frames.count());
        let mut boundaries_ns = Vec::from_iter((0..frames.count()).map(|frame| frames.bounds_ns(frame).start));
        boundaries_ns.push(whole.as_ref().map(|all| all.end).or(events_ns.as_ref().map(|all| all.start)).unwrap_or(0));
        Self { boundaries_ns, extent_ns: hull(whole.into_iter().chain(events_ns)).unwrap_or(0..0) }
    }
}

impl Axis {
    pub fn of(clocks: &[&Clock]) -> Self {
        let mut slots_ns = vec![0i64];
        let length_ns = |clock: &Clock, frame: usize| {
            Some(clock.boundaries_ns.get(frame + 1)?.saturating_sub(clock.boundaries_ns[frame]))
        };
        while let Some(ns) = clocks.iter().filter_map(|clock| length_ns(clock, slots_ns.len() - 1)).max() {
            slots_ns.push(slots_ns[slots_ns.len() - 1].saturating_add(ns));
        }
        let mut axis = Self { slots_ns, extent_ns: 0..0 };
        let extents = clocks.iter().map(|clock| Alignment::new(&axis, clock).span(&clock.extent_ns));
        axis.extent_ns = hull(extents).unwrap_or(0..0);
        axis
    }

    pub fn frames(&self) -> usize {
        self.slots_ns.len() - 1
    }

    /// The frames must exist.
    pub fn span_ns(&self, frames: &Range<usize>) -> Range<i64> {
        self.slots_ns[frames.start]..self.slots_ns[frames.end]
    }

    /// The frames whose slots take up some of a span.
    pub fn frames_in(&self, span_ns: &Range<i64>) -> Range<usize> {
        let first = self.slots_ns[1..].partition_point(|&end| end <= span_ns.start);
        first..self.slots_ns[..self.frames()].partition_point(|&start| start < span_ns.end).max(first)
    }
}

/// Converts between one side's clock and the axis. It is quickest for times that rise.
pub(super) struct Alignment<'a> {
    slots_ns: &'a [i64],
    boundaries_ns: &'a [i64],
    latest: Cell<usize>,
}

impl<'a> Alignment<'a> {
    pub fn new(axis: &'a Axis, clock: &'a Clock) -> Self {
        let boundaries_ns = &clock.boundaries_ns[..];
        Self { slots_ns: &axis.slots_ns[..boundaries_ns.len()], boundaries_ns, latest: Cell::new(0) }
    }

    /// The last of some edges that a time has reached, or else the first.
    #[inline]
    fn reached(&self, edges_ns: &[i64], at_ns: i64) -> usize {
        let from = Some(self.latest.get()).filter(|&latest| edges_ns[latest] <= at_ns).unwrap_or(0);
        self.latest.set(gallop(from + 1..edges_ns.len(), |next| edges_ns[next] <= at_ns) - 1);
        self.latest.get()
    }

    #[inline]
    fn in_frame(&self, frame: usize, at_ns: i64) -> i64 {
        self.slots_ns[frame].saturating_add(at_ns.saturating_sub(self.boundaries_ns[frame]))
    }

    /// A boundary is the start of the frame after it.
    #[inline]
    pub fn start(&self, at_ns: i64) -> i64 {
        self.in_frame(self.reached(self.boundaries_ns, at_ns), at_ns)
    }

    /// A boundary is the end of the frame before it.
    #[inline]
    pub fn end(&self, at_ns: i64) -> i64 {
        self.in_frame(self.reached(self.boundaries_ns, at_ns.saturating_sub(1)), at_ns)
    }

    #[inline]
    pub fn span(&self, span_ns: &Range<i64>) -> Range<i64> {
        let start = self.start(span_ns.start);
        start..self.end(span_ns.end).max(start)
    }

    /// The side's clock stands still in the part of a slot that its frame does not fill.
    pub fn time(&self, axis_ns: i64) -> i64 {
        let frame = self.reached(self.slots_ns, axis_ns);
        let at_ns = self.boundaries_ns[frame].saturating_add(axis_ns.saturating_sub(self.slots_ns[frame]));
        self.boundaries_ns.get(frame + 1).map_or(at_ns, |&end_ns| at_ns.min(end_ns))
    }
}

/// The first index that is not before some point. Its cost grows with the logarithm of the distance covered.
#[inline]
pub(super) fn gallop(among: Range<usize>, is_before: impl Fn(usize) -> bool) -> usize {
    let (mut low, mut step) = (among.start, 1);
    while low + step <= among.end && is_before(low + step - 1) {
        (low, step) = (low + step, 2 * step);
    }
    let mut high = (low + step - 1).min(among.end);
    while low < high {
        let middle = low.midpoint(high);
        if is_before(middle) { low = middle + 1 } else { high = middle }
    }
    low
}

/// The least span that holds all of these.
pub(super) fn hull(spans: impl Iterator<Item = Range<i64>>) -> Option<Range<i64>> {
    spans.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
}

pub(super) fn length_ns(span: &Range<i64>) -> u64 {
    span.end.abs_diff(span.start)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_frame_starts_alike_on_both_sides_and_keeps_its_length() {
        let base = Clock { boundaries_ns: vec![1000, 1010, 1040, 1050], extent_ns: 995..1050 };
        let change = Clock { boundaries_ns: vec![0, 20, 25], extent_ns: 0..27 };
        let axis = Axis::of(&[&base, &change]);
        assert_eq!((&axis.slots_ns[..], axis.extent_ns.clone()), (&[0, 20, 50, 60][..], -5..60));
        let [base, change] = [&base, &change].map(|clock| Alignment::new(&axis, clock));
        assert_eq!(
            [base.span(&(1010..1040)), change.span(&(20..25)), base.span(&(1000..1010))],
            [20..50, 20..25, 0..10]
        );
        assert_eq!([15, 21, -5, 9].map(|ns| base.time(ns)), [1010, 1011, 995, 1009]);
        assert_eq!([20..21, 19..51, 60..70].map(|span| axis.frames_in(&span)), [1..2, 0..3, 3..3]);
    }

    #[test]
    fn galloping_finds_what_a_scan_does() {
        for (from, point) in (0..20).flat_map(|from| (0..25).map(move |point| (from, point))) {
            assert_eq!(gallop(from..20, |index| index < point), point.clamp(from, 20));
        }
    }
}
