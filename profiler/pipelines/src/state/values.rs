//! The conversions of numbers, text and handles.

use std::ffi::{CStr, CString, c_char};

use ash::vk;
use serde::Deserialize;
use serde_json::{Value, json};

use super::save::Saver;
use super::{Builder, Saved, Unsaveable};
use crate::CompileError;

fn read<'a, T: Deserialize<'a>>(value: &'a Value) -> Result<T, CompileError> {
    T::deserialize(value).map_err(|error| CompileError::Damaged(error.to_string()))
}

macro_rules! converted {
    ($type:ty, |$this:pat_param, $saver:pat_param| $save:expr, |$value:ident, $builder:pat_param| $build:expr) => {
        impl Saved for $type {
            unsafe fn save(&self, $saver: &mut Saver) -> Result<Value, Unsaveable> {
                let $this = *self;
                $save
            }

            fn build($value: &Value, $builder: &mut Builder) -> Result<Self, CompileError> {
                $build
            }
        }
    };
}

macro_rules! numbers {
    ($($type:ty)*) => { $(converted!($type, |this, _| Ok(this.into()), |value, _| read(value));)* };
}

macro_rules! enumerations {
    ($($name:ident)*) => {
        $(converted!(vk::$name, |this, _| Ok(this.as_raw().into()), |value, _| read(value).map(Self::from_raw));)*
    };
}

macro_rules! handles {
    ($($name:ident => $create:ident,)*) => {
        $(converted!(vk::$name, |this, saver| saver.object(this), |value, builder| {
            if value.is_null() { Ok(Self::null()) } else { builder.$create(value) }
        });)*
    };
}

numbers!(u16 u32 i32);

enumerations! {
    AccessFlags AccessFlags2 AttachmentDescriptionFlags AttachmentLoadOp AttachmentStoreOp BlendFactor BlendOp
    BlendOverlapEXT BorderColor ColorComponentFlags CompareOp ComponentSwizzle ConservativeRasterizationModeEXT
    CullModeFlags DependencyFlags DepthBiasRepresentationEXT DescriptorBindingFlags DescriptorSetLayoutCreateFlags
    DescriptorType DiscardRectangleModeEXT DynamicState Filter Format FragmentShadingRateCombinerOpKHR FrontFace
    GraphicsPipelineLibraryFlagsEXT ImageAspectFlags ImageLayout LineRasterizationModeKHR LogicOp PipelineBindPoint
    PipelineColorBlendStateCreateFlags PipelineCompilerControlFlagsAMD PipelineDepthStencilStateCreateFlags
    PipelineLayoutCreateFlags PipelineRobustnessBufferBehaviorEXT PipelineRobustnessImageBehaviorEXT
    PipelineShaderStageCreateFlags PipelineStageFlags PipelineStageFlags2 PolygonMode PrimitiveTopology
    ProvokingVertexModeEXT RasterizationOrderAMD RenderPassCreateFlags ResolveModeFlags SampleCountFlags
    SamplerAddressMode SamplerCreateFlags SamplerMipmapMode SamplerReductionMode ShaderStageFlags StencilOp
    SubpassDescriptionFlags TessellationDomainOrigin VertexInputRate ViewportCoordinateSwizzleNV
}

handles! {
    Sampler => sampler,
    DescriptorSetLayout => set_layout,
    PipelineLayout => layout,
    RenderPass => render_pass,
    Pipeline => library,
}

/// These ask the driver not to compile, or name a parent as a hint. The wider flags have the same bits.
const UNSAVED_FLAGS: u32 = vk::PipelineCreateFlags::FAIL_ON_PIPELINE_COMPILE_REQUIRED.as_raw()
    | vk::PipelineCreateFlags::EARLY_RETURN_ON_FAILURE.as_raw()
    | vk::PipelineCreateFlags::DERIVATIVE.as_raw();

converted!(vk::PipelineCreateFlags, |this, _| Ok((this.as_raw() & !UNSAVED_FLAGS).into()), |value, _| {
    read(value).map(Self::from_raw)
});
converted!(
    vk::PipelineCreateFlags2KHR,
    |this, _| Ok((this.as_raw() & !u64::from(UNSAVED_FLAGS)).into()),
    |value, _| read(value).map(Self::from_raw)
);
converted!(f32, |this, _| Ok(this.to_bits().into()), |value, _| read(value).map(f32::from_bits));
converted!(vk::ShaderModule, |_, saver| saver.next_module(), |value, builder| builder.module(read(value)?));

converted!(
    vk::ClearColorValue,
    // SAFETY: every member of the union is sixteen plain bytes.
    |this, _| Ok(json!(unsafe { this.uint32 })),
    |value, _| Ok(Self { uint32: read(value)? })
);

converted!(
    *const c_char,
    // SAFETY: the caller passes a C string.
    |this, _| unsafe { CStr::from_ptr(this) }.to_str().map(Value::from).map_err(|_| Unsaveable::EntryPoint),
    |value, builder| Ok(builder.keep(read::<CString>(value)?.into_bytes_with_nul()).cast())
);

converted!(
    vk::SpecializationInfo<'static>,
    // SAFETY: the caller passes a valid structure.
    |this, _| Ok(json!(unsafe { crate::constants(&this) })),
    |value, builder| {
        let (mut entries, mut data) = (Vec::new(), Vec::new());
        for (constant_id, bytes) in read::<Vec<(u32, Vec<u8>)>>(value)? {
            data.resize(data.len().next_multiple_of(size_of::<u64>()), 0);
            entries.push(vk::SpecializationMapEntry { constant_id, offset: data.len() as u32, size: bytes.len() });
            data.extend(bytes);
        }
        Ok(Self {
            map_entry_count: entries.len() as u32,
            data_size: data.len(),
            p_map_entries: builder.keep(entries),
            p_data: builder.keep(data).cast(),
            ..Self::default()
        })
    }
);

impl<T: Saved + Copy + Default, const N: usize> Saved for [T; N] {
    unsafe fn save(&self, saver: &mut Saver) -> Result<Value, Unsaveable> {
        // SAFETY: the pointer and the count are an array's.
        unsafe { saver.array(self.as_ptr(), N as u32) }
    }

    fn build(value: &Value, builder: &mut Builder) -> Result<Self, CompileError> {
        let mut elements = [T::default(); N];
        for (index, element) in elements.iter_mut().enumerate() {
            *element = T::build(&value[index], builder)?;
        }
        Ok(elements)
    }
}
