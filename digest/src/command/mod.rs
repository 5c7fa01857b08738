//! The command line, and what each form of it does.

mod progress;
mod shrink;

use std::io::{self, BufWriter, Write as _};
use std::path::{Path, PathBuf};

use anstream::{AutoStream, ColorChoice};
use clap::{Parser, Subcommand};
use trace_digest::report::{self, Format};
use trace_digest::{Answer, ChoiceError, DigestOptions, Input, ReadError, ReadOptions, ShrinkError, Stacks};

use self::progress::with_progress;

/// Says why a run was slow, or puts two builds side by side.
#[derive(Parser)]
#[command(
    version,
    args_conflicts_with_subcommands = true,
    subcommand_negates_reqs = true,
    disable_help_subcommand = true
)]
pub struct Arguments {
    #[command(subcommand)]
    task: Option<Task>,
    /// A trace, summary file, bench file or frame log, plain or gzip; or a folder of them
    #[arg(required = true)]
    input: Option<PathBuf>,
    /// A second input, to set beside the first
    change: Option<PathBuf>,
    /// Print JSON, with every figure
    #[arg(long, group = "format")]
    json: bool,
    /// Print Markdown for an issue or a pull request, with the summary lines
    #[arg(long, group = "format")]
    markdown: bool,
    /// Print CSV, one figure a row
    #[arg(long, group = "format")]
    csv: bool,
    /// How many slow frames and GPU batches to list
    #[arg(long, value_name = "N", default_value_t = DigestOptions::default().frames)]
    frames: usize,
    /// How many rows the other lists have
    #[arg(long, value_name = "N", default_value_t = DigestOptions::default().top)]
    top: usize,
    /// List only the threads of this name; may be repeated
    #[arg(long, value_name = "NAME")]
    thread: Vec<String>,
    /// Which build of an input that holds several, by commit or number; twice to compare two
    #[arg(long)]
    build: Vec<String>,
    /// Which stream of a frame log, by number, process, process id or swapchain [default: the longest]
    #[arg(long)]
    stream: Option<String>,
    /// Sampled stacks in collapsed form, to report beside the trace
    #[arg(long, value_name = "FILE")]
    stacks: Option<PathBuf>,
    #[command(flatten)]
    trace: TraceArguments,
}

/// How to read a trace.
#[derive(clap::Args)]
struct TraceArguments {
    /// The event whose starts divide a trace into frames [default: present]
    #[arg(long, value_name = "NAME")]
    frame_marker: Option<String>,
    /// The summary file of an AnyPS5 trace [default: aps5-summary.jsonl beside it]
    #[arg(long, value_name = "FILE")]
    summary: Option<PathBuf>,
}

#[derive(Subcommand)]
enum Task {
    /// Make a trace fit a size by folding its shortest spans, or make a cut-off one whole
    Shrink(shrink::Arguments),
}

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error(transparent)]
    Choice(#[from] ChoiceError),
    #[error("cannot write the report: {0}")]
    Write(#[from] io::Error),
    #[error("{}: {}", .0.display(), .1)]
    Shrink(PathBuf, ShrinkError),
    #[error("{}: this is the input, which is never overwritten", .0.display())]
    OutputIsInput(PathBuf),
    #[error("{}: cannot write the file: {}", .0.display(), .1)]
    Save(PathBuf, io::Error),
}

impl TraceArguments {
    fn options(&self) -> ReadOptions<'static> {
        ReadOptions { frame_marker: self.frame_marker.clone(), summary: self.summary.clone(), ..ReadOptions::default() }
    }
}

impl Arguments {
    pub fn run(&self) -> Result<(), Failure> {
        match (&self.task, &self.input) {
            (Some(Task::Shrink(arguments)), _) => arguments.run(),
            (None, Some(input)) => self.report(input),
            (None, None) => unreachable!("clap requires one of them"),
        }
    }

    fn report(&self, input: &Path) -> Result<(), Failure> {
        let stacks = self.stacks.as_deref().map(Stacks::read).transpose()?;
        let options = DigestOptions { frames: self.frames, top: self.top, threads: self.thread.clone(), stacks };
        let read = |path: &Path| {
            let options = ReadOptions { stream: self.stream.clone(), ..self.trace.options() };
            with_progress(|progress| Input::read(path, &ReadOptions { progress, ..options }))
        };
        let input = read(input)?;
        let answer = match &self.change {
            Some(change) => Answer::of_two([&input, &read(change)?], &self.build, &options)?,
            None => Answer::of_one(&input, &self.build, &options)?,
        };

        let stdout = io::stdout().lock();
        let colour = AutoStream::choice(&stdout) != ColorChoice::Never;
        let asked = [(self.json, Format::Json), (self.markdown, Format::Markdown), (self.csv, Format::Csv)];
        let format = asked.into_iter().find_map(|(is_asked, format)| is_asked.then_some(format));
        // This turns escape codes on in Windows' console.
        let mut out = BufWriter::new(AutoStream::always(stdout));
        report::write(&mut out, &answer, format.unwrap_or(Format::Text { colour }), self.top)?;
        Ok(out.flush()?)
    }
}
