//! What recording costs the sample emulator's draw-bound scene, by the emulator's own clock.

use std::path::Path;
use std::process::Command;

use anyhow::{Context as _, Result, ensure};

use crate::{median, row, trace_in};

pub fn recording_cost(emulator: &Path, pairs: usize, frames: &str) -> Result<()> {
    ensure!(pairs >= 8, "an interval takes at least 8 pairs");
    frame_ms(emulator, frames, true)?;
    let mut times_ms = vec![[0.0; 2]; pairs];
    for (index, pair) in times_ms.iter_mut().enumerate() {
        for is_recorded in [index % 2 == 0, index % 2 != 0] {
            pair[usize::from(is_recorded)] = frame_ms(emulator, frames, is_recorded)?;
        }
    }
    let mut costs_pct = Vec::from_iter(times_ms.iter().map(|[alone, recorded]| 100.0 * (recorded / alone - 1.0)));
    costs_pct.sort_by(f64::total_cmp);
    // The sign test's 95% interval for a median, by the normal approximation.
    let outside = ((pairs as f64 - 1.96 * (pairs as f64).sqrt()) / 2.0) as usize;
    let (low, high) = (costs_pct[outside - 1], costs_pct[pairs - outside]);
    let alone_ms = median(times_ms.iter().map(|pair| pair[0]).collect());
    println!("| What | Measured | Target |\n|---|---|---|");
    let measured = format!("{:+.2}% ({low:+.2}% to {high:+.2}%) of {alone_ms:.3} ms", median(costs_pct));
    row(&format!("Recording the scene `draws`: the median of {pairs} pairs"), &measured, "1%");
    Ok(())
}

fn frame_ms(emulator: &Path, frames: &str, is_recorded: bool) -> Result<f64> {
    let (folder, mut command) = (tempfile::tempdir()?, Command::new(emulator));
    if is_recorded {
        command.env("FRAMETRACE", "1").env("FRAMETRACE_DIR", folder.path());
    }
    let output = command.args(["--headless", "--scene", "draws", "--frames", frames]).output()?;
    ensure!(output.status.success(), "{command:?} failed: {}", String::from_utf8_lossy(&output.stderr));
    if is_recorded {
        ensure!(trace_in(folder.path())?.names.find("batch").is_some(), "the trace has no GPU time");
    }
    Ok(String::from_utf8(output.stdout)?.split(' ').next().context("no output")?.parse()?)
}
