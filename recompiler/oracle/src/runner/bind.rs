//! Turns the resources that a plan found into Vulkan descriptors.

use std::collections::BTreeMap;

use anyhow::{Context as _, Result, bail};
use ash::vk;
use rdna_recompiler::resources::{
    Bindings, Border, Bound, Filter, ImageType, ImageView, Resources, Sampler, SamplerDescriptor, Source, Wrap,
};

use super::memory::{Memory, bytes_of};
use crate::gpu::{Binding, Buffer, Descriptor, Image, ImageShape, Session};

/// Guest memory on the device: the arena as one buffer, and a copy of each image in it.
pub struct Resident<'a> {
    pub session: Session<'a>,
    arena: Buffer,
    /// By guest address, and whether it is the depth copy that comparisons need.
    images: BTreeMap<(u64, bool), Image>,
    written: Vec<(u64, Image)>,
}

impl<'a> Resident<'a> {
    pub fn new(mut session: Session<'a>, memory: &Memory) -> Result<Self> {
        let arena = session.buffer(&memory.arena)?;
        Ok(Self { session, arena, images: BTreeMap::new(), written: Vec::new() })
    }

    pub fn displacement(&self) -> u64 {
        self.arena.address.wrapping_sub(Memory::BASE)
    }

    /// Copies to the device each image that `views` look at, with as many layers and levels as any of them needs.
    pub fn add_images<'v>(&mut self, views: impl Iterator<Item = &'v ImageView>, memory: &Memory) -> Result<()> {
        let mut shapes = BTreeMap::new();
        for view in views {
            let image = view.descriptor;
            let shape = shapes.entry((image.address, view.compared)).or_insert(ImageShape {
                format: view_format(view)?.as_raw(),
                view_type: view_type(image.image_type, image.layers)?.as_raw(),
                extent: image.extent,
                layers: 1,
                levels: 1,
            });
            shape.layers = shape.layers.max(image.base_layer + image.layers);
            shape.levels = shape.levels.max(image.base_level + image.levels);
        }
        for (key, shape) in shapes {
            let image = self.upload(key.0, shape, memory)?;
            self.images.insert(key, image);
        }
        Ok(())
    }

    /// Copies a render target to the device, and back after the run.
    pub fn target(&mut self, (address, shape): (u64, ImageShape), memory: &Memory) -> Result<Image> {
        let image = self.upload(address, shape, memory)?;
        self.written.push((address, image));
        Ok(image)
    }

    fn upload(&mut self, address: u64, shape: ImageShape, memory: &Memory) -> Result<Image> {
        let bytes = memory.bytes(address).get(..shape.size()?);
        self.session.image(shape, bytes.with_context(|| format!("the image at {address:#x} overruns its allocation"))?)
    }

    /// The descriptors that a module asks for.
    pub fn bind(&mut self, bindings: &Bindings, resources: &Resources) -> Result<Vec<Binding>> {
        use vk::DescriptorType as Kind;
        let mut bound = Vec::new();
        for binding in &bindings.bindings {
            let missing = || format!("the module binds {:?}, which its plan did not find", binding.bound);
            let (kind, elements) = match binding.bound {
                Bound::Buffer(index) | Bound::UniformBuffer(index) => {
                    let range = resources.buffers.get(usize::from(index)).copied().flatten().with_context(missing)?;
                    let offset = range.address.wrapping_sub(Memory::BASE);
                    let range = vk::DescriptorBufferInfo { buffer: self.arena.raw, offset, range: range.bytes };
                    (
                        if binding.bound == Bound::Buffer(index) { Kind::STORAGE_BUFFER } else { Kind::UNIFORM_BUFFER },
                        vec![Descriptor::Buffer(range)],
                    )
                }
                Bound::SampledImage(index) | Bound::StorageImage(index) => {
                    let views = resources.images.get(usize::from(index)).with_context(missing)?;
                    let views =
                        views.iter().map(|view| view.as_ref().map_or(Ok(vk::ImageView::null()), |it| self.view(it)));
                    let elements = views.map(|view| Ok(Descriptor::Image(view?, vk::Sampler::null())));
                    let sampled = binding.bound == Bound::SampledImage(index);
                    (if sampled { Kind::SAMPLED_IMAGE } else { Kind::STORAGE_IMAGE }, elements.collect::<Result<_>>()?)
                }
                Bound::Sampler(index) => {
                    let found = resources.samplers.get(usize::from(index)).copied().flatten().with_context(missing)?;
                    (Kind::SAMPLER, vec![Descriptor::Image(vk::ImageView::null(), sampler(&mut self.session, found)?)])
                }
                Bound::Overflow => {
                    let mut bytes = bytes_of(&resources.data(&bindings.overflow));
                    bytes.resize(bytes.len().next_multiple_of(16), 0);
                    (Kind::UNIFORM_BUFFER, vec![Descriptor::Buffer(self.session.buffer(&bytes)?.whole())])
                }
            };
            bound.push(Binding { set: bindings.set, binding: binding.binding, kind, elements });
        }
        Ok(bound)
    }

    fn view(&mut self, view: &ImageView) -> Result<vk::ImageView> {
        let image = self.images[&(view.descriptor.address, view.compared)];
        if view.written {
            self.written.push((view.descriptor.address, image));
        }
        let [r, g, b, a] = view.swizzle.0.map(|source| match source {
            Source::Zero => vk::ComponentSwizzle::ZERO,
            Source::One => vk::ComponentSwizzle::ONE,
            Source::X => vk::ComponentSwizzle::R,
            Source::Y => vk::ComponentSwizzle::G,
            Source::Z => vk::ComponentSwizzle::B,
            Source::W => vk::ComponentSwizzle::A,
        });
        // A module takes every cube for an array of them.
        let (kind, format) = (view_type(view.view_type, u32::MAX)?, view_format(view)?);
        self.session.view(image, |whole| {
            let range = whole.subresource_range.base_mip_level(view.descriptor.base_level).level_count(view.levels);
            let range = range.base_array_layer(view.descriptor.base_layer).layer_count(view.layers);
            whole
                .view_type(kind)
                .format(format)
                .components(vk::ComponentMapping { r, g, b, a })
                .subresource_range(range)
        })
    }

    /// Copies what the run wrote back to guest memory.
    pub fn download(mut self, memory: &mut Memory) {
        memory.arena.copy_from_slice(self.session.buffer_bytes(self.arena));
        for (address, image) in self.written {
            let bytes = self.session.image_bytes(image);
            memory.bytes_mut(address)[..bytes.len()].copy_from_slice(bytes);
        }
    }
}

fn view_type(image_type: ImageType, layers: u32) -> Result<vk::ImageViewType> {
    Ok(match image_type {
        ImageType::D1 => vk::ImageViewType::TYPE_1D,
        ImageType::D2 => vk::ImageViewType::TYPE_2D,
        ImageType::D3 => vk::ImageViewType::TYPE_3D,
        ImageType::Cube if layers == 6 => vk::ImageViewType::CUBE,
        ImageType::Cube => vk::ImageViewType::CUBE_ARRAY,
        ImageType::D1Array => vk::ImageViewType::TYPE_1D_ARRAY,
        ImageType::D2Array => vk::ImageViewType::TYPE_2D_ARRAY,
        ImageType::D2Msaa | ImageType::D2MsaaArray => bail!("a multisampled image cannot be filled from memory"),
    })
}

fn view_format(view: &ImageView) -> Result<vk::Format> {
    Ok(match vk::Format::from_raw(view.vulkan_format as i32) {
        format if !view.compared => format,
        vk::Format::R32_SFLOAT | vk::Format::D32_SFLOAT => vk::Format::D32_SFLOAT,
        vk::Format::R16_UNORM | vk::Format::D16_UNORM => vk::Format::D16_UNORM,
        format => bail!("no depth format is laid out as {format:?}"),
    })
}

/// The Vulkan sampler that does what a guest's does.
pub fn sampler(session: &mut Session, Sampler { descriptor, compares }: Sampler) -> Result<vk::Sampler> {
    let SamplerDescriptor { wrap, mag_filter, min_filter, mip_filter, anisotropy_log2, .. } = descriptor;
    let [u, v, w] = wrap.map(|wrap| match wrap {
        Wrap::Repeat => Ok(vk::SamplerAddressMode::REPEAT),
        Wrap::Mirror => Ok(vk::SamplerAddressMode::MIRRORED_REPEAT),
        Wrap::ClampToEdge => Ok(vk::SamplerAddressMode::CLAMP_TO_EDGE),
        Wrap::MirrorOnceToEdge => Ok(vk::SamplerAddressMode::MIRROR_CLAMP_TO_EDGE),
        Wrap::ClampToBorder => Ok(vk::SamplerAddressMode::CLAMP_TO_BORDER),
        _ => bail!("Vulkan has no wrapping like {wrap:?}"),
    });
    let border = match descriptor.border {
        Border::TransparentBlack => vk::BorderColor::FLOAT_TRANSPARENT_BLACK,
        Border::OpaqueBlack => vk::BorderColor::FLOAT_OPAQUE_BLACK,
        Border::OpaqueWhite => vk::BorderColor::FLOAT_OPAQUE_WHITE,
        Border::Custom(_) => bail!("there is no table of border colours"),
    };
    let lod = |lod: u16| if mip_filter.is_some() { f32::from(lod) / 256.0 } else { f32::from(lod.min(64)) / 256.0 };
    let mut reduction = vk::SamplerReductionModeCreateInfo::default()
        .reduction_mode(vk::SamplerReductionMode::from_raw(descriptor.reduction.into()));
    let info = vk::SamplerCreateInfo::default()
        .mag_filter(vk::Filter::from_raw(mag_filter as i32))
        .min_filter(vk::Filter::from_raw(min_filter as i32))
        .mipmap_mode(vk::SamplerMipmapMode::from_raw(mip_filter.unwrap_or(Filter::Nearest) as i32))
        .address_mode_u(u?)
        .address_mode_v(v?)
        .address_mode_w(w?)
        .mip_lod_bias(f32::from(descriptor.lod_bias) / 256.0)
        .anisotropy_enable(anisotropy_log2 > 0)
        .max_anisotropy(f32::from(1u8 << anisotropy_log2.min(4)))
        .compare_enable(compares)
        .compare_op(vk::CompareOp::from_raw(descriptor.compare.into()))
        .min_lod(lod(descriptor.min_lod))
        .max_lod(lod(descriptor.max_lod))
        .border_color(border);
    session.sampler(&info.push_next(&mut reduction))
}
