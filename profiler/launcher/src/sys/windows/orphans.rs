//! Processes that outlive the program, as a game outlives the script that started it. They still need the layer.
//!
//! A DLL in use cannot be removed, so a later run removes the folders that nothing needs any more.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::windows::io::{AsRawHandle as _, HandleOrNull, OwnedHandle};
use std::path::Path;

use tempfile::TempDir;
use win32job::{ExtendedLimitInfo, Job};
use windows_sys::Win32::Foundation::{FALSE, WAIT_TIMEOUT};
use windows_sys::Win32::System::Threading::{OpenProcess, PROCESS_SYNCHRONIZE, WaitForSingleObject};

use crate::layer::{Files, numbered_entries};

/// The id of the process that made the folder follows.
const PREFIX: &str = "frametrace-run-";

/// A job that holds us and all that we start. If we are killed, they end too.
pub struct Adopter(Option<Job>);

impl Adopter {
    pub fn new() -> Self {
        // Without leave to break away, a program that asks to could not start its child at all.
        let job = Job::create_with_limit_info(ExtendedLimitInfo::new().limit_breakaway_ok().limit_kill_on_job_close());
        Self(job.ok().filter(|job| job.assign_current_process().is_ok()))
    }

    /// The processes that still run, which may now outlive us.
    pub fn release(self) -> Vec<u32> {
        let Some(job) = self.0 else { return Vec::new() };
        let members = job.query_process_id_list().unwrap_or_default();
        if job.set_extended_limit_info(ExtendedLimitInfo::new().limit_breakaway_ok()).is_err() {
            std::mem::forget(job);
        }
        members.into_iter().map(|id| id as u32).filter(|&id| id != std::process::id() && is_running(id)).collect()
    }
}

fn is_running(process: u32) -> bool {
    // SAFETY: plain system calls, on a handle that is null or ours.
    unsafe {
        let handle = HandleOrNull::from_raw_handle(OpenProcess(PROCESS_SYNCHRONIZE, FALSE, process));
        match OwnedHandle::try_from(handle) {
            Ok(handle) => WaitForSingleObject(handle.as_raw_handle(), 0) == WAIT_TIMEOUT,
            Err(_) => io::Error::last_os_error().kind() == ErrorKind::PermissionDenied,
        }
    }
}

/// Leaves the folder, with a file named by each process that needs it.
pub fn keep_for(processes: &[u32], folder: TempDir) {
    let folder = folder.keep();
    for process in processes {
        let _ = File::create(folder.join(process.to_string()));
    }
}

/// A folder for this run, in place of those that earlier runs had to leave.
pub fn new_folder(parent: &Path) -> io::Result<TempDir> {
    for entry in fs::read_dir(parent)?.flatten() {
        let maker =
            entry.file_name().to_str().and_then(|name| name.strip_prefix(PREFIX)?.split_once('-')?.0.parse().ok());
        let folder = entry.path();
        if maker.is_some_and(|maker| !numbered_entries(&folder).chain([maker]).any(is_running))
            && !fs::remove_file(Files::under(&folder).library).is_err_and(|error| error.kind() != ErrorKind::NotFound)
        {
            let _ = fs::remove_dir_all(folder);
        }
    }
    tempfile::Builder::new().prefix(&format!("{PREFIX}{}-", std::process::id())).tempdir_in(parent)
}
