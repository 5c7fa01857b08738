//! Reads a program's arrays and `pNext` chains.

use std::ffi::c_void;

use ash::vk::{self, GraphicsPipelineLibraryFlagsEXT as Parts, TaggedStructure};

/// An array as a slice.
///
/// # Safety
/// `first` points to `count` elements that outlive `'a`. It may be anything if `count` is zero.
pub unsafe fn array<'a, T>(first: *const T, count: u32) -> &'a [T] {
    // SAFETY: the caller's promise.
    if count == 0 || first.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(first, count as usize) } }
}

/// The structures of a chain.
///
/// # Safety
/// `head` is a valid chain that outlives `'a`.
pub unsafe fn links<'a>(head: *const c_void) -> impl Iterator<Item = *const vk::BaseInStructure<'a>> {
    let present = |link: *const vk::BaseInStructure<'a>| (!link.is_null()).then_some(link);
    // SAFETY: every link begins with the base structure.
    std::iter::successors(present(head.cast()), move |&link| present(unsafe { (*link).p_next }))
}

/// The chain's structure of type `T`.
///
/// # Safety
/// `head` is a valid chain that outlives `'a`.
pub unsafe fn find<'a, T: TaggedStructure>(head: *const c_void) -> Option<&'a T> {
    // SAFETY: a link with the tag of `T` is a `T`.
    unsafe { links(head).find(|&link| (*link).s_type == T::STRUCTURE_TYPE).map(|link| &*link.cast()) }
}

/// Each specialization constant's id and bytes, in order of id. The padding between them may hold anything.
///
/// # Safety
/// `info` is null or valid, and outlives `'a`.
pub unsafe fn constants<'a>(info: *const vk::SpecializationInfo) -> Vec<(u32, &'a [u8])> {
    // SAFETY: the caller's promise, and only entries within the data are read.
    unsafe {
        let Some(info) = info.as_ref() else { return Vec::new() };
        let mut constants: Vec<_> = array(info.p_map_entries, info.map_entry_count)
            .iter()
            .filter(|entry| entry.size.saturating_add(entry.offset as usize) <= info.data_size)
            .map(|it| (it.constant_id, array(info.p_data.cast::<u8>().add(it.offset as usize), it.size as u32)))
            .collect();
        constants.sort_unstable();
        constants
    }
}

/// Whether a pipeline is a library. Flags in its chain replace its own.
///
/// # Safety
/// `chain` is valid.
pub unsafe fn is_library(flags: vk::PipelineCreateFlags, chain: *const c_void) -> bool {
    // SAFETY: the caller's promise.
    match unsafe { find::<vk::PipelineCreateFlags2CreateInfoKHR>(chain) } {
        Some(wide) => wide.flags.contains(vk::PipelineCreateFlags2KHR::LIBRARY),
        None => flags.contains(vk::PipelineCreateFlags::LIBRARY_KHR),
    }
}

/// The libraries that a graphics pipeline links.
///
/// # Safety
/// `info` is valid.
pub unsafe fn libraries<'a>(info: &vk::GraphicsPipelineCreateInfo<'a>) -> &'a [vk::Pipeline] {
    // SAFETY: the caller passes a valid structure.
    unsafe {
        find::<vk::PipelineLibraryCreateInfoKHR>(info.p_next).map_or(&[], |it| array(it.p_libraries, it.library_count))
    }
}

/// The parts of a graphics pipeline that this create info itself describes.
pub(crate) unsafe fn parts(info: &vk::GraphicsPipelineCreateInfo) -> Parts {
    // SAFETY: the caller passes a valid structure.
    unsafe {
        match find::<vk::GraphicsPipelineLibraryCreateInfoEXT>(info.p_next) {
            Some(library) => library.flags,
            None if is_library(info.flags, info.p_next) || !libraries(info).is_empty() => Parts::empty(),
            None => !Parts::empty(),
        }
    }
}

/// A graphics pipeline's own stages. Where it describes no part with shaders, its pointer may hold anything.
///
/// # Safety
/// `info` is valid.
pub unsafe fn shader_stages<'a>(
    info: &vk::GraphicsPipelineCreateInfo<'a>,
) -> &'a [vk::PipelineShaderStageCreateInfo<'a>] {
    // SAFETY: the caller's promise.
    unsafe {
        let has_shaders = parts(info).intersects(Parts::PRE_RASTERIZATION_SHADERS | Parts::FRAGMENT_SHADER);
        array(info.p_stages, if has_shaders { info.stage_count } else { 0 })
    }
}
