//! What a batch executes, and the ranges that follow from it once it has run.
//!
//! An edge takes the time of the next stamp or, failing that, of the previous one, if no work lies between. The
//! batch's own two stamps count. A range with an edge that has neither is left out, and its execution is counted.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Arc;

use ash::vk;
use compact_str::CompactString;
use frametrace::gpu::RangeKind;

use super::mark::Mark;
use super::runs::Run;
use super::stamps::NO_PLACE;
use super::{Gpu, Stamps};
use crate::commands::{Event, Name, OpenLabels, Recording};

/// A time on the recorder's clock, or why it is unknown.
pub type Time = Result<u64, &'static str>;

/// The labels that are open on a queue.
#[derive(Default)]
pub struct Labels {
    pub of_queue: OpenLabels,
    pub of_commands: OpenLabels,
}

impl Labels {
    pub fn are_open(&self) -> bool {
        !self.of_queue.names.is_empty() || !self.of_commands.names.is_empty()
    }
}

pub struct Contents {
    queue_labels: Vec<CompactString>,
    /// Those that earlier batches have left open.
    labels: OpenLabels,
    /// `None` for a buffer that we know nothing of.
    recordings: Vec<Option<Arc<Recording>>>,
    /// One for each of [`Self::stamps`].
    runs: Vec<Arc<Run>>,
    frame: Option<u64>,
}

/// How many passes of each description one queue has run in the current frame.
#[derive(Default)]
pub struct Ordinals {
    frame: Option<u64>,
    /// Passes have come from a thread that does not end frames. Which of them share a frame is then a matter of
    /// timing, so each batch is numbered by itself, and a pass keeps its name.
    is_by_batch: bool,
    counts: HashMap<Name, u32>,
}

pub struct Range {
    pub kind: RangeKind,
    pub name: Arc<str>,
    pub edges: [Time; 2],
    /// The position in the batch of the buffer in which it began.
    pub execution: usize,
    /// For the part of a label that reaches into a pass, that pass.
    cut_by: Option<usize>,
}

impl Contents {
    /// Starts an execution of each recording.
    ///
    /// # Safety
    /// The program is submitting these buffers.
    pub unsafe fn start(gpu: &Gpu, open: &Labels, recordings: Vec<Option<Arc<Recording>>>, mark: Option<Mark>) -> Self {
        let labels = open.of_commands.clone();
        let (queue_labels, frame) = (open.of_queue.names.clone(), frametrace::gpu::frame_number());
        let mut contents = Self { queue_labels, labels, recordings, runs: Vec::new(), frame };
        // SAFETY: the caller's promise.
        contents.runs = contents.stamps().map(|stamps| unsafe { stamps.start(gpu, mark) }).collect();
        contents
    }

    fn stamps(&self) -> impl Iterator<Item = &Stamps> {
        self.recordings.iter().flatten().flat_map(|recording| recording.all_stamps())
    }

    /// # Safety
    /// `buffer` is being recorded, and will run after this batch's buffers.
    pub unsafe fn copy_to_mirrors(&self, gpu: &Gpu, buffer: vk::CommandBuffer) {
        for (stamps, _) in self.stamps().zip(&self.runs).filter(|(_, run)| run.may_have_values()) {
            // SAFETY: the caller's promise.
            unsafe { stamps.copy_to_mirror(gpu, buffer) };
        }
    }

    pub fn has_stamps(&self) -> bool {
        !self.runs.is_empty()
    }

    /// Ends the executions of a batch that will not be reported.
    pub fn discard(&self, gpu: &Gpu) {
        self.stamps().zip(&self.runs).for_each(|(stamps, run)| _ = stamps.finish(gpu, run));
    }

    /// The ranges of a batch that has run between `bounds`, in the order in which they began. If a stamp inside the
    /// batch follows its last work, the end moves up to that: the rest of the time is our own.
    pub fn ranges(
        &self,
        gpu: &Gpu,
        bounds: &mut [u64; 2],
        time_of: impl Fn(u64) -> Time,
        ordinals: &mut Ordinals,
    ) -> Vec<Range> {
        if std::mem::replace(&mut ordinals.frame, self.frame) != self.frame || ordinals.is_by_batch {
            ordinals.counts.clear();
        }
        let times = self.stamps().zip(&self.runs).map(|(stamps, run)| {
            let time = |value: &Option<u64>| time_of(value.ok_or("a label in a subpass that runs once for each view")?);
            stamps.finish(gpu, run).map(|values| values.iter().map(time).collect())
        });
        let [start, end] = bounds.map(Ok);
        let range = |name: &CompactString| Range {
            kind: RangeKind::Label,
            name: name.as_str().into(),
            edges: [start, end],
            execution: 0,
            cut_by: None,
        };
        let ranges = Vec::from_iter(self.queue_labels.iter().chain(&self.labels.names).map(range));
        let mut replay = Replay {
            times: Vec::from_iter(times).into_iter(),
            ordinals,
            open: (self.queue_labels.len()..ranges.len()).collect(),
            unnamed_labels: self.labels.unnamed,
            ranges,
            waiting: Vec::new(),
            latest: start,
            execution: 0,
        };
        for recording in &self.recordings {
            match recording {
                Some(recording) => replay.play(recording),
                None => replay.work(),
            }
            replay.execution += 1;
        }
        replay.ordinals.is_by_batch |= self.frame.is_none() && !replay.ordinals.counts.is_empty();
        replay.waiting.extend(replay.open.iter().map(|&index| (index, 1)));
        bounds[1] = replay.latest.ok().filter(|&ns| bounds[0] < ns && ns < bounds[1]).unwrap_or(bounds[1]);
        replay.stamp(Ok(bounds[1]));
        replay.ranges[..self.queue_labels.len()].iter_mut().for_each(|label| label.edges[1] = Ok(bounds[1]));
        // The pieces that were cut off labels come first in their passes, the outermost first.
        let mut ranges = Vec::from_iter(replay.ranges.into_iter().enumerate());
        ranges.sort_by_key(|(index, range)| (range.cut_by.unwrap_or(*index), range.cut_by.map(|_| Reverse(*index))));
        ranges.into_iter().map(|(_, range)| range).collect()
    }
}

struct Replay<'a> {
    /// For each recording with stamps, in the order in which they start to play.
    times: std::vec::IntoIter<Result<Vec<Time>, &'static str>>,
    ordinals: &'a mut Ordinals,
    ranges: Vec<Range>,
    open: Vec<usize>,
    unnamed_labels: u64,
    /// The edges since the last stamp or work: a range, and which of its two.
    waiting: Vec<(usize, usize)>,
    /// The time of the last stamp, unless work has followed it.
    latest: Time,
    execution: usize,
}

impl Replay<'_> {
    fn play(&mut self, recording: &Recording) {
        let times = recording.stamps.as_ref().and_then(|_| self.times.next());
        let mut times = times.unwrap_or(Err(super::NO_VALUES)).map(Vec::into_iter);
        for event in &recording.events {
            match event {
                Event::Open(kind, name) => self.open(*kind, name),
                Event::Close(kind) => self.close(*kind),
                Event::Stamp => self.stamp(match &mut times {
                    Ok(times) => times.next().unwrap_or(Err(super::NO_VALUES)),
                    Err(reason) => Err(reason),
                }),
                Event::NoStamp(reason) => self.stamp(Err(reason)),
                Event::Work => self.work(),
                Event::Execute(secondary) => self.play(secondary),
            }
        }
    }

    fn open(&mut self, kind: RangeKind, name: &Name) {
        if kind == RangeKind::Label && (self.unnamed_labels > 0 || self.open.len() >= OpenLabels::MAX_DEPTH) {
            self.unnamed_labels += 1;
            return;
        }
        let ordinal = || *self.ordinals.counts.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
        self.open.push(self.ranges.len());
        self.waiting.push((self.ranges.len(), 0));
        self.ranges.push(Range {
            kind,
            name: name.text(ordinal),
            edges: [Err(NO_PLACE); 2],
            execution: self.execution,
            cut_by: None,
        });
    }

    fn close(&mut self, kind: RangeKind) {
        if kind == RangeKind::Label && self.unnamed_labels > 0 {
            self.unnamed_labels -= 1;
        } else if let Some(innermost) = self.open.iter().rposition(|&index| self.ranges[index].kind == kind) {
            let mut index = self.open.remove(innermost);
            // A label that began before the current pass is cut in two, so that the pass stays whole.
            if let Some(&pass) = self.open[innermost..].iter().find(|&&it| self.ranges[it].kind == RangeKind::Pass) {
                let cut = self.ranges[pass].edges[0];
                let label = &mut self.ranges[index];
                label.edges[1] = cut;
                let rest = Range { name: Arc::clone(&label.name), edges: [cut; 2], cut_by: Some(pass), ..*label };
                index = self.ranges.len();
                self.ranges.push(rest);
            }
            self.waiting.push((index, 1));
        }
    }

    fn stamp(&mut self, time: Time) {
        self.waiting.drain(..).for_each(|(index, edge)| self.ranges[index].edges[edge] = time);
        self.latest = time;
    }

    fn work(&mut self) {
        self.stamp(self.latest);
        self.latest = Err(NO_PLACE);
    }
}
