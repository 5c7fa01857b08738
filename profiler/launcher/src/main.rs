//! `trace-record`: runs a program under Frametrace's Vulkan layer, or installs the layer.

mod child;
mod install;
mod layer;
mod orphans;
mod record;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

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
    Install,
    /// Remove all that `install` wrote
    Uninstall,
}

/// Prints one line of our own. The program's output is on the same streams, and either may have been closed.
fn say(line: impl std::fmt::Display) {
    use std::io::Write as _;
    let _ = writeln!(std::io::stderr(), "trace-record: {line}");
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let outcome = match arguments.action {
        Some(Action::Install) => install::install().map(|()| ExitCode::SUCCESS),
        Some(Action::Uninstall) => install::uninstall().map(|()| ExitCode::SUCCESS),
        None => record::run(&arguments.run),
    };
    outcome.unwrap_or_else(|error| {
        say(format_args!("{error:#}"));
        ExitCode::from(2)
    })
}
