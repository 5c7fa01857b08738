//! Samplers, descriptor set layouts and pipeline layouts.

use std::hash::{Hash as _, Hasher as _};

use ash::vk;
use frametrace::gpu::Hash64;
use xxhash_rust::xxh3::Xxh3Default;

use super::Objects;
use crate::chain::array;

/// The same in every run, and on every machine of one byte order.
fn hash(numbers: impl IntoIterator<Item = u64>) -> Hash64 {
    let mut hasher = Xxh3Default::new();
    numbers.into_iter().for_each(|number| number.hash(&mut hasher));
    Hash64(hasher.finish())
}

unsafe fn set_layout_hash(info: &vk::DescriptorSetLayoutCreateInfo) -> Hash64 {
    let numbers = |it: &vk::DescriptorSetLayoutBinding| {
        [it.binding, it.descriptor_type.as_raw().cast_unsigned(), it.descriptor_count, it.stage_flags.as_raw()]
    };
    // SAFETY: the caller passes a valid structure.
    let mut bindings = Vec::from_iter(unsafe { array(info.p_bindings, info.binding_count) }.iter().map(numbers));
    bindings.sort_unstable();
    hash(bindings.into_iter().flatten().chain([info.flags.as_raw()]).map(u64::from))
}

impl Objects {
    pub(super) fn layout_hash(&self, sets: &[vk::DescriptorSetLayout], ranges: &[vk::PushConstantRange]) -> Hash64 {
        let mut ranges = Vec::from_iter(ranges.iter().map(|it| [it.offset, it.size, it.stage_flags.as_raw()]));
        ranges.sort_unstable();
        let hashes = sets.iter().map(|&set| self.set_layouts.get(set).unwrap_or_default().0);
        hash([sets.len() as u64].into_iter().chain(hashes).chain(ranges.into_iter().flatten().map(u64::from)))
    }
}

creating_hook!(create_sampler, SamplerCreateInfo, Sampler);
creating_hook!(create_set_layout, DescriptorSetLayoutCreateInfo, DescriptorSetLayout, set_layouts, |_, info| {
    set_layout_hash(info)
});
creating_hook!(create_layout, PipelineLayoutCreateInfo, PipelineLayout, layouts, |objects, info| {
    let ranges = array(info.p_push_constant_ranges, info.push_constant_range_count);
    objects.layout_hash(array(info.p_set_layouts, info.set_layout_count), ranges)
});
destroying_hook!(destroy_sampler, Sampler);
destroying_hook!(destroy_set_layout, DescriptorSetLayout, set_layouts);
destroying_hook!(destroy_layout, PipelineLayout, layouts);
