//! How an answer is printed, and what exit status it gives.

use std::io::{self, BufWriter, ErrorKind, IsTerminal as _, Write as _};
use std::process::ExitCode;

use anstream::{AutoStream, ColorChoice};
use trace_digest::report::{self, Format};
use trace_digest::{Answer, CompareOptions, DigestOptions, Finding};

use super::Failure;

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// Print JSON, with every figure
    #[arg(long, group = "format")]
    json: bool,
    /// Print Markdown for an issue or a pull request, with the summary lines [default for two builds]
    #[arg(long, group = "format")]
    markdown: bool,
    /// Print plain text for a terminal [default for one run]
    #[arg(long, group = "format")]
    text: bool,
    /// Print CSV, one figure a row
    #[arg(long, group = "format")]
    csv: bool,
    /// How many rows the lists have
    #[arg(long, value_name = "N", default_value_t = DigestOptions::default().top)]
    pub top: usize,
    /// Call two builds unchanged once a difference above this is ruled out
    #[arg(long, value_name = "PCT", value_parser = percentage, default_value_t = CompareOptions::default().margin_pct)]
    margin: f64,
    /// Exit with 1 if a time or memory was shown to get worse
    #[arg(long)]
    fail_on_regression: bool,
    /// Let a regression of up to this size pass
    #[arg(long, value_name = "PCT", value_parser = percentage, default_value_t = 0.0, requires = "fail_on_regression")]
    threshold: f64,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot write the report: {0}")]
    Write(#[from] io::Error),
    #[error("{0} needs two builds to compare")]
    NeedsComparison(&'static str),
}

fn percentage(text: &str) -> Result<f64, &'static str> {
    let pct = text.trim_end_matches('%').parse().ok().filter(|pct: &f64| pct.is_finite() && *pct >= 0.0);
    pct.ok_or("expected a percentage from 0 up, such as 2.5")
}

impl Arguments {
    pub fn compare_options(&self) -> CompareOptions {
        CompareOptions { margin_pct: self.margin, ..CompareOptions::default() }
    }

    pub fn deliver(&self, answer: &Answer) -> Result<ExitCode, Failure> {
        let has_failed = match &answer.finding {
            Finding::Comparison(it) => self.fail_on_regression && it.has_regression_above(self.threshold),
            Finding::Digest(_) if self.fail_on_regression => Err(Error::NeedsComparison("--fail-on-regression"))?,
            Finding::Digest(_) => false,
        };
        match self.print(answer) {
            // Whoever reads the report, such as `head`, may have seen enough.
            Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(Error::Write(error).into()),
            _ => Ok(ExitCode::from(u8::from(has_failed))),
        }
    }

    fn print(&self, answer: &Answer) -> io::Result<()> {
        let stdout = io::stdout().lock();
        let colour = AutoStream::choice(&stdout) != ColorChoice::Never;
        let is_comparison = matches!(answer.finding, Finding::Comparison(_));
        let asked = [
            (self.json, Format::Json),
            (self.csv, Format::Csv),
            (self.markdown || (is_comparison && !self.text), Format::Markdown),
        ];
        let format = asked.into_iter().find_map(|(is_asked, format)| is_asked.then_some(format));
        let format = format.unwrap_or(Format::Text { colour });
        let is_on_screen = stdout.is_terminal() && io::stderr().is_terminal();
        // This turns escape codes on in Windows' console.
        let mut out = BufWriter::new(AutoStream::always(stdout));
        report::write(&mut out, answer, format, self.top)?;
        out.flush()?;
        // The summary lines and the runs have pushed the verdict off the screen.
        if is_comparison && is_on_screen && !(self.json || self.csv) {
            let mut screen = io::stderr().lock();
            writeln!(screen, "\n{:-^72}\n", " end of the report ")?;
            report::write_verdict(&mut screen, answer, colour)?;
        }
        Ok(())
    }
}
