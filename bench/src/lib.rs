//! The loop that every contender of `scripts/bench spans` runs. `cpp/spans.cpp` is its twin.

use std::fs;
use std::hint::black_box;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde::{Deserialize, Serialize};

const SPANS_PER_FRAME: u32 = 10_000;

/// How spans are spread over time.
#[derive(Clone, Copy)]
pub struct Pace {
    /// The time to spend making spans.
    busy: Duration,
    /// The pause after each frame.
    rest: Duration,
}

/// Without a pause.
pub const SUSTAINED: Pace = Pace { busy: Duration::from_secs(1), rest: Duration::ZERO };
/// For peers that queue every span without a limit, and would take gigabytes in a second.
pub const BRIEF: Pace = Pace { busy: Duration::from_millis(200), rest: Duration::ZERO };
/// A frame's spans at a time, which fit any buffer.
pub const BURSTS: Pace = Pace { busy: Duration::from_millis(10), rest: Duration::from_millis(30) };

/// What a contender's process prints.
#[derive(Serialize, Deserialize)]
pub struct Outcome {
    /// How many it made.
    pub spans: u64,
    /// On the threads that made them.
    pub ns: f64,
    /// The processor time of Frametrace's writer thread.
    pub writer_cpu_ns: Option<f64>,
}

/// Times frames of spans. The frame's own end is left out for all.
pub fn time(pace: Pace, mut frame: impl FnMut(), span: impl Fn()) -> Result<()> {
    let (mut spans, mut busy) = (0, Duration::ZERO);
    frame();
    while busy < pace.busy {
        let start = Instant::now();
        for _ in 0..SPANS_PER_FRAME {
            span();
            black_box(());
        }
        busy += start.elapsed();
        spans += u64::from(SPANS_PER_FRAME);
        frame();
        std::thread::sleep(pace.rest);
    }
    print_outcome(spans, busy.as_nanos() as f64)
}

/// Prints an [`Outcome`].
pub fn print_outcome(spans: u64, ns: f64) -> Result<()> {
    let tasks = fs::read_dir("/proc/self/task")?.flatten().map(|task| task.path());
    let mut writers = tasks.filter(|task| fs::read(task.join("comm")).is_ok_and(|name| name == b"frametrace\n"));
    let writer_cpu_ns =
        writers.find_map(|task| fs::read_to_string(task.join("schedstat")).ok()?.split(' ').next()?.parse().ok());
    println!("{}", serde_json::to_string(&Outcome { spans, ns, writer_cpu_ns })?);
    Ok(())
}
