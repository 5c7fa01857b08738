//! Systems without recording. An instrumented program builds and runs there, and is told so if it is asked to record:
//! the recorder's start fails at [`ThreadExit::new`], before anything else here matters.

use std::ffi::c_void;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, Write as _};
use std::path::{Path, PathBuf};
use std::thread::JoinHandle;
use std::time::Duration;

use frametrace_format::Identity;

use crate::table::Table;

pub const CALIBRATION: Duration = Duration::ZERO;

fn unsupported<T>() -> io::Result<T> {
    Err(io::Error::new(io::ErrorKind::Unsupported, "recording works on Linux and Windows only"))
}

pub struct ThreadExit;

impl ThreadExit {
    pub fn new(_: unsafe extern "C" fn(*mut c_void)) -> io::Result<Self> {
        unsupported()
    }

    pub unsafe fn watch_this_thread(&self, _: *mut c_void) {}

    pub fn poll(&self) {}
}

pub struct Recorder {
    pub table: &'static Table,
}

impl Recorder {
    pub fn pin(&self) {}
}

pub fn first_recorder() -> Recorder {
    Recorder { table: &crate::engine::TABLE }
}

pub fn report(message: impl Display) {
    let _ = writeln!(io::stderr(), "frametrace: {message}");
}

/// Fails, since nothing is recorded on this system.
pub fn spawn_in_background(_: &str, _: impl FnOnce()) -> io::Result<JoinHandle<()>> {
    unsupported()
}

pub fn check_writable(_: &Path) -> io::Result<()> {
    unsupported()
}

pub fn open_executable() -> io::Result<File> {
    unsupported()
}

pub fn file_id(_: &File) -> io::Result<(u64, u64)> {
    unsupported()
}

pub fn is_last_thread() -> bool {
    false
}

pub fn is_privileged() -> bool {
    false
}

pub fn kernel_trusts_cycle_counter() -> bool {
    false
}

/// Always 0, since nothing is recorded on this system.
pub fn monotonic_ns() -> u64 {
    0
}

pub fn resident_bytes() -> Option<u64> {
    None
}

pub fn thread_name() -> Option<String> {
    None
}

pub fn describe_machine(_: &mut Identity) {}

pub fn at_exit_or_unload(_: extern "C" fn()) {}

pub fn after_fork_in_child(_: extern "C" fn()) {}

/// Does nothing, since nothing is recorded on this system.
pub fn at_exit(_: extern "C" fn()) {}

/// Does nothing, since nothing is recorded on this system.
pub fn keep_loaded(_: *const c_void) {}

/// Never known on this system.
pub fn module_path(_: *const c_void) -> Option<PathBuf> {
    None
}

/// Never, since no thread is started on this system.
pub fn has_killed_other_threads() -> bool {
    false
}

/// Always 0, since nothing is recorded on this system.
pub fn monotonic_ns_from_ticks(_: u64) -> u64 {
    0
}

/// Runs `work`.
pub fn keeping_last_error<T>(work: impl FnOnce() -> T) -> T {
    work()
}

pub fn while_locked<T>(_: &File, work: impl FnOnce() -> T) -> T {
    work()
}

pub fn replace_file(_: &Path, _: &Path) -> io::Result<()> {
    unsupported()
}
