//! `trace-record doctor`.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt as _;
use std::process::Command;

use crate::sandbox::{Sandbox, printed, succeed};

#[track_caller]
fn assert_finds(command: &mut Command, status: i32, findings: &[&str]) {
    let output = command.output().unwrap();
    let text = printed(&output);
    assert_eq!(output.status.code(), Some(status), "{text}");
    findings.iter().for_each(|finding| assert!(text.contains(finding), "{finding:?} is not in:\n{text}"));
}

#[test]
fn a_sound_machine_passes_and_is_left_as_it_was() {
    let sandbox = Sandbox::new();
    let findings =
        ["recorded frames and GPU time", "64 valid bits", "calibrated clocks: yes", "not installed", "DISPLAY"];
    assert_finds(&mut sandbox.trace_record(&["doctor", "--dir", "new/folder", "sh"]), 0, &findings);
    assert_eq!([sandbox.contents("out"), sandbox.contents("tmp")], [[], []] as [[&std::path::Path; 0]; 2]);
}

#[test]
fn each_fault_of_the_surroundings_is_named() {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("out/libvulkan.so.1"), "").unwrap();
    for (name, value, finding) in [
        ("FRAMETRACE_SECONDS", "soon", "PROBLEM  settings: FRAMETRACE_SECONDS"),
        ("FRAMETRACE_DIR", "libvulkan.so.1/traces", "PROBLEM  trace folder: cannot write"),
        ("VK_ICD_FILENAMES", "missing.json", "no usable Vulkan driver"),
        ("LD_LIBRARY_PATH", ".", "no Vulkan loader"),
        ("TMPDIR", "missing", "cannot unpack the layer"),
        ("FRAMETRACE", "1", "not installed"),
    ] {
        assert_finds(sandbox.trace_record(&["doctor"]).env(name, value), 1, &[finding, "would leave no trace"]);
    }
}

#[test]
fn an_installed_layer_is_tried() {
    let sandbox = Sandbox::new();
    succeed(&mut sandbox.trace_record(&["install"]));
    let doctor = |variables: &[(&str, &str)], status, findings: &[&str]| {
        assert_finds(
            sandbox.trace_record(&["doctor"]).env("FRAMETRACE", "1").envs(variables.to_vec()),
            status,
            findings,
        );
    };
    doctor(&[], 0, &["alone: a trial run recorded frames and GPU time"]);
    doctor(&[("FRAMETRACE_DISABLE_LAYER", "1")], 1, &["FRAMETRACE_DISABLE_LAYER=1 is set"]);
    doctor(&[("VK_LOADER_LAYERS_DISABLE", "~implicit~")], 1, &["VK_LOADER_LAYERS_DISABLE=~implicit~ is set"]);
    let library = sandbox.path("home/.local/share/frametrace/libframetrace_layer.so");
    fs::write(&library, "older").unwrap();
    doctor(&[], 1, &["stale"]);
    fs::remove_file(&library).unwrap();
    doctor(&[], 1, &["cannot read"]);
}

#[test]
fn a_program_that_cannot_load_the_layer_is_told_by_its_header() {
    let sandbox = Sandbox::new();
    let shell = fs::read("/bin/sh").unwrap();
    // The class, the machine, and the number of program headers.
    for (offset, value, finding) in [(4, 1, "32-bit"), (18, 8, "another processor"), (56, 1, "static")] {
        let mut program = shell.clone();
        program[offset] = value;
        fs::write(sandbox.path("out/program"), program).unwrap();
        fs::set_permissions(sandbox.path("out/program"), Permissions::from_mode(0o755)).unwrap();
        assert_finds(&mut sandbox.trace_record(&["doctor", "--", "./program", "--flag"]), 1, &[finding]);
    }
    assert_finds(&mut sandbox.trace_record(&["doctor", "./missing"]), 1, &["is not found"]);

    let setuid = sandbox.path("out/setuid");
    fs::write(&setuid, shell).unwrap();
    // Only root can give a file away.
    let is_anothers = std::os::unix::fs::chown(&setuid, Some(65534), None).is_ok() && unsafe { libc::getuid() } == 0;
    fs::set_permissions(&setuid, Permissions::from_mode(0o4755)).unwrap();
    assert_finds(&mut sandbox.trace_record(&["doctor", "./setuid"]), is_anothers.into(), &["is setuid"]);
}
