//! What reaches the writer other than through a thread's buffer: the rare things, and those whose order matters
//! across threads. Sending takes no lock.

use std::sync::Arc;

use frametrace_format::RangeKind;
use rtrb::Consumer;

use super::{Frame, Pair, Record, Slot};
use crate::table::{Fact, NameId};

pub enum Message {
    Frame(Frame),
    Thread {
        track: u32,
        name: String,
        ring: Consumer<Record>,
    },
    ThreadName {
        track: u32,
        name: String,
    },
    Slot {
        track: u32,
        name: NameId,
        slot: Arc<Slot>,
    },
    Fact(Fact, String),
    Queue {
        track: u32,
        description: String,
        at_ns: u64,
    },
    Batch {
        track: u32,
        id: u64,
        start_ns: u64,
        end_ns: u64,
        ranges: Vec<GpuRange>,
    },
    WithoutRanges {
        reason: String,
        executions: u64,
    },
    Pipeline(PipelineNews),
    /// Those of the frame that the next frame message ends.
    Counts(Vec<(NameId, u64)>),
    Settle {
        track: u32,
        ns: u64,
    },
    Switch(String),
    Pair(Pair),
    End(Ending),
}

pub struct GpuRange {
    pub name: compact_str::CompactString,
    pub kind: RangeKind,
    pub start_ns: u64,
    pub end_ns: u64,
}

pub enum PipelineNews {
    Created { track: u32, json: String },
    Named { id: u64, name: String },
    Used { id: u64 },
}

/// Why the writer is to finish.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Exit,
    /// Too many frames were waiting for it.
    Overrun,
}
