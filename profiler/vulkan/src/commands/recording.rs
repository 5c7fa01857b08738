//! What a command buffer holds, from its `vkEndCommandBuffer` until its last execution has been reported.

use std::ops::AddAssign;
use std::sync::Arc;

use compact_str::CompactString;
use frametrace::gpu::{FrameCount, RangeKind};

use super::Name;
use super::encoder::Place;
use crate::timing::Stamps;

/// Something that happens in a command buffer.
pub enum Event {
    Open(RangeKind, Name),
    Close(RangeKind),
    /// The recording's next stamp.
    Stamp,
    /// A stamp that was due, and why it is not there.
    NoStamp(&'static str),
    /// Commands that take time.
    Work,
    Execute(Arc<Recording>),
}

#[derive(Default)]
pub struct Recording {
    pub counts: Counts,
    pub events: Vec<Event>,
    pub stamps: Option<Stamps>,
    /// The secondary buffers, nested ones too, that have stamps, in the order of execution.
    pub stamped_secondaries: Vec<Arc<Recording>>,
    /// What an execution does to the queue's labels.
    pub labels: OpenLabels,
    /// Whether a range opens or closes here, or in a secondary buffer.
    pub has_edges: bool,
    pub(super) entry: Place,
    pub(super) exit: Place,
}

impl Recording {
    /// The stamps that one execution writes: the buffer's own, and then its secondaries'.
    pub fn all_stamps(&self) -> impl Iterator<Item = &Stamps> {
        self.stamps.iter().chain(self.stamped_secondaries.iter().flat_map(|secondary| &secondary.stamps))
    }

    /// Whether two executions may write the same queries at once.
    pub fn may_overlap(&self) -> bool {
        self.all_stamps().any(|stamps| stamps.resets_itself)
    }
}

#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub draws: u64,
    pub dispatches: u64,
    pub barriers: u64,
    pub passes: u64,
    /// Labels with the name that ends frames.
    pub frame_labels: u64,
}

impl AddAssign for Counts {
    fn add_assign(&mut self, more: Self) {
        self.draws += more.draws;
        self.dispatches += more.dispatches;
        self.barriers += more.barriers;
        self.passes += more.passes;
        self.frame_labels += more.frame_labels;
    }
}

impl Counts {
    /// Adds one submit call, which executes this much, to the current frame.
    pub fn report_submit(self) {
        static COUNTS: [FrameCount; 5] = [
            FrameCount::new("submits"),
            FrameCount::new("draws"),
            FrameCount::new("dispatches"),
            FrameCount::new("barriers"),
            FrameCount::new("render passes"),
        ];
        let more = [1, self.draws, self.dispatches, self.barriers, self.passes];
        COUNTS.iter().zip(more).for_each(|(count, more)| count.add(more));
    }
}

/// A stack of labels, which may also have closed some that were opened before it began.
#[derive(Clone, Default)]
pub struct OpenLabels {
    closed_outer: u64,
    /// Outermost first.
    pub names: Vec<CompactString>,
    /// Those open beyond [`Self::MAX_DEPTH`].
    pub unnamed: u64,
}

impl OpenLabels {
    /// Some programs never close a label.
    pub const MAX_DEPTH: usize = 64;

    pub fn open(&mut self, name: CompactString) {
        if self.names.len() < Self::MAX_DEPTH && self.unnamed == 0 { self.names.push(name) } else { self.unnamed += 1 }
    }

    pub fn close(&mut self) {
        if self.unnamed > 0 {
            self.unnamed -= 1;
        } else if self.names.pop().is_none() {
            self.closed_outer += 1;
        }
    }

    /// Whether following another stack with this one would leave that as it is.
    pub fn is_balanced(&self) -> bool {
        self.closed_outer == 0 && self.names.is_empty() && self.unnamed == 0
    }

    pub fn follow_with(&mut self, later: &Self) {
        (0..later.closed_outer).for_each(|_| self.close());
        later.names.iter().for_each(|name| self.open(name.clone()));
        self.unnamed += later.unnamed;
    }
}
