//! The writer's side of one thread's buffer and slots.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{Ordering::Acquire, fence};

use frametrace_format::Totals;
use rtrb::Consumer;

use super::event::Track;
use crate::engine::{Details, Epoch, Record, Slot, Snapshot};
use crate::table::NameId;

/// A busy thread's slot is mid-update much of the time, but only for nanoseconds unless the thread was stopped there.
const SNAPSHOT_TRIES: usize = 1000;

pub struct Drain {
    pub track: Rc<Track>,
    pub slots: Vec<(NameId, Arc<Slot>)>,
    /// Whether the thread had ended before this round began, so that the round sees all of it.
    pub has_ended: bool,
    /// Everything from frames that start before this has been handed on.
    pub complete_before_ns: u64,
    /// Of the next span, which may come only in the next round.
    pub details: Option<Details>,
    ring: Consumer<Record>,
    /// The records and snapshots that this round will hand on.
    ready_records: usize,
    ready_snapshots: Vec<(NameId, Snapshot)>,
    handed_on: BTreeMap<NameId, Totals>,
    /// Each counter's latest sample of this round, with its frame and time slice. The next one in both replaces it.
    latest_samples: BTreeMap<NameId, ((Epoch, u64), Record)>,
    fold_below_ns: u64,
}

impl Drain {
    pub fn new(track: Rc<Track>, ring: Consumer<Record>, fold_below_ns: u64) -> Self {
        Self {
            track,
            slots: Vec::new(),
            has_ended: false,
            complete_before_ns: 0,
            details: None,
            ring,
            ready_records: 0,
            ready_snapshots: Vec::new(),
            handed_on: BTreeMap::new(),
            latest_samples: BTreeMap::new(),
            fold_below_ns,
        }
    }

    pub fn notice_end(&mut self) {
        self.has_ended = self.ring.is_abandoned();
        fence(Acquire);
    }

    /// Reads every slot, and says whether all could be read.
    pub fn sweep(&mut self) -> bool {
        let snapshots =
            self.slots.iter().map(|(name, slot)| Some((*name, (0..SNAPSHOT_TRIES).find_map(|_| slot.snapshot())?)));
        self.ready_snapshots.extend(snapshots.flatten());
        self.ready_snapshots.len() == self.slots.len()
    }

    /// Fixes how much of the buffer this round takes. Coming after the sweep, that includes the end of every frame
    /// before a snapshot's own.
    pub fn measure(&mut self) {
        self.ready_records = self.ring.slots();
    }

    /// The next record of this round. A folded one holds only what is new.
    pub fn next(&mut self) -> Option<Record> {
        loop {
            let (name, mut snapshot) = if self.ready_records > 0 {
                self.ready_records -= 1;
                match self.ring.pop().ok()? {
                    Record::Folded { name, snapshot } => (name, snapshot),
                    record @ Record::Counter { name, epoch, at_ns, .. } if self.fold_below_ns > 0 => {
                        let slice = (epoch, at_ns / self.fold_below_ns);
                        match self.latest_samples.insert(name, (slice, record)) {
                            Some((earlier_slice, earlier)) if earlier_slice != slice => return Some(earlier),
                            _ => continue,
                        }
                    }
                    record => return Some(record),
                }
            } else if let Some((_, (_, sample))) = self.latest_samples.pop_first() {
                return Some(sample);
            } else {
                self.ready_snapshots.pop()?
            };
            let handed_on = self.handed_on.entry(name).or_default();
            if snapshot.totals.count > handed_on.count {
                snapshot.totals = snapshot.totals - std::mem::replace(handed_on, snapshot.totals);
                return Some(Record::Folded { name, snapshot });
            }
        }
    }
}
