//! A Vulkan 1.3 device with every feature of its own that bears on pipelines, and shaders for it.

use std::ffi::{CStr, CString};
use std::fs;
use std::process::Command;

use ash::{ext, khr, vk};

use crate::sandbox::succeed;

pub struct Gpu {
    _entry: ash::Entry,
    pub instance: ash::Instance,
    pub device: ash::Device,
    pub subgroup_size: u32,
    is_software: bool,
    extensions: Vec<&'static CStr>,
}

impl Gpu {
    pub fn new() -> Self {
        let wanted = [
            khr::pipeline_library::NAME,
            ext::graphics_pipeline_library::NAME,
            ext::shader_object::NAME,
            ext::shader_module_identifier::NAME,
            khr::deferred_host_operations::NAME,
            khr::acceleration_structure::NAME,
            khr::ray_tracing_pipeline::NAME,
        ];
        unsafe {
            let entry = ash::Entry::load().unwrap();
            let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
            let names = [ext::debug_utils::NAME.as_ptr()];
            let info = vk::InstanceCreateInfo::default().application_info(&application).enabled_extension_names(&names);
            let instance = entry.create_instance(&info, None).unwrap();
            let physical = instance.enumerate_physical_devices().unwrap()[0];
            let mut limits = vk::PhysicalDeviceVulkan13Properties::default();
            let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut limits);
            instance.get_physical_device_properties2(physical, &mut properties);

            let offered = instance.enumerate_device_extension_properties(physical).unwrap();
            let is_offered = |name: &&CStr| offered.iter().any(|it| it.extension_name_as_c_str() == Ok(name));
            let extensions = Vec::from_iter(wanted.into_iter().filter(is_offered));
            let names = Vec::from_iter(extensions.iter().map(|name| name.as_ptr()));
            let mut core = vk::PhysicalDeviceVulkan13Features::default()
                .dynamic_rendering(true)
                .subgroup_size_control(true)
                .pipeline_creation_cache_control(true);
            let mut libraries =
                vk::PhysicalDeviceGraphicsPipelineLibraryFeaturesEXT::default().graphics_pipeline_library(true);
            let mut objects = vk::PhysicalDeviceShaderObjectFeaturesEXT::default().shader_object(true);
            let mut identifiers =
                vk::PhysicalDeviceShaderModuleIdentifierFeaturesEXT::default().shader_module_identifier(true);
            let mut rays = vk::PhysicalDeviceRayTracingPipelineFeaturesKHR::default().ray_tracing_pipeline(true);
            let features = vk::PhysicalDeviceFeatures::default().depth_clamp(true);
            let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
            let mut info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_extension_names(&names);
            info = info.enabled_features(&features).push_next(&mut core).push_next(&mut libraries);
            if extensions.contains(&ext::shader_object::NAME) {
                info = info.push_next(&mut objects);
            }
            if extensions.contains(&ext::shader_module_identifier::NAME) {
                info = info.push_next(&mut identifiers);
            }
            if extensions.contains(&khr::ray_tracing_pipeline::NAME) {
                info = info.push_next(&mut rays);
            }
            let device = instance.create_device(physical, &info, None).unwrap();
            let is_software =
                instance.get_physical_device_properties(physical).device_type == vk::PhysicalDeviceType::CPU;
            Self { _entry: entry, is_software, instance, device, subgroup_size: limits.max_subgroup_size, extensions }
        }
    }

    /// For a pointer that Vulkan ignores. It dangles on lavapipe, which is known not to follow it, so that the layer
    /// would crash if it did.
    pub fn ignored<T>(&self) -> *const T {
        if self.is_software { std::ptr::dangling() } else { std::ptr::null() }
    }

    /// Says so if the extension is missing.
    pub fn has(&self, extension: &CStr) -> bool {
        let has = self.extensions.contains(&extension);
        println!("{} {}", if has { "with" } else { "skipping" }, extension.to_string_lossy());
        has
    }

    pub fn name(&self, object: impl vk::Handle, name: &str) {
        let name = CString::new(name).unwrap();
        let info = vk::DebugUtilsObjectNameInfoEXT::default().object_handle(object).object_name(&name);
        unsafe { ext::debug_utils::Device::new(&self.instance, &self.device).set_debug_utils_object_name(&info) }
            .unwrap();
    }

    pub fn module(&self, code: &[u32]) -> vk::ShaderModule {
        unsafe { self.device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(code), None) }.unwrap()
    }
}

/// `stage` is glslang's file extension.
pub fn spirv(stage: &str, source: &str) -> Vec<u32> {
    let folder = tempfile::tempdir().unwrap();
    let (input, output) = (folder.path().join(format!("shader.{stage}")), folder.path().join("shader.spv"));
    fs::write(&input, format!("#version 460\n{source}")).unwrap();
    succeed(Command::new("glslangValidator").args(["--target-env", "vulkan1.2", "-o"]).args([&output, &input]));
    ash::util::read_spv(&mut fs::File::open(output).unwrap()).unwrap()
}

/// A compute shader that grows with `steps`.
pub fn hashing_shader(steps: u32) -> Vec<u32> {
    let step = |step| format!("x = (x ^ data[(x + {step}u) & 255u]) * FACTOR + (x >> 7);\n");
    let source = "layout(local_size_x = 64) in; layout(constant_id = 7) const uint FACTOR = 3;
        layout(constant_id = 2) const uint SEED = 1; layout(binding = 0) buffer Data { uint data[]; };
        void main() { uint x = SEED + gl_GlobalInvocationID.x;";
    spirv("comp", &format!("{source}{} data[gl_GlobalInvocationID.x] = x; }}", String::from_iter((0..steps).map(step))))
}
