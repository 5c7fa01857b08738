//! Doubts about the figures. Each text names its subject.

use std::path::Path;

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
    #[error("torn or unreadable summary lines were skipped: {0}")]
    TornLines(usize),
    #[error("skipped: {0}")]
    Skipped(String),
    #[error("{file}: {warning}")]
    InFile { file: String, warning: Box<Warning> },
    #[error("hitch files were left out, since they hold only a run's worst seconds: {0}; name one to see it")]
    HitchesSetAside(usize),
    #[error("it is cut off, so its summary line stands for it; name the file to see its spans")]
    CutTraceSetAside,
    #[error("left out: it is a cut-off copy of a finished trace")]
    CutCopySetAside,
    #[error("runs that repeat another were counted once: {0}")]
    RepeatedRuns(usize),
    #[error("runs that the other side has too were left out: {0}")]
    SharedRuns(usize),
    #[error("both sides are the same runs, so the comparison says nothing")]
    SameRuns,
    #[error("there are {0} runs of this build; the figures are those of the last")]
    LastOfRuns(usize),
    #[error(
        "there are {0} builds; the figures are those of the last run. Choose two to compare with --build A --build B"
    )]
    ManyBuilds(usize),
    #[error("percentiles of separate intervals cannot be joined, so frame times are given for each interval only")]
    IntervalPercentiles,
    #[error("the oldest intervals were dropped from the bench file: {0}")]
    IntervalsDropped(u64),
    #[error("the log has {count} streams; this is the longest, {reported}. --stream picks another")]
    SeveralStreams { count: usize, reported: String },
    #[error("rows without a frame time were left out: {0}")]
    RowsSkipped(u64),
    #[error(
        "rows are samples {apart_ms:.0} ms apart and not frames, so p99, max, lows and stutter mean little; MangoHud logs every frame with log_interval=0"
    )]
    Samples { apart_ms: f64 },
    #[error(
        "the log has generated frames: frame times are between presents, which may come in bursts, and not what the display showed"
    )]
    GeneratedFrames,
    #[error("frame markers on other threads or in other processes were ignored: {0}")]
    OtherMarkers(usize),
    #[error("the summary gives {thread} as {pct:.0}% busy, which is impossible: busy cannot pass 100%")]
    BusyOver100 { thread: String, pct: f64 },
    #[error("AnyPS5's summary counts a worker's waits as busy, so a busy share may be mostly waiting")]
    BusyIncludesWaits,
    #[error(
        "GPU busy is {0:.0}% of the time that passed, and over 100% is impossible: the tool counts some work twice"
    )]
    GpuBusyOver100(f64),
    #[error("{thread} has {ms:.1} ms of folded spans in a frame of {frame_ms:.1} ms: AnyPS5 adds up nested spans")]
    FoldedOverFrame { thread: String, ms: f64, frame_ms: f64 },
    #[error("the summary's frame time percentiles are impossible: they are negative or out of order")]
    ImpossiblePercentiles,
    #[error("p99 is just the slowest frame in intervals of 100 frames or fewer: {0}")]
    ShortIntervals(usize),
    #[error("the recorder's table of totals overflowed, so phase totals may be too low")]
    TotalsFull,
    #[error("this run's trace lost events; the summary's figures include them")]
    OnlyTraceDropped,
    #[error(
        "GPU busy is over 100% of the frame time in {0} rows, since GPU work overlaps frames; the mean is as logged"
    )]
    GpuBusyOverFrame(usize),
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
    #[error("{count} executions have batch time only ({reason}): GPU busy has them, and passes and pipelines do not")]
    GpuWithoutRanges { reason: String, count: u64 },
    #[error("{0} pipelines are in the totals only, so stalls, repeats and pairs may be missed")]
    PipelinesLeftOut(u64),
    #[error(
        "a cold run is set against a warm one: {base_pct:.0}% of the base's pipelines came from a cache, and {change_pct:.0}% of the change's. Compile times, and the frames that wait for them, are not comparable"
    )]
    ColdAgainstWarm { base_pct: f64, change_pct: f64 },
    #[error(
        "a cold run may be set against a warm one: the {which} pipelines took {base_ms:.0} ms in the base and {change_ms:.0} ms in the change, as when a driver's own cache serves one of them"
    )]
    UnlikeCompileTimes { which: &'static str, base_ms: f64, change_ms: f64 },
    #[error("the gpu track lost batches, so GPU busy covers only the frames that it kept")]
    GpuBatchesLost,
    #[error("GPU busy is known for only the first {settled} of {frames} frames")]
    GpuPartlySettled { settled: u64, frames: usize },
    #[error("recorder's note: {0}")]
    Note(String),
    #[error("the last frame is left out: neither the trace nor a summary line beside it gives its end")]
    LastFrameUnknown,
    #[error("the summary line counts other frames than the trace holds, and was ignored")]
    SummaryMismatch,
    #[error("there are no frames: it takes two present events. --frame-marker NAME divides a trace at another event")]
    NoFrames,
    #[error("\"{0}\" recurs, and may mark frames: try it with --frame-marker")]
    PossibleMarker(String),
    #[error("frame times are doubtful: presents that do not follow the one before in number: {0}")]
    PresentGaps(u64),
    #[error("p99 is just the slowest frame: it takes more than 100 frames, and there are {0}")]
    FewFrames(usize),
    #[error("frames are capped, so their times hide a change in the work: work per frame and GPU busy stand for them")]
    Capped,
    #[error("frames are GPU-bound, so their times hide a change in the CPU's work: judge that by the phases")]
    GpuBound,
    #[error("the captures differ in {subject}: {base} and {change}")]
    ContextDiffers { subject: String, base: String, change: String },
    #[error("the {0} does not say what it ran on, so the machine and the settings were not compared")]
    ContextUnknown(&'static str),
    #[error("left out, since only the {side} has runs of it ({runs}): {subject}")]
    Unpaired { side: &'static str, runs: usize, subject: String },
    #[error(
        "the {side}'s run {run} is an odd one: its {figure} of {ms:.2} ms is {pct:+.0}% from that side's median. It is kept"
    )]
    OddRun { side: &'static str, run: usize, figure: &'static str, ms: f64, pct: f64 },
    #[error("there are too few frames to conclude from one run: it takes over 100 in a summary line, or 20 in a trace")]
    TooFewFramesToCompare,
    #[error("{0}")]
    OfLevels(String),
    #[error("{0}")]
    OfArms(String),
    #[error("{group}: {warning}")]
    InGroup { group: String, warning: Box<Warning> },
    #[error("{side}: {warning}")]
    OnSide { side: &'static str, warning: Box<Warning> },
}

impl Warning {
    /// Says which file it is about, without the folder.
    pub(crate) fn in_file(self, path: &Path) -> Self {
        Self::InFile {
            file: path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            warning: Box::new(self),
        }
    }
}

impl Serialize for Warning {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
