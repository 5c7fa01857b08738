//! Creates a device as near to a saved one as this machine allows.

use std::ffi::{CStr, c_void};

use ash::{ext, khr, vk};

use super::{DeviceSetup, features};
use crate::CompileError;

/// Those that device extensions depend on.
const INSTANCE_EXTENSIONS: [&CStr; 7] = [
    khr::surface::NAME,
    khr::get_surface_capabilities2::NAME,
    khr::display::NAME,
    ext::surface_maintenance1::NAME,
    ext::direct_mode_display::NAME,
    ext::display_surface_counter::NAME,
    ext::debug_report::NAME,
];

/// Has room for any structure of features.
#[repr(C)]
#[derive(Clone, Copy)]
struct Switches {
    tag: vk::StructureType,
    next: *mut c_void,
    on: [vk::Bool32; features::CORE_SWITCHES],
}

/// It lasts as long as the process, which does nothing else.
pub struct OpenDevice {
    pub api: ash::Device,
    pub create_render_pass2: Option<vk::PFN_vkCreateRenderPass2>,
    pub name: String,
    /// What the program's device had and this one lacks.
    pub lacks: Vec<String>,
}

fn refused(name: &'static str) -> impl Fn(vk::Result) -> CompileError {
    move |result| CompileError::Refused(name, result)
}

fn names(extensions: &[vk::ExtensionProperties]) -> impl Iterator<Item = &CStr> {
    extensions.iter().filter_map(|it| it.extension_name_as_c_str().ok())
}

impl OpenDevice {
    /// Takes the first GPU whose name holds `wanted`. Without that: the saved one, else a discrete one, else any.
    pub fn new(entry: &ash::Entry, setup: &DeviceSetup, wanted: Option<&str>) -> Result<Self, CompileError> {
        // SAFETY: only what is offered is enabled, and the arrays outlive the calls that point to them.
        unsafe {
            let offered = entry.enumerate_instance_extension_properties(None).map_err(refused("Instance"))?;
            let extensions: Vec<_> =
                names(&offered).filter(|name| INSTANCE_EXTENSIONS.contains(name)).map(CStr::as_ptr).collect();
            let application = vk::ApplicationInfo::default().api_version(setup.api_version.max(vk::API_VERSION_1_1));
            let info = vk::InstanceCreateInfo::default().application_info(&application);
            let instance =
                entry.create_instance(&info.enabled_extension_names(&extensions), None).map_err(refused("Instance"))?;
            let (physical, name) = choose(&instance, &setup.name, wanted)?;

            let offered = instance.enumerate_device_extension_properties(physical).map_err(refused("Device"))?;
            let is_saved = |name: &&CStr| setup.extensions.contains(&*name.to_string_lossy());
            let extensions = Vec::from_iter(names(&offered).filter(is_saved).map(CStr::as_ptr));
            let is_offered = |saved: &String| names(&offered).any(|name| name.to_bytes() == saved.as_bytes());
            let mut lacks = Vec::from_iter(setup.extensions.iter().filter(|&saved| !is_offered(saved)).cloned());
            lacks.extend(setup.unknown.iter().map(|&tag| format!("structure {:?}", vk::StructureType::from_raw(tag))));
            let mut chain = supported_features(&instance, physical, setup, &mut lacks);

            let families = instance.get_physical_device_queue_family_properties(physical);
            let draws = families.iter().position(|it| it.queue_flags.contains(vk::QueueFlags::GRAPHICS)).unwrap_or(0);
            let queues =
                [vk::DeviceQueueCreateInfo::default().queue_family_index(draws as u32).queue_priorities(&[1.0])];
            let mut info =
                vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_extension_names(&extensions);
            for switches in &mut chain {
                switches.next = info.p_next.cast_mut();
                info.p_next = std::ptr::from_mut(switches).cast();
            }
            let api = instance.create_device(physical, &info, None).map_err(refused("Device"))?;
            let create_render_pass2 = [c"vkCreateRenderPass2KHR", c"vkCreateRenderPass2"]
                .into_iter()
                .find_map(|name| instance.get_device_proc_addr(api.handle(), name.as_ptr()))
                .map(|it| std::mem::transmute::<unsafe extern "system" fn(), vk::PFN_vkCreateRenderPass2>(it));
            Ok(Self { api, create_render_pass2, name, lacks })
        }
    }
}

fn choose(
    instance: &ash::Instance,
    saved: &str,
    wanted: Option<&str>,
) -> Result<(vk::PhysicalDevice, String), CompileError> {
    // SAFETY: plain queries.
    let devices = unsafe { instance.enumerate_physical_devices() }.map_err(refused("Device"))?;
    let devices = Vec::from_iter(devices.into_iter().map(|physical| {
        // SAFETY: as above.
        let properties = unsafe { instance.get_physical_device_properties(physical) };
        let name = properties.device_name_as_c_str().unwrap_or_default().to_string_lossy().into_owned();
        (physical, name, properties.device_type)
    }));
    let best = devices
        .iter()
        .filter(|(_, name, _)| wanted.is_none_or(|wanted| name.to_lowercase().contains(&wanted.to_lowercase())))
        .min_by_key(|(_, name, kind)| {
            (name != saved, *kind != vk::PhysicalDeviceType::DISCRETE_GPU, *kind == vk::PhysicalDeviceType::CPU)
        });
    best.map(|(physical, name, _)| (*physical, name.clone()))
        .ok_or_else(|| CompileError::NoSuchDevice(devices.iter().map(|it| it.1.clone()).collect()))
}

fn supported_features(
    instance: &ash::Instance,
    physical: vk::PhysicalDevice,
    setup: &DeviceSetup,
    lacks: &mut Vec<String>,
) -> Vec<Switches> {
    let mut chain = Vec::new();
    for (&tag, places) in &setup.features {
        let tag = vk::StructureType::from_raw(tag);
        let Some((name, count)) = features::shape(tag) else {
            lacks.push(format!("structure {tag:?}"));
            continue;
        };
        let mut enabled = Switches { tag, next: std::ptr::null_mut(), on: [vk::FALSE; _] };
        let mut supported = enabled;
        let mut query = vk::PhysicalDeviceFeatures2::default();
        let head = if tag == query.s_type {
            (&raw mut supported).cast()
        } else {
            query.p_next = (&raw mut supported).cast();
            &raw mut query
        };
        // SAFETY: the structure has room for its type, and a driver skips a type that it does not know.
        unsafe { (instance.fp_v1_1().get_physical_device_features2)(physical, head) };
        for &place in places {
            match supported.on[..count].get(place) {
                Some(&vk::TRUE) => enabled.on[place] = vk::TRUE,
                _ => lacks.push(format!("feature {place} of Vk{name}")),
            }
        }
        chain.extend(enabled.on.contains(&vk::TRUE).then_some(enabled));
    }
    chain
}
