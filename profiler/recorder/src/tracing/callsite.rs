//! What the bridge knows about each `tracing` call site, found without a lock.

use std::fmt::Debug;
use std::ptr;
use std::sync::OnceLock;

use tracing_core::field::{Field, Visit};
use tracing_core::{Event, Metadata};

use crate::{Counter, Site};

pub const INDEX_BITS: u32 = 16;
/// Chains this long mean that the table is all but full.
const MAX_PROBES: usize = 256;

/// An open-addressed table, keyed by the address of the metadata.
static CALLSITES: [OnceLock<&'static Callsite>; 1 << INDEX_BITS] = [const { OnceLock::new() }; _];

pub struct Callsite {
    pub metadata: &'static Metadata<'static>,
    pub index: usize,
    pub work: Site,
    pub wait: Site,
    /// What each of an event's fields does.
    roles: Vec<Option<Role>>,
}

enum Role {
    Counter(Counter),
    Frame,
}

impl Callsite {
    #[inline]
    pub fn of(metadata: &'static Metadata<'static>) -> Option<&'static Self> {
        let hash = (ptr::from_ref(metadata).addr() as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - INDEX_BITS);
        let indices = (hash as usize..).take(MAX_PROBES).map(|index| index % CALLSITES.len());
        let mut found = indices.map(|index| *CALLSITES[index].get_or_init(|| Self::leak(metadata, index)));
        let callsite = found.find(|callsite| ptr::eq(callsite.metadata, metadata));
        if callsite.is_none() {
            crate::note("Some tracing spans were left out: the program has too many call sites.");
        }
        callsite
    }

    #[inline]
    pub fn at(index: usize) -> Option<&'static Self> {
        CALLSITES.get(index)?.get().copied()
    }

    #[cold]
    fn leak(metadata: &'static Metadata<'static>, index: usize) -> &'static Self {
        let roles = metadata.fields().iter().map(|field| Role::of(field.name())).collect();
        let (work, wait) = (Site::work(metadata.name()), Site::wait(metadata.name()));
        Box::leak(Box::new(Self { metadata, index, work, wait, roles }))
    }
}

impl Role {
    fn of(field: &'static str) -> Option<Self> {
        match field {
            "frametrace.frame" | "tracy.frame_mark" => Some(Self::Frame),
            _ => field.strip_prefix("counter.").map(|name| Self::Counter(Counter::new(name))),
        }
    }
}

/// Whether a span or event means anything to the recorder.
pub fn is_of_interest(metadata: &Metadata<'_>) -> bool {
    metadata.is_span() || metadata.fields().iter().any(|field| Role::of(field.name()).is_some())
}

/// Sets an event's counters, and then ends a frame if it says so.
pub fn record_event(event: &Event<'_>) {
    let Some(callsite) = Callsite::of(event.metadata()) else { return };
    if callsite.roles.iter().any(Option::is_some) {
        let mut visitor = EventVisitor { roles: &callsite.roles, ends_frame: false };
        event.record(&mut visitor);
        if visitor.ends_frame {
            crate::frame();
        }
    }
}

struct EventVisitor<'a> {
    roles: &'a [Option<Role>],
    ends_frame: bool,
}

impl Visit for EventVisitor<'_> {
    fn record_f64(&mut self, field: &Field, value: f64) {
        match self.roles.get(field.index()) {
            Some(Some(Role::Counter(counter))) => counter.set(value),
            Some(Some(Role::Frame)) => self.ends_frame |= value != 0.0,
            _ => {}
        }
    }

    fn record_i64(&mut self, field: &Field, value: i64) {
        self.record_f64(field, value as f64);
    }

    fn record_u64(&mut self, field: &Field, value: u64) {
        self.record_f64(field, value as f64);
    }

    fn record_bool(&mut self, field: &Field, value: bool) {
        self.record_f64(field, value.into());
    }

    /// Wide integers, and numbers given as `%value` or `?value`, arrive here.
    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        if let Some(Some(_)) = self.roles.get(field.index())
            && let Ok(number) = format!("{value:?}").parse()
        {
            self.record_f64(field, number);
        }
    }
}
