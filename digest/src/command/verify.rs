//! A subcommand.

use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Arguments {}

#[derive(Debug, thiserror::Error)]
pub enum Error {}

impl Arguments {
    pub fn run(&self) -> Result<ExitCode, super::Failure> {
        Ok(ExitCode::SUCCESS)
    }
}
