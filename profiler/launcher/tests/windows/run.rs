//! One program under `trace-record`.

use std::os::windows::process::CommandExt as _;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::{env, fs};

use serde_json::Value;
use windows_sys::Win32::Foundation::{STATUS_ACCESS_VIOLATION, TRUE};
use windows_sys::Win32::System::Console::{
    CTRL_BREAK_EVENT, CTRL_C_EVENT, GenerateConsoleCtrlEvent, SetConsoleCtrlHandler,
};

use crate::sandbox::{Sandbox, as_program, can_send_ctrl_break, ends_with, hold, is_held, load, until};

#[test]
fn it_ends_with_all_the_bits_of_the_programs_status() {
    let program = as_program(|| std::process::exit(STATUS_ACCESS_VIOLATION));
    let sandbox = Sandbox::new();
    ends_with(STATUS_ACCESS_VIOLATION, &mut sandbox.trace_record(&program));
    ends_with(256, &mut sandbox.trace_record(&["cmd", "/C", "exit 256"]));
    ends_with(127, &mut sandbox.trace_record(&["missing"]));
    assert_eq!(sandbox.entries("tmp").len(), 0);
}

#[test]
fn the_program_is_found_and_gets_its_arguments_as_from_cmd() {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("out/game.bat"), "@echo [%*]\r\n").unwrap();
    let printed =
        ends_with(0, sandbox.trace_record(&["--build", "a \" b", "--", "game"]).raw_arg(r#""x"  -- y="1 2" *"#));
    assert!(printed.contains(r#"["x"  -- y="1 2" *]"#), "{printed}");
}

#[test]
fn a_program_that_links_the_recorder_is_recorded() {
    let program = as_program(|| (0..10).for_each(|_| frametrace::frame()));
    let sandbox = Sandbox::new();
    let printed =
        ends_with(0, sandbox.trace_record(&["--frames", "2:5", "--dir", "é 1", "--build", "b"]).args(program));
    assert!(printed.contains(r"wrote é 1\trace-b-"), "{printed}");
    let summary: Value = serde_json::from_slice(&fs::read(sandbox.path("out/é 1/summary.jsonl")).unwrap()).unwrap();
    assert_eq!(summary["presents"], 5);
}

#[test]
fn the_users_layers_are_kept_below_ours() {
    let program = as_program(|| {
        let [added, replaced, layers] =
            ["VK_ADD_LAYER_PATH", "VK_LAYER_PATH", "VK_INSTANCE_LAYERS"].map(|name| env::var(name).unwrap());
        let manifest = added.strip_suffix(r";C:\added").unwrap();
        assert_eq!(replaced, format!(r"{manifest};C:\only"));
        let manifest: Value = serde_json::from_slice(&fs::read(manifest).unwrap()).unwrap();
        load(manifest["layer"]["library_path"].as_str().unwrap().as_ref());
        // As administrator only an installed layer can record, so that one is left on.
        let is_installed_off = env::var_os("FRAMETRACE_DISABLE_LAYER").is_some();
        let ours = is_installed_off.then(|| format!("{};", manifest["layer"]["name"].as_str().unwrap()));
        assert_eq!(layers, ours.unwrap_or_default() + "VK_LAYER_USER_own");
        println!("is_elevated: {}", !is_installed_off);
    });
    let sandbox = Sandbox::new();
    let users = [
        ("VK_ADD_LAYER_PATH", r"C:\added"),
        ("VK_LAYER_PATH", r"C:\only"),
        ("VK_INSTANCE_LAYERS", "VK_LAYER_USER_own"),
    ];
    let printed = ends_with(0, sandbox.trace_record(&program).envs(users));
    assert!(printed.contains("is_elevated: false") || printed.contains("install --all-users"), "{printed}");
    assert_eq!(sandbox.entries("tmp").len(), 0);
}

#[test]
fn the_keys_are_the_programs_to_answer() {
    static WAS_PRESSED: AtomicBool = AtomicBool::new(false);
    extern "system" fn note(_: u32) -> i32 {
        WAS_PRESSED.store(true, SeqCst);
        TRUE
    }
    let program = as_program(|| {
        unsafe {
            SetConsoleCtrlHandler(Some(note), TRUE);
            assert_ne!(GenerateConsoleCtrlEvent(env::var("KEY").unwrap().parse().unwrap(), 0), 0);
        }
        until(|| WAS_PRESSED.load(SeqCst));
        std::process::exit(9);
    });
    let sandbox = Sandbox::new();
    for key in [CTRL_C_EVENT].into_iter().chain(can_send_ctrl_break().then_some(CTRL_BREAK_EVENT)) {
        ends_with(9, sandbox.trace_record(&program).env("KEY", key.to_string()));
        assert_eq!(sandbox.entries("tmp").len(), 0);
    }
}

#[test]
fn a_killed_launcher_takes_the_program_along_and_the_next_run_tidies_up() {
    let program = as_program(|| {
        hold("running");
        until(|| false);
    });
    let sandbox = Sandbox::new();
    let mut launcher = sandbox.trace_record(&program).stdout(Stdio::null()).spawn().unwrap();
    until(|| is_held(&sandbox.path("out/running")));
    launcher.kill().unwrap();
    launcher.wait().unwrap();
    until(|| !is_held(&sandbox.path("out/running")));
    assert_eq!(sandbox.entries("tmp").len(), 1);
    ends_with(0, &mut sandbox.trace_record(&["cmd", "/C", "exit 0"]));
    assert_eq!(sandbox.entries("tmp").len(), 0);
}

#[test]
fn the_layer_stays_for_a_child_that_outlives_the_program() {
    let program = as_program(|| {
        if env::var_os("IS_CHILD").is_none() {
            let mut child = Command::new(env::current_exe().unwrap());
            return drop(child.args(env::args().skip(1)).env("IS_CHILD", "1").spawn());
        }
        until(|| Path::new("go").exists());
        load(&Path::new(&env::var("VK_ADD_LAYER_PATH").unwrap()).with_file_name("frametrace_layer.dll"));
        hold("loaded");
        until(|| Path::new("end").exists());
    });
    let sandbox = Sandbox::new();
    let left_by_a_later_run = || {
        ends_with(0, &mut sandbox.trace_record(&["cmd", "/C", "exit 0"]));
        sandbox.entries("tmp").len()
    };
    let log = fs::File::create(sandbox.path("log")).unwrap();
    assert!(sandbox.trace_record(&program).stdout(Stdio::null()).stderr(log).status().unwrap().success());
    assert!(fs::read_to_string(sandbox.path("log")).unwrap().contains("left processes running"));
    assert_eq!(left_by_a_later_run(), 1);
    fs::write(sandbox.path("out/go"), "").unwrap();
    until(|| is_held(&sandbox.path("out/loaded")));
    fs::write(sandbox.path("out/end"), "").unwrap();
    until(|| left_by_a_later_run() == 0);
}

#[test]
fn the_doctor_knows_which_programs_can_load_the_layer() {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("out/old.exe"), [&b"MZ"[..], &[0; 58], &[64, 0, 0, 0], b"PE\0\0\x4c\x01\0\0"].concat())
        .unwrap();
    fs::write(sandbox.path("out/start.bat"), "@old.exe\r\n").unwrap();
    for (program, finding) in
        [("old", "is a 32-bit"), ("start", "is a script"), ("cmd", "can load the layer"), ("gone", "is not found")]
    {
        let printed = String::from_utf8(sandbox.trace_record(&["doctor", program]).output().unwrap().stdout).unwrap();
        assert!(printed.contains(&format!("program: {program} {finding}")), "{printed}");
    }
}
