//! What every reader fills: columns, interned names and integer nanoseconds.

mod frames;
mod names;
mod slices;

use frametrace_format::{Header, Identity, Summary, Totals};

pub use self::frames::Frames;
pub use self::names::{NameId, Names};
pub use self::slices::{Slice, Slices};
use crate::Warning;

/// One recording, whichever tool wrote it.
#[derive(Debug, Default)]
pub struct Capture {
    /// The names of spans, instants and counters.
    pub names: Names,
    /// Threads and GPU queues, in order of appearance.
    pub tracks: Vec<Track>,
    /// The whole frames.
    pub frames: Frames,
    /// Each counter series, in order of appearance.
    pub counters: Vec<Counter>,
    /// What Frametrace's recorder writes first; `None` in other tools' traces.
    pub header: Option<Header>,
    /// The recorder's own figures, from the end of the trace or from the file beside it.
    pub summary: Option<SummaryLine>,
    /// How far the GPU's work is known, in Frametrace's traces.
    pub gpu_settled: Option<GpuSettled>,
    /// Whether some batches ran without being timed.
    pub has_untimed_batches: bool,
    /// Whether spans and batches of any length may have been folded.
    pub is_size_limited: bool,
    /// What the file lacks, and what its recorder had to say.
    pub warnings: Vec<Warning>,
}

impl Capture {
    /// What ran, and on what, if the recorder said.
    pub fn identity(&self) -> Option<&Identity> {
        let at_end = self.summary.as_ref().map(|line| &line.fields.identity);
        at_end.or(self.header.as_ref().map(|header| &header.identity))
    }
}

/// A thread or a GPU queue.
#[derive(Debug, Default)]
pub struct Track {
    /// The file's `pid`, as text.
    pub process_id: String,
    /// The file's `tid`, as text.
    pub thread_id: String,
    /// The last name given, or `thread <tid>`. Names repeat.
    pub name: String,
    /// Which queue a GPU track is.
    pub queue: Option<String>,
    /// The spans written one by one.
    pub slices: Slices,
    /// The spans that were only added up.
    pub folded: Vec<Folded>,
    /// Instants with no meaning of their own, in the file's order.
    pub instants: Vec<(i64, NameId)>,
    /// Spans that ended before this time were lost.
    pub lost_before_ns: Option<i64>,
    /// Spans that ended after this time were lost.
    pub lost_after_ns: Option<i64>,
}

impl Track {
    /// Whether this is a GPU queue.
    pub fn is_gpu(&self) -> bool {
        self.name == frametrace_format::names::GPU_TRACK
    }
}

/// Spans of one name that were added up in place of being written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Folded {
    /// Their name.
    pub name: NameId,
    /// The start of the frame in which they ended.
    pub at_ns: i64,
    /// If set, they ended at any time up to this one.
    pub until_ns: Option<i64>,
    /// Whether they are declared waits.
    pub is_wait: bool,
    /// Their sum.
    pub totals: Totals,
}

/// One series of a counter.
#[derive(Debug)]
pub struct Counter {
    /// The index in [`Capture::tracks`] of the track that it was written to.
    pub track: usize,
    /// The counter's name.
    pub name: NameId,
    /// The argument that holds the series, such as `value`.
    pub series: NameId,
    /// Whether it measures memory.
    pub is_bytes: bool,
    /// Times and values, in the file's order.
    pub samples: Vec<(i64, f64)>,
}

/// Every batch of the first `frames` frames has been reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GpuSettled {
    /// How many frames GPU busy is known for.
    pub frames: u64,
    /// GPU busy over them, as the recorder computed it.
    pub busy_ns: u64,
}

/// A summary line.
#[derive(Clone, Debug)]
pub struct SummaryLine {
    /// The keys that Frametrace knows.
    pub fields: Summary,
    /// The line as written, unknown keys included.
    pub json: serde_json::Value,
}

impl SummaryLine {
    pub(crate) fn from_json(json: serde_json::Value) -> Option<Self> {
        let fields = serde::Deserialize::deserialize(&json).ok().filter(|_| json.get("presents").is_some())?;
        Some(Self { fields, json })
    }
}
