//! Frames, from `present` instants or from the event that the user names.

use std::cmp::Reverse;
use std::hash::Hash;

use indexmap::IndexMap;

use crate::read::Problem;
use crate::{Capture, Frames, Warning};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Present {
    pub at_ns: i64,
    pub number: Option<u64>,
    pub track: u32,
}

#[derive(Default)]
pub(super) struct FrameMarks {
    pub presents: Vec<Present>,
    /// The name that the user gave, and the events that have it.
    pub marker: Option<String>,
    pub marked: Vec<Present>,
    pub end_ns: Option<i64>,
    /// Whether the last present ends the window.
    pub last_closes: bool,
}

impl FrameMarks {
    /// Gives the capture its frames, and returns whether no last frame is missing.
    pub fn finish(mut self, capture: &mut Capture) -> Result<bool, Problem> {
        let tracks = &capture.tracks;
        let ignored = match self.marker {
            Some(marker) if self.marked.is_empty() => return Err(Problem::UnknownMarker(marker)),
            Some(_) => {
                (self.presents, self.end_ns, self.last_closes) = (self.marked, None, true);
                // The recorder's figures are about other frames.
                capture.gpu_settled = None;
                keep_commonest(&mut self.presents, |present| present.track)
            }
            None => keep_commonest(&mut self.presents, |present| &tracks[present.track as usize].process_id),
        };
        capture.warnings.extend((ignored > 0).then_some(Warning::OtherMarkers(ignored)));

        let mut presents = self.presents;
        presents.sort_unstable();
        let numbers = presents.array_windows().filter_map(|[present, next]| present.number.zip(next.number));
        let gaps = numbers.filter(|&(number, next)| next.wrapping_sub(number) != 1).count() as u64;
        capture.warnings.extend((gaps > 0).then_some(Warning::PresentGaps(gaps)));

        let starts = presents.iter().map(|present| present.at_ns);
        let starts = starts.filter(|&at_ns| self.end_ns.is_none_or(|end_ns| at_ns < end_ns));
        capture.frames = Frames {
            boundaries_ns: starts.chain(self.end_ns).collect(),
            first_present: presents.first().and_then(|present| present.number).unwrap_or(0),
            numbers: presents.iter().map_while(|present| present.number.filter(|_| gaps > 0)).collect(),
            tracks: presents.iter().map(|present| present.track).collect(),
        };
        Ok(self.end_ns.is_some() || self.last_closes || presents.is_empty())
    }
}

/// One source ends frames: keeps the presents of the one that has most, and counts the others.
fn keep_commonest<K: Hash + Eq>(presents: &mut Vec<Present>, source: impl Fn(&Present) -> K) -> usize {
    let mut counts: IndexMap<K, usize, foldhash::fast::RandomState> = IndexMap::default();
    presents.iter().for_each(|present| *counts.entry(source(present)).or_default() += 1);
    let Some((commonest, count)) = counts.into_iter().min_by_key(|&(_, count)| Reverse(count)) else { return 0 };
    let ignored = presents.len() - count;
    presents.retain(|present| source(present) == commonest);
    ignored
}
