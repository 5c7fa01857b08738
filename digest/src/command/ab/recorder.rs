//! Finds `trace-record`, and words its command line.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{Error, sys};

const NAME: &str = "trace-record";
const WINDOW_VARIABLES: [&str; 4] =
    ["FRAMETRACE_SECONDS", "FRAMETRACE_FRAMES", "APS5_TRACE_SECONDS", "APS5_TRACE_FRAMES"];

pub struct Recorder {
    program: PathBuf,
    /// The flag that chooses the window, with its value.
    window: Option<[String; 2]>,
}

impl Recorder {
    /// Tries the recorder on an empty command, since it alone knows which windows and variables are valid.
    pub fn checked(seconds: Option<&str>, frames: Option<&str>) -> Result<Self, Error> {
        let beside = env::current_exe().ok().and_then(|own| which::which(own.with_file_name(NAME)).ok());
        let program = beside.or_else(|| which::which(NAME).ok()).ok_or(Error::NoRecorder)?;
        let window = seconds.map(|value| ["--seconds", value]).or(frames.map(|value| ["--frames", value]));
        let recorder = Self { program, window: window.map(|words| words.map(str::to_owned)) };

        let scratch = tempfile::tempdir().map_err(Error::at(&env::temp_dir()))?;
        let trial = recorder.command("exit 0".as_ref(), scratch.path(), None).output();
        let trial = trial.map_err(Error::at(&recorder.program))?;
        if trial.status.success() {
            return Ok(recorder);
        }
        let reason = String::from_utf8_lossy(&trial.stderr).lines().next().map(str::to_owned);
        Err(Error::Refused(reason.unwrap_or_else(|| trial.status.to_string())))
    }

    /// As far as can be told: a command line may set a window of its own.
    pub fn has_window(&self) -> bool {
        let is_set = |name| env::var_os(name).is_some_and(|value| !value.is_empty());
        self.window.is_some() || WINDOW_VARIABLES.into_iter().any(is_set)
    }

    pub fn command(&self, line: &OsStr, folder: &Path, label: Option<&str>) -> Command {
        let mut command = Command::new(&self.program);
        command.args(self.window.iter().flatten()).arg("--dir").arg(folder);
        command.args(label.map(|label| format!("--build={label}"))).arg("--").arg(sys::SHELL);
        sys::add_line(&mut command, line);
        command
    }
}
