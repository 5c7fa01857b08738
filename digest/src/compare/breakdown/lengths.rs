//! How long the spans of one name took, on each side.

use std::collections::BTreeMap;

use foldhash::HashMap;
use frametrace_format::Durations;
use serde_json::value::RawValue;

use super::{Breakdown, Topic, thread_label};
use crate::analyze::roles::Roles;
use crate::{Capture, Track};

/// As the recorder's buckets are: sixteen to each power of two, numbered by a float's exponent and leading bits.
const BUCKET_SHIFT: u32 = f64::MANTISSA_DIGITS - 1 - 4;
const MOST_BINS: u64 = 48;

/// Both sides' histograms, in the same bins.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lengths {
    /// From the shortest length to the longest, each about as many times as long as the one before.
    pub bins: Vec<LengthBin>,
    /// The base's and the change's.
    pub sides: [SideLengths; 2],
}

/// The spans that took from `from_ns` up to, but not, `to_ns`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "the fields are their names")]
pub struct LengthBin {
    pub from_ns: f64,
    pub to_ns: f64,
    pub counts: [u64; 2],
}

/// All runs of one side together.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SideLengths {
    /// How many the histogram holds.
    pub count: u64,
    /// How many more were folded, and have no known length.
    pub left_out: u64,
    /// The middle of the bucket that holds the p50, the p99 and the longest: right to about 3%. Folded spans
    /// are the short ones, so where some are left out, the rest do not tell the p50 or the p99.
    pub ranks_ns: [Option<f64>; 3],
}

#[derive(Default)]
struct Tally {
    buckets: BTreeMap<u64, u64>,
    left_out: u64,
}

impl Tally {
    fn add(&mut self, ns: u64, count: u64) {
        let sum = self.buckets.entry((ns.max(1) as f64).to_bits() >> BUCKET_SHIFT).or_default();
        *sum = sum.saturating_add(count);
    }

    fn summary(&self, topic: &Topic) -> SideLengths {
        let count = self.buckets.values().fold(0, |sum: u64, &count| sum.saturating_add(count));
        let at = |rank: u128| {
            let mut left = ((u128::from(count) * rank / 100) as u64).min(count.saturating_sub(1));
            let holds = |(_, own): &(&u64, &u64)| left.checked_sub(**own).map(|rest| left = rest).is_none();
            self.buckets.iter().find(holds).map_or(0.0, |(&bucket, _)| start_ns(bucket).midpoint(start_ns(bucket + 1)))
        };
        let lacks_short_ones = *topic == Topic::Span && self.left_out > 0;
        let ranks_ns = [50, 99, 100].map(|rank| (count > 0 && (rank == 100 || !lacks_short_ones)).then(|| at(rank)));
        SideLengths { count, left_out: self.left_out, ranks_ns }
    }

    /// The trailer's histogram is of the whole window, so a part has none.
    fn add_spans(&mut self, capture: &Capture, is_wanted: impl Fn(&str) -> bool) {
        let trailer = serde_json::from_slice::<HashMap<String, &RawValue>>(&capture.durations).unwrap_or_default();
        let mut is_missing = Vec::from_iter(capture.names.iter().map(&is_wanted));
        for (name, is_missing) in capture.names.iter().zip(&mut is_missing).filter(|(_, is_missing)| **is_missing) {
            if let Some(Ok(Durations { buckets })) = trailer.get(name).map(|json| serde_json::from_str(json.get())) {
                buckets.into_iter().filter(|&(_, count)| count > 0).for_each(|(ns, count)| self.add(ns, count));
                *is_missing = false;
            }
        }
        let last_ns = capture.whole.as_ref().and(capture.frames.boundaries_ns.last()).map_or(i64::MAX, |&ns| ns);
        for track in capture.tracks.iter().filter(|_| is_missing.contains(&true)) {
            for slice in track.slices.iter().filter(|it| is_missing[it.name.index()] && it.end_ns <= last_ns) {
                self.add(slice.duration_ns(), 1);
            }
            for folded in track.folded.iter().filter(|folded| is_missing[folded.name.index()]) {
                self.left_out = self.left_out.saturating_add(folded.totals.count);
            }
        }
    }

    /// The work that ended in each frame. Frames whose sums are known only together are left out.
    fn add_frames(&mut self, capture: &Capture, label: &str) {
        let (frames, roles) = (&capture.frames, Roles::of(capture));
        let is_wanted =
            |track: &&Track| track.has_spans() && thread_label(&track.name, track.queue.as_deref()) == label;
        let (mut work_ns, mut is_known) = (vec![0u64; frames.count()], vec![true; frames.count()]);
        let tracks = Vec::from_iter(capture.tracks.iter().filter(is_wanted));
        for track in &tracks {
            let covered = capture.measured_frames(track);
            is_known.iter_mut().enumerate().for_each(|(frame, is_known)| *is_known &= covered.contains(&frame));
            let mut add = |frame: Option<usize>, ns: u64| frame.map(|at| work_ns[at] = work_ns[at].saturating_add(ns));
            for slice in track.slices.iter().filter(|slice| !roles.is_wait(slice.name, slice.is_wait)) {
                add(frames.of_end(slice.end_ns), slice.self_ns);
            }
            let mut unknown_to = 0;
            for folded in track.folded.iter().filter(|folded| !roles.is_wait(folded.name, folded.is_wait)) {
                let first = frames.at(folded.at_ns);
                add(first, folded.totals.self_ns);
                if let Some((first, until_ns)) = first.zip(folded.until_ns)
                    && until_ns > frames.bounds_ns(first).end
                {
                    let end = frames.of_end(until_ns).map_or(frames.count(), |last| last + 1).max(unknown_to);
                    is_known[first.max(unknown_to)..end].fill(false);
                    unknown_to = end;
                }
            }
        }
        for (ns, is_known) in work_ns.into_iter().zip(is_known).filter(|_| !tracks.is_empty()) {
            match is_known {
                true if ns > 0 => self.add(ns, 1),
                true => {}
                false => self.left_out += 1,
            }
        }
    }
}

fn start_ns(bucket: u64) -> f64 {
    f64::from_bits(bucket << BUCKET_SHIFT)
}

impl Breakdown<'_> {
    /// The lengths of a name's spans on all threads; of a thread's work in each frame in which it had any; or of a
    /// pipeline's compiles. Empty for a counter.
    pub fn lengths(&self, name: &str, topic: &Topic) -> Lengths {
        let tallies = [0, 1].map(|side| {
            let mut tally = Tally::default();
            for stretch in self.timed(side) {
                match topic {
                    Topic::Span => stretch.with(|it| tally.add_spans(it, |own| self.common_name(own) == name)),
                    Topic::Thread => stretch.with(|capture| tally.add_frames(capture, name)),
                    Topic::Pipeline(earlier) => {
                        let name = earlier.as_deref().filter(|_| side == 0).unwrap_or(name);
                        let own = stretch.whole.pipelines.iter().filter(|pipeline| pipeline.label() == name);
                        own.filter_map(frametrace_format::Pipeline::own_ns).for_each(|ns| tally.add(ns, 1));
                    }
                    Topic::Counter { .. } => {}
                }
            }
            tally
        });
        let sides = tallies.each_ref().map(|tally| tally.summary(topic));
        let buckets = || tallies.iter().flat_map(|tally| tally.buckets.keys());
        let Some((first, last)) = buckets().min().zip(buckets().max()) else { return Lengths { bins: vec![], sides } };
        let width = (last - first + 1).div_ceil(MOST_BINS).next_power_of_two();
        let bin = |bin: u64| {
            let buckets = bin * width..(bin + 1) * width;
            let count =
                |tally: &Tally| tally.buckets.range(buckets.clone()).fold(0, |sum, it| it.1.saturating_add(sum));
            let counts = tallies.each_ref().map(count);
            LengthBin { from_ns: start_ns(buckets.start), to_ns: start_ns(buckets.end), counts }
        };
        Lengths { bins: (first / width..=last / width).map(bin).collect(), sides }
    }
}
