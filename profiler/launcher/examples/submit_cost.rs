//! Times an almost empty submit. Run it alone and under `trace-record` to see what the layer adds.

#![expect(clippy::unwrap_used, clippy::undocumented_unsafe_blocks, reason = "it shares the tests' Vulkan program")]

#[path = "../tests/recording/offscreen.rs"]
mod offscreen;

use std::time::Instant;

const SUBMITS: usize = 20_000;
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
    for (name, mut times) in [("submit call", calls), ("submit and wait", round_trips)] {
        times.sort();
        println!("{name}: median {:.1?}, p99 {:.1?}", times[SUBMITS / 2], times[SUBMITS * 99 / 100]);
    }
}
