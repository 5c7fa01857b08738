//! Offers `VK_EXT_frame_boundary` where the driver lacks it, and keeps it from such a driver.
//!
//! A structure of the extension that lies behind one of unknown size stays in its chain. Drivers must skip it there.

use std::ffi::{CStr, c_char, c_void};

use ash::ext::frame_boundary::{NAME, SPEC_VERSION};
use ash::vk::{self, TaggedStructure as _};

use crate::chain::{Copies, array, find};
use crate::dispatch::Key;
use crate::instance::{INSTANCES, Instance, lists};

type Features<'a> = vk::PhysicalDeviceFrameBoundaryFeaturesEXT<'a>;

fn has_it(extensions: &[vk::ExtensionProperties]) -> bool {
    extensions.iter().any(|extension| extension.extension_name_as_c_str() == Ok(NAME))
}

unsafe fn is_ours(instance: &Instance, physical: vk::PhysicalDevice) -> bool {
    // SAFETY: the device is the instance's.
    instance.is_hooked
        && unsafe { instance.api.enumerate_device_extension_properties(physical) }.is_ok_and(|it| !has_it(&it))
}

pub unsafe extern "system" fn enumerate_extensions(
    physical: vk::PhysicalDevice,
    layer: *const c_char,
    count: *mut u32,
    listed: *mut vk::ExtensionProperties,
) -> vk::Result {
    // SAFETY: the program's own arguments.
    unsafe {
        let Some(instance) = Key::of(physical).and_then(|key| INSTANCES.get(key)) else {
            return vk::Result::ERROR_INITIALIZATION_FAILED;
        };
        if !layer.is_null() && *layer != 0 {
            return (instance.api.fp_v1_0().enumerate_device_extension_properties)(physical, layer, count, listed);
        }
        let mut extensions = match instance.api.enumerate_device_extension_properties(physical) {
            Ok(extensions) => extensions,
            Err(failure) => return failure,
        };
        if !has_it(&extensions) {
            extensions.extend(vk::ExtensionProperties::default().spec_version(SPEC_VERSION).extension_name(NAME));
        }
        let room = if listed.is_null() { extensions.len() } else { extensions.len().min(*count as usize) };
        if !listed.is_null() {
            listed.copy_from_nonoverlapping(extensions.as_ptr(), room);
        }
        *count = room as u32;
        if room < extensions.len() { vk::Result::INCOMPLETE } else { vk::Result::SUCCESS }
    }
}

/// `ALIAS` picks one of `Instance::features2`.
pub unsafe extern "system" fn get_features<const ALIAS: usize>(
    physical: vk::PhysicalDevice,
    features: *mut vk::PhysicalDeviceFeatures2,
) {
    // SAFETY: the chain is output, so it may be written to, and it is whole again on return.
    unsafe {
        let Some(instance) = Key::of(physical).and_then(|key| INSTANCES.get(key)) else { return };
        let Some(next) = instance.features2[ALIAS] else { return };
        let mut before = features.cast::<vk::BaseOutStructure>();
        while (*before).p_next.as_ref().is_some_and(|link| link.s_type != Features::STRUCTURE_TYPE) {
            before = (*before).p_next;
        }
        let ours = (*before).p_next;
        if ours.is_null() || !is_ours(&instance, physical) {
            return next(physical, features);
        }
        (*before).p_next = (*ours).p_next;
        next(physical, features);
        (*before).p_next = ours;
        (*ours.cast::<Features>()).frame_boundary = vk::TRUE;
    }
}

/// `info` without the extension, if the program asks for it and it is ours.
///
/// # Safety
/// The arguments are valid for `vkCreateDevice`.
pub unsafe fn hide_from_device<'a>(
    instance: &Instance,
    physical: vk::PhysicalDevice,
    info: &vk::DeviceCreateInfo<'a>,
    copies: &mut Copies,
) -> Option<vk::DeviceCreateInfo<'a>> {
    // SAFETY: the caller's promise.
    unsafe {
        let names = array(info.pp_enabled_extension_names, info.enabled_extension_count);
        if !(lists(names, NAME) || find::<Features>(info.p_next).is_some()) || !is_ours(instance, physical) {
            return None;
        }
        let others = Vec::from_iter(names.iter().copied().filter(|&name| CStr::from_ptr(name) != NAME));
        Some(vk::DeviceCreateInfo {
            p_next: copies.chain_without::<Features>(info.p_next),
            enabled_extension_count: others.len() as u32,
            pp_enabled_extension_names: copies.join(&[&others]),
            ..*info
        })
    }
}

/// The batches, binds or present as the driver should see them. The result may point into `copies`.
///
/// # Safety
/// `T` is a Vulkan structure with a chain, and the items are valid.
pub unsafe fn hide_from_queue<'a, T: Copy>(is_ours: bool, items: &'a [T], copies: &'a mut Copies) -> &'a [T] {
    // SAFETY: the caller's promise.
    unsafe {
        let chain = |item: &T| (*std::ptr::from_ref(item).cast::<vk::BaseInStructure>()).p_next.cast::<c_void>();
        if !is_ours || items.iter().all(|item| find::<vk::FrameBoundaryEXT>(chain(item)).is_none()) {
            return items;
        }
        let hidden = std::slice::from_raw_parts_mut(copies.join(&[items]), items.len());
        for item in &mut *hidden {
            let rest = copies.chain_without::<vk::FrameBoundaryEXT>(chain(item));
            (*std::ptr::from_mut(item).cast::<vk::BaseInStructure>()).p_next = rest.cast();
        }
        hidden
    }
}
