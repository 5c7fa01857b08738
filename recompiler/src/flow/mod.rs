//! Control flow: the graph of a shader's blocks, and the same as nested branches and loops.

mod graph;
mod loops;
mod structure;

pub use graph::Graph;
pub use structure::{Label, Step, Test, structurize};
