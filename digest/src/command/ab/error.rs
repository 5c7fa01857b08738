//! Why a series could not start, or could not go on.

use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::time::Duration;

use trace_digest::ReadError;

use super::schedule::Turn;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "ab needs trace-record, which is neither beside trace-digest nor on PATH; install it with `cargo install --path profiler/launcher` in Frametrace's source folder"
    )]
    NoRecorder,
    #[error("the recorder cannot start: {0}")]
    Refused(String),
    #[error("{} holds runs already, which are never overwritten or mixed with new ones; choose another --dir", .0.display())]
    EarlierSeries(PathBuf),
    #[error("another series is running in {}; choose another --dir", .0.display())]
    FolderInUse(PathBuf),
    #[error("{}: {}", .0.display(), .1)]
    File(PathBuf, io::Error),
    #[error("cannot start or watch a process: {0}")]
    Process(io::Error),
    #[error("interrupted")]
    Interrupted,
    #[error("{turn} failed: {fault}; its output is in {}", log.display())]
    Run { turn: Turn, fault: Box<Fault>, log: PathBuf },
    #[error("--prepare failed before {turn}: {fault}; its output is in {}", log.display())]
    Prepare { turn: Turn, fault: Box<Fault>, log: PathBuf },
}

impl Error {
    pub(super) fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |error| Self::File(path.to_owned(), error)
    }

    /// The file with the output of the command that failed.
    pub(super) fn log(&self) -> Option<&Path> {
        match self {
            Self::Run { log, .. } | Self::Prepare { log, .. } => Some(log),
            _ => None,
        }
    }
}

/// What was wrong with one command.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("it crashed or gave up ({0})")]
    Status(ExitStatus),
    #[error("it was still running after the --timeout of {0:?}")]
    Timeout(Duration),
    #[error("it exited before the program that it started; make it wait for the program")]
    LeftProgramRunning,
    #[error("the program crashed or was killed before its window closed, though the command's status was 0")]
    DiedInWindow,
    #[error("it left no trace")]
    NoTrace,
    #[error("it recorded no whole frame outside a hitch")]
    NoFrames,
    #[error("several processes recorded frames ({0}); set FRAMETRACE=0 for all but the one to measure")]
    SeveralProcesses(String),
    #[error("it is another build ({now}) than this side's earlier runs ({before})")]
    BuildChanged { before: String, now: String },
    #[error(transparent)]
    Unreadable(ReadError),
}
