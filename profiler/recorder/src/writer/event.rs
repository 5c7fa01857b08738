//! What the writer hands to sections. Times are the recorder's.

use std::cell::RefCell;
use std::rc::Rc;

use frametrace_format::{PipelineTotals, Totals};

use super::ranges::Contents;
use crate::engine::{Details, Ended, Name};

/// A thread or a GPU queue.
#[derive(Debug)]
pub struct Track {
    pub id: u32,
    /// A thread's name, or a queue's description.
    pub name: RefCell<Rc<str>>,
    pub is_gpu: bool,
}

impl Track {
    pub fn new(id: u32, name: &str, is_gpu: bool) -> Rc<Self> {
        Rc::new(Self { id, name: RefCell::new(name.into()), is_gpu })
    }
}

#[derive(Clone, Debug)]
pub struct Event {
    /// The start of the frame that it belongs to, which no two frames share; 0 before the first.
    pub frame_ns: u64,
    pub what: What,
}

impl Event {
    /// How many events' worth of memory it takes.
    pub fn weight(&self) -> usize {
        match &self.what {
            What::Batch { contents, .. } => 2 + contents.written.len() + 2 * contents.folded.len(),
            _ => 1,
        }
    }
}

#[derive(Clone, Debug)]
pub enum What {
    /// The frame begins.
    Frame {
        track: Rc<Track>,
        number: u64,
        /// Those created before it.
        pipelines: PipelineTotals,
    },
    Span {
        track: Rc<Track>,
        name: &'static Name,
        span: Ended,
        details: Option<Rc<Details>>,
    },
    /// The spans ended between the start of frame `first_frame_ns` and the end of this one.
    Folded {
        track: Rc<Track>,
        name: &'static Name,
        totals: Totals,
        first_frame_ns: u64,
        seen_ns: u64,
    },
    Threshold {
        track: Rc<Track>,
        at_ns: u64,
        below_ns: u64,
    },
    Counter {
        name: &'static Name,
        at_ns: u64,
        value: f64,
    },
    Resident {
        at_ns: u64,
        bytes: u64,
    },
    Batch {
        track: Rc<Track>,
        id: u64,
        start_ns: u64,
        end_ns: u64,
        contents: Rc<Contents>,
    },
    WithoutRanges {
        reason: Rc<str>,
        executions: u64,
    },
    /// What was counted in the frame, which is about to end.
    Count {
        name: &'static Name,
        count: u64,
    },
    Untimed {
        reason: Rc<str>,
    },
    ThreadEnded {
        track: u32,
    },
}
