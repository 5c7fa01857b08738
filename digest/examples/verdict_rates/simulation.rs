//! Seeded runs whose true difference is known.

use std::fmt::Write as _;

use frametrace_format::{FrameTimes, Summary, SummaryWindow};
use trace_digest::{Capture, CompareOptions, Comparison, Sample, Verdict};

const FRAME_MS: f64 = 14.3;
const GPU_MS: f64 = 6.0;
const TRACE_FRAMES: usize = 600;
/// As many runs a side as `trace-digest ab` makes by default.
const BUDGET: usize = 8;

/// How runs are drawn and compared.
#[derive(Clone, Copy)]
pub enum Design {
    /// This many summary lines a side.
    Lines(usize),
    /// Lines are added in pairs until the answer is clear.
    EarlyStop,
    /// This many traces a side.
    Traces(usize),
}

#[derive(Clone, Copy)]
pub struct Case {
    pub design: Design,
    /// The true change of every time, as a share.
    pub change: f64,
    /// The standard deviation between runs, as a share.
    pub run_noise: f64,
    /// Whether that noise follows Student's t with three degrees of freedom, and not a normal distribution.
    pub has_heavy_tails: bool,
}

impl Case {
    /// The share of trials called faster, slower or mixed; or, with a true change, called slower.
    pub fn rate(self, trials: usize, seed: u64) -> f64 {
        let mut runs = Runs { case: self, random: fastrand::Rng::with_seed(seed) };
        let counts =
            |verdict: Verdict| if self.change > 0.0 { verdict == Verdict::Slower } else { verdict.is_difference() };
        (0..trials).filter(|_| counts(runs.trial())).count() as f64 / trials as f64
    }
}

struct Runs {
    case: Case,
    random: fastrand::Rng,
}

impl Runs {
    fn trial(&mut self) -> Verdict {
        let options = CompareOptions::default();
        let (mut base, mut change) = (Vec::new(), Vec::new());
        loop {
            base.push(self.run(1.0));
            change.push(self.run(1.0 + self.case.change));
            let is_done = match self.case.design {
                Design::Lines(runs) | Design::Traces(runs) => base.len() == runs,
                Design::EarlyStop => base.len() == BUDGET || Comparison::is_clear([&base, &change], &options),
            };
            if is_done {
                return Comparison::of_samples([&base, &change], &options).verdict;
            }
        }
    }

    fn run(&mut self, scale: f64) -> Sample {
        let mut capture = Capture::default();
        match self.case.design {
            Design::Traces(_) => capture = Capture::from_reader(self.trace(scale).as_bytes()).expect("it is a trace"),
            _ => capture.summary = Some(self.line(scale).into()),
        }
        Sample::of(&capture)
    }

    /// Each figure has noise of its own, which gives the most chances of a false call, and 0.5% within the run.
    fn line(&mut self, scale: f64) -> Summary {
        let mut noisy = |ms: f64| ms * scale * self.run_factor() * (0.005 * self.normal()).exp();
        let [p50, p90, p99, max] = [1.0, 2.0, 5.0, 20.0].map(|times| noisy(times * FRAME_MS));
        Summary {
            presents: 2000,
            window: SummaryWindow { ms: 2000.0 * noisy(1.3 * FRAME_MS), ..SummaryWindow::default() },
            frame_ms: Some(FrameTimes { p50, p90, p99, max }),
            gpu_busy_ms_per_present: Some(noisy(GPU_MS)),
            ..Summary::default()
        }
    }

    /// Frames vary by 5%, drift together by 1%, and stall once in a hundred: about 0.5% of error in the p50.
    fn trace(&mut self, scale: f64) -> String {
        let (frame_us, gpu_us) = (1e3 * scale * FRAME_MS * self.run_factor(), 1e3 * scale * GPU_MS * self.run_factor());
        let mut text = String::from(r#"[{"ph":"M","name":"thread_name","tid":2,"args":{"name":"gpu"}}"#);
        let (mut at_us, mut drift) = (0.0, 0.01 * self.normal());
        for _ in 0..=TRACE_FRAMES {
            drift = 0.98 * drift + 0.002 * self.normal();
            let stall = if self.random.f64() < 0.01 { 2.0 + 8.0 * self.random.f64() } else { 1.0 };
            let [frame_us, gpu_us] = [frame_us * stall, gpu_us].map(|us| us * (drift + 0.05 * self.normal()).exp());
            write!(text, r#",{{"ph":"i","name":"present","tid":1,"ts":{at_us:.0}}}"#).expect("a string takes any text");
            write!(text, r#",{{"ph":"X","name":"batch","tid":2,"ts":{at_us:.0},"dur":{gpu_us:.0}}}"#)
                .expect("likewise");
            at_us += frame_us;
        }
        text + "]"
    }

    fn run_factor(&mut self) -> f64 {
        let mut noise = self.normal();
        if self.case.has_heavy_tails {
            // Student's t is this times the root of 3, which is also its standard deviation.
            noise /= (0..3).map(|_| self.normal().powi(2)).sum::<f64>().sqrt();
        }
        (self.case.run_noise * noise).exp()
    }

    /// By Box and Muller's transform.
    fn normal(&mut self) -> f64 {
        (-2.0 * (1.0 - self.random.f64()).ln()).sqrt() * (std::f64::consts::TAU * self.random.f64()).cos()
    }
}
