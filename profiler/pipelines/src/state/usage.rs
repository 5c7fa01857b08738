//! Which of a graphics pipeline's pointers Vulkan reads. Programs may leave the others dangling.

use ash::vk::{self, GraphicsPipelineLibraryFlagsEXT as Parts};
use serde_json::Value;

use super::save::{Source, Unsaveable, state_of};
use crate::raw::{array, find, libraries, parts, shader_stages};

/// What a library passes on to the pipelines that link it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Shape {
    discards: bool,
    has_mesh: bool,
}

#[derive(Default)]
pub struct Usage {
    pub shape: Shape,
    dynamic: Vec<vk::DynamicState>,
    pub stages: bool,
    pub layout: bool,
    pub render_pass: bool,
    pub rendering: bool,
    pub color_formats: bool,
    pub vertex_input: bool,
    pub tessellation: bool,
    pub rasterization: bool,
    pub viewport: bool,
    pub multisample: bool,
    pub depth_stencil: bool,
    pub color_blend: bool,
}

impl Usage {
    pub unsafe fn of(info: &vk::GraphicsPipelineCreateInfo, source: &dyn Source) -> Result<Self, Unsaveable> {
        // SAFETY: each pointer is followed only where Vulkan requires it to be valid.
        unsafe {
            let has = |part| parts(info).intersects(part);
            let has_stage = |stage| shader_stages(info).iter().any(|it| it.stage.intersects(stage));
            let dynamic = info.p_dynamic_state.as_ref();
            let dynamic = dynamic.map_or(&[][..], |it| array(it.p_dynamic_states, it.dynamic_state_count)).to_vec();

            let rasterization = has(Parts::PRE_RASTERIZATION_SHADERS);
            let mut shape = Shape {
                discards: rasterization
                    && !dynamic.contains(&vk::DynamicState::RASTERIZER_DISCARD_ENABLE)
                    && info.p_rasterization_state.as_ref().is_some_and(|it| it.rasterizer_discard_enable != 0),
                has_mesh: has_stage(vk::ShaderStageFlags::MESH_EXT),
            };
            for &library in libraries(info) {
                let inherited = state_of(source, library)?.shape;
                shape.discards |= inherited.discards;
                shape.has_mesh |= inherited.has_mesh;
            }
            let fragment = has(Parts::FRAGMENT_SHADER) && !shape.discards;
            let output = has(Parts::FRAGMENT_OUTPUT_INTERFACE) && !shape.discards;
            let stages = has(Parts::PRE_RASTERIZATION_SHADERS | Parts::FRAGMENT_SHADER);
            let has_target = stages || has(Parts::FRAGMENT_OUTPUT_INTERFACE);
            let render_pass = has_target && info.render_pass != vk::RenderPass::null();

            let (has_color, has_depth) = if render_pass {
                subpass_targets(&state_of(source, info.render_pass)?.value["p_subpasses"][info.subpass as usize])
            } else if output {
                find(info.p_next).map_or((false, false), |rendering| rendering_targets(rendering))
            } else {
                // A fragment shader by itself cannot know, and must bring its depth state.
                (false, true)
            };
            Ok(Self {
                shape,
                dynamic,
                stages,
                layout: stages || !libraries(info).is_empty(),
                render_pass,
                rendering: has_target && !render_pass,
                color_formats: output,
                vertex_input: has(Parts::VERTEX_INPUT_INTERFACE) && !shape.has_mesh,
                tessellation: has_stage(vk::ShaderStageFlags::TESSELLATION_CONTROL),
                rasterization,
                viewport: rasterization && !shape.discards,
                multisample: fragment || output,
                depth_stencil: fragment && has_depth,
                color_blend: output && has_color,
            })
        }
    }

    /// Whether none of `states` is dynamic.
    pub fn fixes(&self, states: &[vk::DynamicState]) -> bool {
        !states.iter().any(|state| self.dynamic.contains(state))
    }

    pub fn blend_attachments(&self) -> bool {
        self.fixes(&[vk::DynamicState::COLOR_BLEND_ENABLE_EXT])
            || self.fixes(&[vk::DynamicState::COLOR_WRITE_MASK_EXT])
            || self.fixes(&[vk::DynamicState::COLOR_BLEND_EQUATION_EXT, vk::DynamicState::COLOR_BLEND_ADVANCED_EXT])
    }
}

/// Whether a saved subpass of either form has colour attachments, and whether it has a depth or stencil one.
fn subpass_targets(subpass: &Value) -> (bool, bool) {
    let uses = |field: &str| {
        subpass[field].as_array().into_iter().flatten().any(|it| it["attachment"] != vk::ATTACHMENT_UNUSED)
    };
    (uses("p_color_attachments"), uses("p_depth_stencil_attachment"))
}

unsafe fn rendering_targets(info: &vk::PipelineRenderingCreateInfo) -> (bool, bool) {
    let uses = |formats: &[vk::Format]| formats.iter().any(|&format| format != vk::Format::UNDEFINED);
    // SAFETY: the caller passes a structure whose formats are read.
    let colors = unsafe { array(info.p_color_attachment_formats, info.color_attachment_count) };
    (uses(colors), uses(&[info.depth_attachment_format, info.stencil_attachment_format]))
}
