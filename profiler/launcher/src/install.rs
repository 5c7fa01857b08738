//! Installs the layer for every later run, and removes it.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context as _, Result};

use crate::layer::Files;
use crate::say;
use crate::sys::layer::{self, Scope};

/// Beside the library: how many of the manifest's enclosing folders `install` had to create.
const RECEIPT: &str = "created-folders";

fn enclosing_folders(file: &Path) -> impl Iterator<Item = &Path> {
    file.ancestors().skip(1)
}

fn created_folders(receipt: &Path) -> usize {
    fs::read_to_string(receipt).ok().and_then(|count| count.parse().ok()).unwrap_or(0)
}

pub fn install(scope: Scope) -> Result<()> {
    let files = Files::under(&scope.root()?);
    let receipt = files.library.with_file_name(RECEIPT);
    let missing = enclosing_folders(&files.manifest).take_while(|folder| !folder.exists()).count();
    files.write()?;
    fs::write(&receipt, missing.max(created_folders(&receipt)).to_string())
        .with_context(|| format!("cannot write {}", receipt.display()))?;
    scope.register()?;
    say(format_args!("installed {}; record with {}", files.manifest.display(), layer::INSTALLED_USAGE));
    Ok(())
}

pub fn uninstall(scope: Scope) -> Result<()> {
    let root = scope.root()?;
    let files = Files::under(&root);
    let receipt = files.library.with_file_name(RECEIPT);
    let created = created_folders(&receipt);

    let mut was_installed = scope.unregister()?;
    layer::make_way(&files.library);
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
