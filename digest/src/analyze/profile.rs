//! Where a whole run's frames spent their time, reduced for a comparison.

use super::Digest;
use crate::Capture;
use crate::compare::statistics::Estimate;

#[derive(Clone, Debug)]
pub(crate) struct Profile;

impl Profile {
    pub fn of(_: &Capture, _: &Digest) -> Self {
        Self
    }

    /// The CPU's work in a frame, which a cap does not hide.
    pub fn work_ms_per_frame(&self) -> Option<Estimate> {
        None
    }
}
