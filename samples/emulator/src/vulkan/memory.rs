//! Buffers and images, with their memory.

use std::ptr;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use anyhow::{Context as _, Result};
use ash::vk;
use rdna_vulkan::Device;

use super::{CommandPool, DEPTH_FORMAT, Fence, Owned, owned};

/// A buffer that the processor and the GPU share. It starts as zeros.
pub struct HostBuffer {
    buffer: Owned<vk::Buffer>,
    _memory: Owned<vk::DeviceMemory>,
    mapping: *const [AtomicU32],
}

impl HostBuffer {
    pub fn new(device: &Arc<Device>, bytes: u64) -> Result<Self> {
        use vk::{BufferUsageFlags as Usage, MemoryPropertyFlags as Memory};
        let usage = Usage::STORAGE_BUFFER | Usage::UNIFORM_BUFFER | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        let buffer =
            owned!(device, create_buffer, destroy_buffer, vk::BufferCreateInfo::default().size(bytes).usage(usage));
        // SAFETY: the buffer is new, and the memory is made for it and mapped whole.
        unsafe {
            let needs = device.raw.get_buffer_memory_requirements(*buffer);
            // The driver reads descriptors from it, which would crawl without the processor's caches.
            let memory = allocate(device, needs, Memory::HOST_VISIBLE | Memory::HOST_COHERENT | Memory::HOST_CACHED)?;
            device.raw.bind_buffer_memory(*buffer, *memory, 0)?;
            let start = device.raw.map_memory(*memory, 0, bytes, vk::MemoryMapFlags::empty())?;
            start.cast::<u8>().write_bytes(0, bytes as usize);
            Ok(Self { buffer, _memory: memory, mapping: ptr::slice_from_raw_parts(start.cast(), bytes as usize / 4) })
        }
    }

    pub fn raw(&self) -> vk::Buffer {
        *self.buffer
    }

    pub fn words(&self) -> &[AtomicU32] {
        // SAFETY: the memory stays mapped for as long as it exists.
        unsafe { &*self.mapping }
    }
}

/// A 2D image of one level, and a view of all of it.
pub struct Image {
    view: Owned<vk::ImageView>,
    image: Owned<vk::Image>,
    _memory: Owned<vk::DeviceMemory>,
    size: [u32; 2],
    aspect: vk::ImageAspectFlags,
}

/// All of an image, which may be a swapchain's.
#[derive(Clone, Copy)]
pub struct WholeImage {
    pub raw: vk::Image,
    pub size: [u32; 2],
    pub aspect: vk::ImageAspectFlags,
}

impl Image {
    pub fn new(device: &Arc<Device>, format: vk::Format, size: [u32; 2]) -> Result<Self> {
        use vk::ImageUsageFlags as Usage;
        let (usage, aspect) = if format == DEPTH_FORMAT {
            (Usage::DEPTH_STENCIL_ATTACHMENT, vk::ImageAspectFlags::DEPTH)
        } else {
            let transfers = Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
            (Usage::COLOR_ATTACHMENT | Usage::SAMPLED | Usage::STORAGE | transfers, vk::ImageAspectFlags::COLOR)
        };
        let info = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(format)
            .extent(vk::Extent3D { width: size[0], height: size[1], depth: 1 })
            .mip_levels(1)
            .array_layers(1)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(usage);
        let image = owned!(device, create_image, destroy_image, info);
        // SAFETY: the image is new, and the memory is made for it.
        let memory = unsafe {
            let needs = device.raw.get_image_memory_requirements(*image);
            let memory = allocate(device, needs, vk::MemoryPropertyFlags::DEVICE_LOCAL)?;
            device.raw.bind_image_memory(*image, *memory, 0)?;
            memory
        };
        let range = WholeImage { raw: *image, size, aspect }.range();
        let info = vk::ImageViewCreateInfo::default().image(*image).view_type(vk::ImageViewType::TYPE_2D);
        let view = owned!(device, create_image_view, destroy_image_view, info.format(format).subresource_range(range));
        Ok(Self { view, image, _memory: memory, size, aspect })
    }

    pub fn view(&self) -> vk::ImageView {
        *self.view
    }

    pub fn whole(&self) -> WholeImage {
        WholeImage { raw: *self.image, size: self.size, aspect: self.aspect }
    }

    /// The texels of an image of four bytes each.
    pub fn download(&self) -> Result<Vec<u8>> {
        let device = &self.image.device;
        let buffer = HostBuffer::new(device, u64::from(self.size[0] * self.size[1]) * 4)?;
        let (mut pool, done) = (CommandPool::new(device)?, Fence::new(device)?);
        let commands = pool.begin()?;
        commands.download(self.whole(), buffer.raw());
        pool.submit([commands], &[], &[], Some(&done))?;
        done.wait()?;
        Ok(buffer.words().iter().flat_map(|word| word.load(Relaxed).to_ne_bytes()).collect())
    }
}

impl WholeImage {
    pub fn range(self) -> vk::ImageSubresourceRange {
        vk::ImageSubresourceRange::default().aspect_mask(self.aspect).level_count(1).layer_count(1)
    }

    pub fn layers(self) -> vk::ImageSubresourceLayers {
        vk::ImageSubresourceLayers::default().aspect_mask(self.aspect).layer_count(1)
    }
}

fn allocate(
    device: &Arc<Device>,
    needs: vk::MemoryRequirements,
    wanted: vk::MemoryPropertyFlags,
) -> Result<Owned<vk::DeviceMemory>> {
    // SAFETY: the physical device is this instance's.
    let offered = unsafe { device.instance.get_physical_device_memory_properties(device.physical) };
    let (index, _) = (0..)
        .zip(offered.memory_types_as_slice())
        .find(|(index, kind)| needs.memory_type_bits >> index & 1 != 0 && kind.property_flags.contains(wanted))
        .with_context(|| format!("{} has no memory that is {wanted:?}", device.name()))?;
    let info = vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(index);
    Ok(owned!(device, allocate_memory, free_memory, info))
}
