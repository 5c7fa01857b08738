//! Finds a command buffer's state from its handle. Every draw does so, which takes a few loads and writes nothing shared.
//!
//! Vulkan lets only one thread use a command buffer at a time, so the state needs no lock. Entries are reused but never
//! freed, so neither does the search.

use std::cell::UnsafeCell;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use ash::vk::{self, Handle as _};

use super::Buffer;

const BUCKET_BITS: u32 = 12;
const VACANT: u64 = 0;

type Link = OnceLock<Box<Entry>>;

static BUCKETS: [Link; 1 << BUCKET_BITS] = [const { OnceLock::new() }; 1 << BUCKET_BITS];

#[derive(Default)]
struct Entry {
    handle: AtomicU64,
    next: Link,
    state: State,
}

/// Aligned, so that recording does not disturb the threads that search past this entry.
#[derive(Default)]
#[repr(align(64))]
struct State(UnsafeCell<Option<Buffer>>);

// SAFETY: only the thread that may use a command buffer reaches its state.
unsafe impl Sync for State {}

#[inline(always)]
fn bucket(handle: u64) -> &'static Link {
    // Fibonacci hashing, as handles are addresses a fixed step apart.
    &BUCKETS[(handle.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (u64::BITS - BUCKET_BITS)) as usize]
}

#[inline(always)]
fn entry(handle: vk::CommandBuffer) -> Option<&'static Entry> {
    let mut entry = bucket(handle.as_raw()).get()?;
    while entry.handle.load(Ordering::Acquire) != handle.as_raw() {
        entry = entry.next.get()?;
    }
    Some(entry)
}

/// # Safety
/// The program is recording into this buffer, and the result does not outlive its call.
#[inline(always)]
pub unsafe fn find_mut<'a>(handle: vk::CommandBuffer) -> Option<&'a mut Buffer> {
    // SAFETY: the caller's promise.
    unsafe { (*entry(handle)?.state.0.get()).as_mut() }
}

/// # Safety
/// The program is executing or submitting this buffer, and the result does not outlive its call.
pub unsafe fn find<'a>(handle: vk::CommandBuffer) -> Option<&'a Buffer> {
    // SAFETY: the caller's promise.
    unsafe { (*entry(handle)?.state.0.get()).as_ref() }
}

/// # Safety
/// No other thread uses this handle.
pub unsafe fn insert(handle: vk::CommandBuffer, buffer: Buffer) {
    // SAFETY: the caller's promise, and whoever changes an entry from vacant owns it.
    unsafe {
        remove(handle);
        let mut entry = bucket(handle.as_raw()).get_or_init(Box::default);
        while entry.handle.compare_exchange(VACANT, handle.as_raw(), Ordering::AcqRel, Ordering::Relaxed).is_err() {
            entry = entry.next.get_or_init(Box::default);
        }
        *entry.state.0.get() = Some(buffer);
    }
}

/// # Safety
/// No other thread uses this handle, which is not null.
pub unsafe fn remove(handle: vk::CommandBuffer) {
    if let Some(entry) = entry(handle) {
        // SAFETY: the caller's promise.
        unsafe { *entry.state.0.get() = None };
        entry.handle.store(VACANT, Ordering::Release);
    }
}
