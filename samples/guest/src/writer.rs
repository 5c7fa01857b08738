//! Writes a frame's constants, descriptors and packets into guest memory.

use glam::{Quat, Vec3};
use rdna_recompiler::resources::{BufferDescriptor, Filter, ImageDescriptor, SamplerDescriptor, Wrap};

use crate::shaders::{Loaded, Material};
use crate::{DrawItem, Memory, Packet, Queue, Submission};

/// Images and code need this, and it gives every buffer the same specialization on any device.
const ALIGNMENT: u64 = 256;
/// The width and height of every compute shader's workgroup.
const GROUP_SIDE: u32 = 8;
/// The tangent of half the vertical field of view.
const LENS: f32 = 0.5;

/// A range of guest memory that is handed out from its start.
#[derive(Clone)]
pub(crate) struct Heap<'a> {
    memory: Memory<'a>,
    next: u64,
    end: u64,
}

impl<'a> Heap<'a> {
    pub fn new(memory: Memory<'a>) -> Self {
        Self { memory, next: Memory::BASE, end: Memory::BASE + Memory::BYTES }
    }

    /// Sets `bytes` aside as a heap of their own.
    pub fn split(&mut self, bytes: u64) -> Self {
        let start = self.next;
        self.next += bytes.next_multiple_of(ALIGNMENT);
        assert!(self.next <= self.end, "a heap of the game is full");
        Self { memory: self.memory, next: start, end: self.next }
    }

    /// Stores `words`, and returns their address.
    pub fn add(&mut self, words: &[u32]) -> u64 {
        let address = self.split(4 * words.len() as u64).next;
        self.memory.write(address, words);
        address
    }
}

/// One binding of a descriptor set.
#[derive(Clone, Copy)]
pub(crate) enum Binding {
    Constants(BufferDescriptor),
    /// Filtered, and clamped at its edges.
    Texture(ImageDescriptor),
    Storage(ImageDescriptor),
}

/// The block of that name in `common.glsl`.
#[derive(Clone, Copy, Default)]
pub(crate) struct Object {
    pub position: Vec3,
    pub scale: f32,
    pub turn: Quat,
    pub color: Vec3,
    pub detail: f32,
}

/// A frame that is being written.
pub(crate) struct Writer<'a> {
    pub number: u64,
    pub screen: ImageDescriptor,
    heap: Heap<'a>,
    set: Vec<u32>,
    packets: Vec<u32>,
    submissions: Vec<Submission>,
}

impl<'a> Writer<'a> {
    pub fn new(number: u64, screen: ImageDescriptor, heap: Heap<'a>) -> Self {
        Self { number, screen, heap, set: Vec::new(), packets: Vec::new(), submissions: Vec::new() }
    }

    /// An angle that goes round once in `period` frames. It is as exact after a year as at the start.
    pub fn phase(&self, period: u64) -> f32 {
        (self.number % period) as f32 / period as f32 * std::f32::consts::TAU
    }

    pub fn constants<const VECTORS: usize>(&mut self, vectors: [[f32; 4]; VECTORS]) -> Binding {
        let address = self.heap.add(vectors.map(|vector| vector.map(f32::to_bits)).as_flattened());
        Binding::Constants(BufferDescriptor::raw(address, 16 * VECTORS as u32))
    }

    pub fn camera(&mut self, eye: Vec3, turn: Quat) -> Binding {
        let aspect = self.screen.extent[0] as f32 / self.screen.extent[1] as f32;
        self.constants([eye.extend(self.phase(600)).into(), turn.into(), [LENS * aspect, LENS, 0.0, 0.0]])
    }

    pub fn object(&mut self, Object { position, scale, turn, color, detail }: Object) -> Binding {
        self.constants([position.extend(scale).into(), turn.into(), color.extend(detail).into()])
    }

    /// Lays descriptors out as the shaders' compiler expects, and returns the low half of their address.
    fn descriptor_set(&mut self, bindings: &[Binding]) -> u32 {
        let (wrap, linear) = ([Wrap::ClampToEdge; 3], Filter::Linear);
        let sampler = SamplerDescriptor { wrap, mag_filter: linear, min_filter: linear, ..Default::default() };
        self.set.clear();
        for binding in bindings {
            match binding {
                Binding::Constants(buffer) => self.set.extend(buffer.words()),
                Binding::Texture(image) | Binding::Storage(image) => {
                    self.set.resize(self.set.len().next_multiple_of(8), 0);
                    self.set.extend(image.words());
                }
            }
            if let Binding::Texture(_) = binding {
                self.set.extend([0; 12].into_iter().chain(sampler.words()));
            }
        }
        self.heap.add(&self.set) as u32
    }

    pub fn send(&mut self, packet: &Packet) {
        packet.encode(&mut self.packets);
    }

    pub fn register(&mut self, shaders: &[Loaded]) {
        shaders.iter().for_each(|shader| self.send(&Packet::RegisterShader { address: shader.address }));
    }

    pub fn release(&mut self, shaders: &[Loaded]) {
        shaders.iter().for_each(|shader| self.send(&Packet::ReleaseShader { address: shader.address }));
    }

    pub fn labelled(&mut self, label: &str, contents: impl FnOnce(&mut Self)) {
        self.send(&Packet::PushLabel(label.to_owned()));
        contents(self);
        self.send(&Packet::PopLabel);
    }

    pub fn pass(&mut self, label: &str, target: ImageDescriptor, draws: impl FnOnce(&mut Self)) {
        self.labelled(label, |writer| {
            writer.send(&Packet::BeginPass { target, clear: [0.0, 0.0, 0.0, 1.0] });
            draws(writer);
            writer.send(&Packet::EndPass);
        });
    }

    /// One draw for [`Self::draw_all`].
    pub fn item(&mut self, [vertex, pixel]: Material, vertices: u32, bindings: &[Binding]) -> DrawItem {
        let set = self.descriptor_set(bindings);
        DrawItem { vertices, vertex_data: vertex.user_data(set), pixel_data: pixel.user_data(set) }
    }

    pub fn draw_all(&mut self, [vertex, pixel]: Material, items: Vec<DrawItem>) {
        self.send(&Packet::Draw { vertex_shader: vertex.address, pixel_shader: pixel.address, items });
    }

    pub fn draw(&mut self, material: Material, vertices: u32, bindings: &[Binding]) {
        let item = self.item(material, vertices, bindings);
        self.draw_all(material, vec![item]);
    }

    /// Runs `shader` for each texel of `target`, which is bound after `inputs`.
    pub fn dispatch(&mut self, shader: Loaded, inputs: &[Binding], target: ImageDescriptor) {
        let user_data = shader.user_data(self.descriptor_set(&[inputs, &[Binding::Storage(target)]].concat()));
        let groups = target.extent.map(|texels| texels.div_ceil(GROUP_SIDE));
        self.send(&Packet::Dispatch { shader: shader.address, user_data, groups });
    }

    /// Ends a submission with the packets since the last one.
    pub fn submit(&mut self, queue: Queue) {
        let address = self.heap.add(&self.packets);
        self.submissions.push(Submission { queue, address, words: self.packets.len() as u32 });
        self.packets.clear();
    }

    /// Ends the frame on the graphics queue.
    pub fn flip(mut self) -> Vec<Submission> {
        self.send(&Packet::Flip { image: self.screen });
        self.submit(Queue::Graphics);
        self.submissions
    }
}
