//! Builds the CMake sample as a user would, and records it.

use std::fs;
use std::path::{Path, PathBuf};

use std::process::Command;
use std::sync::LazyLock;

use trace_digest::Capture;

fn run(command: &mut Command) {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?}: {}\n{errors}", output.status);
}

/// The sample's build folder.
static BUILD: LazyLock<PathBuf> = LazyLock::new(|| {
    let sample = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../samples/cpp-host");
    let build = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cpp-host");
    let flags = ["-DFRAMETRACE_CARGO_PROFILE=dev", "-DCMAKE_C_FLAGS=-Werror", "-DCMAKE_CXX_FLAGS=-Werror"];
    run(Command::new("cmake").args(flags).arg("-S").arg(sample).arg("-B").arg(&build));
    run(Command::new("cmake").arg("--build").arg(&build));
    build
});

#[test]
fn the_copy_that_owns_the_recorder_may_be_called_last_and_unloaded_first() {
    let (dir, root) = (tempfile::tempdir().unwrap(), Path::new(env!("CARGO_MANIFEST_DIR")));
    let [first, second, program] = ["first.so", "second.so", "program"].map(|name| dir.path().join(name));
    for copy in [&first, &second] {
        fs::copy(BUILD.join("frametrace/cargo/debug/libframetrace_c.so"), copy).unwrap();
    }
    run(Command::new("cc").current_dir(root).args(["-Iinclude", "tests/two_copies.c", "-ldl", "-o"]).arg(&program));
    run(Command::new(program).args([first, second]).current_dir(&dir).env_clear().env("FRAMETRACE", "1"));

    let summary: serde_json::Value =
        serde_json::from_slice(&fs::read(dir.path().join("summary.jsonl")).unwrap()).unwrap();
    let capture = Capture::read(dir.path().join(summary["trace"].as_str().unwrap())).unwrap();
    assert_eq!(Vec::from_iter(capture.totals_by_name().into_keys()), ["first", "second"]);
    assert_eq!((capture.frames.count(), capture.tracks.iter().filter(|track| track.name == "main").count()), (2, 1));
}

#[test]
fn a_host_in_cpp_and_its_plugin_in_c_write_one_trace() {
    let dir = tempfile::tempdir().unwrap();
    let mut host = Command::new(BUILD.join("cpp-host"));
    run(host.arg(BUILD.join("libaudio-plugin.so")).env_clear().current_dir(&dir));
    assert_eq!(fs::read_dir(&dir).unwrap().count(), 0);
    run(host.env("APS5_TRACE_FRAMES", "0:60"));

    assert_eq!(fs::read_dir(&dir).unwrap().count(), 2);
    let summary: serde_json::Value =
        serde_json::from_slice(&fs::read(dir.path().join("aps5-summary.jsonl")).unwrap()).unwrap();
    assert_eq!(summary["live_bytes"], serde_json::json!({"audio buffers": 3 * 4096, "shaders": 4800}));
    assert_eq!(summary["waits"], serde_json::json!(["Driver.Present.vblank_wait", "Shader.wait"]));
    assert!(summary["counters"]["draws"] == 10.0 && summary["title"] == "C++ host" && summary["presents"] == 60);

    let capture = Capture::read(dir.path().join(summary["trace"].as_str().unwrap())).unwrap();
    let totals = capture.totals_by_name();
    let names =
        ["Driver.Draw", "Driver.Draw.prepare", "Driver.Draw.record", "Driver.Present", "Shader.Compile", "Audio.Mix"];
    assert_eq!(names.map(|name| totals[name].count), [600, 600, 600, 60, 1, 3]);
    let slices = capture.tracks.iter().flat_map(|track| track.slices.iter());
    assert_eq!(slices.filter(|slice| slice.ended_by.is_some()).count(), 1);
}
