//! Finds a program, and reads from its file whether it could load the layer.

use std::ffi::{CString, OsStr};
use std::fs::File;
use std::io;
use std::os::unix::ffi::OsStrExt as _;
use std::os::unix::fs::{FileExt as _, MetadataExt as _};
use std::path::{Path, PathBuf};

use crate::doctor::Grade;

fn c_string(path: &Path) -> CString {
    CString::new(path.as_os_str().as_bytes()).unwrap_or_default()
}

/// As `execvp` would.
pub fn locate(name: &OsStr) -> Option<PathBuf> {
    // SAFETY: the path is a C string.
    let runs = |path: &PathBuf| path.is_file() && unsafe { libc::access(c_string(path).as_ptr(), libc::X_OK) } == 0;
    if name.as_bytes().contains(&b'/') {
        return Some(name.into()).filter(runs);
    }
    std::env::split_paths(&std::env::var_os("PATH")?).map(|folder| folder.join(name)).find(runs)
}

fn bytes<const N: usize>(file: &File, offset: u64) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    file.read_exact_at(&mut bytes, offset).map(|()| bytes)
}

pub fn examine(path: &Path) -> io::Result<(Grade, &'static str)> {
    let metadata = path.metadata()?;
    // SAFETY: plain system calls; with no room given, the last only says whether there is such an attribute.
    let (user, group, has_capabilities) = unsafe {
        let size = libc::getxattr(c_string(path).as_ptr(), c"security.capability".as_ptr(), std::ptr::null_mut(), 0);
        (libc::getuid(), libc::getgid(), size > 0)
    };
    let (sets_user, sets_group) = (metadata.mode() & libc::S_ISUID != 0, metadata.mode() & libc::S_ISGID != 0);
    let is_elevated = (sets_user && metadata.uid() != user) || (sets_group && metadata.gid() != group);
    if is_elevated || (has_capabilities && user != 0) {
        return Ok((
            Grade::Problem,
            "is setuid or setgid or has capabilities, so the loader ignores the user's layers",
        ));
    }

    let (file, ours) = (File::open(path)?, File::open("/proc/self/exe")?);
    Ok(if bytes(&file, 0)? == *b"#!" {
        (Grade::Note, "is a script; name the program that it starts to have that checked")
    } else if bytes(&file, 0)? != *b"\x7fELF" {
        (Grade::Note, "is not a Linux executable, so it depends on what runs it")
    } else if bytes(&file, libc::EI_CLASS as u64)? == [libc::ELFCLASS32] {
        (Grade::Problem, "is a 32-bit program, which cannot load the 64-bit layer")
    } else if machine(&file)? != machine(&ours)? {
        (Grade::Problem, "is for another processor than the layer")
    } else if !has_interpreter(&file)? {
        (Grade::Problem, "is a static program, which loads no layer; only programs that it starts could")
    } else if sets_user || sets_group {
        (Grade::Note, "is setuid or setgid, so the layer follows it only for its owner")
    } else {
        (Grade::Ok, "can load the layer")
    })
}

fn machine(file: &File) -> io::Result<[u8; 2]> {
    bytes(file, std::mem::offset_of!(libc::Elf64_Ehdr, e_machine) as u64)
}

fn has_interpreter(file: &File) -> io::Result<bool> {
    let first = u64::from_ne_bytes(bytes(file, std::mem::offset_of!(libc::Elf64_Ehdr, e_phoff) as u64)?);
    let count = u16::from_ne_bytes(bytes(file, std::mem::offset_of!(libc::Elf64_Ehdr, e_phnum) as u64)?);
    for index in 0..u64::from(count) {
        let header = first.saturating_add(index * size_of::<libc::Elf64_Phdr>() as u64);
        if u32::from_ne_bytes(bytes(file, header)?) == libc::PT_INTERP {
            return Ok(true);
        }
    }
    Ok(false)
}
