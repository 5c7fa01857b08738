//! Runs commands with a data folder, a temporary folder, an output folder and a console of their own.

use std::ffi::OsStr;
use std::io::Write as _;
use std::os::windows::ffi::OsStrExt as _;
use std::os::windows::process::CommandExt as _;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use tempfile::TempDir;
use windows_sys::Win32::Foundation::HMODULE;
use windows_sys::Win32::System::LibraryLoader::{GetModuleHandleW, GetProcAddress, LoadLibraryW};
use windows_sys::Win32::System::Threading::CREATE_NO_WINDOW;
use windows_sys::{s, w};

pub const TRACE_RECORD: &str = env!("CARGO_BIN_EXE_trace-record");
const AS_PROGRAM: &str = "RECORDING_TEST_AS_PROGRAM";

pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn new() -> Self {
        let root = tempfile::Builder::new().prefix("récording test ").tempdir().unwrap();
        ["data", "tmp", "out"].iter().for_each(|folder| fs::create_dir(root.path().join(folder)).unwrap());
        Self(root)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env("LOCALAPPDATA", self.path("data")).env("TMP", self.path("tmp")).env(AS_PROGRAM, "1");
        command.current_dir(self.path("out")).stdin(Stdio::null()).creation_flags(CREATE_NO_WINDOW);
        command
    }

    pub fn trace_record(&self, arguments: &[impl AsRef<OsStr>]) -> Command {
        let mut command = self.command(TRACE_RECORD);
        command.args(arguments);
        command
    }

    pub fn entries(&self, name: &str) -> Vec<PathBuf> {
        fs::read_dir(self.path(name)).unwrap().map(|entry| entry.unwrap().path()).collect()
    }
}

/// Runs a command that has to exit with `code`, and gives all that it printed.
#[track_caller]
pub fn ends_with(code: i32, command: &mut Command) -> String {
    let output = command.output().unwrap();
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert_eq!(output.status.code(), Some(code), "{printed}");
    printed
}

/// Within a sandbox this runs `program` and exits. In the test's first process, it gives the words that start it there.
pub fn as_program(program: impl FnOnce()) -> Vec<String> {
    if env::var_os(AS_PROGRAM).is_some() {
        program();
        std::process::exit(0);
    }
    let (executable, test) = (env::current_exe().unwrap(), thread::current());
    [executable.to_str().unwrap(), "--exact", test.name().unwrap(), "--nocapture"].map(String::from).into()
}

/// Waits for as long as even a loaded machine does not need.
#[track_caller]
pub fn until(mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(120));
        thread::sleep(Duration::from_millis(20));
    }
}

/// Wine 8 delivers no other key than Ctrl-C.
pub fn can_send_ctrl_break() -> bool {
    let is_wine = unsafe { GetProcAddress(GetModuleHandleW(w!("ntdll")), s!("wine_get_version")) }.is_some();
    if is_wine {
        // Not through `eprintln!`, which the test harness hides.
        std::io::stderr().write_all(b"skipped: Ctrl-Break, under Wine\n").unwrap();
    }
    !is_wine
}

pub fn load(library: &Path) -> HMODULE {
    let module = unsafe { LoadLibraryW(Vec::from_iter(library.as_os_str().encode_wide().chain([0])).as_ptr()) };
    assert!(!module.is_null(), "{}", library.display());
    module
}

/// Keeps a file of this name locked until the process ends.
pub fn hold(name: &str) {
    let file = fs::File::create(name).unwrap();
    file.lock().unwrap();
    std::mem::forget(file);
}

pub fn is_held(path: &Path) -> bool {
    fs::File::open(path).is_ok_and(|file| file.try_lock().is_err())
}
