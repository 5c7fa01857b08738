//! How a shader finds its buffers, images and samplers, and how a host binds them.
//!
//! 1. A shader's [`ResourcePlan`] is made once, by tracing its scalar loads back to user data.
//! 2. At each dispatch, [`ResourcePlan::evaluate`] follows it through guest memory and gives the [`Resources`].
//! 3. Their `specialization` goes into the request, and the module's [`Bindings`] say where each resource is bound.

mod bindings;
mod buffer_descriptor;
mod evaluate;
mod find_buffers;
mod find_images;
mod format;
mod found;
mod image_descriptor;
mod plan;
mod sampler_descriptor;
mod track;

pub use crate::decode::Dim as ImageType;
pub use bindings::{Binding, Bindings, Bound, DataWord};
pub use buffer_descriptor::{BufferDescriptor, RangeCheck};
pub use evaluate::{Dispatch, GuestMemory, PlanError, Problem};
pub use format::{Format, Layout, Number, Source, Swizzle};
pub use found::{BufferRange, ImageView, Resources, Sampler};
pub use image_descriptor::ImageDescriptor;
pub use plan::ResourcePlan;
pub use sampler_descriptor::{Border, Filter, SamplerDescriptor, Wrap};

pub(crate) use find_buffers::{MAX_BINDING_BYTES, MAX_UNIFORM_BYTES};
pub(crate) use find_images::{indexes_images, table_limit};
pub(crate) use plan::ImageAccess;
pub(crate) use track::{LdsElement, Tracking, track};

/// The `count` bits of `word` from bit `first`.
const fn field(word: u32, first: u32, count: u32) -> u32 {
    (word >> first) & ((1 << count) - 1)
}

/// The hardware reads 48 bits of an address. The highest of them fills the rest, as in a 64-bit pointer.
pub const fn canonical_address(address: u64) -> u64 {
    ((address << 16).cast_signed() >> 16).cast_unsigned()
}
