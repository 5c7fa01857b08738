//! `trace-record`: runs a program under Frametrace's Vulkan layer, installs and checks the layer, or compiles
//! saved pipelines again.

mod doctor;
mod dumping;
mod install;
mod isolated;
mod layer;
mod record;
mod replay;
mod sys;

use std::process::ExitCode;

use clap::{CommandFactory as _, Parser, Subcommand};
use clap_complete::CompleteEnv;

/// Records the frames and GPU time of any Vulkan program.
#[derive(Parser)]
#[command(
    version,
    args_conflicts_with_subcommands = true,
    subcommand_negates_reqs = true,
    arg_required_else_help = true
)]
struct Arguments {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    run: record::Options,
}

#[derive(Subcommand)]
enum Action {
    /// Install the layer for this user, so that FRAMETRACE=1 is enough to record a program
    Install(sys::layer::Scope),
    /// Remove all that `install` wrote
    Uninstall(sys::layer::Scope),
    /// Say why a run would leave no trace, and what each GPU can time
    Doctor(doctor::Options),
    /// Time the compiling of the pipelines that --dump-pipelines saved, or compare two folders of them
    Replay(replay::Options),
    #[command(name = doctor::PROBE, hide = true)]
    Probe,
    #[command(name = replay::WORKER, hide = true)]
    Worker { folder: std::path::PathBuf },
}

/// One of our own variables. An empty one counts as unset.
fn variable(name: &str) -> Option<std::ffi::OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

/// Prints one line of our own. The program's output is on the same streams, and either may have been closed.
fn say(line: impl std::fmt::Display) {
    use std::io::Write as _;
    let _ = writeln!(std::io::stderr(), "trace-record: {line}");
}

/// Prints a command's answer. A reader that has seen enough is no error.
fn answer(text: &str) -> anyhow::Result<()> {
    use std::io::Write as _;
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => anyhow::bail!("cannot print: {error}"),
        _ => Ok(()),
    }
}

fn main() -> ExitCode {
    CompleteEnv::with_factory(Arguments::command).var("FRAMETRACE_COMPLETE").complete();
    let arguments = Arguments::parse();
    let outcome = match arguments.action {
        Some(Action::Install(scope)) => install::install(scope).map(|()| ExitCode::SUCCESS),
        Some(Action::Uninstall(scope)) => install::uninstall(scope).map(|()| ExitCode::SUCCESS),
        Some(Action::Doctor(options)) => doctor::run(&options),
        Some(Action::Replay(options)) => replay::run(&options),
        Some(Action::Probe) => doctor::probe().map(|()| ExitCode::SUCCESS),
        Some(Action::Worker { folder }) => replay::serve(&folder).map(|()| ExitCode::SUCCESS),
        None => record::run(&arguments.run),
    };
    outcome.unwrap_or_else(|error| {
        say(format_args!("{error:#}"));
        ExitCode::from(2)
    })
}
