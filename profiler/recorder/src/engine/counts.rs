//! Numbers that any thread adds to, and that start from zero with each frame.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::table::NameId;

const MAX_COUNTS: usize = 32;

pub struct Counts([(OnceLock<NameId>, AtomicU64); MAX_COUNTS]);

pub static COUNTS: Counts = Counts([const { (OnceLock::new(), AtomicU64::new(0)) }; _]);

impl Counts {
    pub fn find(&self, name: NameId) -> Option<&AtomicU64> {
        self.0.iter().find(|(known, _)| *known.get_or_init(|| name) == name).map(|(_, count)| count)
    }

    /// Takes the counts of the frame that is ending.
    pub fn take(&self) -> impl Iterator<Item = (NameId, u64)> {
        self.0.iter().map_while(|(name, count)| Some((*name.get()?, count.swap(0, Relaxed))))
    }
}
