//! Turns the numbers in a record back into its name and its frame.

use std::collections::VecDeque;
use std::rc::Rc;

use super::drain::Drain;
use super::event::{Event, What};
use crate::engine::{Epoch, NAMES, Name, Record};
use crate::table::{Kind, NameId};

/// After a whole sweep, only a span that was ending at that moment can name an older frame.
const FRAMES_REMEMBERED: usize = 4096;

#[derive(Default)]
pub struct Decoder {
    /// By id less one.
    names: Vec<&'static Name>,
    /// The starts of the latest frames, one for each frame message.
    frames_ns: VecDeque<u64>,
    pub frame_messages: u64,
}

impl Decoder {
    pub fn name(&mut self, id: NameId) -> Option<&'static Name> {
        let index = usize::from(id).checked_sub(1)?;
        if index >= self.names.len() {
            NAMES.extend(&mut self.names);
        }
        self.names.get(index).copied()
    }

    /// Every counter's latest value.
    pub fn sample_counters(&mut self, at_ns: u64) -> Vec<(&'static Name, u64, f64)> {
        NAMES.extend(&mut self.names);
        let counters = self.names.iter().filter(|name| matches!(name.kind, Kind::Counter | Kind::Bytes));
        counters.filter_map(|&name| Some((name, at_ns, NAMES.value(name.id)?))).collect()
    }

    pub fn push_frame(&mut self, start_ns: u64) {
        self.frames_ns.push_back(start_ns);
        self.frame_messages += 1;
    }

    pub fn latest_frame_ns(&self) -> u64 {
        self.frames_ns.back().copied().unwrap_or(0)
    }

    /// The start of the frame that what ended at this time belongs to; 0 if none is known.
    pub fn frame_ending(&self, end_ns: u64) -> u64 {
        let next = self.frames_ns.partition_point(|&start_ns| start_ns < end_ns);
        next.checked_sub(1).map_or(0, |frame| self.frames_ns[frame])
    }

    pub fn forget_old_frames(&mut self, complete_before_ns: u64) {
        let complete = self.frames_ns.partition_point(|&start_ns| start_ns < complete_before_ns);
        self.frames_ns.drain(..complete.saturating_sub(FRAMES_REMEMBERED));
    }

    pub fn event(&mut self, drain: &mut Drain, record: Record, seen_ns: u64) -> Option<Event> {
        let track = Rc::clone(&drain.track);
        let (epoch, what) = match record {
            Record::Detail(piece) => {
                drain.details.get_or_insert_default().add(piece);
                return None;
            }
            Record::Span { name, epoch, span } => {
                let details = drain.details.take().map(Rc::new);
                (epoch, What::Span { track, name: self.name(name)?, span, details })
            }
            Record::Folded { name, snapshot } => {
                let (totals, first_frame_ns) = (snapshot.totals, self.frame_ns(snapshot.first_epoch));
                (snapshot.epoch, What::Folded { track, name: self.name(name)?, totals, first_frame_ns, seen_ns })
            }
            Record::Threshold { epoch, at_ns, below_ns } => (epoch, What::Threshold { track, at_ns, below_ns }),
            Record::Counter { name, epoch, at_ns, value } => {
                (epoch, What::Counter { name: self.name(name)?, at_ns, value })
            }
        };
        Some(Event { frame_ns: self.frame_ns(epoch), what })
    }

    fn frame_ns(&self, epoch: Epoch) -> u64 {
        let age = epoch.age(self.frame_messages);
        if age as u64 == self.frame_messages {
            return 0;
        }
        self.frames_ns.get(self.frames_ns.len().saturating_sub(age + 1)).copied().unwrap_or(0)
    }
}
