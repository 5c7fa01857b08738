//! The results of a replay, and their text.

use std::fmt::{self, Display, Formatter};

use frametrace_format::{PairedBy, Pairing, Pipeline, PipelineKind, percentile, printable, rounded_ms};
use serde::Serialize;

/// With fewer runs, two equal sides have ranges that do not overlap more than one time in twenty: 2 / C(2n, n).
const FEWEST_RUNS_TO_JUDGE: usize = 4;

#[derive(Clone, Serialize)]
pub struct Timed {
    name: String,
    kind: PipelineKind,
    is_library: bool,
    is_linked: bool,
    words: u64,
    times_ms: Vec<f64>,
    median_ms: Option<f64>,
    error: Option<String>,
}

impl Timed {
    pub fn new(pipeline: &Pipeline, times_ns: &Result<Vec<u64>, String>) -> Self {
        let times_ms = Vec::from_iter(times_ns.iter().flatten().map(|&ns| rounded_ms(ns as f64)));
        let mut sorted = times_ms.clone();
        sorted.sort_by(f64::total_cmp);
        Self {
            name: pipeline.label(),
            kind: pipeline.kind,
            is_library: pipeline.is_library,
            is_linked: pipeline.is_linked,
            words: pipeline.words(),
            times_ms,
            median_ms: percentile(&sorted, 50),
            error: times_ns.as_ref().err().cloned(),
        }
    }

    fn title(&self) -> String {
        let part = match (self.is_library, self.is_linked) {
            (true, _) => " (library)",
            (_, true) => " (linking only)",
            _ => "",
        };
        printable(&self.name) + part
    }

    fn is_always_below(&self, other: &Self) -> bool {
        let slowest = self.times_ms.iter().copied().fold(0.0, f64::max);
        other.times_ms.iter().all(|&ms| slowest < ms)
    }
}

fn change_pct(base: f64, change: f64) -> Option<f64> {
    (base > 0.0).then(|| ((change / base - 1.0) * 1000.0).round() / 10.0 + 0.0)
}

#[derive(Serialize)]
struct Pair {
    name: String,
    paired_by: PairedBy,
    base: Timed,
    change: Timed,
    words_change_pct: Option<f64>,
    change_pct: Option<f64>,
    /// Whether every run of one side was faster than every run of the other.
    is_clear: Option<bool>,
}

impl Pair {
    fn new(base: Timed, change: Timed, paired_by: PairedBy) -> Self {
        let can_judge = base.times_ms.len().min(change.times_ms.len()) >= FEWEST_RUNS_TO_JUDGE;
        Self {
            name: change.name.clone(),
            paired_by,
            words_change_pct: change_pct(base.words as f64, change.words as f64),
            change_pct: base.median_ms.zip(change.median_ms).and_then(|(base, change)| change_pct(base, change)),
            is_clear: can_judge.then(|| base.is_always_below(&change) || change.is_always_below(&base)),
            base,
            change,
        }
    }
}

#[derive(Serialize)]
#[serde(untagged)]
enum Results {
    One { pipelines: Vec<Timed> },
    Two { pairs: Vec<Pair>, only_base: Vec<Timed>, only_change: Vec<Timed> },
}

#[derive(Serialize)]
pub struct Report {
    gpu: Option<String>,
    runs: u32,
    #[serde(flatten)]
    results: Results,
    warnings: Vec<String>,
}

impl Report {
    pub fn new(
        gpu: Option<String>,
        runs: u32,
        base: &[Timed],
        change: Option<Vec<Timed>>,
        pairing: &Pairing,
        warnings: Vec<String>,
    ) -> Self {
        let pick = |side: &[Timed], indices: &[usize]| indices.iter().map(|&index| side[index].clone()).collect();
        let results = match change {
            None => Results::One { pipelines: pick(base, &pairing.only_base) },
            Some(change) => Results::Two {
                pairs: pairing
                    .pairs
                    .iter()
                    .map(|&(a, b, by)| Pair::new(base[a].clone(), change[b].clone(), by))
                    .collect(),
                only_base: pick(base, &pairing.only_base),
                only_change: pick(&change, &pairing.only_change),
            },
        };
        Self { gpu, runs, results, warnings }
    }
}

impl Display for Timed {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "{:>9} words  ", self.words)?;
        let Some(median) = self.median_ms else {
            return write!(out, "failed: {}", printable(self.error.as_deref().unwrap_or_default()));
        };
        let times = Vec::from_iter(self.times_ms.iter().map(|ms| format!("{ms:.3}")));
        write!(out, "median {median:>9.3} ms  ({})", times.join(" "))
    }
}

impl Display for Pair {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let by = match self.paired_by {
            PairedBy::Name => "name",
            PairedBy::GuestId => "guest id",
            PairedBy::Hash => "hash",
            PairedBy::Order => "layout and order",
        };
        let was = if self.base.name == self.name { String::new() } else { format!(" with {}", self.base.title()) };
        writeln!(out, "{}, paired{was} by {by}", self.change.title())?;
        writeln!(out, "  base   {}\n  change {}", self.base, self.change)?;
        let pct = |pct: Option<f64>| pct.map_or("n/a".into(), |pct| format!("{pct:+.1}%"));
        let doubt = match self.is_clear {
            Some(false) => "  (the times overlap, so this may be noise)",
            None if self.change_pct.is_some() => "  (too few runs to tell this from noise)",
            _ => "",
        };
        write!(out, "{:>18}{:>24}{doubt}", pct(self.words_change_pct), pct(self.change_pct))
    }
}

impl Display for Report {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let (gpu, plural) = (self.gpu.as_deref().unwrap_or("n/a"), if self.runs == 1 { "" } else { "s" });
        writeln!(out, "{} run{plural} on {}", self.runs, printable(gpu))?;
        let list = |out: &mut Formatter, pipelines: &[Timed], remark| {
            pipelines.iter().try_for_each(|it| writeln!(out, "\n{}{remark}\n         {it}", it.title()))
        };
        match &self.results {
            Results::One { pipelines } => list(out, pipelines, "")?,
            Results::Two { pairs, only_base, only_change } => {
                pairs.iter().try_for_each(|pair| writeln!(out, "\n{pair}"))?;
                list(out, only_base, ", only in the base")?;
                list(out, only_change, ", only in the change")?;
            }
        }
        self.warnings.iter().try_for_each(|warning| writeln!(out, "\nWarning: {}", printable(warning)))
    }
}

#[cfg(test)]
mod tests {
    use frametrace_format::Stage;

    use super::*;

    fn timed(name: &str, words: u64, times_ms: &[u64]) -> Timed {
        let stages = vec![Stage { words, ..Stage::default() }];
        let pipeline = Pipeline { name: Some(name.into()), stages, ..Pipeline::default() };
        Timed::new(&pipeline, &Ok(times_ms.iter().map(|ms| ms * 1_000_000).collect()))
    }

    #[test]
    fn a_pair_gives_medians_and_changes() {
        let pair =
            Pair::new(timed("a\nb", 200, &[9, 50, 10, 11, 8]), timed("a\nb", 150, &[5, 4, 6, 7, 5]), PairedBy::Name);
        let expected = [
            r"a\nb, paired by name",
            "  base         200 words  median    10.000 ms  (9.000 50.000 10.000 11.000 8.000)",
            "  change       150 words  median     5.000 ms  (5.000 4.000 6.000 7.000 5.000)",
            "            -25.0%                  -50.0%",
        ];
        assert_eq!(pair.to_string(), expected.join("\n"));
    }

    #[test]
    fn overlapping_times_and_few_runs_are_not_clear() {
        let is_clear = |base, change| Pair::new(timed("", 1, base), timed("", 1, change), PairedBy::Hash).is_clear;
        assert_eq!(is_clear(&[1, 2, 3, 4], &[4, 5, 6, 7]), Some(false));
        assert_eq!(is_clear(&[1, 2, 3, 4], &[5, 5, 6, 7]), Some(true));
        assert_eq!(is_clear(&[1, 2, 3], &[5, 6, 7]), None);
    }
}
