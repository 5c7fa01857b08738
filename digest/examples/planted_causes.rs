//! Plants a slowdown in synthetic 80 s traces, one run a side, and prints how often the first cause is the right one.
//!
//!     cargo run --release -p trace-digest --example planted_causes -- MAKE_TRACE_PY CACHE_FOLDER

use std::error::Error;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::slice;

use clap::Parser;
use trace_digest::{Capture, CompareOptions, Comparison, Sample, Verdict};

const BASE: &str = "base";
/// The runs of one round, whose seeds count up from a hundred times its number. Each has the generator's `--scale`, and
/// whether frames wait for that work.
const ROUND: [(&str, bool); 8] = [
    (BASE, false),
    (BASE, false),
    ("Graphics.Draw=1.3", true),
    ("Driver.Packet.draw=1.3", true),
    ("Driver.Present=1.3", true),
    ("batch=1.3", true),
    ("Vulkan.ComputePipeline=3", true),
    ("Driver.Packet=2", false),
];

#[derive(Parser)]
struct Arguments {
    /// The generator, `make_trace.py`.
    generator: PathBuf,
    /// Where traces are kept for the next time: about 100 MB a round.
    cache: PathBuf,
    /// The first round. Round 0 served to develop the method.
    #[arg(long, default_value_t = 1)]
    first: usize,
    /// How many rounds. Every base is paired with every change.
    #[arg(long, default_value_t = 10)]
    rounds: usize,
}

impl Arguments {
    fn sample(&self, scale: &str, seed: usize) -> Result<Sample, Box<dyn Error>> {
        let folder = self.cache.join(format!("{scale}-{seed}"));
        // The generator writes the summary last.
        if !folder.join("aps5-summary.jsonl").exists() {
            let mut command = Command::new("python3");
            command.arg(&self.generator).arg(&folder).args(["--run-noise", "0.02", "--seed", &seed.to_string()]);
            command.args(["--scale", scale].into_iter().filter(|_| scale != BASE));
            if !command.stdout(Stdio::null()).status()?.success() {
                return Err(format!("{} failed", self.generator.display()).into());
            }
        }
        Ok(Sample::of(&Capture::read(folder.join(format!("aps5-trace-0123456789ab-{seed}.json.gz")))?))
    }

    fn samples(&self, index: usize) -> Result<Vec<Sample>, Box<dyn Error>> {
        (self.first..self.first + self.rounds).map(|round| self.sample(ROUND[index].0, 100 * round + index)).collect()
    }
}

fn print_row<'a>(case: &str, planted: Option<&str>, pairs: impl Iterator<Item = (&'a Sample, &'a Sample)>) {
    let compare =
        |(base, change)| Comparison::of_samples([base, change].map(slice::from_ref), &CompareOptions::default());
    let all = Vec::from_iter(pairs.map(compare));
    let share = |holds: &dyn Fn(&Comparison) -> bool| {
        format!("{:.1}%", 100.0 * all.iter().filter(|one| holds(one)).count() as f64 / all.len() as f64)
    };
    let is_right = |one: &Comparison| {
        one.causes.first().is_some_and(|first| Some(&*first.name) == planted && first.ms_per_frame > 0.0)
    };
    let right = planted.map_or("n/a".into(), |_| share(&is_right));
    let other = share(&|one| one.causes.iter().any(|cause| Some(&*cause.name) != planted));
    let (slower, differs) = (share(&|one| one.verdict == Verdict::Slower), share(&|one| one.verdict.is_difference()));
    println!("| {case} | {} | {right} | {other} | {slower} | {differs} |", all.len());
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments = Arguments::parse();
    let bases = [arguments.samples(0)?, arguments.samples(1)?].concat();
    println!("| Change | Pairs | First cause right | Any other cause | Slower | Any difference |");
    println!("|---|--:|--:|--:|--:|--:|");
    for (index, (scale, is_waited_for)) in ROUND.into_iter().enumerate().filter(|(_, run)| run.0 != BASE) {
        let changes = arguments.samples(index)?;
        let planted = scale.split('=').next().filter(|_| is_waited_for);
        let pairs = bases.iter().flat_map(|base| changes.iter().map(move |change| (base, change)));
        print_row(&format!("`{scale}`"), planted, pairs);
    }
    let pairs =
        bases.iter().enumerate().flat_map(|(index, base)| bases[index + 1..].iter().map(move |other| (base, other)));
    print_row("None", None, pairs);
    Ok(())
}
