use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use tempfile::tempdir;

use crate::support::{gzip, json_report, saved, shared, warns_of};

const SUMMARY: &str = "aps5-summary.jsonl";

fn generate(script: &Path, folder: &Path, options: &str) -> (PathBuf, Value) {
    let output = Command::new("python3").arg(script).arg(folder).args(options.split(' ')).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let lines = fs::read_to_string(folder.join(SUMMARY)).unwrap();
    let line = serde_json::from_str(lines.lines().last().unwrap()).unwrap();
    (String::from_utf8(output.stdout).unwrap().trim().into(), line)
}

#[track_caller]
fn assert_close(found: &Value, expected: &Value) {
    assert!((found.as_f64().unwrap() - expected.as_f64().unwrap()).abs() <= 0.002, "{found} is not {expected}");
}

#[test]
fn synthetic_captures_match_their_summary_lines() {
    let Some(script) = shared("tools/make_trace.py") else { return };
    let folder = tempdir().unwrap();
    for options in
        ["--seed 1 --seconds 6", "--seed 2 --seconds 4 --stalls 0 --vsync 30", "--seed 3 --seconds 2 --scale batch=3"]
    {
        let (trace, line) = generate(&script, folder.path(), options);
        let report = json_report(&[&trace]);
        assert_eq!(report["frames"], line["presents"]);
        assert_eq!(report["summary"], line);
        assert_close(&report["window_ms"], &line["window"]["ms"]);
        assert_close(&report["gpu_busy_ms_per_present"], &line["gpu_busy_ms_per_present"]);
        for rank in ["p50", "p90", "p99", "max"] {
            assert_close(&report["frame_ms"][rank], &line["frame_ms"][rank]);
        }
        for (name, expected) in line["top_phases_ms_per_frame"].as_object().unwrap() {
            let phase = report["phases"].as_array().unwrap().iter().find(|phase| phase["name"] == **name).unwrap();
            assert_close(&phase["total_ms_per_frame"], expected);
        }
    }
}

#[test]
fn a_synthetic_capture_digests_without_its_summary_file() {
    let Some(script) = shared("tools/make_trace.py") else { return };
    let folder = tempdir().unwrap();
    let (trace, line) = generate(&script, folder.path(), "--seconds 2");
    fs::remove_file(folder.path().join(SUMMARY)).unwrap();
    let report = json_report(&[&trace]);
    assert_eq!(report["frames"], line["presents"].as_u64().unwrap() - 1);
    assert_eq!(report["summary"], Value::Null);
    assert!(report["gpu_busy_ms_per_present"].as_f64().unwrap() > 0.0);
    assert!(warns_of(&report, "last frame"));
}

/// Frames start at 0, 10 and 30 ms. The worker spends 2 ms in each, and `more` follows its first span.
fn trace(more: &str) -> Vec<u8> {
    gzip(format!(
        r#"{{"traceEvents":[
{{"name":"thread_name","ph":"M","ts":0,"pid":1,"tid":1,"args":{{"name":"queue worker 0x0"}}}},
{{"name":"Driver.Packet","ph":"X","ts":1000.000,"pid":1,"tid":1,"dur":2000.000}},{more}
{{"name":"thread_name","ph":"M","ts":0,"pid":1,"tid":2,"args":{{"name":"gpu"}}}},
{{"name":"batch","ph":"X","ts":2000.000,"pid":1,"tid":2,"dur":6000.000,"args":{{"batch":1}}}},
{{"name":"draw","ph":"X","ts":7000.000,"pid":1,"tid":2,"dur":2000.000}},
{{"name":"present","ph":"i","ts":0.000,"pid":1,"tid":3,"s":"g","args":{{"present":5}}}},
{{"name":"present","ph":"i","ts":10000.000,"pid":1,"tid":3,"s":"g","args":{{"present":6}}}},
{{"name":"present","ph":"i","ts":30000.000,"pid":1,"tid":3,"s":"g","args":{{"present":7}}}}
]}}"#
    ))
}

fn line(trace: &str, presents: u64, ms: f64) -> Value {
    json!({"window": {"first_present": 5, "ms": ms}, "presents": presents, "gpu_busy_ms_per_present": 99, "trace": trace})
}

fn report_with(trace: &[u8], summary: &str) -> Value {
    let folder = tempdir().unwrap();
    saved(folder.path(), SUMMARY, summary);
    json_report(&[&saved(folder.path(), "a.json.gz", trace)])
}

#[test]
fn the_last_line_that_fits_the_trace_ends_its_window() {
    let lines =
        [line("a.json.gz", 3, 45.0), line("a.json", 3, 60.0), line("a.json.gz", 9, 80.0), line("b.json.gz", 3, 90.0)];
    let summary =
        format!("\u{feff}{}\r\n{{\"commit\":\"tor\r\n{}\r\n\r\n{}\r\n{}", lines[0], lines[1], lines[2], lines[3]);
    let report = report_with(&trace(""), &summary);
    assert_eq!((&report["frames"], &report["window_ms"]), (&json!(3), &json!(60.0)));
    assert_eq!(report["frame_ms"], json!({"p50": 20.0, "p90": 30.0, "p99": 30.0, "max": 30.0}));
    assert_eq!(report["gpu_busy_ms_per_present"], 2.0);
    assert!(warns_of(&report, "torn lines of aps5-summary.jsonl were skipped: 1"));
}

#[test]
fn another_run_s_line_is_not_used() {
    let report = report_with(&trace(""), &line("a.json.gz", 9, 80.0).to_string());
    assert_eq!((&report["frames"], &report["summary"]), (&json!(2), &Value::Null));
    assert!(warns_of(&report, "was ignored"));
}

#[test]
fn a_written_closing_present_opens_no_frame() {
    let report = report_with(&trace(""), &line("a.json.gz", 2, 30.001).to_string());
    assert_eq!((&report["frames"], &report["window_ms"]), (&json!(2), &json!(30.0)));
    assert!(!warns_of(&report, "last frame"));
}

#[test]
fn a_thread_that_lost_events_is_judged_on_the_frames_that_it_kept() {
    let loss = r#"{"name":"trace buffer full","ph":"i","ts":11000,"pid":1,"tid":1,"s":"t","args":{"events_lost":2}},"#;
    let mut line = line("a.json.gz", 3, 60.0);
    line["trace_dropped_threads"] = json!({"gpu": {"events_lost": 1}});
    let report = report_with(&trace(loss), &line.to_string());
    assert_eq!(report["phases"][1]["name"], "Driver.Packet");
    assert_eq!(report["phases"][1]["total_ms_per_frame"], 2.0);
    assert!(warns_of(&report, "queue worker 0x0 lost 2 events"));
    assert!(warns_of(&report, "GPU busy is a lower bound"));
}

#[test]
fn folded_sums_are_pointed_out() {
    let folded = r#"{"name":"queue worker 0x0 folded","ph":"C","ts":0,"pid":1,"tid":1,"args":{"ms":0.500}},"#;
    assert!(warns_of(&report_with(&trace(folded), ""), "under 20 us"));
    assert!(!warns_of(&report_with(&trace(""), ""), "under 20 us"));
}
