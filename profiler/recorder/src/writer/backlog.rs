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
    weight: usize,
    /// The frames whose events are all here.
    frames: VecDeque<Opening>,
}

impl Backlog {
    pub fn push(&mut self, event: Event) {
        if let What::Frame { number, pipelines, .. } = event.what {
            // The frame that is ending stays, however long it was.
            let keeps_from_ns = self.frames.back().map_or(0, |ending| ending.at_ns.saturating_sub(KEPT_NS));
            while self.frames.get(1).is_some_and(|second| second.at_ns <= keeps_from_ns) {
                self.drop_frame();
            }
            self.frames.push_back(Opening { number, at_ns: event.frame_ns, pipelines });
        }
        while self.weight >= MAX_EVENTS {
            self.drop_frame();
        }
        if !self.frames.is_empty() {
            self.weight += event.weight();
            self.events.push_back(event);
        }
    }

    /// Whether the latest frame alone is about to overflow it.
    pub fn is_filled_by_one_frame(&self) -> bool {
        self.frames.len() == 1 && self.weight + 1 >= MAX_EVENTS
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
        let later = self.events.iter().skip(1).take_while(|event| !matches!(event.what, What::Frame { .. })).count();
        let count = self.events.len().min(1 + later);
        self.weight -= self.events.drain(..count).map(|event| event.weight()).sum::<usize>();
    }
}
