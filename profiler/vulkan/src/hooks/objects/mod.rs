//! The hooks that create, name and destroy what pipelines are made of.

mod compiling;

use std::ffi::CStr;

use ash::vk;

use crate::dispatch::Functions;

/// What one device's objects are.
#[derive(Default)]
pub struct Objects {}

device_hooks! {
    c"vkCreateShaderModule" PFN_vkCreateShaderModule => compiling::create_shader_module,
    c"vkCreateShadersEXT" PFN_vkCreateShadersEXT => compiling::create_shaders,
    c"vkCreateGraphicsPipelines" PFN_vkCreateGraphicsPipelines => compiling::create_graphics,
    c"vkCreateComputePipelines" PFN_vkCreateComputePipelines => compiling::create_compute,
    c"vkCreateRayTracingPipelinesKHR" PFN_vkCreateRayTracingPipelinesKHR => compiling::create_ray_tracing,
}
