//! The bridge as the only subscriber.
//!
//! A span without fields needs no storage: its id holds its call site. One with fields lives in a slab.

use std::cell::Cell;
use std::sync::atomic::Ordering::{AcqRel, Relaxed};
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Mutex, MutexGuard, PoisonError};

use sharded_slab::{Entry, Slab};
use tracing_core::dispatcher::{SetGlobalDefaultError, set_global_default};
use tracing_core::span::{Attributes, Current, Id, Record};
use tracing_core::{Dispatch, Event, LevelFilter, Metadata};

use super::callsite::{Callsite, INDEX_BITS, is_of_interest, record_event};
use super::entered;
use super::fields::Fields;
use crate::owner::Mode;

/// Set in the id of a span without fields.
const BARE: u64 = 1 << 63;
/// The id of a span that is not recorded: bare, without a serial number.
const UNRECORDED: u64 = BARE;
/// How many serial numbers a thread takes at a time.
const SERIAL_BLOCK: u64 = 1 << 16;

/// Makes the recorder the program's only `tracing` subscriber, which costs less than [`layer`](super::layer).
pub fn init() -> Result<(), SetGlobalDefaultError> {
    set_global_default(Dispatch::new(Subscriber::default()))
}

/// See [`init`].
pub struct Subscriber {
    spans: Slab<StoredSpan, SlabLayout>,
}

impl Default for Subscriber {
    fn default() -> Self {
        Self { spans: Slab::new_with_config() }
    }
}

struct StoredSpan {
    callsite: &'static Callsite,
    handles: AtomicUsize,
    fields: Mutex<Fields>,
}

impl StoredSpan {
    fn fields(&self) -> MutexGuard<'_, Fields> {
        self.fields.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct SlabLayout;

impl sharded_slab::Config for SlabLayout {
    const MAX_THREADS: usize = 1 << 15;
    const MAX_PAGES: usize = 24;
    const RESERVED_BITS: usize = 2;
}

impl Subscriber {
    #[inline]
    fn stored(&self, id: &Id) -> Option<Entry<'_, StoredSpan, SlabLayout>> {
        if id.into_u64() & BARE != 0 { None } else { self.spans.get(id.into_u64() as usize - 1) }
    }

    fn store(&self, callsite: &'static Callsite, attributes: &Attributes<'_>) -> Option<u64> {
        let mut fields = Fields::default();
        attributes.record(&mut fields);
        let key =
            self.spans.insert(StoredSpan { callsite, handles: AtomicUsize::new(1), fields: Mutex::new(fields) })?;
        Some(key as u64 + 1)
    }
}

impl tracing_core::Subscriber for Subscriber {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        crate::is_armed() && is_of_interest(metadata)
    }

    fn max_level_hint(&self) -> Option<LevelFilter> {
        (!crate::is_armed()).then_some(LevelFilter::OFF)
    }

    fn new_span(&self, attributes: &Attributes<'_>) -> Id {
        let id = match Callsite::of(attributes.metadata()).filter(|_| !Mode::Off.is_current()) {
            None => None,
            Some(callsite) if attributes.fields().is_empty() => {
                Some(BARE | next_serial() << INDEX_BITS | callsite.index as u64)
            }
            Some(callsite) => self.store(callsite, attributes),
        };
        Id::from_u64(id.unwrap_or(UNRECORDED))
    }

    fn record(&self, id: &Id, values: &Record<'_>) {
        if let Some(span) = self.stored(id) {
            values.record(&mut *span.fields());
        }
    }

    fn record_follows_from(&self, _: &Id, _: &Id) {}

    fn event(&self, event: &Event<'_>) {
        record_event(event);
    }

    fn enter(&self, id: &Id) {
        if id.into_u64() > UNRECORDED {
            if let Some(callsite) = Callsite::at(id.into_u64() as usize % (1 << INDEX_BITS)) {
                entered::enter(id, callsite, false);
            }
        } else if let Some(span) = self.stored(id) {
            let is_wait = span.fields().is_wait;
            entered::enter(id, span.callsite, is_wait);
        }
    }

    fn exit(&self, id: &Id) {
        entered::exit(id, |slice| {
            if let Some(span) = self.stored(id) {
                span.fields().attach_to(slice);
            }
        });
    }

    fn clone_span(&self, id: &Id) -> Id {
        if let Some(span) = self.stored(id) {
            span.handles.fetch_add(1, Relaxed);
        }
        id.clone()
    }

    fn try_close(&self, id: Id) -> bool {
        let is_last = self.stored(&id).is_some_and(|span| span.handles.fetch_sub(1, AcqRel) == 1);
        is_last && self.spans.remove(id.into_u64() as usize - 1)
    }

    fn current_span(&self) -> Current {
        entered::innermost().map_or_else(Current::none, |(id, callsite)| Current::new(id, callsite.metadata))
    }
}

/// A number above zero that no other span has.
#[inline]
fn next_serial() -> u64 {
    static NEXT_BLOCK: AtomicU64 = AtomicU64::new(SERIAL_BLOCK);
    thread_local!(static NEXT: Cell<u64> = const { Cell::new(0) });
    let serial = Some(NEXT.get()).filter(|serial| !serial.is_multiple_of(SERIAL_BLOCK));
    let serial = serial.unwrap_or_else(|| NEXT_BLOCK.fetch_add(SERIAL_BLOCK, Relaxed));
    NEXT.set(serial + 1);
    serial
}
