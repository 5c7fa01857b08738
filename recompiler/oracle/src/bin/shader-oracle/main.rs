//! `shader-oracle`: does a recompiled shader do what its original does?

mod bench;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::{Args, Parser, Subcommand};
use rdna_recompiler::request::WaveSize;
use shader_oracle::radv::{self, Backend, Radv};
use shader_oracle::worker::{self, Input, Job, Report};
use shader_oracle::{Corpus, Verdict, random};

/// Compiles GLSL with RADV, recompiles the machine code, runs both on the same seeded resources, and compares.
///
/// Exits with 0 if they agree, 1 if they differ, and 2 if it cannot tell.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// A .comp file, or a .vert and a .frag file
    #[arg(required = true, num_args = 1..=2)]
    shaders: Vec<PathBuf>,
    /// The lanes in a wave
    #[arg(long, default_value = "64", value_parser = ["32", "64"])]
    wave: String,
    /// Saves the request; a pair is saved as FILE-vs.json and FILE-ps.json
    #[arg(long, value_name = "FILE.json")]
    save: Option<PathBuf>,
    /// RADV's compiler
    #[arg(long, value_enum, default_value_t)]
    backend: Backend,
    #[command(flatten)]
    checking: Checking,
}

#[derive(Args, Default)]
struct Checking {
    /// The seed of buffers, images and push constants, and of the first random program
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Runs each wave on one subgroup even where its lanes are independent
    #[arg(long)]
    whole_waves: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Checks the saved cases of a folder, such as samples/shaders
    Corpus {
        folder: PathBuf,
        /// Checks only the cases whose names hold one of these
        names: Vec<String>,
        #[command(flatten)]
        checking: Checking,
    },
    /// Checks seeded random programs with divergent control flow
    Random {
        /// How many; even seeds are wave64 and odd ones wave32
        #[arg(long, default_value_t = 1000)]
        count: u64,
        /// Writes the programs here, instead of a temporary folder
        #[arg(long, value_name = "FOLDER")]
        keep: Option<PathBuf>,
        #[command(flatten)]
        checking: Checking,
    },
    /// Measures the recompiler on a folder's saved cases
    #[command(hide = true)]
    Bench {
        folder: PathBuf,
        /// How many random programs to check as well, which needs glslang and RADV
        #[arg(long, default_value_t = 0)]
        random: u64,
    },
    /// Compiles a folder's sources again, and saves their requests
    Rebuild { folder: PathBuf },
}

fn main() -> ExitCode {
    let result = match std::env::args_os().nth(1) {
        Some(first) if first == radv::SERVE => radv::serve().map(|()| 0),
        Some(first) if first == worker::SERVE => worker::serve().map(|()| 0),
        _ => run(Arguments::parse()),
    };
    ExitCode::from(result.unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        2
    }))
}

fn run(arguments: Arguments) -> Result<u8> {
    let program = std::env::current_exe()?;
    match arguments.command {
        None => {
            let wave = if arguments.wave == "32" { WaveSize::Wave32 } else { WaveSize::Wave64 };
            let name =
                arguments.shaders.iter().map(|path| path.display().to_string()).collect::<Vec<_>>().join(" and ");
            let job = arguments.checking.job(Input::Sources(arguments.shaders, wave, arguments.backend));
            let reports =
                worker::run(&program, &[Job { save: arguments.save, ..job }], 1, |_, report| print(&name, report));
            Ok(status(&reports))
        }
        Some(Command::Corpus { folder, names, checking }) => {
            let corpus = Corpus::open(&folder)?;
            let wanted = |case: &&str| names.is_empty() || names.iter().any(|name| case.contains(name));
            let cases = corpus.cases().map(|(case, _)| case).filter(wanted);
            let jobs = cases.map(|case| (case.to_owned(), checking.job(Input::Saved(folder.clone(), case.to_owned()))));
            Ok(status(&check_all(&program, jobs.collect())?))
        }
        Some(Command::Random { count, keep, checking }) => Ok(status(&check_random(&program, count, keep, &checking)?)),
        Some(Command::Bench { folder, random }) => bench::run(&program, &folder, random),
        Some(Command::Rebuild { folder }) => {
            println!("saved {} cases", Corpus::build(&folder, &Radv::find(&program)?)?.cases().count());
            Ok(0)
        }
    }
}

impl Checking {
    fn job(&self, input: Input) -> Job {
        Job { seed: self.seed, whole_waves: self.whole_waves, ..Job::new(input) }
    }
}

/// Checks the programs of `count` seeds, from that of `checking` on.
fn check_random(program: &Path, count: u64, keep: Option<PathBuf>, checking: &Checking) -> Result<Vec<Report>> {
    ensure!(count <= 100_000, "at most 100,000 programs are checked at once");
    let temporary = tempfile::tempdir()?;
    let folder = keep.unwrap_or_else(|| temporary.path().to_owned());
    std::fs::create_dir_all(&folder)?;
    let job = |seed: u64| {
        let (name, wave) = (format!("random-{seed}.comp"), [WaveSize::Wave64, WaveSize::Wave32][seed as usize % 2]);
        std::fs::write(folder.join(&name), random::program(seed))?;
        let job = Job { seed, ..checking.job(Input::Sources(vec![folder.join(&name)], wave, Backend::Aco)) };
        Ok((format!("{name} --wave {} --seed {seed}", wave.lanes()), job))
    };
    check_all(program, (0..count).map(|index| job(checking.seed.wrapping_add(index))).collect::<Result<_>>()?)
}

/// Does named jobs on every core, and prints those that do not agree and a count of those that do.
fn check_all(program: &Path, jobs: Vec<(String, Job)>) -> Result<Vec<Report>> {
    ensure!(!jobs.is_empty(), "there is nothing to check");
    let (names, jobs): (Vec<_>, Vec<_>) = jobs.into_iter().unzip();
    let reports = worker::run(program, &jobs, std::thread::available_parallelism()?.get().min(8), |index, report| {
        if !agrees(report) {
            print(&names[index], report);
        }
    });
    println!("{} of {} agree", reports.iter().filter(|report| agrees(report)).count(), reports.len());
    Ok(reports)
}

fn agrees(report: &Report) -> bool {
    matches!(report.verdict, Verdict::Agrees(_))
}

fn print(name: &str, report: &Report) {
    let (word, detail) = match &report.verdict {
        Verdict::Agrees(detail) => ("agrees", detail),
        Verdict::Differs(detail) => ("differs", detail),
        Verdict::Unknown(detail) => ("cannot tell", detail),
    };
    println!("{name}: {word}:{}{detail}", if detail.starts_with('\n') { "" } else { " " });
}

fn status(reports: &[Report]) -> u8 {
    let differs = reports.iter().any(|report| matches!(report.verdict, Verdict::Differs(_)));
    if differs { 1 } else { 2 * u8::from(!reports.iter().all(agrees)) }
}
