//! The resources of one dispatch.

use super::{DataWord, ImageDescriptor, ImageType, SamplerDescriptor, Swizzle};
use crate::request::{EntryState, Specialization};

/// The guest memory to bind as a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BufferRange {
    /// Its guest address, aligned as the device needs.
    pub address: u64,
    /// Its size, never 0. Bind exactly this, since the device's range checks stand in for the guest's.
    pub bytes: u64,
    /// Whether the shader may write it.
    pub written: bool,
    pub(super) records: u32,
}

/// The view to bind of a guest image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageView {
    /// The image. The view starts at its base level and base layer.
    pub descriptor: ImageDescriptor,
    /// The view's type. `Cube` is a cube array if the target has `SampledCubeArray`.
    pub view_type: ImageType,
    /// The view's `VkFormat`.
    pub vulkan_format: u32,
    /// The view's component mapping.
    pub swizzle: Swizzle,
    /// The layers in the view.
    pub layers: u32,
    /// The levels in the view.
    pub levels: u32,
    /// Whether it is sampled with a comparison, which takes the depth format of the same layout.
    pub compared: bool,
    /// Whether the shader may write it.
    pub written: bool,
}

/// The sampler to bind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sampler {
    /// Its settings. Coordinates are always normalized.
    pub descriptor: SamplerDescriptor,
    /// Whether its comparison is enabled.
    pub compares: bool,
}

/// What a plan found at one dispatch. A module's bindings name only entries that are there.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Resources {
    /// What to put in the request for this dispatch's module.
    pub specialization: Specialization,
    /// The buffers.
    pub buffers: Vec<Option<BufferRange>>,
    /// One view for each image, and one for each entry of an image table. A table's empty entries take null descriptors.
    pub images: Vec<Vec<Option<ImageView>>>,
    /// The samplers.
    pub samplers: Vec<Option<Sampler>>,
    pub(super) image_sizes: Vec<[u32; 4]>,
    pub(super) user_data: [u32; EntryState::MAX_USER_SGPRS as usize],
    pub(super) shader_address: u64,
    pub(super) displacement: u64,
}

impl Resources {
    /// The values of a module's push constants or overflow words.
    pub fn data(&self, words: &[DataWord]) -> Vec<u32> {
        words.iter().map(|&word| self.word(word).unwrap_or(0)).collect()
    }

    fn word(&self, word: DataWord) -> Option<u32> {
        let half = |value: u64, half: u8| Some(if half == 0 { value as u32 } else { (value >> 32) as u32 });
        let buffer = |index: u16| self.buffers.get(usize::from(index)).copied().flatten();
        match word {
            DataWord::UserData(register) => self.user_data.get(usize::from(register)).copied(),
            DataWord::ShaderAddress(which) => half(self.shader_address, which),
            DataWord::Displacement(which) => half(self.displacement, which),
            DataWord::BufferRecords(index) => Some(buffer(index)?.records),
            DataWord::BufferBytes(index) => Some(buffer(index)?.bytes.try_into().unwrap_or(u32::MAX)),
            DataWord::ImageSize(index, which) => {
                self.image_sizes.get(usize::from(index))?.get(usize::from(which)).copied()
            }
        }
    }
}
