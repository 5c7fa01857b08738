//! Doubts about the figures. Each text names its subject.

use serde::{Serialize, Serializer};

/// Something that a reader of the figures should know. Its text may hold names from the file.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the texts are the documentation")]
pub enum Warning {
    #[error("the file is cut off, as when a program is killed; the figures cover what precedes the cut")]
    CutOff,
    #[error("the file is damaged ({0}); the figures cover what precedes the damage")]
    Damaged(String),
    #[error("text after the end of the trace was ignored")]
    TrailingText,
    #[error("events without a usable time, duration or argument were left out: {0}")]
    UnusableEvents(u64),
    #[error("unclosed slices (a B event without its E) were left out: {0}")]
    UnclosedSlices(u64),
    #[error("stray ends (an E event without its B) were ignored: {0}")]
    StrayEnds(u64),
    #[error(
        "{thread} lost {count} events: its totals lack them, and its times per frame cover only the frames it kept"
    )]
    EventsLost { thread: String, count: u64 },
    #[error("the summary says that the trace dropped events, so phase totals may be too low")]
    TraceDropped,
    #[error("AnyPS5 leaves spans under 20 us out of its traces: phase totals lack them, and self times include them")]
    ShortSpansMissing,
    #[error("the window was cut short: the program ended, or a limit was reached, first")]
    CutShort,
    #[error("the trace was kept to {0} bytes, so spans and GPU batches of any length may be in the totals only")]
    SizeLimit(u64),
    #[error("{0} folded longer spans than usual to keep up; its totals are complete")]
    FoldThresholdRaised(String),
    #[error("GPU busy is a lower bound: {count} batches ran untimed ({reason})")]
    GpuUntimed { reason: String, count: u64 },
    #[error("GPU busy is a lower bound: the gpu track lost batches")]
    GpuBatchesLost,
    #[error("GPU busy is known for only the first {settled} of {frames} frames")]
    GpuPartlySettled { settled: u64, frames: usize },
    #[error("recorder's note: {0}")]
    Note(String),
    #[error("the last frame is left out: neither the trace nor a summary line beside it gives its end")]
    LastFrameUnknown,
    #[error("the summary line that names this trace counts other frames than the trace holds, and was ignored")]
    SummaryMismatch,
    #[error("the summary could not be read: {0}")]
    SummaryUnreadable(String),
    #[error("there are no frames: the trace does not hold two present events, or one and the window's end")]
    NoFrames,
    #[error("frame times are doubtful: presents that do not follow the one before in number: {0}")]
    PresentGaps(u64),
    #[error("p99 is just the slowest frame: it takes more than 100 frames, and there are {0}")]
    FewFrames(usize),
    #[error("the captures differ in {subject}: {base} and {change}")]
    ContextDiffers { subject: String, base: String, change: String },
    #[error("the {0} does not say what it ran on, so the machine and the settings were not compared")]
    ContextUnknown(&'static str),
    #[error("{side}: {warning}")]
    OnSide { side: &'static str, warning: Box<Warning> },
}

impl Serialize for Warning {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
