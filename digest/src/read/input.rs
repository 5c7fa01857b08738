//! What the user names: a file or a folder, holding any number of runs.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use super::anyps5::without_gz;
use super::{Content, Problem, ReadError, ReadOptions, read_file};
use crate::{Capture, SummaryLine, Warning};

/// One recording, and where it is from.
#[derive(Debug)]
pub struct Run {
    /// The file that holds it.
    pub path: PathBuf,
    /// What was recorded.
    pub capture: Capture,
}

/// The runs of a file or a folder.
#[derive(Debug, Default)]
pub struct Input {
    /// At least one, the oldest first.
    pub runs: Vec<Run>,
    /// The interval lines, in order; `None` if no summary or bench file was read.
    pub intervals: Option<Vec<SummaryLine>>,
    /// What could not be read.
    pub warnings: Vec<Warning>,
}

impl Input {
    /// Reads a trace, a summary file, a bench file, a frame log, or all that a folder has of them.
    pub fn read(path: &Path, options: &ReadOptions<'_>) -> Result<Self, ReadError> {
        let mut input = Self::default();
        if path.is_dir() {
            input.add_folder(path, options)?;
        } else {
            input.warnings = input.add(path, read_file(path, options)?);
            // In a folder, a bench file's intervals are in the summary file too.
            let of_bench = input.runs.first().map(|run| &run.capture.intervals).filter(|lines| !lines.is_empty());
            input.intervals = input.intervals.or_else(|| of_bench.cloned());
        }
        Ok(input)
    }

    /// Returns what was wrong with the file as a whole.
    fn add(&mut self, path: &Path, content: Content) -> Vec<Warning> {
        self.runs.extend(content.runs.into_iter().map(|capture| Run { path: path.to_owned(), capture }));
        let Some((intervals, warnings)) = content.summary_file else { return Vec::new() };
        self.intervals.get_or_insert_default().extend(intervals);
        warnings
    }

    fn add_folder(&mut self, folder: &Path, options: &ReadOptions<'_>) -> Result<(), ReadError> {
        let entries = fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut files: Vec<PathBuf> = entries.map_err(|error| ReadError::at(folder)(error.into()))?;
        files.retain(|file| {
            file.is_file() && !file.file_name().unwrap_or_default().as_encoded_bytes().starts_with(b".")
        });
        files.sort_by_cached_key(|file| (file.metadata().and_then(|data| data.modified()).ok(), file.clone()));
        let mut first_error = None;
        for path in files {
            let warnings = match read_file(&path, options) {
                Ok(content) => self.add(&path, content),
                Err(error) => {
                    let warning = Warning::Skipped(error.problem.to_string());
                    first_error = first_error.or(Some(error).filter(|e| !matches!(e.problem, Problem::Unrecognized)));
                    vec![warning]
                }
            };
            self.warnings.extend(warnings.into_iter().map(|warning| warning.in_file(&path)));
        }
        self.keep_each_run_once();
        self.set_cut_traces_aside();
        self.set_hitches_aside();
        match self.runs.is_empty() {
            true => Err(first_error.unwrap_or_else(|| ReadError::at(folder)(Problem::NoRuns))),
            false => Ok(()),
        }
    }

    /// A run's line, its trace and a shrunk copy are one run. Lines keep their order, which copying files does not.
    fn keep_each_run_once(&mut self) {
        let key = |run: &Run| {
            let line = run.capture.summary.as_ref().or(run.capture.intervals.last()).map(|line| &line.fields)?;
            let end = line.interval_end_s.map_or(line.window.ms.to_bits(), f64::to_bits);
            Some((line.identity.commit.clone(), line.window.first_present, line.presents, end, line.trace.clone()))
        };
        let lines = self.runs.iter().filter(|run| run.capture.is_summary_only());
        let places: HashMap<_, usize> = lines.filter_map(key).zip(0..).collect();
        self.runs.sort_by_cached_key(|run| {
            let place = key(run).and_then(|key| places.get(&key).copied()).unwrap_or(usize::MAX);
            (place, run.capture.is_summary_only(), run.capture.is_size_limited && place != usize::MAX)
        });
        let mut seen = HashSet::new();
        self.runs.retain(|run| key(run).is_none_or(|key| seen.insert(key)));
    }

    /// A trace that was cut off cannot be matched to its line by its frames, and would count as a run, or a build, more.
    fn set_cut_traces_aside(&mut self) {
        let lines = self.runs.iter().filter(|run| run.capture.is_summary_only()).flat_map(|run| &run.capture.summary);
        let named: HashSet<_> = lines.map(|line| without_gz(&line.fields.trace).to_owned()).collect();
        self.runs.retain(|Run { path, capture }| {
            let file = path.file_name().unwrap_or_default().to_string_lossy();
            // Frametrace's traces say which build they are of, and a killed run has no line.
            let is_twin = capture.is_cut_off() && capture.identity().is_none() && named.contains(without_gz(&file));
            self.warnings.extend(is_twin.then(|| Warning::CutTraceSetAside.in_file(path)));
            !is_twin
        });
    }

    /// A hitch file is a run's worst seconds, and no sample of the build.
    fn set_hitches_aside(&mut self) {
        let is_hitch = |run: &Run| run.capture.window_spec().is_some_and(|spec| spec.starts_with("hitch"));
        let hitches = self.runs.iter().filter(|run| is_hitch(run)).count();
        if (1..self.runs.len()).contains(&hitches) {
            self.runs.retain(|run| !is_hitch(run));
            self.warnings.push(Warning::HitchesSetAside(hitches));
        }
    }
}
