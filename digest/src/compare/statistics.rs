//! The one test that every comparison uses: Student's t on one value a run.

use statrs::distribution::{ContinuousCDF as _, StudentsT};

/// A run is cut into this many parts, to see how much its figures depend on any of them.
pub(crate) const PARTS: usize = 16;
/// The noise of a time between runs, as a share of it.
pub(crate) const RUN_NOISE: Noise = Noise { assumed: 0.02, least: 0.002 };
/// One summary line a side shows nothing within this ratio: at 2% of noise, 11 of 34 real pairs of one build differed.
pub(crate) const LINE_RATIO: f64 = 1.15;
/// Beside a single run, the spread of a few others is trusted as if there were this many more. The assumed noise
/// holds the interval open should they happen to agree.
const BORROWED_RUNS: f64 = 2.0;

/// One run's value of a figure.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Estimate {
    pub value: f64,
    /// Its standard error within the run, in its own unit, from about [`PARTS`] parts; 0 if unknown.
    pub error: f64,
}

impl Estimate {
    pub fn exact(value: f64) -> Self {
        Self { value, error: 0.0 }
    }

    /// A mean over a run, with the error that the means of its successive parts imply.
    pub fn of_parts(value: f64, parts: &[f64]) -> Self {
        let count = parts.len() as f64;
        Self { value, error: (squares(parts) / (count * (count - 1.0)).max(1.0)).sqrt() }
    }
}

/// A figure's standard error, from its values with each part left out in turn: the block jackknife (Künsch 1989).
pub(crate) fn jackknife(omissions: &[f64]) -> f64 {
    let count = omissions.len().max(1) as f64;
    (squares(omissions) * (count - 1.0) / count).sqrt()
}

/// How to test one figure.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Test {
    /// How often two sides of one build may be called different.
    pub error_rate: f64,
    /// Whether the sides' values were taken in pairs, next to each other.
    pub is_paired: bool,
}

/// What is believed of the noise between runs, as standard deviations.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Noise {
    /// Where a side has one run, and so cannot show it.
    pub assumed: f64,
    /// However well the runs happen to agree.
    pub least: f64,
}

/// The difference between the sides' means, and how far it may be off.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Difference {
    pub means: [f64; 2],
    pub reach: f64,
    /// The standard deviation of one run, as seen or assumed.
    pub noise: f64,
}

impl Difference {
    pub fn size(&self) -> f64 {
        self.means[1] - self.means[0]
    }

    pub fn interval(&self) -> [f64; 2] {
        [self.size() - self.reach, self.size() + self.reach]
    }

    /// Whether the interval leaves out zero.
    pub fn is_shown(&self) -> bool {
        self.size().abs() > self.reach
    }
}

impl Test {
    /// The same test for one of several figures that share its error rate (Bonferroni).
    pub fn shared_by(self, figures: usize) -> Self {
        Self { error_rate: self.error_rate / figures.max(1) as f64, ..self }
    }

    /// Tests the values' logarithms, since noise and changes scale a time. `noise` and the result are in logarithms.
    /// `None` unless every value is positive.
    pub fn ratio(self, sides: [&[Estimate]; 2], noise: Noise) -> Option<Difference> {
        let logarithm = |run: &Estimate| Estimate { value: run.value.ln(), error: run.error / run.value };
        let [base, change] = sides.map(|runs| Vec::from_iter(runs.iter().map(logarithm)));
        self.difference([&base, &change], noise)
    }

    /// `None` if a side is empty or a value is not finite.
    pub fn difference(self, sides: [&[Estimate]; 2], noise: Noise) -> Option<Difference> {
        let values = sides.map(|runs| Vec::from_iter(runs.iter().map(|run| run.value)));
        let means = values.each_ref().map(|values| mean(values));
        let [base_runs, change_runs] = values.each_ref().map(|values| values.len() as f64);
        let spread = (1.0 / base_runs + 1.0 / change_runs).sqrt();
        let (squares, freedom) = if self.is_paired && base_runs == change_runs {
            let steps = Vec::from_iter(values[0].iter().zip(&values[1]).map(|(base, change)| change - base));
            (squares(&steps) / 2.0, base_runs - 1.0)
        } else {
            (squares(&values[0]) + squares(&values[1]), base_runs + change_runs - 2.0)
        };
        let seen = (squares / freedom.max(1.0)).sqrt().max(noise.least);
        let (reach, noise) = if base_runs.min(change_runs) >= 2.0 {
            (self.critical(freedom) * seen * spread, seen)
        } else {
            let (reach, assumed) = self.assuming(sides, noise.assumed, spread);
            let by_others = if freedom > 0.0 { self.critical(freedom + BORROWED_RUNS) * seen * spread } else { 0.0 };
            (reach.max(by_others), assumed.max(seen))
        };
        (means.iter().all(|mean| mean.is_finite()) && reach.is_finite()).then_some(Difference { means, reach, noise })
    }

    /// The reach and the noise that follow from an assumed noise between runs and the errors within them.
    fn assuming(self, sides: [&[Estimate]; 2], assumed: f64, spread: f64) -> (f64, f64) {
        let within = sides.map(|runs| runs.iter().map(|run| (run.error / runs.len() as f64).powi(2)).sum::<f64>());
        let variance = (assumed * spread).powi(2) + within[0] + within[1];
        // Satterthwaite's rule, with the assumed part taken as known.
        let freedom = (PARTS - 1) as f64 * variance.powi(2) / (within[0].powi(2) + within[1].powi(2));
        (self.critical(freedom) * variance.sqrt(), variance.sqrt() / spread)
    }

    /// The reach that this many runs a side would give at this noise.
    pub fn reach_with(self, runs: usize, noise: f64) -> f64 {
        let freedom = (runs - 1) * if self.is_paired { 1 } else { 2 };
        self.critical(freedom as f64) * noise * (2.0 / runs as f64).sqrt()
    }

    /// How many standard errors an interval reaches to each side.
    pub fn critical(self, freedom: f64) -> f64 {
        // Past this the distribution is the normal one to three digits, and its inverse loses precision.
        let freedom = freedom.min(2000.0);
        let below = 1.0 - self.error_rate / 2.0;
        StudentsT::new(0.0, 1.0, freedom).map_or(f64::NAN, |distribution| distribution.inverse_cdf(below))
    }
}

pub(crate) fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// Between the middle two of an even number, so that neither side's slower run is favoured.
pub(crate) fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_unstable_by(f64::total_cmp);
    Some(values.get(values.len() / 2)?.midpoint(values[(values.len() - 1) / 2]))
}

fn squares(values: &[f64]) -> f64 {
    let mean = mean(values);
    values.iter().fold(0.0, |sum, value| sum + (value - mean).powi(2))
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEST: Test = Test { error_rate: 0.05, is_paired: false };
    const QUIET: Noise = Noise { assumed: 0.0, least: 0.0 };

    fn reach(test: Test, sides: [&[f64]; 2], noise: Noise) -> f64 {
        let [base, change] = sides.map(|values| Vec::from_iter(values.iter().copied().map(Estimate::exact)));
        test.difference([&base, &change], noise).expect("both sides have values").reach
    }

    #[test]
    fn critical_values_are_those_of_the_printed_tables() {
        for (freedom, printed) in [(1.0, 12.706), (2.0, 4.303), (6.0, 2.447), (30.0, 2.042), (f64::INFINITY, 1.960)] {
            assert!((TEST.critical(freedom) - printed).abs() < 2e-3, "{freedom}");
        }
    }

    #[test]
    fn runs_are_pooled_and_blocks_paired() {
        let sides: [&[f64]; 2] = [&[1.0, 2.0, 3.0], &[2.0, 4.0, 6.0]];
        assert!((reach(TEST, sides, QUIET) - 2.776 * (2.5f64 * 2.0 / 3.0).sqrt()).abs() < 1e-3);
        assert!((reach(Test { is_paired: true, ..TEST }, sides, QUIET) - 4.303 / 3f64.sqrt()).abs() < 1e-3);
    }

    #[test]
    fn runs_that_happen_to_agree_leave_an_interval() {
        let noise = Noise { assumed: 2.0, least: 1.0 };
        assert!((reach(TEST, [&[5.0, 5.0], &[6.0, 6.0]], noise) - 4.303).abs() < 1e-3);
        assert!((reach(TEST, [&[5.0], &[6.0]], noise) - 1.96 * 8f64.sqrt()).abs() < 1e-2);
    }
}
