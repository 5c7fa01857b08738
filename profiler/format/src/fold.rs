//! Folding: spans that are added up in place of being written, and the self times that must then be spelt out.

use std::ops::{AddAssign, Sub};

/// The sum of some spans of one name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    /// How many spans.
    pub count: u64,
    /// Their lengths.
    pub total_ns: u64,
    /// Their lengths less their children's.
    pub self_ns: u64,
}

impl Totals {
    /// The totals of a single span.
    pub fn of_span(total_ns: u64, self_ns: u64) -> Self {
        Self { count: 1, total_ns, self_ns }
    }
}

impl AddAssign for Totals {
    fn add_assign(&mut self, other: Self) {
        self.count = self.count.saturating_add(other.count);
        self.total_ns = self.total_ns.saturating_add(other.total_ns);
        self.self_ns = self.self_ns.saturating_add(other.self_ns);
    }
}

impl Sub for Totals {
    type Output = Self;

    fn sub(self, earlier: Self) -> Self {
        Self {
            count: self.count.saturating_sub(earlier.count),
            total_ns: self.total_ns.saturating_sub(earlier.total_ns),
            self_ns: self.self_ns.saturating_sub(earlier.self_ns),
        }
    }
}

/// Follows the slices written to one track, in the order in which they ended, to tell which of them need their
/// self time written: those for which a reader would get another figure from the nesting.
#[derive(Debug, Default)]
pub struct Nesting {
    /// Start and end of the written slices that have no written parent yet.
    orphans: Vec<(i64, i64)>,
    /// The end of the last orphan that was let go of, to bound memory.
    forgotten_until_ns: Option<i64>,
}

impl Nesting {
    const MAX_ORPHANS: usize = 4096;

    /// Notes a written slice, and returns its self time if that has to be written too.
    pub fn explicit_self_ns(&mut self, start_ns: i64, duration_ns: u64, self_ns: u64) -> Option<u64> {
        // Readers may differ over slices that overlap without nesting, so those never imply a self time.
        let (mut children_ns, mut next_start_ns, mut overlaps) = (0, i64::MAX, false);
        while let Some((child_start, child_end)) = self.orphans.pop_if(|(start, _)| *start >= start_ns) {
            children_ns += child_end.abs_diff(child_start);
            overlaps |= child_end > std::mem::replace(&mut next_start_ns, child_start);
        }
        let previous_end = self.orphans.last().map(|&(_, end)| end).or(self.forgotten_until_ns);
        overlaps |= previous_end.is_some_and(|end| end > start_ns);
        let is_implied = !overlaps && children_ns + self_ns == duration_ns;

        if self.orphans.len() == Self::MAX_ORPHANS {
            self.forgotten_until_ns = self.orphans.drain(..Self::MAX_ORPHANS / 2).next_back().map(|(_, end)| end);
        }
        self.orphans.push((start_ns, start_ns.saturating_add_unsigned(duration_ns)));
        (!is_implied).then_some(self_ns)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn self_time_is_written_only_where_a_child_is_missing() {
        let mut nesting = Nesting::default();
        assert_eq!(nesting.explicit_self_ns(10, 20, 20), None);
        assert_eq!(nesting.explicit_self_ns(40, 20, 15), Some(15));
        assert_eq!(nesting.explicit_self_ns(0, 100, 60), None);
    }

    #[test]
    fn a_slice_that_overlaps_its_neighbour_has_its_self_time_written() {
        let mut nesting = Nesting::default();
        nesting.explicit_self_ns(0, 20, 20);
        assert_eq!(nesting.explicit_self_ns(10, 20, 20), Some(20));
        assert_eq!(nesting.explicit_self_ns(0, 100, 60), Some(60));
    }

    #[test]
    fn a_parent_of_forgotten_slices_has_its_self_time_written() {
        let mut nesting = Nesting::default();
        for index in 0..10_000 {
            assert_eq!(nesting.explicit_self_ns(index * 10, 5, 5), None);
        }
        assert!(nesting.orphans.len() <= Nesting::MAX_ORPHANS);
        assert_eq!(nesting.explicit_self_ns(0, 100_000, 50_000), Some(50_000));
    }
}
