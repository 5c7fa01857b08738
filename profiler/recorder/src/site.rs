//! Call sites: each looks its name up once.

use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicU16, AtomicU32};

use crate::owner;
use crate::table::{Kind, NameId, Text};

/// A span's name. [`scope!`](crate::scope) and [`wait!`](crate::wait) make one per call site; make your own for names
/// that are chosen at run time.
#[derive(Debug)]
pub struct Site {
    id: AtomicU16,
    kind: Kind,
    name: &'static str,
}

impl Site {
    /// A name for work.
    pub const fn work(name: &'static str) -> Self {
        Self::new(name, Kind::Work)
    }

    /// A name for time in which the thread waits for something else.
    pub const fn wait(name: &'static str) -> Self {
        Self::new(name, Kind::Wait)
    }

    pub(crate) const fn new(name: &'static str, kind: Kind) -> Self {
        Self { id: AtomicU16::new(0), kind, name }
    }

    #[inline(always)]
    pub(crate) fn id(&self) -> NameId {
        match self.id.load(Acquire) {
            0 => self.register(),
            id => id,
        }
    }

    #[cold]
    fn register(&self) -> NameId {
        let id = intern(self.name, self.kind);
        self.id.fetch_max(id, Release);
        id
    }
}

/// A stage's name. [`stage!`](crate::stage) and [`wait_stage!`](crate::wait_stage) make one per call site.
#[derive(Debug)]
pub struct StageSite {
    /// The last scope's name in the high half, and the full name under it in the low half.
    ids: AtomicU32,
    kind: Kind,
    name: &'static str,
}

impl StageSite {
    /// A stage that works, unless its scope is a wait.
    pub const fn work(name: &'static str) -> Self {
        Self { ids: AtomicU32::new(0), kind: Kind::Work, name }
    }

    /// A stage that waits.
    pub const fn wait(name: &'static str) -> Self {
        Self { ids: AtomicU32::new(0), kind: Kind::Wait, name }
    }

    #[inline(always)]
    pub(crate) fn id_within(&self, scope: &Site) -> NameId {
        let ids = self.ids.load(Acquire);
        if (ids >> 16) as NameId == scope.id() { ids as NameId } else { self.register(scope) }
    }

    #[cold]
    fn register(&self, scope: &Site) -> NameId {
        let name = owner::unless_reentered(|| format!("{}.{}", scope.name, self.name));
        let id = name.map_or(0, |name| intern(&name, self.kind.max(scope.kind)));
        if id != 0 {
            self.ids.store(u32::from(scope.id()) << 16 | u32::from(id), Release);
        }
        id
    }
}

fn intern(name: &str, kind: Kind) -> NameId {
    owner::table().map_or(0, |table| (table.intern)(Text::new(name), kind))
}
