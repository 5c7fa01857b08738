//! A stretch of a run, in seconds. Second 0 is a file's first frame; interval lines say their own times.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use super::part::Whole;
use super::{Capture, SummaryLine};
use crate::Warning;

/// An end that is missed by less than this share of the range is not worth a warning.
const SLACK: f64 = 0.02;

/// A stretch of a run: `START:LENGTH` in seconds, or `START:` for all that follows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TimeRange {
    start_s: f64,
    length_s: Option<f64>,
}

/// A range that makes no sense, or that a run does not reach.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the texts are the documentation")]
pub enum RangeError {
    #[error("expected START:LENGTH in seconds, such as 40:80, or START: for all that follows; LENGTH must be above 0")]
    Malformed,
    #[error("a window's summary line cannot be cut to seconds {0}; that takes its trace, or interval lines")]
    WindowLine(TimeRange),
    #[error("there are no frames to count seconds from")]
    NoFrames,
    #[error("seconds {range} lie outside the run, which covers {from_s:.2} s to {to_s:.2} s")]
    NotReached { range: TimeRange, from_s: f64, to_s: f64 },
    #[error("no frame begins in seconds {0}")]
    WithinFrame(TimeRange),
    #[error("no interval has its middle in seconds {0}, and an interval line cannot be cut")]
    WithinInterval(TimeRange),
}

impl FromStr for TimeRange {
    type Err = RangeError;

    fn from_str(text: &str) -> Result<Self, RangeError> {
        let seconds = |text: &str| {
            let seconds = text.trim().parse().ok().filter(|seconds: &f64| seconds.is_finite() && *seconds >= 0.0);
            seconds.map(f64::abs).ok_or(RangeError::Malformed)
        };
        let (start, length) = text.split_once(':').ok_or(RangeError::Malformed)?;
        match (!length.trim().is_empty()).then(|| seconds(length)).transpose()? {
            Some(0.0) => Err(RangeError::Malformed),
            length_s => Ok(Self { start_s: seconds(start)?, length_s }),
        }
    }
}

impl fmt::Display for TimeRange {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:", self.start_s)?;
        self.length_s.map_or(Ok(()), |length_s| write!(formatter, "{length_s}"))
    }
}

impl TimeRange {
    /// Whether a line is an interval with its middle in the range. Intervals end at frames, so never on the second.
    pub fn holds(self, line: &SummaryLine) -> bool {
        line.interval_s().is_some_and(|own| self.seconds().contains(&own.start.midpoint(own.end)))
    }

    fn seconds(self) -> Range<f64> {
        self.start_s..self.start_s + self.length_s.unwrap_or(f64::INFINITY)
    }

    fn check_reach(self, run_s: Range<f64>) -> Result<(), RangeError> {
        let is_reached = self.start_s < run_s.end && run_s.start < self.seconds().end;
        is_reached.then_some(()).ok_or(RangeError::NotReached { range: self, from_s: run_s.start, to_s: run_s.end })
    }

    fn doubt(self, covered_s: Range<f64>) -> Option<Warning> {
        let Range { start, end } = covered_s;
        let wanted_end = self.length_s.map_or(end, |length_s| self.start_s + length_s);
        let miss_s = (start - self.start_s).abs().max((end - wanted_end).abs());
        (miss_s > SLACK * (wanted_end - self.start_s))
            .then(|| Warning::OfLevels(format!("for seconds {self}, the run has only {start:.2} s to {end:.2} s")))
    }
}

impl Capture {
    /// The frames that begin in a range, or else the interval lines that it [holds](TimeRange::holds).
    pub fn during(&self, range: TimeRange) -> Result<Self, RangeError> {
        let (mut part, covered_s) =
            if self.is_summary_only() { self.lines_during(range)? } else { self.frames_during(range)? };
        part.warnings.extend(range.doubt(covered_s));
        part.reduction.clone_from(&self.reduction);
        if let Some(Whole { window, .. }) = &mut part.whole {
            let of_whole = window.as_ref().map_or(String::new(), |window| format!(" of {window}"));
            *window = Some(format!("seconds {range}{of_whole}"));
        }
        Ok(part)
    }

    fn lines_during(&self, range: TimeRange) -> Result<(Self, Range<f64>), RangeError> {
        let covered_s =
            |lines: &[SummaryLine]| Some(lines.first()?.interval_s()?.start..lines.last()?.interval_s()?.end);
        let lines = self.all_intervals();
        range.check_reach(covered_s(lines).ok_or(RangeError::WindowLine(range))?)?;
        let intervals = Vec::from_iter(lines.iter().filter(|line| range.holds(line)).cloned());
        let covered_s = covered_s(&intervals).ok_or(RangeError::WithinInterval(range))?;
        let whole =
            Whole { untraced_share: None, identity: None, window: Some(intervals[0].fields.window.spec.clone()) };
        Ok((Self { intervals, whole: Some(whole), warnings: self.warnings.clone(), ..Self::default() }, covered_s))
    }

    fn frames_during(&self, range: TimeRange) -> Result<(Self, Range<f64>), RangeError> {
        let (count, times_ns) = (self.frames.count(), self.row_times_ns());
        let (Some(&first_ns), Some(&last_ns), 1..) = (times_ns.first(), times_ns.last(), count) else {
            return Err(RangeError::NoFrames);
        };
        // A bench file may have dropped its oldest intervals.
        let first_s = self.intervals.first().and_then(|line| line.fields.interval_start_s).unwrap_or(0.0);
        let seconds = |at_ns: i64| first_s + at_ns.abs_diff(first_ns) as f64 / 1e9;
        let run_s = first_s..seconds(last_ns);
        range.check_reach(run_s.clone())?;
        let wanted_s = range.seconds();
        // Half a nanosecond allows for fractions that do not add up exactly.
        let frame = |at_s: f64| times_ns.partition_point(|&ns| seconds(ns) < at_s - 0.5e-9).min(count);
        let frames = frame(wanted_s.start)..frame(wanted_s.end);
        if frames.is_empty() {
            return Err(RangeError::WithinFrame(range));
        }
        let mut part = self.part(frames.clone());
        let earlier =
            self.pipelines.iter().filter(|pipeline| pipeline.end_ns() <= times_ns[frames.end.min(times_ns.len() - 1)]);
        (part.pipelines, part.pipelines_left_out) = (Vec::from_iter(earlier.cloned()).into(), self.pipelines_left_out);
        Ok((part, wanted_s.start.max(run_s.start)..wanted_s.end.min(run_s.end)))
    }
}
