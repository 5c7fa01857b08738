//! Scopes, waits and stages.

use std::marker::PhantomData;

use crate::owner::{self, Mode};
use crate::table::{Detail, Moment, NameId, Text};
use crate::{Signal, Site, StageSite, engine};

/// Times work from here until the returned [`Span`] is dropped.
#[macro_export]
macro_rules! scope {
    ($name:expr) => {{
        static SITE: $crate::Site = $crate::Site::work($name);
        $crate::Span::begin(&SITE)
    }};
}

/// Like [`scope!`], for time in which the thread waits. A wait is never named as a cause, and is not busy time.
#[macro_export]
macro_rules! wait {
    ($name:expr) => {{
        static SITE: $crate::Site = $crate::Site::wait($name);
        $crate::Span::begin(&SITE)
    }};
}

/// Ends the stage `<scope>.<name>` of a span, which began at the previous stage's end or at the span's start.
#[macro_export]
macro_rules! stage {
    ($span:expr, $name:expr) => {{
        static SITE: $crate::StageSite = $crate::StageSite::work($name);
        $span.end_stage(&SITE)
    }};
}

/// Like [`stage!`], for a stage in which the thread waited.
#[macro_export]
macro_rules! wait_stage {
    ($span:expr, $name:expr) => {{
        static SITE: $crate::StageSite = $crate::StageSite::wait($name);
        $span.end_stage(&SITE)
    }};
}

/// A timed region, which ends when this is dropped. It stays on the thread that began it.
#[derive(Debug)]
#[must_use = "a span ends when it is dropped: bind it with `let _span = ...`"]
pub struct Span {
    site: &'static Site,
    open: OpenSpan,
    stage_start: Moment,
    thread_bound: PhantomData<*const ()>,
}

impl Span {
    /// Begins a span. It is measured if recording is on now.
    #[inline(always)]
    pub fn begin(site: &'static Site) -> Self {
        let open = OpenSpan::begin(|| site.id());
        Self { site, open, stage_start: open.start, thread_bound: PhantomData }
    }

    /// Whether the span is being measured, for skipping arguments that are costly to work out.
    #[inline(always)]
    pub fn is_recording(&self) -> bool {
        self.open.is_recording()
    }

    /// Attaches an argument, which the trace shows unless the span is folded.
    #[inline]
    pub fn arg<'a>(&mut self, key: &str, value: impl Into<Value<'a>>) {
        self.open.add_detail(key, value.into().0);
    }

    /// Says that this wait was ended by the thread that last raised `signal`. Call it once the wait is over.
    #[inline]
    pub fn ended_by(&mut self, signal: &Signal) {
        self.open.add_detail("", Detail::EndedBySignal(signal.last_raise()));
    }

    /// Says that this wait was ended by a GPU batch.
    #[inline]
    pub fn ended_by_batch(&mut self, batch_id: u64) {
        self.open.add_detail("", Detail::EndedByBatch(batch_id));
    }

    /// Ends a stage. See [`stage!`].
    #[inline(always)]
    pub fn end_stage(&mut self, stage: &StageSite) {
        if self.is_recording() {
            let name = stage.id_within(self.site);
            self.stage_start = OpenSpan { name, start: self.stage_start, has_details: false, ..self.open }.end();
        }
    }
}

impl Drop for Span {
    #[inline(always)]
    fn drop(&mut self) {
        if self.is_recording() {
            self.open.end();
        }
    }
}

/// A span without its guard.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct OpenSpan {
    name: NameId,
    start: Moment,
    has_details: bool,
    /// The start says so too, but a branch on it would wait for the clock.
    is_recording: bool,
}

impl OpenSpan {
    #[inline(always)]
    pub fn begin(name: impl FnOnce() -> NameId) -> Self {
        if !Mode::may_record() {
            return Self::default();
        }
        let name = name();
        if Mode::Recording.is_current() {
            return Self { name, start: engine::moment(), has_details: false, is_recording: true };
        }
        let start = begin_in_owner();
        Self { name, start, has_details: false, is_recording: start.at_ns != 0 }
    }

    #[inline(always)]
    pub fn is_recording(&self) -> bool {
        self.is_recording
    }

    #[inline(always)]
    pub fn add_detail(&mut self, key: &str, detail: Detail<Text<'_>>) {
        if self.is_recording()
            && let Some(table) = owner::table()
        {
            self.has_details = true;
            (table.add_detail)(self.name, self.start.at_ns, Text::new(key), detail);
        }
    }

    #[inline(always)]
    pub fn end(self) -> Moment {
        if Mode::Recording.is_current() {
            engine::end_span(self.name, self.start, engine::clock::now_ns(), self.has_details)
        } else {
            end_in_owner(self.name, self.start, self.has_details)
        }
    }

    /// Ends the span, with the details that `attach` adds unless it is known to be folded.
    #[cfg(feature = "tracing")]
    pub fn end_with(mut self, attach: impl FnOnce(&mut Self)) {
        if !Mode::Recording.is_current() {
            attach(&mut self);
            self.end();
            return;
        }
        let end_ns = engine::clock::now_ns();
        if !engine::is_short(end_ns.saturating_sub(self.start.at_ns)) {
            attach(&mut self);
        }
        engine::end_span(self.name, self.start, end_ns, self.has_details);
    }
}

#[cold]
fn begin_in_owner() -> Moment {
    owner::table().map_or_else(Moment::default, |table| (table.begin)())
}

#[cold]
fn end_in_owner(name: NameId, start: Moment, has_details: bool) -> Moment {
    owner::table().map_or(start, |table| (table.end)(name, start, has_details))
}

/// An argument's value: an integer, a float, a `bool` or a `&str`.
#[derive(Clone, Copy)]
pub struct Value<'a>(Detail<Text<'a>>);

macro_rules! value_from {
    ($variant:ident as $wide:ty: $($narrow:ty),*) => {$(
        impl From<$narrow> for Value<'_> {
            #[inline]
            fn from(value: $narrow) -> Self {
                Self(Detail::$variant(value as $wide))
            }
        }
    )*};
}
value_from!(Signed as i64: i8, i16, i32, i64, isize);
value_from!(Unsigned as u64: u8, u16, u32, u64, usize);
value_from!(Float as f64: f32, f64);
value_from!(Bool as bool: bool);

impl<'a> From<&'a str> for Value<'a> {
    #[inline]
    fn from(text: &'a str) -> Self {
        Self(Detail::Text(Text::new(text)))
    }
}
