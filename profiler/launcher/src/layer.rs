//! The layer's two files, and a copy of them for one run.

use std::ffi::OsStr;
use std::fs;
use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context as _, Result};
use tempfile::{NamedTempFile, TempDir};

use crate::{sys, variable};

pub const LIBRARY: &[u8] = include_bytes!(env!("LAYER_LIBRARY"));
pub const NAME: &str = "VK_LAYER_FRAMETRACE_recorder";
/// The loader requires every implicit layer to have such a variable.
pub const DISABLE: &str = "FRAMETRACE_DISABLE_LAYER";

/// Where the layer lies, below a data folder or a temporary one.
pub struct Files {
    pub library: PathBuf,
    pub manifest: PathBuf,
}

impl Files {
    pub fn under(root: &Path) -> Self {
        Self { library: root.join(sys::layer::LIBRARY_PATH), manifest: root.join(sys::layer::MANIFEST_PATH) }
    }

    pub fn write(&self) -> Result<()> {
        sys::layer::make_way(&self.library);
        replace(&self.library, LIBRARY)?;
        self.write_manifest(&self.manifest, NAME)
    }

    pub fn write_manifest(&self, path: &Path, name: &str) -> Result<()> {
        let library = self.library.to_str().with_context(|| format!("{} is not UTF-8", self.library.display()))?;
        // Its `api_version` is the newest: old loaders skip an implicit layer that is older than the program asks for.
        let mut manifest: serde_json::Value = serde_json::from_str(include_str!("../layer.json"))?;
        manifest["layer"]["name"] = name.into();
        manifest["layer"]["library_path"] = library.into();
        manifest["layer"]["description"] = concat!("Frametrace ", env!("CARGO_PKG_VERSION")).into();
        replace(path, format!("{manifest:#}\n").as_bytes())
    }
}

/// Puts a whole new file in place. Writing into the old one would crash the programs that have it mapped.
fn replace(path: &Path, contents: &[u8]) -> Result<()> {
    let write = || -> Result<()> {
        let folder = path.parent().context("it has no folder")?;
        fs::create_dir_all(folder)?;
        let mut file = NamedTempFile::new_in(folder)?;
        file.write_all(contents)?;
        #[cfg(unix)]
        file.as_file().set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o644))?;
        file.persist(path)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// The layer in a private folder, for the length of one run.
pub struct Unpacked(TempDir);

impl Unpacked {
    pub fn new() -> Result<Self> {
        let parent = std::path::absolute(std::env::temp_dir()).unwrap_or_else(|_| "/tmp".into());
        let unpack = || -> Result<Self> {
            let folder = sys::layer::private_folder(&parent)?;
            Files::under(folder.path()).write()?;
            let unpacked = Self(folder);
            fs::create_dir(unpacked.roll())?;
            Ok(unpacked)
        };
        let remedy = format!("{} picks another folder", sys::layer::TEMP_VARIABLE);
        unpack().with_context(|| format!("cannot unpack the layer in {} ({remedy})", parent.display()))
    }

    fn roll(&self) -> PathBuf {
        Files::under(self.0.path()).library.with_file_name(frametrace_layer::ROLL_FOLDER)
    }

    /// The ids of the processes that have loaded this copy.
    pub fn users(&self) -> impl Iterator<Item = u32> {
        numbered_entries(&self.roll())
    }

    /// Sets the variables that make the loader take this copy, and no installed one.
    pub fn offer_to(&self, command: &mut Command) -> Result<()> {
        sys::layer::offer(self.0.path(), command)
    }

    /// Puts off its removal until these processes have ended.
    pub fn keep_for(self, processes: &[u32]) {
        sys::orphans::keep_for(processes, self.0);
    }
}

/// Puts `first` at the front of the list that a variable holds.
pub fn prepend(command: &mut Command, name: &str, first: impl AsRef<OsStr>, separator: &str) {
    let rest = variable(name);
    let entries = Vec::from_iter([first.as_ref()].into_iter().chain(rest.as_deref()));
    command.env(name, entries.join(OsStr::new(separator)));
}

/// The numbers that name entries of a folder.
pub fn numbered_entries(folder: &Path) -> impl Iterator<Item = u32> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}
