//! Compares a pasted JSON report with the answer, value by value.

use indexmap::IndexSet;
use serde_json::Value;

use super::Outcome;
use crate::compare::{GPU_BUSY, WORK};
use crate::report::{Leeway, has_firm_verdict, has_whole_runs};
use crate::{Answer, Finding};

/// Systems' logarithms differ in their last bits.
const RELATIVE_TOLERANCE: f64 = 1e-12;
/// A time per frame is summed in another order in a shrunk trace.
const SHRUNK_TOLERANCE_MS: f64 = 2e-6;

/// The value with which a text starts.
pub(super) fn object(text: &str) -> Option<Value> {
    serde_json::Deserializer::from_str(text).into_iter().next()?.ok().filter(Value::is_object)
}

pub(super) fn compare(body: &str, answer: &Answer, is_shrunk: bool, outcome: &mut Outcome) {
    let (Some(mut pasted), Ok(own)) = (object(body), serde_json::to_value(answer)) else {
        return outcome.fault("the report is not whole JSON".to_owned());
    };
    pasted.as_object_mut().map(|members| members.shift_remove("verify"));
    // Warnings about the files around the runs cannot be had again.
    if let Some((theirs, own)) = pasted["warnings"].as_array_mut().zip(own["warnings"].as_array()) {
        let own: std::collections::HashSet<_> = own.iter().collect();
        let extra = theirs.extract_if(.., |warning| !own.contains(&*warning));
        outcome.unchecked.extend(extra.map(|warning| format!("the warning {warning}")));
    }
    let verdict = pasted["verdict"].as_str().unwrap_or_default();
    if !has_firm_verdict(answer) && is_shrunk && Leeway::of(answer).is_some_and(|it| !it.allows_name(verdict)) {
        outcome.differs(super::text::RULED_OUT, Some(verdict), own["verdict"].as_str());
    }
    let mut comparer = Comparer { answer, own: &own, is_shrunk, path: Vec::new(), unchecked: IndexSet::new(), outcome };
    comparer.walk(Some(&pasted), Some(&own));
    let unchecked = comparer.unchecked;
    outcome.unchecked.extend(unchecked.into_iter().map(|key| format!("some of \"{key}\"")));
}

struct Comparer<'a> {
    answer: &'a Answer,
    own: &'a Value,
    is_shrunk: bool,
    path: Vec<String>,
    /// Keys at the top.
    unchecked: IndexSet<String>,
    outcome: &'a mut Outcome,
}

impl Comparer<'_> {
    fn walk(&mut self, pasted: Option<&Value>, own: Option<&Value>) {
        match (pasted, own) {
            (Some(Value::Object(pasted)), Some(Value::Object(own))) => {
                for key in IndexSet::<_>::from_iter(own.keys().chain(pasted.keys())) {
                    self.below(key.clone(), pasted.get(key), own.get(key));
                }
            }
            (Some(Value::Array(pasted)), Some(Value::Array(own))) => {
                (0..pasted.len().max(own.len())).for_each(|at| self.below(at.to_string(), pasted.get(at), own.get(at)));
            }
            _ if pasted == own || self.are_close(pasted, own) => self.outcome.checked += 1,
            _ if self.is_shrunk && !self.is_firm() => self.unchecked.extend(self.path.first().cloned()),
            _ => {
                let [pasted, own] = [pasted, own].map(|value| value.map(Value::to_string));
                self.outcome.differs(&self.path.join("."), pasted.as_deref(), own.as_deref());
            }
        }
    }

    fn below(&mut self, key: String, pasted: Option<&Value>, own: Option<&Value>) {
        self.path.push(key);
        self.walk(pasted, own);
        self.path.pop();
    }

    fn are_close(&self, pasted: Option<&Value>, own: Option<&Value>) -> bool {
        let slack = if self.is_shrunk && self.path.first().is_some_and(|key| key == "phases") {
            SHRUNK_TOLERANCE_MS
        } else {
            0.0
        };
        let numbers = pasted.and_then(Value::as_f64).zip(own.and_then(Value::as_f64));
        numbers.is_some_and(|(pasted, own)| (pasted - own).abs() <= slack + RELATIVE_TOLERANCE * own.abs())
    }

    /// Whether shrinking keeps the value at the path.
    fn is_firm(&self) -> bool {
        let (path, is_whole) = (Vec::from_iter(self.path.iter().map(String::as_str)), has_whole_runs(self.answer));
        let within = if let ["groups", _, within @ ..] = &path[..] { within } else { &path[..] };
        match within {
            ["verdict"] => has_firm_verdict(self.answer),
            ["runs", _, "bound_by"] | ["pipelines", "stalls", ..] => false,
            ["pipelines", ..] => true,
            ["gpu_work", ..] => is_whole && matches!(self.answer.finding, Finding::Digest(_)),
            [GPU_BUSY] | ["runs", _, GPU_BUSY] => is_whole,
            ["phases", _, "name" | "count" | "total_ms" | "self_ms" | "base" | "change"] => is_whole,
            ["metrics", _, "name" | "base" | "change" | "change_pct"] => {
                let name = self.own.pointer(&format!("/{}/name", path[..path.len() - 1].join("/")));
                name.is_some_and(|name| name != WORK && (is_whole || name != GPU_BUSY))
            }
            ["runs" | "frames" | "frame_ms" | "mean_frame_ms" | "window_ms" | "fps" | "summary", ..] => true,
            ["samples" | "provisional" | "basis" | "margin_pct" | "stutter" | "histogram", ..] => true,
            _ => false,
        }
    }
}
