//! Puts one track's slices in order as they arrive.

use crate::{NameId, Slice, Track};

/// A `B` or an `E` event.
#[derive(Clone, Copy)]
pub(super) enum Edge {
    Begin { name: NameId, is_wait: bool, arguments: u32 },
    End,
}

/// `B` and `E` events that found no partner.
#[derive(Default)]
pub(super) struct Unpaired {
    pub begins: u64,
    pub ends: u64,
}

#[derive(Default)]
pub(super) struct TrackBuilder {
    pub track: Track,
    /// Paired at the end, since they may come in any order.
    pub edges: Vec<(i64, Edge)>,
    /// Whether the lost events are the oldest.
    pub was_overwritten: bool,
    pub has_raised_threshold: bool,
    /// Slices that may yet be followed by children, outermost first.
    open: Vec<Slice>,
}

impl TrackBuilder {
    /// Adds a slice from a producer that may write a parent before its children. Holding each slice back until one
    /// ends later turns start order into end order, so that neither order needs sorting.
    #[inline(always)]
    pub fn add(&mut self, slice: &Slice) {
        while let Some(last) = self.open.last()
            && last.order() < slice.order()
        {
            self.track.slices.push(last);
            self.open.pop();
        }
        self.open.push(*slice);
    }

    pub fn finish(mut self, unpaired: &mut Unpaired) -> Track {
        let slices = &mut self.track.slices;
        self.open.iter().rev().for_each(|slice| slices.push(slice));

        self.edges.sort_by_key(|&(at_ns, _)| at_ns);
        let mut begun = Vec::new();
        for (at_ns, edge) in self.edges {
            if let Edge::Begin { name, is_wait, arguments } = edge {
                begun.push((at_ns, name, is_wait, arguments));
            } else if let Some((start_ns, name, is_wait, arguments)) = begun.pop() {
                let self_ns = Slice::IMPLIED_SELF;
                slices.push(&Slice { name, start_ns, end_ns: at_ns, self_ns, is_wait, arguments, ..Slice::default() });
            } else {
                unpaired.ends += 1;
            }
        }
        unpaired.begins += begun.len() as u64;

        slices.settle();
        self.track.folded.sort_by_key(|folded| folded.at_ns);
        if self.was_overwritten && self.track.lost_before_ns.is_none() {
            self.track.lost_before_ns = Some(slices.iter().next().map_or(i64::MAX, |oldest| oldest.end_ns));
        }
        self.track
    }
}
