//! Finds the copy of this crate that records for the process: the first in load order.

use std::cell::Cell;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use crate::table::Table;
use crate::{counter, engine, sys};

/// What this copy does with a span.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Mode {
    /// Nothing more will be recorded.
    Off,
    /// This copy owns the recorder, and the window is not open.
    Waiting,
    /// This copy owns the recorder, and spans are recorded.
    Recording,
    /// Another copy owns the recorder.
    Forwarding,
    /// Nobody has looked yet.
    Unstarted,
}

/// A [`Mode`].
static MODE: AtomicU8 = AtomicU8::new(Mode::Unstarted as u8);
static OWNER: OnceLock<Option<&'static Table>> = OnceLock::new();

impl Mode {
    #[inline(always)]
    pub fn is_current(self) -> bool {
        MODE.load(Relaxed) == self as u8
    }

    /// Whether a span that begins now may have to be recorded.
    #[inline(always)]
    pub fn may_record() -> bool {
        MODE.load(Relaxed) >= Self::Recording as u8
    }

    pub fn enter(self) {
        MODE.store(self as u8, Relaxed);
    }

    pub fn enter_from(self, from: Self) {
        let _ = MODE.compare_exchange(from as u8, self as u8, Relaxed, Relaxed);
    }
}

/// The recorder's functions, unless it never had anything to record. The first call starts it.
#[inline]
pub fn table() -> Option<&'static Table> {
    OWNER.get().copied().unwrap_or_else(connect)
}

/// Stands for this copy of the crate.
pub fn module() -> usize {
    std::ptr::from_ref(&MODE).addr()
}

#[cold]
fn connect() -> Option<&'static Table> {
    unless_reentered(|| {
        let found = sys::first_recorder();
        let is_own = std::ptr::eq(found.table, &engine::TABLE);
        let is_armed = if is_own { engine::start() } else { (found.table.is_armed)() };
        if is_armed {
            found.pin();
            counter::publish_through(found.table);
        }
        let table = *OWNER.get_or_init(|| is_armed.then_some(found.table));
        if table.is_some() { Mode::Forwarding } else { Mode::Off }.enter_from(Mode::Unstarted);
        table
    })?
}

thread_local!(static IS_INSIDE: Cell<bool> = const { Cell::new(false) });

/// From within [`unless_reentered`], and with no lock held, runs `work` as if the program had called it.
pub fn from_outside(work: impl FnOnce()) {
    let was_inside = IS_INSIDE.replace(false);
    work();
    IS_INSIDE.set(was_inside);
}

/// Runs `work`, which may lock or allocate, unless this thread is inside such work already. That happens when the
/// program's allocator is instrumented.
pub fn unless_reentered<T>(work: impl FnOnce() -> T) -> Option<T> {
    sys::keeping_last_error(|| {
        if IS_INSIDE.replace(true) {
            return None;
        }
        let result = work();
        IS_INSIDE.set(false);
        Some(result)
    })
}
