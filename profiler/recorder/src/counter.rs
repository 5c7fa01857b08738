//! Counters, and live bytes by tag.

use std::ptr;
use std::sync::Once;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicPtr};

use crate::owner::{self, Mode};
use crate::table::{Kind, NameId, Table};
use crate::{Site, sys};

/// Sets the counter with this name to a number.
#[macro_export]
macro_rules! counter {
    ($name:expr, $value:expr) => {{
        static COUNTER: $crate::Counter = $crate::Counter::new($name);
        #[allow(clippy::unnecessary_cast)]
        COUNTER.set($value as f64)
    }};
}

/// A value that changes over time. [`counter!`](crate::counter) makes one per call site.
#[derive(Debug)]
pub struct Counter(Site);

impl Counter {
    /// Counters of one name are one counter.
    pub const fn new(name: &'static str) -> Self {
        Self(Site::new(name, Kind::Counter))
    }

    /// Records a value. One that is not finite is left out.
    #[inline]
    pub fn set(&self, value: f64) {
        if !Mode::Off.is_current() {
            count(self.0.id(), Kind::Counter, value);
        }
    }
}

fn count(name: NameId, kind: Kind, value: f64) {
    if let Some(table) = owner::table() {
        (table.count)(name, kind, value);
    }
}

/// The bytes in use under a tag, sampled at each frame's end and four times a second. Counting neither locks nor
/// allocates, so an allocator may do it.
///
/// ```
/// static TEXTURES: frametrace::LiveBytes = frametrace::LiveBytes::new("textures");
/// TEXTURES.allocated(4096);
/// TEXTURES.freed(4096);
/// ```
#[derive(Debug)]
pub struct LiveBytes {
    site: Site,
    /// The change since the recorder was last told.
    unpublished: AtomicI64,
    is_listed: AtomicBool,
    next: AtomicPtr<Self>,
}

/// This module's tags that have been used.
static TAGS: AtomicPtr<LiveBytes> = AtomicPtr::new(ptr::null_mut());

impl LiveBytes {
    /// Tags of one name add up.
    pub const fn new(tag: &'static str) -> Self {
        Self {
            site: Site::new(tag, Kind::Bytes),
            unpublished: AtomicI64::new(0),
            is_listed: AtomicBool::new(false),
            next: AtomicPtr::new(ptr::null_mut()),
        }
    }

    /// Counts an allocation.
    #[inline]
    pub fn allocated(&'static self, bytes: usize) {
        self.add(bytes as i64);
    }

    /// Counts a release.
    #[inline]
    pub fn freed(&'static self, bytes: usize) {
        self.add((bytes as i64).wrapping_neg());
    }

    #[inline]
    fn add(&'static self, bytes: i64) {
        if Mode::Off.is_current() {
            return;
        }
        self.unpublished.fetch_add(bytes, Relaxed);
        if !self.is_listed.load(Relaxed) && !self.is_listed.swap(true, Relaxed) {
            TAGS.update(Release, Acquire, |first| {
                self.next.store(first, Relaxed);
                ptr::from_ref(self).cast_mut()
            });
        }
    }
}

/// Has the recorder ask for this module's tags until the module is unloaded.
pub(crate) fn publish_through(table: &Table) {
    extern "C" fn publish() {
        let mut next = TAGS.load(Acquire);
        // SAFETY: the list holds only `&'static LiveBytes`.
        while let Some(tag) = unsafe { next.as_ref() } {
            let name = tag.site.id();
            if name != 0 && tag.unpublished.load(Relaxed) != 0 {
                count(name, Kind::Bytes, tag.unpublished.swap(0, Relaxed) as f64);
            }
            next = tag.next.load(Relaxed);
        }
    }
    extern "C" fn withdraw() {
        if let Some(table) = owner::table() {
            (table.set_publisher)(owner::module(), None);
        }
    }

    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        sys::at_exit_or_unload(withdraw);
        (table.set_publisher)(owner::module(), Some(publish));
    });
}
