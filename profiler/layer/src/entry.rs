//! Negotiation with the loader, and the two create calls in which it links the layers together.

use std::ffi::{CStr, c_char, c_void};
use std::mem::transmute;

use ash::vk;
use frametrace_vulkan::{DeviceLink, SetLoaderData};

use crate::loader::{CreateInfo, INTERFACE_VERSION, LAYER_LINK_INFO, LOADER_DATA_CALLBACK, Link, Negotiation};

type Untyped = unsafe extern "system" fn();

const FAILED: vk::Result = vk::Result::ERROR_INITIALIZATION_FAILED;

/// The only Vulkan symbol that the library exports: any other could resolve to another layer's copy.
///
/// # Safety
/// `negotiation` is writable.
#[unsafe(no_mangle)]
pub unsafe extern "system" fn vkNegotiateLoaderLayerInterfaceVersion(negotiation: *mut Negotiation) -> vk::Result {
    // SAFETY: the caller's promise.
    let Some(negotiation) = unsafe { negotiation.as_mut() }.filter(|it| it.version >= INTERFACE_VERSION) else {
        return FAILED;
    };
    // Windows has no linker flag for this.
    if cfg!(windows) {
        frametrace::gpu::keep_loaded(get_instance_proc_addr as _);
    }
    frametrace::gpu::act_as_layer();
    crate::roll::sign();
    negotiation.version = INTERFACE_VERSION;
    negotiation.get_instance_proc_addr = Some(get_instance_proc_addr);
    // SAFETY: the function has the type that its name says.
    negotiation.get_device_proc_addr = unsafe {
        frametrace_vulkan::instance_proc_addr(vk::Instance::null(), c"vkGetDeviceProcAddr")
            .map(|function| transmute::<Untyped, vk::PFN_vkGetDeviceProcAddr>(function))
    };
    negotiation.get_physical_device_proc_addr = None;
    vk::Result::SUCCESS
}

unsafe extern "system" fn get_instance_proc_addr(instance: vk::Instance, name: *const c_char) -> Option<Untyped> {
    // SAFETY: the loader passes a C string, and casts each function back to its type.
    unsafe {
        let name = CStr::from_ptr(name);
        Some(match name.to_bytes() {
            b"vkGetInstanceProcAddr" => transmute::<vk::PFN_vkGetInstanceProcAddr, Untyped>(get_instance_proc_addr),
            b"vkCreateInstance" => transmute::<vk::PFN_vkCreateInstance, Untyped>(create_instance),
            b"vkCreateDevice" => transmute::<vk::PFN_vkCreateDevice, Untyped>(create_device),
            _ => frametrace_vulkan::instance_proc_addr(instance, name)?,
        })
    }
}

/// Our link, taken off the loader's list so that the next layer finds its own at the head.
struct Taken {
    list: *mut CreateInfo,
    link: Link,
}

impl Taken {
    unsafe fn from_chain(chain: *const c_void, tag: vk::StructureType) -> Option<Self> {
        // SAFETY: the chain comes from the loader, which has put a link there for us.
        unsafe {
            let list = CreateInfo::find(chain, tag, LAYER_LINK_INFO)?;
            let taken = Self { list, link: std::ptr::read((*list).value.cast::<Link>().as_ref()?) };
            taken.offer_next_link();
            Some(taken)
        }
    }

    /// The layers below use the list up, so it has to be restored before a second attempt.
    unsafe fn offer_next_link(&self) {
        // SAFETY: the loader's entry lives until the create call returns.
        unsafe { (*self.list).value = self.link.next.cast() };
    }
}

unsafe extern "system" fn create_instance(
    info: *const vk::InstanceCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    created: *mut vk::Instance,
) -> vk::Result {
    // SAFETY: the loader's arguments, passed on to the next layer.
    unsafe {
        let Some(taken) = Taken::from_chain((*info).p_next, vk::StructureType::LOADER_INSTANCE_CREATE_INFO) else {
            return FAILED;
        };
        let next = taken.link.get_instance_proc_addr;
        frametrace_vulkan::create_instance(&*info, created, next, |info| {
            let Some(create) = next(vk::Instance::null(), c"vkCreateInstance".as_ptr()) else { return FAILED };
            taken.offer_next_link();
            transmute::<Untyped, vk::PFN_vkCreateInstance>(create)(info, allocator, created)
        })
    }
}

unsafe extern "system" fn create_device(
    physical: vk::PhysicalDevice,
    info: *const vk::DeviceCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    created: *mut vk::Device,
) -> vk::Result {
    const TAG: vk::StructureType = vk::StructureType::LOADER_DEVICE_CREATE_INFO;
    // SAFETY: the loader's arguments, passed on to the next layer.
    unsafe {
        let Some(taken) = Taken::from_chain((*info).p_next, TAG) else { return FAILED };
        let Some(next) = taken.link.get_device_proc_addr else { return FAILED };
        let set_loader_data = CreateInfo::find((*info).p_next, TAG, LOADER_DATA_CALLBACK)
            .and_then(|entry| transmute::<*mut c_void, Option<SetLoaderData>>((*entry).value));
        // The loader passes its own object in through `created`, and a failed attempt may overwrite it.
        let loaders_device = created.read();
        let call_down = |instance, info: &vk::DeviceCreateInfo| {
            let Some(create) = (taken.link.get_instance_proc_addr)(instance, c"vkCreateDevice".as_ptr()) else {
                return FAILED;
            };
            taken.offer_next_link();
            created.write(loaders_device);
            transmute::<Untyped, vk::PFN_vkCreateDevice>(create)(physical, info, allocator, created)
        };
        let link = DeviceLink { next, set_loader_data, is_above_loader: false };
        frametrace_vulkan::create_device(physical, &*info, created, link, call_down)
    }
}
