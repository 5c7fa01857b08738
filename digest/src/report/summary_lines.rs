//! The runs' summary lines, set as AnyPS5's labelling bot wants them, and what that bot will make of them.

use std::collections::HashSet;

use serde_json::Value;

use super::inert_json;
use super::lines::Lines;
use super::markdown::{close_fold, open_fold};
use crate::compare::GPU_BUSY;
use crate::{RunRow, SummaryLine};

/// A longer line is reduced to what the bot needs. Real ones have 1,000 to 2,000 bytes.
const LINE_BYTES: usize = 8_000;
/// For the sentences and the fence around the lines.
const FRAME_BYTES: usize = 700;
/// Enough for one line of each side.
pub(super) const LEAST_ROOM: usize = 2 * (LINE_BYTES + 1) + FRAME_BYTES;

const TEXTS: [&str; 7] = ["/commit", "/trace", "/gpu", "/driver", "/os", "/resolution", "/window/spec"];
const PERCENTILES: [&str; 4] = ["/frame_ms/p50", "/frame_ms/p90", "/frame_ms/p99", "/frame_ms/max"];
/// What the bot needs besides the keys that say what ran.
const MEASURED_KEYS: [&str; 7] =
    ["window", "presents", "frame_ms", GPU_BUSY, "top_phases_ms_per_frame", "trace_dropped", "trace"];

struct Candidate {
    run: usize,
    line: Value,
    text: String,
    is_reduced: bool,
}

/// The lines in the order in which they get room: the sides take turns, each with those first that the bot accepts.
fn candidates(runs: &[RunRow], line_bytes: usize) -> Vec<Candidate> {
    let mut turns = [0, 0];
    let mut lines = Vec::from_iter(runs.iter().enumerate().filter_map(|(run, it)| Some((run, it.summary.as_deref()?))));
    lines.sort_by_key(|(_, line)| !is_accepted(line));
    let mut lines = Vec::from_iter(lines.into_iter().map(|(run, line)| {
        let side = usize::from(runs[run].side == Some("change"));
        turns[side] += 1;
        ((turns[side], side), candidate(run, line, line_bytes))
    }));
    lines.sort_by_key(|&(turn, _)| turn);
    lines.into_iter().map(|(_, candidate)| candidate).collect()
}

fn candidate(run: usize, whole: &Value, line_bytes: usize) -> Candidate {
    let (mut line, mut limit) = (whole.clone(), 512);
    loop {
        // The bot skips HTML comments, even in a fence.
        let text = inert_json(&line.to_string()).replace("<!--", "\\u003c!--").replace("-->", "--\\u003e");
        if text.len() <= line_bytes {
            return Candidate { run, is_reduced: line != *whole, line, text };
        }
        limit /= 2;
        let keys = SummaryLine::IDENTITY_KEYS.into_iter().chain(MEASURED_KEYS);
        let needed = keys.filter_map(|key| Some((key, reduced(whole.get(key)?, limit))));
        line = needed.collect();
    }
}

/// With at most this many characters in a text or key, and members in an object.
fn reduced(value: &Value, limit: usize) -> Value {
    let short = |text: &str| String::from_iter(text.chars().take(limit));
    match value {
        Value::String(text) => short(text).into(),
        Value::Array(_) => Value::Array(Vec::new()),
        Value::Object(members) => {
            let is_needed = |key: &str| ["spec", "ms", "first_present", "p50", "p90", "p99", "max"].contains(&key);
            let flat = members.iter().filter(|(_, member)| !member.is_object()).enumerate();
            let kept = flat.filter(|&(index, (key, _))| is_needed(key) || (index < limit && key.len() <= 4 * limit));
            kept.map(|(_, (key, member))| (key.clone(), reduced(member, limit))).collect()
        }
        _ => value.clone(),
    }
}

/// The checks of AnyPS5's `performance_compare.py`, which its bot applies.
fn is_accepted(line: &Value) -> bool {
    let amount = |value: &Value| value.as_f64().filter(|&amount| amount >= 0.0);
    let all_members = |key: &str, is_right: &dyn Fn(&Value) -> bool| {
        line[key].as_object().is_some_and(|members| members.values().all(is_right))
    };
    let percentiles: Option<Vec<_>> = PERCENTILES.iter().map(|path| amount(line.pointer(path)?)).collect();
    TEXTS.iter().all(|path| line.pointer(path).is_some_and(Value::is_string))
        && line.get("dirty").is_some_and(|dirty| dirty.is_boolean() || dirty.is_null())
        && line["trace_dropped"].is_boolean()
        && all_members("env", &Value::is_string)
        && amount(&line["window"]["ms"]) > Some(0.0)
        && line["window"]["first_present"].is_u64()
        && line["presents"].as_u64() > Some(0)
        && percentiles.is_some_and(|times| times.is_sorted())
        && amount(&line[GPU_BUSY]).is_some()
        && all_members("top_phases_ms_per_frame", &|ms| amount(ms).is_some())
}

/// How many lines fit in this many bytes.
pub(super) fn count_in(runs: &[RunRow], room: usize) -> usize {
    let mut used = FRAME_BYTES;
    let fits = |candidate: &&Candidate| {
        used += candidate.text.len() + 1;
        used <= room
    };
    candidates(runs, LINE_BYTES).iter().take_while(fits).count()
}

/// Adds all lines as they are, or `count` of them for a comment. Each stands on a line of its own, which is how the
/// bot finds it, and so cannot close its fence.
pub(super) fn add(lines: &mut Lines, runs: &[RunRow], count: Option<usize>) {
    let mut shown = candidates(runs, count.map_or(usize::MAX, |_| LINE_BYTES));
    let all = shown.len();
    shown.truncate(count.unwrap_or(all));
    shown.sort_by_key(|candidate| candidate.run);
    if shown.is_empty() {
        return;
    }
    open_fold(lines, "Summary lines");
    let remarks = [
        refusal(&shown, count.is_some()).map(str::to_owned),
        (shown.len() < all)
            .then(|| format!("{} of the {all} lines were left out to fit one comment.", all - shown.len())),
        shown.iter().any(|candidate| candidate.is_reduced).then(|| {
            format!(
                "A line of over {LINE_BYTES} bytes was shortened: its long texts and most optional keys were left out."
            )
        }),
    ];
    for remark in remarks.into_iter().flatten() {
        lines.firm(remark);
        lines.blank();
    }
    lines.firm("```json");
    shown.into_iter().for_each(|candidate| lines.firm(candidate.text));
    lines.firm("```");
    close_fold(lines);
}

fn refusal(shown: &[Candidate], is_comparison: bool) -> Option<&'static str> {
    let lines = || shown.iter().map(|candidate| &candidate.line);
    let commits: HashSet<_> = lines().filter(|line| is_accepted(line)).map(|line| line["commit"].as_str()).collect();
    if commits.len() > 1 {
        None
    } else if lines().any(|line| line[GPU_BUSY].is_null()) {
        Some("GPU busy was not measured, so AnyPS5's bot will refuse a summary line below in which it is null.")
    } else if !lines().all(is_accepted) {
        Some(
            "AnyPS5's bot will refuse a summary line below, which lacks a key that it needs or has an impossible value.",
        )
    } else if is_comparison {
        Some(
            "AnyPS5's bot will refuse these lines: it needs two with different commits, which `FRAMETRACE_BUILD` sets.",
        )
    } else {
        None
    }
}
