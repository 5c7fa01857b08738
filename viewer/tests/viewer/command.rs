//! The program itself, with a real window on a display of its own.

#![cfg(target_os = "linux")]

use std::path::Path;
use std::process::Command;
use std::sync::{Mutex, PoisonError};

use tempfile::tempdir;

use crate::support::{read_png, sample, write_trace};

const VIEWER: &str = env!("CARGO_BIN_EXE_trace-viewer");

/// Returns the status and the error output.
fn screenshot(input: &Path, picture: &Path, scale: &str) -> (Option<i32>, String) {
    // Two that start at once may pick the same display.
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let mut command = Command::new("xvfb-run");
    command
        .args(["-a", "-s", "-screen 0 1600x1200x24", VIEWER, "--size", "800x600", "--screenshot"])
        .args([picture, input]);
    let output = command
        .env_remove("WAYLAND_DISPLAY")
        .env("WINIT_X11_SCALE_FACTOR", scale)
        .output()
        .expect("xvfb-run is installed");
    (output.status.code(), String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
}

#[test]
fn a_screenshot_is_of_the_loaded_window_at_the_displays_scale() {
    const FASTER: [u8; 3] = [0x3c, 0xc9, 0xa7];
    let folder = tempdir().unwrap();
    let picture = folder.path().join("new/folder/viewer.png");
    let (status, errors) = screenshot(&sample(""), &picture, "2");
    assert_eq!(status, Some(0), "{errors}");
    let (size, bytes) = read_png(&picture);
    assert_eq!(size, [1600, 1200]);
    assert!(bytes.as_chunks().0.contains(&FASTER));
}

#[test]
fn a_screenshot_of_a_bad_input_is_saved_and_the_status_says_so() {
    let folder = tempdir().unwrap();
    let picture = folder.path().join("error.png");
    let (status, errors) = screenshot(&folder.path().join("missing.json"), &picture, "1");
    assert!(status == Some(2) && errors.contains("missing.json"), "{errors}");
    assert_eq!(read_png(&picture).0, [800, 600]);
}

#[test]
fn names_in_other_scripts_are_drawn_and_not_replaced_by_boxes() {
    let folder = tempdir().unwrap();
    let [first, second] = ["描画", "転送"].map(|name| {
        let trace = write_trace(&folder.path().join(name), "draw", [10; 5]);
        let picture = trace.with_extension("png");
        assert_eq!(screenshot(&trace, &picture, "1").0, Some(0));
        read_png(&picture)
    });
    assert!(first != second);
}

#[test]
fn without_a_display_it_says_what_to_do() {
    let output = Command::new(VIEWER).env_clear().output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.code() == Some(2) && errors.contains("no display") && errors.contains("xvfb-run"),
        "{errors}"
    );
}
