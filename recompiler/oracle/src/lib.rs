//! Runs recompiled RDNA2 shaders on a Vulkan device, and checks them against their originals.

mod case;
mod check;
mod corpus;
pub mod gpu;
pub mod kernel;
mod model;
pub mod radv;
mod reflect;
mod scene;
pub mod worker;
mod runner;
pub mod tools;

pub use case::{Argument, Built, Case};
pub use check::Verdict;
pub use corpus::Corpus;
pub use gpu::ImageShape;
pub use runner::{Draw, Launch, Memory, Run, Runner, StrayWrite, bytes_of, words_of};
