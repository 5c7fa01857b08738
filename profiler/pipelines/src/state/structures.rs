//! The one description of each structure, from which both conversions follow.
//!
//! `field[count]` is a pointer to that many elements. `field if condition` is saved only where Vulkan reads it. Fields
//! that are left out are reserved, or are hints.

use std::ffi::c_void;

use ash::vk::{self, DynamicState as Dynamic, TaggedStructure as _};
use serde_json::{Map, Value};

use super::save::Saver;
use super::{Builder, Saved, Unsaveable};
use crate::CompileError;

macro_rules! field {
    (save $saver:ident $field:ident) => {
        $field.save($saver)?
    };
    (save $saver:ident $field:ident $count:expr) => {
        $saver.array($field, $count)?
    };
    (build $builder:ident $value:ident) => {
        Saved::build($value, $builder)?
    };
    (build $builder:ident $value:ident $count:expr) => {
        $builder.array($value, $count)?
    };
}

macro_rules! structure {
    ($saver:ident, $type:ty { $($field:ident $([$count:expr])? $(if $condition:expr)?),* }) => {
        impl Saved for $type {
            unsafe fn save(&self, $saver: &mut Saver) -> Result<Value, Unsaveable> {
                let Self { $($field,)* .. } = *self;
                let mut fields = Map::new();
                $(
                    let is_read = true $(&& $condition)?;
                    // SAFETY: the structure is valid, and so is each field that Vulkan reads.
                    let value = if is_read { unsafe { field!(save $saver $field $($count)?) } } else { Value::Null };
                    fields.insert(stringify!($field).into(), value);
                )*
                Ok(fields.into())
            }

            #[allow(clippy::needless_update, reason = "some structures have further fields")]
            fn build(value: &Value, builder: &mut Builder) -> Result<Self, CompileError> {
                let Self { $(mut $field,)* .. } = Self::default();
                $(if let Some(value) = given(value, stringify!($field))? {
                    $field = field!(build builder value $($count)?);
                })*
                Ok(Self { $($field,)* ..Self::default() })
            }
        }
    };
}

macro_rules! structures {
    ($saver:ident; plain { $($plain:ty { $($plain_fields:tt)* })* } tagged { $($name:ident { $($fields:tt)* })* }) => {
        $(structure!($saver, $plain { $($plain_fields)* });)*
        $(structure!($saver, vk::$name<'static> { p_next, $($fields)* });)*

        unsafe fn save_link(link: *const vk::BaseInStructure, saver: &mut Saver) -> Result<Value, Unsaveable> {
            // SAFETY: a link is of the type that its tag names.
            let (name, mut value) = unsafe {
                match (*link).s_type {
                    $(vk::$name::STRUCTURE_TYPE => (stringify!($name), (*link.cast::<vk::$name>()).save(saver)?),)*
                    tag => return Err(Unsaveable::Structure(tag)),
                }
            };
            value["type"] = name.into();
            Ok(value)
        }

        fn build_link(value: &Value, builder: &mut Builder) -> Result<*const c_void, CompileError> {
            match value["type"].as_str().unwrap_or_default() {
                $(stringify!($name) => vk::$name::build(value, builder).map(|link| builder.keep(vec![link]).cast()),)*
                name => Err(CompileError::Damaged(format!("the structure {name:?} is not known"))),
            }
        }
    };
}

fn given<'a>(value: &'a Value, field: &str) -> Result<Option<&'a Value>, CompileError> {
    let value = value.get(field).ok_or_else(|| CompileError::Damaged(format!("`{field}` is missing")))?;
    Ok((!value.is_null()).then_some(value))
}

/// Saves a chain, less the links that have no bearing on the compiled code.
pub unsafe fn save_chain(head: *const c_void, saver: &mut Saver) -> Result<Value, Unsaveable> {
    let matters = |tag| match tag {
        vk::PipelineRenderingCreateInfo::STRUCTURE_TYPE => saver.usage.rendering,
        // A stage's module is saved alike however it was given.
        vk::ShaderModuleCreateInfo::STRUCTURE_TYPE
        | vk::PipelineShaderStageModuleIdentifierCreateInfoEXT::STRUCTURE_TYPE
        | vk::ShaderModuleValidationCacheCreateInfoEXT::STRUCTURE_TYPE
        | vk::DebugUtilsObjectNameInfoEXT::STRUCTURE_TYPE
        | vk::PipelineCreationFeedbackCreateInfo::STRUCTURE_TYPE
        | vk::RenderPassCreationFeedbackCreateInfoEXT::STRUCTURE_TYPE
        | vk::RenderPassSubpassFeedbackCreateInfoEXT::STRUCTURE_TYPE => false,
        _ => true,
    };
    // SAFETY: the caller passes a valid chain.
    unsafe {
        let first = crate::links(head).find(|&link| matters((*link).s_type));
        first.map_or(Ok(Value::Null), |link| save_link(link, saver))
    }
}

impl Saved for *const c_void {
    unsafe fn save(&self, saver: &mut Saver) -> Result<Value, Unsaveable> {
        // SAFETY: the caller passes a valid chain.
        unsafe { save_chain(*self, saver) }
    }

    fn build(value: &Value, builder: &mut Builder) -> Result<Self, CompileError> {
        build_link(value, builder)
    }
}

impl Saved for *mut c_void {
    unsafe fn save(&self, saver: &mut Saver) -> Result<Value, Unsaveable> {
        // SAFETY: the caller passes a valid chain.
        unsafe { save_chain(*self, saver) }
    }

    fn build(value: &Value, builder: &mut Builder) -> Result<Self, CompileError> {
        build_link(value, builder).map(<*const c_void>::cast_mut)
    }
}

fn takes_samplers(kind: vk::DescriptorType) -> bool {
    matches!(kind, vk::DescriptorType::SAMPLER | vk::DescriptorType::COMBINED_IMAGE_SAMPLER)
}

structures! {
    saver;
    plain {
        vk::Extent2D { width, height }
        vk::Offset2D { x, y }
        vk::Rect2D { offset, extent }
        vk::Viewport { x, y, width, height, min_depth, max_depth }
        vk::ViewportSwizzleNV { x, y, z, w }
        vk::ComponentMapping { r, g, b, a }
        vk::SampleLocationEXT { x, y }
        vk::VertexInputBindingDescription { binding, stride, input_rate }
        vk::VertexInputAttributeDescription { location, binding, format, offset }
        vk::VertexInputBindingDivisorDescriptionKHR { binding, divisor }
        vk::StencilOpState { fail_op, pass_op, depth_fail_op, compare_op, compare_mask, write_mask, reference }
        vk::PipelineColorBlendAttachmentState {
            blend_enable, src_color_blend_factor, dst_color_blend_factor, color_blend_op, src_alpha_blend_factor,
            dst_alpha_blend_factor, alpha_blend_op, color_write_mask
        }
        vk::PushConstantRange { stage_flags, offset, size }
        vk::DescriptorSetLayoutBinding<'static> {
            binding, descriptor_type, descriptor_count, stage_flags,
            p_immutable_samplers[descriptor_count] if takes_samplers(descriptor_type)
        }
        vk::MutableDescriptorTypeListEXT<'static> { descriptor_type_count, p_descriptor_types[descriptor_type_count] }
        vk::AttachmentDescription {
            flags, format, samples, load_op, store_op, stencil_load_op, stencil_store_op, initial_layout, final_layout
        }
        vk::AttachmentReference { attachment, layout }
        vk::InputAttachmentAspectReference { subpass, input_attachment_index, aspect_mask }
        vk::SubpassDescription<'static> {
            flags, pipeline_bind_point, input_attachment_count, p_input_attachments[input_attachment_count],
            color_attachment_count, p_color_attachments[color_attachment_count],
            p_resolve_attachments[color_attachment_count], p_depth_stencil_attachment[1],
            preserve_attachment_count, p_preserve_attachments[preserve_attachment_count]
        }
        vk::SubpassDependency {
            src_subpass, dst_subpass, src_stage_mask, dst_stage_mask, src_access_mask, dst_access_mask, dependency_flags
        }
    }
    tagged {
        ComputePipelineCreateInfo { flags, stage, layout }
        GraphicsPipelineCreateInfo {
            flags, stage_count if saver.usage.stages, p_stages[stage_count] if saver.usage.stages,
            p_vertex_input_state[1] if saver.usage.vertex_input && saver.usage.fixes(&[Dynamic::VERTEX_INPUT_EXT]),
            p_input_assembly_state[1] if saver.usage.vertex_input,
            p_tessellation_state[1] if saver.usage.tessellation,
            p_viewport_state[1] if saver.usage.viewport,
            p_rasterization_state[1] if saver.usage.rasterization,
            p_multisample_state[1] if saver.usage.multisample,
            p_depth_stencil_state[1] if saver.usage.depth_stencil,
            p_color_blend_state[1] if saver.usage.color_blend,
            p_dynamic_state[1], layout if saver.usage.layout,
            render_pass if saver.usage.render_pass, subpass if saver.usage.render_pass
        }
        PipelineCreateFlags2CreateInfoKHR { flags }
        PipelineCompilerControlCreateInfoAMD { compiler_control_flags }
        PipelineRobustnessCreateInfoEXT { storage_buffers, uniform_buffers, vertex_inputs, images }
        PipelineLibraryCreateInfoKHR { library_count, p_libraries[library_count] }
        GraphicsPipelineLibraryCreateInfoEXT { flags }
        PipelineRenderingCreateInfo {
            view_mask, color_attachment_count if saver.usage.color_formats,
            p_color_attachment_formats[color_attachment_count] if saver.usage.color_formats,
            depth_attachment_format, stencil_attachment_format
        }
        AttachmentSampleCountInfoAMD {
            color_attachment_count if saver.usage.rendering,
            p_color_attachment_samples[color_attachment_count] if saver.usage.rendering,
            depth_stencil_attachment_samples
        }
        RenderingAttachmentLocationInfoKHR {
            color_attachment_count, p_color_attachment_locations[color_attachment_count]
        }
        RenderingInputAttachmentIndexInfoKHR {
            color_attachment_count, p_color_attachment_input_indices[color_attachment_count],
            p_depth_input_attachment_index[1], p_stencil_input_attachment_index[1]
        }
        PipelineDiscardRectangleStateCreateInfoEXT {
            discard_rectangle_mode, discard_rectangle_count,
            p_discard_rectangles[discard_rectangle_count] if saver.usage.fixes(&[Dynamic::DISCARD_RECTANGLE_EXT])
        }
        PipelineFragmentShadingRateStateCreateInfoKHR { fragment_size, combiner_ops }
        PipelineRepresentativeFragmentTestStateCreateInfoNV { representative_fragment_test_enable }

        PipelineShaderStageCreateInfo { flags, stage, module, p_name, p_specialization_info[1] }
        PipelineShaderStageRequiredSubgroupSizeCreateInfo { required_subgroup_size }

        PipelineVertexInputStateCreateInfo {
            vertex_binding_description_count, p_vertex_binding_descriptions[vertex_binding_description_count],
            vertex_attribute_description_count, p_vertex_attribute_descriptions[vertex_attribute_description_count]
        }
        PipelineVertexInputDivisorStateCreateInfoKHR {
            vertex_binding_divisor_count, p_vertex_binding_divisors[vertex_binding_divisor_count]
        }
        PipelineInputAssemblyStateCreateInfo { topology, primitive_restart_enable }
        PipelineTessellationStateCreateInfo { patch_control_points }
        PipelineTessellationDomainOriginStateCreateInfo { domain_origin }
        PipelineViewportStateCreateInfo {
            viewport_count,
            p_viewports[viewport_count] if saver.usage.fixes(&[Dynamic::VIEWPORT, Dynamic::VIEWPORT_WITH_COUNT]),
            scissor_count,
            p_scissors[scissor_count] if saver.usage.fixes(&[Dynamic::SCISSOR, Dynamic::SCISSOR_WITH_COUNT])
        }
        PipelineViewportDepthClipControlCreateInfoEXT { negative_one_to_one }
        PipelineViewportSwizzleStateCreateInfoNV {
            viewport_count, p_viewport_swizzles[viewport_count] if saver.usage.fixes(&[Dynamic::VIEWPORT_SWIZZLE_NV])
        }
        PipelineRasterizationStateCreateInfo {
            depth_clamp_enable, rasterizer_discard_enable, polygon_mode, cull_mode, front_face, depth_bias_enable,
            depth_bias_constant_factor, depth_bias_clamp, depth_bias_slope_factor, line_width
        }
        PipelineRasterizationStateRasterizationOrderAMD { rasterization_order }
        PipelineRasterizationConservativeStateCreateInfoEXT {
            conservative_rasterization_mode, extra_primitive_overestimation_size
        }
        PipelineRasterizationStateStreamCreateInfoEXT { rasterization_stream }
        PipelineRasterizationDepthClipStateCreateInfoEXT { depth_clip_enable }
        PipelineRasterizationLineStateCreateInfoKHR {
            line_rasterization_mode, stippled_line_enable, line_stipple_factor, line_stipple_pattern
        }
        PipelineRasterizationProvokingVertexStateCreateInfoEXT { provoking_vertex_mode }
        DepthBiasRepresentationInfoEXT { depth_bias_representation, depth_bias_exact }
        PipelineMultisampleStateCreateInfo {
            rasterization_samples, sample_shading_enable, min_sample_shading,
            p_sample_mask[1 + u32::from(rasterization_samples == vk::SampleCountFlags::TYPE_64)]
                if saver.usage.fixes(&[Dynamic::SAMPLE_MASK_EXT]),
            alpha_to_coverage_enable, alpha_to_one_enable
        }
        PipelineSampleLocationsStateCreateInfoEXT {
            sample_locations_enable,
            sample_locations_info if saver.usage.fixes(&[Dynamic::SAMPLE_LOCATIONS_EXT])
                && (sample_locations_enable != 0 || !saver.usage.fixes(&[Dynamic::SAMPLE_LOCATIONS_ENABLE_EXT]))
        }
        SampleLocationsInfoEXT {
            sample_locations_per_pixel, sample_location_grid_size, sample_locations_count,
            p_sample_locations[sample_locations_count]
        }
        PipelineDepthStencilStateCreateInfo {
            flags, depth_test_enable, depth_write_enable, depth_compare_op, depth_bounds_test_enable,
            stencil_test_enable, front, back, min_depth_bounds, max_depth_bounds
        }
        PipelineColorBlendStateCreateInfo {
            flags, logic_op_enable, logic_op, attachment_count,
            p_attachments[attachment_count] if saver.usage.blend_attachments(), blend_constants
        }
        PipelineColorBlendAdvancedStateCreateInfoEXT { src_premultiplied, dst_premultiplied, blend_overlap }
        PipelineColorWriteCreateInfoEXT { attachment_count, p_color_write_enables[attachment_count] }
        PipelineDynamicStateCreateInfo { dynamic_state_count, p_dynamic_states[dynamic_state_count] }

        PipelineLayoutCreateInfo {
            flags, set_layout_count, p_set_layouts[set_layout_count],
            push_constant_range_count, p_push_constant_ranges[push_constant_range_count]
        }
        DescriptorSetLayoutCreateInfo { flags, binding_count, p_bindings[binding_count] }
        DescriptorSetLayoutBindingFlagsCreateInfo { binding_count, p_binding_flags[binding_count] }
        MutableDescriptorTypeCreateInfoEXT {
            mutable_descriptor_type_list_count, p_mutable_descriptor_type_lists[mutable_descriptor_type_list_count]
        }
        SamplerCreateInfo {
            flags, mag_filter, min_filter, mipmap_mode, address_mode_u, address_mode_v, address_mode_w, mip_lod_bias,
            anisotropy_enable, max_anisotropy, compare_enable, compare_op, min_lod, max_lod, border_color,
            unnormalized_coordinates
        }
        SamplerReductionModeCreateInfo { reduction_mode }
        SamplerCustomBorderColorCreateInfoEXT { custom_border_color, format }
        SamplerBorderColorComponentMappingCreateInfoEXT { components, srgb }

        RenderPassCreateInfo {
            flags, attachment_count, p_attachments[attachment_count], subpass_count, p_subpasses[subpass_count],
            dependency_count, p_dependencies[dependency_count]
        }
        RenderPassMultiviewCreateInfo {
            subpass_count, p_view_masks[subpass_count], dependency_count, p_view_offsets[dependency_count],
            correlation_mask_count, p_correlation_masks[correlation_mask_count]
        }
        RenderPassInputAttachmentAspectCreateInfo {
            aspect_reference_count, p_aspect_references[aspect_reference_count]
        }
        RenderPassFragmentDensityMapCreateInfoEXT { fragment_density_map_attachment }
        RenderPassCreateInfo2 {
            flags, attachment_count, p_attachments[attachment_count], subpass_count, p_subpasses[subpass_count],
            dependency_count, p_dependencies[dependency_count],
            correlated_view_mask_count, p_correlated_view_masks[correlated_view_mask_count]
        }
        RenderPassCreationControlEXT { disallow_merging }
        AttachmentDescription2 {
            flags, format, samples, load_op, store_op, stencil_load_op, stencil_store_op, initial_layout, final_layout
        }
        AttachmentDescriptionStencilLayout { stencil_initial_layout, stencil_final_layout }
        AttachmentReference2 { attachment, layout, aspect_mask }
        AttachmentReferenceStencilLayout { stencil_layout }
        SubpassDescription2 {
            flags, pipeline_bind_point, view_mask, input_attachment_count, p_input_attachments[input_attachment_count],
            color_attachment_count, p_color_attachments[color_attachment_count],
            p_resolve_attachments[color_attachment_count], p_depth_stencil_attachment[1],
            preserve_attachment_count, p_preserve_attachments[preserve_attachment_count]
        }
        SubpassDescriptionDepthStencilResolve {
            depth_resolve_mode, stencil_resolve_mode, p_depth_stencil_resolve_attachment[1]
        }
        FragmentShadingRateAttachmentInfoKHR {
            p_fragment_shading_rate_attachment[1], shading_rate_attachment_texel_size
        }
        MultisampledRenderToSingleSampledInfoEXT { multisampled_render_to_single_sampled_enable, rasterization_samples }
        SubpassDependency2 {
            src_subpass, dst_subpass, src_stage_mask, dst_stage_mask, src_access_mask, dst_access_mask,
            dependency_flags, view_offset
        }
        MemoryBarrier2 { src_stage_mask, src_access_mask, dst_stage_mask, dst_access_mask }
    }
}
