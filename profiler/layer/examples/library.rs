//! The layer as a shared library, for tests that play the loader.

pub use frametrace_layer::*;
