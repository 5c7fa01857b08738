//! IR to SPIR-V 1.5, for Vulkan 1.2.

mod body;
mod module;

pub use module::Writer;
