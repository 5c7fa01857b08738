//! Recompiles AMD RDNA2 shaders to SPIR-V.

pub mod decode;
pub mod request;
pub mod resources;
