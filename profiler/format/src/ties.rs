//! Parts the edges of slices that meet, by less than half a nanosecond.
//!
//! speedscope adds `ts` and `dur` as doubles. Where a slice ends as its parent does, or as the next begins, the sum may
//! come out a little late, and it then leaves slices open for the rest of the trace. Chromium's viewer takes a child
//! that starts with its parent for a neighbour. A reader that rounds to nanoseconds sees no difference.

/// Ends that meet are put off by up to this, the outermost most.
const LATEST_END: i8 = 15;
/// A slice without length lies between those ends and the starts.
const EMPTY: i8 = 16;
/// Starts that meet an end are put off by this range, the innermost most.
const EARLIEST_START: i8 = 17;
const LATEST_START: i8 = 32;
/// Bounds the memory. Only a slice with over half as many children can miss a tie.
const MAX_ORPHANS: usize = 4096;

/// How many hundredths of a nanosecond to put off a slice's edges.
#[derive(Clone, Copy, Debug, Default)]
pub struct Delays {
    pub start: i8,
    pub end: i8,
}

struct Written {
    start_ns: i64,
    end_ns: i64,
    delays: Delays,
}

/// Follows the slices of one track, in the order in which they ended.
#[derive(Default)]
pub struct Ties {
    /// Those that have no parent yet.
    orphans: Vec<Written>,
}

impl Ties {
    /// `may_lead` says that the slice's parent, which is still to come, may well start with it.
    pub fn part(&mut self, start_ns: i64, duration_ns: u64, may_lead: bool) -> Delays {
        if duration_ns == 0 {
            return Delays { start: EMPTY, end: EMPTY };
        }
        let end_ns = start_ns.saturating_add_unsigned(duration_ns);
        let last_child = self.orphans.last().filter(|last| last.end_ns == end_ns);
        let end = last_child.map_or(0, |child| LATEST_END.min(child.delays.end + 1));

        let first_child = std::iter::from_fn(|| self.orphans.pop_if(|orphan| orphan.start_ns >= start_ns)).last();
        let follows_another = self.orphans.last().is_some_and(|previous| previous.end_ns == start_ns);
        let start = match first_child.filter(|child| child.start_ns == start_ns).map(|child| child.delays.start) {
            Some(0) => 0,
            Some(delay) => EARLIEST_START.max(delay - 1),
            None if follows_another || may_lead => LATEST_START,
            None => 0,
        };

        if self.orphans.len() == MAX_ORPHANS {
            self.orphans.drain(..MAX_ORPHANS / 2);
        }
        let delays = Delays { start, end };
        self.orphans.push(Written { start_ns, end_ns, delays });
        delays
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edges_that_meet_come_in_the_order_of_their_nesting() {
        let mut ties = Ties::default();
        let [before, first, empty, last, parent, apart] = [(0, 10), (10, 5), (15, 0), (15, 5), (10, 10), (30, 5)]
            .map(|(start_ns, duration_ns)| ties.part(start_ns, duration_ns, false));
        assert!(before.end < parent.start && parent.start < first.start);
        assert!(first.end < empty.start && empty.end < last.start && last.end < parent.end);
        assert_eq!([before.start, apart.start, apart.end], [0; 3]);

        let [pass, label] = [5, 8].map(|duration_ns| ties.part(40, duration_ns, true));
        assert!(label.start < pass.start);
    }
}
