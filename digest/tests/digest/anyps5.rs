use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use tempfile::tempdir;
use trace_digest::{Capture, Digest, shrink};

use crate::support::{capture, gzip, json_report, json_with, refusal, saved, shared, warns_of};

const SUMMARY: &str = "aps5-summary.jsonl";

pub fn generate(script: &Path, folder: &Path, options: &str) -> (PathBuf, Value) {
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
    assert!(warns_of(&report, "aps5-summary.jsonl: torn or unreadable summary lines were skipped: 1"));
}

#[test]
fn each_of_a_folder_s_traces_gets_its_own_line_of_their_one_file() {
    let folder = tempdir().unwrap();
    let runs = [("a.json.gz", 60.0), ("b.json.gz", 70.0), ("c.json.gz", 80.0)];
    saved(folder.path(), SUMMARY, runs.map(|(file, ms)| line(file, 3, ms).to_string()).join("\n"));
    runs.iter().for_each(|(file, _)| drop(saved(folder.path(), file, trace(""))));
    let report = json_report(&[folder.path()]);
    let rows = report["runs"].as_array().unwrap().iter().map(|run| json!([run["file"], run["frame_ms"]["max"]]));
    assert_eq!(Value::from_iter(rows), json!([["a.json.gz", 30.0], ["b.json.gz", 40.0], ["c.json.gz", 50.0]]));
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
    assert!(warns_of(&report, "the gpu track lost batches"));
    assert_eq!((&report["threads"][0]["busy_pct"], &report["threads"][0]["frames_covered"]), (&json!(20.0), &json!(1)));
    assert_eq!(report["trace_incomplete"], true);
    assert_eq!(report["event_loss"], json!([{"thread": "queue worker 0x0", "at_ms": 11.0, "events_lost": 2}]));
}

#[test]
fn gpu_busy_after_lost_batches_is_over_the_frames_before_the_loss_also_once_shrunk() {
    let mut line = line("a.json.gz", 3, 60.0);
    line["trace_dropped_threads"] = json!({"gpu": {"events_lost": 4}});
    let folder = tempdir().unwrap();
    saved(folder.path(), SUMMARY, line.to_string());
    let last = r#"{"name":"batch","ph":"X","ts":11000,"pid":1,"tid":2,"dur":1000},"#;
    let original = Capture::read(saved(folder.path(), "a.json.gz", trace(last))).unwrap();
    let copy = capture(shrink(&original, 10_000).unwrap().bytes);
    for digest in [Digest::of(&original), Digest::of(&copy)] {
        assert_eq!((digest.gpu_busy_ms_per_present, digest.threads[1].frames_covered), (Some(6.0), 1));
    }
}

#[test]
fn folded_sums_are_pointed_out() {
    let folded = r#"{"name":"queue worker 0x0 folded","ph":"C","ts":0,"pid":1,"tid":1,"args":{"ms":0.500}},"#;
    assert!(warns_of(&report_with(&trace(folded), ""), "under 20 us"));
    assert!(!warns_of(&report_with(&trace(""), ""), "under 20 us"));
}

#[test]
fn synthetic_stalls_are_put_down_to_the_compile_whatever_else_is_going_on() {
    let Some(script) = shared("tools/make_trace.py") else { return };
    for (options, bound) in [
        ("--seed 1", "cpu"),
        ("--seed 2 --vsync 60", "capped"),
        ("--seed 3 --scale batch=3", "gpu"),
        ("--seed 4 --capacity 6000", "cpu"),
        ("--seed 5 --capacity 400", "cpu"),
        ("--seed 6 --scale Driver.Packet=20", "cpu"),
    ] {
        let folder = tempdir().unwrap();
        let (trace, _) = generate(&script, folder.path(), &format!("--seconds 4 {options}"));
        let report = json_report(&[&trace]);
        assert_eq!(report["bound_by"], bound, "{options}");
        assert_eq!(json_report(&[&folder.path().join(SUMMARY)])["bound_by"], bound, "{options}");
        for frame in report["slowest_frames"].as_array().unwrap() {
            assert_eq!(
                frame["cause"],
                json!({"name": "Vulkan.ComputePipeline", "thread": "shader prepare"}),
                "{options}"
            );
        }
    }
}

#[test]
fn without_the_thread_that_did_the_work_no_other_is_blamed() {
    let Some(script) = shared("tools/make_trace.py") else { return };
    for capacity in [500, 4000] {
        let folder = tempdir().unwrap();
        let (trace, _) = generate(&script, folder.path(), &format!("--seconds 3 --stalls 0 --capacity {capacity}"));
        for frame in json_with(&trace, &["--frames", "300"])["slowest_frames"].as_array().unwrap() {
            let thread = frame["cause"]["thread"].as_str();
            assert!(matches!(thread, None | Some("queue worker 0x0" | "presenter" | "gpu")), "{frame}");
        }
    }
}

const WAITS: &str = r#"
{"name":"Driver.Packet","ph":"X","ts":11000,"pid":1,"tid":1,"dur":9000,"args":{"batch":1}},
{"name":"Driver.Packet.memory_wait","ph":"X","ts":12000,"pid":1,"tid":1,"dur":6000},
{"name":"GpuMutex.Wait.draw","ph":"X","ts":13000,"pid":1,"tid":1,"dur":1000},
{"name":"Driver.WorkerWait","ph":"X","ts":42000,"pid":1,"tid":1,"dur":9000},
{"name":"copy","ph":"X","ts":3000,"pid":1,"tid":2,"dur":1500,"args":{"batch":1}},
{"name":"queue worker 0x0 folded","ph":"C","ts":0,"pid":1,"tid":1,"args":{"ms":1.5}},"#;

#[test]
fn anyps5_s_keys_have_their_meanings() {
    let report = report_with(&trace(WAITS), &line("a.json.gz", 3, 45.0).to_string());
    let on_worker = |name: &str, ms: f64| json!({"name": name, "thread": "queue worker 0x0", "ms": ms});
    let slowest = &report["slowest_frames"][0];
    assert_eq!([&slowest["present"], &slowest["ms"], &slowest["at_ms"]], [&json!(6), &json!(20.0), &json!(10.0)]);
    let overlaps = [("Driver.Packet", 9.0), ("Driver.Packet.memory_wait", 6.0), ("GpuMutex.Wait.draw", 1.0)];
    assert_eq!(slowest["slices"], json!(overlaps.map(|(name, ms)| on_worker(name, ms))));
    assert_eq!(report["persistent_spikes"], json!([{"present": 6, "ms": 20.0, "at_ms": 10.0, "persistence_ms": 10.0}]));

    let worker = &report["threads"][0];
    let times =
        ["busy", "wait", "untraced", "folded"].map(|key| worker[format!("{key}_ms_per_frame")].as_f64().unwrap());
    assert_eq!(times, [1.666667, 3.0, 10.333333, 0.5]);
    assert_eq!(worker["wait_pct"], 20.0);
    assert_eq!(worker["top"], json!([{"name": "Driver.Packet", "ms_per_frame": 3.666667}]));
    assert_eq!(report["threads"][1]["busy_ms_per_frame"], 2.333333);
    assert_eq!(report["top_slices_ms_per_frame"][0], json!({"name": "Driver.Packet", "ms": 3.666667}));

    let waits = json!([
        {"name": "Driver.Packet.memory_wait", "thread": "queue worker 0x0", "ms": 6.0, "at_ms": 12.0, "present": 6},
        {"name": "Driver.WorkerWait", "thread": "queue worker 0x0", "ms": 3.0, "at_ms": 42.0, "present": 7},
    ]);
    assert_eq!(report["longest_waits"], waits);
    let batch = json!({
        "batch": 1, "ms": 6.0, "at_ms": 2.0, "present": 5,
        "gpu_ranges": [{"name": "copy", "ms": 1.5}], "recorded_by": [on_worker("Driver.Packet", 9.0)],
    });
    assert_eq!(report["largest_gpu_batches"], json!([batch]));
    assert!(["trace_incomplete", "event_loss", "stacks", "thread_filter"].iter().all(|key| report.get(key).is_none()));
}

#[test]
fn a_batch_id_may_be_a_string() {
    let named = r#"{"name":"batch","ph":"X","ts":10000,"pid":1,"tid":2,"dur":7000,"args":{"batch":"q0/7"}},"#;
    assert_eq!(report_with(&trace(named), "")["largest_gpu_batches"][0]["batch"], "q0/7");
}

#[test]
fn anyps5_s_flags_work() {
    let folder = tempdir().unwrap();
    let trace = saved(folder.path(), "renamed.json.gz", trace(WAITS));
    let summary = saved(folder.path(), "lines.txt", line("a.json.gz", 3, 45.0).to_string());
    let stacks =
        saved(folder.path(), "stacks.txt", "# comment\r\nmain;run;draw a 6\r\nmain;idle 2\n[truncated];run;run 2\n");
    let [summary, stacks] = [&summary, &stacks].map(|path| path.to_str().unwrap());
    let report = json_with(
        &trace,
        &["--summary", summary, "--stacks", stacks, "--thread", "gpu", "--frames", "1", "--top", "2"],
    );
    assert_eq!((&report["frames"], &report["thread_filter"]), (&json!(3), &json!(["gpu"])));
    let lengths = ["threads", "slowest_frames", "top_slices_ms_per_frame", "longest_waits"];
    assert_eq!(lengths.map(|key| report[key].as_array().unwrap().len()), [1, 1, 2, 0]);
    let shares = |pairs: [(&str, f64); 2]| pairs.map(|(frame, pct)| json!({"frame": frame, "pct": pct}));
    let expected = json!({
        "samples": 10, "truncated_pct": 20.0, "common_frames": 1,
        "self": shares([("draw a", 60.0), ("idle", 20.0)]), "total": shares([("run", 80.0), ("draw a", 60.0)]),
    });
    assert_eq!(report["stacks"], expected);
    let with_returns = saved(folder.path(), "returns.txt", "main;run;draw a 6\rmain;idle 2\r[truncated];run;run 2\r");
    assert_eq!(json_with(&trace, &["--stacks", with_returns.to_str().unwrap(), "--top", "2"])["stacks"], expected);

    assert!(refusal(&trace, &["--thread", "nobody"]).contains("unknown thread \"nobody\""));
    assert!(refusal(&trace, &["--summary", "missing.jsonl"]).contains("missing.jsonl"));
    assert!(refusal(&trace, &["--stacks", summary]).contains("line 1"));
    for flag in [["--thread", "gpu"], ["--stacks", stacks], ["--summary", summary]] {
        assert!(refusal(Path::new(summary), &flag).contains(flag[0]));
    }
}

#[test]
fn the_fork_s_ring_buffers_lose_the_oldest_events_and_write_the_closing_present() {
    let text = r#"{"clock":{"name":"steady_clock","origin_ns":5},"capture":{"mode":"rolling_snapshot","declared_window_closed":true},
"traceEvents":[
{"name":"thread_name","ph":"M","ts":0,"pid":1,"tid":1,"args":{"name":"queue worker 0x0","native_tid":9,"events_overwritten":4}},
{"name":"Driver.Packet","ph":"X","ts":8000,"pid":1,"tid":1,"dur":1000},
{"name":"Driver.Packet","ph":"X","ts":11000,"pid":1,"tid":1,"dur":5000},
{"name":"wait-begin","ph":"i","ts":12000,"pid":1,"tid":1,"args":{"wait_id":1,"queue":null,"address":"0x0000000000000010"}},
{"name":"trace buffer overwritten","ph":"i","ts":500,"pid":1,"tid":1,"s":"t","args":{"events_overwritten":4}},
{"name":"present","ph":"i","ts":0,"pid":1,"tid":3,"args":{"present":5}},
{"name":"present","ph":"i","ts":10000,"pid":1,"tid":3,"args":{"present":6}},
{"name":"present","ph":"i","ts":20000,"pid":1,"tid":3,"args":{"present":7}}]}"#;
    let report = report_with(text.as_bytes(), "");
    assert_eq!((&report["frames"], &report["threads"][0]["busy_pct"]), (&json!(2), &json!(50.0)));
    assert!(warns_of(&report, "lost 4 events") && !warns_of(&report, "last frame"));
}

#[test]
fn more_folded_time_than_a_frame_holds_is_pointed_out() {
    let folded = r#"{"name":"queue worker 0x0 folded","ph":"C","ts":0,"pid":1,"tid":1,"args":{"ms":42}},"#;
    assert!(warns_of(&report_with(&trace(folded), ""), "21.0 ms of folded spans in a frame of 15.0 ms"));
}

#[test]
fn a_renamed_or_cut_trace_is_no_second_build_beside_its_line() {
    let Some(script) = shared("tools/make_trace.py") else { return };
    let folder = tempdir().unwrap();
    let (trace, line) = generate(&script, folder.path(), "--seconds 1");
    let renamed = trace.with_file_name("download (1).gz");
    fs::rename(&trace, &renamed).unwrap();
    let report = json_report(&[folder.path()]);
    assert_eq!((&report["frames"], &report["runs"][0]["file"]), (&line["presents"], &json!("download (1).gz")));

    let bytes = fs::read(&renamed).unwrap();
    fs::remove_file(renamed).unwrap();
    fs::write(trace, &bytes[..bytes.len() / 2]).unwrap();
    let report = json_report(&[folder.path()]);
    assert_eq!(report["frames"], line["presents"]);
    assert!(warns_of(&report, "its summary line stands for it"));
}

#[test]
fn without_frames_a_thread_is_judged_on_the_time_that_it_kept() {
    let start = r#"{"traceEvents":[{"name":"process_name","ph":"M","args":{"name":"AnyPS5"}},
        {"name":"a","ph":"X","ts":0,"dur":100,"tid":1},
        {"name":"b","ph":"X","ts":0,"dur":5,"tid":2},{"name":"b","ph":"X","ts":15,"dur":5,"tid":2},"#;
    for end in [r#"{"name":"b","ph"#, r#"{"name":"trace buffer full","ph":"i","ts":20,"tid":2}]}"#] {
        let threads = Digest::of(&capture(format!("{start}{end}"))).threads;
        assert_eq!([threads[0].busy_pct, threads[1].busy_pct], [Some(100.0), Some(50.0)]);
    }
}
