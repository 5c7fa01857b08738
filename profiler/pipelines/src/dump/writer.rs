//! Writes one device's pipelines.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write as _};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use frametrace_format::Pipeline;

use super::line::Line;
use super::{MODULES, module_path};
use crate::{DeviceSetup, Module, State, Unsaveable};

/// Something that became of a pipeline.
pub enum Entry {
    /// It was created.
    Created(Box<Pipeline>, Arc<State>),
    /// It was created, and cannot be saved.
    Skipped(Unsaveable),
    /// It has a new name or guest shader id.
    Named(Box<Pipeline>),
    /// The one with this id was bound for the first time.
    Used(u64),
}

/// Nothing is buffered, so nothing is left to do at the end.
pub struct DumpWriter {
    folder: PathBuf,
    path: PathBuf,
    file: File,
}

impl DumpWriter {
    /// Starts a run file that no other process has, and creates the folder if it is missing.
    pub fn create(folder: &Path, device: &DeviceSetup) -> io::Result<Self> {
        fs::create_dir_all(folder.join(MODULES))?;
        let mut milliseconds = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis();
        let mut writer = loop {
            let path = folder.join(format!("run-{milliseconds}-{}.jsonl", std::process::id()));
            match File::create_new(&path) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => milliseconds += 1,
                file => break Self { folder: folder.into(), path, file: file? },
            }
        };
        writer.append(&Line::run(device)?)?;
        Ok(writer)
    }

    /// After an error the file may end within a line, so write no more.
    pub fn write(&mut self, entry: Entry) -> io::Result<()> {
        let line = match entry {
            Entry::Created(pipeline, state) => {
                state.modules.iter().try_for_each(|module| self.write_module(module))?;
                let modules = state.modules.iter().map(|module| module.hash).collect();
                Line::Pipeline { pipeline, modules, state: state.value.clone() }
            }
            Entry::Skipped(reason) => Line::Skipped { reason: reason.to_string() },
            Entry::Named(pipeline) => Line::Named { id: pipeline.id, name: pipeline.name, guest_id: pipeline.guest_id },
            Entry::Used(id) => Line::Used { id },
        };
        self.append(&line)
    }

    fn append(&mut self, line: &Line) -> io::Result<()> {
        self.file.write_all(line.to_text()?.as_bytes())
    }

    fn write_module(&self, module: &Module) -> io::Result<()> {
        let (path, code) = (module_path(&self.folder, module.hash), module.code.as_deref().unwrap_or_default());
        let is_there = || path.metadata().is_ok_and(|there| there.len() == code.len() as u64);
        if is_there() {
            return Ok(());
        }
        let partial = self.path.with_extension("partial");
        fs::write(&partial, code).and_then(|()| fs::rename(&partial, &path)).or_else(|error| {
            let _ = fs::remove_file(&partial);
            // Another process may have saved it meanwhile, and Windows does not replace a file that is in use.
            if is_there() { Ok(()) } else { Err(error) }
        })
    }
}
