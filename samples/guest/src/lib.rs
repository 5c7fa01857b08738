//! The game that the sample emulator runs. It knows nothing of Vulkan or of the profiler.
//!
//! A [`Game`] writes shaders, constants, descriptors and command packets into guest [`Memory`], and hands the driver
//! [`Submission`]s. It relies on the driver for these things:
//!
//! - Submissions execute in the order given, on either queue, with a full barrier after each pass and dispatch.
//! - Images are 2D with one level and one layer, are known by their address, and keep their format and size. One that
//!   lies in guest memory is uploaded from there when it is first seen. The others are only ever on the GPU.

mod error;
mod game;
mod memory;
mod packet;
mod scenes;
mod shaders;
#[cfg(test)]
mod tests;
mod writer;

pub use error::Error;
pub use game::{FRAMES_IN_FLIGHT, Game, Scene};
pub use memory::{Memory, ShaderBinary};
pub use packet::{DrawItem, Packet, Queue, Submission, UserData};
