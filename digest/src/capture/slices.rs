//! The slices of one track, in columns.

use std::cmp::Reverse;
use std::ops::Range;

use frametrace_format::EndedBy;

use crate::NameId;

/// One timed region: a row of [`Slices`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Slice {
    /// The span's name.
    pub name: NameId,
    /// When it began, on the file's clock.
    pub start_ns: i64,
    /// When it ended; never before it began.
    pub end_ns: i64,
    /// Its length less its children's, folded or not.
    pub self_ns: u64,
    /// The GPU batch that it is or that it submitted; 0 for none.
    pub batch: u64,
    /// Whether it was declared a wait.
    pub is_wait: bool,
    /// What ended the wait. A thread is given by its `tid`.
    pub ended_by: Option<EndedBy>,
    /// Which of the capture's kept argument texts is its own; 0 for none.
    pub(crate) arguments: u32,
}

impl Slice {
    /// Stands for a self time that the nesting will give, while a track is being read.
    pub(crate) const IMPLIED_SELF: u64 = u64::MAX;

    /// Its whole length.
    pub fn duration_ns(&self) -> u64 {
        self.end_ns.abs_diff(self.start_ns)
    }

    pub(crate) fn order(&self) -> (i64, Reverse<i64>) {
        (self.end_ns, Reverse(self.start_ns))
    }
}

/// A track's slices in the order in which they ended, a child before its parent.
#[derive(Debug, Default)]
pub struct Slices {
    name: Vec<NameId>,
    start_ns: Vec<i64>,
    end_ns: Vec<i64>,
    self_ns: Vec<u64>,
    batch: Sparse<u64>,
    is_wait: Sparse<bool>,
    ended_by: Sparse<Option<EndedBy>>,
    arguments: Sparse<u32>,
    /// 0, which no parent can be, for none.
    parent: Vec<u32>,
    folded_children_ns: Sparse<u64>,
}

impl Slices {
    /// How many there are.
    pub fn count(&self) -> usize {
        self.name.len()
    }

    /// All of them, in order.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Slice> + ExactSizeIterator {
        self.rows(0..self.count())
    }

    /// Those that end after the span's start and by its end.
    pub fn ending_in(&self, span_ns: Range<i64>) -> impl DoubleEndedIterator<Item = Slice> + ExactSizeIterator {
        self.rows(self.ended_by(span_ns.start)..self.ended_by(span_ns.end))
    }

    /// Those that take up some of the span, or are empty and inside it.
    pub fn overlapping(&self, span_ns: Range<i64>) -> impl Iterator<Item = Slice> {
        self.ending_in(span_ns.clone()).chain(self.around(span_ns.end).map(|index| self.get(index)))
    }

    /// The indices of those that are open at this time.
    fn around(&self, at_ns: i64) -> impl Iterator<Item = usize> {
        let next = Some(self.ended_by(at_ns)).filter(|&index| index < self.count());
        std::iter::successors(next, |&index| self.parent(index)).filter(move |&index| self.start_ns[index] < at_ns)
    }

    /// Those that overlap a span, with their self times as they are.
    pub(crate) fn part(&self, span_ns: Range<i64>) -> Self {
        let (mut part, mut folded_children_ns) = (Self::default(), Sparse::default());
        for index in (self.ended_by(span_ns.start)..self.ended_by(span_ns.end)).chain(self.around(span_ns.end)) {
            folded_children_ns.set_last(part.count(), self.folded_children_ns(index));
            part.push(&Slice { arguments: 0, ..self.get(index) });
        }
        part.imply_self_times();
        // Children that lie outside the span would pass for folded ones.
        Self { folded_children_ns, ..part }
    }

    /// How many have ended by this time, which is the index of the next to end.
    pub fn ended_by(&self, at_ns: i64) -> usize {
        self.end_ns.partition_point(|&end| end <= at_ns)
    }

    /// The index of the first to end of the slices that contain this one.
    pub fn parent(&self, index: usize) -> Option<usize> {
        Some(self.parent[index] as usize).filter(|&parent| parent > 0)
    }

    /// One slice's start and end.
    #[inline]
    pub fn span_ns(&self, index: usize) -> Range<i64> {
        self.start_ns[index]..self.end_ns[index]
    }

    /// The time in this slice that belongs to children that were folded.
    pub fn folded_children_ns(&self, index: usize) -> u64 {
        self.folded_children_ns.get(index)
    }

    fn rows(&self, indices: Range<usize>) -> impl DoubleEndedIterator<Item = Slice> + ExactSizeIterator {
        indices.map(
            #[inline(always)]
            |index| self.get(index),
        )
    }

    /// The slice at an index below [`Self::count`].
    #[inline(always)]
    pub fn get(&self, index: usize) -> Slice {
        Slice {
            name: self.name[index],
            start_ns: self.start_ns[index],
            end_ns: self.end_ns[index],
            self_ns: self.self_ns[index],
            batch: self.batch.get(index),
            is_wait: self.is_wait.get(index),
            ended_by: self.ended_by.get(index),
            arguments: self.arguments.get(index),
        }
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, slice: &Slice) {
        let index = self.count();
        self.name.push(slice.name);
        self.start_ns.push(slice.start_ns);
        self.end_ns.push(slice.end_ns);
        self.self_ns.push(slice.self_ns);
        self.batch.set_last(index, slice.batch);
        self.is_wait.set_last(index, slice.is_wait);
        self.ended_by.set_last(index, slice.ended_by);
        self.arguments.set_last(index, slice.arguments);
    }

    pub(super) fn names_mut(&mut self) -> &mut [NameId] {
        &mut self.name
    }

    /// Puts the rows in order and works out the implied self times. Of rows with equal times, the earlier is the child.
    pub(crate) fn settle(&mut self) {
        let keys = || self.end_ns.iter().zip(&self.start_ns).map(|(&end, &start)| (end, Reverse(start)));
        if !keys().is_sorted() {
            let mut order: Vec<(_, u32)> = keys().zip(0..).collect();
            order.sort_unstable();
            self.reorder(&order.into_iter().map(|(_, index)| index).collect::<Vec<_>>());
        }
        self.imply_self_times();
    }

    fn reorder(&mut self, order: &[u32]) {
        fn gather<T: Copy + Default>(column: &mut Vec<T>, order: &[u32]) {
            if !column.is_empty() {
                *column = order.iter().map(|&index| column.get(index as usize).copied().unwrap_or_default()).collect();
            }
        }
        gather(&mut self.name, order);
        gather(&mut self.start_ns, order);
        gather(&mut self.end_ns, order);
        gather(&mut self.self_ns, order);
        gather(&mut self.batch.0, order);
        gather(&mut self.is_wait.0, order);
        gather(&mut self.ended_by.0, order);
        gather(&mut self.arguments.0, order);
    }

    /// A slice's parent is the first to end of those that contain it, as [`frametrace_format::Nesting`] assumes.
    fn imply_self_times(&mut self) {
        self.parent = vec![0; self.count()];
        let mut orphans: Vec<u32> = Vec::new();
        for (index, (&start, &end)) in self.start_ns.iter().zip(&self.end_ns).enumerate() {
            let (mut own_ns, mut covered_from) = (end.abs_diff(start), end);
            while let Some(child) = orphans.pop_if(|child| self.start_ns[*child as usize] >= start) {
                let (child_start, child_end) = (self.start_ns[child as usize], self.end_ns[child as usize]);
                self.parent[child as usize] = index as u32;
                own_ns = own_ns.saturating_sub(child_end.min(covered_from).abs_diff(child_start));
                covered_from = child_start;
            }
            match &mut self.self_ns[index] {
                self_ns @ &mut Slice::IMPLIED_SELF => *self_ns = own_ns,
                self_ns => self.folded_children_ns.set_last(index, own_ns.saturating_sub(*self_ns)),
            }
            orphans.push(index as u32);
        }
    }
}

/// A column that many traces never use: it ends at its last value that is not the default.
#[derive(Debug, Default)]
struct Sparse<T>(Vec<T>);

impl<T: Copy + Default + PartialEq> Sparse<T> {
    fn get(&self, index: usize) -> T {
        self.0.get(index).copied().unwrap_or_default()
    }

    #[inline]
    fn set_last(&mut self, index: usize, value: T) {
        if value != T::default() {
            if self.0.len() < index {
                self.0.resize(index, T::default());
            }
            self.0.push(value);
        }
    }
}
