//! The trace's GPU times against a program's own.

use std::collections::HashMap;

use anyhow::{Context as _, Result, ensure};
use frametrace_format::{Union, names};
use trace_digest::{Capture, Digest, Slice};

use crate::job::Job;
use crate::{Bench, median, row, trace_in};

const DRIFT_SECONDS: u64 = 80;

struct Recording {
    capture: Capture,
    /// The program's own start and end of each of the last batches, and the trace's slice.
    pairs: Vec<([i64; 2], Slice)>,
    /// The batches before those.
    earlier: Vec<Slice>,
}

impl Recording {
    fn of(bench: &Bench, job: Job) -> Result<Self> {
        let (outcome, folder) =
            bench.run(job, Some(&[("FRAMETRACE_FRAME_SUBMITS", "1"), ("FRAMETRACE_FOLD_US", "0")]))?;
        let capture = trace_in(folder.path())?;
        let mut earlier = slices(&capture, names::BATCH);
        earlier.sort_by_key(|batch| batch.batch);
        let first = earlier.len().checked_sub(outcome.batches_ns.len()).context("the trace lacks batches")?;
        Ok(Self { pairs: outcome.batches_ns.into_iter().zip(earlier.split_off(first)).collect(), earlier, capture })
    }

    /// By how many microseconds each slice is longer than the program found, and that length.
    fn excesses_us(&self) -> impl Iterator<Item = [f64; 2]> {
        let lengths_ns =
            self.pairs.iter().map(|([start, end], slice)| [slice.duration_ns() as i64 - (end - start), end - start]);
        lengths_ns.map(|pair| pair.map(|ns| ns as f64 / 1e3))
    }
}

fn slices(capture: &Capture, name: &str) -> Vec<Slice> {
    let all = capture.tracks.iter().flat_map(|track| track.slices.iter());
    all.filter(|slice| &capture.names[slice.name] == name).collect()
}

pub fn busy(bench: &Bench) -> Result<()> {
    let recording = Recording::of(bench, Job::Overlap)?;
    let count = recording.pairs.len();
    let union_ns = |spans: Union| spans.covered_ns(i64::MIN / 2..i64::MAX / 2) as f64;
    let own_ns = union_ns(recording.pairs.iter().map(|&([start, end], _)| start..end).collect());
    let digest = Digest::of(&recording.capture);
    let busy_ns = 1e6 * digest.gpu_busy_ms_per_present.context("GPU busy is missing")? * digest.frames as f64;
    let busy_ns = busy_ns - union_ns(recording.earlier.iter().map(|it| it.start_ns.max(0)..it.end_ns).collect());
    let sum_ns: f64 = recording.excesses_us().map(|[_, own_us]| 1e3 * own_us).sum();
    let within = recording.excesses_us().filter(|&[excess, own]| excess.abs() <= (0.01 * own).max(5.0)).count();
    let excesses = Vec::from_iter(recording.excesses_us().map(|[excess, _]| excess));
    let largest = excesses.iter().fold(0.0, |largest: f64, excess| largest.max(excess.abs()));
    let measured = format!(
        "{:+.2}% in all, with {:.0}% of the work overlapped. {within} of {count} batches are within the target: median {:+.1} us, \
         largest {largest:.1} us",
        100.0 * (busy_ns / own_ns - 1.0),
        100.0 * (1.0 - own_ns / sum_ns),
        median(excesses),
    );
    row("GPU busy against the program's own timestamps, batches of 0.1 to 20 ms", &measured, "1% or 5 us a batch");

    let largest = Recording::of(bench, Job::Held)?.excesses_us().map(|[excess, _]| excess).fold(f64::MIN, f64::max);
    row("A batch held 50 ms by a semaphore", &format!("{largest:+.1} us at most"), "no busy time added");
    Ok(())
}

pub fn drift(bench: &Bench) -> Result<()> {
    let Recording { capture, pairs, .. } = Recording::of(bench, Job::Drift { seconds: DRIFT_SECONDS })?;
    let submits =
        HashMap::<_, _>::from_iter(slices(&capture, "vkQueueSubmit").into_iter().map(|it| (it.batch, it.start_ns)));
    let waits = slices(&capture, "vkWaitForFences");
    let slack_ns = |(_, batch): &(_, Slice)| {
        let submit_ns = *submits.get(&batch.batch)?;
        let wait = waits.get(waits.partition_point(|wait| wait.start_ns < submit_ns))?;
        Some((batch.start_ns - submit_ns).min(wait.end_ns - batch.end_ns))
    };
    let slacks_ns = Vec::from_iter(pairs.iter().filter_map(slack_ns));
    ensure!(slacks_ns.len() == pairs.len(), "the trace lacks submits or waits");
    let (inside, least_ns) =
        (slacks_ns.iter().filter(|&&ns| ns >= 0).count(), slacks_ns.iter().min().context("no batch ran")?);
    let measured = format!("{inside} of {}, by {:.1} us at the least", pairs.len(), *least_ns as f64 / 1e3);
    row(&format!("Batches between their submit and their fence, over {DRIFT_SECONDS} s"), &measured, "all");
    Ok(())
}
