//! Sends the recompiler's spans to `--trace` and to the recorder, whichever are on.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, Sender};

use anyhow::{Context as _, Result};
use flate2::{Compression, write::GzEncoder};
use tracing_chrome::{ChromeLayerBuilder, FlushGuard};
use tracing_subscriber::prelude::*;

use crate::files;

pub struct Trace(Option<ChromeTrace>);

struct ChromeTrace {
    path: PathBuf,
    file: File,
    guard: FlushGuard,
    chunks: Receiver<Vec<u8>>,
}

impl Trace {
    pub fn start(path: Option<&Path>) -> Result<Self> {
        let Some(path) = path else {
            if frametrace::is_armed() {
                frametrace::tracing::init()?;
            }
            return Ok(Self(None));
        };
        let (file, (sender, chunks)) = (files::create(path)?, mpsc::channel());
        // Locations are paths of the machine that built this program.
        let (layer, guard) =
            ChromeLayerBuilder::new().include_args(true).include_locations(false).writer(Sink(sender)).build();
        tracing_subscriber::registry().with(layer).with(frametrace::tracing::layer()).try_init()?;
        Ok(Self(Some(ChromeTrace { path: path.to_owned(), file, guard, chunks })))
    }

    pub fn finish(self) -> Result<()> {
        let Some(ChromeTrace { path, mut file, guard, chunks }) = self.0 else {
            return Ok(());
        };
        drop(guard);
        // tracing-chrome writes every argument as a string.
        let json = String::from_utf8(chunks.try_iter().flatten().collect())?;
        let json = json.replace(r#""cut_short":"false""#, r#""cut_short":false"#);
        let written = if path.extension().is_some_and(|extension| extension == "gz") {
            let mut packer = GzEncoder::new(file, Compression::fast());
            packer.write_all(json.as_bytes()).and_then(|()| packer.try_finish())
        } else {
            file.write_all(json.as_bytes())
        };
        written.with_context(|| format!("cannot write {}", path.display()))
    }
}

/// Each request is one frame, so that a digest's slowest frames are the slowest shaders.
pub fn start_frame() {
    tracing::event!(name: "present", tracing::Level::INFO, { frametrace.frame = true });
}

/// In a `--trace` file, a last `present` would open a frame that never ends.
pub fn end_last_frame() {
    tracing::event!(name: "window_end", tracing::Level::INFO, { frametrace.frame = true, cut_short = false });
}

/// Never fails, since tracing-chrome panics on an error.
struct Sink(Sender<Vec<u8>>);

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        _ = self.0.send(bytes.to_vec());
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
