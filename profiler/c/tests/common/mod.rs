//! What the tests for Linux and for Windows share.

use std::fs;
use std::path::Path;
use std::process::Command;

use trace_digest::Capture;

pub fn run(command: &mut Command) {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?}: {}\n{errors}", output.status);
}

/// A summary file's only line, and the trace that it names.
pub fn recording(summary_file: &Path) -> (serde_json::Value, Capture) {
    let summary: serde_json::Value = serde_json::from_slice(&fs::read(summary_file).unwrap()).unwrap();
    let capture = Capture::read(summary_file.with_file_name(summary["trace"].as_str().unwrap())).unwrap();
    (summary, capture)
}

pub fn check_two_copies(capture: &Capture) {
    assert_eq!(Vec::from_iter(capture.totals_by_name().into_keys()), ["first", "second"]);
    assert_eq!((capture.frames.count(), capture.tracks.iter().filter(|track| track.name == "main").count()), (2, 1));
}

pub fn check_cpp_host(summary: &serde_json::Value, capture: &Capture) {
    assert_eq!(summary["live_bytes"], serde_json::json!({"audio buffers": 3 * 4096, "shaders": 4800}));
    assert_eq!(summary["waits"], serde_json::json!(["Driver.Present.vblank_wait", "Shader.wait"]));
    assert!(summary["counters"]["draws"] == 10.0 && summary["title"] == "C++ host" && summary["presents"] == 60);

    let totals = capture.totals_by_name();
    let names =
        ["Driver.Draw", "Driver.Draw.prepare", "Driver.Draw.record", "Driver.Present", "Shader.Compile", "Audio.Mix"];
    assert_eq!(names.map(|name| totals[name].count), [600, 600, 600, 60, 1, 3]);
    let slices = capture.tracks.iter().flat_map(|track| track.slices.iter());
    assert_eq!(slices.filter(|slice| slice.ended_by.is_some()).count(), 1);
}
