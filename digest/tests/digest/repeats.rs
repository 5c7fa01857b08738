//! Which runs count in a comparison: each once, and none that says nothing of time.

use frametrace_format::Header;
use serde_json::{Value, json};
use tempfile::tempdir;

use crate::support::*;

fn line(commit: &str, p50: f64) -> Value {
    json!({
        "commit": commit, "presents": 1000, "window": {"ms": 20_000}, "gpu_busy_ms_per_present": 3.0,
        "frame_ms": {"p50": p50, "p90": 20, "p99": 40, "max": 90},
    })
}

fn with(mut line: Value, keys: &Value) -> Value {
    line.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    line
}

fn file(lines: &[Value]) -> String {
    lines.iter().map(|line| format!("{line}\n")).collect()
}

fn three(commit: &str, p50: f64) -> Vec<Value> {
    vec![line(commit, p50), line(commit, p50 + 0.01), line(commit, p50 + 0.02)]
}

#[test]
fn a_line_or_a_log_given_twice_is_one_run() {
    let report = json_of(file(&[line("a", 13.0), line("b", 13.8)]).repeat(2));
    assert_eq!([&report["verdict"], &report["provisional"]], [&json!("inconclusive"), &json!(true)]);
    assert!(warns_of(&report, "counted once: 1"));

    let folders = ["13.0\n", "13.5\n"].map(|ms| {
        let folder = tempdir().unwrap();
        let log = format!("Application,msBetweenPresents\n{}", format!("game,{ms}").repeat(500));
        saved(folder.path(), "run.csv", &log);
        saved(folder.path(), "run (1).csv", &log);
        folder
    });
    assert_eq!(json_report(&[folders[0].path(), folders[1].path()])["samples"], json!({"base": 1, "change": 1}));
}

#[test]
fn windows_of_one_length_in_a_folder_are_runs_of_their_own() {
    let folder = tempdir().unwrap();
    saved(folder.path(), "summary.jsonl", file(&[three("a", 13.0), three("b", 14.0)].concat()));
    assert_eq!(json_with(folder.path(), &[])["samples"], json!({"base": 3, "change": 3}));
}

#[test]
fn a_run_is_never_compared_with_itself() {
    let folder = tempdir().unwrap();
    let before = saved(folder.path(), "before", file(&three("a", 13.0)));
    let after = saved(folder.path(), "after", file(&[three("a", 13.0), three("a", 14.0)].concat()));
    let report = json_report(&[&before, &after]);
    assert_eq!([&report["verdict"], &report["samples"]], [&json!("slower"), &json!({"base": 3, "change": 3})]);

    let report = json_report(&[&before, &before]);
    assert_eq!([&report["verdict"], &report["bound"]], [&json!("inconclusive"), &Value::Null]);
    assert!(warns_of(&report, "both sides are the same runs"));
}

#[test]
fn a_run_that_barely_began_is_named_and_a_slow_one_is_kept() {
    let with_short = |ms: u32| {
        let short = with(line("b", 13.7), &json!({"presents": 2, "window": {"ms": ms}}));
        json_of(file(&[three("a", 13.0), three("b", 13.7), vec![short]].concat()))
    };
    assert_eq!(with_short(30)["verdict"], "slower");
    assert!(warns_of(&with_short(30), "change: 1 of 4 runs have few frames or none"));
    assert_eq!(with_short(20_000)["samples"]["change"], 4);
}

#[test]
fn a_mean_that_is_far_off_keeps_a_steady_median_from_being_unchanged() {
    let change = [21_000, 40_000, 30_000].map(|ms| with(line("b", 13.0), &json!({"window": {"ms": ms}})));
    let report = json_of(file(&[three("a", 13.0), change.to_vec()].concat()));
    assert_eq!(report["verdict"], "inconclusive");
    assert!(report["bound"]["slowdown_pct"].as_f64().unwrap() > 46.0);
    assert!(report["runs_needed"].as_u64().unwrap() > 4);
}

#[test]
fn a_figure_is_tested_on_the_runs_that_have_a_possible_one() {
    let busy = |p50, ms: Option<f64>| with(line("b", p50), &json!({"gpu_busy_ms_per_present": ms}));
    assert_eq!(json_of(file(&[line("a", 13.0), busy(13.0, Some(6.0)), busy(13.1, None)]))["verdict"], "slower");
    // Its p50 is above its p90.
    assert_eq!(json_of(file(&[line("a", 13.0), line("b", 30.0)]))["verdict"], "inconclusive");
    let interval = with(line("b", 19.0), &json!({"interval_start_s": 0, "interval_end_s": 20}));
    assert_eq!(json_of(file(&[line("a", 13.0), interval]))["verdict"], "slower");
}

#[test]
fn a_line_with_a_long_value_before_its_figures_is_read() {
    let long = with(json!({"env": {"LIST": "x".repeat(1_100_000)}}), &line("a", 13.0));
    assert_eq!(json_of(file(&[long]))["frames"], 1000);
}

#[test]
fn a_cut_copy_of_a_finished_trace_is_no_killed_run() {
    let presents = Vec::from_iter((0..3000).map(|frame| 10 * frame + frame * frame % 7));
    let whole = ended(started(&Header { window_start_s: Some(1.5), ..header() }, &presents), 30_000);
    let own =
        json!({"commit": "", "presents": 3000, "window": {"first_present": 50, "ms": 30_000}, "trace": "cut.json.gz"});
    for (name, bytes) in [("whole.json.gz", whole.clone()), ("summary.jsonl", file(&[own]).into_bytes())] {
        let folder = tempdir().unwrap();
        saved(folder.path(), "cut.json.gz", &whole[..whole.len() / 2]);
        saved(folder.path(), name, bytes);
        let report = json_with(folder.path(), &[]);
        assert_eq!((report["runs"].as_array().unwrap().len(), &report["frames"]), (1, &json!(3000)), "{name}");
        assert!(warns_of(&report, "cut.json.gz: "));
    }
}
