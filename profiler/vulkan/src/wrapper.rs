//! The hooks above the loader, in a program that passes its `vkGetInstanceProcAddr` through [`wrap`].
//!
//! The loader's handles have the same keys above it as below, and its own functions prepare the command buffers that
//! we allocate. What differs is that we see the calls without an instance, and handles that were created past us.

use std::cell::Cell;
use std::ffi::{CStr, c_char};
use std::mem::transmute;
use std::ptr::fn_addr_eq;
use std::sync::OnceLock;

use ash::vk;
use frametrace::gpu::keep_loaded;

use crate::device::{Device, DeviceLink};
use crate::dispatch::Key;
use crate::guard::{is_recording, while_recording};
use crate::hooks;
use crate::instance::INSTANCES;

const FAILED: vk::Result = vk::Result::ERROR_INITIALIZATION_FAILED;

/// A function that has been wrapped. A function pointer carries no state, so each has a wrapper of its own.
struct Wrapped {
    next: OnceLock<vk::PFN_vkGetInstanceProcAddr>,
    next_of_devices: OnceLock<vk::PFN_vkGetDeviceProcAddr>,
    wrapper: vk::PFN_vkGetInstanceProcAddr,
}

macro_rules! slots {
    ($($slot:literal)*) => {
        [$(Wrapped { next: OnceLock::new(), next_of_devices: OnceLock::new(), wrapper: instance_proc_addr::<$slot> }),*]
    };
}

static WRAPPED: [Wrapped; 8] = slots!(0 1 2 3 4 5 6 7);

/// Gives a `vkGetInstanceProcAddr` whose instances and devices are recorded as the layer would record them. With
/// recording off, that is `next` itself. Where the layer is present too, it does the work and the wrapper stands aside.
///
/// ```no_run
/// # fn entry(loaded: &ash::Entry) -> ash::Entry { unsafe {
/// let get_instance_proc_addr = frametrace_vulkan::wrap(loaded.static_fn().get_instance_proc_addr);
/// ash::Entry::from_static_fn(ash::StaticFn { get_instance_proc_addr })
/// # } }
/// ```
///
/// # Safety
/// `next` is a `vkGetInstanceProcAddr`, and its library stays loaded while the result is in use. All functions that
/// are called on an instance from the result, and on its devices, are looked up through the result.
pub unsafe fn wrap(next: vk::PFN_vkGetInstanceProcAddr) -> vk::PFN_vkGetInstanceProcAddr {
    for slot in &WRAPPED {
        if slot.next.get().is_none() && !is_recording() {
            return next;
        }
        if fn_addr_eq(next, slot.wrapper) || fn_addr_eq(next, *slot.next.get_or_init(|| next)) {
            // Our threads call both, and a loader that came back at another address would take another slot.
            keep_loaded(next as _);
            keep_loaded(slot.wrapper as _);
            return slot.wrapper;
        }
    }
    frametrace::note("Too many different functions were wrapped, so GPU time and counts may leave out some devices.");
    next
}

unsafe extern "system" fn instance_proc_addr<const SLOT: usize>(
    handle: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    let slot = &WRAPPED[SLOT];
    let next = *slot.next.get()?;
    // SAFETY: the program's own arguments.
    let (found, name, key) = unsafe { (next(handle, name)?, CStr::from_ptr(name), Key::of(handle)) };
    let is_ours = key.and_then(|key| INSTANCES.get(key)).is_some_and(|instance| fn_addr_eq(instance.next, next));
    match name.to_bytes() {
        b"vkGetInstanceProcAddr" => erased!(slot.wrapper, PFN_vkGetInstanceProcAddr),
        b"vkCreateInstance" => erased!(create_instance::<SLOT>, PFN_vkCreateInstance),
        _ if !is_ours => Some(found),
        b"vkCreateDevice" => erased!(create_device, PFN_vkCreateDevice),
        b"vkGetDeviceProcAddr" => {
            // SAFETY: the function has the type that its name says.
            slot.next_of_devices.get_or_init(|| unsafe {
                transmute::<unsafe extern "system" fn(), vk::PFN_vkGetDeviceProcAddr>(found)
            });
            erased!(device_proc_addr::<SLOT>, PFN_vkGetDeviceProcAddr)
        }
        _ => {
            while_recording(|| hooks::unhooked::offer_to_all(name));
            // SAFETY: the instance is live.
            unsafe { hooks::instance_proc_addr(handle, name) }
        }
    }
}

/// Programs keep one `vkGetDeviceProcAddr` for all devices, even those of an instance that was created past us.
unsafe extern "system" fn device_proc_addr<const SLOT: usize>(
    handle: vk::Device,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    let next = *WRAPPED[SLOT].next_of_devices.get()?;
    // SAFETY: the program's own argument.
    if unsafe { CStr::from_ptr(name) } == c"vkGetDeviceProcAddr" {
        return erased!(device_proc_addr::<SLOT>, PFN_vkGetDeviceProcAddr);
    }
    // SAFETY: likewise.
    unsafe { if Device::of(handle).is_some() { hooks::get_device_proc_addr(handle, name) } else { next(handle, name) } }
}

unsafe extern "system" fn create_instance<const SLOT: usize>(
    info: *const vk::InstanceCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    created: *mut vk::Instance,
) -> vk::Result {
    thread_local!(static IS_CREATING: Cell<bool> = const { Cell::new(false) });
    let Some(&next) = WRAPPED[SLOT].next.get() else { return FAILED };
    // SAFETY: the program's own arguments.
    unsafe {
        let Some(create) = next(vk::Instance::null(), c"vkCreateInstance".as_ptr()) else { return FAILED };
        let create = transmute::<unsafe extern "system" fn(), vk::PFN_vkCreateInstance>(create);
        // A wrapped function may lead to another of our wrappers. The instance is the outermost one's alone.
        if IS_CREATING.replace(true) {
            return create(info, allocator, created);
        }
        let result = crate::create_instance(&*info, created, next, |info| create(info, allocator, created));
        IS_CREATING.set(false);
        result
    }
}

unsafe extern "system" fn create_device(
    physical: vk::PhysicalDevice,
    info: *const vk::DeviceCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    created: *mut vk::Device,
) -> vk::Result {
    // SAFETY: the program's own arguments.
    unsafe {
        let Some(instance) = Key::of(physical).and_then(|key| INSTANCES.get(key)) else { return FAILED };
        let below = instance.api.fp_v1_0();
        let link = DeviceLink { next: below.get_device_proc_addr, set_loader_data: None, is_above_loader: true };
        let call_down = |_, info: &vk::DeviceCreateInfo| (below.create_device)(physical, info, allocator, created);
        let result = crate::create_device(physical, &*info, created, link, call_down);
        if result == vk::Result::SUCCESS {
            while_recording(|| Device::of(*created).inspect(|device| welcome(device)));
        }
        result
    }
}

fn welcome(device: &Device) {
    hooks::unhooked::offer_earlier(device);
    // Only one copy of the hooks may time the GPU, and it may be a wrapper beside us instead of below.
    if device.recorded.is_none() && device.functions.untyped(hooks::PROOF_OF_RECORDING).is_none() {
        frametrace::note(
            "A device came from a second copy of the Vulkan wrapper, so GPU time and counts may leave it out.",
        );
    }
}
