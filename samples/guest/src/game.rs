//! The game's frame loop.

use rdna_recompiler::resources::{Format, ImageDescriptor};

use crate::scenes::{Draws, Post, Script, Stream, gpu_image};
use crate::writer::{Heap, Writer};
use crate::{Memory, Submission};

/// Frame `n` may be written only after frame `n - FRAMES_IN_FLIGHT` has been flipped.
pub const FRAMES_IN_FLIGHT: u64 = 3;
/// Room for one frame's constants, descriptors and packets.
pub(crate) const FRAME_BYTES: u64 = 2 << 20;

/// What the game shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scene {
    /// Bound by the driver's work for each draw.
    Draws,
    /// Bound by the GPU.
    Post,
    /// Stalls on shaders that it has not met before.
    Stream,
}

impl Scene {
    /// Every scene.
    pub const ALL: [Self; 3] = [Self::Draws, Self::Post, Self::Stream];

    /// Its name on a command line.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Draws => "draws",
            Self::Post => "post",
            Self::Stream => "stream",
        }
    }
}

/// A running scene. What it writes depends on the frame's number alone.
pub struct Game<'a> {
    script: Box<dyn Script + 'a>,
    screen: ImageDescriptor,
    frame_heaps: [Heap<'a>; FRAMES_IN_FLIGHT as usize],
    frame: u64,
}

impl<'a> Game<'a> {
    /// Loads `scene` for a screen of `size` pixels, from 64 by 64 to 3840 by 2160.
    ///
    /// # Panics
    /// If `memory` is smaller than [`Memory::BYTES`].
    pub fn new(scene: Scene, size: [u32; 2], memory: Memory<'a>) -> Self {
        let mut heap = Heap::new(memory);
        let frame_heaps = std::array::from_fn(|_| heap.split(FRAME_BYTES));
        let script: Box<dyn Script> = match scene {
            Scene::Draws => Box::new(Draws::new(&mut heap)),
            Scene::Post => Box::new(Post::new(&mut heap, size)),
            Scene::Stream => Box::new(Stream::new(&mut heap)),
        };
        Self { script, screen: gpu_image(0, Format::RGBA8_UNORM, size), frame_heaps, frame: 0 }
    }

    /// Writes the next frame's packets, constants and descriptors.
    pub fn frame(&mut self) -> Vec<Submission> {
        let heap = self.frame_heaps[(self.frame % FRAMES_IN_FLIGHT) as usize].clone();
        let mut writer = Writer::new(self.frame, self.screen, heap);
        self.script.write(&mut writer);
        self.frame += 1;
        writer.flip()
    }
}
