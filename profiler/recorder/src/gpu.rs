//! For code that times a GPU: `frametrace-vulkan`, or a driver with timestamps of its own.

use crate::owner::{self, Mode};
use crate::run::state;
pub use crate::sys::{monotonic_ns, spawn_in_background};
pub use crate::table::FrameSource;
use crate::table::{Fact, Text};

/// Says that this copy of the recorder belongs to a layer and not to the program. If it is the only copy, the
/// `APS5_TRACE_*` variables are left to AnyPS5's own recorder. Call it before anything else.
pub fn act_as_layer() {
    crate::engine::act_as_layer();
}

/// Asks to be the one module that times the GPU, since two would count each batch twice. Asking again gives the same answer.
pub fn claim() -> bool {
    owner::table().is_some_and(|table| (table.claim_gpu)(owner::module()))
}

/// Ends a frame, unless a source that outranks this one has ended any.
#[inline]
pub fn frame(source: FrameSource) {
    if Mode::Off.is_current() {
        // Recording may have stopped in the middle of a block.
        crate::engine::ARMS.return_to_base();
    } else if let Some(table) = owner::table() {
        (table.frame)(source);
    }
}

/// Names the device that draws the frames, and its driver.
pub fn describe_device(name: &str, driver: &str) {
    state(Fact::Gpu, name);
    state(Fact::Driver, driver);
}

/// A batch id that is unique in the process, from 1.
pub fn next_batch_id() -> u64 {
    owner::table().map_or(0, |table| (table.next_batch_id)())
}

/// The id of the batch that this thread submitted last, for [`Span::ended_by_batch`](crate::Span::ended_by_batch). It
/// is 0, which links to nothing, when the GPU is not being timed.
pub fn last_batch_id() -> u64 {
    owner::table().map_or(0, |table| (table.last_batch_id)())
}

/// One GPU queue's track. Times are those of [`crate::now_ns`].
#[derive(Debug)]
pub struct Queue {
    track: u32,
}

impl Queue {
    /// Opens a track. Do so before the queue's first batch is submitted.
    pub fn open(description: &str) -> Self {
        Self { track: owner::table().map_or(0, |table| (table.open_queue)(Text::new(description))) }
    }

    /// Reports a batch that has run.
    pub fn batch(&self, id: u64, start_ns: u64, end_ns: u64) {
        if let Some(table) = owner::table() {
            (table.batch)(self.track, id, start_ns, end_ns);
        }
    }

    /// Promises that every batch which starts before `ns` has been reported. GPU busy covers only the frames that all
    /// queues have settled, so keep calling this while the queue is idle.
    pub fn settle(&self, ns: u64) {
        if let Some(table) = owner::table() {
            (table.settle)(self.track, ns);
        }
    }

    /// Counts a batch that could not be timed.
    pub fn untimed(&self, reason: &str) {
        state(Fact::UntimedBatch, reason);
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        self.settle(u64::MAX);
    }
}
