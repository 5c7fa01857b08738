//! What each scene draws.

mod draws;
mod post;
mod stream;

use rdna_recompiler::resources::{Format, ImageDescriptor, ImageType};

pub(crate) use self::{draws::Draws, post::Post, stream::Stream};
use crate::Memory;
use crate::writer::Writer;

/// The vertices of `backdrop.vert`.
const BACKDROP_VERTICES: u32 = 3;
/// The vertices of `sphere.vert`.
const SPHERE_VERTICES: u32 = 6 * 48 * 24;

pub(crate) trait Script: Send {
    /// Writes a frame. Packets that it has not submitted go to the graphics queue, with the flip.
    fn write(&mut self, frame: &mut Writer);
}

/// An image past the end of guest memory. Number 0 is the screen.
pub(crate) fn gpu_image(number: u64, format: Format, [width, height]: [u32; 2]) -> ImageDescriptor {
    const LARGEST_BYTES: u64 = 64 << 20;
    let address = Memory::BASE + Memory::BYTES + number * LARGEST_BYTES;
    ImageDescriptor::new(address, ImageType::D2, format, [width, height, 1])
}
