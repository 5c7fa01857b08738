//! What any Vulkan host of the recompiler needs: a device that can run its modules, that device's target, and the
//! Vulkan forms of a guest's image views and samplers.

mod descriptors;
mod device;
mod target;

pub use descriptors::{create_sampler, descriptor_type, view_format, view_info, view_type};
pub use device::{Device, Extensions, load};
pub use target::target_of;
