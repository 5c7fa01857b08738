//! Recompiles AMD RDNA2 shaders to SPIR-V.

pub mod decode;
mod error;
pub mod ir;
pub mod request;
pub mod resources;

pub use error::{Error, ErrorKind, Result};
