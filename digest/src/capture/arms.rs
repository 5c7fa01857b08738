//! The blocks of an in-run A/B.

use super::Capture;
use crate::Warning;

/// What the recorder said about the arms.
#[derive(Clone, Debug, Default)]
pub(crate) struct Arms;

impl Capture {
    /// The settled frames of each whole pair of neighbouring blocks, the base's first. `None` without an in-run A/B.
    pub(crate) fn arm_pairs(&self, _: &mut Vec<Warning>) -> Option<Vec<[std::ops::Range<usize>; 2]>> {
        None
    }
}
