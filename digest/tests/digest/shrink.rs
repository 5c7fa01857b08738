use std::fs;
use std::io::Read as _;
use std::path::Path;

use flate2::read::GzDecoder;
use frametrace_format::{Argument, CounterUnit, Mark, Slice, Value};
use serde_json::json;
use tempfile::tempdir;

use crate::anyps5::generate;
use crate::support::{
    GPU, MAIN, MS, Writer, corpus, ended, header, json_report, refusal, saved, shared, span, started, text_with,
    totals_ms, warns_of,
};

/// Shrinks, checks what must stay, and returns the new report and the new file as strict JSON.
#[track_caller]
fn shrunk(input: &Path, max_bytes: u64) -> (serde_json::Value, serde_json::Value) {
    let folder = tempdir().unwrap();
    let output = folder.path().join("new/small.json.gz");
    let megabytes = (max_bytes as f64 / 1e6).to_string();
    text_with(Path::new("shrink"), &[input.to_str().unwrap(), "-o", output.to_str().unwrap(), "--max-mb", &megabytes]);
    assert!(fs::metadata(&output).unwrap().len() <= max_bytes);

    let (before, after) = (json_report(&[input]), json_report(&[&output]));
    for key in ["frames", "window_ms", "frame_ms", "gpu_busy_ms_per_present", "event_loss"] {
        assert_eq!(before[key], after[key], "{key} of {} in {max_bytes} bytes", input.display());
    }
    let phases = [&before, &after].map(|report| report["phases"].as_array().unwrap());
    assert_eq!(phases[0].len(), phases[1].len());
    for (before, after) in phases[0].iter().zip(phases[1]) {
        assert!(
            ["name", "count", "total_ms", "self_ms", "is_wait"].iter().all(|key| before[key] == after[key]),
            "{before} {after}"
        );
        let per_frame = [before, after].map(|phase| phase["total_ms_per_frame"].as_f64().unwrap_or(0.0));
        assert!((per_frame[0] - per_frame[1]).abs() < 2e-6, "{before} {after}");
    }
    assert!(before["summary"].is_null() || before["summary"] == after["summary"]);
    let mut text = Vec::new();
    GzDecoder::new(fs::File::open(output).unwrap()).read_to_end(&mut text).unwrap();
    (after, serde_json::from_slice(&text).unwrap())
}

/// 300 frames of uneven draws, and in frame 200 many very short compiles.
fn recording() -> Writer {
    let starts: Vec<_> = (0..300).map(|frame| 10 * frame + if frame > 200 { 30 } else { 0 }).collect();
    let mut writer = started(&header(), &starts);
    let hash = [Argument { key: "hash".into(), value: Value::Text("f00d".into()) }];
    for (start, frame) in starts.into_iter().zip(0i64..) {
        for draw in 0..8 {
            let duration_ns = 500_000 + ((frame * 8 + draw).pow(3) % 400_009) as u64;
            writer.slice(&Slice { duration_ns, ..span("draw", MAIN, start + draw, 0) }).unwrap();
        }
        writer.slice(&Slice { self_ns: Some(100), ..span("frame", MAIN, start, start + 9) }).unwrap();
        writer.folded(MAIN, (start * MS, None), false, [("tiny", totals_ms(70, 1, 1))]).unwrap();
        writer.slice(&span("batch", GPU, start + 5, start + 12)).unwrap();
        writer.counter("resident", CounterUnit::Bytes, start * MS, ((frame * 7) % 101) as f64).unwrap();
    }
    for index in 0..100 {
        let start_ns = 2010 * MS + index * 300_000;
        writer
            .slice(&Slice { start_ns, duration_ns: 299_000, arguments: &hash, ..span("compile", MAIN, 0, 0) })
            .unwrap();
    }
    writer.mark(0, 0, &Mark::GpuSettled { frames: 299, busy_ns: 0 }).unwrap();
    writer
}

#[test]
fn figures_stay_at_every_size_and_the_slowest_frame_s_detail_goes_last() {
    let folder = tempdir().unwrap();
    let input = saved(folder.path(), "a", ended(recording(), 3030));
    let original = json_report(&[&input]);
    let mut slices = Vec::new();
    for max_bytes in [1_000_000, 16_000, 10_000, 6_000] {
        let (report, file) = shrunk(&input, max_bytes);
        assert_eq!(report["slowest_frames"][0]["cause"], json!({"name": "compile", "thread": "main"}));
        assert!(["min", "max", "last"].iter().all(|key| report["counters"][0][key] == original["counters"][0][key]));
        let compiles = file["traceEvents"].as_array().unwrap().iter().filter(|event| event["args"]["hash"] == "f00d");
        assert_eq!(compiles.count(), 100, "in {max_bytes} bytes");
        assert_eq!(warns_of(&report, "was kept to"), report["slices"] != original["slices"]);
        slices.push(report["slices"].as_u64().unwrap());
    }
    assert!(slices.is_sorted_by(|more, fewer| more > fewer) && original["slices"] == slices[0], "{slices:?}");
}

#[test]
fn a_cut_off_trace_becomes_whole_and_gets_a_summary() {
    let mut writer = recording();
    writer.flush().unwrap();
    let (report, file) = shrunk(&saved(tempdir().unwrap().path(), "a", writer.output()), 1_000_000);
    assert!(warns_of(&report, "cut short") && !warns_of(&report, "cut off"));
    assert_eq!((&file["summary"]["presents"], &file["summary"]["frame_ms"]["max"]), (&json!(299), &json!(40.0)));
}

#[test]
fn a_killed_run_s_summary_lists_the_phases_that_the_recorder_would() {
    let mut writer = started(&header(), &[0, 10, 20]);
    for slice in [span("draw", MAIN, 0, 4), span("batch", GPU, 4, 9), span("Driver.WorkerWait", MAIN, 4, 19)] {
        writer.slice(&slice).unwrap();
    }
    writer.flush().unwrap();
    let (_, file) = shrunk(&saved(tempdir().unwrap().path(), "a", writer.output()), 1_000_000);
    let phases = ["phase_totals_ms", "top_phases_ms_per_frame", "phase_self_ms"].map(|key| &file["summary"][key]);
    assert_eq!(json!(phases), json!([{"draw": 4.0}, {"draw": 2.0}, {"Driver.WorkerWait": 15.0, "draw": 4.0}]));
}

#[test]
fn the_input_is_never_overwritten_and_a_failure_writes_nothing() {
    let folder = tempdir().unwrap();
    let bytes = ended(recording(), 3030);
    let input = saved(folder.path(), "a", &bytes);
    let path = |name: &str| folder.path().join(name).to_str().unwrap().to_owned();
    let shrink = |flags: &[&str]| refusal(Path::new("shrink"), &[&[&*path("a")], flags].concat());
    assert!(shrink(&["-o", &path("a")]).contains("never overwritten"));
    assert!(shrink(&["-o", &path("new/../a")]).contains("never overwritten"));
    assert!(shrink(&["-o", &path("b"), "--max-mb", "0.0001"]).contains("frames and totals alone take"));
    assert!(shrink(&["-o", &path("b"), "--max-mb", "0"]).contains("above 0"));
    assert!(!folder.path().join("b").exists());
    fs::hard_link(&input, path("link")).unwrap();
    text_with(Path::new("shrink"), &[&path("a"), "-o", &path("link"), "--max-mb", "0.02"]);
    assert_eq!(fs::read(&input).unwrap(), bytes);

    saved(folder.path(), "log", "FrameTime\n1\n");
    assert!(refusal(Path::new("shrink"), &[&path("log"), "-o", &path("b")]).contains("only a trace"));
}

#[test]
fn anyps5_s_trace_takes_its_summary_and_its_losses_along() {
    let Some(script) = shared("tools/make_trace.py") else { return };
    let folder = tempdir().unwrap();
    let (trace, line) = generate(&script, folder.path(), "--seconds 3 --capacity 9000");
    for max_bytes in [100_000, 15_000] {
        let (report, _) = shrunk(&trace, max_bytes);
        assert_eq!(
            (&report["summary"], &report["slowest_frames"][0]["cause"]["name"]),
            (&line, &json!("Vulkan.ComputePipeline"))
        );
    }
}

#[test]
fn public_traces_keep_their_totals() {
    for (path, _) in corpus("chrome/") {
        shrunk(&path, 12_000);
    }
}
