//! `trace-digest shrink`.

use std::fs;
use std::io::{self, Write as _};
use std::path::{Path, PathBuf};

use trace_digest::report::printable;
use trace_digest::{Capture, ReadOptions, shrink};

use super::{Failure, TraceArguments, with_progress};

#[derive(clap::Args)]
pub struct Arguments {
    /// A trace, whole or cut off
    input: PathBuf,
    /// The gzip trace to write, such as small.json.gz
    #[arg(short, long)]
    output: PathBuf,
    /// The most that it may take, in millions of bytes. The default is GitHub's limit
    #[arg(long, value_name = "MB", default_value_t = 25.0, value_parser = positive)]
    max_mb: f64,
    #[command(flatten)]
    trace: TraceArguments,
}

fn positive(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|&mb: &f64| mb > 0.0 && mb.is_finite()).ok_or("it must be a number above 0")
}

impl Arguments {
    pub fn run(&self) -> Result<(), Failure> {
        let failed = |error| Failure::Save(self.output.clone(), error);
        let folder = self.output.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let options = ReadOptions { keeps_details: true, ..self.trace.options() };
        let capture = with_progress(|progress| Capture::read_with(&self.input, &ReadOptions { progress, ..options }))?;
        // Only once the folders exist does the output's path say which file it is.
        fs::create_dir_all(folder).map_err(failed)?;
        if let Ok(output) = fs::canonicalize(&self.output) {
            if [Some(&self.input), self.trace.summary.as_ref()]
                .iter()
                .flatten()
                .any(|input| fs::canonicalize(input).is_ok_and(|input| input == output))
            {
                return Err(Failure::OutputIsInput(self.output.clone()));
            }
            if !output.is_file() {
                return Err(failed(io::Error::other("it is a folder or a device")));
            }
        }
        let shrunk =
            shrink(&capture, (self.max_mb * 1e6) as u64).map_err(|error| Failure::Shrink(self.input.clone(), error))?;
        save(folder, &self.output, &shrunk.bytes).map_err(failed)?;

        let mut out = io::stdout().lock();
        let (name, megabytes) = (printable(&self.output.to_string_lossy()), shrunk.bytes.len() as f64 / 1e6);
        writeln!(
            out,
            "{name}: {megabytes:.2} MB; {} slices kept, {} folded",
            shrunk.slices_kept, shrunk.slices_folded
        )?;
        for warning in &capture.warnings {
            writeln!(out, "warning: in the input, {}", printable(&warning.to_string()))?;
        }
        Ok(())
    }
}

/// Through a new file, so that a failure leaves the old output whole, and a hard link to the input is not written to.
fn save(folder: &Path, path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
    file.write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}
