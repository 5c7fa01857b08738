//! Compute and graphics pipelines, with their layouts.

use std::collections::hash_map::{Entry, HashMap};
use std::hash::{BuildHasher as _, RandomState};

use anyhow::{Context as _, Result, ensure};
use ash::vk;

use super::Device;
use super::session::{Session, owned};

/// One stage's SPIR-V, whose entry point is `main`.
#[derive(Clone, Copy, Hash)]
pub struct Module<'a> {
    /// The stage.
    pub stage: vk::ShaderStageFlags,
    /// The module.
    pub words: &'a [u32],
    /// The size of the full subgroups that it must run in, if it cares.
    pub subgroup_size: Option<u32>,
}

/// One binding of a descriptor set layout.
#[derive(Clone, Copy, Hash)]
pub struct Slot {
    /// The set.
    pub set: u32,
    /// The binding.
    pub binding: u32,
    /// What it holds.
    pub kind: vk::DescriptorType,
    /// How many.
    pub count: u32,
}

/// A vertex attribute, alone in its vertex buffer.
#[derive(Clone, Copy, Hash)]
pub struct Attribute {
    /// The location.
    pub location: u32,
    /// The format.
    pub format: vk::Format,
    /// Bytes from one vertex to the next.
    pub stride: u32,
}

/// All that a pipeline is made from. Triangles are not culled or blended, and always pass the depth test.
#[derive(Default, Hash)]
pub struct Program<'a> {
    /// A compute module, or a vertex and a fragment module.
    pub modules: Vec<Module<'a>>,
    /// The descriptors.
    pub slots: Vec<Slot>,
    /// The size of the push constants.
    pub push_bytes: u32,
    /// The vertex attributes.
    pub attributes: Vec<Attribute>,
    /// The formats of the colour targets.
    pub targets: Vec<vk::Format>,
    /// The format of the depth target, or `UNDEFINED`.
    pub depth: vk::Format,
    /// A cache that receives the driver's binaries.
    pub cache: vk::PipelineCache,
}

/// A pipeline and its layout.
pub(super) struct Pipeline {
    pub raw: vk::Pipeline,
    pub layout: vk::PipelineLayout,
    pub sets: Vec<vk::DescriptorSetLayout>,
}

/// Pipelines that outlive a run, so that running a program on other data does not compile it again.
pub struct Pipelines<'a> {
    session: Session<'a>,
    known: HashMap<u64, Pipeline>,
    hasher: RandomState,
}

impl<'a> Pipelines<'a> {
    /// Starts with none.
    pub fn new(device: &'a Device) -> Self {
        Self { session: Session::new(device), known: HashMap::new(), hasher: RandomState::new() }
    }

    /// The device that they are for.
    pub fn device(&self) -> &'a Device {
        self.session.device
    }

    pub(super) fn get(&mut self, program: &Program) -> Result<&Pipeline> {
        Ok(match self.known.entry(self.hasher.hash_one(program)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => place.insert(self.session.pipeline(program)?),
        })
    }
}

impl Session<'_> {
    /// Has the driver compile a program, and returns what it puts in a pipeline cache.
    pub fn driver_binaries(&mut self, program: Program) -> Result<Vec<u8>> {
        let cache =
            owned!(self, create_pipeline_cache, destroy_pipeline_cache, &vk::PipelineCacheCreateInfo::default());
        self.pipeline(&Program { cache, ..program })?;
        // SAFETY: the cache is this device's.
        Ok(unsafe { self.device.raw.get_pipeline_cache_data(cache) }?)
    }

    fn pipeline(&mut self, program: &Program) -> Result<Pipeline> {
        let (layout, sets) = self.layout(program)?;
        let mut sizes: Vec<_> = (program.modules.iter())
            .map(|module| module.subgroup_size.unwrap_or(0))
            .map(|size| vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default().required_subgroup_size(size))
            .collect();
        let mut stages = Vec::new();
        for (module, size) in program.modules.iter().zip(&mut sizes) {
            let info = vk::ShaderModuleCreateInfo::default().code(module.words);
            let handle = owned!(self, create_shader_module, destroy_shader_module, &info);
            let stage = vk::PipelineShaderStageCreateInfo::default().stage(module.stage).module(handle).name(c"main");
            stages.push(if module.subgroup_size.is_some() { stage.push_next(size) } else { stage });
        }
        let created = match stages[..] {
            [stage] if stage.stage == vk::ShaderStageFlags::COMPUTE => {
                let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout);
                // SAFETY: the description is complete.
                unsafe { self.device.raw.create_compute_pipelines(program.cache, &[info], None) }
                    .map_err(|(_, error)| error)
            }
            _ => self.graphics_pipeline(program, &stages, layout),
        };
        let raw = created.context("the driver refused the pipeline")?[0];
        // SAFETY: destructors run once the queue has finished.
        self.destructors.push(Box::new(move |device| unsafe { device.destroy_pipeline(raw, None) }));
        Ok(Pipeline { raw, layout, sets })
    }

    fn layout(&mut self, program: &Program) -> Result<(vk::PipelineLayout, Vec<vk::DescriptorSetLayout>)> {
        use vk::DescriptorType as Kind;
        let limits = self.device.properties.limits;
        let set_count = program.slots.iter().map(|slot| slot.set.saturating_add(1)).max().unwrap_or(0);
        let count = |kinds: &[Kind]| {
            let slots = program.slots.iter().filter(|slot| kinds.contains(&slot.kind));
            slots.fold(0, |sum, slot| slot.count.saturating_add(sum))
        };
        let sampled = [Kind::SAMPLED_IMAGE, Kind::COMBINED_IMAGE_SAMPLER, Kind::UNIFORM_TEXEL_BUFFER];
        let storage = [Kind::STORAGE_IMAGE, Kind::STORAGE_TEXEL_BUFFER];
        let samplers = [Kind::SAMPLER, Kind::COMBINED_IMAGE_SAMPLER];
        for (what, needed, limit) in [
            ("descriptor sets", set_count, limits.max_bound_descriptor_sets),
            ("bytes of push constants", program.push_bytes, limits.max_push_constants_size),
            ("storage buffers", count(&[Kind::STORAGE_BUFFER]), limits.max_per_stage_descriptor_storage_buffers),
            ("uniform buffers", count(&[Kind::UNIFORM_BUFFER]), limits.max_per_stage_descriptor_uniform_buffers),
            ("sampled images", count(&sampled), limits.max_per_stage_descriptor_sampled_images),
            ("storage images", count(&storage), limits.max_per_stage_descriptor_storage_images),
            ("samplers", count(&samplers), limits.max_per_stage_descriptor_samplers),
        ] {
            ensure!(needed <= limit, "{needed} {what} are needed, and {} allows {limit}", self.device.name());
        }
        let mut sets = Vec::new();
        for set in 0..set_count {
            let bindings: Vec<_> = (program.slots.iter().filter(|slot| slot.set == set))
                .map(|slot| vk::DescriptorSetLayoutBinding {
                    binding: slot.binding,
                    descriptor_type: slot.kind,
                    descriptor_count: slot.count,
                    stage_flags: vk::ShaderStageFlags::ALL,
                    ..Default::default()
                })
                .collect();
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            sets.push(owned!(self, create_descriptor_set_layout, destroy_descriptor_set_layout, &info));
        }
        let push =
            [vk::PushConstantRange { stage_flags: vk::ShaderStageFlags::ALL, offset: 0, size: program.push_bytes }];
        let ranges = &push[..usize::from(program.push_bytes > 0)];
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets).push_constant_ranges(ranges);
        let layout = owned!(self, create_pipeline_layout, destroy_pipeline_layout, &info);
        Ok((layout, sets))
    }

    fn graphics_pipeline(
        &self,
        program: &Program,
        stages: &[vk::PipelineShaderStageCreateInfo],
        layout: vk::PipelineLayout,
    ) -> Result<Vec<vk::Pipeline>, vk::Result> {
        let (buffers, attributes): (Vec<_>, Vec<_>) = (0..)
            .zip(&program.attributes)
            .map(|(binding, &Attribute { location, format, stride })| {
                let buffer = vk::VertexInputBindingDescription::default().binding(binding).stride(stride);
                (buffer, vk::VertexInputAttributeDescription { location, binding, format, offset: 0 })
            })
            .unzip();
        let input = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&buffers)
            .vertex_attribute_descriptions(&attributes);
        let assembly =
            vk::PipelineInputAssemblyStateCreateInfo::default().topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let viewport = vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
        let raster = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
        let samples =
            vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let depth = vk::PipelineDepthStencilStateCreateInfo::default()
            .depth_test_enable(true)
            .depth_write_enable(true)
            .depth_compare_op(vk::CompareOp::ALWAYS);
        let write_all =
            vk::PipelineColorBlendAttachmentState::default().color_write_mask(vk::ColorComponentFlags::RGBA);
        let attachments = vec![write_all; program.targets.len()];
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&attachments);
        let dynamic = vk::PipelineDynamicStateCreateInfo::default()
            .dynamic_states(&[vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR]);
        let mut rendering = vk::PipelineRenderingCreateInfo::default()
            .color_attachment_formats(&program.targets)
            .depth_attachment_format(program.depth);
        let info = vk::GraphicsPipelineCreateInfo::default()
            .stages(stages)
            .vertex_input_state(&input)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .rasterization_state(&raster)
            .multisample_state(&samples)
            .depth_stencil_state(&depth)
            .color_blend_state(&blend)
            .dynamic_state(&dynamic)
            .layout(layout)
            .push_next(&mut rendering);
        // SAFETY: the description is complete.
        unsafe { self.device.raw.create_graphics_pipelines(program.cache, &[info], None) }.map_err(|(_, error)| error)
    }
}
