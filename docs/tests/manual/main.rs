//! Tests of the manual. They use the commands that `cargo test --workspace` or `cargo build --workspace` has built.
#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used)]

mod commands;
mod links;

use std::fs;
use std::path::{Path, PathBuf};

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn pages() -> Vec<PathBuf> {
    let files = [repository(), &repository().join("docs")].map(|folder| fs::read_dir(folder).unwrap());
    let files = files.into_iter().flatten().map(|entry| entry.unwrap().path());
    files.filter(|path| path.extension().is_some_and(|it| it == "md")).collect()
}
