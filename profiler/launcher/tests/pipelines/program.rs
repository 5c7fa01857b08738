//! A program that creates pipelines in every way that the driver offers, and exits without destroying its device.

use ash::vk::{GraphicsPipelineLibraryFlagsEXT as Parts, ShaderStageFlags as Stages};
use ash::{ext, khr, vk};

use crate::gpu::{Gpu, hashing_shader, spirv};

/// The length of the compute shader, which tells two builds apart.
pub const STEPS: &str = "PIPELINES_TEST_STEPS";
pub const DEFAULT_STEPS: u32 = 40;
pub const VERTEX: &str = "layout(location = 0) in vec4 position; void main() { gl_Position = position; }";
const FRAGMENT: &str = "layout(location = 0) out vec4 color; void main() { color = gl_FragCoord; }";
const FORMAT: vk::Format = vk::Format::R8G8B8A8_UNORM;

pub fn run() {
    let gpu = Gpu::new();
    let code = hashing_shader(std::env::var(STEPS).map_or(DEFAULT_STEPS, |steps| steps.parse().unwrap()));
    let layout = layout(&gpu);
    compute(&gpu, layout, &code);
    frametrace::frame();
    graphics(&gpu, layout);
    newer_kinds(&gpu, layout);
    (0..3).for_each(|_| frametrace::frame());
}

fn stage(kind: Stages, module: vk::ShaderModule) -> vk::PipelineShaderStageCreateInfo<'static> {
    vk::PipelineShaderStageCreateInfo::default().stage(kind).module(module).name(c"main")
}

fn layout(gpu: &Gpu) -> vk::PipelineLayout {
    unsafe {
        let info = vk::SamplerCreateInfo::default().mag_filter(vk::Filter::LINEAR).max_lod(2.5);
        let samplers = [gpu.device.create_sampler(&info, None).unwrap()];
        let binding = vk::DescriptorSetLayoutBinding::default().descriptor_count(1).stage_flags(Stages::ALL);
        let buffer = binding.descriptor_type(vk::DescriptorType::STORAGE_BUFFER);
        let bindings = [
            vk::DescriptorSetLayoutBinding { p_immutable_samplers: gpu.ignored(), ..buffer },
            binding.binding(1).descriptor_type(vk::DescriptorType::SAMPLER).immutable_samplers(&samplers),
        ];
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        let sets = [gpu.device.create_descriptor_set_layout(&info, None).unwrap()];
        let ranges = [vk::PushConstantRange::default().stage_flags(Stages::ALL).size(16)];
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets).push_constant_ranges(&ranges);
        gpu.device.create_pipeline_layout(&info, None).unwrap()
    }
}

fn compute(gpu: &Gpu, layout: vk::PipelineLayout, code: &[u32]) {
    let module = gpu.module(code);
    let entries =
        [(7, 0), (2, 8)].map(|(constant_id, offset)| vk::SpecializationMapEntry { constant_id, offset, size: 4 });
    let data = [5u32, 0xdead, 9].map(u32::to_ne_bytes);
    let constants = vk::SpecializationInfo::default().map_entries(&entries).data(data.as_flattened());
    let mut size =
        vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default().required_subgroup_size(gpu.subgroup_size);
    let (mut answer, mut stage_answers) = Default::default();
    let mut feedback = vk::PipelineCreationFeedbackCreateInfo::default()
        .pipeline_creation_feedback(&mut answer)
        .pipeline_stage_creation_feedbacks(std::slice::from_mut(&mut stage_answers));

    let info = vk::ComputePipelineCreateInfo::default().layout(layout);
    let plain = stage(Stages::COMPUTE, module);
    let infos = [
        info.stage(plain.specialization_info(&constants).push_next(&mut size)),
        info.stage(plain).push_next(&mut feedback),
    ];
    unsafe {
        let cache = gpu.device.create_pipeline_cache(&vk::PipelineCacheCreateInfo::default(), None).unwrap();
        let created = gpu.device.create_compute_pipelines(cache, &infos, None).unwrap();
        gpu.device.create_compute_pipelines(cache, &infos[..1], None).unwrap();
        assert!(
            answer.flags.contains(vk::PipelineCreationFeedbackFlags::VALID),
            "the program's own request is answered"
        );
        gpu.device.destroy_shader_module(module, None);
        gpu.name(created[0], "hash \"é\"");
        gpu.name(created[1], "guest:1f00");

        let module = gpu.module(&spirv("comp", &format!("void main() {{ uint unique = {}u; }}", std::process::id())));
        let info = info.flags(vk::PipelineCreateFlags::FAIL_ON_PIPELINE_COMPILE_REQUIRED);
        let refused = gpu.device.create_compute_pipelines(cache, &[info.stage(stage(Stages::COMPUTE, module))], None);
        assert_eq!(refused.unwrap_err().1, vk::Result::PIPELINE_COMPILE_REQUIRED);
    }
}

fn render_pass(gpu: &Gpu) -> vk::RenderPass {
    let layout = vk::ImageLayout::GENERAL;
    let attachment = vk::AttachmentDescription2::default().format(FORMAT).samples(vk::SampleCountFlags::TYPE_1);
    let attachments = [attachment.initial_layout(layout).final_layout(layout)];
    let colors = [vk::AttachmentReference2::default().layout(layout)];
    let subpasses = [vk::SubpassDescription2::default().color_attachments(&colors)];
    let info = vk::RenderPassCreateInfo2::default().attachments(&attachments).subpasses(&subpasses);
    unsafe { gpu.device.create_render_pass2(&info, None) }.unwrap()
}

fn graphics(gpu: &Gpu, layout: vk::PipelineLayout) {
    let create = |name: &str, info: vk::GraphicsPipelineCreateInfo| {
        let created =
            unsafe { gpu.device.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None) }.unwrap()[0];
        (!name.is_empty()).then(|| gpu.name(created, name));
        created
    };
    let (vertex, fragment) = (spirv("vert", VERTEX), spirv("frag", FRAGMENT));
    let stages = [stage(Stages::VERTEX, gpu.module(&vertex)), stage(Stages::FRAGMENT, gpu.module(&fragment))];
    let bindings = [vk::VertexInputBindingDescription::default().stride(16)];
    let attributes = [vk::VertexInputAttributeDescription::default().format(vk::Format::R32G32B32A32_SFLOAT)];
    let input = vk::PipelineVertexInputStateCreateInfo::default()
        .vertex_binding_descriptions(&bindings)
        .vertex_attribute_descriptions(&attributes);
    let assembly = vk::PipelineInputAssemblyStateCreateInfo::default().topology(vk::PrimitiveTopology::TRIANGLE_STRIP);
    let scissors = [vk::Rect2D::default().extent(vk::Extent2D { width: 640, height: 480 })];
    let viewport =
        vk::PipelineViewportStateCreateInfo { viewport_count: 1, p_viewports: gpu.ignored(), ..Default::default() };
    let viewport = viewport.scissors(&scissors);
    let dynamic = vk::PipelineDynamicStateCreateInfo::default().dynamic_states(&[vk::DynamicState::VIEWPORT]);
    let raster = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0).depth_clamp_enable(true);
    let samples = vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(vk::SampleCountFlags::TYPE_1);
    let blends = [vk::PipelineColorBlendAttachmentState::default().color_write_mask(vk::ColorComponentFlags::G)];
    let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&blends);
    let whole = vk::GraphicsPipelineCreateInfo {
        p_tessellation_state: gpu.ignored(),
        p_depth_stencil_state: gpu.ignored(),
        ..Default::default()
    };
    let whole =
        whole.stages(&stages).vertex_input_state(&input).input_assembly_state(&assembly).viewport_state(&viewport);
    let whole = whole.rasterization_state(&raster).multisample_state(&samples).color_blend_state(&blend);
    let whole = whole.dynamic_state(&dynamic).layout(layout);
    let in_pass = whole.render_pass(render_pass(gpu));
    create("in a pass", in_pass);

    let mut rendering = vk::PipelineRenderingCreateInfo::default().color_attachment_formats(&[FORMAT]);
    create("", whole.push_next(&mut rendering));

    let mut inline = vk::ShaderModuleCreateInfo::default().code(&vertex);
    let inline = [stage(Stages::VERTEX, vk::ShaderModule::null()).push_next(&mut inline)];
    let discard = raster.rasterizer_discard_enable(true);
    let (p_viewport_state, p_multisample_state, p_color_blend_state) = (gpu.ignored(), gpu.ignored(), gpu.ignored());
    let blind =
        vk::GraphicsPipelineCreateInfo { p_viewport_state, p_multisample_state, p_color_blend_state, ..in_pass };
    create("inline", blind.stages(&inline).rasterization_state(&discard));

    let library = |name, parts, info: vk::GraphicsPipelineCreateInfo| {
        let mut parts = vk::GraphicsPipelineLibraryCreateInfoEXT::default().flags(parts);
        create(name, info.flags(vk::PipelineCreateFlags::LIBRARY_KHR).push_next(&mut parts))
    };
    let libraries = [
        library("input", Parts::VERTEX_INPUT_INTERFACE, in_pass.stages(&[])),
        library("vertex part", Parts::PRE_RASTERIZATION_SHADERS, in_pass.stages(&stages[..1])),
        library(
            "fragment part",
            Parts::FRAGMENT_SHADER | Parts::FRAGMENT_OUTPUT_INTERFACE,
            in_pass.stages(&stages[1..]),
        ),
    ];
    let mut link = vk::PipelineLibraryCreateInfoKHR::default().libraries(&libraries);
    create("linked", vk::GraphicsPipelineCreateInfo::default().layout(layout).push_next(&mut link));
    gpu.name(stages[0].module, "quad.vert");
    gpu.name(stages[1].module, "quad.frag");
}

/// What lavapipe 22 lacks.
fn newer_kinds(gpu: &Gpu, layout: vk::PipelineLayout) {
    let code = spirv("comp", "void main() {}");
    unsafe {
        if gpu.has(ext::shader_object::NAME) {
            let bytes = Vec::from_iter(code.iter().flat_map(|word| word.to_ne_bytes()));
            let info = vk::ShaderCreateInfoEXT::default().stage(Stages::COMPUTE).name(c"main");
            let info = info.code_type(vk::ShaderCodeTypeEXT::SPIRV).code(&bytes);
            let created = ext::shader_object::Device::new(&gpu.instance, &gpu.device).create_shaders(&[info], None);
            gpu.name(created.unwrap()[0], "object");
        }
        if gpu.has(ext::shader_module_identifier::NAME) {
            let cache = gpu.device.create_pipeline_cache(&vk::PipelineCacheCreateInfo::default(), None).unwrap();
            let (module, mut identifier) = (gpu.module(&code), vk::ShaderModuleIdentifierEXT::default());
            let info = vk::ComputePipelineCreateInfo::default().layout(layout);
            gpu.device.create_compute_pipelines(cache, &[info.stage(stage(Stages::COMPUTE, module))], None).unwrap();
            let functions = ext::shader_module_identifier::Device::new(&gpu.instance, &gpu.device);
            (functions.fp().get_shader_module_identifier_ext)(gpu.device.handle(), module, &mut identifier);
            let mut given = vk::PipelineShaderStageModuleIdentifierCreateInfoEXT::default()
                .identifier(&identifier.identifier[..identifier.identifier_size as usize]);
            let info = info.flags(vk::PipelineCreateFlags::FAIL_ON_PIPELINE_COMPILE_REQUIRED);
            let info = info.stage(stage(Stages::COMPUTE, vk::ShaderModule::null()).push_next(&mut given));
            gpu.name(gpu.device.create_compute_pipelines(cache, &[info], None).unwrap()[0], "identified");
        }
        if gpu.has(khr::ray_tracing_pipeline::NAME) {
            let code = spirv("rgen", "#extension GL_EXT_ray_tracing : require\nvoid main() {}");
            let stages = [stage(Stages::RAYGEN_KHR, gpu.module(&code))];
            let unused = vk::SHADER_UNUSED_KHR;
            let group = vk::RayTracingShaderGroupCreateInfoKHR::default().closest_hit_shader(unused);
            let groups = [group.any_hit_shader(unused).intersection_shader(unused)];
            let info = vk::RayTracingPipelineCreateInfoKHR::default().stages(&stages).groups(&groups).layout(layout);
            let created = khr::ray_tracing_pipeline::Device::new(&gpu.instance, &gpu.device)
                .create_ray_tracing_pipelines(
                    vk::DeferredOperationKHR::null(),
                    vk::PipelineCache::null(),
                    &[info],
                    None,
                );
            gpu.name(created.unwrap()[0], "rays");
        }
    }
}
