//! Builds the CMake sample as a user would, and records it and other programs in C.

#![cfg(target_os = "linux")]
#![expect(clippy::unwrap_used, reason = "these are all tests")]

mod common;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use common::{recording, run};
use trace_digest::Capture;

static BUILD: LazyLock<PathBuf> = LazyLock::new(|| build("../../samples/cpp-host"));
static VULKAN_BUILD: LazyLock<PathBuf> = LazyLock::new(|| build("examples/vulkan"));

/// Builds a CMake project, and gives its build folder.
fn build(project: &str) -> PathBuf {
    let sample = Path::new(env!("CARGO_MANIFEST_DIR")).join(project);
    let build = Path::new(env!("CARGO_TARGET_TMPDIR")).join(sample.file_name().unwrap());
    let flags = ["-DFRAMETRACE_CARGO_PROFILE=dev", "-DCMAKE_C_FLAGS=-Werror", "-DCMAKE_CXX_FLAGS=-Werror"];
    run(Command::new("cmake").args(flags).arg("-S").arg(sample).arg("-B").arg(&build));
    run(Command::new("cmake").arg("--build").arg(&build));
    build
}

#[test]
fn the_copy_that_owns_the_recorder_may_be_called_last_and_unloaded_first() {
    let (dir, root) = (tempfile::tempdir().unwrap(), Path::new(env!("CARGO_MANIFEST_DIR")));
    let [first, second, program] = ["first.so", "second.so", "program"].map(|name| dir.path().join(name));
    for copy in [&first, &second] {
        fs::copy(BUILD.join("frametrace/cargo/debug/libframetrace_c.so"), copy).unwrap();
    }
    run(Command::new("cc").current_dir(root).args(["-Iinclude", "tests/two_copies.c", "-ldl", "-o"]).arg(&program));
    run(Command::new(program).args([first, second]).current_dir(&dir).env_clear().env("FRAMETRACE", "1"));

    let (_, capture) = recording(&dir.path().join("summary.jsonl"));
    common::check_two_copies(&capture);
}

#[test]
fn a_host_in_cpp_and_its_plugin_in_c_write_one_trace() {
    let dir = tempfile::tempdir().unwrap();
    let mut host = Command::new(BUILD.join("cpp-host"));
    run(host.arg(BUILD.join("libaudio-plugin.so")).env_clear().current_dir(&dir));
    assert_eq!(fs::read_dir(&dir).unwrap().count(), 0);
    run(host.env("APS5_TRACE_FRAMES", "0:60"));

    assert_eq!(fs::read_dir(&dir).unwrap().count(), 2);
    let (summary, capture) = recording(&dir.path().join("aps5-summary.jsonl"));
    common::check_cpp_host(&summary, &capture);
}

#[test]
fn a_switch_in_cpp_is_heard_in_every_block() {
    let dir = tempfile::tempdir().unwrap();
    let variables = [("FRAMETRACE_AB", "fast_record"), ("FRAMETRACE_AB_FRAMES", "1:2")];
    run(Command::new(BUILD.join("cpp-host")).env_clear().envs(variables).current_dir(&dir));
    let (summary, _) = recording(&dir.path().join("summary.jsonl"));
    let trace = dir.path().join(summary["trace"].as_str().unwrap());
    let text = String::from_utf8(Command::new("gzip").arg("-dc").arg(trace).output().unwrap().stdout).unwrap();
    assert_eq!(text.matches(r#""asked":true"#).count(), 8);
}

/// Records `tests/<name>.c`, linked with the static library, which must end within a minute.
fn record_c_program(name: &str) -> (serde_json::Value, Capture) {
    let dir = tempfile::tempdir().unwrap();
    let mut cc = Command::new("cc");
    cc.current_dir(env!("CARGO_MANIFEST_DIR")).args(["-Iinclude", &format!("tests/{name}.c")]);
    cc.arg(BUILD.join("frametrace/cargo/debug/libframetrace_c.a")).args(["-pthread", "-ldl", "-lm", "-o"]);
    run(cc.arg(dir.path().join(name)));
    let mut program = Command::new("timeout");
    run(program.args(["-s", "KILL", "60"]).arg(dir.path().join(name)).current_dir(&dir).env("FRAMETRACE", "1"));
    recording(&dir.path().join("summary.jsonl"))
}

#[test]
fn a_process_whose_main_thread_has_left_ends_with_its_last_thread() {
    let (summary, capture) = record_c_program("main_thread_leaves");
    assert_eq!(capture.frames.count(), 60);
    assert!(summary["commit"] != "unknown" && summary["resident_mib"].as_f64().unwrap() > 0.0, "{summary}");
}

#[test]
fn a_program_that_closes_every_descriptor_keeps_its_files_and_its_trace() {
    let (summary, capture) = record_c_program("closes_descriptors");
    assert!(summary["presents"] == capture.frames.count() && summary["trace_dropped"] == false, "{summary}");
    assert!(capture.summary.is_some());
}

#[test]
fn the_programs_malloc_may_be_instrumented() {
    let (summary, _) = record_c_program("instrumented_malloc");
    assert!(summary["live_bytes"]["heap"].as_i64().unwrap() >= 100 << 20, "{summary}");
}

#[test]
fn a_program_in_c_gets_gpu_time_through_the_wrapper() {
    let dir = tempfile::tempdir().unwrap();
    let mut fill = Command::new(VULKAN_BUILD.join("fill"));
    run(fill.env_clear().current_dir(&dir));
    assert!(!dir.path().join("summary.jsonl").exists());
    let output = fill.env("FRAMETRACE", "1").env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation").output().unwrap();
    assert!(output.status.success() && !String::from_utf8_lossy(&output.stdout).contains("Validation"), "{output:?}");

    let (summary, capture) = recording(&dir.path().join("summary.jsonl"));
    assert!(summary["presents"] == 30 && summary["gpu_busy_ms_per_present"].as_f64().unwrap() > 0.0, "{summary}");
    let totals = capture.totals_by_name();
    assert_eq!(["batch", "vkQueueSubmit", "vkQueueWaitIdle"].map(|name| totals[name].count), [30; 3]);
}

#[test]
fn a_second_copy_of_the_wrapper_is_noted_unless_it_leads_to_the_first() {
    let dir = tempfile::tempdir().unwrap();
    let (program, libraries) = (dir.path().join("program"), VULKAN_BUILD.join("frametrace/cargo/debug"));
    let mut cc = Command::new("cc");
    cc.current_dir(env!("CARGO_MANIFEST_DIR")).args(["-Iinclude", "tests/two_wrappers.c"]);
    run(cc.arg(libraries.join("libframetrace_c.a")).args(["-lvulkan", "-pthread", "-ldl", "-lm", "-o"]).arg(&program));
    for (stacked, waits) in [(None, 1), (Some("stacked"), 2)] {
        let dir = tempfile::tempdir().unwrap();
        let mut program = Command::new(&program);
        program.arg(libraries.join("libframetrace_c.so")).args(stacked);
        run(program.env_clear().env("FRAMETRACE", "1").current_dir(&dir));
        let (summary, capture) = recording(&dir.path().join("summary.jsonl"));
        assert_eq!(capture.totals_by_name()["vkQueueWaitIdle"].count, waits);
        assert_eq!(summary["notes"].to_string().contains("second copy"), stacked.is_none(), "{summary}");
    }
}
