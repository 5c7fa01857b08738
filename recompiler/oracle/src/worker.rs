//! Checks run in other processes, so that a driver that crashes or hangs costs one verdict and no more.

use std::io::{BufRead as _, BufReader, Write as _};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Context as _, Result, bail};
use rdna_recompiler::request::WaveSize;
use serde::{Deserialize, Serialize};

use crate::check::Verdict;
use crate::corpus::{Corpus, request_paths};
use crate::radv::{Backend, Radv};
use crate::runner::Runner;

/// The argument that makes `shader-oracle` call [`serve`].
pub const SERVE: &str = "--serve-checks";
/// Marks an answer among whatever a driver or a layer prints.
const ANSWER: &str = "shader-oracle answers ";
const TIMEOUT: Duration = Duration::from_secs(300);
const TIMED_RUNS: u32 = 15;
/// The variables that narrow the loader's drivers to a list.
const DRIVER_LISTS: [&str; 2] = ["VK_ICD_FILENAMES", "VK_DRIVER_FILES"];
/// Starts the cause of a verdict that had no device to run on.
const NO_DEVICE: &str = "no device can run shaders";

/// Where a case comes from.
#[derive(Clone, Serialize, Deserialize)]
pub enum Input {
    /// GLSL files for RADV to compile.
    Sources(Vec<PathBuf>, WaveSize, Backend),
    /// A corpus's folder, and the name of a case in it.
    Saved(PathBuf, String),
}

/// One case to check.
#[derive(Clone, Serialize, Deserialize)]
pub struct Job {
    /// The case.
    pub input: Input,
    /// The seed of its resources.
    pub seed: u64,
    /// Whether to run each wave on one subgroup even where its lanes are independent.
    pub whole_waves: bool,
    /// Where to save its request.
    pub save: Option<PathBuf>,
    /// Whether to time it, if it agrees.
    pub time: bool,
}

impl Job {
    /// A plain check.
    pub fn new(input: Input) -> Self {
        Self { input, seed: 0, whole_waves: false, save: None, time: false }
    }
}

/// What came of a job.
#[derive(Clone, Serialize, Deserialize)]
pub struct Report {
    /// The verdict.
    pub verdict: Verdict,
    /// The GPU's time for the original and for the recompiled shader.
    pub times: Option<[Duration; 2]>,
}

impl Report {
    fn failed(error: &anyhow::Error) -> Self {
        Self { verdict: Verdict::Unknown(format!("{error:#}")), times: None }
    }
}

struct Worker {
    child: Child,
    answers: Receiver<String>,
}

impl Worker {
    /// Starts a worker without the variables in `unset`, and gives it its first job.
    fn start(program: &Path, unset: &[&str], job: &Job) -> Result<(Report, Self)> {
        let mut command = Command::new(program);
        // The first would make RADV offer a GPU that runs nothing.
        for name in ["RADV_FORCE_FAMILY"].iter().chain(unset) {
            command.env_remove(name);
        }
        let mut child = command.arg(SERVE).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let output = BufReader::new(child.stdout.take().context("no pipe")?);
        let (sender, answers) = mpsc::channel();
        std::thread::spawn(move || {
            for line in output.lines().map_while(Result::ok) {
                match line.split_once(ANSWER) {
                    Some((_, answer)) => drop(sender.send(answer.to_owned())),
                    None => eprintln!("{line}"),
                }
            }
        });
        let mut worker = Self { child, answers };
        Ok((worker.ask(job)?, worker))
    }

    /// A list of drivers that is meant for another program, or holds RADV alone, must not stop a check.
    fn start_with_a_device(program: &Path, job: &Job) -> Result<(Report, Self)> {
        let first = Self::start(program, &[], job)?;
        match (&first.0.verdict, DRIVER_LISTS.iter().find(|name| std::env::var_os(name).is_some())) {
            (Verdict::Unknown(cause), Some(name)) if cause.starts_with(NO_DEVICE) && !job.time => {
                eprintln!("note: {name} gives no device that can run shaders, so every installed driver is tried");
                Self::start(program, &DRIVER_LISTS, job)
            }
            _ => Ok(first),
        }
    }

    fn ask(&mut self, job: &Job) -> Result<Report> {
        let question = serde_json::to_string(job)?;
        // A worker that has died is told apart below, by its status.
        let _ = writeln!(self.child.stdin.as_mut().context("no pipe")?, "{question}");
        match self.answers.recv_timeout(TIMEOUT) {
            Ok(answer) => Ok(serde_json::from_str(&answer)?),
            Err(RecvTimeoutError::Timeout) => bail!("there is no result after {} s", TIMEOUT.as_secs()),
            Err(RecvTimeoutError::Disconnected) => {
                bail!("the process that runs the Vulkan driver crashed ({})", self.child.wait()?)
            }
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Does `jobs` in that many processes of `program`, which is `shader-oracle`. `done` hears of each as it ends.
pub fn run(program: &Path, jobs: &[Job], processes: usize, done: impl Fn(usize, &Report) + Sync) -> Vec<Report> {
    let next = AtomicUsize::new(0);
    let (sender, reports) = mpsc::channel();
    let work = || {
        let mut kept = None;
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(job) = jobs.get(index) else { break };
            let asked = match kept.take() {
                Some(mut worker) => Worker::ask(&mut worker, job).map(|report| (report, worker)),
                None => Worker::start_with_a_device(program, job),
            };
            let report = match asked {
                // Its device may be lost.
                Ok((report @ Report { verdict: Verdict::Unknown(_), .. }, _)) => report,
                Ok((report, worker)) => {
                    kept = Some(worker);
                    report
                }
                Err(error) => Report::failed(&error),
            };
            done(index, &report);
            let _ = sender.send((index, report));
        }
    };
    std::thread::scope(|scope| (0..processes.max(1)).for_each(|_| drop(scope.spawn(work))));
    let mut reports: Vec<_> = reports.try_iter().collect();
    reports.sort_by_key(|&(index, _)| index);
    reports.into_iter().map(|(_, report)| report).collect()
}

/// Does the jobs on standard input, one a line.
pub fn serve() -> Result<()> {
    let mut radv = None;
    for line in std::io::stdin().lines() {
        let report = answer(&serde_json::from_str(&line?)?, &mut radv).unwrap_or_else(|error| Report::failed(&error));
        println!("{ANSWER}{}", serde_json::to_string(&report)?);
    }
    Ok(())
}

fn answer(job: &Job, radv: &mut Option<Radv>) -> Result<Report> {
    let case = match &job.input {
        Input::Saved(folder, name) => Corpus::open(folder)?.case(name)?,
        Input::Sources(paths, wave, backend) => {
            let found = radv.take().map_or_else(|| Radv::find(&std::env::current_exe()?), Ok)?;
            radv.insert(found).compile(paths, *wave, *backend)?
        }
    };
    let mut runner = Runner::new().context(NO_DEVICE)?;
    runner.options.force_whole_waves = job.whole_waves;
    if let Some(path) = &job.save {
        for (mut request, path) in
            case.requests(&runner.target)?.into_iter().zip(request_paths(path, case.stages.len()))
        {
            request.options = runner.options;
            request.save(&path).with_context(|| path.display().to_string())?;
        }
    }
    let verdict = case.check(&runner, job.seed);
    runner.runs = TIMED_RUNS;
    let times =
        if job.time && matches!(verdict, Verdict::Agrees(_)) { case.time(&runner).context("timing")? } else { None };
    Ok(Report { verdict, times })
}
