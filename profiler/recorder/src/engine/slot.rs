//! The running totals of one thread's folded spans of one name.
//!
//! Only that thread writes them, with plain stores. They only grow, so the writer can take the difference from what
//! it last saw at any time, even while the thread is blocked, and count nothing twice.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64, fence};

use frametrace_format::Totals;

use super::frames::Epoch;

/// Sixteen to each power of two, as in an hdrhistogram of one significant digit, up to 18 minutes.
const BUCKETS: usize = 16 * 40;
const LONGEST_NS: u64 = (1 << 40) - 1;
const NO_LENGTH: u64 = LONGEST_NS + 1;
const BUCKET_SHIFT: u32 = f64::MANTISSA_DIGITS - 1 - 4;

#[repr(C)]
pub struct Slot {
    /// Twice the count, and odd during an update: a sequence lock.
    version: AtomicU64,
    total_ns: AtomicU64,
    self_ns: AtomicU64,
    epoch: AtomicU32,
    first_epoch: AtomicU32,
    /// The window that the buckets count for.
    window: AtomicU32,
    /// The latest length, which the next span puts in its bucket. That work then need not wait for the clock.
    unbucketed_ns: AtomicU64,
    /// One more than are used: the last takes [`NO_LENGTH`].
    buckets: [AtomicU64; BUCKETS + 1],
}

/// A slot's totals since the thread began. Those that the writer has not seen are of spans that ended in `epoch`,
/// or, if the thread's buffer was full, anywhere from `first_epoch` to it.
#[derive(Clone, Copy, Debug)]
pub struct Snapshot {
    pub first_epoch: Epoch,
    pub epoch: Epoch,
    pub totals: Totals,
}

impl Slot {
    pub fn new(epoch: Epoch) -> Self {
        Self {
            version: AtomicU64::new(0),
            total_ns: AtomicU64::new(0),
            self_ns: AtomicU64::new(0),
            epoch: AtomicU32::new(epoch.0),
            first_epoch: AtomicU32::new(epoch.0),
            window: AtomicU32::new(epoch.window()),
            unbucketed_ns: AtomicU64::new(NO_LENGTH),
            buckets: [const { AtomicU64::new(0) }; _],
        }
    }

    #[inline(always)]
    pub fn epoch(&self) -> Epoch {
        Epoch(self.epoch.load(Relaxed))
    }

    /// Adds a span that ended in the same frame as the last.
    #[inline(always)]
    pub fn add(&self, epoch: Epoch, duration_ns: u64, self_ns: u64) {
        self.update(epoch, duration_ns, self_ns, || {});
    }

    /// Adds a span that ended in a later frame than the last.
    pub fn add_in_new_frame(&self, first_epoch: Epoch, epoch: Epoch, duration_ns: u64, self_ns: u64) {
        if epoch.window() != 0 && epoch.window() != self.window.load(Relaxed) {
            self.buckets.iter().for_each(|bucket| bucket.store(0, Relaxed));
            self.unbucketed_ns.store(NO_LENGTH, Relaxed);
            self.window.store(epoch.window(), Release);
        }
        self.update(epoch, duration_ns, self_ns, || {
            self.first_epoch.store(first_epoch.0, Relaxed);
            self.epoch.store(epoch.0, Relaxed);
        });
    }

    #[inline(always)]
    fn update(&self, epoch: Epoch, duration_ns: u64, self_ns: u64, also: impl FnOnce()) {
        let grow = |cell: &AtomicU64, by: u64| cell.store(cell.load(Relaxed).wrapping_add(by), Relaxed);
        let version = self.version.load(Relaxed);
        self.version.store(version + 1, Relaxed);
        fence(Release);
        also();
        grow(&self.total_ns, duration_ns);
        grow(&self.self_ns, self_ns);
        if epoch.window() != 0 {
            grow(&self.buckets[bucket_of(self.unbucketed_ns.load(Relaxed))], 1);
            self.unbucketed_ns.store(duration_ns.min(LONGEST_NS), Relaxed);
        }
        self.version.store(version + 2, Release);
    }

    /// `None` if the thread is in the middle of an update.
    pub fn snapshot(&self) -> Option<Snapshot> {
        let version = self.version.load(Acquire);
        let snapshot = Snapshot {
            first_epoch: Epoch(self.first_epoch.load(Relaxed)),
            epoch: self.epoch(),
            totals: Totals {
                count: version / 2,
                total_ns: self.total_ns.load(Relaxed),
                self_ns: self.self_ns.load(Relaxed),
            },
        };
        fence(Acquire);
        (version.is_multiple_of(2) && version == self.version.load(Relaxed)).then_some(snapshot)
    }

    /// The lengths of the spans that ended in `window`, as each occupied bucket's lowest length and its count.
    pub fn durations(&self, window: u32) -> impl Iterator<Item = (u64, u64)> {
        let buckets = if self.window.load(Acquire) == window { &self.buckets[..BUCKETS] } else { &[] };
        let lowest_ns = |bucket: usize| f64::from_bits(1f64.to_bits() + ((bucket as u64) << BUCKET_SHIFT)) as u64;
        let latest = bucket_of(self.unbucketed_ns.load(Relaxed));
        let counts = buckets
            .iter()
            .enumerate()
            .map(move |(bucket, count)| (bucket, count.load(Relaxed) + u64::from(bucket == latest)));
        counts.filter(|&(_, count)| count > 0).map(move |(bucket, count)| (lowest_ns(bucket), count))
    }
}

/// A float's exponent and leading bits are the bucket's number, and cheaper to get than a count of leading zeros.
#[inline(always)]
fn bucket_of(duration_ns: u64) -> usize {
    let bits = (duration_ns.max(1).cast_signed() as f64).to_bits();
    (((bits - 1f64.to_bits()) >> BUCKET_SHIFT) as usize).min(BUCKETS)
}
