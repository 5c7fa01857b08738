//! What a verdict may have said before its traces were shrunk. The figures that shrinking keeps rule much out.

use super::runs::has_whole_runs;
use super::verdict::{NO_DIFFERENCE, firm_cells, is_clear, lead, moved, parts, subject, verdict_name, within};
use crate::{Answer, Comparison, Finding, Metric, Verdict};

/// The verdicts that an answer from shrunk traces leaves possible.
pub(crate) struct Leeway<'a> {
    comparison: &'a Comparison,
    is_whole: bool,
}

impl<'a> Leeway<'a> {
    /// `None` for a digest.
    pub fn of(answer: &'a Answer) -> Option<Self> {
        let Finding::Comparison(comparison) = &answer.finding else { return None };
        Some(Self { comparison, is_whole: has_whole_runs(answer) })
    }

    /// By its name in JSON.
    pub fn allows_name(&self, name: &str) -> bool {
        self.verdicts().any(|verdict| verdict_name(verdict) == name)
    }

    /// Whether the verdict is possible, and the figures that it quotes are right as far as they are known.
    pub fn allows_sentence(&self, sentence: &str) -> bool {
        let sentence = sentence.trim_start_matches('*').to_lowercase();
        let says = |text: &str| sentence.matches(&text.to_lowercase()).count();
        let is_quoted_right = |metric: &Metric| match self.firm(metric, self.comparison) {
            0 => true,
            usize::MAX => says(subject(metric)) == says(&format!("{} {}", moved(metric), within(metric))),
            _ => says(subject(metric)) == says(&moved(metric)),
        };
        // A difference is told by a figure that shows one.
        let tells_none = |metric: &Metric| {
            self.firm(metric, self.comparison) == usize::MAX
                && !metric.verdict.is_difference()
                && says(subject(metric)) > 0
        };
        let denies = says(NO_DIFFERENCE) > 0 || self.comparison.metrics.iter().any(tells_none);
        let mut verdicts = self.verdicts().filter(|verdict| !(denies && verdict.is_difference()));
        verdicts.any(|verdict| sentence.starts_with(&lead(self.comparison, verdict).to_lowercase()))
            && self.comparison.metrics.iter().all(is_quoted_right)
    }

    fn firm(&self, metric: &Metric, part: &Comparison) -> usize {
        firm_cells(metric, part, self.is_whole)
    }

    fn verdicts(&self) -> impl Iterator<Item = Verdict> {
        use Verdict::{Faster, Inconclusive, Mixed, Slower, Unchanged};
        let [may_be_faster, may_be_slower] = [Faster, Slower].map(|way| self.may_show(way));
        let [is_faster, is_slower] = [Faster, Slower].map(|way| self.surely_shows(way));
        [Faster, Slower, Mixed, Unchanged, Inconclusive].into_iter().filter(move |&verdict| match verdict {
            _ if verdict == self.comparison.verdict => true,
            Faster => may_be_faster && !is_slower,
            Slower => may_be_slower && !is_faster,
            Mixed => may_be_faster && may_be_slower,
            Unchanged | Inconclusive => !is_faster && !is_slower,
        })
    }

    fn may_show(&self, way: Verdict) -> bool {
        let may_show = |metric: &Metric, part| match self.firm(metric, part) {
            0 => true,
            usize::MAX => metric.verdict == way,
            _ => metric.change_pct.is_some_and(|pct| (pct > 0.0) == (way == Verdict::Slower)),
        };
        // Under a cap the work per frame decides, which a shrunk trace may not have at all.
        parts(self.comparison).any(|part| part.capped || part.metrics.iter().any(|metric| may_show(metric, part)))
    }

    fn surely_shows(&self, way: Verdict) -> bool {
        let mut shown = self.comparison.metrics.iter().filter(|metric| metric.is_headline && metric.verdict == way);
        shown.any(|metric| is_clear(metric, self.firm(metric, self.comparison)))
    }
}
