//! The SPIR-V type of an image of the plan, and the capabilities that it needs.

use spirv::{Capability, Dim, ImageFormat as F};

use super::require;
use crate::Result;
use crate::decode::{Flags, Opcode};
use crate::ir::{self, Type};
use crate::request::ImageShape;
use crate::resources::{ImageAccess, ImageType, Number};
use crate::translate::Translator;

/// The formats that every device has for storage images, by `VkFormat`.
const BASIC_FORMATS: &[(u32, F)] = &[
    (37, F::Rgba8),
    (38, F::Rgba8Snorm),
    (41, F::Rgba8ui),
    (42, F::Rgba8i),
    (95, F::Rgba16ui),
    (96, F::Rgba16i),
    (97, F::Rgba16f),
    (98, F::R32ui),
    (99, F::R32i),
    (100, F::R32f),
    (107, F::Rgba32ui),
    (108, F::Rgba32i),
    (109, F::Rgba32f),
];
/// Those of `StorageImageExtendedFormats`.
const EXTENDED_FORMATS: &[(u32, F)] = &[
    (9, F::R8),
    (10, F::R8Snorm),
    (13, F::R8ui),
    (14, F::R8i),
    (16, F::Rg8),
    (17, F::Rg8Snorm),
    (20, F::Rg8ui),
    (21, F::Rg8i),
    (64, F::Rgb10A2),
    (68, F::Rgb10a2ui),
    (70, F::R16),
    (71, F::R16Snorm),
    (74, F::R16ui),
    (75, F::R16i),
    (76, F::R16f),
    (77, F::Rg16),
    (78, F::Rg16Snorm),
    (81, F::Rg16ui),
    (82, F::Rg16i),
    (83, F::Rg16f),
    (91, F::Rgba16),
    (92, F::Rgba16Snorm),
    (101, F::Rg32ui),
    (102, F::Rg32i),
    (103, F::Rg32f),
    (122, F::R11fG11fB10f),
];

/// What the image's components are in registers.
pub(super) fn number_of(shape: ImageShape) -> Number {
    shape.format.layout().map(|layout| layout.number).filter(|number| number.is_integer()).unwrap_or(Number::Float)
}

pub(super) fn describe(
    t: &mut Translator,
    opcode: Opcode,
    view: ImageType,
    access: ImageAccess,
    shape: ImageShape,
) -> Result<ir::ImageType> {
    let storage = access.is_storage();
    let component = match number_of(shape) {
        Number::Uint => Type::U32,
        Number::Sint => Type::I32,
        _ => Type::F32,
    };
    let (sampled_type, format) = match access {
        ImageAccess::Atomic32 => (Type::U32, F::R32ui),
        ImageAccess::Atomic64 => {
            require(t, Capability::Int64ImageEXT, "a 64-bit atomic on an image")?;
            t.b.interface.extension("SPV_EXT_shader_image_int64");
            (Type::U64, F::R64ui)
        }
        ImageAccess::Storage => (component, storage_format(t, opcode, shape)?),
        _ => (component, F::Unknown),
    };
    let mut arrayed = view.is_layered();
    let dim = match view {
        ImageType::D1 | ImageType::D1Array => {
            t.b.interface.require(if storage { Capability::Image1D } else { Capability::Sampled1D });
            Dim::Dim1D
        }
        ImageType::D3 => Dim::Dim3D,
        ImageType::Cube => {
            arrayed = require(t, Capability::SampledCubeArray, "a cube array").is_ok();
            Dim::DimCube
        }
        _ => Dim::Dim2D,
    };
    if storage && view.is_multisampled() {
        require(t, Capability::StorageImageMultisample, "writing an MSAA image")?;
        if arrayed {
            t.b.interface.require(Capability::ImageMSArray);
        }
    }
    let (depth, multisampled) = (access == ImageAccess::Compared, view.is_multisampled());
    Ok(ir::ImageType { sampled_type, dim, depth, arrayed, multisampled, storage, format })
}

fn storage_format(t: &mut Translator, opcode: Opcode, shape: ImageShape) -> Result<F> {
    let among = |formats: &[(u32, F)]| {
        formats.iter().find(|(vulkan, _)| Some(*vulkan) == shape.format.vulkan()).map(|&(_, format)| format)
    };
    if let Some(format) = among(BASIC_FORMATS) {
        return Ok(format);
    }
    let (format, capability) = match among(EXTENDED_FORMATS) {
        Some(format) => (format, Capability::StorageImageExtendedFormats),
        None if opcode.has(Flags::LOAD) => (F::Unknown, Capability::StorageImageReadWithoutFormat),
        None => (F::Unknown, Capability::StorageImageWriteWithoutFormat),
    };
    require(t, capability, "this format of storage image")?;
    Ok(format)
}
