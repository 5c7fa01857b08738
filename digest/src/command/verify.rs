//! `trace-digest verify`.

use std::io::{self, ErrorKind, Write as _};
use std::path::PathBuf;
use std::process::ExitCode;

pub use trace_digest::verify::VerifyError as Error;
use trace_digest::verify::verify;
use trace_digest::{ReadOptions, Stacks};

use super::{Failure, TraceArguments, with_progress};

#[derive(clap::Args)]
pub struct Arguments {
    /// A file with the report as it was printed, alone or within a pull request's description
    report: PathBuf,
    /// Its traces, summary files or frame logs, or folders of them, under any names and in any order
    #[arg(required = true)]
    traces: Vec<PathBuf>,
    /// The stream of a frame log that the report was made with
    #[arg(long)]
    stream: Option<String>,
    /// The sampled stacks that the report was made with
    #[arg(long, value_name = "FILE")]
    stacks: Option<PathBuf>,
    #[command(flatten)]
    trace: TraceArguments,
}

impl Arguments {
    pub fn run(&self) -> Result<ExitCode, Failure> {
        let stacks = self.stacks.as_deref().map(Stacks::read).transpose()?;
        let options = ReadOptions { stream: self.stream.clone(), ..self.trace.options() };
        let outcome = with_progress(|progress| {
            verify(&self.report, &self.traces, &ReadOptions { progress, ..options }, stacks.as_ref())
        })?;
        match write!(io::stdout().lock(), "{outcome}") {
            // A reader that has seen enough does not make a wrong report pass.
            Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
            _ => Ok(ExitCode::from(u8::from(!outcome.passes()))),
        }
    }
}
