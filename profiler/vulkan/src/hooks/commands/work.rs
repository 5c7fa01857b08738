//! The commands that give the GPU work. They are counted, and a stamp that is due goes before them.

use std::ffi::{CStr, c_void};

use ash::vk;

use crate::dispatch::Functions;

/// Defines hooks that do not look at their arguments, grouped by the methods of `Encoder` that they call.
macro_rules! work_hooks {
    ($($before:ident $(then $after:ident)? { $($commands:tt)* })*) => {
        work_hooks!(@all $({ ($before $($after)?) $($commands)* })*);
    };
    (@all $({ $methods:tt $([$($name:literal $hook:ident)+] $type:ident $types:tt)* })*) => {
        $($($(work_hooks!(@one $hook $methods [a b c d e f g h i j] $types []);)+)*)*
        device_hooks! { $($($($name $type => self::$hook,)+)*)* }
    };
    (@one $hook:ident $methods:tt [$name:ident $($names:ident)*] ($type:ty $(, $types:ty)*) [$($named:tt)*]) => {
        work_hooks!(@one $hook $methods [$($names)*] ($($types),*) [$($named)* $name: $type,]);
    };
    // Nearly every draw only has to be counted. Apart from the rest, that saves no register and ends in a jump.
    (@one $hook:ident (draw) $unused:tt () [$($name:ident: $type:ty,)*]) => {
        pub unsafe extern "system" fn $hook(handle: vk::CommandBuffer, $($name: $type),*) {
            command_hook!(#[inline(never)] next_of_work $hook ($($name: $type),*) |encoder, recorded| {
                encoder.draw(recorded)
            });
            // SAFETY: the program's own arguments, and it is recording this buffer.
            unsafe {
                if let Some(buffer) = crate::commands::table::find_mut(handle)
                    && let Some(next) = buffer.device.next_of_work.$hook
                    && buffer.encoder.count_further_draw()
                {
                    return next(handle, $($name),*);
                }
                $hook(handle, $($name),*);
            }
        }
    };
    (@one $hook:ident ($before:ident $($after:ident)?) $unused:tt () [$($named:tt)*]) => {
        command_hook!(next_of_work $hook ($($named)*) |encoder, recorded| {
            encoder.$before(recorded)
        } $(then { encoder.$after(recorded) })?);
    };
}

work_hooks! {
    draw {
        [c"vkCmdDraw" draw] PFN_vkCmdDraw(u32, u32, u32, u32)
        [c"vkCmdDrawIndexed" draw_indexed] PFN_vkCmdDrawIndexed(u32, u32, u32, i32, u32)
        [c"vkCmdDrawIndirect" draw_indirect] PFN_vkCmdDrawIndirect(vk::Buffer, vk::DeviceSize, u32, u32)
        [c"vkCmdDrawIndexedIndirect" draw_indexed_indirect] PFN_vkCmdDrawIndexedIndirect(vk::Buffer, vk::DeviceSize,
            u32, u32)
        [c"vkCmdDrawIndirectCount" draw_indirect_count c"vkCmdDrawIndirectCountKHR" draw_indirect_count_khr
            c"vkCmdDrawIndirectCountAMD" draw_indirect_count_amd] PFN_vkCmdDrawIndirectCount(vk::Buffer, vk::DeviceSize,
            vk::Buffer, vk::DeviceSize, u32, u32)
        [c"vkCmdDrawIndexedIndirectCount" draw_indexed_indirect_count
            c"vkCmdDrawIndexedIndirectCountKHR" draw_indexed_indirect_count_khr
            c"vkCmdDrawIndexedIndirectCountAMD" draw_indexed_indirect_count_amd]
            PFN_vkCmdDrawIndexedIndirectCount(vk::Buffer, vk::DeviceSize, vk::Buffer, vk::DeviceSize, u32, u32)
        [c"vkCmdDrawIndirectByteCountEXT" draw_indirect_byte_count_ext] PFN_vkCmdDrawIndirectByteCountEXT(u32, u32,
            vk::Buffer, vk::DeviceSize, u32, u32)
        [c"vkCmdDrawMultiEXT" draw_multi_ext] PFN_vkCmdDrawMultiEXT(u32, *const vk::MultiDrawInfoEXT, u32, u32, u32)
        [c"vkCmdDrawMultiIndexedEXT" draw_multi_indexed_ext] PFN_vkCmdDrawMultiIndexedEXT(u32,
            *const vk::MultiDrawIndexedInfoEXT, u32, u32, u32, *const i32)
        [c"vkCmdDrawMeshTasksEXT" draw_mesh_tasks_ext] PFN_vkCmdDrawMeshTasksEXT(u32, u32, u32)
        [c"vkCmdDrawMeshTasksIndirectEXT" draw_mesh_tasks_indirect_ext] PFN_vkCmdDrawMeshTasksIndirectEXT(vk::Buffer,
            vk::DeviceSize, u32, u32)
        [c"vkCmdDrawMeshTasksIndirectCountEXT" draw_mesh_tasks_indirect_count_ext]
            PFN_vkCmdDrawMeshTasksIndirectCountEXT(vk::Buffer, vk::DeviceSize, vk::Buffer, vk::DeviceSize, u32, u32)
        [c"vkCmdDrawMeshTasksNV" draw_mesh_tasks_nv] PFN_vkCmdDrawMeshTasksNV(u32, u32)
        [c"vkCmdDrawMeshTasksIndirectNV" draw_mesh_tasks_indirect_nv] PFN_vkCmdDrawMeshTasksIndirectNV(vk::Buffer,
            vk::DeviceSize, u32, u32)
        [c"vkCmdDrawMeshTasksIndirectCountNV" draw_mesh_tasks_indirect_count_nv]
            PFN_vkCmdDrawMeshTasksIndirectCountNV(vk::Buffer, vk::DeviceSize, vk::Buffer, vk::DeviceSize, u32, u32)
    }
    dispatch then dispatched {
        [c"vkCmdDispatch" dispatch] PFN_vkCmdDispatch(u32, u32, u32)
        [c"vkCmdDispatchIndirect" dispatch_indirect] PFN_vkCmdDispatchIndirect(vk::Buffer, vk::DeviceSize)
        [c"vkCmdDispatchBase" dispatch_base c"vkCmdDispatchBaseKHR" dispatch_base_khr] PFN_vkCmdDispatchBase(u32, u32,
            u32, u32, u32, u32)
    }
    other_work {
        [c"vkCmdCopyBuffer" copy_buffer] PFN_vkCmdCopyBuffer(vk::Buffer, vk::Buffer, u32, *const vk::BufferCopy)
        [c"vkCmdCopyImage" copy_image] PFN_vkCmdCopyImage(vk::Image, vk::ImageLayout, vk::Image, vk::ImageLayout, u32,
            *const vk::ImageCopy)
        [c"vkCmdBlitImage" blit_image] PFN_vkCmdBlitImage(vk::Image, vk::ImageLayout, vk::Image, vk::ImageLayout, u32,
            *const vk::ImageBlit, vk::Filter)
        [c"vkCmdCopyBufferToImage" copy_buffer_to_image] PFN_vkCmdCopyBufferToImage(vk::Buffer, vk::Image,
            vk::ImageLayout, u32, *const vk::BufferImageCopy)
        [c"vkCmdCopyImageToBuffer" copy_image_to_buffer] PFN_vkCmdCopyImageToBuffer(vk::Image, vk::ImageLayout,
            vk::Buffer, u32, *const vk::BufferImageCopy)
        [c"vkCmdUpdateBuffer" update_buffer] PFN_vkCmdUpdateBuffer(vk::Buffer, vk::DeviceSize, vk::DeviceSize,
            *const c_void)
        [c"vkCmdFillBuffer" fill_buffer] PFN_vkCmdFillBuffer(vk::Buffer, vk::DeviceSize, vk::DeviceSize, u32)
        [c"vkCmdClearColorImage" clear_color_image] PFN_vkCmdClearColorImage(vk::Image, vk::ImageLayout,
            *const vk::ClearColorValue, u32, *const vk::ImageSubresourceRange)
        [c"vkCmdClearDepthStencilImage" clear_depth_stencil_image] PFN_vkCmdClearDepthStencilImage(vk::Image,
            vk::ImageLayout, *const vk::ClearDepthStencilValue, u32, *const vk::ImageSubresourceRange)
        [c"vkCmdClearAttachments" clear_attachments] PFN_vkCmdClearAttachments(u32, *const vk::ClearAttachment, u32,
            *const vk::ClearRect)
        [c"vkCmdResolveImage" resolve_image] PFN_vkCmdResolveImage(vk::Image, vk::ImageLayout, vk::Image,
            vk::ImageLayout, u32, *const vk::ImageResolve)
        [c"vkCmdCopyBuffer2" copy_buffer2 c"vkCmdCopyBuffer2KHR" copy_buffer2_khr]
            PFN_vkCmdCopyBuffer2(*const vk::CopyBufferInfo2)
        [c"vkCmdCopyImage2" copy_image2 c"vkCmdCopyImage2KHR" copy_image2_khr]
            PFN_vkCmdCopyImage2(*const vk::CopyImageInfo2)
        [c"vkCmdCopyBufferToImage2" copy_buffer_to_image2 c"vkCmdCopyBufferToImage2KHR" copy_buffer_to_image2_khr]
            PFN_vkCmdCopyBufferToImage2(*const vk::CopyBufferToImageInfo2)
        [c"vkCmdCopyImageToBuffer2" copy_image_to_buffer2 c"vkCmdCopyImageToBuffer2KHR" copy_image_to_buffer2_khr]
            PFN_vkCmdCopyImageToBuffer2(*const vk::CopyImageToBufferInfo2)
        [c"vkCmdBlitImage2" blit_image2 c"vkCmdBlitImage2KHR" blit_image2_khr]
            PFN_vkCmdBlitImage2(*const vk::BlitImageInfo2)
        [c"vkCmdResolveImage2" resolve_image2 c"vkCmdResolveImage2KHR" resolve_image2_khr]
            PFN_vkCmdResolveImage2(*const vk::ResolveImageInfo2)
        [c"vkCmdWaitEvents" wait_events] PFN_vkCmdWaitEvents(u32, *const vk::Event, vk::PipelineStageFlags,
            vk::PipelineStageFlags, u32, *const vk::MemoryBarrier, u32, *const vk::BufferMemoryBarrier, u32,
            *const vk::ImageMemoryBarrier)
        [c"vkCmdWaitEvents2" wait_events2 c"vkCmdWaitEvents2KHR" wait_events2_khr] PFN_vkCmdWaitEvents2(u32,
            *const vk::Event, *const vk::DependencyInfo)
        [c"vkCmdResetQueryPool" reset_query_pool] PFN_vkCmdResetQueryPool(vk::QueryPool, u32, u32)
        [c"vkCmdCopyQueryPoolResults" copy_query_pool_results] PFN_vkCmdCopyQueryPoolResults(vk::QueryPool, u32, u32,
            vk::Buffer, vk::DeviceSize, vk::DeviceSize, vk::QueryResultFlags)
        [c"vkCmdBuildAccelerationStructuresKHR" build_acceleration_structures_khr]
            PFN_vkCmdBuildAccelerationStructuresKHR(u32, *const vk::AccelerationStructureBuildGeometryInfoKHR,
            *const *const vk::AccelerationStructureBuildRangeInfoKHR)
        [c"vkCmdBuildAccelerationStructuresIndirectKHR" build_acceleration_structures_indirect_khr]
            PFN_vkCmdBuildAccelerationStructuresIndirectKHR(u32, *const vk::AccelerationStructureBuildGeometryInfoKHR,
            *const vk::DeviceAddress, *const u32, *const *const u32)
        [c"vkCmdCopyAccelerationStructureKHR" copy_acceleration_structure_khr]
            PFN_vkCmdCopyAccelerationStructureKHR(*const vk::CopyAccelerationStructureInfoKHR)
        [c"vkCmdCopyAccelerationStructureToMemoryKHR" copy_acceleration_structure_to_memory_khr]
            PFN_vkCmdCopyAccelerationStructureToMemoryKHR(*const vk::CopyAccelerationStructureToMemoryInfoKHR)
        [c"vkCmdCopyMemoryToAccelerationStructureKHR" copy_memory_to_acceleration_structure_khr]
            PFN_vkCmdCopyMemoryToAccelerationStructureKHR(*const vk::CopyMemoryToAccelerationStructureInfoKHR)
        [c"vkCmdWriteAccelerationStructuresPropertiesKHR" write_acceleration_structures_properties_khr]
            PFN_vkCmdWriteAccelerationStructuresPropertiesKHR(u32, *const vk::AccelerationStructureKHR, vk::QueryType,
            vk::QueryPool, u32)
        [c"vkCmdTraceRaysKHR" trace_rays_khr] PFN_vkCmdTraceRaysKHR(*const vk::StridedDeviceAddressRegionKHR,
            *const vk::StridedDeviceAddressRegionKHR, *const vk::StridedDeviceAddressRegionKHR,
            *const vk::StridedDeviceAddressRegionKHR, u32, u32, u32)
        [c"vkCmdTraceRaysIndirectKHR" trace_rays_indirect_khr]
            PFN_vkCmdTraceRaysIndirectKHR(*const vk::StridedDeviceAddressRegionKHR,
            *const vk::StridedDeviceAddressRegionKHR, *const vk::StridedDeviceAddressRegionKHR,
            *const vk::StridedDeviceAddressRegionKHR, vk::DeviceAddress)
        [c"vkCmdTraceRaysIndirect2KHR" trace_rays_indirect2_khr] PFN_vkCmdTraceRaysIndirect2KHR(vk::DeviceAddress)
    }
}

/// Whether a command may keep the GPU busy, for all we know. Those that we hook are not asked about.
pub fn may_be_work(name: &CStr) -> bool {
    #[rustfmt::skip]
    const IDLE: [&str; 16] = [
        "Set", "Bind", "Push", "ResetEvent", "BeginQuery", "EndQuery", "WriteTimestamp", "WriteBufferMarker",
        "BeginConditionalRendering", "EndConditionalRendering", "BeginTransformFeedback", "EndTransformFeedback",
        "BeginVideoCoding", "EndVideoCoding", "ControlVideoCoding", "DebugMarker",
    ];
    let command = name.to_bytes().strip_prefix(b"vkCmd");
    command.is_some_and(|command| !IDLE.iter().any(|prefix| command.starts_with(prefix.as_bytes())))
}
