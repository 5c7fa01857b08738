//! `trace-digest ab`, with the real recorder and `cmd`.

use std::os::windows::process::CommandExt as _;
use std::path::Path;
use std::process::Command;
use std::time::Duration;
use std::{env, fs, thread};

use windows_sys::Win32::Foundation::TRUE;
use windows_sys::Win32::System::Console::{CTRL_C_EVENT, GenerateConsoleCtrlEvent, SetConsoleCtrlHandler};

use crate::sandbox::{Sandbox, TRACE_RECORD, as_program, can_send_ctrl_break, ends_with, hold, is_held, until};

/// Runs `program` once a side, with `SIDE` set.
fn ab(sandbox: &Sandbox, program: &[String], flags: &[&str]) -> Command {
    let digest = Path::new(TRACE_RECORD).with_file_name("trace-digest.exe");
    assert!(digest.exists(), "trace-digest has not been built");
    let mut command = sandbox.command(digest);
    command.args(["ab", "--runs", "1", "--no-warmup"]).args(flags);
    for side in ["base", "change"] {
        let line = format!(r#"set "SIDE={side} side" && "{}" {}"#, program[0], program[1..].join(" "));
        command.arg(format!("--{side}")).arg(line);
    }
    command
}

fn draw_forever() {
    loop {
        frametrace::frame();
        thread::sleep(Duration::from_millis(2));
    }
}

#[test]
fn lines_keep_their_quotes_and_a_program_is_asked_to_end_after_its_window() {
    extern "system" fn save(_: u32) -> i32 {
        fs::write(env::var("SIDE").unwrap(), "saved").unwrap();
        std::process::exit(3);
    }
    let program = as_program(|| {
        unsafe { SetConsoleCtrlHandler(Some(save), TRUE) };
        fs::write(env::var("SIDE").unwrap(), "started").unwrap();
        draw_forever();
    });
    let sandbox = Sandbox::new();
    let flags = ["--frames", "2:20", "--prepare", r#"echo "%AB_SIDE%">>"the order""#];
    let printed = ends_with(0, &mut ab(&sandbox, &program, &flags));
    assert!(printed.contains(r"Runs kept: 1 in ab-1\base, 1 in ab-1\change"), "{printed}");
    let state = if can_send_ctrl_break() { "saved" } else { "started" };
    let text = |name| fs::read_to_string(sandbox.path("out").join(name)).unwrap();
    assert_eq!(["base side", "change side", "the order"].map(text), [state, state, "\"base\"\r\n\"change\"\r\n"]);
    assert_eq!(sandbox.entries("tmp").len(), 0);
}

#[test]
fn a_process_that_its_parent_left_is_noticed_and_ended() {
    let program = as_program(|| match env::var_os("IS_CHILD") {
        None => {
            drop(Command::new(env::current_exe().unwrap()).args(env::args().skip(1)).env("IS_CHILD", "1").spawn());
            until(|| is_held("running".as_ref()));
        }
        Some(_) => {
            hold("running");
            until(|| false);
        }
    });
    let sandbox = Sandbox::new();
    assert!(ends_with(2, &mut ab(&sandbox, &program, &[])).contains("make it wait"));
    assert!(!is_held(&sandbox.path("out/running")));
}

#[test]
fn a_crash_is_named() {
    let program = as_program(|| std::process::exit(windows_sys::Win32::Foundation::STATUS_ACCESS_VIOLATION));
    let printed = ends_with(2, &mut ab(&Sandbox::new(), &program, &[]));
    assert!(printed.contains("base run 1 failed") && printed.contains("0xc0000005"), "{printed}");
}

#[test]
fn ctrl_c_ends_the_series_and_the_program() {
    extern "system" fn survive(_: u32) -> i32 {
        TRUE
    }
    // The program first plays the user, on the console that it shares with `ab`, and then the game.
    let program = as_program(|| {
        if env::var_os("SIDE").is_some() {
            hold("running");
            until(|| false);
        }
        let sandbox = Sandbox::new();
        let running = sandbox.path("out/running");
        let mut series = ab(&sandbox, &Vec::from_iter(env::args()), &[]);
        thread::scope(|scope| {
            scope.spawn(|| unsafe {
                until(|| is_held(&running));
                SetConsoleCtrlHandler(Some(survive), TRUE);
                GenerateConsoleCtrlEvent(CTRL_C_EVENT, 0);
            });
            assert!(ends_with(2, series.creation_flags(0)).contains("interrupted"));
        });
        assert!(!is_held(&running));
    });
    let sandbox = Sandbox::new();
    ends_with(0, sandbox.command(&program[0]).args(&program[1..]));
}
