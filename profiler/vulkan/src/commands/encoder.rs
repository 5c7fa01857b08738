//! Follows a command buffer while the program records it, and writes our stamps where Vulkan allows them.

use std::ffi::CStr;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use ash::vk;
use compact_str::CompactString;
use frametrace::gpu::{Depth, RangeKind};

use super::{Event, Name, Recording};
use crate::device::Recorded;
use crate::guard::{is_recording, is_window_far};
use crate::hooks::objects::RenderPass;
use crate::timing::{NO_PLACE, Stamps};

/// What a command buffer was allocated as.
#[derive(Clone, Copy)]
pub struct Origin {
    pub family: u32,
    pub is_protected: bool,
    pub is_secondary: bool,
}

/// Where the next command would go.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Place {
    /// Nothing has shown yet whether an earlier buffer has left a pass suspended.
    #[default]
    Unknown,
    Outside,
    Suspended,
    Inside(Inside),
}

/// The view mask of the current subpass, or `None` if that is unknown or the subpass takes only secondary buffers.
pub type Inside = Option<u32>;

/// What dispatches run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kernel {
    Pipeline(vk::Pipeline),
    Shader(vk::ShaderEXT),
}

pub struct Encoder {
    /// Whether the next work has to be noted, as it is the first since an edge. This is all that a draw looks at.
    awaits_work: bool,
    recording: Recording,
    finished: Option<Arc<Recording>>,
    handle: vk::CommandBuffer,
    pub origin: Origin,
    depth: Depth,
    is_simultaneous: bool,
    /// Whether the buffer is for one submit, which should come long before the window.
    is_early: bool,
    /// Whether commands that we do not hook may do work anywhere. Then each edge takes a stamp at once.
    is_blind: bool,
    is_stamp_due: bool,
    place: Place,
    /// The current render pass object, and the subpass.
    pass: Option<(Arc<RenderPass>, usize)>,
    will_suspend: bool,
    bound: Option<Kernel>,
    /// The kernel whose range is open.
    running: Option<Kernel>,
}

impl Encoder {
    pub fn new(handle: vk::CommandBuffer, origin: Origin) -> Self {
        Self {
            awaits_work: true,
            recording: Recording::default(),
            finished: None,
            handle,
            origin,
            depth: Depth::Batch,
            is_simultaneous: false,
            is_early: false,
            is_blind: false,
            is_stamp_due: false,
            place: Place::Unknown,
            pass: None,
            will_suspend: false,
            bound: None,
            running: None,
        }
    }

    /// What the buffer holds, once it has been ended.
    pub fn finished(&self) -> Option<&Arc<Recording>> {
        self.finished.as_ref()
    }

    /// Starts afresh. Every reset is followed by this before the buffer runs again, so resets need no hook.
    pub fn begin(&mut self, recorded: &Recorded, flags: vk::CommandBufferUsageFlags, continues: Option<Inside>) {
        let previous_events = self.finished.as_ref().map_or(0, |recording| recording.events.len());
        *self = Self::new(self.handle, self.origin);
        self.recording.events.reserve(previous_events);
        if is_recording() {
            self.depth = super::depth();
        }
        self.is_simultaneous = flags.contains(vk::CommandBufferUsageFlags::SIMULTANEOUS_USE);
        self.is_early = self.depth > Depth::Batch
            && flags.contains(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT)
            && is_window_far();
        self.is_blind = recorded.has_unhooked_work.load(Ordering::Relaxed);
        self.place = continues.map_or(Place::Unknown, Place::Inside);
        self.suspect_work();
    }

    pub fn end(&mut self, recorded: &Recorded) {
        self.end_run(recorded);
        self.write_due_stamp(recorded);
        self.recording.exit = self.place;
        self.finished = Some(Arc::new(std::mem::take(&mut self.recording)));
    }

    /// Counts a draw if nothing else has to be done for it, and says so.
    #[inline(always)]
    pub fn count_further_draw(&mut self) -> bool {
        self.recording.counts.draws += u64::from(!self.awaits_work);
        !self.awaits_work
    }

    pub fn draw(&mut self, recorded: &Recorded) {
        self.recording.counts.draws += 1;
        self.work(recorded);
    }

    pub fn bind(&mut self, kernel: Kernel) {
        self.bound = Some(kernel);
    }

    /// Dispatches of one kernel share a range, until a label or other work comes between them.
    pub fn dispatch(&mut self, recorded: &Recorded) {
        self.recording.counts.dispatches += 1;
        if self.depth >= Depth::Pipelines && self.running != self.bound {
            self.settle_place(Place::Outside);
            self.end_run(recorded);
            let label = self.bound.and_then(|kernel| match kernel {
                Kernel::Pipeline(pipeline) => recorded.objects.pipeline_label(pipeline),
                Kernel::Shader(shader) => recorded.objects.shader_label(shader),
            });
            let name = Name::Given(label.unwrap_or_else(|| "unknown".into()));
            self.edge(recorded, Event::Open(RangeKind::Pipeline, name));
            self.running = self.bound;
        }
        self.work(recorded);
    }

    pub fn dispatched(&mut self, recorded: &Recorded) {
        if self.is_blind {
            self.end_run(recorded);
        }
    }

    /// A plain barrier only waits for the dispatches before it, but one on images may have to convert them.
    pub fn barrier(&mut self, recorded: &Recorded, image_barriers: u32) {
        self.recording.counts.barriers += 1;
        if image_barriers > 0 { self.other_work(recorded) } else { self.work(recorded) }
    }

    pub fn other_work(&mut self, recorded: &Recorded) {
        self.end_run(recorded);
        self.work(recorded);
    }

    pub fn begin_render_pass(&mut self, recorded: &Recorded, info: &vk::RenderPassBeginInfo, is_inline: bool) {
        let pass = (self.depth >= Depth::Passes).then(|| recorded.objects.render_pass(info.render_pass)).flatten();
        self.open_pass(recorded, || Name::of_render_pass(&recorded.objects, info, pass.as_deref()));
        (self.pass, self.will_suspend) = (pass.map(|pass| (pass, 0)), false);
        self.enter_subpass(is_inline);
    }

    pub fn next_subpass(&mut self, recorded: &Recorded, is_inline: bool) {
        self.work(recorded);
        self.pass.iter_mut().for_each(|(_, subpass)| *subpass += 1);
        self.enter_subpass(is_inline);
    }

    fn enter_subpass(&mut self, is_inline: bool) {
        let view_mask = self.pass.as_ref().and_then(|(pass, subpass)| pass.view_masks.get(*subpass).copied());
        self.place = Place::Inside(view_mask.filter(|_| is_inline));
    }

    /// # Safety
    /// `info` is valid for `vkCmdBeginRendering`.
    pub unsafe fn begin_rendering(&mut self, recorded: &Recorded, info: &vk::RenderingInfo) {
        if info.flags.contains(vk::RenderingFlags::RESUMING) {
            self.settle_place(Place::Suspended);
        } else {
            // SAFETY: the caller's promise.
            self.open_pass(recorded, || unsafe { Name::of_rendering(&recorded.objects, &recorded.views, info) });
        }
        self.will_suspend = info.flags.contains(vk::RenderingFlags::SUSPENDING);
        let is_inline = !info.flags.contains(vk::RenderingFlags::CONTENTS_SECONDARY_COMMAND_BUFFERS);
        self.place = Place::Inside(is_inline.then_some(info.view_mask));
    }

    fn open_pass(&mut self, recorded: &Recorded, name: impl FnOnce() -> Name) {
        self.recording.counts.passes += 1;
        self.settle_place(Place::Outside);
        self.end_run(recorded);
        if self.depth >= Depth::Passes {
            self.edge(recorded, Event::Open(RangeKind::Pass, name()));
        }
        self.work(recorded);
        if let Some(stamps) = self.recording.stamps.as_mut().filter(|_| self.depth >= Depth::Labels) {
            // SAFETY: the program is recording this buffer, outside any pass.
            unsafe { stamps.prepare_for_pass(&recorded.timing.gpu, self.handle) };
        }
    }

    /// Follows the command that ends or suspends a pass. [`Self::other_work`] precedes it.
    pub fn pass_ended(&mut self, recorded: &Recorded) {
        self.pass = None;
        self.place = if self.will_suspend { Place::Suspended } else { Place::Outside };
        if self.depth >= Depth::Passes && !self.will_suspend {
            self.edge(recorded, Event::Close(RangeKind::Pass));
        }
    }

    pub fn begin_label(&mut self, recorded: &Recorded, name: &CStr) {
        self.insert_label(name);
        if self.depth >= Depth::Labels {
            let name = CompactString::new(name.to_string_lossy());
            self.recording.labels.open(name.clone());
            self.end_run(recorded);
            self.edge(recorded, Event::Open(RangeKind::Label, Name::Label(name)));
        }
    }

    pub fn insert_label(&mut self, name: &CStr) {
        self.recording.counts.frame_labels += u64::from(crate::frames::is_frame_label(name));
    }

    pub fn end_label(&mut self, recorded: &Recorded) {
        if self.depth >= Depth::Labels {
            self.recording.labels.close();
            self.end_run(recorded);
            self.edge(recorded, Event::Close(RangeKind::Label));
        }
    }

    /// Precedes `vkCmdExecuteCommands`.
    pub fn execute<'a>(&mut self, recorded: &Recorded, secondaries: impl Iterator<Item = &'a Arc<Recording>> + Clone) {
        if let Some(first) = secondaries.clone().find(|secondary| secondary.entry != Place::Unknown) {
            self.settle_place(first.entry);
        }
        self.end_run(recorded);
        self.write_due_stamp(recorded);
        for secondary in secondaries {
            let recording = &mut self.recording;
            recording.counts += secondary.counts;
            recording.labels.follow_with(&secondary.labels);
            if secondary.has_edges {
                recording.has_edges = true;
                recording.events.push(Event::Execute(Arc::clone(secondary)));
                recording.stamped_secondaries.extend(secondary.stamps.is_some().then(|| Arc::clone(secondary)));
                recording.stamped_secondaries.extend_from_slice(&secondary.stamped_secondaries);
                self.awaits_work = true;
            } else if !secondary.events.is_empty() {
                self.note_work();
            }
            if !matches!(self.place, Place::Inside(_)) && secondary.exit != Place::Unknown {
                self.place = secondary.exit;
            }
        }
    }

    /// Notes what a command shows about the place at which the buffer began.
    fn settle_place(&mut self, place: Place) {
        if self.place == Place::Unknown {
            (self.place, self.recording.entry) = (place, place);
        }
    }

    fn end_run(&mut self, recorded: &Recorded) {
        if self.running.take().is_some() {
            self.edge(recorded, Event::Close(RangeKind::Pipeline));
        }
    }

    fn edge(&mut self, recorded: &Recorded, event: Event) {
        self.recording.events.push(event);
        (self.recording.has_edges, self.is_stamp_due, self.awaits_work) = (true, true, true);
        if self.is_blind {
            self.write_due_stamp(recorded);
        }
        self.suspect_work();
    }

    /// Keeps edges from sharing a stamp across work that we would not see.
    fn suspect_work(&mut self) {
        if self.is_blind {
            self.recording.events.push(Event::Work);
            self.is_stamp_due = false;
        }
    }

    #[inline(always)]
    fn work(&mut self, recorded: &Recorded) {
        if self.awaits_work {
            self.first_work(recorded);
        }
    }

    #[cold]
    fn first_work(&mut self, recorded: &Recorded) {
        self.settle_place(Place::Outside);
        self.write_due_stamp(recorded);
        self.note_work();
    }

    fn note_work(&mut self) {
        if !matches!(self.recording.events.last(), Some(Event::Work)) {
            self.recording.events.push(Event::Work);
        }
        self.is_stamp_due = false;
        self.awaits_work = self.place == Place::Unknown;
    }

    /// Where no stamp is allowed, it stays due.
    fn write_due_stamp(&mut self, recorded: &Recorded) {
        let view_mask = match self.place {
            _ if !self.is_stamp_due => return,
            Place::Outside => None,
            Place::Inside(Some(view_mask)) => Some(view_mask),
            Place::Unknown | Place::Suspended | Place::Inside(None) => return,
        };
        let written = self.stamps(recorded, view_mask.is_some()).and_then(|(stamps, handle)| {
            // SAFETY: the program is recording this buffer, at a place that takes stamps.
            unsafe { stamps.write(&recorded.timing.gpu, handle, view_mask) }
        });
        self.recording.events.push(written.map_or_else(Event::NoStamp, |()| Event::Stamp));
        self.is_stamp_due = false;
    }

    fn stamps(
        &mut self,
        recorded: &Recorded,
        is_in_pass: bool,
    ) -> Result<(&mut Stamps, vk::CommandBuffer), &'static str> {
        let stamps = match &mut self.recording.stamps {
            Some(stamps) => stamps,
            None if self.is_early => return Err("a one-time buffer that was recorded long before the window"),
            None if self.origin.is_protected => return Err("a protected command buffer"),
            None if self.is_simultaneous && is_in_pass => return Err(NO_PLACE),
            none => none.insert(Stamps::new(&recorded.timing, self.origin.family, self.is_simultaneous)?),
        };
        Ok((stamps, self.handle))
    }
}
