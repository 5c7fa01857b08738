//! Runs a test's program in a process of its own.

use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use tempfile::TempDir;

use crate::files::Files;

const IS_PROGRAM: &str = "RECORDING_TEST_IS_PROGRAM";

pub struct Program {
    pub dir: TempDir,
}

pub struct Ended {
    pub status: ExitStatus,
    /// The lines that the recorder printed.
    pub messages: Vec<String>,
}

impl Program {
    /// In the recorded process this runs `main` and exits. Call it first in a test, and once.
    pub fn new(main: impl FnOnce()) -> Self {
        if env::var_os(IS_PROGRAM).is_some() {
            main();
            std::process::exit(0);
        }
        Self { dir: tempfile::tempdir().unwrap() }
    }

    /// Starts it in its folder, with `NAME=value` pairs that are separated by spaces.
    pub fn start(&self, variables: &str) -> Child {
        Command::new(env::current_exe().unwrap())
            .args(["--exact", thread::current().name().unwrap(), "--nocapture"])
            .env_clear()
            .env(IS_PROGRAM, "1")
            .envs(variables.split_whitespace().map(|pair| pair.split_once('=').unwrap()))
            .current_dir(&self.dir)
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    }

    pub fn run(&self, variables: &str) -> Ended {
        wait(self.start(variables))
    }

    /// Runs it, expecting success and silence.
    pub fn record(&self, variables: &str) -> Files {
        let ended = self.run(variables);
        assert!(ended.status.success() && ended.messages.is_empty(), "{}: {:?}", ended.status, ended.messages);
        self.files()
    }

    pub fn files(&self) -> Files {
        Files::read(self.dir.path())
    }
}

pub fn wait(child: Child) -> Ended {
    let output = child.wait_with_output().unwrap();
    let text = String::from_utf8(output.stderr).unwrap();
    eprint!("{text}");
    Ended {
        status: output.status,
        messages: text.lines().filter(|line| line.starts_with("frametrace: ")).map(Into::into).collect(),
    }
}

/// Ends `count` frames, each with one span called `work`, after opening the first.
pub fn draw_frames(count: usize) {
    frametrace::frame();
    for _ in 0..count {
        drop(frametrace::scope!("work"));
        frametrace::frame();
    }
}

pub fn pause() {
    thread::sleep(Duration::from_millis(2));
}

/// Calls `is_done` until it says so.
pub fn until(mut is_done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_done() {
        assert!(start.elapsed() < Duration::from_secs(60), "it never happened");
        pause();
    }
}
