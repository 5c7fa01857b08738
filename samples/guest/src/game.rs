//! The game's frame loop.

use rdna_recompiler::resources::{Format, ImageDescriptor, ImageType};

use crate::{Memory, Packet, Queue, Submission};

/// Frame `n` may be written only after frame `n - FRAMES_IN_FLIGHT` has been flipped.
pub const FRAMES_IN_FLIGHT: u64 = 3;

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

/// A running scene.
pub struct Game<'a> {
    memory: Memory<'a>,
    screen: ImageDescriptor,
    frame: u64,
}

impl<'a> Game<'a> {
    /// Starts `scene` at `size` pixels.
    pub fn new(_scene: Scene, [width, height]: [u32; 2], memory: Memory<'a>) -> Self {
        let screen =
            ImageDescriptor::new(Memory::BASE + Memory::BYTES, ImageType::D2, Format::RGBA8_UNORM, [width, height, 1]);
        Self { memory, screen, frame: 0 }
    }

    /// Writes the next frame's packets, constants and descriptors.
    pub fn frame(&mut self) -> Vec<Submission> {
        let clear = [(self.frame % 100) as f32 / 100.0, 0.2, 0.4, 1.0];
        let mut words = Vec::new();
        for packet in
            [Packet::BeginPass { target: self.screen, clear }, Packet::EndPass, Packet::Flip { image: self.screen }]
        {
            packet.encode(&mut words);
        }
        let address = Memory::BASE + 4096 * (self.frame % FRAMES_IN_FLIGHT);
        self.memory.write(address, &words);
        self.frame += 1;
        vec![Submission { queue: Queue::Graphics, address, words: words.len() as u32 }]
    }
}
