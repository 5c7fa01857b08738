//! Recompiles AMD RDNA2 shaders to SPIR-V.

pub mod cache;
pub mod decode;
mod error;
mod flow;
pub mod ir;
mod passes;
mod pipeline;
pub mod request;
pub mod resources;
mod spirv;
mod translate;

pub use error::{Error, ErrorKind, Result};
pub use pipeline::{Module, compile, plan};
