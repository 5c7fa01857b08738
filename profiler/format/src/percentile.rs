//! The percentile rule.

use serde::{Deserialize, Serialize};

use crate::rounded_ms;

/// The element `min(n - 1, floor(percent / 100 * n))` of a sorted list, as AnyPS5 defines it. Nothing is interpolated.
pub fn percentile<T: Copy>(sorted: &[T], percent: usize) -> Option<T> {
    let last = sorted.len().checked_sub(1)?;
    Some(sorted[last.min(sorted.len() * percent / 100)])
}

/// The frame-time percentiles, in milliseconds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the fields are their percentiles")]
pub struct FrameTimes {
    pub p50: f64,
    pub p90: f64,
    pub p99: f64,
    pub max: f64,
}

impl FrameTimes {
    /// The percentiles of sorted frame times, or `None` without frames.
    pub fn from_sorted_ns(sorted_ns: &[u64]) -> Option<Self> {
        let at = |percent| percentile(sorted_ns, percent).map(|ns| ns as f64 / 1e6);
        Some(Self { p50: at(50)?, p90: at(90)?, p99: at(99)?, max: at(100)? })
    }

    /// To the microsecond, as summary lines give them.
    pub fn rounded(self) -> Self {
        let [p50, p90, p99, max] = [self.p50, self.p90, self.p99, self.max].map(|ms| rounded_ms(ms * 1e6));
        Self { p50, p90, p99, max }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_whole_rank_takes_the_higher_element() {
        assert_eq!(percentile(&[16, 24], 50), Some(24));
    }

    #[test]
    fn p99_is_the_maximum_up_to_a_hundred_frames() {
        assert_eq!(percentile(&Vec::from_iter(1..=100), 99), Some(100));
        assert_eq!(percentile(&Vec::from_iter(1..=101), 99), Some(100));
    }

    #[test]
    fn no_frames_have_no_percentiles() {
        assert_eq!(FrameTimes::from_sorted_ns(&[]), None);
    }
}
