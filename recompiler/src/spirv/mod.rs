//! IR to SPIR-V 1.5, for Vulkan 1.2.

mod body;
mod brackets;
mod module;

pub use module::Writer;
