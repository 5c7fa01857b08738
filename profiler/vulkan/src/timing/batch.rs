//! Rewrites one batch, in either of Vulkan's two forms.

use std::ffi::c_void;
use std::sync::Arc;

use ash::vk;

use crate::chain::{Copies, array, find};
use crate::commands::{Recording, table};
use crate::signals::Signal;

/// `VkSubmitInfo` or `VkSubmitInfo2`. The unsafe methods need a batch that is valid to submit.
pub trait Batch: Copy + Default {
    /// A batch that only signals a timeline, once all earlier work on the queue has ended.
    fn signalling(timeline: vk::Semaphore, value: u64, copies: &mut Copies) -> Self;

    fn chain(&self) -> *const c_void;

    fn has_commands(&self) -> bool;

    unsafe fn buffers(&self) -> impl Iterator<Item = vk::CommandBuffer>;

    /// What each command buffer holds, if we know.
    unsafe fn recordings(&self) -> impl Iterator<Item = Option<&Arc<Recording>>> {
        // SAFETY: the program is submitting these buffers.
        unsafe { self.buffers().map(|buffer| table::find(buffer)?.encoder.finished()) }
    }

    unsafe fn is_protected(&self) -> bool;

    /// Whether a semaphore wait leaves some stages free to start.
    unsafe fn has_narrow_waits(&self) -> bool;

    unsafe fn timeline_signals(&self) -> impl Iterator<Item = Signal>;

    /// Makes the batch's semaphore waits hold back every stage. Otherwise the opening stamp could be written at once,
    /// and a wait for vsync would count as GPU work.
    unsafe fn widen_waits(&mut self, copies: &mut Copies);

    /// Puts the program's command buffers between two of ours, or says why not and changes nothing.
    unsafe fn enclose(&mut self, stamps: [vk::CommandBuffer; 2], copies: &mut Copies) -> Result<(), &'static str>;
}

impl Batch for vk::SubmitInfo<'_> {
    fn signalling(timeline: vk::Semaphore, value: u64, copies: &mut Copies) -> Self {
        let values = vk::TimelineSemaphoreSubmitInfo {
            signal_semaphore_value_count: 1,
            p_signal_semaphore_values: copies.join(&[&[value]]),
            ..Default::default()
        };
        Self {
            p_next: copies.join(&[&[values]]).cast_const().cast(),
            signal_semaphore_count: 1,
            p_signal_semaphores: copies.join(&[&[timeline]]),
            ..Self::default()
        }
    }

    fn chain(&self) -> *const c_void {
        self.p_next
    }

    fn has_commands(&self) -> bool {
        self.command_buffer_count > 0
    }

    unsafe fn buffers(&self) -> impl Iterator<Item = vk::CommandBuffer> {
        // SAFETY: the batch is valid.
        unsafe { array(self.p_command_buffers, self.command_buffer_count) }.iter().copied()
    }

    unsafe fn has_narrow_waits(&self) -> bool {
        // SAFETY: the batch is valid.
        let masks = unsafe { array(self.p_wait_dst_stage_mask, self.wait_semaphore_count) };
        masks.iter().any(|mask| !mask.contains(vk::PipelineStageFlags::ALL_COMMANDS))
    }

    unsafe fn is_protected(&self) -> bool {
        // SAFETY: the batch is valid.
        unsafe { find::<vk::ProtectedSubmitInfo>(self.p_next) }.is_some_and(|info| info.protected_submit != vk::FALSE)
    }

    unsafe fn timeline_signals(&self) -> impl Iterator<Item = Signal> {
        // SAFETY: the batch is valid.
        unsafe {
            let values = find::<vk::TimelineSemaphoreSubmitInfo>(self.p_next)
                .map_or(&[][..], |info| array(info.p_signal_semaphore_values, info.signal_semaphore_value_count));
            let semaphores = array(self.p_signal_semaphores, self.signal_semaphore_count);
            semaphores.iter().zip(values).map(|(&semaphore, &value)| Signal::Timeline(semaphore, value))
        }
    }

    unsafe fn widen_waits(&mut self, copies: &mut Copies) {
        let masks = vec![vk::PipelineStageFlags::ALL_COMMANDS; self.wait_semaphore_count as usize];
        self.p_wait_dst_stage_mask = copies.join(&[&masks]);
    }

    unsafe fn enclose(
        &mut self,
        [begin, end]: [vk::CommandBuffer; 2],
        copies: &mut Copies,
    ) -> Result<(), &'static str> {
        // SAFETY: the batch is valid.
        unsafe {
            if find::<vk::DeviceGroupSubmitInfo>(self.p_next).is_some() {
                let add_masks = |group: &mut vk::DeviceGroupSubmitInfo, copies: &mut Copies| {
                    let masks = array(group.p_command_buffer_device_masks, group.command_buffer_count);
                    group.p_command_buffer_device_masks = copies.join(&[&[1], masks, &[1]]);
                    group.command_buffer_count += 2;
                };
                self.p_next =
                    copies.edit_chain(self.p_next, add_masks).ok_or("device masks behind an unknown structure")?;
            }
            let buffers = array(self.p_command_buffers, self.command_buffer_count);
            self.p_command_buffers = copies.join(&[&[begin], buffers, &[end]]);
        }
        self.command_buffer_count += 2;
        Ok(())
    }
}

impl Batch for vk::SubmitInfo2<'_> {
    fn signalling(timeline: vk::Semaphore, value: u64, copies: &mut Copies) -> Self {
        let signal = vk::SemaphoreSubmitInfo::default().semaphore(timeline).value(value);
        let signal = signal.stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS);
        Self { signal_semaphore_info_count: 1, p_signal_semaphore_infos: copies.join(&[&[signal]]), ..Self::default() }
    }

    fn chain(&self) -> *const c_void {
        self.p_next
    }

    fn has_commands(&self) -> bool {
        self.command_buffer_info_count > 0
    }

    unsafe fn buffers(&self) -> impl Iterator<Item = vk::CommandBuffer> {
        // SAFETY: the batch is valid.
        unsafe { array(self.p_command_buffer_infos, self.command_buffer_info_count) }.iter().map(|it| it.command_buffer)
    }

    unsafe fn has_narrow_waits(&self) -> bool {
        // SAFETY: the batch is valid.
        let waits = unsafe { array(self.p_wait_semaphore_infos, self.wait_semaphore_info_count) };
        waits.iter().any(|wait| !wait.stage_mask.contains(vk::PipelineStageFlags2::ALL_COMMANDS))
    }

    unsafe fn is_protected(&self) -> bool {
        self.flags.contains(vk::SubmitFlags::PROTECTED)
    }

    unsafe fn timeline_signals(&self) -> impl Iterator<Item = Signal> {
        // SAFETY: the batch is valid.
        let signals = unsafe { array(self.p_signal_semaphore_infos, self.signal_semaphore_info_count) };
        signals.iter().filter(|info| info.value > 0).map(|info| Signal::Timeline(info.semaphore, info.value))
    }

    unsafe fn widen_waits(&mut self, copies: &mut Copies) {
        // SAFETY: the batch is valid.
        let waits = unsafe { array(self.p_wait_semaphore_infos, self.wait_semaphore_info_count) };
        let widened = Vec::from_iter(waits.iter().map(|wait| wait.stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS)));
        self.p_wait_semaphore_infos = copies.join(&[&widened]);
    }

    unsafe fn enclose(&mut self, stamps: [vk::CommandBuffer; 2], copies: &mut Copies) -> Result<(), &'static str> {
        let [begin, end] = stamps.map(|buffer| vk::CommandBufferSubmitInfo::default().command_buffer(buffer));
        // SAFETY: the batch is valid.
        let buffers = unsafe { array(self.p_command_buffer_infos, self.command_buffer_info_count) };
        self.p_command_buffer_infos = copies.join(&[&[begin], buffers, &[end]]);
        self.command_buffer_info_count += 2;
        Ok(())
    }
}
