//! A frame of 2,000 draws in 20 labelled passes. It is recorded, submitted and waited for in turn, so that the layer's
//! cost on the CPU and on the GPU both lengthen it.

use std::path::Path;
use std::time::Instant;

use anyhow::Result;
use ash::vk;

use crate::gpu::Gpu;

const PASSES: u32 = 20;
const DRAWS_PER_PASS: u32 = 100;
const FORMAT: vk::Format = vk::Format::R8G8B8A8_UNORM;
const AREA: vk::Rect2D =
    vk::Rect2D { offset: vk::Offset2D { x: 0, y: 0 }, extent: vk::Extent2D { width: 256, height: 256 } };

pub struct Scene<'a> {
    gpu: &'a Gpu,
    pass: vk::RenderPass,
    target: vk::Framebuffer,
    layout: vk::PipelineLayout,
    pipeline: vk::Pipeline,
    buffer: vk::CommandBuffer,
}

impl<'a> Scene<'a> {
    pub fn new(gpu: &'a Gpu, shaders: &Path) -> Result<Self> {
        let (pass, layout) = (render_pass(gpu)?, gpu.layout(vk::ShaderStageFlags::FRAGMENT, &[])?);
        let (target, pipeline) = (target(gpu, pass)?, pipeline(gpu, shaders, pass, layout)?);
        Ok(Self { gpu, pass, target, layout, pipeline, buffer: gpu.buffers(gpu.queues[0], 1)?[0] })
    }

    /// Each frame's milliseconds. A reused buffer is recorded once.
    pub fn run(&self, frames: usize, turns: u32, is_reused: bool) -> Result<Vec<f64>> {
        let flags = if is_reused { Default::default() } else { vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT };
        let frame = |number| {
            let start = Instant::now();
            if number == 0 || !is_reused {
                self.gpu.record(self.buffer, flags, || (0..PASSES).for_each(|_| self.draw_pass(turns)))?;
            }
            self.gpu.run(self.gpu.queues[0], &[self.buffer])?;
            Ok(start.elapsed().as_secs_f64() * 1e3)
        };
        (0..frames).map(frame).collect()
    }

    fn draw_pass(&self, turns: u32) {
        let (api, buffer, clear) = (&self.gpu.api, self.buffer, [vk::ClearValue::default()]);
        let begin = vk::RenderPassBeginInfo::default().render_pass(self.pass).framebuffer(self.target);
        // SAFETY: the buffer is being recorded, and the objects are live.
        unsafe {
            self.gpu
                .labels
                .cmd_begin_debug_utils_label(buffer, &vk::DebugUtilsLabelEXT::default().label_name(c"tiles"));
            api.cmd_begin_render_pass(
                buffer,
                &begin.render_area(AREA).clear_values(&clear),
                vk::SubpassContents::INLINE,
            );
            api.cmd_bind_pipeline(buffer, vk::PipelineBindPoint::GRAPHICS, self.pipeline);
            for draw in 0..DRAWS_PER_PASS {
                api.cmd_push_constants(buffer, self.layout, vk::ShaderStageFlags::FRAGMENT, 0, &turns.to_ne_bytes());
                api.cmd_draw(buffer, 3, 1, 0, draw);
            }
            api.cmd_end_render_pass(buffer);
            self.gpu.labels.cmd_end_debug_utils_label(buffer);
        }
    }
}

fn render_pass(gpu: &Gpu) -> Result<vk::RenderPass> {
    let layout = vk::ImageLayout::COLOR_ATTACHMENT_OPTIMAL;
    let attachment = vk::AttachmentDescription::default().format(FORMAT).samples(vk::SampleCountFlags::TYPE_1);
    let attachments = [attachment.load_op(vk::AttachmentLoadOp::CLEAR).final_layout(layout)];
    let colour = [vk::AttachmentReference { attachment: 0, layout }];
    let subpasses = [vk::SubpassDescription::default().color_attachments(&colour)];
    let (stage, access) = (vk::PipelineStageFlags::COLOR_ATTACHMENT_OUTPUT, vk::AccessFlags::COLOR_ATTACHMENT_WRITE);
    let after_last = vk::SubpassDependency::default().src_subpass(vk::SUBPASS_EXTERNAL).src_stage_mask(stage);
    let after_last = [after_last.dst_stage_mask(stage).src_access_mask(access).dst_access_mask(access)];
    let info = vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpasses);
    // SAFETY: the structures outlive the call.
    Ok(unsafe { gpu.api.create_render_pass(&info.dependencies(&after_last), None) }?)
}

fn target(gpu: &Gpu, pass: vk::RenderPass) -> Result<vk::Framebuffer> {
    let image =
        vk::ImageCreateInfo::default().image_type(vk::ImageType::TYPE_2D).format(FORMAT).extent(AREA.extent.into());
    let image = image.mip_levels(1).array_layers(1).samples(vk::SampleCountFlags::TYPE_1);
    let whole =
        vk::ImageSubresourceRange::default().aspect_mask(vk::ImageAspectFlags::COLOR).level_count(1).layer_count(1);
    // SAFETY: each object is made from live ones.
    unsafe {
        let image = gpu.api.create_image(&image.usage(vk::ImageUsageFlags::COLOR_ATTACHMENT), None)?;
        gpu.api.bind_image_memory(image, gpu.memory(gpu.api.get_image_memory_requirements(image))?, 0)?;
        let view = vk::ImageViewCreateInfo::default().image(image).view_type(vk::ImageViewType::TYPE_2D).format(FORMAT);
        let views = [gpu.api.create_image_view(&view.subresource_range(whole), None)?];
        let info = vk::FramebufferCreateInfo::default().render_pass(pass).attachments(&views).layers(1);
        Ok(gpu.api.create_framebuffer(&info.width(AREA.extent.width).height(AREA.extent.height), None)?)
    }
}

fn pipeline(gpu: &Gpu, shaders: &Path, pass: vk::RenderPass, layout: vk::PipelineLayout) -> Result<vk::Pipeline> {
    let stages = [
        gpu.stage(&shaders.join("tile.vert.spv"), vk::ShaderStageFlags::VERTEX)?,
        gpu.stage(&shaders.join("tile.frag.spv"), vk::ShaderStageFlags::FRAGMENT)?,
    ];
    let vertices = vk::PipelineVertexInputStateCreateInfo::default();
    let triangles = vk::PipelineInputAssemblyStateCreateInfo::default().topology(vk::PrimitiveTopology::TRIANGLE_LIST);
    let viewports = [vk::Viewport::default().width(AREA.extent.width as f32).height(AREA.extent.height as f32)];
    let viewport = vk::PipelineViewportStateCreateInfo::default().viewports(&viewports).scissors(&[AREA]);
    let raster = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
    let samples = vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(vk::SampleCountFlags::TYPE_1);
    let written = [vk::PipelineColorBlendAttachmentState::default().color_write_mask(vk::ColorComponentFlags::RGBA)];
    let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&written);
    let info = vk::GraphicsPipelineCreateInfo::default()
        .stages(&stages)
        .vertex_input_state(&vertices)
        .input_assembly_state(&triangles)
        .viewport_state(&viewport)
        .rasterization_state(&raster)
        .multisample_state(&samples)
        .color_blend_state(&blend)
        .layout(layout)
        .render_pass(pass);
    // SAFETY: the structures outlive the call.
    let created = unsafe { gpu.api.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None) };
    Ok(created.map_err(|(_, error)| error)?[0])
}
