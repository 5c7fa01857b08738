//! The last seconds of events, for the hitch recorder.

use std::collections::VecDeque;

use super::event::{Event, What};
use super::section::Opening;

const KEPT_NS: u64 = 3_000_000_000;
/// Some 16 MB.
const MAX_EVENTS: usize = 1 << 18;

#[derive(Default)]
pub struct Backlog {
    events: VecDeque<Event>,
    /// The frames whose events are all here.
    frames: VecDeque<Opening>,
}

impl Backlog {
    pub fn push(&mut self, event: Event) {
        if let What::Frame { number, .. } = event.what {
            // The frame that is ending stays, however long it was.
            let keeps_from_ns = self.frames.back().map_or(0, |ending| ending.at_ns.saturating_sub(KEPT_NS));
            while self.frames.get(1).is_some_and(|second| second.at_ns <= keeps_from_ns) {
                self.drop_frame();
            }
            self.frames.push_back(Opening { number, at_ns: event.frame_ns });
        }
        if self.events.len() >= MAX_EVENTS {
            self.drop_frame();
        }
        if !self.frames.is_empty() {
            self.events.push_back(event);
        }
    }

    /// Whether the latest frame alone is about to overflow it.
    pub fn is_filled_by_one_frame(&self) -> bool {
        self.frames.len() == 1 && self.events.len() + 1 >= MAX_EVENTS
    }

    /// The first whole frame.
    pub fn opening(&self) -> Option<Opening> {
        self.frames.front().copied()
    }

    pub fn events(&self) -> impl Iterator<Item = &Event> {
        self.events.iter()
    }

    /// Drops the events up to the second frame's beginning. A frame's events all come after its own beginning.
    fn drop_frame(&mut self) {
        self.frames.pop_front();
        self.events.pop_front();
        while self.events.pop_front_if(|event| !matches!(event.what, What::Frame { .. })).is_some() {}
    }
}
