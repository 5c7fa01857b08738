//! What a frame log holds beside its frame times.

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
