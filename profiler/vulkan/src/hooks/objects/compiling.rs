//! Spans for the calls in which drivers compile shaders.

use ash::vk;

macro_rules! compiling_hook {
    ($hook:ident, $name:literal, ($($argument:ident: $type:ty),*) $(, $count:ident)?) => {
        pub unsafe extern "system" fn $hook(handle: vk::Device, $($argument: $type),*) -> vk::Result {
            // SAFETY: the program's own arguments.
            unsafe {
                let (next, device) = resolve!(handle, objects.$hook);
                let mut _span = frametrace::scope!($name);
                $(_span.arg("count", u64::from($count));)?
                device.observe(next(handle, $($argument),*))
            }
        }
    };
}

type Allocator<'a> = *const vk::AllocationCallbacks<'a>;

compiling_hook!(create_shader_module, "vkCreateShaderModule", (
    info: *const vk::ShaderModuleCreateInfo, allocator: Allocator, module: *mut vk::ShaderModule
));
compiling_hook!(create_shaders, "vkCreateShadersEXT", (
    count: u32, infos: *const vk::ShaderCreateInfoEXT, allocator: Allocator, shaders: *mut vk::ShaderEXT
), count);
compiling_hook!(create_graphics, "vkCreateGraphicsPipelines", (
    cache: vk::PipelineCache, count: u32, infos: *const vk::GraphicsPipelineCreateInfo, allocator: Allocator,
    pipelines: *mut vk::Pipeline
), count);
compiling_hook!(create_compute, "vkCreateComputePipelines", (
    cache: vk::PipelineCache, count: u32, infos: *const vk::ComputePipelineCreateInfo, allocator: Allocator,
    pipelines: *mut vk::Pipeline
), count);
compiling_hook!(create_ray_tracing, "vkCreateRayTracingPipelinesKHR", (
    deferred: vk::DeferredOperationKHR, cache: vk::PipelineCache, count: u32,
    infos: *const vk::RayTracingPipelineCreateInfoKHR, allocator: Allocator, pipelines: *mut vk::Pipeline
), count);
