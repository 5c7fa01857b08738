//! `shader-recompile`: compiles, disassembles and replays saved RDNA2 shader requests.

mod arguments;
mod compare;
mod disassemble;
mod files;
mod replay;
mod results;
mod text;
mod trace;

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory as _, Parser as _};
use clap_complete::CompleteEnv;

use arguments::{Arguments, Command};

fn main() -> ExitCode {
    CompleteEnv::with_factory(Arguments::command).var("FRAMETRACE_COMPLETE").complete();
    let arguments = Arguments::parse();
    let mut out = BufWriter::new(io::stdout().lock());
    let outcome = run(&arguments, &mut out);
    match outcome.and(out.flush().map_err(anyhow::Error::from)) {
        Ok(()) => ExitCode::SUCCESS,
        // Whoever reads the output has seen enough.
        Err(error)
            if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            text::complain(&format!("{error:#}"));
            ExitCode::from(2)
        }
    }
}

fn run(arguments: &Arguments, out: &mut impl Write) -> Result<()> {
    match (&arguments.command, &arguments.disassemble) {
        (Some(Command::Compare { base, change }), _) => compare::run(base, change, out),
        (Some(Command::Replay { folder, compiling }), _) => {
            replay::run(&files::requests_in(folder)?, compiling, None, out)
        }
        (None, Some(code)) => disassemble::run(code, arguments.wave, arguments.offsets, out),
        (None, None) => {
            replay::run(&files::named(&arguments.requests), &arguments.compiling, arguments.output.as_deref(), out)
        }
    }
}
