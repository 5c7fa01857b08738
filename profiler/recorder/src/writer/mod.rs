//! The writer thread. `collect` turns messages and the threads' buffers into one stream of [`event::Event`]s, and
//! `schedule` hands that to every open [`section::Section`]: the window, an interval, or the frames around a hitch.

mod backlog;
mod bench_file;
mod collect;
mod decode;
mod drain;
mod event;
mod gpu_busy;
mod held_file;
mod hitches;
mod intervals;
mod output;
mod pipelines;
mod ranges;
mod schedule;
mod section;
mod switches;
mod tally;
#[cfg(test)]
mod tests;
mod trace_file;

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use collect::{Collector, Round};
use output::Output;
pub use output::recorded_env;

use crate::engine::{Frames, Message, clock, publishers};
use crate::settings::Settings;
use crate::sys;

/// At this pace a default buffer takes two million written spans a second before it folds more.
const POLL: Duration = Duration::from_millis(10);
/// A killed program loses at most this, and the time that one round takes.
const FLUSH_PERIOD: Duration = Duration::from_millis(250);
/// How many rounds an exit waits for a thread that was stopped in the middle of folding a span.
const EXIT_ROUNDS: u32 = 100;

/// Writes until nothing more is to be recorded.
pub fn run(
    settings: Settings,
    env: BTreeMap<String, String>,
    messages: Receiver<Message>,
    frames: &Frames,
    is_layer: bool,
) {
    let trigger_file = settings.trigger_file.clone();
    let mut collector = Collector::new(Output::new(settings, env), messages);
    let mut flushed_at = Instant::now();
    while !collector.is_ending() && !collector.schedule.is_finished() {
        std::thread::park_timeout(POLL);
        crate::engine::close_ended_lanes();
        let flushes = flushed_at.elapsed() >= FLUSH_PERIOD;
        if flushes {
            flushed_at = Instant::now();
            crate::owner::from_outside(publishers::poll);
            if sys::is_last_thread() {
                break;
            }
            if frames.awaits_trigger.load(Relaxed) && trigger_file.as_ref().is_some_and(|file| file.is_file()) {
                frames.awaits_trigger.store(false, Relaxed);
            }
        }
        collector.round(if flushes { Round::Flush } else { Round::Drain }, &clock::now_ns);
        frames.taken_by_writer.store(collector.frames_taken(), Relaxed);
    }
    for _ in 0..EXIT_ROUNDS {
        if collector.round(Round::Sweep, &clock::now_ns) {
            break;
        }
        std::thread::sleep(POLL);
    }
    // Most programs that start under an installed layer draw nothing, and have nothing to be told.
    if let Some(reason) = collector.finish().filter(|reason| !(is_layer && reason.saw_no_frame())) {
        sys::report(reason);
    }
}
