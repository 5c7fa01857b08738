use std::path::Path;

use frametrace_format::{Header, Identity};
use serde_json::{Value, json};
use tempfile::tempdir;
use trace_digest::{CompareOptions, Comparison, Sample, Warning};

use crate::support::{
    MAIN, capture, ended, header, json_of, json_report, json_with, run, saved, shared, span, started, warns_of,
};

/// Frames of equal length, each with one span for half of it.
fn steady(header: &Header, frames: i64, frame_ms: i64) -> Vec<u8> {
    let presents: Vec<_> = (0..frames).map(|frame| frame * frame_ms).collect();
    let mut writer = started(header, &presents);
    for at_ms in presents {
        writer.slice(&span("draw", MAIN, at_ms, at_ms + frame_ms / 2)).unwrap();
    }
    ended(writer, frames * frame_ms)
}

#[test]
fn runs_of_different_lengths_are_compared_per_frame() {
    let folder = tempdir().unwrap();
    let base = saved(folder.path(), "base", steady(&header(), 400, 10));
    let change = saved(folder.path(), "change", steady(&header(), 50, 20));

    let report = json_report(&[&base, &change]);
    assert_eq!(
        [&report["verdict"], &report["provisional"], &report["basis"]],
        [&json!("slower"), &json!(true), &json!("trace")]
    );
    let figures = |row: &Value| ["base", "change", "change_pct"].map(|key| row[key].as_f64());
    assert_eq!(figures(metric(&report, "frame_ms.p50")), [10.0, 20.0, 100.0].map(Some));
    assert_eq!(figures(metric(&report, "gpu_busy_ms_per_present")), [None; 3]);
    assert_eq!(figures(&report["phases"][0]), [5.0, 10.0, 100.0].map(Some));
    assert_eq!(metric(&report, "frame_ms.p99")["interval_pct"], Value::Null);
    assert!(warns_of(&report, "change: p99 is just the slowest frame"));
}

fn metric<'a>(report: &'a Value, name: &str) -> &'a Value {
    report["metrics"].as_array().unwrap().iter().find(|metric| metric["name"] == name).unwrap()
}

/// The summary line of a run that is neither capped nor GPU-bound.
fn line(commit: &str, p50: f64) -> Value {
    json!({
        "commit": commit, "presents": 1000, "window": {"ms": 1200.0 * p50}, "gpu_busy_ms_per_present": 3.0,
        "frame_ms": {"p50": p50, "p90": 1.4 * p50, "p99": 3.0 * p50, "max": 5.0 * p50},
    })
}

fn lines(base: &[f64], change: &[f64]) -> Vec<Value> {
    base.iter().map(|&ms| line("a", ms)).chain(change.iter().map(|&ms| line("b", ms))).collect()
}

fn file(lines: &[Value]) -> String {
    lines.iter().map(|line| format!("{line}\n")).collect()
}

fn compared(base: &[f64], change: &[f64]) -> Value {
    json_of(file(&lines(base, change)))
}

#[test]
fn the_interval_is_that_of_a_pooled_t_test_on_logarithms() {
    let report = compared(&[13.0, 13.1, 12.9], &[14.0, 14.2, 13.8]);
    // From SciPy's ttest_ind at a confidence of 98.5%.
    let interval = metric(&report, "frame_ms.p50")["interval_pct"].as_array().unwrap();
    for (end, expected) in interval.iter().zip([3.6410, 11.8912]) {
        assert!((end.as_f64().unwrap() - expected).abs() < 1e-3, "{interval:?}");
    }
    assert_eq!([&report["verdict"], &report["provisional"]], [&json!("slower"), &json!(false)]);
    assert_eq!(compared(&[14.0, 14.2, 13.8], &[13.0, 13.1, 12.9])["verdict"], "faster");
}

#[test]
fn what_is_not_shown_is_bounded_and_the_runs_that_would_settle_it_are_counted() {
    let quiet = compared(&[13.0, 13.02, 12.98], &[13.01, 13.03, 12.99]);
    assert_eq!([&quiet["verdict"], &quiet["runs_needed"]], [&json!("unchanged"), &Value::Null]);
    assert!(quiet["bound"]["slowdown_pct"].as_f64().unwrap() < 1.0);

    let (base, change) = ([13.0, 13.3, 12.7], [13.1, 13.4, 12.8]);
    let noisy = compared(&base, &change);
    assert_eq!(noisy["verdict"], "inconclusive");
    assert_eq!(noisy["bound"]["slowdown_pct"], metric(&noisy, "frame_ms.p50")["interval_pct"][1]);
    let repeats = noisy["runs_needed"].as_u64().unwrap().div_ceil(3) as usize;
    // Lines that are the same to the last digit would be one run.
    let again = |runs: [f64; 3], count| Vec::from_iter((0..count).flat_map(|at| runs.map(|ms| ms + 1e-4 * at as f64)));
    assert_eq!(compared(&again(base, repeats), &again(change, repeats))["verdict"], "unchanged");
    assert_eq!(compared(&again(base, repeats / 2), &again(change, repeats / 2))["verdict"], "inconclusive");
}

#[test]
fn one_line_a_side_shows_only_a_large_change_of_a_headline_figure_over_many_frames() {
    assert_eq!(
        [14.9, 15.0, 11.4, 11.2].map(|ms| compared(&[13.0], &[ms])["verdict"].clone()),
        ["inconclusive", "slower", "inconclusive", "faster"]
    );
    assert_eq!(compared(&[13.0], &[13.0])["verdict"], "inconclusive");

    let mut pair = lines(&[13.0], &[13.0]);
    pair[1]["frame_ms"] = json!({"p50": 13.0, "p90": 30.0, "p99": 300.0, "max": 3000.0});
    assert_eq!(json_of(file(&pair))["verdict"], "inconclusive");

    let mut pair = lines(&[13.0], &[26.0]);
    pair[1]["presents"] = 100.into();
    let report = json_of(file(&pair));
    assert!(report["verdict"] == "inconclusive" && report["bound"].is_null() && warns_of(&report, "too few frames"));
}

#[test]
fn figures_that_move_apart_are_mixed() {
    let mut pair = lines(&[13.0], &[19.0]);
    pair[1]["gpu_busy_ms_per_present"] = 2.0.into();
    assert_eq!(json_of(file(&pair))["verdict"], "mixed");
}

#[test]
fn a_cap_alone_is_never_called_unchanged() {
    let capped = |commit| json!({"commit": commit, "presents": 900, "window": {"ms": 15000}, "frame_ms": {"p50": 16.667, "p90": 16.7, "p99": 17, "max": 18}});
    let report = json_of(file(&["a", "a", "a", "b", "b", "b"].map(capped)));
    assert_eq!(
        [&report["verdict"], &report["capped"], &report["bound"]],
        [&json!("inconclusive"), &json!(true), &Value::Null]
    );
}

#[test]
fn an_odd_run_is_named_and_kept() {
    let report = compared(&[13.0, 13.1, 12.9, 13.0], &[13.0, 13.1, 19.0, 12.9]);
    assert!(warns_of(&report, "the change's run 3 is an odd one"));
    assert!(metric(&report, "frame_ms.p50")["change"].as_f64().unwrap() > 14.0);
    assert!(!warns_of(&compared(&[13.0, 14.0, 12.0], &[13.0, 14.2, 11.9]), "odd"));
}

#[test]
fn each_title_gets_a_row_and_one_on_a_single_side_is_named() {
    let titled = |title: &str, base: &[f64], change: &[f64]| {
        let mut lines = lines(base, change);
        lines.iter_mut().for_each(|line| line["title"] = title.into());
        lines
    };
    let all = [titled("x", &[13.0], &[19.0]), titled("y", &[29.0], &[29.0]), titled("z", &[7.0], &[])].concat();
    let report = json_of(file(&all));
    let rows = report["groups"].as_array().unwrap().iter().map(|row| [&row["title"], &row["verdict"]]);
    assert_eq!(Vec::from_iter(rows), [["x", "slower"], ["y", "inconclusive"]]);
    assert!(report["verdict"] == "slower" && warns_of(&report, "only the base has runs of it (1): z"));

    let mut nameless = titled("x", &[13.0, 13.1], &[19.0, 19.1]);
    nameless[0]["title"] = Value::Null;
    assert_eq!(json_of(file(&nameless))["samples"], json!({"base": 2, "change": 2}));
}

#[test]
fn a_regression_fails_only_on_request_and_above_the_threshold() {
    let folder = tempdir().unwrap();
    let slower = saved(folder.path(), "slower", file(&lines(&[13.0], &[16.9])));
    let faster = saved(folder.path(), "faster", file(&lines(&[16.9], &[13.0])));
    let status =
        |input: &Path, flags: &[&str]| run(&[&[input.to_str().unwrap()], flags].concat()).status.code().unwrap();
    assert_eq!(status(&slower, &[]), 0);
    assert_eq!(status(&slower, &["--fail-on-regression"]), 1);
    assert_eq!(status(&slower, &["--fail-on-regression", "--threshold", "25"]), 1);
    assert_eq!(status(&slower, &["--fail-on-regression", "--threshold", "35%"]), 0);
    assert_eq!(status(&faster, &["--fail-on-regression"]), 0);
    assert_eq!(status(&saved(folder.path(), "one", file(&lines(&[13.0], &[]))), &["--fail-on-regression"]), 2);
}

#[test]
fn real_summary_lines_get_their_honest_reading() {
    let Some(folder) = shared("corpus/summaries") else { return };
    let path = |name: &str| folder.join(format!("{name}.jsonl"));
    let of = |name: &str| json_report(&[&path(name)]);
    assert_eq!(of("rtx4090-gtav-ab")["verdict"], "inconclusive");

    let bimodal = json_report(&[&path("arc-bimodal-base"), &path("arc-bimodal-change")]);
    assert!(bimodal["verdict"] == "inconclusive" && warns_of(&bimodal, "the base's run 2 is an odd one"));

    let repeats = std::fs::read_to_string(path("arc-four-repeats-aa")).unwrap();
    let repeats = Vec::from_iter(repeats.lines().map(|line| Sample::of(&capture(line))));
    for sides in 0..3usize.pow(4) {
        let on = |side| {
            Vec::from_iter(
                (0..4).filter(|&run| sides / 3usize.pow(run) % 3 == side).map(|run| repeats[run as usize].clone()),
            )
        };
        let comparison = Comparison::of_samples([&on(0), &on(1)], &CompareOptions::default());
        assert!(!comparison.verdict.is_difference() && comparison.causes.is_empty(), "{comparison:?}");
        assert_eq!(comparison.metrics[2].interval_pct, None);
    }

    let capped = of("rtx3070-vsync-abba-1");
    assert!(capped["capped"] == true && metric(&capped, "work_ms_per_frame")["interval_pct"].is_array());
    assert_eq!(capped["verdict"], "inconclusive");

    let short = of("arc-gpu-bound-ab");
    assert!(short["verdict"] == "inconclusive" && warns_of(&short, "GPU-bound") && warns_of(&short, "too few frames"));
    for builds in [["1", "2"], ["3", "4"]] {
        let pair = json_with(&path("rtx5090-20-frames"), &["--build", builds[0], "--build", builds[1]]);
        assert!(pair["verdict"] == "inconclusive" && warns_of(&pair, "too few frames"));
    }
    assert!(warns_of(&of("rx6700xt-mgs-stutter"), "Choose two"));
}

fn both(warning: Warning) -> Warning {
    Warning::OnSide { side: "both", warning: Box::new(warning) }
}

#[test]
fn summary_lines_that_are_gpu_bound_say_so_first() {
    let line = r#"{"commit":"a","presents":200,"window":{"ms":2800},"gpu_busy_ms_per_present":13.9}"#;
    assert_eq!(Comparison::of(&capture(line), &capture(line)).warnings, [both(Warning::GpuBound)]);
}

#[test]
fn what_should_be_alike_and_is_not_is_pointed_out() {
    let run = |commit: &str, gpu: &str, resolution: &str, window: &str, variable: &str| {
        let env = [(variable.to_owned(), commit.to_owned())].into();
        let (commit, gpu, resolution) = (commit.into(), gpu.into(), resolution.into());
        let identity = Identity { commit, gpu, resolution, env, ..Identity::default() };
        capture(steady(&Header { window: window.into(), identity, ..header() }, 101, 10))
    };
    let base = run("a", "Arc", "640x480", "frames 0:101", "FRAMETRACE_BUILD");
    assert_eq!(
        Comparison::of(&base, &run("b", "Arc", "640x480", "frames 0:101", "FRAMETRACE_BUILD")).warnings,
        [both(Warning::Capped)]
    );

    let warnings = Comparison::of(&base, &run("b", "Radeon", "", "seconds 0:1", "APS5_PROFILE_GPU")).warnings;
    let expected = [
        r#"the captures differ in GPU: "Arc" and "Radeon""#,
        r#"the captures differ in resolution: "640x480" and none"#,
        r#"the captures differ in window: "frames 0:101" and "seconds 0:1""#,
        r#"the captures differ in env APS5_PROFILE_GPU: none and "b""#,
        "both: frames are capped, so their times hide a change in the work: work per frame and GPU busy stand for them",
    ];
    assert_eq!(warnings.iter().map(Warning::to_string).collect::<Vec<_>>(), expected);

    let anonymous = capture(r#"[{"ph":"X","name":"draw","ts":0,"dur":1}]"#);
    assert_eq!(Comparison::of(&base, &anonymous).warnings[0], Warning::ContextUnknown("change"));
}
