//! Swapchains, and the calls that end frames.

use std::ffi::c_void;
use std::sync::atomic::Ordering;

use ash::vk;
use frametrace::gpu::FrameSource;

use crate::boundaries::hide_from_queue;
use crate::chain::{Copies, array, find};
use crate::device::{Device, Recorded, Role};
use crate::frames::{Swapchain, pacer};

fn add_swapchains(device: &Device, infos: &[vk::SwapchainCreateInfoKHR], handles: &[vk::SwapchainKHR]) {
    let identify = |handle| Swapchain { device: device.key, handle };
    for (info, &handle) in infos.iter().zip(handles) {
        device.record(|_| pacer().add(identify(handle), identify(info.old_swapchain), info.image_extent));
    }
}

pub unsafe extern "system" fn create_swapchain(
    handle: vk::Device,
    info: *const vk::SwapchainCreateInfoKHR,
    allocator: *const vk::AllocationCallbacks,
    created: *mut vk::SwapchainKHR,
) -> vk::Result {
    // SAFETY: the program's own arguments.
    unsafe {
        let (next, device) = resolve!(handle, create_swapchain);
        let _span = frametrace::scope!("vkCreateSwapchainKHR");
        // Programs pass the address of `oldSwapchain` itself as `created`.
        let before = *info;
        let result = device.observe(next(handle, info, allocator, created));
        if result == vk::Result::SUCCESS {
            add_swapchains(&device, &[before], &[*created]);
        }
        result
    }
}

pub unsafe extern "system" fn create_shared_swapchains(
    handle: vk::Device,
    count: u32,
    infos: *const vk::SwapchainCreateInfoKHR,
    allocator: *const vk::AllocationCallbacks,
    created: *mut vk::SwapchainKHR,
) -> vk::Result {
    // SAFETY: the program's own arguments.
    unsafe {
        let (next, device) = resolve!(handle, create_shared_swapchains);
        let result = device.observe(next(handle, count, infos, allocator, created));
        if result == vk::Result::SUCCESS {
            add_swapchains(&device, array(infos, count), array(created, count));
        }
        result
    }
}

pub unsafe extern "system" fn destroy_swapchain(
    handle: vk::Device,
    swapchain: vk::SwapchainKHR,
    allocator: *const vk::AllocationCallbacks,
) {
    // SAFETY: the program's own arguments.
    unsafe {
        let (next, device) = resolve!(handle, destroy_swapchain, else return);
        device.record(|_| pacer().forget(|known| known == Swapchain { device: device.key, handle: swapchain }));
        next(handle, swapchain, allocator);
    }
}

pub unsafe extern "system" fn queue_present(queue: vk::Queue, info: *const vk::PresentInfoKHR) -> vk::Result {
    // SAFETY: the program's own arguments.
    unsafe {
        let (next, device) = resolve!(queue, queue_present);
        let result = {
            // Drivers block here for vsync or for the frame's own GPU work.
            let _wait = frametrace::wait!("vkQueuePresentKHR");
            let mut copies = Copies::default();
            device.observe(next(queue, hide_from_queue(device.hides_boundaries, array(info, 1), &mut copies).as_ptr()))
        };
        device.record(|recorded| {
            let info = &*info;
            let results = array(info.p_results, info.swapchain_count);
            let shown = array(info.p_swapchains, info.swapchain_count).iter().enumerate().filter(|&(index, _)| {
                matches!(*results.get(index).unwrap_or(&result), vk::Result::SUCCESS | vk::Result::SUBOPTIMAL_KHR)
            });
            let frames =
                shown.filter(|&(_, &handle)| paces(recorded, Swapchain { device: device.key, handle })).count();
            end_frame_at_boundary(recorded, queue, info.p_next);
            if frames > 0 {
                end_frame(recorded, queue, FrameSource::Presents);
            }
        });
        result
    }
}

/// Whether a present to `swapchain` ends a frame. If so, the trace describes that swapchain.
fn paces(recorded: &Recorded, swapchain: Swapchain) -> bool {
    let Some(frame) = pacer().presented(swapchain, frametrace::now_ns()) else { return false };
    if let Some(extent) = frame.new_extent {
        recorded.describe(Role::EndsFrames);
        frametrace::set_resolution(extent.width, extent.height);
    }
    if frame.is_takeover {
        frametrace::note("The window whose presents ended frames stopped presenting, and another took its place.");
    }
    true
}

/// Ends a frame if the chain says so.
///
/// # Safety
/// `chain` is valid.
pub unsafe fn end_frame_at_boundary(recorded: &Recorded, queue: vk::Queue, chain: *const c_void) {
    // SAFETY: the caller's promise.
    let boundary = unsafe { find::<vk::FrameBoundaryEXT>(chain) };
    if boundary.is_some_and(|boundary| boundary.flags.contains(vk::FrameBoundaryFlagsEXT::FRAME_END)) {
        end_frame(recorded, queue, FrameSource::Boundaries);
    }
}

pub fn end_frame(recorded: &Recorded, queue: vk::Queue, source: FrameSource) {
    recorded.describe(Role::EndsFrames);
    recorded.timing.queue(queue).inspect(|queue| queue.ends_frames.store(true, Ordering::Relaxed));
    frametrace::gpu::frame(source);
}
