//! Buffers, images and samplers that live as long as one run.

use anyhow::{Context as _, Result, bail, ensure};
use ash::vk;
use rdna_recompiler::resources::Sampler;
use serde::{Deserialize, Serialize};

use super::Device;

type Destructor = Box<dyn FnOnce(&ash::Device)>;

/// Owns the Vulkan objects of a run, and destroys them when dropped.
pub struct Session<'a> {
    pub(super) device: &'a Device,
    pub(super) buffers: Vec<Buffer>,
    pub(super) images: Vec<Image>,
    pub(super) destructors: Vec<Destructor>,
}

/// The host's copy of a resource: uploaded before a run, and overwritten after it.
#[derive(Clone, Copy)]
pub(super) struct Staging {
    pub raw: vk::Buffer,
    bytes: *mut u8,
    pub size: usize,
}

/// A buffer that is fit for every use.
#[derive(Clone, Copy)]
pub struct Buffer {
    /// The handle.
    pub raw: vk::Buffer,
    /// Its address on the device.
    pub address: u64,
    pub(super) staging: Staging,
}

impl Buffer {
    /// All of it.
    pub fn whole(&self) -> vk::DescriptorBufferInfo {
        vk::DescriptorBufferInfo { buffer: self.raw, offset: 0, range: self.staging.size as u64 }
    }
}

/// An image in the general layout.
#[derive(Clone, Copy)]
pub struct Image {
    /// The handle.
    pub raw: vk::Image,
    /// Its format and size.
    pub shape: ImageShape,
    pub(super) staging: Staging,
}

/// An image's format and size. In memory its texels are tightly packed: every layer of level 0, then of level 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ImageShape {
    /// A `VkFormat`.
    pub format: i32,
    /// A `VkImageViewType`.
    pub view_type: i32,
    /// Width, height and depth.
    pub extent: [u32; 3],
    /// Layers, of which a cube has six.
    pub layers: u32,
    /// Mipmap levels.
    pub levels: u32,
}

impl ImageShape {
    /// A plain 2D image.
    pub fn flat(format: vk::Format, width: u32, height: u32) -> Self {
        let view_type = vk::ImageViewType::TYPE_2D.as_raw();
        Self { format: format.as_raw(), view_type, extent: [width, height, 1], layers: 1, levels: 1 }
    }

    /// The width, height and depth of a level.
    pub fn level_extent(&self, level: u32) -> [u32; 3] {
        self.extent.map(|size| (size >> level).max(1))
    }

    /// Where a level starts, in bytes. One level past the last gives the image's size.
    pub fn level_offset(&self, level: u32) -> Result<usize> {
        let (side, bytes) = match self.format {
            9..=15 => (1, 1),
            2..=8 | 16..=22 | 70..=76 | 124 => (1, 2),
            37..=69 | 77..=83 | 98..=100 | 122 | 123 | 126 => (1, 4),
            91..=97 | 101..=103 | 110..=112 => (1, 8),
            104..=106 => (1, 12),
            107..=109 => (1, 16),
            131..=134 | 139 | 140 => (4, 8),
            135..=138 | 141..=146 => (4, 16),
            other => bail!("images of format {:?} are not supported", vk::Format::from_raw(other)),
        };
        let blocks = |[width, height, depth]: [u32; 3]| {
            width.div_ceil(side) as usize * height.div_ceil(side) as usize * depth as usize
        };
        Ok((0..level).map(|level| blocks(self.level_extent(level))).sum::<usize>() * self.layers as usize * bytes)
    }

    /// The size in bytes.
    pub fn size(&self) -> Result<usize> {
        self.level_offset(self.levels)
    }

    pub(super) fn range(&self) -> vk::ImageSubresourceRange {
        let depth = [vk::Format::D16_UNORM, vk::Format::D32_SFLOAT].contains(&vk::Format::from_raw(self.format));
        let aspect = if depth { vk::ImageAspectFlags::DEPTH } else { vk::ImageAspectFlags::COLOR };
        vk::ImageSubresourceRange::default().aspect_mask(aspect).level_count(self.levels).layer_count(self.layers)
    }
}

/// Creates a Vulkan object that the session will destroy.
macro_rules! owned {
    ($session:expr, $create:ident, $destroy:ident, $info:expr) => {{
        let info = $info;
        // SAFETY: the description is valid, and refers only to objects of this session.
        let handle = unsafe { $session.device.raw.$create(info, None) }.context(stringify!($create))?;
        // SAFETY: destructors run in reverse order, once the queue has finished.
        $session.destructors.push(Box::new(move |device| unsafe { device.$destroy(handle, None) }));
        handle
    }};
}
pub(super) use owned;

impl<'a> Session<'a> {
    /// Starts with no objects.
    pub fn new(device: &'a Device) -> Self {
        Self { device, buffers: Vec::new(), images: Vec::new(), destructors: Vec::new() }
    }

    /// A buffer that holds `bytes`.
    pub fn buffer(&mut self, bytes: &[u8]) -> Result<Buffer> {
        use vk::BufferUsageFlags as Usage;
        let usage = Usage::STORAGE_BUFFER
            | Usage::UNIFORM_BUFFER
            | Usage::STORAGE_TEXEL_BUFFER
            | Usage::UNIFORM_TEXEL_BUFFER
            | Usage::VERTEX_BUFFER
            | Usage::SHADER_DEVICE_ADDRESS;
        let (raw, _) = self.bound_buffer(bytes.len(), usage, vk::MemoryPropertyFlags::DEVICE_LOCAL)?;
        // SAFETY: the buffer is bound, and made for this use.
        let address =
            unsafe { self.device.raw.get_buffer_device_address(&vk::BufferDeviceAddressInfo::default().buffer(raw)) };
        let buffer = Buffer { raw, address, staging: self.staging(bytes)? };
        self.buffers.push(buffer);
        Ok(buffer)
    }

    /// An image that holds `bytes`, fit for every use that its format allows.
    pub fn image(&mut self, shape: ImageShape, bytes: &[u8]) -> Result<Image> {
        use vk::{FormatFeatureFlags as Can, ImageUsageFlags as Usage, ImageViewType as View};
        ensure!(bytes.len() == shape.size()?, "{} bytes are given for {shape:?}", bytes.len());
        let format = vk::Format::from_raw(shape.format);
        let features = self.device.format_properties(format).optimal_tiling_features;
        ensure!(features.contains(Can::TRANSFER_DST), "the device has no images of format {format:?}");
        let view = View::from_raw(shape.view_type);
        let (image_type, flags) = match view {
            View::TYPE_1D | View::TYPE_1D_ARRAY => (vk::ImageType::TYPE_1D, vk::ImageCreateFlags::empty()),
            View::TYPE_3D => (vk::ImageType::TYPE_3D, vk::ImageCreateFlags::empty()),
            View::CUBE | View::CUBE_ARRAY => (vk::ImageType::TYPE_2D, vk::ImageCreateFlags::CUBE_COMPATIBLE),
            _ => (vk::ImageType::TYPE_2D, vk::ImageCreateFlags::empty()),
        };
        let usage = [
            (Can::SAMPLED_IMAGE, Usage::SAMPLED),
            (Can::STORAGE_IMAGE, Usage::STORAGE),
            (Can::COLOR_ATTACHMENT, Usage::COLOR_ATTACHMENT),
            (Can::DEPTH_STENCIL_ATTACHMENT, Usage::DEPTH_STENCIL_ATTACHMENT),
        ]
        .into_iter()
        .filter(|&(needed, _)| features.contains(needed))
        .fold(Usage::TRANSFER_SRC | Usage::TRANSFER_DST, |all, (_, usage)| all | usage);
        let [width, height, depth] = shape.extent;
        let info = vk::ImageCreateInfo::default()
            .flags(flags | vk::ImageCreateFlags::MUTABLE_FORMAT)
            .image_type(image_type)
            .format(format)
            .extent(vk::Extent3D { width, height, depth })
            .mip_levels(shape.levels)
            .array_layers(shape.layers)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(usage);
        let raw = owned!(self, create_image, destroy_image, &info);
        // SAFETY: the image is this device's.
        let needs = unsafe { self.device.raw.get_image_memory_requirements(raw) };
        let memory = self.allocate(needs, vk::MemoryPropertyFlags::DEVICE_LOCAL)?;
        // SAFETY: the memory meets the image's requirements.
        unsafe { self.device.raw.bind_image_memory(raw, memory, 0) }?;
        let image = Image { raw, shape, staging: self.staging(bytes)? };
        self.images.push(image);
        Ok(image)
    }

    /// A view of a whole image.
    pub fn whole_view(&mut self, image: Image) -> Result<vk::ImageView> {
        self.view(image, |view| view)
    }

    /// A view of an image, which `adjust` may narrow or swizzle.
    pub fn view(
        &mut self,
        image: Image,
        adjust: impl FnOnce(vk::ImageViewCreateInfo) -> vk::ImageViewCreateInfo,
    ) -> Result<vk::ImageView> {
        let whole = vk::ImageViewCreateInfo::default()
            .image(image.raw)
            .view_type(vk::ImageViewType::from_raw(image.shape.view_type))
            .format(vk::Format::from_raw(image.shape.format))
            .subresource_range(image.shape.range());
        Ok(owned!(self, create_image_view, destroy_image_view, &adjust(whole)))
    }

    /// A view of part of a buffer as texels.
    pub fn texels(&mut self, range: vk::DescriptorBufferInfo, format: vk::Format) -> Result<vk::BufferView> {
        let features = self.device.format_properties(format).buffer_features;
        ensure!(!features.is_empty(), "the device has no texel buffers of format {format:?}");
        let info = vk::BufferViewCreateInfo::default().buffer(range.buffer).offset(range.offset).range(range.range);
        Ok(owned!(self, create_buffer_view, destroy_buffer_view, &info.format(format)))
    }

    /// The sampler that does what a guest's does.
    pub fn sampler(&mut self, sampler: Sampler) -> Result<vk::Sampler> {
        let raw = rdna_vulkan::create_sampler(self.device, sampler)?;
        // SAFETY: destructors run once the queue has finished.
        self.destructors.push(Box::new(move |device| unsafe { device.destroy_sampler(raw, None) }));
        Ok(raw)
    }

    /// What a buffer will hold in the next run, or held after the last.
    pub fn buffer_bytes(&mut self, buffer: Buffer) -> &mut [u8] {
        self.staged(buffer.staging)
    }

    /// What an image held after the last run.
    pub fn image_bytes(&mut self, image: Image) -> &[u8] {
        self.staged(image.staging)
    }

    fn staged(&mut self, staging: Staging) -> &mut [u8] {
        let mut all = self.buffers.iter().map(|it| it.staging).chain(self.images.iter().map(|it| it.staging));
        assert!(all.any(|own| own.bytes == staging.bytes && own.size == staging.size), "another session's resource");
        // SAFETY: the memory stays mapped while the session lives, and the device uses it only within a run.
        unsafe { std::slice::from_raw_parts_mut(staging.bytes, staging.size) }
    }

    fn staging(&mut self, bytes: &[u8]) -> Result<Staging> {
        use vk::MemoryPropertyFlags as Memory;
        let flags = Memory::HOST_VISIBLE | Memory::HOST_COHERENT | Memory::HOST_CACHED;
        let (raw, memory) = self.bound_buffer(bytes.len(), vk::BufferUsageFlags::empty(), flags)?;
        // SAFETY: the memory is visible to the host, and no smaller than `bytes`.
        unsafe {
            let mapped = self.device.raw.map_memory(memory, 0, vk::WHOLE_SIZE, vk::MemoryMapFlags::empty())?.cast();
            std::ptr::copy_nonoverlapping(bytes.as_ptr(), mapped, bytes.len());
            Ok(Staging { raw, bytes: mapped, size: bytes.len() })
        }
    }

    fn bound_buffer(
        &mut self,
        size: usize,
        usage: vk::BufferUsageFlags,
        flags: vk::MemoryPropertyFlags,
    ) -> Result<(vk::Buffer, vk::DeviceMemory)> {
        ensure!(size > 0, "a buffer is empty");
        let usage = usage | vk::BufferUsageFlags::TRANSFER_SRC | vk::BufferUsageFlags::TRANSFER_DST;
        let info = vk::BufferCreateInfo::default().size(size as u64).usage(usage);
        let raw = owned!(self, create_buffer, destroy_buffer, &info);
        // SAFETY: the buffer is this device's.
        let memory = self.allocate(unsafe { self.device.raw.get_buffer_memory_requirements(raw) }, flags)?;
        // SAFETY: the memory meets the buffer's requirements.
        unsafe { self.device.raw.bind_buffer_memory(raw, memory, 0) }?;
        Ok((raw, memory))
    }

    fn allocate(&mut self, needs: vk::MemoryRequirements, flags: vk::MemoryPropertyFlags) -> Result<vk::DeviceMemory> {
        // SAFETY: the physical device is this instance's.
        let memory = unsafe { self.device.instance.get_physical_device_memory_properties(self.device.physical) };
        let (index, _) = (0..)
            .zip(memory.memory_types_as_slice())
            .find(|(index, kind)| needs.memory_type_bits >> index & 1 != 0 && kind.property_flags.contains(flags))
            .with_context(|| format!("the device has no {flags:?} memory"))?;
        let mut addressed = vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
        let info = vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(index);
        Ok(owned!(self, allocate_memory, free_memory, &info.push_next(&mut addressed)))
    }
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        for destroy in self.destructors.drain(..).rev() {
            destroy(&self.device.raw);
        }
    }
}
