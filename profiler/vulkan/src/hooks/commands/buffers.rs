//! The life of command pools and command buffers.

use ash::vk;

use super::{encode, next_by_device};
use crate::chain::{array, find};
use crate::commands::{CommandPools, Encoder, Inside, table};
use crate::device::Recorded;
use crate::guard::contained;

pub unsafe extern "system" fn create_command_pool(
    handle: vk::Device,
    info: *const vk::CommandPoolCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    created: *mut vk::CommandPool,
) -> vk::Result {
    // SAFETY: the program's own arguments.
    unsafe {
        let (next, device) = resolve!(handle, create_command_pool);
        let result = next(handle, info, allocator, created);
        if result == vk::Result::SUCCESS {
            contained(|| device.command_pools.add(*created, &*info));
        }
        result
    }
}

pub unsafe extern "system" fn destroy_command_pool(
    handle: vk::Device,
    pool: vk::CommandPool,
    allocator: *const vk::AllocationCallbacks,
) {
    // SAFETY: the program's own arguments.
    unsafe {
        let (next, device) = resolve!(handle, destroy_command_pool, else return);
        contained(|| device.command_pools.destroy(Some(pool)));
        next(handle, pool, allocator);
    }
}

pub unsafe extern "system" fn allocate_command_buffers(
    handle: vk::Device,
    info: *const vk::CommandBufferAllocateInfo,
    buffers: *mut vk::CommandBuffer,
) -> vk::Result {
    // SAFETY: the program's own arguments.
    unsafe {
        let (next, device) = resolve!(handle, allocate_command_buffers);
        let result = next(handle, info, buffers);
        if result == vk::Result::SUCCESS {
            let buffers = array(buffers, (*info).command_buffer_count);
            device.key.hand_down(handle, || buffers.iter().copied());
            contained(|| CommandPools::allocated(&device, &*info, buffers));
        }
        result
    }
}

pub unsafe extern "system" fn free_command_buffers(
    handle: vk::Device,
    pool: vk::CommandPool,
    count: u32,
    buffers: *const vk::CommandBuffer,
) {
    // SAFETY: the program's own arguments.
    unsafe {
        let (next, device) = resolve!(handle, free_command_buffers, else return);
        contained(|| device.command_pools.free(pool, array(buffers, count)));
        next(handle, pool, count, buffers);
    }
}

/// The subpass that a secondary buffer continues.
unsafe fn inherited(recorded: &Recorded, info: &vk::CommandBufferInheritanceInfo) -> Inside {
    if info.render_pass == vk::RenderPass::null() {
        // SAFETY: the chain is the program's.
        return unsafe { find::<vk::CommandBufferInheritanceRenderingInfo>(info.p_next) }.map(|it| it.view_mask);
    }
    recorded.objects.render_pass(info.render_pass)?.view_masks.get(info.subpass as usize).copied()
}

pub unsafe extern "system" fn begin_command_buffer(
    handle: vk::CommandBuffer,
    info: *const vk::CommandBufferBeginInfo,
) -> vk::Result {
    // SAFETY: the program's own arguments. Only a secondary buffer's inheritance may be looked at.
    unsafe {
        let next = match table::find_mut(handle) {
            None => next_by_device(handle, |device| device.next.begin_command_buffer),
            Some(buffer) => {
                encode(buffer, |encoder, recorded| {
                    let info = &*info;
                    let continues = info.flags.contains(vk::CommandBufferUsageFlags::RENDER_PASS_CONTINUE);
                    let inside = (continues && encoder.origin.is_secondary)
                        .then(|| inherited(recorded, info.p_inheritance_info.as_ref()?));
                    encoder.begin(recorded, info.flags, inside);
                });
                buffer.device.next.begin_command_buffer
            }
        };
        next.map_or(vk::Result::ERROR_INITIALIZATION_FAILED, |next| next(handle, info))
    }
}

pub unsafe extern "system" fn end_command_buffer(handle: vk::CommandBuffer) -> vk::Result {
    // SAFETY: the program's own argument.
    unsafe {
        let next = match table::find_mut(handle) {
            None => next_by_device(handle, |device| device.next.end_command_buffer),
            Some(buffer) => {
                encode(buffer, Encoder::end);
                buffer.device.next.end_command_buffer
            }
        };
        next.map_or(vk::Result::ERROR_INITIALIZATION_FAILED, |next| next(handle))
    }
}
