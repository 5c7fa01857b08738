//! Finds a program, and reads from its file whether it could load the layer.

use std::env;
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read as _, Seek as _, SeekFrom};
use std::path::{self, Path, PathBuf};

use crate::doctor::Grade;

/// Where an executable's first header says that its second is.
const PE_OFFSET_AT: u64 = 0x3c;
const X86: u16 = 0x14c;

/// As `cmd` would: in the current folder and then on `PATH`, with the endings that `PATHEXT` lists.
pub fn locate(name: &OsStr) -> Option<PathBuf> {
    let found = which::which(Path::new(".").join(name)).or_else(|_| which::which(name));
    path::absolute(found.ok()?).ok()
}

pub fn examine(path: &Path) -> io::Result<(Grade, &'static str)> {
    Ok(match machine(path)? {
        None => (Grade::Note, "is a script; name the program that it starts to have that checked"),
        Some(X86) => (Grade::Problem, "is a 32-bit program, which cannot load the 64-bit layer"),
        other if other != machine(&env::current_exe()?)? => (Grade::Problem, "is for another processor than the layer"),
        Some(_) => (Grade::Ok, "can load the layer"),
    })
}

/// The processor that an executable is for.
fn machine(path: &Path) -> io::Result<Option<u16>> {
    let mut file = File::open(path)?;
    let mut word_at = |offset| {
        let mut bytes = [0; 4];
        file.seek(SeekFrom::Start(offset))?;
        file.read_exact(&mut bytes).map(|()| u32::from_le_bytes(bytes))
    };
    if !word_at(0)?.to_le_bytes().starts_with(b"MZ") {
        return Ok(None);
    }
    let signature = u64::from(word_at(PE_OFFSET_AT)?);
    Ok(Some(word_at(signature + 4)? as u16))
}
