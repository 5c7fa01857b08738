//! The Vulkan images, views and samplers that stand for the guest's, each made when it is first met.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use anyhow::{Context as _, Result};
use ash::vk;
use foldhash::HashMap;
use frametrace::scope;
use rdna_recompiler::resources::{BufferRange, ImageDescriptor, ImageView, Sampler};
use rdna_vulkan::Device;
use sample_guest::Memory;

use super::memory::WholeImage;
use super::{Commands, DEPTH_FORMAT, Image, Owned, owned};

pub struct GuestResources {
    device: Arc<Device>,
    guest_memory: vk::Buffer,
    views: HashMap<ImageView, Owned<vk::ImageView>>,
    samplers: HashMap<Sampler, Owned<vk::Sampler>>,
    /// By guest address.
    images: HashMap<u64, Image>,
    /// By size.
    depth_buffers: HashMap<[u32; 2], Image>,
}

impl GuestResources {
    pub fn new(device: &Arc<Device>, guest_memory: vk::Buffer) -> Self {
        let (views, samplers, images, depth_buffers) = Default::default();
        Self { device: Arc::clone(device), guest_memory, views, samplers, images, depth_buffers }
    }

    pub fn buffer(&self, range: BufferRange) -> vk::DescriptorBufferInfo {
        vk::DescriptorBufferInfo { buffer: self.guest_memory, offset: range.address - Memory::BASE, range: range.bytes }
    }

    pub fn image(&mut self, descriptor: &ImageDescriptor, setup: &Commands) -> Result<WholeImage> {
        Ok(self.resident(descriptor, setup)?.whole())
    }

    /// The views of a colour target, and of a depth buffer of its size.
    pub fn attachments(&mut self, target: &ImageDescriptor, setup: &Commands) -> Result<[vk::ImageView; 2]> {
        let color = self.resident(target, setup)?.view();
        let size = [target.extent[0], target.extent[1]];
        let depth = get_or_make(self.depth_buffers.entry(size), || {
            let depth = Image::new(&self.device, DEPTH_FORMAT, size)?;
            setup.discard(depth.whole());
            Ok(depth)
        })?;
        Ok([color, depth.view()])
    }

    pub fn view(&mut self, view: &ImageView, setup: &Commands) -> Result<vk::ImageView> {
        if let Some(known) = self.views.get(view) {
            return Ok(**known);
        }
        let info = rdna_vulkan::view_info(view)?.image(self.image(&view.descriptor, setup)?.raw);
        let made = owned!(&self.device, create_image_view, destroy_image_view, info);
        Ok(**self.views.entry(*view).or_insert(made))
    }

    pub fn sampler(&mut self, sampler: Sampler) -> Result<vk::Sampler> {
        let known = get_or_make(self.samplers.entry(sampler), || {
            let raw = rdna_vulkan::create_sampler(&self.device, sampler)?;
            Ok(Owned { raw, device: Arc::clone(&self.device), destroy: ash::Device::destroy_sampler })
        })?;
        Ok(**known)
    }

    fn resident(&mut self, descriptor: &ImageDescriptor, setup: &Commands) -> Result<&Image> {
        get_or_make(self.images.entry(descriptor.address), || {
            let _span = scope!("Resources.Prepare");
            let image = Image::new(&self.device, format_of(descriptor)?, [descriptor.extent[0], descriptor.extent[1]])?;
            setup.discard(image.whole());
            // Render targets have addresses past guest memory, and live on the GPU alone.
            let offset = descriptor.address.wrapping_sub(Memory::BASE);
            if offset < Memory::BYTES {
                setup.upload(self.guest_memory, offset, image.whole());
            }
            Ok(image)
        })
    }
}

pub fn format_of(image: &ImageDescriptor) -> Result<vk::Format> {
    let format = image.format.vulkan().with_context(|| format!("Vulkan has nothing like {}", image.format))?;
    Ok(vk::Format::from_raw(format.cast_signed()))
}

fn get_or_make<K, V>(entry: Entry<'_, K, V>, make: impl FnOnce() -> Result<V>) -> Result<&V> {
    Ok(match entry {
        Entry::Occupied(known) => known.into_mut(),
        Entry::Vacant(place) => place.insert(make()?),
    })
}
