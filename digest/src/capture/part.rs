//! Some of a capture's frames, as a capture.

use std::ops::Range;
use std::str::FromStr;

use super::Capture;

/// A stretch of a run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TimeRange;

/// A range that makes no sense, or that a run does not reach.
#[derive(Debug, thiserror::Error)]
#[error("bad range")]
pub struct RangeError;

impl FromStr for TimeRange {
    type Err = RangeError;

    fn from_str(_: &str) -> Result<Self, RangeError> {
        Err(RangeError)
    }
}

impl Capture {
    /// The frames, or interval lines, that lie in a range.
    pub fn during(&self, _: TimeRange) -> Result<Self, RangeError> {
        Err(RangeError)
    }

    /// Some frames, with all that happened in them.
    pub fn part(&self, _: Range<usize>) -> Self {
        Self::default()
    }
}
