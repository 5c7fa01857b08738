//! Runs one program under the layer, and says what it left.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use anyhow::{Context as _, Result};
use clap::builder::{NonEmptyStringValueParser, TypedValueParser as _};
use frametrace::settings::Settings;

use crate::dumping::Dumping;
use crate::layer::Unpacked;
use crate::say;
use crate::sys::orphans::Adopter;
use crate::sys::{self, child};

const SECONDS: &str = "FRAMETRACE_SECONDS";
const FRAMES: &str = "FRAMETRACE_FRAMES";
pub const DIR: &str = "FRAMETRACE_DIR";
pub const PIPELINES_DIR: &str = "FRAMETRACE_PIPELINES_DIR";
const MIN_WORDS: &str = "FRAMETRACE_PIPELINES_MIN_WORDS";

#[derive(clap::Args)]
pub struct Options {
    /// Record for LENGTH seconds, from START seconds after the first frame [default: from the first frame until exit]
    #[arg(long, value_name = "START:LENGTH", conflicts_with = "frames", allow_hyphen_values = true)]
    #[arg(value_parser = NonEmptyStringValueParser::new().map(OsString::from))]
    seconds: Option<OsString>,
    /// Record COUNT frames, from frame START
    #[arg(long, value_name = "START:COUNT", allow_hyphen_values = true)]
    #[arg(value_parser = NonEmptyStringValueParser::new().map(OsString::from))]
    frames: Option<OsString>,
    /// The folder for the trace and summary.jsonl [default: the current one]
    #[arg(long)]
    dir: Option<OsString>,
    /// The build's label [default: what the program declares, else a hash of its executable]
    #[arg(long, value_name = "LABEL")]
    build: Option<OsString>,
    /// Save compute and graphics pipelines, shaders included, for `replay`
    #[arg(long, value_name = "DIR")]
    dump_pipelines: Option<PathBuf>,
    /// Save only the pipelines with at least this many SPIR-V words
    #[arg(long, value_name = "WORDS", requires = "dump_pipelines", allow_hyphen_values = true)]
    #[arg(value_parser = NonEmptyStringValueParser::new().map(OsString::from))]
    min_words: Option<OsString>,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
}

impl Options {
    /// The program, with the flags as variables in place of the inherited ones.
    fn to_command(&self) -> Result<Command> {
        let (program, arguments) = self.command.split_first().context("no program was given")?;
        let mut command = child::command(program, arguments);
        command.env("FRAMETRACE", "1");
        if self.seconds.is_some() || self.frames.is_some() {
            command.env_remove(SECONDS).env_remove(FRAMES);
        }
        let flags = [
            (SECONDS, &self.seconds),
            (FRAMES, &self.frames),
            (DIR, &self.dir),
            ("FRAMETRACE_BUILD", &self.build),
            (MIN_WORDS, &self.min_words),
        ];
        command.envs(self.dump_pipelines.as_ref().map(|folder| (PIPELINES_DIR, folder)));
        command.envs(flags.into_iter().filter_map(|(name, value)| Some((name, value.as_ref()?))));
        Ok(command)
    }
}

/// A variable as the program will see it.
fn variable(command: &Command, name: &str) -> Option<OsString> {
    let changed = command.get_envs().find(|&(changed, _)| changed == name);
    changed.map_or_else(|| env::var_os(name), |(_, value)| value.map(OsString::from)).filter(|value| !value.is_empty())
}

pub fn run(options: &Options) -> Result<ExitCode> {
    let mut command = options.to_command()?;
    // The layer reads only our own spellings.
    Settings::parse(|name| variable(&command, name).filter(|_| name.starts_with("FRAMETRACE")))?;
    let folder = PathBuf::from(variable(&command, DIR).unwrap_or_else(|| ".".into()));

    let dump = variable(&command, PIPELINES_DIR).map(|folder| Dumping::start(folder.as_ref())).transpose()?;
    command.envs(dump.as_ref().map(|dump| (PIPELINES_DIR, &dump.folder)));

    let recording = match writable(&folder) {
        Ok(absolute) => {
            let layer = Unpacked::new()?;
            // Absolute, because start-up scripts change folder.
            layer.offer_to(command.env(DIR, absolute))?;
            Some((layer, traces_in(&folder)))
        }
        Err(error) => {
            say(format_args!("cannot write to {}: {error}; the program runs unrecorded", folder.display()));
            command.env("FRAMETRACE", "0");
            None
        }
    };

    let adopter = Adopter::new();
    let ended = child::run(&mut command);
    let orphans = adopter.release();
    let (program, status) = match ended {
        Ok(ended) => ended,
        Err(error) => {
            say(format_args!("cannot run {}: {error}", command.get_program().display()));
            // As shells do.
            return Ok(ExitCode::from(if error.kind() == ErrorKind::NotFound { 127 } else { 126 }));
        }
    };
    if let Some((layer, earlier)) = recording {
        let processes = Vec::from_iter(layer.users().chain([program]));
        let appeared = &traces_in(&folder) - &earlier;
        let (ours, others): (Vec<_>, Vec<_>) = appeared.iter().partition(|trace| is_written_by(trace, &processes));
        ours.iter().for_each(|trace| say(format_args!("wrote {}", trace.display())));
        if appeared.is_empty() {
            let so_far = if orphans.is_empty() { "" } else { " so far" };
            say(format_args!("no trace was written{so_far}: {}", likely_reason(&command)));
        } else if ours.is_empty() {
            // A child that links the recorder and uses no Vulkan is not on the layer's roll.
            others.iter().for_each(|trace| say(format_args!("{} is new, and may be another run's", trace.display())));
        }
        dump.iter().for_each(|dump| dump.report(&processes));
        if !orphans.is_empty() {
            say(format_args!("the program left processes running; any traces of theirs go to {}", folder.display()));
            layer.keep_for(&orphans);
        }
    }
    Ok(child::end_like(status))
}

/// Creates the folder, tries it, and gives its absolute path.
pub fn writable(folder: &Path) -> io::Result<PathBuf> {
    fs::create_dir_all(folder)?;
    tempfile::tempfile_in(folder)?;
    std::path::absolute(folder)
}

fn traces_in(folder: &Path) -> BTreeSet<PathBuf> {
    let is_trace = |name: &str| name.starts_with("trace-") && name.ends_with(".json.gz");
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter(|entry| is_trace(&entry.file_name().to_string_lossy())).map(|entry| entry.path()).collect()
}

/// Names end in `-<pid>`, and then perhaps in `-hitch-<frame>` or in a number that makes them unique.
fn is_written_by(trace: &Path, processes: &[u32]) -> bool {
    let name = trace.file_name().unwrap_or_default().to_string_lossy();
    let parts = Vec::from_iter(name.trim_end_matches(".json.gz").rsplit('-'));
    let is_ours = |id: &str| id.parse().is_ok_and(|id| processes.contains(&id));
    match parts[..] {
        [_, "hitch", id, ..] | [_, _, "hitch", id, ..] if is_ours(id) => true,
        [last, before, ..] => is_ours(last) || is_ours(before),
        _ => false,
    }
}

fn likely_reason(command: &Command) -> String {
    let conditions = [
        ("FRAMETRACE_TRIGGER_FILE", "the trigger file did not appear in time"),
        (SECONDS, "the program ended before the window opened"),
        (FRAMES, "the program ended before the window opened"),
        ("FRAMETRACE_HITCH_MS", "no frame was that slow"),
        ("FRAMETRACE_SUMMARY_EVERY", "only summary lines were asked for"),
    ];
    let if_set = |(name, reason)| Some(format!("{reason} ({name}={}), or ", variable(command, name)?.display()));
    let unmatched = if_set(("FRAMETRACE_PROCESS", "no process had that name"));
    let unmet = String::from_iter(unmatched.into_iter().chain(conditions.into_iter().find_map(if_set)));
    let sources = ["FRAMETRACE_FRAME_LABEL", "FRAMETRACE_FRAME_SUBMITS"];
    let by_setting = |name| Some(format!("{name}={} ended no frame", variable(command, name)?.display()));
    let no_frames = sources.into_iter().find_map(by_setting).unwrap_or_else(|| {
        format!("the program presented no Vulkan frames (without a window, set {})", sources.join(" or "))
    });
    let unreached = sys::layer::why_refused().map_or_else(
        || format!("the program ran where the layer cannot follow ({})", sys::layer::OUT_OF_REACH),
        str::to_owned,
    );
    format!("{unmet}{no_frames}, or {unreached}; `trace-record doctor` looks further")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_trace_is_put_down_to_what_ends_frames() {
        let mut command = Command::new("game");
        assert!(likely_reason(&command).contains("without a window, set FRAMETRACE_FRAME_LABEL or"));
        let reason = likely_reason(command.env("FRAMETRACE_FRAME_LABEL", "frmae"));
        assert!(reason.starts_with("FRAMETRACE_FRAME_LABEL=frmae ended no frame"), "{reason}");
        assert!(likely_reason(command.env("FRAMETRACE_PROCESS", "gmae")).starts_with("no process had that name"));
    }
}
