//! Runs recompiled RDNA2 shaders on a Vulkan device, and checks them against their originals.

pub mod gpu;
mod runner;
pub mod tools;

pub use gpu::ImageShape;
pub use runner::{Draw, Launch, Memory, Run, Runner, StrayWrite, bytes_of, words_of};
