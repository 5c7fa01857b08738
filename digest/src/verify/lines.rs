//! A summary line is copied from its file and not computed, so it is held against the frames of its trace.

use serde_json::Value;

use super::Outcome;
use crate::RunRow;
use crate::compare::GPU_BUSY;

/// A recorder's own figures are rounded, and in a long run come from a histogram: milliseconds, and a share.
const TOLERANCE: (f64, f64) = (0.002, 0.01);

/// Checks a report's named runs against the attached traces, also where the report was made from the lines alone.
pub(super) fn check(runs: &[(&str, &RunRow)], traces: &[RunRow], outcome: &mut Outcome) {
    let is_reported = |trace: &RunRow| runs.iter().any(|(_, run)| run.summary == trace.summary);
    let others = Vec::from_iter(traces.iter().filter(|trace| !is_reported(trace)));
    let mut without_trace = 0;
    for (name, line) in runs.iter().filter_map(|(name, run)| Some((name, run.summary.as_deref()?))) {
        let mut own = Vec::from_iter(traces.iter().filter(|trace| trace.summary.as_deref() == Some(line)));
        if own.is_empty() {
            let is_named = |other: &Value| ["trace", "commit"].iter().all(|key| other[key] == line[key]);
            let names_one = line["trace"].as_str().is_some_and(|file| !file.is_empty());
            own.extend(others.iter().filter(|trace| names_one && trace.summary.as_deref().is_some_and(is_named)));
        }
        let closest = own.into_iter().map(|trace| misstatements(line, trace)).min_by_key(Vec::len);
        without_trace += usize::from(closest.is_none());
        for (figure, stated, own) in closest.into_iter().flatten() {
            let subject = format!("{figure} in the summary line of {name}");
            outcome.differs(&subject, Some(&format!("{stated:.3}")), Some(&format!("{own:.3}")));
        }
    }
    if without_trace > 0 {
        outcome.notes.push(format!(
            "for {without_trace} of the {} runs only a summary line is attached, and no trace to hold it against",
            runs.len()
        ));
    }
}

/// Each figure that is off, as stated and as the trace has it.
fn misstatements(line: &Value, trace: &RunRow) -> Vec<(&'static str, f64, f64)> {
    // A trace that lost frames has other figures than its own line.
    if trace.summary.as_deref().is_none_or(|own| own["presents"] != trace.frames) {
        return Vec::new();
    }
    let times =
        trace.frame_ms.into_iter().flat_map(|it| [("p50", it.p50), ("p90", it.p90), ("p99", it.p99), ("max", it.max)]);
    let times = times.map(|(rank, ms)| (rank, &line["frame_ms"][rank], ms));
    let is_complete = trace.summary.as_deref().is_some_and(|own| own["trace_dropped"] == false);
    let busy = trace.gpu_busy_ms_per_present.filter(|_| is_complete);
    let figures = times.chain(busy.map(|ms| ("GPU busy", &line[GPU_BUSY], ms)));
    let figures = figures.filter_map(|(figure, stated, own)| Some((figure, stated.as_f64()?, own)));
    figures.filter(|(_, stated, own)| (stated - own).abs() > TOLERANCE.0 + TOLERANCE.1 * own.abs()).collect()
}
