//! Times an almost empty submit. Run it alone and under `trace-record` to see what the layer adds.

#![expect(clippy::unwrap_used, clippy::undocumented_unsafe_blocks, reason = "it shares the tests' Vulkan program")]

#[path = "../tests/recording/offscreen.rs"]
mod offscreen;

use std::time::Instant;

const SUBMITS: usize = 20_000;
/// The layer creates its timing objects during these.
const EARLY_SUBMITS: usize = 1000;
const SUBMITS_PER_FRAME: usize = 100;

fn main() {
    let gpu = offscreen::Offscreen::new(4, false);
    let (mut calls, mut round_trips) = (Vec::new(), Vec::new());
    for index in 0..SUBMITS {
        if index % SUBMITS_PER_FRAME == 0 {
            frametrace::frame();
        }
        let start = Instant::now();
        gpu.submit();
        calls.push(start.elapsed());
        gpu.wait();
        round_trips.push(start.elapsed());
    }
    let (early_calls, later_calls) = calls.split_at_mut(EARLY_SUBMITS);
    for (name, times) in [("early calls", early_calls), ("later calls", later_calls), ("with wait", &mut round_trips)] {
        times.sort();
        let [median, p99, max] = [50, 99, 100].map(|rank| times[(times.len() * rank / 100).min(times.len() - 1)]);
        println!("{name}: median {median:.1?}, p99 {p99:.1?}, max {max:.1?}");
    }
}
