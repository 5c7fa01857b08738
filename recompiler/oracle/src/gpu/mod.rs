//! Just enough Vulkan to run one pipeline once. Nothing here knows of the recompiler.

mod device;
mod pipeline;
mod run;
mod session;

pub use device::Device;
pub use pipeline::{Attribute, Module, Pipelines, Program, Slot};
pub use run::{Binding, Call, Descriptor, Work};
pub use session::{Buffer, Image, ImageShape, Session};
