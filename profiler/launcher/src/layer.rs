//! The layer's two files, and the variables that make the loader find them.

use std::ffi::{CString, OsStr, OsString};
use std::fs::{self, Permissions};
use std::io::Write as _;
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt as _;
use std::os::unix::fs::PermissionsExt as _;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context as _, Result, ensure};
use tempfile::{NamedTempFile, TempDir};

pub const LIBRARY: &[u8] = include_bytes!(env!("LAYER_LIBRARY"));
/// An installed layer and a carried one share this name, so that the loader takes only one of them.
const NAME: &str = "VK_LAYER_FRAMETRACE_recorder";
/// The loader requires every implicit layer to have such a variable.
pub const DISABLE: &str = "FRAMETRACE_DISABLE_LAYER";

/// Where the layer lies, below a folder that the loader searches.
pub struct Files {
    pub library: PathBuf,
    pub manifest: PathBuf,
}

impl Files {
    pub fn under(root: &Path) -> Self {
        Self {
            library: root.join("frametrace/libframetrace_layer.so"),
            manifest: root.join("vulkan/implicit_layer.d/frametrace.json"),
        }
    }

    pub fn write(&self) -> Result<()> {
        replace(&self.library, LIBRARY)?;
        self.write_manifest(&self.manifest)
    }

    fn write_manifest(&self, path: &Path) -> Result<()> {
        let library = self.library.to_str().with_context(|| format!("{} is not UTF-8", self.library.display()))?;
        let manifest = serde_json::json!({
            "file_format_version": "1.1.2",
            "layer": {
                "name": NAME,
                "type": "GLOBAL",
                "library_path": library,
                // Old loaders skip an implicit layer that is older than the version which the program asks for.
                "api_version": "1.4.0",
                "implementation_version": "1",
                "description": concat!("Frametrace ", env!("CARGO_PKG_VERSION")),
                "enable_environment": { "FRAMETRACE": "1" },
                "disable_environment": { DISABLE: "1" },
            },
        });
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
        file.as_file().set_permissions(Permissions::from_mode(0o644))?;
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
            ensure!(!parent.as_os_str().as_bytes().contains(&b':'), "a search path cannot hold a colon");
            let private = Permissions::from_mode(0o700);
            let folder = tempfile::Builder::new().prefix("frametrace-").permissions(private).tempdir_in(&parent)?;
            ensure!(!is_noexec(folder.path()), "it is mounted noexec");
            Files::under(folder.path()).write()?;
            let unpacked = Self(folder);
            fs::create_dir(unpacked.roll())?;
            Ok(unpacked)
        };
        unpack()
            .with_context(|| format!("cannot unpack the layer in {} (TMPDIR picks another folder)", parent.display()))
    }

    fn roll(&self) -> PathBuf {
        Files::under(self.0.path()).library.with_file_name(frametrace_layer::ROLL_FOLDER)
    }

    /// The ids of the processes that have loaded this copy.
    pub fn users(&self) -> impl Iterator<Item = u32> {
        numbered_entries(&self.roll())
    }

    /// Offers the layer as an implicit one. That puts it above every layer that the program or the user names, in every
    /// version of the loader, and leaves their variables alone.
    pub fn offer_to(&self, command: &mut Command, is_also_installed: bool) -> Result<()> {
        let inherited = |name| std::env::var_os(name).filter(|value| !value.is_empty());
        let joined = |first: &OsStr, separator: &str, rest: OsString| [first, &rest].join(OsStr::new(separator));
        let root = self.0.path();

        let folders = inherited("XDG_CONFIG_DIRS").unwrap_or_else(|| "/etc/xdg".into());
        command.env("XDG_CONFIG_DIRS", joined(root.as_os_str(), ":", folders)).env_remove(DISABLE);
        if is_also_installed {
            // Of two manifests with one name, loader 1.3.239 keeps the last. At both ends of the search, ours wins
            // whichever a loader keeps.
            let last = root.join("last");
            Files::under(root).write_manifest(&Files::under(&last).manifest)?;
            let folders = inherited("XDG_DATA_DIRS").unwrap_or_else(|| "/usr/local/share:/usr/share".into());
            command.env("XDG_DATA_DIRS", joined(&folders, ":", last.into()));
        }
        // These two replace or filter the loader's search.
        if let Some(paths) = inherited("VK_IMPLICIT_LAYER_PATH") {
            command.env("VK_IMPLICIT_LAYER_PATH", joined(Files::under(root).manifest.as_os_str(), ":", paths));
        }
        if inherited("VK_LOADER_LAYERS_DISABLE").is_some() {
            let enabled = inherited("VK_LOADER_LAYERS_ENABLE");
            command
                .env("VK_LOADER_LAYERS_ENABLE", enabled.map_or(NAME.into(), |rest| joined(NAME.as_ref(), ",", rest)));
        }
        Ok(())
    }
}

/// The numbers that name entries of a folder.
pub fn numbered_entries(folder: &Path) -> impl Iterator<Item = u32> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}

pub fn is_noexec(folder: &Path) -> bool {
    let mut mount = MaybeUninit::uninit();
    // SAFETY: the path is a C string, and `mount` is read only after it has been filled in.
    CString::new(folder.as_os_str().as_bytes()).is_ok_and(|path| unsafe {
        libc::statvfs(path.as_ptr(), mount.as_mut_ptr()) == 0 && mount.assume_init().f_flag & libc::ST_NOEXEC != 0
    })
}
