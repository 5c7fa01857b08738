//! Command buffers, their submission, and fences.

use std::ffi::CStr;
use std::sync::Arc;

use anyhow::{Context as _, Result};
use ash::{ext, vk};
use rdna_vulkan::Device;

use super::memory::WholeImage;
use super::{Call, Owned, owned, with_queue};

const GENERAL: vk::ImageLayout = vk::ImageLayout::GENERAL;
const ALL_STAGES: vk::PipelineStageFlags = vk::PipelineStageFlags::ALL_COMMANDS;

pub struct Fence(Owned<vk::Fence>);

impl Fence {
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        Ok(Self(owned!(device, create_fence, destroy_fence, vk::FenceCreateInfo::default())))
    }

    pub fn wait(&self) -> Result<()> {
        // SAFETY: the fence is this device's.
        unsafe { self.0.device.raw.wait_for_fences(&[*self.0], true, u64::MAX) }.context("waiting for the GPU")
    }

    /// No submission may be pending on it.
    pub fn reset(&self) -> Result<()> {
        // SAFETY: see above.
        Ok(unsafe { self.0.device.raw.reset_fences(&[*self.0]) }?)
    }
}

pub struct CommandPool {
    pool: Owned<vk::CommandPool>,
    labels: ext::debug_utils::Device,
    buffers: Vec<vk::CommandBuffer>,
    used: usize,
}

impl CommandPool {
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        let info = vk::CommandPoolCreateInfo::default().queue_family_index(device.family);
        let pool = owned!(device, create_command_pool, destroy_command_pool, info);
        let labels = ext::debug_utils::Device::new(&device.instance, &device.raw);
        Ok(Self { pool, labels, buffers: Vec::new(), used: 0 })
    }

    pub fn begin(&mut self) -> Result<Commands> {
        let device = Arc::clone(&self.pool.device);
        // SAFETY: the pool is borrowed whole, and its buffers from `used` on are idle.
        unsafe {
            if self.used == self.buffers.len() {
                let info = vk::CommandBufferAllocateInfo::default().command_pool(*self.pool).command_buffer_count(1);
                self.buffers.extend(device.raw.allocate_command_buffers(&info)?);
            }
            let raw = self.buffers[self.used];
            self.used += 1;
            let once = vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
            device.raw.begin_command_buffer(raw, &once)?;
            Ok(Commands { device, labels: self.labels.clone(), raw, bound: vk::Pipeline::null() })
        }
    }

    /// Ends the buffers, and submits them as one batch.
    pub fn submit<const N: usize>(
        &self,
        buffers: [Commands; N],
        waits: &[vk::Semaphore],
        signals: &[vk::Semaphore],
        done: Option<&Fence>,
    ) -> Result<()> {
        let (device, buffers) = (&self.pool.device, buffers.map(|commands| commands.raw));
        let stages = vec![ALL_STAGES; waits.len()];
        let batch = vk::SubmitInfo::default().wait_semaphores(waits).wait_dst_stage_mask(&stages);
        let batch = batch.command_buffers(&buffers).signal_semaphores(signals);
        // SAFETY: the buffers are being recorded, and the queue is locked.
        unsafe {
            buffers.iter().try_for_each(|&buffer| device.raw.end_command_buffer(buffer))?;
            let done = done.map_or(vk::Fence::null(), |fence| *fence.0);
            with_queue(device, |queue| device.raw.queue_submit(queue, &[batch], done)).context("submitting")
        }
    }

    /// Takes all buffers back. The GPU must have finished with them.
    pub fn reset(&mut self) -> Result<()> {
        self.used = 0;
        // SAFETY: see above.
        Ok(unsafe { self.pool.device.raw.reset_command_pool(*self.pool, vk::CommandPoolResetFlags::empty()) }?)
    }
}

/// A command buffer that is being recorded. What its commands name must live until the GPU has run them.
pub struct Commands {
    device: Arc<Device>,
    labels: ext::debug_utils::Device,
    raw: vk::CommandBuffer,
    bound: vk::Pipeline,
}

/// Records one command of `ash::Device`.
macro_rules! record {
    ($commands:expr, $command:ident($($argument:expr),*)) => {
        // SAFETY: the buffer is being recorded, by this thread alone.
        unsafe { $commands.device.raw.$command($commands.raw, $($argument),*) }
    };
}

impl Commands {
    /// The trace shows a label's GPU time under its name.
    pub fn push_label(&self, name: &CStr) {
        let label = vk::DebugUtilsLabelEXT::default().label_name(name);
        // SAFETY: the buffer is being recorded.
        unsafe { self.labels.cmd_begin_debug_utils_label(self.raw, &label) };
    }

    pub fn pop_label(&self) {
        // SAFETY: the buffer is being recorded.
        unsafe { self.labels.cmd_end_debug_utils_label(self.raw) };
    }

    pub fn begin_pass(&self, color: vk::ImageView, depth: vk::ImageView, [width, height]: [u32; 2], clear: [f32; 4]) {
        let cleared = vk::RenderingAttachmentInfo::default().image_layout(GENERAL).load_op(vk::AttachmentLoadOp::CLEAR);
        let background = vk::ClearValue { color: vk::ClearColorValue { float32: clear } };
        let far = vk::ClearValue { depth_stencil: vk::ClearDepthStencilValue { depth: 1.0, stencil: 0 } };
        let colors = [cleared.image_view(color).clear_value(background)];
        let depth = cleared.image_view(depth).clear_value(far).store_op(vk::AttachmentStoreOp::DONT_CARE);
        let area = vk::Rect2D::from(vk::Extent2D { width, height });
        let info = vk::RenderingInfo::default().render_area(area).layer_count(1);
        record!(self, cmd_begin_rendering(&info.color_attachments(&colors).depth_attachment(&depth)));
        let viewport = vk::Viewport::default().width(width as f32).height(height as f32).max_depth(1.0);
        record!(self, cmd_set_viewport(0, &[viewport]));
        record!(self, cmd_set_scissor(0, &[area]));
    }

    pub fn end_pass(&self) {
        record!(self, cmd_end_rendering());
        self.barrier(&[]);
    }

    pub fn bind(&mut self, Call { pipeline, push_constants, .. }: &Call, sets: &[vk::DescriptorSet]) {
        if self.bound != *pipeline.raw {
            self.bound = *pipeline.raw;
            record!(self, cmd_bind_pipeline(pipeline.bind_point, self.bound));
        }
        let layout = *pipeline.layout;
        record!(self, cmd_bind_descriptor_sets(pipeline.bind_point, layout, 0, sets, &[]));
        for range in &pipeline.push_ranges {
            let bytes = &bytemuck::bytes_of(push_constants)[range.offset as usize..][..range.size as usize];
            record!(self, cmd_push_constants(layout, range.stage_flags, range.offset, bytes));
        }
    }

    pub fn draw(&self, vertices: u32) {
        record!(self, cmd_draw(vertices, 1, 0, 0));
    }

    pub fn dispatch(&self, [x, y, z]: [u32; 3]) {
        record!(self, cmd_dispatch(x, y, z));
        self.barrier(&[]);
    }

    /// Puts an image of any layout into the general one, and loses its contents.
    pub fn discard(&self, image: WholeImage) {
        self.change_layout(image, vk::ImageLayout::UNDEFINED, GENERAL);
    }

    pub fn change_layout(&self, image: WholeImage, old: vk::ImageLayout, new: vk::ImageLayout) {
        let change = vk::ImageMemoryBarrier::default().image(image.raw).subresource_range(image.range());
        let change = change.src_access_mask(vk::AccessFlags::MEMORY_WRITE).dst_access_mask(any_access());
        self.barrier(&[change.old_layout(old).new_layout(new)]);
    }

    /// Replaces all of `to`, scaling if the sizes differ.
    pub fn blit(&self, from: WholeImage, to: WholeImage) {
        let corners = |[x, y]: [u32; 2]| [vk::Offset3D::default(), vk::Offset3D { x: x as i32, y: y as i32, z: 1 }];
        let region = vk::ImageBlit::default().src_subresource(from.layers()).src_offsets(corners(from.size));
        let region = region.dst_subresource(to.layers()).dst_offsets(corners(to.size));
        self.discard(to);
        record!(self, cmd_blit_image(from.raw, GENERAL, to.raw, GENERAL, &[region], vk::Filter::NEAREST));
        self.barrier(&[]);
    }

    pub fn upload(&self, from: vk::Buffer, offset: u64, to: WholeImage) {
        record!(self, cmd_copy_buffer_to_image(from, to.raw, GENERAL, &[tight_copy(to).buffer_offset(offset)]));
        self.barrier(&[]);
    }

    pub fn download(&self, from: WholeImage, to: vk::Buffer) {
        record!(self, cmd_copy_image_to_buffer(from.raw, GENERAL, to, &[tight_copy(from)]));
        let read = vk::MemoryBarrier::default().src_access_mask(vk::AccessFlags::TRANSFER_WRITE);
        let (read, flags) = (read.dst_access_mask(vk::AccessFlags::HOST_READ), vk::DependencyFlags::empty());
        record!(self, cmd_pipeline_barrier(ALL_STAGES, vk::PipelineStageFlags::HOST, flags, &[read], &[], &[]));
    }

    fn barrier(&self, images: &[vk::ImageMemoryBarrier<'_>]) {
        let all =
            vk::MemoryBarrier::default().src_access_mask(vk::AccessFlags::MEMORY_WRITE).dst_access_mask(any_access());
        record!(self, cmd_pipeline_barrier(ALL_STAGES, ALL_STAGES, vk::DependencyFlags::empty(), &[all], &[], images));
    }
}

fn any_access() -> vk::AccessFlags {
    vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE
}

fn tight_copy(image: WholeImage) -> vk::BufferImageCopy {
    let [width, height] = image.size;
    vk::BufferImageCopy::default().image_subresource(image.layers()).image_extent(vk::Extent3D {
        width,
        height,
        depth: 1,
    })
}
