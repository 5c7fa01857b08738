//! One frame's descriptor sets.

use std::slice;
use std::sync::Arc;

use anyhow::{Context as _, Result};
use ash::vk;
use rdna_vulkan::{Device, descriptor_type};

use super::call::Descriptor;
use super::{Call, Commands, GuestResources, Owned, owned};

const SETS_PER_POOL: u32 = 2048;
/// Of each type, on average.
const DESCRIPTORS_PER_SET: u32 = 4;

pub struct Descriptors {
    device: Arc<Device>,
    pools: Vec<Owned<vk::DescriptorPool>>,
    /// The first pool that is not full.
    current: usize,
}

impl Descriptors {
    pub fn new(device: &Arc<Device>) -> Self {
        Self { device: Arc::clone(device), pools: Vec::new(), current: 0 }
    }

    /// Makes and fills a set for each of the call's stages.
    pub fn write(
        &mut self,
        call: &Call,
        guest: &mut GuestResources,
        setup: &Commands,
    ) -> Result<Vec<vk::DescriptorSet>> {
        let sets = self.allocate(&call.pipeline.set_layouts)?;
        let mut descriptors = call.descriptors.iter();
        for (&set, bindings) in sets.iter().zip(&call.pipeline.bindings) {
            for (binding, descriptor) in bindings.bindings.iter().zip(&mut descriptors) {
                let mut buffer = vk::DescriptorBufferInfo::default();
                let mut image = vk::DescriptorImageInfo::default().image_layout(vk::ImageLayout::GENERAL);
                match descriptor {
                    Descriptor::Buffer(range) => buffer = guest.buffer(*range),
                    Descriptor::Image(view) => image.image_view = guest.view(view, setup)?,
                    Descriptor::Sampler(sampler) => image.sampler = guest.sampler(*sampler)?,
                }
                let write = vk::WriteDescriptorSet::default().dst_set(set).dst_binding(binding.binding);
                let write = write.descriptor_type(descriptor_type(binding.bound));
                // Vulkan reads whichever of the two suits the type.
                let write = write.buffer_info(slice::from_ref(&buffer)).image_info(slice::from_ref(&image));
                // SAFETY: the set is new, and its layout was made from these bindings.
                unsafe { self.device.raw.update_descriptor_sets(&[write], &[]) };
            }
        }
        Ok(sets)
    }

    /// Frees all sets. The GPU must have finished with them.
    pub fn reset(&mut self) -> Result<()> {
        self.current = 0;
        for pool in &self.pools {
            // SAFETY: see above.
            unsafe { self.device.raw.reset_descriptor_pool(**pool, vk::DescriptorPoolResetFlags::empty()) }?;
        }
        Ok(())
    }

    fn allocate(&mut self, layouts: &[vk::DescriptorSetLayout]) -> Result<Vec<vk::DescriptorSet>> {
        loop {
            let is_new = self.current == self.pools.len();
            if is_new {
                self.add_pool()?;
            }
            let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(*self.pools[self.current]);
            // SAFETY: the pool and the layouts are this device's.
            match unsafe { self.device.raw.allocate_descriptor_sets(&info.set_layouts(layouts)) } {
                Err(vk::Result::ERROR_OUT_OF_POOL_MEMORY | vk::Result::ERROR_FRAGMENTED_POOL) if !is_new => {
                    self.current += 1;
                }
                sets => return sets.context("allocating descriptor sets"),
            }
        }
    }

    fn add_pool(&mut self) -> Result<()> {
        use vk::DescriptorType as Type;
        let sizes =
            [Type::STORAGE_BUFFER, Type::UNIFORM_BUFFER, Type::SAMPLED_IMAGE, Type::STORAGE_IMAGE, Type::SAMPLER]
                .map(|ty| vk::DescriptorPoolSize { ty, descriptor_count: SETS_PER_POOL * DESCRIPTORS_PER_SET });
        let info = vk::DescriptorPoolCreateInfo::default().max_sets(SETS_PER_POOL).pool_sizes(&sizes);
        self.pools.push(owned!(&self.device, create_descriptor_pool, destroy_descriptor_pool, info));
        Ok(())
    }
}
