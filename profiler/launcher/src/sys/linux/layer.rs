//! Where the loader looks for layers: below the XDG folders.

use std::ffi::{CString, OsStr};
use std::fs::{self, Permissions};
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt as _;
use std::os::unix::fs::PermissionsExt as _;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context as _, Result, ensure};
use tempfile::TempDir;

use crate::layer::{DISABLE, Files, NAME, prepend};
use crate::variable;

pub const LIBRARY_PATH: &str = "frametrace/libframetrace_layer.so";
pub const MANIFEST_PATH: &str = "vulkan/implicit_layer.d/frametrace.json";
pub const TEMP_VARIABLE: &str = "TMPDIR";
pub const INSTALLED_USAGE: &str = "FRAMETRACE=1 PROGRAM";
pub const OUT_OF_REACH: &str = "a sandbox, setuid, 32 bits";
pub const LOADER_SOURCE: &str = "libvulkan1 or its like";

/// Whom the layer is installed for: always this user.
#[derive(clap::Args, Clone, Copy, Default)]
pub struct Scope {}

impl Scope {
    /// The user's data folder.
    pub fn root(self) -> Result<PathBuf> {
        let folder = |name| variable(name).map(PathBuf::from).filter(|path| path.is_absolute());
        folder("XDG_DATA_HOME")
            .or_else(|| Some(folder("HOME")?.join(".local/share")))
            .context("neither XDG_DATA_HOME nor HOME names a folder")
    }

    /// The loader searches that folder unasked.
    pub fn register(self) -> Result<()> {
        Ok(())
    }

    pub fn unregister(self) -> Result<bool> {
        Ok(false)
    }
}

pub fn installed() -> Option<Files> {
    Scope::default().root().ok().map(|root| Files::under(&root)).filter(|files| files.manifest.exists())
}

/// A library can be replaced or removed while it is in use.
pub fn make_way(_library: &Path) {}

/// Being root changes nothing; only setuid and its like do, which belong to the program.
pub fn why_refused() -> Option<&'static str> {
    None
}

pub fn why_unloadable(library: &Path) -> Option<String> {
    is_noexec(library).then(|| format!("{} is mounted noexec; XDG_DATA_HOME picks another folder", library.display()))
}

pub fn is_loaded() -> bool {
    String::from_utf8_lossy(&fs::read("/proc/self/maps").unwrap_or_default()).contains(LIBRARY_PATH)
}

pub fn private_folder(parent: &Path) -> Result<TempDir> {
    ensure!(!parent.as_os_str().as_bytes().contains(&b':'), "a search path cannot hold a colon");
    let private = Permissions::from_mode(0o700);
    let folder = tempfile::Builder::new().prefix("frametrace-").permissions(private).tempdir_in(parent)?;
    ensure!(!is_noexec(folder.path()), "it is mounted noexec");
    Ok(folder)
}

/// Offers the layer as an implicit one. That puts it above every layer that the program or the user names, in every
/// version of the loader, and leaves their variables alone. It has an installed one's name, so only one is taken.
pub fn offer(root: &Path, command: &mut Command) -> Result<()> {
    let joined = |first: &OsStr, rest: &OsStr| [first, rest].join(OsStr::new(":"));
    let folders = variable("XDG_CONFIG_DIRS").unwrap_or_else(|| "/etc/xdg".into());
    command.env("XDG_CONFIG_DIRS", joined(root.as_os_str(), &folders)).env_remove(DISABLE);
    let folders = variable("XDG_DATA_DIRS").unwrap_or_else(|| "/usr/local/share:/usr/share".into());
    if installed().is_some() || std::env::split_paths(&folders).any(|it| Files::under(&it).manifest.exists()) {
        // Of two manifests with one name, loader 1.3.239 keeps the last. At both ends of the search, ours wins
        // whichever a loader keeps.
        let last = root.join("last");
        Files::under(root).write_manifest(&Files::under(&last).manifest, NAME)?;
        command.env("XDG_DATA_DIRS", joined(&folders, last.as_os_str()));
    }
    // These two replace or filter the loader's search.
    if variable("VK_IMPLICIT_LAYER_PATH").is_some() {
        prepend(command, "VK_IMPLICIT_LAYER_PATH", Files::under(root).manifest, ":");
    }
    if variable("VK_LOADER_LAYERS_DISABLE").is_some() {
        prepend(command, "VK_LOADER_LAYERS_ENABLE", NAME, ",");
    }
    Ok(())
}

fn is_noexec(folder: &Path) -> bool {
    let mut mount = MaybeUninit::uninit();
    // SAFETY: the path is a C string, and `mount` is read only after it has been filled in.
    CString::new(folder.as_os_str().as_bytes()).is_ok_and(|path| unsafe {
        libc::statvfs(path.as_ptr(), mount.as_mut_ptr()) == 0 && mount.assume_init().f_flag & libc::ST_NOEXEC != 0
    })
}
