//! Pipelines from recompiled modules.

use std::ffi::CString;
use std::sync::Arc;

use anyhow::{Context as _, Result, ensure};
use ash::{ext, vk};
use frametrace::scope;
use rdna_recompiler::cache::CachedModule;
use rdna_recompiler::resources::Bindings;
use rdna_vulkan::{Device, descriptor_type};

use super::{DEPTH_FORMAT, Owned, owned};

pub struct Pipeline {
    pub(super) raw: Owned<vk::Pipeline>,
    pub(super) layout: Owned<vk::PipelineLayout>,
    pub(super) bind_point: vk::PipelineBindPoint,
    /// Of each stage, as are the set layouts.
    pub(super) bindings: Vec<Bindings>,
    /// Of the stages that take any.
    pub(super) push_ranges: Vec<vk::PushConstantRange>,
    pub(super) set_layouts: Vec<vk::DescriptorSetLayout>,
    _owned_set_layouts: Vec<Owned<vk::DescriptorSetLayout>>,
}

impl Pipeline {
    /// Takes a compute module, or a vertex and a pixel module with the format of the target that they draw to.
    pub fn new(device: &Arc<Device>, name: &str, modules: &[CachedModule], target: Option<vk::Format>) -> Result<Self> {
        use vk::ShaderStageFlags as Stage;
        let (mut span, bind_point, kinds): (_, _, &[_]) = match target {
            None => (scope!("Vulkan.ComputePipeline"), vk::PipelineBindPoint::COMPUTE, &[Stage::COMPUTE]),
            _ => {
                (scope!("Vulkan.GraphicsPipeline"), vk::PipelineBindPoint::GRAPHICS, &[Stage::VERTEX, Stage::FRAGMENT])
            }
        };
        span.arg("name", name);
        let (mut owned_set_layouts, mut shader_modules, mut stages) = (Vec::new(), Vec::new(), Vec::new());
        for (module, &kind) in modules.iter().zip(kinds) {
            let is_plain = !module.runs_whole_waves() && !module.bindings().uses_pointers;
            ensure!(is_plain, "the shader {name} needs whole waves or pointers, which this driver does not offer");
            owned_set_layouts.push(set_layout(device, module.bindings(), kind)?);
            let info = vk::ShaderModuleCreateInfo::default().code(module.words());
            let shader_module = owned!(device, create_shader_module, destroy_shader_module, info);
            stages.push(vk::PipelineShaderStageCreateInfo::default().stage(kind).module(*shader_module).name(c"main"));
            shader_modules.push(shader_module);
        }
        let set_layouts: Vec<_> = owned_set_layouts.iter().map(|layout| **layout).collect();
        let push_range = |(module, &stage_flags): (&CachedModule, _)| {
            let Bindings { push_offset: offset, ref push_constants, .. } = *module.bindings();
            vk::PushConstantRange { stage_flags, offset, size: 4 * push_constants.len() as u32 }
        };
        let push_ranges: Vec<_> = modules.iter().zip(kinds).map(push_range).filter(|range| range.size > 0).collect();
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&set_layouts).push_constant_ranges(&push_ranges);
        let layout = owned!(device, create_pipeline_layout, destroy_pipeline_layout, info);

        let created = if let Some(target) = target {
            create_graphics(device, &stages, *layout, target)
        } else {
            let info = vk::ComputePipelineCreateInfo::default().stage(stages[0]).layout(*layout);
            // SAFETY: the description is complete.
            unsafe { device.raw.create_compute_pipelines(vk::PipelineCache::null(), &[info], None) }
        };
        let raw = created.map_err(|(_, error)| error).with_context(|| format!("creating the pipeline {name}"))?[0];
        let raw = Owned { raw, device: Arc::clone(device), destroy: ash::Device::destroy_pipeline };

        // The name labels the pipeline's GPU time, and pairs it with its like in another build.
        let name = CString::new(name)?;
        let info = vk::DebugUtilsObjectNameInfoEXT::default().object_handle(*raw).object_name(&name);
        // SAFETY: no other thread knows the pipeline yet.
        unsafe { ext::debug_utils::Device::new(&device.instance, &device.raw).set_debug_utils_object_name(&info) }?;

        let bindings = modules.iter().map(|module| module.bindings().clone()).collect();
        Ok(Self { raw, layout, bind_point, bindings, push_ranges, set_layouts, _owned_set_layouts: owned_set_layouts })
    }
}

fn set_layout(
    device: &Arc<Device>,
    bindings: &Bindings,
    stage: vk::ShaderStageFlags,
) -> Result<Owned<vk::DescriptorSetLayout>> {
    let bindings: Vec<_> = (bindings.bindings.iter())
        .map(|binding| {
            let slot = vk::DescriptorSetLayoutBinding::default().binding(binding.binding).stage_flags(stage);
            slot.descriptor_type(descriptor_type(binding.bound)).descriptor_count(binding.count)
        })
        .collect();
    let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
    Ok(owned!(device, create_descriptor_set_layout, destroy_descriptor_set_layout, info))
}

/// Opaque triangles with a depth test. The guest's vertex shaders fetch their own attributes.
fn create_graphics(
    device: &Device,
    stages: &[vk::PipelineShaderStageCreateInfo<'_>],
    layout: vk::PipelineLayout,
    target: vk::Format,
) -> Result<Vec<vk::Pipeline>, (Vec<vk::Pipeline>, vk::Result)> {
    let no_input = vk::PipelineVertexInputStateCreateInfo::default();
    let triangles = vk::PipelineInputAssemblyStateCreateInfo::default().topology(vk::PrimitiveTopology::TRIANGLE_LIST);
    let one_viewport = vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
    let moving = [vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR];
    let moving = vk::PipelineDynamicStateCreateInfo::default().dynamic_states(&moving);
    let filled = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
    let one_sample =
        vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(vk::SampleCountFlags::TYPE_1);
    let nearest = vk::PipelineDepthStencilStateCreateInfo::default().depth_compare_op(vk::CompareOp::LESS_OR_EQUAL);
    let nearest = nearest.depth_test_enable(true).depth_write_enable(true);
    let opaque = [vk::PipelineColorBlendAttachmentState::default().color_write_mask(vk::ColorComponentFlags::RGBA)];
    let opaque = vk::PipelineColorBlendStateCreateInfo::default().attachments(&opaque);
    let targets = [target];
    let formats = vk::PipelineRenderingCreateInfo::default().color_attachment_formats(&targets);
    let mut formats = formats.depth_attachment_format(DEPTH_FORMAT);
    let info = vk::GraphicsPipelineCreateInfo::default()
        .layout(layout)
        .stages(stages)
        .vertex_input_state(&no_input)
        .input_assembly_state(&triangles)
        .viewport_state(&one_viewport)
        .dynamic_state(&moving)
        .rasterization_state(&filled)
        .multisample_state(&one_sample)
        .depth_stencil_state(&nearest)
        .color_blend_state(&opaque)
        .push_next(&mut formats);
    // SAFETY: the description is complete.
    unsafe { device.raw.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None) }
}
