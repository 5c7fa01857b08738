//! Memory, time survived and counters on both sides.

use serde::Serialize;

use super::statistics::Test;
use super::{Basis, Sides};
use crate::{Capture, Warning};

/// Which way a level was shown to move.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Shift {
    /// By more than noise explains.
    Higher,
    /// Likewise.
    Lower,
    /// Neither.
    Inconclusive,
}

/// One figure of memory, of a counter, or the time survived.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Level {
    /// The memory tag or the counter.
    pub name: String,
    /// Which figure of it, such as `growth` or `level at 600 s`.
    pub figure: String,
    /// Such as `MiB`, `MiB/min` or `s`; empty for a count.
    pub unit: String,
    /// `None` if the base lacks it.
    pub base: Option<f64>,
    /// `None` if the change lacks it.
    pub change: Option<f64>,
    /// From the base to the change, where that has a meaning.
    pub change_pct: Option<f64>,
    /// The range in which the true difference lies, in `unit`. `None` if the figure was not tested.
    pub interval: Option<[f64; 2]>,
    /// What follows from it.
    pub verdict: Shift,
    /// Whether it was shown to get worse or better. `None` if nothing was shown, and for a counter.
    pub is_worse: Option<bool>,
}

impl Level {
    pub(super) fn is_regression_above(&self, pct: f64) -> bool {
        self.is_worse == Some(true) && self.change_pct.is_none_or(|change| change.abs() > pct)
    }
}

/// One run's memory and counters over time.
#[derive(Clone, Debug)]
pub(super) struct Levels;

impl Levels {
    pub fn of(_: &Capture) -> Self {
        Self
    }
}

pub(super) fn compare(_: Sides<'_>, _: Basis, _: Test, _: &mut Vec<Warning>) -> Vec<Level> {
    Vec::new()
}
