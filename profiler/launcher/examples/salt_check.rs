//! `salt_check DIR SALT...` compiles each saved pipeline once with each salt, in one process and with the driver's
//! caches left on, and prints the milliseconds. A repeated salt shows a cache hit, and a new one that the salt works.

use std::path::PathBuf;

use anyhow::{Context as _, Result};
use frametrace_pipelines::{Compiler, Dump, run_files};

fn main() -> Result<()> {
    let folder = PathBuf::from(std::env::args_os().nth(1).context("usage: salt_check DIR SALT...")?);
    let dump = Dump::read(&folder, &run_files(&folder)?)?;
    // SAFETY: the system's loader is trusted as any program trusts it.
    let entry = unsafe { ash::Entry::load() }?;
    for pipelines in dump.pipelines.chunk_by(|one, next| one.device == next.device) {
        let compiler = Compiler::new(&entry, &pipelines[0].device, None)?;
        for saved in pipelines {
            print!("{:<24.24} {:>7} words", saved.pipeline.label(), saved.pipeline.words());
            for salt in std::env::args().skip(2) {
                // SAFETY: the state is a saved pipeline's.
                let time = unsafe { compiler.compile(&folder, &saved.state, &salt) }?;
                print!("  {salt} {:8.3}", time.as_secs_f64() * 1e3);
            }
            println!();
        }
    }
    Ok(())
}
