//! Reads a folder of saved pipelines, and checks all of it.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, BufRead as _, BufReader, Read as _};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use frametrace_format::{Hash64, Pipeline};
use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

use super::line::{Line, LineError};
use super::{VERSION, module_path};
use crate::DeviceSetup;

/// A pipeline's line takes some kilobytes.
const LONGEST_LINE: u64 = 16 << 20;
const LARGEST_MODULE: u64 = 256 << 20;

/// Why a folder cannot be replayed.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say it")]
pub enum DumpError {
    #[error("cannot read {}: {problem}", path.display())]
    Unreadable { path: PathBuf, problem: io::Error },
    #[error("{} is of version {version}, and this build reads up to {VERSION}; upgrade trace-record", path.display())]
    Newer { path: PathBuf, version: u64 },
    #[error("line {line} of {} is damaged: {problem}", path.display())]
    Line { path: PathBuf, line: usize, problem: String },
    #[error("{} is damaged: its contents do not have the hash that names it", path.display())]
    Module { path: PathBuf },
}

/// One pipeline, ready for a [`crate::Compiler`].
pub struct SavedPipeline {
    /// As the trace has it, but numbered within the folder.
    pub pipeline: Pipeline,
    /// The device that it was created on.
    pub device: Arc<DeviceSetup>,
    /// Its create info as JSON.
    pub state: String,
}

/// A folder's contents.
#[derive(Default)]
pub struct Dump {
    /// In order of creation. One that was created alike several times is here once for each name that it had.
    pub pipelines: Vec<SavedPipeline>,
    /// How many that leaves out.
    pub repeats: u64,
    /// How many could not be saved, by reason.
    pub skipped: BTreeMap<String, u64>,
    /// The run files whose last line is not whole.
    pub cut_off: Vec<PathBuf>,
}

fn unreadable(path: &Path) -> impl Fn(io::Error) -> DumpError {
    |problem| DumpError::Unreadable { path: path.into(), problem }
}

/// Opening a pipe could wait for ever.
fn open(path: &Path, limit: u64) -> io::Result<File> {
    match path.metadata()? {
        metadata if !metadata.is_file() => Err(io::Error::other("it is not a regular file")),
        metadata if metadata.len() > limit => Err(io::Error::other(format!("it is larger than {} MiB", limit >> 20))),
        _ => File::open(path),
    }
}

pub(crate) fn read_module(folder: &Path, hash: Hash64) -> Result<Vec<u8>, DumpError> {
    let (path, mut code) = (module_path(folder, hash), Vec::new());
    open(&path, LARGEST_MODULE).and_then(|mut file| file.read_to_end(&mut code)).map_err(unreadable(&path))?;
    if xxh3_64(&code) == hash.0 { Ok(code) } else { Err(DumpError::Module { path }) }
}

/// A folder's run files, oldest first.
pub fn run_files(folder: &Path) -> Result<BTreeSet<PathBuf>, DumpError> {
    let entries = fs::read_dir(folder).and_then(Iterator::collect::<io::Result<Vec<_>>>).map_err(unreadable(folder))?;
    let is_run = |name: &str| name.starts_with("run-") && name.ends_with(".jsonl");
    Ok(entries.iter().filter(|entry| is_run(&entry.file_name().to_string_lossy())).map(fs::DirEntry::path).collect())
}

/// A debug name and a guest shader id.
type Names = (Option<String>, Option<String>);

#[derive(Default)]
struct Reader {
    dump: Dump,
    /// The pipelines of the run being read, and each id's index among them.
    run: Vec<SavedPipeline>,
    indices: HashMap<u64, usize>,
    /// Each pipeline's place, by its device and its state's hash, and then by its names.
    places: HashMap<(Arc<DeviceSetup>, u128), BTreeMap<Names, usize>>,
    modules: HashSet<Hash64>,
    uses: u64,
}

impl Dump {
    /// Reads some of the [`run_files`] of `folder`, and the modules that they need.
    pub fn read(folder: &Path, runs: &BTreeSet<PathBuf>) -> Result<Self, DumpError> {
        let mut reader = Reader::default();
        runs.iter().try_for_each(|run| reader.read_run(run))?;
        BTreeSet::from_iter(reader.modules).into_iter().try_for_each(|hash| read_module(folder, hash).map(drop))?;
        Ok(reader.dump)
    }
}

impl Reader {
    fn read_run(&mut self, path: &Path) -> Result<(), DumpError> {
        let mut file = BufReader::new(open(path, u64::MAX).map_err(unreadable(path))?);
        let (mut text, mut device) = (Vec::new(), None);
        for line in 1.. {
            let damaged = |problem: String| DumpError::Line { path: path.into(), line, problem };
            text.clear();
            match (&mut file).take(LONGEST_LINE).read_until(b'\n', &mut text).map_err(unreadable(path))? as u64 {
                0 => break,
                LONGEST_LINE => return Err(damaged(format!("it is longer than {} MiB", LONGEST_LINE >> 20))),
                _ => {}
            }
            let json = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text).trim_ascii();
            if json.is_empty() {
                continue;
            }
            match (Line::parse(json), &device) {
                (Err(LineError::Newer(version)), _) => return Err(DumpError::Newer { path: path.into(), version }),
                (Err(LineError::Unfinished(_)), _) if !text.ends_with(b"\n") => self.dump.cut_off.push(path.into()),
                (Err(LineError::Unfinished(problem) | LineError::Damaged(problem)), _) => return Err(damaged(problem)),
                (Ok(Line::Run { device: setup, .. }), _) => {
                    device = Some(Arc::new(serde_json::from_value(setup).map_err(|it| damaged(it.to_string()))?));
                    self.end_run();
                }
                (Ok(_), None) => return Err(damaged("the line that describes the device is missing before it".into())),
                (Ok(line), Some(device)) => self.take(line, device),
            }
        }
        self.end_run();
        Ok(())
    }

    fn take(&mut self, line: Line, device: &Arc<DeviceSetup>) {
        match line {
            Line::Run { .. } => {}
            Line::Skipped { reason } => *self.dump.skipped.entry(reason).or_default() += 1,
            Line::Pipeline { pipeline, modules, state } => {
                self.modules.extend(modules);
                let pipeline = Pipeline { first_use: None, ..*pipeline };
                self.indices.insert(pipeline.id, self.run.len());
                self.run.push(SavedPipeline { pipeline, device: device.clone(), state: state.to_string() });
            }
            Line::Named { id, name, guest_id } => {
                if let Some(&index) = self.indices.get(&id) {
                    let pipeline = &mut self.run[index].pipeline;
                    (pipeline.name, pipeline.guest_id) = (name, guest_id);
                }
            }
            Line::Used { id } => {
                if let Some(&index) = self.indices.get(&id) {
                    self.run[index].pipeline.first_use.get_or_insert(self.uses);
                    self.uses += 1;
                }
            }
        }
    }

    /// Names come after creation, so only now is it known which pipelines are alike. One with a name of its own stays,
    /// since another build may have changed it alone.
    fn end_run(&mut self) {
        let pipelines = &mut self.dump.pipelines;
        self.indices.clear();
        for saved in self.run.drain(..) {
            let pipeline = Pipeline { id: pipelines.len() as u64, ..saved.pipeline.without_paths() };
            let state = (saved.device.clone(), xxh3_128(saved.state.as_bytes()));
            let names = (pipeline.name.clone(), pipeline.guest_id.clone());
            let alike = self.places.entry(state).or_default();
            let earlier = if names == (None, None) { alike.values().next() } else { alike.get(&names) };
            if let Some(&place) = earlier {
                let first_use = &mut pipelines[place].pipeline.first_use;
                *first_use = first_use.or(pipeline.first_use);
                self.dump.repeats += 1;
            } else {
                alike.insert(names, pipelines.len());
                pipelines.push(SavedPipeline { pipeline, ..saved });
            }
        }
    }
}
