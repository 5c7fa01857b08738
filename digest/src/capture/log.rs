//! What a frame log holds beside its frame times.

use std::ops::Range;

use frametrace_format::Identity;
use serde::Serialize;

/// A log of frame times, without spans: PresentMon's and its relatives', MangoHud's, or AnyPS5's bench file.
#[derive(Clone, Debug, Default)]
pub struct FrameLog {
    /// The column that the frame times are from.
    pub column: String,
    /// The machine and the title, as far as the log names them.
    pub identity: Option<Identity>,
    /// The mean of the log's own GPU busy figures.
    pub gpu_busy_ms_per_present: Option<f64>,
    /// The mean of the GPU's polled load, in percent.
    pub gpu_load_pct: Option<f64>,
    /// When each row was taken, if rows are samples and not successive frames.
    pub sample_times_ns: Option<Vec<i64>>,
    /// Every stream of the log, the longest first.
    pub streams: Vec<LogStream>,
    /// Each row's GPU busy and GPU load: NaN where a row has none, and empty without the column.
    pub(crate) gpu_rows: [Vec<f64>; 2],
}

impl FrameLog {
    /// With the means of these columns.
    pub(crate) fn of_gpu_rows(gpu_rows: [Vec<f64>; 2]) -> Self {
        let [gpu_busy_ms_per_present, gpu_load_pct] = gpu_rows.each_ref().map(|rows| {
            let known = || rows.iter().filter(|&&value| value >= 0.0);
            let sum: f64 = known().sum();
            // Tools fill a column that they could not measure with zeros.
            (sum > 0.0).then(|| (1e6 * sum / known().count() as f64).round() / 1e6)
        });
        Self { gpu_busy_ms_per_present, gpu_load_pct, gpu_rows, ..Self::default() }
    }

    pub(super) fn part(&self, rows: Range<usize>) -> Self {
        let from_first = |times_ns: &[i64]| times_ns.iter().map(|ns| ns.saturating_sub(times_ns[0])).collect();
        let reported = self.streams.iter().filter(|stream| stream.reported);
        Self {
            column: self.column.clone(),
            identity: self.identity.clone(),
            sample_times_ns: self.sample_times_ns.as_ref().and_then(|all| all.get(rows.clone())).map(from_first),
            streams: reported.map(|stream| LogStream { frames: rows.len(), ..stream.clone() }).collect(),
            ..Self::of_gpu_rows(self.gpu_rows.each_ref().map(|all| all.get(rows.clone()).unwrap_or_default().to_vec()))
        }
    }
}

/// The frames of one swapchain of one process, or one run of a CapFrameX file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct LogStream {
    /// The program's name.
    pub process: String,
    /// Its process id, as text.
    pub pid: String,
    /// The swapchain's address, or the run's number.
    pub swapchain: String,
    /// How many rows have a frame time.
    pub frames: usize,
    /// Whether the report is about this one.
    pub reported: bool,
}

impl LogStream {
    /// Its parts, joined by colons.
    pub fn label(&self) -> String {
        let parts = [&self.process, &self.pid, &self.swapchain].map(String::as_str);
        Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join(":")
    }
}
