//! The C functions through which every copy of this crate in a process reaches the one that records.
//!
//! Copies of different versions meet here, so fields and variants are only ever added at the end, and a caller
//! checks `size` before it uses a field that version 1 lacks.

use std::marker::PhantomData;
use std::sync::atomic::{AtomicU32, AtomicU64};

use frametrace_format::RangeKind;

/// A name's number in the recorder; 0 is none.
pub type NameId = u16;

/// Borrowed UTF-8.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Text<'a> {
    start: *const u8,
    length: usize,
    lifetime: PhantomData<&'a str>,
}

impl<'a> Text<'a> {
    pub const fn new(text: &'a str) -> Self {
        Self { start: text.as_ptr(), length: text.len(), lifetime: PhantomData }
    }

    pub fn as_str(self) -> &'a str {
        // SAFETY: the only constructor takes a `&'a str`.
        unsafe { str::from_utf8_unchecked(std::slice::from_raw_parts(self.start, self.length)) }
    }
}

/// A moment on one thread.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Moment {
    /// The recorder's clock; 0 when recording was off.
    pub at_ns: u64,
    /// The self time of all the spans that the thread had ended by then.
    pub ended_ns: u64,
}

/// What a name is the name of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(u32)]
pub enum Kind {
    Work,
    Wait,
    Counter,
    Bytes,
    /// Only the owner uses it.
    PerFrame,
}

/// Something known about an open span, with any text held as a `T`.
#[derive(Clone, Copy)]
#[repr(C, u32)]
pub enum Detail<T> {
    Bool(bool),
    Signed(i64),
    Unsigned(u64),
    Float(f64),
    Text(T),
    EndedBySignal(u64),
    EndedByBatch(u64),
}

impl<T> Detail<T> {
    #[inline]
    pub fn map_text<'a, U>(&'a self, convert: impl FnOnce(&'a T) -> U) -> Detail<U> {
        match *self {
            Self::Bool(value) => Detail::Bool(value),
            Self::Signed(value) => Detail::Signed(value),
            Self::Unsigned(value) => Detail::Unsigned(value),
            Self::Float(value) => Detail::Float(value),
            Self::Text(ref text) => Detail::Text(convert(text)),
            Self::EndedBySignal(signal) => Detail::EndedBySignal(signal),
            Self::EndedByBatch(batch) => Detail::EndedByBatch(batch),
        }
    }
}

/// What can end frames. A later variant outranks an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u32)]
pub enum FrameSource {
    /// One swapchain's presents.
    Presents = 1,
    /// `VK_EXT_frame_boundary`, or the label or the submits that the settings put in its place.
    Boundaries,
    /// The program's own calls of [`crate::frame`].
    Calls,
}

impl FrameSource {
    pub(crate) fn label(self, settings: &crate::settings::Settings) -> &'static str {
        match self {
            Self::Presents => "presents",
            Self::Boundaries => settings.vulkan.chosen_frame_source().unwrap_or("frame boundaries"),
            Self::Calls => "frame calls",
        }
    }
}

/// How soon anything will be recorded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum WindowDistance {
    /// Not for some hundreds of frames, or some seconds.
    Far,
    /// At any moment.
    Near,
    /// The window is open, or all frames are recorded.
    Reached,
}

/// A piece of text about the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Fact {
    Commit,
    Dirty,
    TitleId,
    Title,
    ContentVersion,
    Resolution,
    Gpu,
    Driver,
    Note,
    UntimedBatch,
}

/// A timed part of a GPU batch.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Range<'a> {
    pub(crate) name: Text<'a>,
    pub(crate) kind: RangeKind,
    pub(crate) start_ns: u64,
    pub(crate) end_ns: u64,
}

impl<'a> Range<'a> {
    /// Ranges of one kind and name add up, and are compared between builds, so the name should be the same in every
    /// run. A compute pipeline's is its [`Pipeline::label`](frametrace_format::Pipeline::label).
    pub fn new(kind: RangeKind, name: &'a str, start_ns: u64, end_ns: u64) -> Self {
        Self { name: Text::new(name), kind, start_ns, end_ns }
    }
}

/// The bits of the tested switch's arm. The recorder sets the first for a block, and the program the second within it.
pub const ARM_IS_CHANGE: u32 = 1;
pub const ARM_WAS_ASKED: u32 = 2;

/// Tells the recorder of changes to one module's memory tags.
pub type Publisher = extern "C" fn();

#[repr(C)]
pub struct Table {
    pub size: usize,
    /// Starts the recorder if need be, and says whether anything more may be recorded.
    pub is_armed: extern "C" fn() -> bool,
    pub now_ns: extern "C" fn() -> u64,
    pub intern: extern "C" fn(Text<'_>, Kind) -> NameId,
    pub begin: extern "C" fn() -> Moment,
    pub add_detail: extern "C" fn(NameId, start_ns: u64, key: Text<'_>, Detail<Text<'_>>),
    pub end: extern "C" fn(NameId, start: Moment, has_details: bool) -> Moment,
    pub raise_signal: extern "C" fn() -> u64,
    pub frame: extern "C" fn(FrameSource),
    pub name_thread: extern "C" fn(Text<'_>),
    pub state: extern "C" fn(Fact, Text<'_>),
    /// Sets a counter, or adds to a memory tag.
    pub count: extern "C" fn(NameId, Kind, f64),
    pub set_publisher: extern "C" fn(module: usize, Option<Publisher>),
    pub claim_gpu: extern "C" fn(module: usize) -> bool,
    pub next_batch_id: extern "C" fn() -> u64,
    pub last_batch_id: extern "C" fn() -> u64,
    pub open_queue: extern "C" fn(Text<'_>) -> u32,
    pub batch: extern "C" fn(track: u32, id: u64, start_ns: u64, end_ns: u64),
    /// `u64::MAX` closes the queue.
    pub settle: extern "C" fn(track: u32, ns: u64),
    /// The arm of the switch with this name, if it is under test. Version 1 lacks it.
    pub find_switch: extern "C" fn(Text<'_>) -> Option<&'static AtomicU32>,
    /// `batch`, with `count` ranges. This and the following came together: see [`Self::sees_into_batches`].
    pub batch_with_ranges:
        unsafe extern "C" fn(track: u32, id: u64, start_ns: u64, end_ns: u64, ranges: *const Range<'_>, count: usize),
    pub without_ranges: extern "C" fn(reason: Text<'_>, executions: u64),
    /// Takes JSON, so that the record can grow.
    pub pipeline_created: extern "C" fn(Text<'_>),
    pub pipeline_named: extern "C" fn(id: u64, Text<'_>),
    pub pipeline_used: extern "C" fn(id: u64),
    pub find_frame_count: extern "C" fn(Text<'_>) -> Option<&'static AtomicU64>,
    pub frames_ended: extern "C" fn() -> u64,
    /// See [`Self::foresees_window`].
    pub window_distance: extern "C" fn() -> WindowDistance,
    /// See [`Self::knows_frame_thread`].
    pub frames_end_elsewhere: extern "C" fn() -> bool,
}

impl Table {
    pub fn has_switches(&self) -> bool {
        self.size > std::mem::offset_of!(Self, find_switch)
    }

    pub fn sees_into_batches(&self) -> bool {
        self.size > std::mem::offset_of!(Self, frames_ended)
    }

    pub fn foresees_window(&self) -> bool {
        self.size > std::mem::offset_of!(Self, window_distance)
    }

    pub fn knows_frame_thread(&self) -> bool {
        self.size > std::mem::offset_of!(Self, frames_end_elsewhere)
    }
}
