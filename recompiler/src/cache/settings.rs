//! Where the disk cache lies, and how large it may grow.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;

const SWITCH: &str = "RDNA_RECOMPILER_CACHE";
const FOLDER: &str = "RDNA_RECOMPILER_CACHE_DIR";
const MEGABYTES: &str = "RDNA_RECOMPILER_CACHE_MB";
const DEFAULT_MEGABYTES: u64 = 1000;

/// The disk cache's folder and cap.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DiskSettings {
    /// Any number of processes and versions may share it. Files that the cache did not write are left alone.
    pub folder: PathBuf,
    /// The most that the entries may take, counting each as whole blocks of 4 KiB.
    pub max_bytes: u64,
}

/// An environment variable whose value means nothing.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{name}={value:?}: expected {expected}")]
pub struct SettingError {
    name: &'static str,
    value: OsString,
    expected: &'static str,
}

impl DiskSettings {
    /// Reads `RDNA_RECOMPILER_CACHE`, `RDNA_RECOMPILER_CACHE_DIR` and `RDNA_RECOMPILER_CACHE_MB`.
    ///
    /// Gives `None` if the first is 0, or if there is neither a folder nor a home to put one in.
    pub fn from_env() -> Result<Option<Self>, SettingError> {
        Self::from_variables(|name| env::var_os(name))
    }

    /// As [`from_env`](Self::from_env), with variables from elsewhere.
    pub fn from_variables(variable: impl Fn(&str) -> Option<OsString>) -> Result<Option<Self>, SettingError> {
        let variable = |name| variable(name).filter(|value| !value.is_empty());
        match variable(SWITCH) {
            Some(value) if value == "0" => return Ok(None),
            Some(value) if value != "1" => return Err(SettingError { name: SWITCH, value, expected: "0 or 1" }),
            _ => {}
        }
        let max_bytes = match variable(MEGABYTES) {
            None => DEFAULT_MEGABYTES * 1_000_000,
            Some(value) => {
                let bytes = value.to_str().and_then(|text| text.trim().parse::<u64>().ok()?.checked_mul(1_000_000));
                bytes.filter(|&bytes| bytes > 0).ok_or(SettingError {
                    name: MEGABYTES,
                    value,
                    expected: "a whole number of megabytes, from 1",
                })?
            }
        };
        let absolute = |name| variable(name).map(PathBuf::from).filter(|path| path.is_absolute());
        let caches = absolute("XDG_CACHE_HOME")
            .or(absolute("LOCALAPPDATA"))
            .or(absolute("HOME").map(|home| home.join(".cache")));
        let folder = variable(FOLDER).map(PathBuf::from).or(caches.map(|caches| caches.join("rdna-recompiler")));
        Ok(folder.map(|folder| Self { folder, max_bytes }))
    }
}
