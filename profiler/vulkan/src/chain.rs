//! Reads the program's arrays and `pNext` chains, and makes changed copies. The originals may be read-only memory.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use ash::vk::{self, TaggedStructure};

/// # Safety
/// `first` points to `count` elements that outlive `'a`. It may be anything if `count` is zero.
pub unsafe fn array<'a, T>(first: *const T, count: u32) -> &'a [T] {
    // SAFETY: the caller's promise.
    if count == 0 || first.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(first, count as usize) } }
}

/// # Safety
/// `head` is a valid chain that outlives `'a`.
unsafe fn links<'a>(head: *const c_void) -> impl Iterator<Item = *const vk::BaseInStructure<'a>> {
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

/// Owns the copies that one call down points to.
#[derive(Default)]
pub struct Copies(Vec<Vec<MaybeUninit<u64>>>);

impl Copies {
    fn allocate<T>(&mut self, bytes: usize) -> *mut T {
        const { assert!(align_of::<T>() <= align_of::<u64>()) };
        self.0.push_mut(Vec::with_capacity(bytes.div_ceil(size_of::<u64>()))).as_mut_ptr().cast()
    }

    /// The parts, joined into one array that lives as long as `self`.
    pub fn join<T: Copy>(&mut self, parts: &[&[T]]) -> *mut T {
        let joined = self.allocate::<T>(parts.iter().map(|part| size_of_val(*part)).sum());
        for (index, &element) in parts.iter().copied().flatten().enumerate() {
            // SAFETY: there is room for every element.
            unsafe { joined.add(index).write(element) };
        }
        joined
    }

    /// A chain like `head` whose `T` has been through `edit`. Every link before the `T` has to be copied too, so this
    /// gives `None` if one of them is of unknown size.
    ///
    /// # Safety
    /// `head` is a valid chain.
    pub unsafe fn edit_chain<T: TaggedStructure + Copy>(
        &mut self,
        head: *const c_void,
        edit: impl FnOnce(&mut T, &mut Self),
    ) -> Option<*const c_void> {
        // SAFETY: each link is copied at the size of the type that its tag names.
        unsafe {
            let mut edited = *find::<T>(head)?;
            edit(&mut edited, self);
            let mut rest: *mut vk::BaseOutStructure = self.join(&[&[edited]]).cast();
            let before: Vec<_> = links(head).take_while(|&link| (*link).s_type != T::STRUCTURE_TYPE).collect();
            for link in before.into_iter().rev() {
                let bytes = known_size((*link).s_type)?;
                let copy = self.allocate::<vk::BaseOutStructure>(bytes);
                copy.cast::<u8>().copy_from_nonoverlapping(link.cast(), bytes);
                (*copy).p_next = rest;
                rest = copy;
            }
            Some(rest.cast_const().cast())
        }
    }
}

/// The sizes of what usually comes before the structures that we edit.
fn known_size(tag: vk::StructureType) -> Option<usize> {
    macro_rules! size_among {
        ($($name:ident)*) => {
            [$((vk::$name::STRUCTURE_TYPE, size_of::<vk::$name>())),*].iter().find(|known| known.0 == tag).map(|known| known.1)
        };
    }
    if tag == vk::StructureType::LOADER_DEVICE_CREATE_INFO {
        // The base structure, a selector and a pointer.
        return Some(size_of::<vk::BaseInStructure>() + 2 * size_of::<usize>());
    }
    size_among! {
        TimelineSemaphoreSubmitInfo ProtectedSubmitInfo PerformanceQuerySubmitInfoKHR FrameBoundaryEXT
        D3D12FenceSubmitInfoKHR Win32KeyedMutexAcquireReleaseInfoKHR LatencySubmissionPresentIdNV
        DeviceGroupDeviceCreateInfo DevicePrivateDataCreateInfo PhysicalDeviceFeatures2
        PhysicalDeviceVulkan11Features PhysicalDeviceVulkan13Features
        PhysicalDeviceHostQueryResetFeatures PhysicalDeviceTimelineSemaphoreFeatures
    }
}
