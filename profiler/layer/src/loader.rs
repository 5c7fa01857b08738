//! The structures of `vk_layer.h`, which ash lacks.

use std::ffi::c_void;

use ash::vk;

/// The version of the loader's interface that we speak.
pub const INTERFACE_VERSION: u32 = 2;
/// Selects the [`CreateInfo`] whose value is the list of links.
pub const LAYER_LINK_INFO: u32 = 0;
/// Selects the [`CreateInfo`] whose value is the loader-data callback.
pub const LOADER_DATA_CALLBACK: u32 = 1;

/// `VkNegotiateLayerInterface`.
#[repr(C)]
#[derive(Default)]
#[expect(missing_docs, reason = "the fields are the header's")]
pub struct Negotiation {
    pub s_type: u32,
    pub p_next: *mut c_void,
    pub version: u32,
    pub get_instance_proc_addr: Option<vk::PFN_vkGetInstanceProcAddr>,
    pub get_device_proc_addr: Option<vk::PFN_vkGetDeviceProcAddr>,
    pub get_physical_device_proc_addr: vk::PFN_vkVoidFunction,
}

/// `VkLayerDeviceCreateInfo`, and the start of `VkLayerInstanceCreateInfo`.
#[repr(C)]
#[expect(missing_docs, reason = "the fields are the header's")]
pub struct CreateInfo {
    pub s_type: vk::StructureType,
    pub p_next: *const c_void,
    pub function: u32,
    pub value: *mut c_void,
}

/// `VkLayerInstanceLink` and `VkLayerDeviceLink`: how one layer reaches the next.
#[repr(C)]
pub struct Link {
    /// The next layer's own link.
    pub next: *mut Link,
    /// The next layer's `vkGetInstanceProcAddr`.
    pub get_instance_proc_addr: vk::PFN_vkGetInstanceProcAddr,
    /// Its `vkGetDeviceProcAddr` in a device's link. In an instance's this is another function, which we never call.
    pub get_device_proc_addr: Option<vk::PFN_vkGetDeviceProcAddr>,
}

impl CreateInfo {
    /// The loader's entry with this tag and selector. The loader owns it, and lets layers write to it.
    ///
    /// # Safety
    /// `chain` is the valid chain of a create call that came through the loader.
    pub(crate) unsafe fn find(mut chain: *const c_void, tag: vk::StructureType, function: u32) -> Option<*mut Self> {
        // SAFETY: every link begins with the base structure, and those with the loader's tag are ours to read.
        unsafe {
            while let Some(base) = chain.cast::<vk::BaseInStructure>().as_ref() {
                if base.s_type == tag && (*chain.cast::<Self>()).function == function {
                    return Some(chain.cast_mut().cast());
                }
                chain = base.p_next.cast();
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use std::mem::offset_of;

    use super::*;

    #[test]
    fn every_field_takes_one_word_as_in_the_header() {
        let word = size_of::<usize>();
        assert_eq!([offset_of!(Negotiation, version), size_of::<Negotiation>()], [2 * word, 6 * word]);
        assert_eq!([offset_of!(CreateInfo, function), offset_of!(CreateInfo, value)], [2 * word, 3 * word]);
        assert_eq!([offset_of!(Link, get_device_proc_addr), size_of::<Link>()], [2 * word, 3 * word]);
    }
}
