//! Runs the emulator on lavapipe, under the validation layer, and checks its pictures and its traces.
#![allow(clippy::unwrap_used)]

use std::fs::{self, File};
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use tempfile::{TempDir, tempdir};
use trace_digest::{Capture, Digest};

const EMULATOR: &str = env!("CARGO_BIN_EXE_sample-emulator");

/// A finished run, and the folder with its `picture.png` and any trace.
struct Run(TempDir);

impl Run {
    fn of(arguments: &str, variables: &[(&str, &str)]) -> Self {
        Self::through(Command::new(EMULATOR).arg("--headless"), arguments, variables)
    }

    fn through(command: &mut Command, arguments: &str, variables: &[(&str, &str)]) -> Self {
        let folder = tempdir().unwrap();
        command.args(["--size", "160x90", "--screenshot", "picture.png"]).args(arguments.split(' '));
        command.env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation").envs(variables.iter().copied());
        let Output { status, stdout, stderr } = command.current_dir(&folder).output().unwrap();
        let output = String::from_utf8([stdout, stderr].concat()).unwrap();
        assert!(status.success() && !output.contains("Validation"), "{status}: {output}");
        Self(folder)
    }

    fn recorded(arguments: &str) -> Self {
        Self::of(arguments, &[("FRAMETRACE", "1")])
    }

    fn picture(&self) -> Vec<u8> {
        pixels(&self.0.path().join("picture.png"))
    }

    fn capture(&self) -> Capture {
        let files = fs::read_dir(&self.0).unwrap().map(|entry| entry.unwrap().path());
        let traces: Vec<PathBuf> = files.filter(|path| path.extension().unwrap() == "gz").collect();
        assert_eq!(traces.len(), 1);
        Capture::read(&traces[0]).unwrap()
    }
}

fn pixels(path: &Path) -> Vec<u8> {
    let mut reader = png::Decoder::new(BufReader::new(File::open(path).unwrap())).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    reader.next_frame(&mut pixels).unwrap();
    pixels
}

fn count(capture: &Capture, name: &str) -> u64 {
    capture.totals_by_name().get(name).map_or(0, |totals| totals.count)
}

fn last_value(capture: &Capture, name: &str) -> f64 {
    let counter = capture.counters.iter().find(|counter| Some(counter.name) == capture.names.find(name));
    counter.unwrap().samples.last().unwrap().1
}

/// With `UPDATE_PICTURES=1` this rewrites the expected picture.
fn assert_looks_right(scene: &str, frames: u32) {
    let run = Run::of(&format!("--scene {scene} --frames {frames}"), &[]);
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/pictures/{scene}.png"));
    if std::env::var_os("UPDATE_PICTURES").is_some() {
        fs::copy(run.0.path().join("picture.png"), &path).unwrap();
    }
    let (picture, expected) = (run.picture(), pixels(&path));
    assert_eq!(picture.len(), expected.len());
    // Drivers round differently, and may disagree on a triangle's edge.
    let wrong = picture.iter().zip(&expected).filter(|(found, expected)| found.abs_diff(**expected) > 12).count();
    assert!(wrong * 100 < picture.len(), "{wrong} of {} values differ", picture.len());

    let everything = "--without shader-reuse,key-digest,weak-modules,payload-dropping";
    let slow = Run::recorded(&format!("--scene {scene} --frames {frames} {everything}"));
    assert!(slow.picture() == picture, "an optimization, or recording, changes the picture");
}

#[test]
fn the_draw_bound_scene_looks_right() {
    assert_looks_right("draws", 5);
}

#[test]
fn the_post_processed_scene_looks_right() {
    assert_looks_right("post", 20);
}

#[test]
fn the_streaming_scene_looks_right() {
    assert_looks_right("stream", 45);
}

#[test]
fn a_window_shows_the_same_picture_and_ends_each_frame_once() {
    let mut command = Command::new("xvfb-run");
    let windowed = Run::through(command.args(["-a", EMULATOR]), "--scene post --frames 6", &[("FRAMETRACE", "1")]);
    assert!(windowed.picture() == Run::of("--scene post --frames 6", &[]).picture());
    let capture = windowed.capture();
    assert_eq!((Digest::of(&capture).frames, count(&capture, "vkQueuePresentKHR")), (6, 6));
}

#[test]
fn one_variable_gives_one_trace_with_every_phase_and_gpu_time() {
    let capture = Run::of("--scene post --frames 12", &[("FRAMETRACE_FRAMES", "0:10")]).capture();
    let digest = Digest::of(&capture);
    assert_eq!(digest.frames, 10);
    assert!(digest.gpu_busy_ms_per_present.unwrap() > 0.0);
    let phases = "Guest.Frame, Driver.Packet, Driver.Draw.lookup_cache, Driver.Dispatch, Graphics.Draw, VideoOut.Flip, \
        Vulkan.ComputePipeline, Vulkan.GraphicsPipeline, Shader.PrepareArtifact, recompile, emit, vkWaitForFences, \
        pipeline: grade.comp, label: present-blit";
    for phase in phases.split(", ") {
        assert!(count(&capture, phase) > 0, "{phase}");
    }
}

#[test]
fn identical_modules_are_compiled_once_unless_reuse_is_off() {
    let [(made, repeated), (more_made, more_repeated)] = ["", " --without shader-reuse"].map(|switch| {
        let pipelines = Digest::of(&Run::recorded(&format!("--scene stream --frames 45{switch}")).capture()).pipelines;
        pipelines.map(|it| (it.totals.count, it.repeats.map_or(0, |repeats| repeats.count as u64))).unwrap()
    });
    assert_eq!(repeated, 0);
    assert!(more_repeated >= 6 && more_made == made + more_repeated, "{made}, {more_made}, {more_repeated}");
}

#[test]
fn modules_are_freed_unless_weak_caches_are_off() {
    let [weak, strong] = ["", " --without weak-modules"].map(|switch| {
        let run = Run::of(&format!("--scene post --frames 8{switch}"), &[("FRAMETRACE_FRAMES", "3:2")]);
        last_value(&run.capture(), "shader_cache_live_bytes")
    });
    assert!(weak == 0.0 && strong > 10_000.0, "{weak}, {strong}");
}

#[test]
fn bad_arguments_are_named() {
    for (arguments, cause) in [
        ("--headless --scene moon", "draws, post, stream"),
        ("--headless --size 10x10", "64x64"),
        ("--headless --screenshot /no/such/folder.png", "/no/such/folder.png"),
        ("--frames 1", "--headless"),
    ] {
        let output = Command::new(EMULATOR).args(arguments.split(' ')).env_remove("DISPLAY").output().unwrap();
        assert!(!output.status.success() && String::from_utf8_lossy(&output.stderr).contains(cause), "{output:?}");
    }
}

#[test]
fn a_run_that_fails_keeps_the_earlier_screenshot() {
    let folder = tempdir().unwrap();
    let picture = folder.path().join("picture.png");
    fs::write(&picture, "earlier").unwrap();
    let output = Command::new(EMULATOR).arg("--screenshot").arg(&picture).env_remove("DISPLAY").output().unwrap();
    assert!(!output.status.success());
    assert_eq!(fs::read(picture).unwrap(), b"earlier");
}
