//! AnyPS5's bench file, `aps5-bench/1`: every frame time of the latest intervals.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufWriter};
use std::path::PathBuf;

use flate2::Compression;
use flate2::write::GzEncoder;
use frametrace_format::{Identity, Summary, rounded_ms};
use serde::Serialize;

use super::output::Output;
use crate::sys;

const MAX_INTERVALS: usize = 240;

#[derive(Serialize)]
struct Interval {
    start_s: Option<f64>,
    end_s: Option<f64>,
    first_present: u64,
    resolution: String,
    gpu_busy_ms: Option<f64>,
    frame_us: Vec<u32>,
}

#[derive(Serialize)]
struct Content<'a> {
    format: &'static str,
    #[serde(flatten)]
    identity: &'a Identity,
    intervals_dropped: u64,
    intervals: &'a VecDeque<Interval>,
}

#[derive(Default)]
pub struct BenchFile {
    path: Option<PathBuf>,
    intervals: VecDeque<Interval>,
    intervals_dropped: u64,
    has_reported_replace_error: bool,
}

impl BenchFile {
    /// Adds an interval and replaces the file, so that a reader never sees half of one.
    pub fn add(
        &mut self,
        summary: &Summary,
        frames_ns: &[u64],
        gpu_busy_ns: Option<u64>,
        output: &mut Output,
    ) -> io::Result<()> {
        if self.intervals.len() == MAX_INTERVALS {
            self.intervals.pop_front();
            self.intervals_dropped += 1;
        }
        self.intervals.push_back(Interval {
            start_s: summary.interval_start_s,
            end_s: summary.interval_end_s,
            first_present: summary.window.first_present,
            resolution: summary.identity.resolution.clone(),
            gpu_busy_ms: gpu_busy_ns.map(|ns| rounded_ms(ns as f64)),
            frame_us: frames_ns.iter().map(|ns| u32::try_from(ns / 1000).unwrap_or(u32::MAX)).collect(),
        });
        let path = match &self.path {
            Some(path) => path,
            None => self.path.insert(output.create_file("bench", "")?.0),
        };
        let content = Content {
            format: "aps5-bench/1",
            identity: &summary.identity,
            intervals_dropped: self.intervals_dropped,
            intervals: &self.intervals,
        };
        let temporary = path.with_added_extension("tmp");
        let mut text = BufWriter::new(GzEncoder::new(File::create(&temporary)?, Compression::fast()));
        serde_json::to_writer(&mut text, &content)?;
        text.into_inner()?.finish()?;
        // On Windows a reader can keep it from being replaced. The next interval then catches up.
        if let Err(error) = sys::replace_file(&temporary, path)
            && !std::mem::replace(&mut self.has_reported_replace_error, true)
        {
            sys::report(format_args!("cannot replace {path:?}: {error}; until it can be, {temporary:?} is the latest"));
        }
        Ok(())
    }
}
