//! Instances.

use std::ffi::{CStr, c_char};

use ash::{ext, khr, vk};

use crate::chain::array;
use crate::dispatch::{Functions, Key, Registry};
use crate::guard::while_recording;

pub static INSTANCES: Registry<Instance> = Registry::new();

pub struct Instance {
    /// What `functions` asks.
    pub next: vk::PFN_vkGetInstanceProcAddr,
    pub functions: Functions,
    pub api: ash::Instance,
    /// False if nothing is being recorded, or another copy of the hooks does the timing.
    pub is_hooked: bool,
    /// The version that the program asked for.
    pub api_version: u32,
    pub has_debug_utils: bool,
    /// By the core name and the extension's. Once the instance exists, the loader would answer with our own hooks.
    pub features2: [Option<vk::PFN_vkGetPhysicalDeviceFeatures2>; 2],
    /// Present if the instance has the extended queries, which the device extensions that we use depend on.
    pub properties2: Option<vk::PFN_vkGetPhysicalDeviceProperties2>,
}

/// Creates an instance through `call_down`, which stores it in `created`, and starts to follow it.
///
/// # Safety
/// `info` is valid for `vkCreateInstance`, and `next` looks up the functions of the instance that `call_down` creates.
pub unsafe fn create_instance(
    info: &vk::InstanceCreateInfo,
    created: *const vk::Instance,
    next: vk::PFN_vkGetInstanceProcAddr,
    mut call_down: impl FnMut(&vk::InstanceCreateInfo) -> vk::Result,
) -> vk::Result {
    const EXTENSION: &CStr = khr::get_physical_device_properties2::NAME;
    // SAFETY: `info` is valid.
    let (version, extensions) = unsafe {
        let version = info.p_application_info.as_ref().map_or(0, |application| application.api_version);
        (version, array(info.pp_enabled_extension_names, info.enabled_extension_count))
    };
    // SAFETY: as above.
    let mut has_extension = unsafe { lists(extensions, EXTENSION) };

    let mut result = None;
    if while_recording(|| ()).is_some() && version < vk::API_VERSION_1_1 && !has_extension {
        let extended = [extensions, &[EXTENSION.as_ptr()]].concat();
        result = Some(call_down(&info.enabled_extension_names(&extended)))
            .filter(|&result| result != vk::Result::ERROR_EXTENSION_NOT_PRESENT);
        has_extension = result.is_some();
    }
    let result = result.unwrap_or_else(|| call_down(info));
    if result != vk::Result::SUCCESS {
        return result;
    }

    // Asked only now, so that the lowest copy of the hooks wins: a layer also sees the calls that go past a wrapper.
    let is_hooked = while_recording(frametrace::gpu::claim) == Some(true);

    // SAFETY: the instance now exists, and its entry is removed before it is destroyed.
    unsafe {
        let handle = *created;
        let functions = Functions::new(move |name| next(handle, name.as_ptr()));
        let properties2 = if has_extension {
            functions.typed(c"vkGetPhysicalDeviceProperties2KHR")
        } else {
            functions.typed(c"vkGetPhysicalDeviceProperties2").filter(|_| version >= vk::API_VERSION_1_1)
        };
        let api = ash::Instance::load_with(|name| functions.address(name), handle);
        if let Some(key) = Key::of_new(handle) {
            key.hand_down(handle, || api.enumerate_physical_devices().unwrap_or_default());
            let has_debug_utils = lists(extensions, ext::debug_utils::NAME);
            let features2 =
                [c"vkGetPhysicalDeviceFeatures2", c"vkGetPhysicalDeviceFeatures2KHR"].map(|name| functions.typed(name));
            let instance = Instance {
                next,
                functions,
                api,
                is_hooked,
                api_version: version,
                has_debug_utils,
                features2,
                properties2,
            };
            INSTANCES.insert(key, instance);
        }
    }
    result
}

pub unsafe extern "system" fn destroy_instance(handle: vk::Instance, allocator: *const vk::AllocationCallbacks) {
    // SAFETY: the program's own arguments.
    unsafe {
        if let Some(instance) = Key::of(handle).and_then(|key| INSTANCES.remove(key)) {
            (instance.api.fp_v1_0().destroy_instance)(handle, allocator);
        }
    }
}

/// # Safety
/// `names` are C strings.
pub unsafe fn lists(names: &[*const c_char], wanted: &CStr) -> bool {
    // SAFETY: the caller's promise.
    names.iter().any(|&name| unsafe { CStr::from_ptr(name) } == wanted)
}
