//! Sends the recompiler's spans to `--trace` and to the recorder, whichever are on.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Result, bail};
use flate2::{Compression, write::GzEncoder};
use tracing_chrome::{ChromeLayerBuilder, FlushGuard};
use tracing_subscriber::prelude::*;

use crate::files;

pub struct Trace(Option<(PathBuf, FlushGuard, Arc<OnceLock<io::Error>>)>);

impl Trace {
    pub fn start(path: Option<&Path>) -> Result<Self> {
        let Some(path) = path else {
            if frametrace::is_armed() {
                frametrace::tracing::init()?;
            }
            return Ok(Self(None));
        };
        let failure = Arc::default();
        let sink = Sink { file: files::create(path)?, failure: Arc::clone(&failure) };
        // Locations are paths of the machine that built this program.
        let builder = ChromeLayerBuilder::new().include_args(true).include_locations(false);
        let (layer, guard) = match path.extension() {
            Some(extension) if extension == "gz" => builder.writer(GzEncoder::new(sink, Compression::fast())).build(),
            _ => builder.writer(sink).build(),
        };
        tracing_subscriber::registry().with(layer).with(frametrace::tracing::layer()).try_init()?;
        Ok(Self(Some((path.to_owned(), guard, failure))))
    }

    pub fn finish(self) -> Result<()> {
        if let Some((path, guard, failure)) = self.0 {
            drop(guard);
            if let Some(error) = failure.get() {
                bail!("cannot write {}: {error}", path.display());
            }
        }
        Ok(())
    }
}

/// Each request is one frame, so that a digest's slowest frames are the slowest shaders.
pub fn end_frame() {
    tracing::event!(name: "present", tracing::Level::INFO, { frametrace.frame = true });
}

/// Keeps the first error for later, since tracing-chrome panics on one.
struct Sink {
    file: File,
    failure: Arc<OnceLock<io::Error>>,
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if let Err(error) = self.file.write_all(bytes) {
            self.failure.get_or_init(|| error);
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
