//! A folder of saved cases, which can be checked where there is no compiler.
//!
//! | Path | Holds |
//! |---|---|
//! | `sources/` | `NAME.comp`, `NAME.vert` with `NAME.frag`, and `NAME.c` |
//! | `CASE.json` | a request; a pair has `CASE-vs.json` and `CASE-ps.json` |
//! | `originals/` | each source's SPIR-V or host results, and `index`, which ties a case together |

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use rdna_recompiler::request::{Request, Target, WaveSize};
use serde::{Deserialize, Serialize};

use crate::case::{Argument, Built, Case, Original, pipeline_modules};
use crate::kernel;
use crate::radv::{Backend, Radv};
use crate::runner::{bytes_of, words_of};

/// JSON, under a name that `shader-recompile replay` does not take for a request.
const INDEX: &str = "originals/index";
/// A source with this line is also compiled by RADV's LLVM backend.
const ALSO_LLVM: &str = "// Also built with LLVM.";

#[derive(Serialize, Deserialize)]
struct Entry {
    sources: Vec<String>,
    arguments: Vec<Vec<Argument>>,
}

/// The saved cases of a folder.
pub struct Corpus {
    folder: PathBuf,
    index: BTreeMap<String, Entry>,
}

impl Corpus {
    /// Reads the index.
    pub fn open(folder: &Path) -> Result<Self> {
        let index = read(&folder.join(INDEX))?;
        Ok(Self { folder: folder.to_owned(), index: serde_json::from_slice(&index).context(INDEX)? })
    }

    /// The name of each case, with that of its first source.
    pub fn cases(&self) -> impl Iterator<Item = (&str, &str)> {
        self.index.iter().filter_map(|(name, entry)| Some((name.as_str(), entry.sources.first()?.as_str())))
    }

    /// The saved requests of a case.
    pub fn requests(&self, name: &str) -> Result<Vec<Request>> {
        let paths = request_paths(&self.folder.join(format!("{name}.json")), self.entry(name)?.sources.len());
        paths.iter().map(|path| Request::load(path).with_context(|| path.display().to_string())).collect()
    }

    /// A case, ready to check.
    pub fn case(&self, name: &str) -> Result<Case> {
        let entry = self.entry(name)?;
        let built =
            |(request, arguments): (Request, &Vec<_>)| Built { shader: request.shader, arguments: arguments.clone() };
        let stages = self.requests(name)?.into_iter().zip(&entry.arguments).map(built).collect();
        let files = entry
            .sources
            .iter()
            .map(|source| read(&original_path(&self.folder, source)))
            .collect::<Result<Vec<_>>>()?;
        let original = if entry.sources.iter().any(|source| is_c(source)) {
            Original::Results(files.concat())
        } else {
            Original::Modules(pipeline_modules(files.iter().map(|bytes| words_of(bytes)).collect())?)
        };
        Ok(Case { stages, original, vetted: true })
    }

    fn entry(&self, name: &str) -> Result<&Entry> {
        self.index.get(name).with_context(|| format!("{INDEX} has no case {name}"))
    }

    /// Compiles every source in both wave sizes. Nothing is written unless all compile.
    pub fn build(folder: &Path, radv: &Radv) -> Result<Self> {
        let (mut index, mut files) = (BTreeMap::new(), BTreeMap::new());
        for file in fs::read_dir(folder.join("sources")).with_context(|| format!("{}/sources", folder.display()))? {
            let file = file?.file_name().to_string_lossy().into_owned();
            let (stem, sources) = match file.rsplit_once('.') {
                Some((stem, "comp" | "c")) => (stem, vec![file.clone()]),
                Some((stem, "vert")) => (stem, vec![file.clone(), format!("{stem}.frag")]),
                _ => continue,
            };
            let paths: Vec<_> = sources.iter().map(|source| folder.join("sources").join(source)).collect();
            let mut builds =
                vec![("wave32", WaveSize::Wave32, Backend::Aco), ("wave64", WaveSize::Wave64, Backend::Aco)];
            if fs::read_to_string(&paths[0])?.lines().any(|line| line == ALSO_LLVM) {
                builds.push(("wave64-llvm", WaveSize::Wave64, Backend::Llvm));
            }
            for (suffix, wave, backend) in builds {
                let name = format!("{stem}-{suffix}");
                let case =
                    if is_c(&file) { kernel::compile(&paths[0], wave) } else { radv.compile(&paths, wave, backend) };
                let case = case.with_context(|| name.clone())?;
                let requests = case.requests(&Target::lavapipe()).with_context(|| name.clone())?;
                let texts = requests.iter().map(|request| request.to_json().into_bytes());
                files.extend(request_paths(&folder.join(format!("{name}.json")), sources.len()).into_iter().zip(texts));
                let originals = match case.original {
                    Original::Modules(modules) => modules.iter().map(|module| bytes_of(&module.words)).collect(),
                    Original::Results(results) => vec![results],
                };
                files.extend(sources.iter().map(|source| original_path(folder, source)).zip(originals));
                let arguments = case.stages.into_iter().map(|stage| stage.arguments).collect();
                index.insert(name, Entry { sources: sources.clone(), arguments });
            }
        }
        let lines = index
            .iter()
            .map(|(name, entry)| Ok(format!("{}: {}", serde_json::to_string(name)?, serde_json::to_string(entry)?)));
        files.insert(
            folder.join(INDEX),
            format!("{{\n{}\n}}\n", lines.collect::<Result<Vec<_>>>()?.join(",\n")).into_bytes(),
        );
        fs::create_dir_all(folder.join("originals"))?;
        for (path, bytes) in files {
            fs::write(&path, bytes).with_context(|| path.display().to_string())?;
        }
        Ok(Self { folder: folder.to_owned(), index })
    }
}

/// Where the requests of a case go, if one stage's would go to `path`.
pub fn request_paths(path: &Path, stages: usize) -> Vec<PathBuf> {
    let stage = |suffix| {
        let mut name = path.file_stem().unwrap_or_default().to_owned();
        name.push(suffix);
        path.with_file_name(name)
    };
    if stages == 1 { vec![path.to_owned()] } else { vec![stage("-vs.json"), stage("-ps.json")] }
}

fn is_c(source: &str) -> bool {
    Path::new(source).extension().is_some_and(|extension| extension == "c")
}

fn original_path(folder: &Path, source: &str) -> PathBuf {
    folder.join("originals").join(format!("{source}.{}", if is_c(source) { "results" } else { "spv" }))
}

fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| path.display().to_string())
}
