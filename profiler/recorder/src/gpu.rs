//! For code that times a GPU: `frametrace-vulkan`, or a driver with timestamps of its own.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Once, OnceLock};

pub use frametrace_format::{Feedback, Hash64, Outcome, Pipeline, PipelineKind, RangeKind, Stage};

use crate::owner::{self, Mode};
use crate::run::state;
pub use crate::settings::{Depth, VulkanSettings};
#[doc(hidden)]
pub use crate::sys::{at_exit, has_killed_other_threads, keep_loaded, keeping_last_error, module_path};
pub use crate::sys::{monotonic_ns, monotonic_ns_from_ticks, spawn_in_background};
use crate::table::{self, Fact, Table, Text};
pub use crate::table::{Range, WindowDistance};

/// What can end frames. The program's calls outrank all others, and presents none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrameSource {
    /// One swapchain's presents.
    Presents,
    /// `VK_EXT_frame_boundary`. It is ignored if the settings choose one of the next two.
    Boundaries,
    /// The label that [`VulkanSettings::frame_label`] names.
    Label,
    /// The last of every [`VulkanSettings::frame_submits`] submits.
    Submits,
    /// The program's own calls of [`crate::frame`].
    Calls,
}

/// The settings for the Vulkan hooks, read once. They are the defaults in a run that records nothing.
pub fn settings() -> &'static VulkanSettings {
    static SETTINGS: OnceLock<VulkanSettings> = OnceLock::new();
    SETTINGS.get_or_init(|| {
        // Only an owner that is too old to know these variables goes on after a bad one.
        let parsed = owner::table().map(|_| VulkanSettings::parse(|name| std::env::var_os(name)));
        let report = |error: &_| crate::sys::report(format_args!("{error}; the layer uses its defaults"));
        parsed.and_then(|parsed| parsed.inspect_err(report).ok()).unwrap_or_default()
    })
}

/// The owner, unless it is too old for ranges, pipelines and counts. The trace then says so.
fn recent_owner() -> Option<&'static Table> {
    static NOTED: Once = Once::new();
    let table = owner::table()?;
    if !table.sees_into_batches() {
        let text = "The program links an older recorder, so passes, pipelines and counts per frame are left out.";
        NOTED.call_once(|| crate::note(text));
    }
    table.sees_into_batches().then_some(table)
}

/// Says that this copy of the recorder belongs to a layer and not to the program. If it is the only copy, the
/// `APS5_TRACE_*` variables are left to AnyPS5's own recorder. Call it before anything else.
pub fn act_as_layer() {
    crate::engine::act_as_layer();
}

/// Asks to be the one module that times the GPU, since two would count each batch twice. Asking again gives the same answer.
pub fn claim() -> bool {
    owner::table().is_some_and(|table| (table.claim_gpu)(owner::module()))
}

/// Ends a frame, unless a source that outranks this one has ended any.
#[inline]
pub fn frame(source: FrameSource) {
    if Mode::Off.is_current() {
        // Recording may have stopped in the middle of a block.
        crate::engine::ARMS.return_to_base();
    } else if let Some(table) = owner::table() {
        (table.frame)(match source {
            FrameSource::Presents => table::FrameSource::Presents,
            FrameSource::Boundaries if settings().chosen_frame_source().is_some() => return,
            FrameSource::Boundaries | FrameSource::Label | FrameSource::Submits => table::FrameSource::Boundaries,
            FrameSource::Calls => table::FrameSource::Calls,
        });
    }
}

/// A number that grows whenever a frame ends, whatever ends it. It stays 0 where ranges are not recorded.
///
/// It is `None` if another thread ended the last frame. This one may then be any number of frames ahead.
pub fn frame_number() -> Option<u64> {
    let Some(table) = recent_owner() else { return Some(0) };
    let is_elsewhere = table.knows_frame_thread() && (table.frames_end_elsewhere)();
    (!is_elsewhere).then(|| (table.frames_ended)())
}

/// How soon anything will be recorded. Timing that costs the program something can rest while that is far off.
pub fn window_distance() -> WindowDistance {
    let table = owner::table().filter(|table| table.foresees_window());
    table.map_or(WindowDistance::Reached, |table| (table.window_distance)())
}

/// Names the device that draws the frames, and its driver.
pub fn describe_device(name: &str, driver: &str) {
    state(Fact::Gpu, name);
    state(Fact::Driver, driver);
}

/// A batch id that is unique in the process, from 1.
pub fn next_batch_id() -> u64 {
    owner::table().map_or(0, |table| (table.next_batch_id)())
}

/// The id of the batch that this thread submitted last, for [`Span::ended_by_batch`](crate::Span::ended_by_batch). It
/// is 0, which links to nothing, when the GPU is not being timed.
pub fn last_batch_id() -> u64 {
    owner::table().map_or(0, |table| (table.last_batch_id)())
}

/// A pipeline id that is unique among those that this module reports, from 1.
pub fn next_pipeline_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Relaxed)
}

/// Reports a pipeline, from the thread that created it, in or before the window. Its start is by [`crate::now_ns`].
pub fn pipeline_created(pipeline: &Pipeline) {
    if let Some(table) = recent_owner()
        && let Ok(json) = serde_json::to_string(pipeline)
    {
        (table.pipeline_created)(Text::new(&json));
    }
}

/// Gives a reported pipeline its debug name, as [`Pipeline::rename`] does.
pub fn pipeline_named(id: u64, name: &str) {
    if let Some(table) = recent_owner() {
        (table.pipeline_named)(id, Text::new(name));
    }
}

/// Says that a reported pipeline has been bound for the first time. Call it once for each.
pub fn pipeline_used(id: u64) {
    if let Some(table) = recent_owner() {
        (table.pipeline_used)(id);
    }
}

/// Something that is counted anew in each frame, whatever ends it. A process can have 32 names.
///
/// ```
/// static DRAWS: frametrace::gpu::FrameCount = frametrace::gpu::FrameCount::new("draws");
/// DRAWS.add(2000);
/// ```
#[derive(Debug)]
pub struct FrameCount {
    name: &'static str,
    count: OnceLock<Option<&'static AtomicU64>>,
}

impl FrameCount {
    /// Counts of one name add up.
    pub const fn new(name: &'static str) -> Self {
        Self { name, count: OnceLock::new() }
    }

    /// Adds to the current frame's count. The name is reported from the first call on, even one that adds 0.
    #[inline]
    pub fn add(&self, more: u64) {
        let find = || recent_owner().and_then(|table| (table.find_frame_count)(Text::new(self.name)));
        if let Some(count) = self.count.get_or_init(find).filter(|_| more > 0) {
            count.fetch_add(more, Relaxed);
        }
    }
}

/// One GPU queue's track. Times are those of [`crate::now_ns`].
#[derive(Debug)]
pub struct Queue {
    track: u32,
}

impl Queue {
    /// Opens a track. Do so before the queue's first batch is submitted.
    pub fn open(description: &str) -> Self {
        Self { track: owner::table().map_or(0, |table| (table.open_queue)(Text::new(description))) }
    }

    /// Reports a batch that has run.
    pub fn batch(&self, id: u64, start_ns: u64, end_ns: u64) {
        if let Some(table) = owner::table() {
            (table.batch)(self.track, id, start_ns, end_ns);
        }
    }

    /// Reports a batch that has run, in place of [`Self::batch`], with its ranges in the order in which they began.
    /// They are clipped to the batch. They may nest, and a label may cross another range's edge.
    pub fn batch_with_ranges(&self, id: u64, start_ns: u64, end_ns: u64, ranges: &[Range<'_>]) {
        match (!ranges.is_empty()).then(recent_owner).flatten() {
            // SAFETY: the pointer and the count are a slice's.
            Some(table) => unsafe {
                (table.batch_with_ranges)(self.track, id, start_ns, end_ns, ranges.as_ptr(), ranges.len());
            },
            None => self.batch(id, start_ns, end_ns),
        }
    }

    /// Counts executions of command buffers that have their batch's time only. GPU busy is still exact.
    pub fn without_ranges(&self, reason: &str, executions: u64) {
        if let Some(table) = recent_owner() {
            (table.without_ranges)(Text::new(reason), executions);
        }
    }

    /// Promises that every batch which starts before `ns` has been reported. GPU busy covers only the frames that all
    /// queues have settled, so keep calling this while the queue is idle.
    pub fn settle(&self, ns: u64) {
        if let Some(table) = owner::table() {
            (table.settle)(self.track, ns);
        }
    }

    /// Counts a batch that could not be timed.
    pub fn untimed(&self, reason: &str) {
        state(Fact::UntimedBatch, reason);
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        self.settle(u64::MAX);
    }
}
