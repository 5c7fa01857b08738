//! The seeded resources that both sides of a comparison start from.

mod build;
mod fields;
mod guest;
mod host;
mod seeds;

use ash::vk;
use rdna_recompiler::resources::Sampler;

pub use self::build::Scale;
pub use self::fields::{Field, Fields};
pub use self::seeds::{Round, Seeds};
use crate::gpu::{Attribute, ImageShape, Slot};
use crate::reflect::Kind;

/// The bytes of each item after a run.
pub type Outcome = Vec<Vec<u8>>;

/// What an item's bytes are.
#[derive(Clone, Copy)]
pub enum Content {
    /// A buffer, the push constants, or what a pointer leads to.
    Block,
    Texels(vk::Format),
    Image(ImageShape),
    Vertices(Attribute),
    Color(ImageShape),
    Depth(ImageShape),
    /// A sampler has none.
    Nothing,
}

/// One resource. The elements of an array of descriptors follow each other.
#[derive(Clone)]
pub struct Item {
    pub name: String,
    pub slot: Option<Slot>,
    pub content: Content,
    pub sampler: Option<Sampler>,
    pub fields: Fields,
    /// A pointer in them is the index of an item, times 2^32.
    pub bytes: Vec<u8>,
}

#[derive(Clone, Copy)]
pub enum Work {
    Dispatch([u32; 3]),
    Draw { vertices: u32, instances: u32 },
}

#[derive(Clone)]
pub struct Scene {
    /// The first is the push constants, or a kernel's arguments. It may be empty.
    pub items: Vec<Item>,
    pub work: Work,
}

impl Item {
    pub fn new(name: impl Into<String>, content: Content, fields: Fields, bytes: Vec<u8>) -> Self {
        Self { name: name.into(), slot: None, content, sampler: None, fields, bytes }
    }

    /// Makes the pointers in a copy of the bytes lead to `addresses`, which has one for each item.
    fn relocate(&self, bytes: &mut [u8], addresses: &[u64]) {
        for field in self.fields.matching(|field| matches!(field.scalar.kind, Kind::Pointer(_))) {
            field.write(bytes, addresses[(field.read(&self.bytes) >> 32) as usize]);
        }
    }
}

impl Scene {
    /// The items of each binding.
    fn bindings(&self) -> impl Iterator<Item = (Slot, std::ops::Range<usize>)> {
        let mut next = 0;
        std::iter::from_fn(move || {
            let (first, slot) =
                self.items.iter().enumerate().skip(next).find_map(|(at, item)| Some((at, item.slot?)))?;
            next = first + slot.count as usize;
            Some((slot, first..next))
        })
    }
}
