//! What the caches look things up by.
//!
//! No pattern here has `..`, so a field that a request gains does not compile until it is in the key.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;

use xxhash_rust::xxh3::xxh3_128;

use crate::request::{BufferShape, ImageShape, Options, Request, Shader, Specialization, Target};
use crate::resources::Swizzle;

/// 128 bits that stand for some content. Two words, since a `u128` would pad the tables' entries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Digest([u64; 2]);

impl Digest {
    pub fn of(value: &(impl Hash + ?Sized)) -> Self {
        let mut gatherer = Gatherer { bytes: [0; Gatherer::ROOM], len: 0 };
        value.hash(&mut gatherer);
        gatherer.digest()
    }

    pub fn of_bytes(bytes: &[u8]) -> Self {
        let hash = xxh3_128(bytes);
        Self([(hash >> 64) as u64, hash as u64])
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:016x}{:016x}", self.0[0], self.0[1])
    }
}

/// Gathers what `Hash` writes, as hashing it at once is much faster than in pieces of a few bytes.
struct Gatherer {
    bytes: [u8; Self::ROOM],
    len: usize,
}

impl Gatherer {
    const ROOM: usize = 256;

    fn digest(&self) -> Digest {
        Digest::of_bytes(&self.bytes[..self.len])
    }

    /// Replaces what is gathered by its digest, and that of `more`.
    #[cold]
    fn condense(&mut self, more: &[u8]) {
        let digests = [self.digest().0, Digest::of_bytes(more).0];
        self.len = 0;
        digests.as_flattened().iter().for_each(|&word| self.write_u64(word));
    }
}

impl Hasher for Gatherer {
    #[inline(always)]
    fn write(&mut self, bytes: &[u8]) {
        let end = self.len + bytes.len();
        match self.bytes.get_mut(self.len..end) {
            Some(room) => {
                room.copy_from_slice(bytes);
                self.len = end;
            }
            None => self.condense(bytes),
        }
    }

    fn finish(&self) -> u64 {
        self.digest().0[1]
    }
}

/// A shader whose code was hashed once, so that a lookup costs the same whatever its length.
#[derive(Clone, Debug)]
pub struct HashedShader {
    shader: Shader,
    pub(super) digest: Digest,
}

impl HashedShader {
    /// Hashes the code and the entry state, which cannot be changed afterwards.
    pub fn new(shader: Shader) -> Self {
        Self { digest: Digest::of(&shader), shader }
    }
}

impl Deref for HashedShader {
    type Target = Shader;

    fn deref(&self) -> &Shader {
        &self.shader
    }
}

impl Hash for HashedShader {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.digest.hash(state);
    }
}

/// A [`Request`] by reference. Every field is hashed, and compilation is given nothing else.
#[derive(Clone, Copy, Debug)]
pub struct Key<'a> {
    /// The code and its entry state.
    pub shader: &'a HashedShader,
    /// What of the dispatch's descriptors is compiled into the module.
    pub specialization: &'a Specialization,
    /// The device, which enters as its digest.
    pub target: &'a Target,
    /// Switches for measurements and tests.
    pub options: Options,
}

impl Key<'_> {
    /// The request that is compiled for this key.
    pub fn request(self) -> Request {
        let Self { shader, specialization, target, options } = self;
        Request {
            shader: Shader::clone(shader),
            specialization: specialization.clone(),
            target: target.clone(),
            options,
        }
    }
}

impl Hash for Key<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let Self { shader, specialization: Specialization { buffers, images, samplers }, target, options } = *self;
        (shader, target, options, samplers, buffers.len(), images.len()).hash(state);
        // One write for each shape: field by field, they would take most of a hit's time.
        buffers.iter().for_each(|shape| state.write_u128(shape.map_or(0, pack_buffer)));
        images.iter().for_each(|shape| state.write_u128(shape.map_or(0, pack_image)));
    }
}

fn pack_buffer(shape: BufferShape) -> u128 {
    let BufferShape { stride, range_check, format, swizzle, lead, size_alignment, aliased, uniform, scratch } = shape;
    let kind = u8::from(scratch) | u8::from(uniform) << 1;
    let small = u32::from_le_bytes([range_check as u8, size_alignment, aliased.into(), kind]);
    pack(swizzle, format.0, u32::from(stride) << 16 | u32::from(lead), small)
}

fn pack_image(shape: ImageShape) -> u128 {
    let ImageShape { format, swizzle, axes, count } = shape;
    pack(swizzle, format.0, count, axes.into())
}

/// Never 0, which is an absent resource.
fn pack(swizzle: Swizzle, format: u16, first: u32, second: u32) -> u128 {
    let sources = u32::from_le_bytes(swizzle.0.map(|source| source as u8));
    [format.into(), sources, first, second].into_iter().fold(0, |bits, word| bits << 32 | u128::from(word)) | 1 << 127
}
