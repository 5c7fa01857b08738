//! The `trace-digest` command.

mod command;

use std::io::{self, ErrorKind, Write as _};
use std::process::ExitCode;

use clap::{CommandFactory as _, Parser as _};
use clap_complete::CompleteEnv;
use trace_digest::report;

use crate::command::{Arguments, Failure};

/// The status for bad input, which clap also uses for bad usage.
const BAD_INPUT: u8 = 2;

fn main() -> ExitCode {
    CompleteEnv::with_factory(Arguments::command).var("FRAMETRACE_COMPLETE").complete();
    match Arguments::parse_from(command::words()).run() {
        Ok(status) => status,
        // Whoever reads the report, such as `head`, has seen enough.
        Err(Failure::Write(error)) if error.kind() == ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        Err(failure) => {
            // The status says it too.
            writeln!(io::stderr(), "trace-digest: {}", report::printable(&failure.to_string())).ok();
            ExitCode::from(BAD_INPUT)
        }
    }
}
