//! A flight up a valley whose chunks stream in, each with its own copies of its shaders.

use std::collections::VecDeque;

use glam::{EulerRot, Quat, Vec3, vec3};
use rdna_recompiler::resources::{Format, ImageDescriptor};

use super::{BACKDROP_VERTICES, Script, gpu_image};
use crate::Queue;
use crate::shaders::{Loaded, Material, load, load_permuted};
use crate::writer::{Binding, Heap, Object, Writer};

const FRAMES_PER_CHUNK: u64 = 10;
const CHUNKS_IN_VIEW: u64 = 13;
/// One chunk in this many brings code that differs from all before it.
const CHUNKS_PER_MATERIAL: u64 = 5;
const MATERIALS: u64 = 300;
/// Places for chunks' shaders. An address comes back long after its release.
const SLOTS: u64 = 64;
const SLOT_BYTES: u64 = 32 << 10;

// These follow `valley.glsl` and `terrain.vert`.
const CHUNK_LENGTH: f32 = 8.0;
const CHUNK_TEXELS: [u32; 2] = [512, 32];
const CHUNK_VERTICES: u32 = 6 * 48 * 3;
const CHUNKS_IN_WORLD: u64 = 1024;

pub(crate) struct Stream<'a> {
    sky: Material,
    slots: Vec<Heap<'a>>,
    /// From near to far.
    chunks: VecDeque<Chunk>,
}

#[derive(Clone, Copy)]
struct Chunk {
    number: u64,
    bake: [Loaded; 1],
    terrain: Material,
    baked: ImageDescriptor,
}

impl<'a> Stream<'a> {
    pub fn new(heap: &mut Heap<'a>) -> Self {
        let slots = (0..SLOTS).map(|_| heap.split(SLOT_BYTES)).collect();
        Self { sky: load(heap, "sky.frag"), slots, chunks: VecDeque::new() }
    }

    fn load_chunk(&self, number: u64) -> Chunk {
        // The first view has one material, and the second material comes with the third chunk after it.
        let material = (number + CHUNKS_PER_MATERIAL - 2).saturating_sub(CHUNKS_IN_VIEW) / CHUNKS_PER_MATERIAL;
        let literal = ((material % MATERIALS) as f32 + 0.5) / MATERIALS as f32;
        let heap = &mut self.slots[(number % SLOTS) as usize].clone();
        Chunk {
            number,
            bake: load_permuted(heap, "bake.comp", literal),
            terrain: load_permuted(heap, "terrain.frag", literal),
            baked: gpu_image(1 + number % CHUNKS_IN_VIEW, Format::RGBA16_FLOAT, CHUNK_TEXELS),
        }
    }

    /// Drops the chunk that has been passed, and fills the view.
    fn stream(&mut self, frame: &mut Writer, camera: Binding) {
        let (left, nearest) = (self.chunks.pop_front(), frame.number / FRAMES_PER_CHUNK);
        let missing = nearest + self.chunks.len() as u64..nearest + CHUNKS_IN_VIEW;
        let arrived: Vec<_> = missing.map(|number| self.load_chunk(number)).collect();

        left.inspect(|chunk| frame.release(&chunk.bake));
        frame.labelled("Bake chunks", |frame| {
            for chunk in &arrived {
                frame.register(&chunk.bake);
                let object = chunk.object(frame);
                frame.dispatch(chunk.bake[0], &[camera, object], chunk.baked);
            }
        });
        frame.submit(Queue::Compute);

        left.inspect(|chunk| frame.release(&chunk.terrain));
        arrived.iter().for_each(|chunk| frame.register(&chunk.terrain));
        self.chunks.extend(arrived);
    }
}

impl Script for Stream<'_> {
    fn write(&mut self, frame: &mut Writer) {
        let (sway, bank) = frame.phase(320).sin_cos();
        let turn = Quat::from_euler(EulerRot::YXZ, 0.08 * bank, 0.06, 0.06 * sway);
        let camera = frame.camera(vec3(4.0 * sway, 10.0, 0.0), turn);
        if frame.number.is_multiple_of(FRAMES_PER_CHUNK) {
            self.stream(frame, camera);
        }
        if frame.number == 0 {
            frame.register(&self.sky);
        }
        frame.pass("Valley", frame.screen, |frame| {
            for chunk in &self.chunks {
                let object = chunk.object(frame);
                frame.draw(chunk.terrain, CHUNK_VERTICES, &[camera, object, Binding::Texture(chunk.baked)]);
            }
            frame.draw(self.sky, BACKDROP_VERTICES, &[camera]);
        });
    }
}

impl Chunk {
    /// The camera stays at z = 0 and the land moves, so that positions stay small. The detail is its z in the world.
    fn object(&self, frame: &mut Writer) -> Binding {
        let frames_ahead = (self.number + 1) * FRAMES_PER_CHUNK - frame.number;
        frame.object(Object {
            position: Vec3::Z * frames_ahead as f32 * CHUNK_LENGTH / FRAMES_PER_CHUNK as f32,
            detail: (self.number % CHUNKS_IN_WORLD) as f32 * CHUNK_LENGTH,
            ..Object::default()
        })
    }
}
