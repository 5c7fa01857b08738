//! A hash of everything that decides what the recompiler writes.

use std::hash::{DefaultHasher, Hash, Hasher as _};
use std::path::Path;
use std::{fs, io};

pub const SOURCES: [&str; 4] = ["src", "build", "build.rs", "Cargo.toml"];

pub fn of(package: &Path, toolchain: &impl Hash) -> io::Result<u64> {
    let mut hasher = DefaultHasher::new();
    toolchain.hash(&mut hasher);
    for source in SOURCES {
        add(&package.join(source), &mut hasher)?;
    }
    Ok(hasher.finish())
}

fn add(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    path.file_name().hash(hasher);
    if !path.is_dir() {
        fs::read(path)?.hash(hasher);
        return Ok(());
    }
    let mut entries = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    // Editors keep locks and swap files beside the sources.
    entries.retain(|entry| entry.file_name().is_some_and(|name| !name.as_encoded_bytes().starts_with(b".")));
    entries.sort();
    entries.iter().try_for_each(|entry| add(entry, hasher))
}
