//! The hooks that create, name and destroy what pipelines are made of.

/// A hook that, once the object exists, keeps what `$describe` makes of its create info.
macro_rules! creating_hook {
    ($hook:ident, $info:ident, $type:ident, $table:ident, |$objects:pat_param, $argument:ident| $describe:expr) => {
        pub unsafe extern "system" fn $hook(
            handle: vk::Device,
            info: *const vk::$info,
            allocator: *const vk::AllocationCallbacks,
            created: *mut vk::$type,
        ) -> vk::Result {
            // SAFETY: the program's own arguments.
            unsafe {
                let (next, device) = resolve!(handle, objects.$hook);
                let result = next(handle, info, allocator, created);
                if result == vk::Result::SUCCESS {
                    device.record(|recorded| {
                        let ($objects, $argument) = (&recorded.objects, &*info);
                        recorded.objects.$table.insert(*created, $describe);
                    });
                }
                result
            }
        }
    };
}

/// A hook that forgets an object before its handle can be given out again.
macro_rules! destroying_hook {
    ($hook:ident, $type:ident $(, $table:ident)?) => {
        pub unsafe extern "system" fn $hook(
            handle: vk::Device,
            object: vk::$type,
            allocator: *const vk::AllocationCallbacks,
        ) {
            // SAFETY: the program's own arguments.
            unsafe {
                let (next, device) = resolve!(handle, objects.$hook, else return);
                device.record(|recorded| {
                    recorded.objects.forget(object);
                    $(recorded.objects.$table.remove(object);)?
                });
                next(handle, object, allocator);
            }
        }
    };
}

mod compiling;
mod names;
mod passes;
mod table;

use std::ffi::CStr;
use std::sync::Arc;

use ash::vk;
pub use passes::RenderPass;
use table::Table;

use crate::dispatch::Functions;

/// What a device was created with.
pub struct Setup<'a> {
    /// The program's own.
    pub info: &'a vk::DeviceCreateInfo<'a>,
    /// The version that the program's instance asked for.
    pub api_version: u32,
    pub has_feedback: bool,
    pub device: &'a str,
}

/// What one device's objects are.
#[derive(Default)]
pub struct Objects {
    names: names::Names,
    passes: Table<Arc<RenderPass>>,
}

impl Objects {
    /// # Safety
    /// `setup.info` is valid.
    pub unsafe fn new(_setup: &Setup) -> Self {
        Self::default()
    }

    /// The pipeline's debug name, else its guest shader id, else a short hash that is the same in every run.
    pub fn pipeline_label(&self, pipeline: vk::Pipeline) -> Option<Arc<str>> {
        self.name(pipeline)
    }

    /// Likewise for a shader object.
    pub fn shader_label(&self, shader: vk::ShaderEXT) -> Option<Arc<str>> {
        self.name(shader)
    }

    pub fn name<H: vk::Handle>(&self, object: H) -> Option<Arc<str>> {
        self.names.get(H::TYPE, object.as_raw())
    }

    /// Drops the name of an object that is about to end.
    pub fn forget<H: vk::Handle>(&self, object: H) {
        self.names.set(H::TYPE, object.as_raw(), None);
    }

    pub fn render_pass(&self, pass: vk::RenderPass) -> Option<Arc<RenderPass>> {
        self.passes.get(pass)
    }
}

device_hooks! {
    c"vkCreateShaderModule" PFN_vkCreateShaderModule => compiling::create_shader_module,
    c"vkCreateShadersEXT" PFN_vkCreateShadersEXT => compiling::create_shaders,
    c"vkCreateGraphicsPipelines" PFN_vkCreateGraphicsPipelines => compiling::create_graphics,
    c"vkCreateComputePipelines" PFN_vkCreateComputePipelines => compiling::create_compute,
    c"vkCreateRayTracingPipelinesKHR" PFN_vkCreateRayTracingPipelinesKHR => compiling::create_ray_tracing,
    c"vkCreateRenderPass" PFN_vkCreateRenderPass => passes::create_render_pass,
    c"vkCreateRenderPass2" PFN_vkCreateRenderPass2 => passes::create_render_pass2,
    c"vkCreateRenderPass2KHR" PFN_vkCreateRenderPass2 => passes::create_render_pass2_khr,
    c"vkDestroyRenderPass" PFN_vkDestroyRenderPass => passes::destroy_render_pass,
    c"vkDestroyFramebuffer" PFN_vkDestroyFramebuffer => names::destroy_framebuffer,
    c"vkSetDebugUtilsObjectNameEXT" PFN_vkSetDebugUtilsObjectNameEXT => names::set_object_name,
    c"vkDebugMarkerSetObjectNameEXT" PFN_vkDebugMarkerSetObjectNameEXT => names::set_marker_name,
}
