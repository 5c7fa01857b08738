use frametrace_format::{Header, Identity};
use serde_json::{Value, json};
use tempfile::tempdir;
use trace_digest::{Comparison, Warning};

use crate::support::{MAIN, capture, ended, header, json_report, saved, span, started, text_report};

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
fn runs_of_different_lengths_are_set_side_by_side_per_frame_and_no_difference_is_claimed() {
    let folder = tempdir().unwrap();
    let base = saved(folder.path(), "base", steady(&header(), 400, 10));
    let change = saved(folder.path(), "change", steady(&header(), 50, 20));

    let report = json_report(&[&base, &change]);
    let metric = |name, base: Value, change: Value, pct: Value| json!({"name": name, "base": base, "change": change, "change_pct": pct, "interval_pct": null, "verdict": "inconclusive"});
    assert_eq!(
        [&report["verdict"], &report["provisional"], &report["causes"]],
        [&json!("inconclusive"), &json!(true), &json!([])]
    );
    assert_eq!(report["metrics"][0], metric("frame_ms.p50", json!(10.0), json!(20.0), json!(100.0)));
    assert_eq!(report["metrics"][5], metric("gpu_busy_ms_per_present", Value::Null, Value::Null, Value::Null));
    assert_eq!(report["phases"], json!([metric("draw", json!(5.0), json!(10.0), json!(100.0))]));

    let text = text_report(&[&base, &change]);
    assert!(
        text.contains("Verdict  inconclusive") && text.contains("10.00   20.00     +100.0%  frame_ms.p50"),
        "{text}"
    );
    assert!(text.contains("warning: change: p99 is just the slowest frame"), "{text}");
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
        "both: frames are capped, so their times hide a change in the work: judge by the phases and GPU busy",
    ];
    assert_eq!(warnings.iter().map(Warning::to_string).collect::<Vec<_>>(), expected);

    let anonymous = capture(r#"[{"ph":"X","name":"draw","ts":0,"dur":1}]"#);
    assert_eq!(Comparison::of(&base, &anonymous).warnings[0], Warning::ContextUnknown("change"));
}
