//! Some of a capture's frames, as a capture. The cost follows the part's size.

use std::ops::Range;

use frametrace_format::{Identity, Totals, Union, names};

use super::{Capture, Counter, Folded, FrameLog, GpuSettled, NameId, SummaryLine, Track};
use crate::Warning;

/// What a part keeps of the summary line that it must not carry.
#[derive(Debug)]
pub(crate) struct Whole {
    pub identity: Option<Identity>,
    pub window: Option<String>,
    /// See [`Capture::untraced_share`].
    pub untraced_share: Option<f64>,
}

/// What files hold in any order, sorted once for all the parts that are taken.
#[derive(Debug)]
pub(crate) struct ByTime {
    samples: Vec<Vec<(i64, f64)>>,
    instants: Vec<Vec<(i64, NameId)>>,
}

impl Capture {
    /// Some frames, with all that happened in them. What is known only of the whole run is left out.
    pub fn part(&self, frames: Range<usize>) -> Self {
        self.part_on(frames, &Vec::from_iter(0..self.tracks.len()))
    }

    /// Likewise on some rising tracks, among which are all that end frames, have counters or lost events.
    pub(super) fn part_on(&self, frames: Range<usize>, tracks: &[usize]) -> Self {
        let frames = frames.start..frames.end.min(self.frames.count());
        let whole = Whole {
            identity: self.identity().cloned(),
            window: self.window_spec().map(str::to_owned),
            untraced_share: self.untraced_share(),
        };
        let mut part = Self {
            names: self.names.clone(),
            header: self.header.clone(),
            has_untimed_batches: self.has_untimed_batches,
            is_size_limited: self.is_size_limited,
            arms: self.arms.clone(),
            whole: Some(whole),
            ..Self::default()
        };
        let Some(span_ns) = self.frames.span_ns(frames.clone()) else { return part };
        let by_time = self.by_time.get_or_init(|| ByTime {
            samples: self.counters.iter().map(|counter| sorted(&counter.samples)).collect(),
            instants: self.tracks.iter().map(|track| sorted(&track.instants)).collect(),
        });
        part.frames = self.frames.part(frames.clone());
        let mut notes = Vec::new();
        for (track, instants) in tracks.iter().map(|&track| (&self.tracks[track], &by_time.instants[track])) {
            part.tracks.push(track.part(&span_ns, &instants[places(instants, &span_ns)], &mut notes));
        }
        part.counters = self.counters_in(&frames, by_time);
        part.gpu_settled = self.gpu_settled_in(&frames, &part);
        part.intervals = self.intervals_in(&frames).to_vec();
        part.log = self.log.as_ref().map(|log| log.part(frames.clone()));
        if let Some(log) = part.log.as_mut().filter(|_| !self.intervals.is_empty()) {
            notes.extend(take_gpu_busy(log, &part.intervals, frames.len()));
        }
        let has_lost = |track: &Track| track.covered(&part.frames).len() < frames.len();
        part.losses = self.losses.iter().filter(|loss| has_lost(&self.tracks[loss.track])).copied().collect();
        let lossy = foldhash::HashSet::from_iter(part.losses.iter().map(|loss| &self.tracks[loss.track].name));
        let applies = |warning: &&Warning| match warning {
            Warning::EventsLost { thread, .. } => lossy.contains(thread),
            Warning::CutShort | Warning::LastFrameUnknown => frames.end == self.frames.count(),
            Warning::GpuBusyOverFrame(_) | Warning::IntervalsDropped(_) => false,
            _ => true,
        };
        part.warnings = self.warnings.iter().filter(applies).cloned().chain(notes).collect();

        let renumber = |track: &mut usize| *track = tracks.partition_point(|kept| kept < track);
        part.losses.iter_mut().for_each(|loss| renumber(&mut loss.track));
        part.counters.iter_mut().for_each(|counter| renumber(&mut counter.track));
        part.frames
            .tracks
            .iter_mut()
            .for_each(|track| *track = tracks.partition_point(|&kept| kept < *track as usize) as u32);
        part
    }

    /// In a size-limited trace: the share of the whole recording in which the thread that ends frames is in no span.
    /// Totals give it exactly, where a single frame's share rests on sums that are spread over many frames.
    pub(crate) fn untraced_share(&self) -> Option<f64> {
        if let Some(whole) = &self.whole {
            return whole.untraced_share;
        }
        *self.untraced_share.get_or_init(|| {
            let span_ns = self.frames.span_ns(0..self.frames.count()).filter(|_| self.is_size_limited)?;
            let track = &self.tracks[self.frames.ended_on(self.frames.count() / 2)?];
            let written = track.slices.ending_in(span_ns.clone()).map(|slice| slice.self_ns as f64);
            let folded = track.folded.iter().filter(|folded| span_ns.contains(&folded.at_ns));
            let traced_ns: f64 = written.chain(folded.map(|folded| folded.totals.self_ns as f64)).sum();
            Some((1.0 - traced_ns / span_ns.end.abs_diff(span_ns.start) as f64).max(0.0))
        })
    }

    /// When each frame began, or each row of a sampled log was taken.
    pub(crate) fn row_times_ns(&self) -> &[i64] {
        self.log.as_ref().and_then(|log| log.sample_times_ns.as_deref()).unwrap_or(&self.frames.boundaries_ns)
    }

    fn counters_in(&self, frames: &Range<usize>, by_time: &ByTime) -> Vec<Counter> {
        let at_ns = |frame: usize| self.row_times_ns().get(frame).copied().unwrap_or(i64::MAX);
        let span_ns = at_ns(frames.start)..at_ns(frames.end);
        // A sampled log's times count from its first row.
        let is_sampled = self.log.as_ref().is_some_and(|log| log.sample_times_ns.is_some());
        let zero_ns = if is_sampled { span_ns.start } else { 0 };
        let part = |(counter, samples): (&Counter, &Vec<(i64, f64)>)| {
            let places = places(samples, &span_ns);
            let own = &samples[places.clone()];
            // A counter keeps its value until it is set again.
            let is_held =
                own.first().is_none_or(|first| first.0 > span_ns.start) && !counter.is_folded_sum(&self.names);
            let held = samples[..places.start].last().filter(|_| is_held).map(|&(_, value)| (span_ns.start, value));
            let samples = held.iter().chain(own).map(|&(at_ns, value)| (at_ns.saturating_sub(zero_ns), value));
            Some(Counter { samples: samples.collect(), ..*counter }).filter(|counter| !counter.samples.is_empty())
        };
        self.counters.iter().zip(&by_time.samples).filter_map(part).collect()
    }

    /// Without every batch in the file, only the writer's figure for the whole is right.
    fn gpu_settled_in(&self, frames: &Range<usize>, part: &Self) -> Option<GpuSettled> {
        let settled = self.gpu_settled?;
        if frames.len() == self.frames.count() {
            return Some(settled);
        }
        let batch = self.names.find(names::BATCH).filter(|_| self.declares_waits() && !self.is_size_limited)?;
        self.tracks.iter().find(|track| track.is_gpu() && track.slices.count() > 0)?;
        let known = settled.frames.min(frames.end as u64).saturating_sub(frames.start as u64);
        let slices = part.tracks.iter().filter(|track| track.is_gpu()).flat_map(|track| track.slices.iter());
        let union: Union =
            slices.filter(|slice| slice.name == batch).map(|slice| slice.start_ns..slice.end_ns).collect();
        let busy_ns = part.frames.span_ns(0..known as usize).map_or(0, |span_ns| union.covered_ns(span_ns));
        Some(GpuSettled { frames: known, busy_ns })
    }

    /// A bench file's intervals that lie wholly in some frames.
    fn intervals_in(&self, frames: &Range<usize>) -> &[SummaryLine] {
        let (first, last) = (self.frames.present(frames.start), self.frames.present(frames.end - 1));
        let later = &self.intervals[self.intervals.partition_point(|line| line.fields.window.first_present < first)..];
        &later[..later.partition_point(|line| line.end_present() <= last.saturating_add(1))]
    }
}

/// A bench file knows GPU busy only by the interval.
fn take_gpu_busy(log: &mut FrameLog, lines: &[SummaryLine], frames: usize) -> Option<Warning> {
    let lines = || lines.iter().filter(|line| line.fields.presents > 0);
    let known: u64 = lines().map(|line| line.fields.presents).sum();
    let busy_ms: Option<f64> =
        lines().map(|line| Some(line.gpu_busy_ms_per_present()? * line.fields.presents as f64)).sum();
    log.gpu_busy_ms_per_present = Some(busy_ms.filter(|_| known > 0)? / known as f64);
    let text = || format!("GPU busy is known for only the {known} of {frames} frames that make up whole intervals");
    (known < frames as u64).then(|| Warning::OfLevels(text()))
}

impl Track {
    /// Totals that reach across an end of the part cannot be divided, so times per frame leave their frames out.
    fn part(&self, span_ns: &Range<i64>, instants: &[(i64, NameId)], notes: &mut Vec<Warning>) -> Self {
        let mut part = Self {
            process_id: self.process_id.clone(),
            thread_id: self.thread_id.clone(),
            name: self.name.clone(),
            queue: self.queue.clone(),
            slices: self.slices.part(span_ns.clone()),
            folded: Vec::new(),
            instants: instants.to_vec(),
            ..*self
        };
        let place = |at_ns: i64| self.folded.partition_point(|folded| folded.at_ns < at_ns);
        let before_ns = self.folded[..place(span_ns.start)].last().map_or(span_ns.start, |latest| latest.at_ns);
        let mut is_divided = false;
        for &folded in &self.folded[place(before_ns)..place(span_ns.end)] {
            let until_ns = folded.until_ns.unwrap_or(folded.at_ns);
            let inside_ns = folded.at_ns.max(span_ns.start)..until_ns.min(span_ns.end);
            if folded.at_ns >= span_ns.start && until_ns <= span_ns.end {
                part.folded.push(folded);
            } else if !inside_ns.is_empty() {
                if folded.at_ns < span_ns.start {
                    part.lost_before_ns = part.lost_before_ns.max(Some(until_ns));
                } else {
                    part.lost_after_ns = Some(part.lost_after_ns.unwrap_or(i64::MAX).min(folded.at_ns));
                }
                let share = inside_ns.end.abs_diff(inside_ns.start) as f64 / until_ns.abs_diff(folded.at_ns) as f64;
                let Totals { count, total_ns, self_ns } = folded.totals;
                let [count, total_ns, self_ns] =
                    [count, total_ns, self_ns].map(|sum| (sum as f64 * share).ceil() as u64);
                let totals = Totals { count, total_ns, self_ns };
                part.folded.push(Folded { at_ns: inside_ns.start, until_ns: Some(inside_ns.end), totals, ..folded });
                is_divided = true;
            }
        }
        notes.extend(is_divided.then(|| {
            Warning::OfLevels(format!(
                "{} has totals that reach across an end of the range: its totals take a share of them by time, and its times per frame leave those frames out",
                self.name
            ))
        }));
        part
    }
}

fn sorted<T: Copy>(events: &[(i64, T)]) -> Vec<(i64, T)> {
    let mut events = events.to_vec();
    events.sort_by_key(|&(at_ns, _)| at_ns);
    events
}

fn places<T>(sorted: &[(i64, T)], span_ns: &Range<i64>) -> Range<usize> {
    let place = |at_ns: i64| sorted.partition_point(|event| event.0 < at_ns);
    place(span_ns.start)..place(span_ns.end)
}
