//! What a host must bind to run a module.

use serde::{Deserialize, Serialize};

/// A word that the module takes from the dispatch. [`Resources::data`](super::Resources::data) gives its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum DataWord {
    /// This user data register.
    UserData(u8),
    /// The low (0) or high (1) half of the code's guest address.
    ShaderAddress(u8),
    /// The low (0) or high (1) half of what turns a guest address into a device address.
    Displacement(u8),
    /// The number of records in this buffer.
    BufferRecords(u16),
    /// The size of this buffer's binding.
    BufferBytes(u16),
    /// The width (0), height (1), depth or layers (2), or levels (3) of this image.
    ImageSize(u16, u8),
}

/// What is bound. Indices are into the lists of [`Resources`](super::Resources).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Bound {
    /// A storage buffer.
    Buffer(u16),
    /// A buffer that is bound as a uniform buffer.
    UniformBuffer(u16),
    /// A sampled image, or an array of them.
    SampledImage(u16),
    /// A storage image, or an array of them.
    StorageImage(u16),
    /// A sampler.
    Sampler(u16),
    /// A uniform buffer that holds [`Bindings::overflow`], padded to a multiple of 16 bytes.
    Overflow,
}

/// One binding of a descriptor set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Binding {
    /// Its number.
    pub binding: u32,
    /// What goes there.
    pub bound: Bound,
    /// The descriptors in it; more than one only for an image table.
    pub count: u32,
}

/// A module's descriptor set and push constants. Only what the module really uses is listed.
///
/// A pixel shader has set 1 and the push constants from byte 64, so that it never collides with a vertex shader, and
/// the 128 bytes that every device has are enough. Give the pipeline layout all 128.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Bindings {
    /// The number of the descriptor set.
    pub set: u32,
    /// Its bindings, in rising order. Numbers may be skipped.
    pub bindings: Vec<Binding>,
    /// The byte at which the push constants start.
    pub push_offset: u32,
    /// The push constants.
    pub push_constants: Vec<DataWord>,
    /// The words that did not fit in the push constants.
    pub overflow: Vec<DataWord>,
    /// Whether the module reaches guest memory through pointers, so that all of it must be resident.
    pub uses_pointers: bool,
}
