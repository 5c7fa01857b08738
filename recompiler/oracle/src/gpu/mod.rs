//! Just enough Vulkan to run one pipeline once. Nothing here knows of the recompiler.

mod pipeline;
mod run;
mod session;

pub use pipeline::{Attribute, Module, Pipelines, Program, Slot};
pub use rdna_vulkan::Device;
pub use run::{Binding, Call, Descriptor, Work};
pub use session::{Buffer, Image, ImageShape, Session};
