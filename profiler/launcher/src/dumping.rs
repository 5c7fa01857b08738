//! Prepares the folder for a run's pipelines, and says what the run put there.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use frametrace_pipelines::{Dump, run_files};

use crate::{record, replay, say};

pub struct Dumping {
    pub folder: PathBuf,
    earlier: BTreeSet<PathBuf>,
}

impl Dumping {
    pub fn start(folder: &Path) -> Result<Self> {
        let folder =
            record::writable(folder).with_context(|| format!("cannot save pipelines in {}", folder.display()))?;
        Ok(Self { earlier: run_files(&folder)?, folder })
    }

    pub fn report(&self, processes: &[u32]) {
        let is_ours = |path: &PathBuf| {
            let name = path.file_stem().unwrap_or_default().to_string_lossy();
            name.rsplit('-').next().and_then(|id| id.parse().ok()).is_some_and(|id| processes.contains(&id))
        };
        let ours = |all| (&all - &self.earlier).into_iter().filter(is_ours).collect();
        match run_files(&self.folder).and_then(|all: BTreeSet<_>| Dump::read(&self.folder, &ours(all))) {
            Ok(dump) => {
                let repeats = match dump.repeats {
                    0 => String::new(),
                    count => format!(", not counting {count} created again alike"),
                };
                say(format_args!(
                    "saved {} in {}{repeats}",
                    replay::pipelines(dump.pipelines.len() as u64),
                    self.folder.display()
                ));
                replay::omissions(&dump).for_each(say);
                if !self.earlier.is_empty() {
                    say("that folder also holds earlier runs, which `replay` takes too");
                }
            }
            Err(error) => say(error),
        }
    }
}
