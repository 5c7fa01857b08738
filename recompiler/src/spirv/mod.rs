//! IR to SPIR-V 1.5, for Vulkan 1.2.

mod body;
mod brackets;
mod breaks;
mod contraction;
mod fences;
mod module;

pub use module::Writer;
