//! Reads the program's arrays and `pNext` chains, and makes changed copies. The originals may be read-only memory.

mod sizes;

use std::ffi::c_void;
use std::mem::MaybeUninit;

use ash::vk::{self, TaggedStructure};
use frametrace_pipelines::links;
pub use frametrace_pipelines::{array, find};

/// Owns the copies that one call down points to.
#[derive(Default)]
pub struct Copies(Vec<Vec<MaybeUninit<u64>>>);

impl Copies {
    const CHUNK_WORDS: usize = 128;

    fn allocate<T>(&mut self, bytes: usize) -> *mut T {
        const { assert!(align_of::<T>() <= align_of::<u64>()) };
        let words = bytes.div_ceil(size_of::<u64>());
        let chunk = match self.0.last_mut() {
            Some(chunk) if chunk.capacity() - chunk.len() >= words => chunk,
            _ => self.0.push_mut(Vec::with_capacity(words.max(Self::CHUNK_WORDS))),
        };
        // SAFETY: the words are within the chunk's capacity, and need no initializing.
        unsafe {
            let start = chunk.as_mut_ptr().add(chunk.len());
            chunk.set_len(chunk.len() + words);
            start.cast()
        }
    }

    /// Ends all copies, and keeps some room for the next call's.
    pub fn clear(&mut self) {
        self.0.truncate(1);
        self.0.iter_mut().for_each(Vec::clear);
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
        // SAFETY: the caller's promise.
        unsafe {
            let mut edited = *find::<T>(head)?;
            edit(&mut edited, self);
            let rest = self.join(&[&[edited]]).cast();
            self.relink(head, T::STRUCTURE_TYPE, rest)
        }
    }

    /// A chain like `head` without its `T`, or `head` itself if there is none or a link before it is of unknown size.
    ///
    /// # Safety
    /// `head` is a valid chain.
    pub unsafe fn chain_without<T: TaggedStructure>(&mut self, head: *const c_void) -> *const c_void {
        // SAFETY: the caller's promise.
        unsafe {
            let hidden = links(head).find(|&link| (*link).s_type == T::STRUCTURE_TYPE);
            hidden.and_then(|it| self.relink(head, T::STRUCTURE_TYPE, (*it).p_next.cast_mut().cast())).unwrap_or(head)
        }
    }

    /// Copies of the links before the one with this tag, followed by `rest`.
    unsafe fn relink(
        &mut self,
        head: *const c_void,
        tag: vk::StructureType,
        mut rest: *mut vk::BaseOutStructure,
    ) -> Option<*const c_void> {
        // SAFETY: each link is copied at the size of the type that its tag names.
        unsafe {
            let before: Vec<_> = links(head).take_while(|&link| (*link).s_type != tag).collect();
            for link in before.into_iter().rev() {
                let bytes = sizes::known_size((*link).s_type)?;
                let copy = self.allocate::<vk::BaseOutStructure>(bytes);
                copy.cast::<u8>().copy_from_nonoverlapping(link.cast(), bytes);
                (*copy).p_next = rest;
                rest = copy;
            }
            Some(rest.cast_const().cast())
        }
    }
}
