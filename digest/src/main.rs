//! The `trace-digest` command.

use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use trace_digest::{Capture, Comparison, Digest, ReadError, report};

/// The status for bad input, which clap also uses for bad usage.
const BAD_INPUT: u8 = 2;

/// Reports a trace's frame times, GPU busy and largest phases, or puts two traces side by side.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// A trace from Frametrace or AnyPS5, or any Chrome trace-event file; plain or gzip
    input: PathBuf,
    /// A second trace, to compare with the first
    change: Option<PathBuf>,
    /// Print JSON, with every phase
    #[arg(long)]
    json: bool,
}

#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error("cannot write the report: {0}")]
    Write(#[from] io::Error),
}

fn main() -> ExitCode {
    match run(&Arguments::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        // Whoever reads the report, such as `head`, has seen enough.
        Err(Failure::Write(error)) if error.kind() == ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        Err(failure) => {
            eprintln!("trace-digest: {}", report::printable(&failure.to_string()));
            ExitCode::from(BAD_INPUT)
        }
    }
}

fn run(arguments: &Arguments) -> Result<(), Failure> {
    let mut out = BufWriter::new(io::stdout().lock());
    let (label, input) = (arguments.input.to_string_lossy(), Capture::read(&arguments.input)?);
    if let Some(path) = &arguments.change {
        let (change_label, change) = (path.to_string_lossy(), Capture::read(path)?);
        let comparison = Comparison::of(&input, &change);
        if arguments.json {
            report::write_json(&mut out, &comparison)?;
        } else {
            let sides = [(&*label, input.identity()), (&*change_label, change.identity())];
            report::write_comparison(&mut out, sides, &comparison)?;
        }
    } else if arguments.json {
        report::write_json(&mut out, &Digest::of(&input))?;
    } else {
        report::write_digest(&mut out, &label, input.identity(), &Digest::of(&input))?;
    }
    Ok(out.flush()?)
}
