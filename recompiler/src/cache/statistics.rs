//! What the caches count, for the program and for the trace.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A cache's counts so far. Each lookup of a module is one hit, disk hit or miss.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Statistics {
    /// Lookups answered from memory.
    pub hits: u64,
    /// Modules read from disk.
    pub disk_hits: u64,
    /// Modules compiled.
    pub misses: u64,
    /// Plans made from code.
    pub plans_made: u64,
    /// Plans decoded from disk.
    pub plans_decoded: u64,
    /// Bytes of SPIR-V that someone holds.
    pub live_bytes: u64,
    /// Entries of the tables that share what is in use.
    pub live_entries: u64,
}

#[derive(Default)]
pub(super) struct Counters {
    pub hits: AtomicU64,
    pub disk_hits: AtomicU64,
    pub misses: AtomicU64,
    pub plans_made: AtomicU64,
    pub plans_decoded: AtomicU64,
    pub live_bytes: Arc<AtomicU64>,
}

/// Adds one to a count, and sets the trace's counter of that name.
macro_rules! count {
    ($count:expr, $name:ident) => {{
        let total = $count.fetch_add(1, std::sync::atomic::Ordering::Relaxed) + 1;
        tracing::debug!(counter.$name = total);
    }};
}
pub(super) use count;

impl Counters {
    pub fn read(&self, live_entries: usize) -> Statistics {
        Statistics {
            hits: self.hits.load(Relaxed),
            disk_hits: self.disk_hits.load(Relaxed),
            misses: self.misses.load(Relaxed),
            plans_made: self.plans_made.load(Relaxed),
            plans_decoded: self.plans_decoded.load(Relaxed),
            live_bytes: self.live_bytes.load(Relaxed),
            live_entries: live_entries as u64,
        }
    }
}

/// SPIR-V that counts as live until it is dropped.
pub(super) struct LiveWords {
    pub words: Box<[u32]>,
    total: Arc<AtomicU64>,
}

impl LiveWords {
    pub fn new(words: Vec<u32>, counters: &Counters) -> Self {
        let live = Self { words: words.into(), total: Arc::clone(&counters.live_bytes) };
        live.add(size_of_val(&*live.words) as u64);
        live
    }

    fn add(&self, bytes: u64) {
        let total = self.total.fetch_add(bytes, Relaxed).wrapping_add(bytes);
        tracing::debug!(counter.shader_cache_live_bytes = total);
    }
}

impl Drop for LiveWords {
    fn drop(&mut self) {
        self.add((size_of_val(&*self.words) as u64).wrapping_neg());
    }
}
