//! The output folder, and what its files say about the run.

use std::collections::BTreeMap;
use std::fs::{self, File, OpenOptions};
use std::io::{self, Read as _, Seek as _, SeekFrom, Write as _};
use std::path::{Path, PathBuf};

use frametrace_format::{Header, Identity, Summary};
use xxhash_rust::xxh3::Xxh3;

use super::pipelines::PipelineLog;
use super::trace_file::TraceFile;
use crate::engine::clock;
use crate::settings::Settings;
use crate::sys;
use crate::table::{Fact, FrameSource};

const MAX_NOTES: usize = 32;
const MAX_LABEL_CHARS_IN_FILE_NAME: usize = 64;

/// The variables that a summary shows. Summaries get posted in public, so paths stay out.
pub fn recorded_env() -> BTreeMap<String, String> {
    let is_shown = |name: &str| {
        let is_ours = name.starts_with("FRAMETRACE_")
            && !matches!(name, "FRAMETRACE_BUILD" | "FRAMETRACE_DIR" | "FRAMETRACE_PROCESS");
        is_ours || name.starts_with("APS5_")
    };
    let is_path =
        |name: &str, value: &str| name.ends_with("_DIR") || name.ends_with("_FILE") || value.contains(['/', '\\']);
    let variables = std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value)));
    let variables = variables.map(|(name, value)| (if cfg!(windows) { name.to_uppercase() } else { name }, value));
    let masked = variables.filter(|(name, _)| is_shown(name)).map(|(name, value)| {
        let value = value.to_string_lossy();
        let value = if is_path(&name, &value) { "<path>".into() } else { value.into_owned() };
        (name, value)
    });
    masked.collect()
}

pub struct Output {
    pub settings: Settings,
    pub source: FrameSource,
    /// The start of the run's first frame.
    pub first_frame_ns: Option<u64>,
    pub notes: Vec<String>,
    /// Whether any batch has been timed.
    pub gpu_timing_works: bool,
    pub pipelines: PipelineLog,
    identity: Identity,
    summary_bytes: u64,
    has_reported_summary_error: bool,
}

impl Output {
    pub fn new(settings: Settings, env: BTreeMap<String, String>) -> Self {
        let mut identity = Identity { env, commit: settings.build.clone().unwrap_or_default(), ..Identity::default() };
        sys::describe_machine(&mut identity);
        Self {
            settings,
            source: FrameSource::Presents,
            first_frame_ns: None,
            notes: Vec::new(),
            gpu_timing_works: false,
            pipelines: PipelineLog::default(),
            identity,
            summary_bytes: 0,
            has_reported_summary_error: false,
        }
    }

    pub fn learn(&mut self, fact: Fact, text: String) {
        let identity = &mut self.identity;
        match fact {
            Fact::Commit if self.settings.build.is_none() => identity.commit = text,
            Fact::Dirty => identity.dirty = text.parse().ok(),
            Fact::TitleId => identity.title_id = Some(text),
            Fact::Title => identity.title = Some(text),
            Fact::ContentVersion => identity.content_version = Some(text),
            Fact::Resolution => identity.resolution = text,
            Fact::Gpu => identity.gpu = text,
            Fact::Driver => identity.driver = text,
            Fact::Note if self.notes.len() < MAX_NOTES && !self.notes.contains(&text) => self.notes.push(text),
            Fact::Commit | Fact::Note | Fact::UntimedBatch => {}
        }
    }

    /// Seconds from the run's first frame, with three decimals.
    pub fn run_seconds(&self, at_ns: u64) -> Option<f64> {
        self.first_frame_ns.map(|first_ns| (at_ns.saturating_sub(first_ns) as f64 / 1e6).round() / 1e3)
    }

    pub fn check_clock(&mut self) {
        if clock::has_lost_trust() {
            let text =
                "The kernel stopped trusting the cycle counter, so times may be wrong. Set FRAMETRACE_CLOCK=system.";
            self.learn(Fact::Note, text.into());
        }
    }

    pub fn identity(&mut self) -> Identity {
        if self.identity.commit.is_empty() {
            self.identity.commit =
                sys::open_executable().and_then(executable_hash).unwrap_or_else(|_| "unknown".into());
        }
        self.identity.clone()
    }

    /// Creates the folder, and says whether it can be written to. If not, the user is told.
    pub fn prepare(&mut self) -> bool {
        // Hashing may take a while, which is better spent before the window opens.
        self.identity();
        let dir = &self.settings.dir;
        fs::create_dir_all(dir)
            .and_then(|()| sys::check_writable(dir))
            .inspect_err(|error| self.report_folder(error, "nothing is recorded"))
            .is_ok()
    }

    /// Starts `trace-<build>-<pid><suffix>.json.gz`. The window's has no suffix.
    pub fn create_trace(&mut self, suffix: Option<&str>, spec: &str, origin_ns: u64) -> Option<TraceFile> {
        let header = Header {
            frametrace: frametrace_format::VERSION,
            window: spec.into(),
            window_start_s: self.run_seconds(origin_ns),
            frame_source: self.source.label(&self.settings).into(),
            fold_below_ns: self.settings.fold_below_ns,
            ab_switch: self.settings.ab_switch.clone().filter(|_| suffix.is_none()),
            was_cut_off: false,
            identity: self.identity(),
        };
        let created = self.create_file("trace", suffix.unwrap_or_default());
        let trace = created.and_then(|(path, file)| TraceFile::new(path, &file, &header, origin_ns, &self.settings));
        trace.inspect_err(|error| self.report_folder(error, &format!("there is no trace of {spec:?}"))).ok()
    }

    /// Creates `<kind>-<build>-<pid><suffix>.json.gz`. Sandboxed runs repeat a pid, so a taken name gets a number.
    pub fn create_file(&mut self, kind: &str, suffix: &str) -> io::Result<(PathBuf, File)> {
        let is_safe = |letter: char| letter.is_ascii_alphanumeric() || "._-+".contains(letter);
        let label = self.identity().commit.replace(|letter| !is_safe(letter), "_");
        let stem =
            format!("{}{kind}-{label:.MAX_LABEL_CHARS_IN_FILE_NAME$}-{}{suffix}", self.prefix(), std::process::id());
        fs::create_dir_all(&self.settings.dir)?;
        let mut path = self.settings.dir.join(format!("{stem}.json.gz"));
        for number in 2u64.. {
            match File::create_new(&path) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                created => return Ok((path, created?)),
            }
            path.set_file_name(format!("{stem}-{number}.json.gz"));
        }
        Err(io::ErrorKind::AlreadyExists.into())
    }

    pub fn append_summary(&mut self, summary: &Summary) {
        let path = self.settings.dir.join(format!("{}summary.jsonl", self.prefix()));
        if let Err(error) = self.append_line(&path, summary)
            // Whatever kept the trace from being written has been reported.
            && !summary.trace_dropped
            && !std::mem::replace(&mut self.has_reported_summary_error, true)
        {
            sys::report(format_args!("cannot write {path:?}: {error}"));
        }
    }

    fn append_line(&mut self, path: &Path, summary: &Summary) -> io::Result<()> {
        check_ceiling(self.summary_bytes, self.settings.ceiling_bytes())?;
        let line = serde_json::to_string(summary)?;
        self.summary_bytes += line.len() as u64;
        append_whole_line(path, &line)
    }

    fn prefix(&self) -> &'static str {
        if self.settings.uses_anyps5_names { "aps5-" } else { "" }
    }

    fn report_folder(&self, error: &io::Error, loss: &str) {
        sys::report(format_args!(
            "cannot write to the folder {:?} (FRAMETRACE_DIR): {error}; {loss}",
            self.settings.dir
        ));
    }
}

/// Keeps a forgotten run from filling the disk.
pub fn check_ceiling(written_bytes: u64, ceiling_bytes: u64) -> io::Result<()> {
    if written_bytes < ceiling_bytes { Ok(()) } else { Err(io::Error::other("it is far past FRAMETRACE_MAX_MB")) }
}

/// Appends a whole line or nothing, whoever else is appending.
fn append_whole_line(path: &Path, line: &str) -> io::Result<()> {
    let mut file = &OpenOptions::new().read(true).append(true).create(true).open(path)?;
    sys::while_locked(file, || {
        let length = file.seek(SeekFrom::End(0))?;
        let mut last = [b'\n'];
        if length > 0 {
            file.seek(SeekFrom::End(-1))?;
            file.read_exact(&mut last)?;
        }
        let line = if last == [b'\n'] { format!("{line}\n") } else { format!("\n{line}\n") };
        // On Windows a handle that appends cannot shorten its file.
        let take_back = || OpenOptions::new().write(true).open(path)?.set_len(length);
        file.write_all(line.as_bytes()).inspect_err(|_| drop(take_back()))
    })
}

/// Twelve hex digits, like a short commit.
pub fn executable_hash(file: File) -> io::Result<String> {
    const HEAD_BYTES: usize = 4096;
    /// The type and the name of the ELF note, which the id follows.
    const BUILD_ID_NOTE: &[u8] = b"\x03\0\0\0GNU\0";

    let mut hasher = Xxh3::new();
    let mut head = Vec::new();
    (&file).take(HEAD_BYTES as u64).read_to_end(&mut head)?;
    hasher.update(&head);
    hasher.update(&file.metadata()?.len().to_le_bytes());
    // The linker's build id is a hash of the rest. Reading that can take seconds, in which a kill would leave no trace.
    let mut places = head.windows(BUILD_ID_NOTE.len()).take(HEAD_BYTES - 64);
    if !places.any(|bytes| bytes == BUILD_ID_NOTE) {
        io::copy(&mut io::BufReader::with_capacity(1 << 18, file), &mut hasher)?;
    }
    Ok(format!("{:012x}", hasher.digest() >> 16))
}
