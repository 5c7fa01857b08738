//! Calls that block, recorded as waits together with the batch that ended them.

use std::ffi::c_void;

use ash::vk;

use crate::chain::array;
use crate::device::{Device, Recorded};
use crate::guard::lock;
use crate::signals::{Signal, deciding_batch};
use crate::timing::Queue;

/// Makes `$call` inside a wait. `$ending` finds the batch beforehand or, as a wait may begin before its submit, after.
macro_rules! waiting {
    ($name:literal, $device:ident, $call:expr, $ending:expr) => {{
        let mut wait = frametrace::wait!($name);
        let ending = || $device.record($ending).flatten();
        let known = ending();
        let result = $device.observe($call);
        if result == vk::Result::SUCCESS
            && let Some(batch) = known.or_else(ending)
        {
            wait.ended_by_batch(batch);
        }
        result
    }};
}

pub unsafe extern "system" fn wait_for_fences(
    handle: vk::Device,
    count: u32,
    fences: *const vk::Fence,
    all: vk::Bool32,
    timeout: u64,
) -> vk::Result {
    // SAFETY: the program's own arguments.
    unsafe {
        let (next, device) = resolve!(handle, wait_for_fences);
        waiting!("vkWaitForFences", device, next(handle, count, fences, all, timeout), |recorded: &Recorded| {
            lock(&recorded.signals).ending(array(fences, count).iter().copied().map(Signal::Fence), all != vk::FALSE)
        })
    }
}

macro_rules! semaphore_hook {
    ($hook:ident) => {
        pub unsafe extern "system" fn $hook(
            handle: vk::Device,
            info: *const vk::SemaphoreWaitInfo,
            timeout: u64,
        ) -> vk::Result {
            // SAFETY: the program's own arguments.
            unsafe {
                let (next, device) = resolve!(handle, $hook);
                waiting!("vkWaitSemaphores", device, next(handle, info, timeout), |recorded: &Recorded| {
                    let info = &*info;
                    let values = array(info.p_values, info.semaphore_count);
                    let signals = array(info.p_semaphores, info.semaphore_count).iter().zip(values);
                    let signals = signals.map(|(&semaphore, &value)| Signal::Timeline(semaphore, value));
                    lock(&recorded.signals).ending(signals, !info.flags.contains(vk::SemaphoreWaitFlags::ANY))
                })
            }
        }
    };
}

semaphore_hook!(wait_semaphores);
semaphore_hook!(wait_semaphores_khr);

pub unsafe extern "system" fn queue_wait_idle(queue: vk::Queue) -> vk::Result {
    // SAFETY: the program's own argument.
    unsafe {
        let (next, device) = resolve!(queue, queue_wait_idle);
        waiting!("vkQueueWaitIdle", device, next(queue), |recorded: &Recorded| {
            Some(recorded.timing.queue(queue)?.last_batch()?.batch)
        })
    }
}

pub unsafe extern "system" fn device_wait_idle(handle: vk::Device) -> vk::Result {
    // SAFETY: the program's own argument.
    unsafe {
        let (next, device) = resolve!(handle, device_wait_idle);
        waiting!("vkDeviceWaitIdle", device, next(handle), |recorded: &Recorded| {
            deciding_batch(recorded.timing.queues().filter_map(Queue::last_batch).map(Some), true)
        })
    }
}

/// A wait that no one batch is known to end.
macro_rules! plain_wait_hook {
    ($hook:ident, $name:literal, ($($argument:ident: $type:ty),*)) => {
        pub unsafe extern "system" fn $hook(handle: vk::Device, $($argument: $type),*) -> vk::Result {
            // SAFETY: the program's own arguments.
            unsafe {
                let (next, device) = resolve!(handle, $hook);
                let _wait = frametrace::wait!($name);
                device.observe(next(handle, $($argument),*))
            }
        }
    };
}

plain_wait_hook!(acquire_next_image, "vkAcquireNextImageKHR", (
    swapchain: vk::SwapchainKHR, timeout: u64, semaphore: vk::Semaphore, fence: vk::Fence, index: *mut u32
));
plain_wait_hook!(acquire_next_image2, "vkAcquireNextImageKHR", (
    info: *const vk::AcquireNextImageInfoKHR, index: *mut u32
));
plain_wait_hook!(wait_for_present, "vkWaitForPresentKHR", (swapchain: vk::SwapchainKHR, id: u64, timeout: u64));

pub unsafe extern "system" fn get_query_pool_results(
    handle: vk::Device,
    pool: vk::QueryPool,
    first: u32,
    count: u32,
    bytes: usize,
    data: *mut c_void,
    stride: vk::DeviceSize,
    flags: vk::QueryResultFlags,
) -> vk::Result {
    // SAFETY: the program's own arguments.
    unsafe {
        let (next, device) = resolve!(handle, get_query_pool_results);
        let _wait = flags.contains(vk::QueryResultFlags::WAIT).then(|| frametrace::wait!("vkGetQueryPoolResults"));
        device.observe(next(handle, pool, first, count, bytes, data, stride, flags))
    }
}

fn forget(device: &Device, is_stale: impl Fn(Signal) -> bool) {
    device.record(|recorded| lock(&recorded.signals).forget(is_stale));
}

pub unsafe extern "system" fn reset_fences(handle: vk::Device, count: u32, fences: *const vk::Fence) -> vk::Result {
    // SAFETY: the program's own arguments.
    unsafe {
        let (next, device) = resolve!(handle, reset_fences);
        forget(&device, |signal| matches!(signal, Signal::Fence(fence) if array(fences, count).contains(&fence)));
        next(handle, count, fences)
    }
}

pub unsafe extern "system" fn destroy_fence(
    handle: vk::Device,
    fence: vk::Fence,
    allocator: *const vk::AllocationCallbacks,
) {
    // SAFETY: the program's own arguments.
    unsafe {
        let (next, device) = resolve!(handle, destroy_fence, else return);
        forget(&device, |signal| signal == Signal::Fence(fence));
        next(handle, fence, allocator);
    }
}

pub unsafe extern "system" fn destroy_semaphore(
    handle: vk::Device,
    semaphore: vk::Semaphore,
    allocator: *const vk::AllocationCallbacks,
) {
    // SAFETY: the program's own arguments.
    unsafe {
        let (next, device) = resolve!(handle, destroy_semaphore, else return);
        forget(&device, |signal| matches!(signal, Signal::Timeline(signalled, _) if signalled == semaphore));
        next(handle, semaphore, allocator);
    }
}
