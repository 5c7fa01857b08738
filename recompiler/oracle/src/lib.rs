//! Runs recompiled RDNA2 shaders on a Vulkan device, and checks them against their originals.

mod case;
mod check;
mod corpus;
pub mod gpu;
pub mod kernel;
mod model;
pub mod radv;
pub mod random;
mod reflect;
mod runner;
mod scene;
pub mod tools;
pub mod worker;

pub use case::{Argument, Built, Case};
pub use check::Verdict;
pub use corpus::Corpus;
pub use gpu::ImageShape;
pub use runner::{Draw, Launch, Memory, Run, Runner, StrayWrite, bytes_of, words_of};
