//! What of a dispatch's descriptors is compiled into a module.

use serde::{Deserialize, Serialize};

use crate::resources::{Format, RangeCheck, Swizzle};

/// The shapes of a plan's resources, in its order, as [`ResourcePlan::evaluate`](crate::resources::ResourcePlan::evaluate)
/// finds them. Addresses and sizes are left out, so most dispatches of a shader share one module.
///
/// `None` is a resource that is empty or that no lane reaches: it reads as zero and needs no binding. An empty list
/// stands for plain resources, each with its shape's default.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Specialization {
    /// The buffers.
    pub buffers: Vec<Option<BufferShape>>,
    /// The images and image tables.
    pub images: Vec<Option<ImageShape>>,
    /// The samplers.
    pub samplers: Vec<Option<SamplerShape>>,
}

/// What the code must know of a buffer. The default is a raw buffer whose address and size are multiples of 16.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct BufferShape {
    /// The bytes in a record.
    pub stride: u16,
    /// How accesses are checked.
    pub range_check: RangeCheck,
    /// The format, if an instruction takes it from the descriptor.
    pub format: Format,
    /// The order of components, if an instruction takes it from the descriptor.
    pub swizzle: Swizzle,
    /// The bytes between the start of the binding, which the device wants aligned, and the start of the buffer.
    pub lead: u16,
    /// The largest power of two up to 16 that divides the size of the binding.
    pub size_alignment: u8,
    /// Whether the shader may write its memory through another descriptor.
    pub aliased: bool,
    /// Whether it can be a uniform buffer, which devices read faster.
    pub uniform: bool,
    /// Whether it is the scratch descriptor, which gives each lane memory of its own.
    pub scratch: bool,
}

impl Default for BufferShape {
    fn default() -> Self {
        Self {
            stride: 0,
            range_check: RangeCheck::Raw,
            format: Format::R32_FLOAT,
            swizzle: Swizzle::IDENTITY,
            lead: 0,
            size_alignment: 16,
            aliased: false,
            uniform: false,
            scratch: false,
        }
    }
}

/// What the code must know of an image. The default is one image of four floats a texel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ImageShape {
    /// A storage image's format. For a sampled image, the 32-bit format of the same kind of number.
    pub format: Format,
    /// A storage image's order of components. A sampled image's view applies its own.
    pub swizzle: Swizzle,
    /// How many of its sizes halve with each level, if it is queried.
    pub axes: u8,
    /// The images in the table, or 1.
    pub count: u32,
}

impl Default for ImageShape {
    fn default() -> Self {
        Self { format: Format::RGBA32_FLOAT, swizzle: Swizzle::IDENTITY, axes: 2, count: 1 }
    }
}

/// What the code must know of a sampler.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SamplerShape {
    /// Whether coordinates count texels. The module divides them, so the host's sampler is always normalized.
    pub unnormalized: bool,
}
