//! Where the loader looks for layers: in the registry, and in what variables name.

use std::ffi::OsString;
use std::os::windows::ffi::{OsStrExt as _, OsStringExt as _};
use std::path::{self, Path, PathBuf};
use std::process::Command;
use std::{fs, ptr};

use anyhow::{Context as _, Result, ensure};
use tempfile::TempDir;
use windows_registry::{CURRENT_USER, Key, LOCAL_MACHINE};
use windows_sys::Win32::Foundation::HANDLE;
use windows_sys::Win32::Security::{
    GetSidSubAuthority, GetTokenInformation, TOKEN_MANDATORY_LABEL, TokenIntegrityLevel,
};
use windows_sys::Win32::Storage::FileSystem::GetShortPathNameW;
use windows_sys::Win32::System::LibraryLoader::GetModuleHandleW;
use windows_sys::Win32::System::SystemServices::SECURITY_MANDATORY_HIGH_RID;
use windows_sys::w;

use crate::layer::{DISABLE, Files, prepend};
use crate::{say, variable};

pub const LIBRARY_PATH: &str = r"frametrace\frametrace_layer.dll";
pub const MANIFEST_PATH: &str = r"frametrace\frametrace.json";
pub const TEMP_VARIABLE: &str = "TMP";
pub const INSTALLED_USAGE: &str = "FRAMETRACE set to 1";
pub const OUT_OF_REACH: &str = "as administrator, through a launcher that was running already, 32 bits";
pub const LOADER_SOURCE: &str = "the GPU's driver, which brings vulkan-1.dll";

const IMPLICIT_LAYERS: &str = r"SOFTWARE\Khronos\Vulkan\ImplicitLayers";
/// Not the installed layer's name, under which the loader would take that one, however old.
const NAME_FOR_ONE_RUN: &str = "VK_LAYER_FRAMETRACE_run";
const SET_ASIDE: &str = "old";

/// Whom the layer is installed for.
#[derive(clap::Args, Clone, Copy)]
pub struct Scope {
    /// For all users, and for programs that run as administrator. Needs an administrator's prompt
    #[arg(long)]
    all_users: bool,
}

impl Scope {
    /// Elevated programs must not load a file that any user can replace.
    pub fn root(self) -> Result<PathBuf> {
        let name = if self.all_users { "ProgramFiles" } else { "LOCALAPPDATA" };
        let folder = variable(name).map(PathBuf::from).filter(|path| path.is_absolute());
        Ok(path::absolute(folder.with_context(|| format!("{name} names no folder"))?)?)
    }

    fn hive(self) -> &'static Key {
        if self.all_users { LOCAL_MACHINE } else { CURRENT_USER }
    }

    /// The loader gets the name in the system's code page and takes it for UTF-8, so only ASCII survives.
    fn value_name(self) -> Result<String> {
        let root = self.root()?;
        let ascii = |root: &Path| Some(root.join(MANIFEST_PATH).to_str().filter(|name| name.is_ascii())?.to_owned());
        ascii(&root).or_else(|| ascii(&short_name(&root)?)).with_context(|| {
            let remedy = "use `trace-record -- PROGRAM`, or install with --all-users";
            format!("the loader cannot follow the registry to {}, which has no ASCII name; {remedy}", root.display())
        })
    }

    pub fn register(self) -> Result<()> {
        let name = self.value_name()?;
        let written = self.hive().create(IMPLICIT_LAYERS).and_then(|layers| layers.set_u32(name, 0));
        written.with_context(|| format!("cannot write the registry's {IMPLICIT_LAYERS}"))
    }

    /// The loader takes only a value of 0.
    fn value(self) -> Option<u32> {
        self.hive().open(IMPLICIT_LAYERS).ok()?.get_u32(self.value_name().ok()?).ok()
    }

    /// Whether it was registered.
    pub fn unregister(self) -> Result<bool> {
        if self.value().is_none() {
            return Ok(false);
        }
        let name = self.value_name()?;
        let removed = self.hive().create(IMPLICIT_LAYERS).and_then(|layers| layers.remove_value(name));
        removed.map(|()| true).with_context(|| format!("cannot write the registry's {IMPLICIT_LAYERS}"))
    }
}

fn short_name(path: &Path) -> Option<PathBuf> {
    let long = Vec::from_iter(path.as_os_str().encode_wide().chain([0]));
    let mut short = [0; 1024];
    // SAFETY: the path ends with a zero, and the length is the array's.
    let length = unsafe { GetShortPathNameW(long.as_ptr(), short.as_mut_ptr(), short.len() as u32) };
    Some(OsString::from_wide(short.get(..length as usize).filter(|name| !name.is_empty())?).into())
}

pub fn installed() -> Option<Files> {
    let mut scopes = [true, false].map(|all_users| Scope { all_users }).into_iter();
    Some(Files::under(&scopes.find(|scope| scope.value() == Some(0))?.root().ok()?))
}

/// A DLL in use can be neither replaced nor removed, but it can be renamed.
pub fn make_way(library: &Path) {
    let _ = fs::rename(library, library.with_extension(format!("{:08x}.{SET_ASIDE}", fastrand::u32(..))));
    let files = library.parent().into_iter().flat_map(fs::read_dir).flatten().flatten().map(|entry| entry.path());
    let is_ours = |file: &PathBuf| file.file_prefix() == library.file_prefix();
    for file in files.filter(is_ours).filter(|file| file.extension().is_some_and(|it| it == SET_ASIDE)) {
        if fs::remove_file(&file).is_err() {
            say(format_args!("a program still uses {}; the next install or uninstall removes it", file.display()));
        }
    }
}

/// The loader's own test, which the program inherits.
fn is_elevated() -> bool {
    /// What `GetCurrentProcessToken` gives, which exists only in the headers.
    const OWN_TOKEN: HANDLE = ptr::without_provenance_mut(-4_isize as usize);
    let (mut buffer, mut length) = ([0_u64; 16], 0);
    let (label, size) = (buffer.as_mut_ptr().cast::<TOKEN_MANDATORY_LABEL>(), size_of_val(&buffer) as u32);
    // SAFETY: on success the buffer holds the label and its identifier, whose one subauthority is the level.
    unsafe {
        GetTokenInformation(OWN_TOKEN, TokenIntegrityLevel, label.cast(), size, &mut length) != 0
            && *GetSidSubAuthority((*label).Label.Sid, 0) >= SECURITY_MANDATORY_HIGH_RID.cast_unsigned()
    }
}

pub fn why_refused() -> Option<&'static str> {
    (is_elevated() && Scope { all_users: true }.value() != Some(0)).then_some(
        "the loader ignores a user's layers in a program that runs as administrator \
         (use an ordinary prompt, or `trace-record install --all-users`)",
    )
}

/// Nothing about a readable file's place keeps it from loading.
pub fn why_unloadable(_library: &Path) -> Option<String> {
    None
}

pub fn is_loaded() -> bool {
    // SAFETY: the name ends with a zero.
    !unsafe { GetModuleHandleW(w!("frametrace_layer.dll")) }.is_null()
}

/// The temporary folder is the user's own already.
pub fn private_folder(parent: &Path) -> Result<TempDir> {
    ensure!(!parent.as_os_str().as_encoded_bytes().contains(&b';'), "a search path cannot hold a semicolon");
    Ok(super::orphans::new_folder(parent)?)
}

/// Offers the layer as an explicit one, above the others that the user and the program name. That works from loader
/// 1.3.207 on, whereas a variable adds an implicit one only from 1.3.295.
pub fn offer(root: &Path, command: &mut Command) -> Result<()> {
    let files = Files::under(root);
    files.write_manifest(&files.manifest, NAME_FOR_ONE_RUN)?;
    prepend(command, "VK_ADD_LAYER_PATH", &files.manifest, ";");
    // This replaces the loader's search, additions included.
    if variable("VK_LAYER_PATH").is_some() {
        prepend(command, "VK_LAYER_PATH", &files.manifest, ";");
    }
    if is_elevated() {
        // The loader ignores those paths, so only an installed layer can record.
        command.env_remove(DISABLE);
    } else {
        prepend(command.env(DISABLE, "1"), "VK_INSTANCE_LAYERS", NAME_FOR_ONE_RUN, ";");
    }
    Ok(())
}
