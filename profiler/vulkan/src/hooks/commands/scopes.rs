//! The commands whose arguments we read: passes, labels, binds, barriers and secondary buffers.

use std::ffi::CStr;

use ash::vk;

use crate::chain::array;
use crate::commands::{Kernel, table};
use crate::dispatch::Functions;

/// Each entry has a command's names, its type, and what `command_hook!` takes.
macro_rules! scope_hooks {
    ($([$($name:literal $hook:ident)+] $type:ident $definition:tt)*) => {
        $($(scope_hooks!(@one $hook $definition);)+)*
        device_hooks! { $($($name $type => self::$hook,)+)* }
    };
    (@one $hook:ident { $($definition:tt)* }) => {
        command_hook!(next_of_scopes $hook $($definition)*);
    };
}

fn is_inline(contents: vk::SubpassContents) -> bool {
    contents != vk::SubpassContents::SECONDARY_COMMAND_BUFFERS
}

scope_hooks! {
    [c"vkCmdBeginRenderPass" begin_render_pass] PFN_vkCmdBeginRenderPass {
        (info: *const vk::RenderPassBeginInfo, contents: vk::SubpassContents)
        |encoder, recorded| { encoder.begin_render_pass(recorded, &*info, is_inline(contents)) }
    }
    [c"vkCmdBeginRenderPass2" begin_render_pass2 c"vkCmdBeginRenderPass2KHR" begin_render_pass2_khr]
    PFN_vkCmdBeginRenderPass2 {
        (info: *const vk::RenderPassBeginInfo, begin: *const vk::SubpassBeginInfo)
        |encoder, recorded| { encoder.begin_render_pass(recorded, &*info, is_inline((*begin).contents)) }
    }
    [c"vkCmdNextSubpass" next_subpass] PFN_vkCmdNextSubpass {
        (contents: vk::SubpassContents) |encoder, recorded| { encoder.next_subpass(recorded, is_inline(contents)) }
    }
    [c"vkCmdNextSubpass2" next_subpass2 c"vkCmdNextSubpass2KHR" next_subpass2_khr] PFN_vkCmdNextSubpass2 {
        (begin: *const vk::SubpassBeginInfo, end: *const vk::SubpassEndInfo)
        |encoder, recorded| { encoder.next_subpass(recorded, is_inline((*begin).contents)) }
    }
    [c"vkCmdBeginRendering" begin_rendering c"vkCmdBeginRenderingKHR" begin_rendering_khr] PFN_vkCmdBeginRendering {
        (info: *const vk::RenderingInfo) |encoder, recorded| { encoder.begin_rendering(recorded, &*info) }
    }
    [c"vkCmdEndRenderPass" end_render_pass c"vkCmdEndRendering" end_rendering c"vkCmdEndRenderingKHR" end_rendering_khr]
    PFN_vkCmdEndRenderPass {
        () |encoder, recorded| { encoder.other_work(recorded) } then { encoder.pass_ended(recorded) }
    }
    // The last two take a structure that ash does not know yet, and that is only passed on.
    [
        c"vkCmdEndRenderPass2" end_render_pass2 c"vkCmdEndRenderPass2KHR" end_render_pass2_khr
        c"vkCmdEndRendering2EXT" end_rendering2_ext c"vkCmdEndRendering2KHR" end_rendering2_khr
    ]
    PFN_vkCmdEndRenderPass2 {
        (end: *const vk::SubpassEndInfo)
        |encoder, recorded| { encoder.other_work(recorded) } then { encoder.pass_ended(recorded) }
    }
    [c"vkCmdBeginDebugUtilsLabelEXT" begin_label] PFN_vkCmdBeginDebugUtilsLabelEXT {
        (label: *const vk::DebugUtilsLabelEXT)
        |encoder, recorded| { encoder.begin_label(recorded, (*label).label_name_as_c_str().unwrap_or_default()) }
    }
    [c"vkCmdInsertDebugUtilsLabelEXT" insert_label] PFN_vkCmdInsertDebugUtilsLabelEXT {
        (label: *const vk::DebugUtilsLabelEXT)
        |encoder, _| { encoder.insert_label((*label).label_name_as_c_str().unwrap_or_default()) }
    }
    [c"vkCmdDebugMarkerBeginEXT" begin_marker] PFN_vkCmdDebugMarkerBeginEXT {
        (marker: *const vk::DebugMarkerMarkerInfoEXT)
        |encoder, recorded| { encoder.begin_label(recorded, (*marker).marker_name_as_c_str().unwrap_or_default()) }
    }
    [c"vkCmdDebugMarkerInsertEXT" insert_marker] PFN_vkCmdDebugMarkerInsertEXT {
        (marker: *const vk::DebugMarkerMarkerInfoEXT)
        |encoder, _| { encoder.insert_label((*marker).marker_name_as_c_str().unwrap_or_default()) }
    }
    [c"vkCmdEndDebugUtilsLabelEXT" end_label c"vkCmdDebugMarkerEndEXT" end_marker] PFN_vkCmdEndDebugUtilsLabelEXT {
        () |encoder, recorded| { encoder.end_label(recorded) }
    }
    [c"vkCmdBindPipeline" bind_pipeline] PFN_vkCmdBindPipeline {
        (point: vk::PipelineBindPoint, pipeline: vk::Pipeline) |encoder, _| {
            if point == vk::PipelineBindPoint::COMPUTE {
                encoder.bind(Kernel::Pipeline(pipeline));
            }
        }
    }
    [c"vkCmdBindShadersEXT" bind_shaders] PFN_vkCmdBindShadersEXT {
        (count: u32, stages: *const vk::ShaderStageFlags, shaders: *const vk::ShaderEXT) |encoder, _| {
            let mut bound = array(stages, count).iter().zip(array(shaders, count));
            if let Some((_, &shader)) = bound.find(|&(&stage, _)| stage == vk::ShaderStageFlags::COMPUTE) {
                encoder.bind(Kernel::Shader(shader));
            }
        }
    }
    [c"vkCmdPipelineBarrier" barrier] PFN_vkCmdPipelineBarrier {
        (
            source: vk::PipelineStageFlags, destination: vk::PipelineStageFlags, flags: vk::DependencyFlags,
            memory_count: u32, memory: *const vk::MemoryBarrier, buffer_count: u32,
            buffers: *const vk::BufferMemoryBarrier, image_count: u32, images: *const vk::ImageMemoryBarrier
        )
        |encoder, recorded| { encoder.barrier(recorded, image_count) }
    }
    [c"vkCmdPipelineBarrier2" barrier2 c"vkCmdPipelineBarrier2KHR" barrier2_khr] PFN_vkCmdPipelineBarrier2 {
        (info: *const vk::DependencyInfo)
        |encoder, recorded| { encoder.barrier(recorded, (*info).image_memory_barrier_count) }
    }
    [c"vkCmdExecuteCommands" execute_commands] PFN_vkCmdExecuteCommands {
        (count: u32, buffers: *const vk::CommandBuffer) |encoder, recorded| {
            let secondaries = array(buffers, count).iter().filter_map(|&it| table::find(it)?.encoder.finished());
            encoder.execute(recorded, secondaries);
        }
    }
}
