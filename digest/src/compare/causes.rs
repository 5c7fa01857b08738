//! The work that explains a difference between two builds.

use serde::Serialize;

use super::statistics::Test;
use super::{Basis, Metric, Sides};

/// Work that explains a difference.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Cause {
    /// The span's name.
    pub name: String,
    /// Where it ran.
    pub thread: String,
    /// What it added to a frame; negative if it saved time.
    pub ms_per_frame: f64,
    /// The range in which the true figure lies.
    pub interval_ms: [f64; 2],
    /// Its time per frame in the base.
    pub base_ms: f64,
    /// Likewise in the change.
    pub change_ms: f64,
}

pub(super) fn compare(_: Sides<'_>, _: Basis, _: Test, _: &[Metric]) -> Vec<Cause> {
    Vec::new()
}
