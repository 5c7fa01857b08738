//! Passes, labels and pipelines on a real driver, with the validation layer below ours.

use std::collections::BTreeMap;
use std::ffi::CStr;

use ash::ext::debug_utils;
use ash::vk::{self, CommandBufferUsageFlags as Usage, RenderingFlags};

use crate::linked::record;
use crate::offscreen::Offscreen;
use crate::trace::{Trace, bounds};
use crate::wrapped::record_wrapped;

const FRAMES: usize = 12;
const SIZE: vk::Extent2D = vk::Extent2D { width: 1024, height: 1024 };
const FORMAT: vk::Format = vk::Format::R8G8B8A8_UNORM;
/// A compute shader whose `main` does nothing.
#[rustfmt::skip]
const KERNEL: [u32; 35] = [
    0x0723_0203, 0x0001_0000, 0, 5, 0, 0x0002_0011, 1, 0x0003_000E, 0, 1, 0x0005_000F, 5, 1, 0x6E69_616D, 0,
    0x0006_0010, 1, 17, 1, 1, 1, 0x0002_0013, 2, 0x0003_0021, 3, 2, 0x0005_0036, 2, 1, 0, 3, 0x0002_00F8, 4,
    0x0001_00FD, 0x0001_0038,
];

/// A program with a target of two layers. It is never destroyed.
pub struct Scene {
    gpu: Offscreen,
    labels: debug_utils::Device,
    view: vk::ImageView,
}

impl Scene {
    pub unsafe fn new() -> &'static Self {
        let gpu = Offscreen::with_version(vk::API_VERSION_1_3, 4, false);
        let (device, labels) = (&gpu.device, debug_utils::Device::new(&gpu.instance, &gpu.device));
        let info = vk::ImageCreateInfo::default().image_type(vk::ImageType::TYPE_2D).format(FORMAT).extent(SIZE.into());
        let info = info.mip_levels(1).array_layers(2).samples(vk::SampleCountFlags::TYPE_1);
        let range = vk::ImageSubresourceRange::default().aspect_mask(vk::ImageAspectFlags::COLOR);
        let range = range.level_count(1).layer_count(2);
        unsafe {
            let image = device.create_image(&info.usage(vk::ImageUsageFlags::COLOR_ATTACHMENT), None).unwrap();
            let needs = device.get_image_memory_requirements(image);
            let info = vk::MemoryAllocateInfo::default().allocation_size(needs.size);
            let memory = device.allocate_memory(&info.memory_type_index(needs.memory_type_bits.trailing_zeros()), None);
            device.bind_image_memory(image, memory.unwrap(), 0).unwrap();
            let info = vk::ImageViewCreateInfo::default().image(image).view_type(vk::ImageViewType::TYPE_2D_ARRAY);
            let view = device.create_image_view(&info.format(FORMAT).subresource_range(range), None).unwrap();
            let scene = Box::leak(Box::new(Self { gpu, labels, view }));
            scene.name(image, c"albedo");
            scene.submit(&[scene.primary(Usage::ONE_TIME_SUBMIT, |buffer| {
                let barrier = vk::ImageMemoryBarrier::default().image(image).subresource_range(range);
                let (barriers, all) =
                    ([barrier.new_layout(vk::ImageLayout::GENERAL)], vk::PipelineStageFlags::ALL_COMMANDS);
                scene.gpu.device.cmd_pipeline_barrier(buffer, all, all, Default::default(), &[], &[], &barriers);
            })]);
            scene
        }
    }

    unsafe fn name<H: vk::Handle + Copy>(&self, object: H, name: &CStr) -> H {
        let info = vk::DebugUtilsObjectNameInfoEXT::default().object_handle(object).object_name(name);
        unsafe { self.labels.set_debug_utils_object_name(&info) }.unwrap();
        object
    }

    pub unsafe fn kernel(&self, name: &CStr) -> vk::Pipeline {
        let device = &self.gpu.device;
        unsafe {
            let module =
                device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&KERNEL), None).unwrap();
            let stage = vk::PipelineShaderStageCreateInfo::default().stage(vk::ShaderStageFlags::COMPUTE).name(c"main");
            let layout = device.create_pipeline_layout(&Default::default(), None).unwrap();
            let info = vk::ComputePipelineCreateInfo::default().stage(stage.module(module)).layout(layout);
            self.name(device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None).unwrap()[0], name)
        }
    }

    unsafe fn buffer(
        &self,
        info: vk::CommandBufferBeginInfo,
        write: impl FnOnce(vk::CommandBuffer),
    ) -> vk::CommandBuffer {
        let (device, level) =
            (&self.gpu.device, vk::CommandBufferLevel::from_raw(i32::from(!info.p_inheritance_info.is_null())));
        let allocation = vk::CommandBufferAllocateInfo::default().command_pool(self.gpu.pool).command_buffer_count(1);
        unsafe {
            let buffer = device.allocate_command_buffers(&allocation.level(level)).unwrap()[0];
            device.begin_command_buffer(buffer, &info).unwrap();
            write(buffer);
            device.end_command_buffer(buffer).unwrap();
            buffer
        }
    }

    unsafe fn primary(&self, usage: Usage, write: impl FnOnce(vk::CommandBuffer)) -> vk::CommandBuffer {
        unsafe { self.buffer(vk::CommandBufferBeginInfo::default().flags(usage), write) }
    }

    unsafe fn label(&self, buffer: vk::CommandBuffer, name: &CStr, inside: impl FnOnce()) {
        unsafe {
            self.labels.cmd_begin_debug_utils_label(buffer, &vk::DebugUtilsLabelEXT::default().label_name(name));
            inside();
            self.labels.cmd_end_debug_utils_label(buffer);
        }
    }

    unsafe fn rendering(
        &self,
        buffer: vk::CommandBuffer,
        flags: RenderingFlags,
        view_mask: u32,
        inside: impl FnOnce(),
    ) {
        let target =
            vk::RenderingAttachmentInfo::default().image_view(self.view).image_layout(vk::ImageLayout::GENERAL);
        let (targets, info) = ([target], vk::RenderingInfo::default().render_area(SIZE.into()).layer_count(1));
        unsafe {
            self.gpu
                .device
                .cmd_begin_rendering(buffer, &info.flags(flags).view_mask(view_mask).color_attachments(&targets));
            inside();
            self.gpu.device.cmd_end_rendering(buffer);
        }
    }

    /// A label around some clears: many of the whole target, or one of a pixel.
    unsafe fn paint(&self, buffer: vk::CommandBuffer, name: &CStr, is_heavy: bool) {
        let clear = vk::ClearAttachment::default().aspect_mask(vk::ImageAspectFlags::COLOR);
        let size = if is_heavy { SIZE } else { vk::Extent2D { width: 1, height: 1 } };
        let rectangles = vec![vk::ClearRect::default().rect(size.into()).layer_count(1); if is_heavy { 20 } else { 1 }];
        unsafe { self.label(buffer, name, || self.gpu.device.cmd_clear_attachments(buffer, &[clear], &rectangles)) };
    }

    unsafe fn submit(&self, buffers: &[vk::CommandBuffer]) {
        let batch = vk::SubmitInfo::default().command_buffers(buffers);
        unsafe { self.gpu.device.queue_submit(self.gpu.queue, &[batch], self.gpu.fence) }.unwrap();
        self.gpu.wait();
    }

    unsafe fn repeat(&self, buffers: &[vk::CommandBuffer]) {
        for _ in 0..FRAMES {
            frametrace::frame();
            unsafe { self.submit(buffers) };
        }
        while frametrace::is_armed() {
            frametrace::frame();
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
        unsafe { (0..2).for_each(|_| self.submit(buffers)) };
    }
}

/// Records [`FRAMES`] frames with the layer, the wrapper and both, which must all count the same work.
fn assert_ranges(heavy: &[&str], light: &[&str], program: impl FnOnce()) {
    let window = format!("0:{FRAMES}");
    let by_layer = record(&["--frames", &window], program);
    assert_ranges_of(&by_layer, heavy, light);
    // In its own process, `program` has run and ended that process above.
    for trace in record_wrapped(&[("FRAMETRACE_FRAMES", &window)], || ()) {
        assert_ranges_of(&trace, heavy, light);
        for count in ["submits", "draws", "dispatches", "barriers", "render passes"] {
            assert_eq!(trace.counts(count), by_layer.counts(count), "{count}");
        }
    }
}

/// In each frame exactly the `heavy` and `light` ranges run, the first for longer.
fn assert_ranges_of(trace: &Trace, heavy: &[&str], light: &[&str]) {
    trace.assert_complete(FRAMES as u64);
    trace.assert_nested();
    assert_eq!(trace.without_ranges(), BTreeMap::new());
    let mut lengths = BTreeMap::<_, Vec<_>>::new();
    for range in trace.ranges() {
        lengths.entry(range["name"].as_str().unwrap()).or_default().push(bounds(range).1 - bounds(range).0);
    }
    let counts = BTreeMap::from_iter(lengths.iter().map(|(&name, lengths)| (name, lengths.len())));
    assert_eq!(counts, BTreeMap::from_iter(heavy.iter().chain(light).map(|&name| (name, FRAMES))));
    // A busy machine only ever makes a range longer.
    let least = |name| lengths[name].iter().copied().fold(f64::MAX, f64::min);
    assert!(heavy.iter().all(|heavy| light.iter().all(|light| least(heavy) > 2.0 * least(light))), "{lengths:?}");
}

#[test]
fn a_reused_buffer_times_each_kernel_and_label_in_every_frame() {
    let heavy = ["pipeline: blur", "label: post", "pass: to albedo R8G8B8A8_UNORM #1", "label: sky"];
    assert_ranges(&heavy, &["pipeline: tiny", "label: before", "label: after"], || unsafe {
        let scene = Scene::new();
        let (device, [blur, tiny]) = (&scene.gpu.device, [c"blur", c"tiny"].map(|name| scene.kernel(name)));
        scene.repeat(&[scene.primary(Usage::SIMULTANEOUS_USE, |buffer| {
            scene.rendering(buffer, RenderingFlags::empty(), 0, || {
                [(c"before", false), (c"sky", true), (c"after", false)]
                    .iter()
                    .for_each(|it| scene.paint(buffer, it.0, it.1));
            });
            scene.label(buffer, c"post", || {
                for (kernel, groups) in [(tiny, 1), (blur, 1500)] {
                    device.cmd_bind_pipeline(buffer, vk::PipelineBindPoint::COMPUTE, kernel);
                    device.cmd_dispatch(buffer, groups, groups, 1);
                }
            });
        })]);
    });
}

#[test]
fn a_pass_may_be_suspended_across_buffers_and_have_several_views() {
    let heavy = ["pass: to albedo R8G8B8A8_UNORM #1", "label: resumed"];
    assert_ranges(&heavy, &["label: first"], || unsafe {
        let scene = Scene::new();
        let parts = [(RenderingFlags::SUSPENDING, c"first", false), (RenderingFlags::RESUMING, c"resumed", true)];
        scene.repeat(&parts.map(|(flags, name, is_heavy)| {
            scene.primary(Usage::empty(), |buffer| {
                scene.rendering(buffer, flags, 0b11, || scene.paint(buffer, name, is_heavy));
            })
        }));
    });
}

#[test]
fn a_named_render_pass_may_have_a_subpass_of_secondary_buffers() {
    assert_ranges(&["pass: shadows", "label: secondary"], &["label: inline"], || unsafe {
        let scene = Scene::new();
        let (device, general) = (&scene.gpu.device, vk::ImageLayout::GENERAL);
        let target = vk::AttachmentDescription::default().format(FORMAT).samples(vk::SampleCountFlags::TYPE_1);
        let targets = [target.initial_layout(general).final_layout(general)];
        let colors = [vk::AttachmentReference::default().layout(general)];
        let subpasses = [vk::SubpassDescription::default().color_attachments(&colors); 2];
        let (all, access) =
            (vk::PipelineStageFlags::ALL_GRAPHICS, vk::AccessFlags::MEMORY_WRITE | vk::AccessFlags::MEMORY_READ);
        let order = vk::SubpassDependency::default().dst_subpass(1).src_stage_mask(all).dst_stage_mask(all);
        let order = [order.src_access_mask(access).dst_access_mask(access)];
        let info = vk::RenderPassCreateInfo::default().attachments(&targets).subpasses(&subpasses).dependencies(&order);
        let pass = scene.name(device.create_render_pass(&info, None).unwrap(), c"shadows");
        let (views, info) = ([scene.view], vk::FramebufferCreateInfo::default().width(SIZE.width).height(SIZE.height));
        let framebuffer =
            device.create_framebuffer(&info.layers(1).render_pass(pass).attachments(&views), None).unwrap();

        let inherited = vk::CommandBufferInheritanceInfo::default().render_pass(pass).subpass(1);
        let info =
            vk::CommandBufferBeginInfo::default().flags(Usage::RENDER_PASS_CONTINUE).inheritance_info(&inherited);
        let secondary = scene.buffer(info, |buffer| scene.paint(buffer, c"secondary", true));
        scene.repeat(&[scene.primary(Usage::empty(), |buffer| {
            let info = vk::RenderPassBeginInfo::default().render_pass(pass).framebuffer(framebuffer);
            device.cmd_begin_render_pass(buffer, &info.render_area(SIZE.into()), vk::SubpassContents::INLINE);
            scene.paint(buffer, c"inline", false);
            device.cmd_next_subpass(buffer, vk::SubpassContents::SECONDARY_COMMAND_BUFFERS);
            device.cmd_execute_commands(buffer, &[secondary]);
            device.cmd_end_render_pass(buffer);
        })]);
    });
}
