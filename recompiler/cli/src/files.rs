//! Finding, reading and creating files.

use std::fs::{self, File};
use std::io::Read as _;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail, ensure};
use rdna_recompiler::request::{MAX_FILE_BYTES, Request};

/// A saved request, and the name that its results go by.
pub struct Input {
    pub name: String,
    pub path: PathBuf,
}

pub fn is_json(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
}

pub fn named(paths: &[PathBuf]) -> Vec<Input> {
    let name = |path: &Path| path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    paths.iter().map(|path| Input { name: name(path), path: path.clone() }).collect()
}

/// The JSON files under `folder` that are not hidden, named by their paths within it.
pub fn requests_in(folder: &Path) -> Result<Vec<Input>> {
    let mut inputs = Vec::new();
    let mut folders = vec![(folder.to_owned(), String::new())];
    while let Some((path, prefix)) = folders.pop() {
        let entries = match fs::read_dir(&path).and_then(Iterator::collect::<Result<Vec<_>, _>>) {
            Ok(entries) => entries,
            Err(error) if prefix.is_empty() => bail!("cannot read the folder {}: {error}", path.display()),
            // Reading it as a request reports it among the failures.
            Err(_) => {
                inputs.push(Input { name: prefix, path });
                continue;
            }
        };
        for entry in entries.iter().filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b".")) {
            let path = entry.path();
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders.push((path, format!("{prefix}{}/", entry.file_name().display())));
            } else if is_json(&path) {
                inputs
                    .push(Input { name: format!("{prefix}{}", path.file_stem().unwrap_or_default().display()), path });
            }
        }
    }
    ensure!(!inputs.is_empty(), "there is no saved request (*.json) in {}", folder.display());
    inputs.sort_by(|a, b| (&a.name, &a.path).cmp(&(&b.name, &b.path)));
    Ok(inputs)
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() <= MAX_FILE_BYTES, "the file is over the limit of {} MiB", MAX_FILE_BYTES >> 20);
    Ok(bytes)
}

/// PowerShell's `>` writes UTF-16, which its byte order mark tells.
pub fn read_text(path: &Path) -> Result<String> {
    Ok(encoding_rs::UTF_8.decode(&read(path)?).0.into_owned())
}

pub fn read_request(path: &Path) -> Result<Request> {
    Ok(Request::from_json(read_text(path)?.as_bytes())?)
}

/// Creates a file and its folder. A saved request is never replaced, as `--trace *.json` would do.
pub fn create(path: &Path) -> Result<File> {
    ensure!(
        !(path.is_file() && read_request(path).is_ok()),
        "{} is a saved request, which is not overwritten",
        path.display()
    );
    let created = fs::create_dir_all(path.parent().unwrap_or(path)).and_then(|()| File::create(path));
    created.with_context(|| format!("cannot write {}", path.display()))
}
