//! The lowest and the highest of any run of values, in logarithmic time.

use std::ops::Range;

const FAN: usize = 4;

/// The extremes of each block of values, of each block of those, and so on.
pub(in crate::timeline) struct Peaks(Vec<Vec<[f64; 2]>>);

const NONE: [f64; 2] = [f64::INFINITY, f64::NEG_INFINITY];

fn wider([low, high]: [f64; 2], other: [f64; 2]) -> [f64; 2] {
    [low.min(other[0]), high.max(other[1])]
}

impl Peaks {
    pub fn of(count: usize, value: impl Fn(usize) -> f64) -> Self {
        let block = |block: usize| (block * FAN..(block + 1) * FAN).map(|index| [value(index); 2]).fold(NONE, wider);
        let mut levels = vec![Vec::from_iter((0..count / FAN).map(block))];
        while let Some(finer) = levels.last().filter(|finer| finer.len() >= FAN) {
            levels
                .push(finer.as_chunks::<FAN>().0.iter().map(|block| block.iter().copied().fold(NONE, wider)).collect());
        }
        Self(levels)
    }

    /// `value` is as it was given to [`Self::of`], and `among` is not empty.
    pub fn within(&self, mut among: Range<usize>, value: impl Fn(usize) -> f64) -> [f64; 2] {
        let mut peaks = NONE;
        for level in 0.. {
            let at = |index: usize| if level == 0 { [value(index); 2] } else { self.0[level - 1][index] };
            let blocks = among.start.div_ceil(FAN)..among.end / FAN;
            if blocks.is_empty() {
                return among.map(at).fold(peaks, wider);
            }
            peaks = (among.start..blocks.start * FAN).chain(blocks.end * FAN..among.end).map(at).fold(peaks, wider);
            among = blocks;
        }
        peaks
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_run_has_the_extremes_that_a_scan_finds() {
        let value = |index: usize| (index * 37 % 101) as f64;
        let peaks = Peaks::of(70, value);
        for run in (0..70).flat_map(|start| (start + 1..=70).map(move |end| start..end)) {
            assert_eq!(peaks.within(run.clone(), value), run.map(|index| [value(index); 2]).fold(NONE, wider));
        }
    }
}
