//! Reads the original SPIR-V: its types, resources and instructions.

mod interface;
mod module;
mod types;

pub use interface::{Resource, resources, wide_format};
pub use module::{Id, Instruction, Module, is_atomic, is_subgroup_op};
pub use types::{ImageType, Kind, MatrixLayout, Scalar, Type};
