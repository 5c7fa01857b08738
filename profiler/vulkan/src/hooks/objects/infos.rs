//! What the create infos of the several kinds of pipeline have in common.

use std::ffi::{c_char, c_void};
use std::sync::Arc;

use ash::vk;
use frametrace::gpu::{PipelineKind, Stage};
use frametrace_pipelines::{Module, State, Unsaveable, constants, is_library, libraries, shader_stages};

use super::Objects;
use super::modules::LiveModule;
use super::names::text;
use crate::chain::array;

/// Every method needs the structure to be valid.
pub trait Info: Copy {
    const KIND: PipelineKind;

    fn chain(&mut self) -> &mut *const c_void;
    unsafe fn stages(&self) -> &[vk::PipelineShaderStageCreateInfo<'_>];
    unsafe fn libraries(&self) -> &[vk::Pipeline];
    unsafe fn is_library(&self) -> bool;
    fn layout(&self) -> vk::PipelineLayout;
    unsafe fn save(&self, modules: &[Arc<Module>], objects: &Objects) -> Result<Arc<State>, Unsaveable>;
}

macro_rules! info {
    ($type:ident, $kind:ident, |$this:ident| $stages:expr, $libraries:expr) => {
        impl Info for vk::$type<'_> {
            const KIND: PipelineKind = PipelineKind::$kind;

            fn chain(&mut self) -> &mut *const c_void {
                &mut self.p_next
            }

            #[allow(unused_unsafe, reason = "a compute pipeline's stage is behind no pointer")]
            unsafe fn stages(&self) -> &[vk::PipelineShaderStageCreateInfo<'_>] {
                let $this = self;
                // SAFETY: the structure is valid.
                unsafe { $stages }
            }

            #[allow(unused_unsafe, unused_variables, reason = "some kinds have no libraries")]
            unsafe fn libraries(&self) -> &[vk::Pipeline] {
                let $this = self;
                // SAFETY: the structure is valid.
                unsafe { $libraries }
            }

            unsafe fn is_library(&self) -> bool {
                // SAFETY: the structure is valid.
                unsafe { is_library(self.flags, self.p_next) }
            }

            fn layout(&self) -> vk::PipelineLayout {
                self.layout
            }

            unsafe fn save(&self, modules: &[Arc<Module>], objects: &Objects) -> Result<Arc<State>, Unsaveable> {
                if Self::KIND == PipelineKind::RayTracing {
                    return Err(Unsaveable::Kind);
                }
                // SAFETY: the structure is valid.
                unsafe { State::save(self, modules, objects) }
            }
        }
    };
}

info!(ComputePipelineCreateInfo, Compute, |info| std::slice::from_ref(&info.stage), &[]);
info!(GraphicsPipelineCreateInfo, Graphics, |info| shader_stages(info), libraries(info));
info!(RayTracingPipelineCreateInfoNV, RayTracing, |info| array(info.p_stages, info.stage_count), &[]);
info!(
    RayTracingPipelineCreateInfoKHR,
    RayTracing,
    |info| array(info.p_stages, info.stage_count),
    info.p_library_info.as_ref().map_or(&[], |it| array(it.p_libraries, it.library_count))
);

/// In the order of Vulkan's stage bits.
const STAGES: [&str; 14] = [
    "vertex",
    "tessellation_control",
    "tessellation_evaluation",
    "geometry",
    "fragment",
    "compute",
    "task",
    "mesh",
    "raygen",
    "any_hit",
    "closest_hit",
    "miss",
    "intersection",
    "callable",
];

pub fn rank(stage: &Stage) -> usize {
    STAGES.iter().position(|&kind| kind == stage.kind).unwrap_or(STAGES.len())
}

/// # Safety
/// The pointers are valid.
pub unsafe fn describe_stage(
    kind: vk::ShaderStageFlags,
    module: &LiveModule,
    entry_point: *const c_char,
    specialization: *const vk::SpecializationInfo,
) -> Stage {
    let bits = |bytes: &[u8]| bytes.iter().take(8).rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
    // SAFETY: the caller's promise.
    let (entry_point, constants) = unsafe { (text(entry_point), constants(specialization)) };
    Stage {
        kind: STAGES.get(kind.as_raw().trailing_zeros() as usize).copied().unwrap_or("other").into(),
        module_hash: module.facts.hash,
        words: module.facts.words,
        entry_point: entry_point.as_deref().unwrap_or_default().into(),
        specialization: constants.into_iter().map(|(id, bytes)| (id, bits(bytes))).collect(),
    }
}
