//! When each track has spans, so that a look at one moment costs nothing for the threads that were idle then.

use std::ops::Range;

use super::Capture;

/// Stretches of time in which a track has spans, sorted by their starts. They form an interval tree, in which the middle
/// of any part is the root of that part.
#[derive(Debug)]
pub(crate) struct Presence(Vec<Stretch>);

#[derive(Debug)]
struct Stretch {
    start_ns: i64,
    end_ns: i64,
    /// Of all in the part whose root this is.
    latest_end_ns: i64,
    track: usize,
}

impl Capture {
    /// The rising indices of the tracks that have a span, written or folded, in or on the edge of this time, and perhaps of
    /// some that have one within a frame of it.
    pub(crate) fn tracks_near(&self, span_ns: &Range<i64>) -> Vec<usize> {
        let mut tracks = Vec::new();
        find(&self.presence.get_or_init(|| Presence::of(self)).0, span_ns, &mut tracks);
        tracks.sort_unstable();
        tracks.dedup();
        tracks
    }
}

impl Presence {
    fn of(capture: &Capture) -> Self {
        let count = capture.frames.count();
        let frame_ns = capture.frames.span_ns(0..count).map_or(0, |all| all.end.abs_diff(all.start) / count as u64);
        let mut all = Vec::new();
        for (index, track) in capture.tracks.iter().enumerate() {
            let written = track.slices.iter().map(|slice| (slice.start_ns, slice.end_ns));
            let folded = track.folded.iter().map(|it| (it.at_ns, it.until_ns.unwrap_or(it.at_ns).max(it.at_ns)));
            let stretch = |(start_ns, end_ns)| Stretch { start_ns, end_ns, latest_end_ns: end_ns, track: index };
            all.extend(joined(written, frame_ns).into_iter().chain(joined(folded, frame_ns)).map(stretch));
        }
        all.sort_unstable_by_key(|stretch| stretch.start_ns);
        note_latest_ends(&mut all);
        Self(all)
    }
}

/// Starts and ends that come roughly in order, with those made one that are at most `gap_ns` apart.
fn joined(spans_ns: impl Iterator<Item = (i64, i64)>, gap_ns: u64) -> Vec<(i64, i64)> {
    let mut joined: Vec<(i64, i64)> = Vec::new();
    for (mut start_ns, mut end_ns) in spans_ns {
        while let Some(last) = joined.pop_if(|last| last.1.saturating_add_unsigned(gap_ns) >= start_ns) {
            (start_ns, end_ns) = (start_ns.min(last.0), end_ns.max(last.1));
        }
        joined.push((start_ns, end_ns));
    }
    joined
}

fn note_latest_ends(part: &mut [Stretch]) -> i64 {
    let (earlier, [root, later @ ..]) = part.split_at_mut(part.len() / 2) else { return i64::MIN };
    root.latest_end_ns = root.end_ns.max(note_latest_ends(earlier)).max(note_latest_ends(later));
    root.latest_end_ns
}

fn find(part: &[Stretch], span_ns: &Range<i64>, tracks: &mut Vec<usize>) {
    if let (earlier, [root, later @ ..]) = part.split_at(part.len() / 2)
        && root.latest_end_ns >= span_ns.start
    {
        find(earlier, span_ns, tracks);
        if root.start_ns <= span_ns.end {
            tracks.extend((root.end_ns >= span_ns.start).then_some(root.track));
            find(later, span_ns, tracks);
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use crate::{Capture, Frames, Slice, Track};

    proptest! {
        #[test]
        fn every_track_with_a_span_is_found_and_none_that_is_far(
            tracks in vec(vec((0..1000i64, 0..60i64), 0..6), 0..40),
            (from_ns, length_ns) in (0..1000i64, 0..60i64),
        ) {
            let track = |spans: &Vec<(i64, i64)>| {
                let mut track = Track::default();
                for &(start_ns, ns) in spans {
                    track.slices.push(&Slice { start_ns, end_ns: start_ns + ns, ..Slice::default() });
                }
                track.slices.settle();
                track
            };
            let frames = Frames::from_lengths([10; 100]);
            let capture = Capture { tracks: tracks.iter().map(track).collect(), frames, ..Capture::default() };
            let found = capture.tracks_near(&(from_ns..from_ns + length_ns));
            for (index, spans) in tracks.iter().enumerate() {
                let distance = |&(start_ns, ns): &(i64, i64)| (start_ns - from_ns - length_ns).max(from_ns - start_ns - ns);
                let nearest_ns = spans.iter().map(distance).min().unwrap_or(i64::MAX);
                let is_right = if found.contains(&index) { nearest_ns <= 10 } else { nearest_ns > 0 };
                prop_assert!(is_right);
            }
        }
    }
}
