//! Devices.

use std::ffi::c_void;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use ash::{khr, vk};

use crate::boundaries::hide_from_device;
use crate::chain::{Copies, array, find};
use crate::commands::{CommandPools, Views};
use crate::dispatch::{Functions, Key, Registry};
use crate::extensions::{Extras, Hardware};
use crate::frames;
use crate::guard::{contained, while_recording};
use crate::hooks::{Allocations, Next, commands, objects};
use crate::instance::{INSTANCES, Instance, lists};
use crate::signals::Signals;
use crate::timing::{Gpu, Timing};

pub static DEVICES: Registry<Device> = Registry::new();

/// Makes a dispatchable object that was created below the loader usable by the layers beneath.
pub type SetLoaderData = unsafe extern "system" fn(vk::Device, *mut c_void) -> vk::Result;

/// How to reach what lies below the hooks.
#[derive(Clone, Copy)]
pub struct DeviceLink {
    /// Looks up the device's functions.
    pub next: vk::PFN_vkGetDeviceProcAddr,
    /// The loader's callback. Hooks that sit above the loader have none, and need none.
    pub set_loader_data: Option<SetLoaderData>,
    /// Whether the handles are the program's own, which the loader has yet to see.
    pub is_above_loader: bool,
}

impl DeviceLink {
    /// # Safety
    /// The result is used only while the device, and so its instance, exists.
    unsafe fn functions(self, instance: &Instance, handle: vk::Device) -> Functions {
        let (of_instance, has_debug_utils, instance) = (instance.next, instance.has_debug_utils, instance.api.handle());
        Functions::new(move |name| {
            // SAFETY: the caller's promise.
            let found = unsafe { (self.next)(handle, name.as_ptr()) };
            // These may be given an instance or a physical device, which only the loader's own entry unwraps.
            let takes_any_handle = name == c"vkSetDebugUtilsObjectNameEXT" && has_debug_utils
                || name == c"vkDebugMarkerSetObjectNameEXT" && found.is_some();
            if self.is_above_loader && takes_any_handle {
                // SAFETY: likewise.
                unsafe { of_instance(instance, name.as_ptr()) }
            } else {
                found
            }
        })
    }
}

/// Aligned so that draws, which read it, share no cache line with its reference counts.
#[repr(align(64))]
pub struct Device {
    pub key: Key,
    pub functions: Functions,
    pub next: Next,
    pub next_of_objects: objects::Next,
    pub next_of_work: commands::work::Next,
    pub next_of_scopes: commands::scopes::Next,
    pub command_pools: CommandPools,
    pub has_debug_utils: bool,
    /// Whether the program uses frame boundaries, and the driver does not know them.
    pub hides_boundaries: bool,
    /// `None` if calls only pass through.
    pub recorded: Option<Recorded>,
}

/// What we keep about a device that is being recorded.
pub struct Recorded {
    /// Unique in the process.
    number: usize,
    pub timing: Arc<Timing>,
    pub signals: Mutex<Signals>,
    pub objects: objects::Objects,
    pub views: Views,
    pub allocations: Allocations,
    /// Whether the device has a command that may do work and that we do not hook.
    pub has_unhooked_work: AtomicBool,
}

/// The grounds for naming a device as the trace's GPU, weakest first. Programs also create devices just to probe them.
#[derive(Clone, Copy)]
pub enum Role {
    Created,
    Submits,
    EndsFrames,
}

impl Recorded {
    unsafe fn new(
        instance: &Instance,
        info: &vk::DeviceCreateInfo,
        (handle, functions, link): (vk::Device, &Functions, DeviceLink),
        (hardware, extras): (Hardware, Extras),
    ) -> Self {
        // SAFETY: the device was created with `info` and `extras`.
        unsafe {
            let (api_version, has_feedback) = (instance.api_version, extras.has_feedback);
            let objects =
                objects::Objects::new(&objects::Setup { info, api_version, has_feedback, device: &hardware.name });
            let group = find::<vk::DeviceGroupDeviceCreateInfo>(info.p_next);
            let extensions = array(info.pp_enabled_extension_names, info.enabled_extension_count);
            let gpu = Gpu {
                api: ash::Device::load_with(|name| functions.address(name), handle),
                hardware,
                is_group: group.is_some_and(|group| group.physical_device_count > 1),
                has_performance_queries: lists(extensions, khr::performance_query::NAME),
                set_loader_data: link.set_loader_data,
                calibrate: extras.calibrate.and_then(|name| functions.typed(name)),
                host_reset: extras.host_reset.and_then(|name| functions.typed(name)),
                wait_semaphores: extras.wait_semaphores.and_then(|name| functions.typed(name)),
                is_lost: false.into(),
            };
            let (signals, views, allocations, has_unhooked_work) = Default::default();
            static DEVICES_SEEN: AtomicUsize = AtomicUsize::new(0);
            let number = DEVICES_SEEN.fetch_add(1, Ordering::Relaxed);
            let recorded = Self {
                number,
                timing: Arc::new(Timing::new(gpu)),
                signals,
                objects,
                views,
                allocations,
                has_unhooked_work,
            };
            recorded.describe(Role::Created);
            recorded
        }
    }

    pub fn describe(&self, role: Role) {
        static STRONGEST: AtomicU8 = AtomicU8::new(Role::Created as u8);
        /// The device that ended the last frame, which need not be named again for the next.
        static PACING: AtomicUsize = AtomicUsize::new(usize::MAX);
        if matches!(role, Role::EndsFrames) && PACING.swap(self.number, Ordering::Relaxed) == self.number {
            return;
        }
        if STRONGEST.fetch_max(role as u8, Ordering::Relaxed) <= role as u8 {
            let hardware = &self.timing.gpu.hardware;
            frametrace::gpu::describe_device(&hardware.name, &hardware.driver);
        }
    }
}

impl Device {
    /// The device that a device or queue handle belongs to.
    ///
    /// # Safety
    /// `handle` is null or live.
    pub unsafe fn of(handle: impl vk::Handle) -> Option<Arc<Self>> {
        // SAFETY: the caller's promise.
        DEVICES.get(unsafe { Key::of(handle) }?)
    }

    /// Does our share of a call, if this device is still being recorded.
    pub fn record<'a, T>(&'a self, work: impl FnOnce(&'a Recorded) -> T) -> Option<T> {
        let recorded = self.recorded.as_ref()?;
        while_recording(|| work(recorded))
    }

    /// Passes on the result of a call down, noting a lost device.
    pub fn observe(&self, result: vk::Result) -> vk::Result {
        if result == vk::Result::ERROR_DEVICE_LOST {
            self.record(|recorded| recorded.timing.gpu.observe(result));
        }
        result
    }
}

/// Creates a device through `call_down`, which stores it in `created`, and starts to follow it. If the device cannot
/// be had with the extensions that timing prefers, `call_down` is called again with `info` itself.
///
/// # Safety
/// `physical` and `info` are valid for `vkCreateDevice`, and the instance came from [`crate::create_instance`].
pub unsafe fn create_device(
    physical: vk::PhysicalDevice,
    info: &vk::DeviceCreateInfo,
    created: *const vk::Device,
    link: DeviceLink,
    mut call_down: impl FnMut(vk::Instance, &vk::DeviceCreateInfo) -> vk::Result,
) -> vk::Result {
    // SAFETY: the arguments are valid; the device exists where it is used, and its entry is removed before it ends.
    unsafe {
        let Some(instance) = Key::of(physical).and_then(|key| INSTANCES.get(key)) else {
            return vk::Result::ERROR_INITIALIZATION_FAILED;
        };
        let mut copies = Copies::default();
        // One for each attempt, since the layers below use up the loader's links in a copied chain.
        let [first, second] = [(); 2].map(|()| hide_from_device(&instance, physical, info, &mut copies));
        let plan = || {
            let hardware = Hardware::query(&instance, physical);
            let extended = hardware.extend(first.as_ref().unwrap_or(info), &mut copies);
            (hardware, extended)
        };
        let (hardware, extended) = instance.is_hooked.then(|| while_recording(plan)).flatten().unzip();

        let extras = match extended {
            Some((extended, extras)) if call_down(instance.api.handle(), &extended) == vk::Result::SUCCESS => extras,
            _ => match call_down(instance.api.handle(), second.as_ref().unwrap_or(info)) {
                vk::Result::SUCCESS => Extras::default(),
                failure => return failure,
            },
        };

        let handle = *created;
        let key = Key::of_new(handle);
        let functions = link.functions(&instance, handle);
        let recorded = hardware.and_then(|hardware| {
            contained(|| Recorded::new(&instance, info, (handle, &functions, link), (hardware, extras)))
        });
        if let Some(key) = key {
            DEVICES.insert(
                key,
                Device {
                    key,
                    next: Next::load(&functions),
                    next_of_objects: objects::Next::load(&functions),
                    next_of_work: commands::work::Next::load(&functions),
                    next_of_scopes: commands::scopes::Next::load(&functions),
                    command_pools: CommandPools::default(),
                    has_debug_utils: instance.has_debug_utils,
                    hides_boundaries: first.is_some(),
                    functions,
                    recorded,
                },
            );
        }
    }
    vk::Result::SUCCESS
}

pub unsafe extern "system" fn destroy_device(handle: vk::Device, allocator: *const vk::AllocationCallbacks) {
    // SAFETY: the program's own arguments. It may not use the device or its queues during this call.
    unsafe {
        let Some(device) = Key::of(handle).and_then(|key| DEVICES.remove(key)) else { return };
        device.record(|_| frames::pacer().forget(|swapchain| swapchain.device == device.key));
        device.record(|recorded| recorded.allocations.free_all());
        contained(|| device.command_pools.destroy(None));
        if let Some(recorded) = &device.recorded {
            contained(|| recorded.timing.destroy());
        }
        if let Some(next) = device.next.destroy_device {
            next(handle, allocator);
        }
    }
}
