//! Installs the layer for the current user, and removes it.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};

use crate::layer::Files;
use crate::say;

/// Beside the library: how many of the manifest's enclosing folders `install` had to create.
const RECEIPT: &str = "created-folders";

/// The user's data folder, which the loader searches.
pub fn data_home() -> Result<PathBuf> {
    let folder = |name| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    folder("XDG_DATA_HOME")
        .or_else(|| Some(folder("HOME")?.join(".local/share")))
        .context("neither XDG_DATA_HOME nor HOME names a folder")
}

fn enclosing_folders(file: &Path) -> impl Iterator<Item = &Path> {
    file.ancestors().skip(1)
}

fn created_folders(receipt: &Path) -> usize {
    fs::read_to_string(receipt).ok().and_then(|count| count.parse().ok()).unwrap_or(0)
}

pub fn is_installed() -> bool {
    data_home().is_ok_and(|root| Files::under(&root).manifest.exists())
}

pub fn install() -> Result<()> {
    let files = Files::under(&data_home()?);
    let receipt = files.library.with_file_name(RECEIPT);
    let missing = enclosing_folders(&files.manifest).take_while(|folder| !folder.exists()).count();
    files.write()?;
    fs::write(&receipt, missing.max(created_folders(&receipt)).to_string())
        .with_context(|| format!("cannot write {}", receipt.display()))?;
    say(format_args!("installed {}; record with FRAMETRACE=1 PROGRAM", files.manifest.display()));
    Ok(())
}

pub fn uninstall() -> Result<()> {
    let root = data_home()?;
    let files = Files::under(&root);
    let receipt = files.library.with_file_name(RECEIPT);
    let created = created_folders(&receipt);

    let mut was_installed = false;
    for file in [&files.manifest, &files.library, &receipt] {
        match fs::remove_file(file) {
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            Err(error) => return Err(error).with_context(|| format!("cannot remove {}", file.display())),
            Ok(()) => was_installed = true,
        }
    }
    for folder in enclosing_folders(&files.library).take(1).chain(enclosing_folders(&files.manifest).take(created)) {
        // This fails, as it should, where others have put files since.
        let _ = fs::remove_dir(folder);
    }
    let outcome = if was_installed { "removed the layer from" } else { "the layer is not installed in" };
    say(format_args!("{outcome} {}", root.display()));
    Ok(())
}
