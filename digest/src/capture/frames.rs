//! The frames of a capture.

use std::ops::Range;

/// Whole frames, each running from one boundary to the next. They are indexed from 0.
#[derive(Clone, Debug, Default)]
pub struct Frames {
    /// Ascending: every frame's start, then the last one's end.
    pub(crate) boundaries_ns: Vec<i64>,
    /// The program's own number for the first frame.
    pub first_present: u64,
    /// Each boundary's number; empty if they count up from the first.
    pub(crate) numbers: Vec<u64>,
    /// The track that marked each boundary, as far as that is known.
    pub(crate) tracks: Vec<u32>,
}

impl Frames {
    /// Frames of these lengths, the first starting at 0.
    pub(crate) fn from_lengths(lengths_ns: impl IntoIterator<Item = u64>) -> Self {
        let ends = lengths_ns.into_iter().scan(0i64, |end, length| {
            *end = end.saturating_add_unsigned(length);
            Some(*end)
        });
        Self { boundaries_ns: std::iter::once(0).chain(ends).collect(), ..Self::default() }
    }

    /// Some frames, which must exist.
    pub(crate) fn part(&self, frames: Range<usize>) -> Self {
        let boundaries = frames.start..=frames.end;
        Self {
            boundaries_ns: self.boundaries_ns[boundaries.clone()].to_vec(),
            first_present: self.present(frames.start),
            numbers: boundaries.clone().map_while(|index| self.numbers.get(index).copied()).collect(),
            tracks: boundaries.map_while(|index| self.tracks.get(index).or(self.tracks.last()).copied()).collect(),
        }
    }

    /// The program's own number for a frame.
    pub fn present(&self, frame: usize) -> u64 {
        self.numbers.get(frame).copied().unwrap_or(self.first_present.wrapping_add(frame as u64))
    }

    /// The index of the track that ended a frame.
    pub fn ended_on(&self, frame: usize) -> Option<usize> {
        self.tracks.get(frame + 1).or(self.tracks.last()).map(|&track| track as usize)
    }

    /// One frame's start and end. The frame must exist.
    pub fn bounds_ns(&self, frame: usize) -> Range<i64> {
        self.boundaries_ns[frame]..self.boundaries_ns[frame + 1]
    }

    /// How many there are.
    pub fn count(&self) -> usize {
        self.boundaries_ns.len().saturating_sub(1)
    }

    /// Each frame's time.
    pub fn lengths_ns(&self) -> impl Iterator<Item = u64> {
        self.boundaries_ns.array_windows().map(|[start, end]| end.abs_diff(*start))
    }

    /// The time that some frames cover, or `None` if there are none or not all of them exist.
    pub fn span_ns(&self, frames: Range<usize>) -> Option<Range<i64>> {
        let (&start, &end) = (self.boundaries_ns.get(frames.start)?, self.boundaries_ns.get(frames.end)?);
        (!frames.is_empty()).then_some(start..end)
    }

    /// The frame that a span ending at this time belongs to. One that ends on a boundary belongs to the frame before.
    pub fn of_end(&self, end_ns: i64) -> Option<usize> {
        let frame = self.boundaries_ns.partition_point(|&boundary| boundary < end_ns).checked_sub(1)?;
        (frame < self.count()).then_some(frame)
    }

    /// The frame that is running at this time. A boundary belongs to the frame that it starts.
    pub fn at(&self, at_ns: i64) -> Option<usize> {
        self.of_end(at_ns.saturating_add(1))
    }

    /// The frames that lie wholly between two times.
    pub fn between(&self, from_ns: i64, to_ns: i64) -> Range<usize> {
        let first = self.boundaries_ns.partition_point(|&boundary| boundary < from_ns);
        first..self.boundaries_ns.partition_point(|&boundary| boundary <= to_ns).saturating_sub(1).max(first)
    }
}
