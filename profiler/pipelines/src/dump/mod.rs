//! A folder of saved pipelines: `modules/<hash>.spv`, and a `run-*.jsonl` for each device of each process.
//!
//! A module appears whole or not at all, and before the line that needs it. A run file has one writer and only grows,
//! so a kill can cost its last line and no more.

mod line;
mod reader;
mod writer;

use std::path::{Path, PathBuf};

use frametrace_format::Hash64;
pub(crate) use reader::read_module;
pub use reader::{Dump, DumpError, SavedPipeline, run_files};
pub use writer::{DumpWriter, Entry};

const VERSION: u64 = 1;
const MODULES: &str = "modules";

fn module_path(folder: &Path, hash: Hash64) -> PathBuf {
    folder.join(MODULES).join(format!("{hash}.spv"))
}
