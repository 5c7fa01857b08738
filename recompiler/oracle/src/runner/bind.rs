//! Turns the resources that a plan found into Vulkan descriptors.

use std::collections::BTreeMap;

use anyhow::{Context as _, Result};
use ash::vk;
use rdna_recompiler::resources::{Bindings, Bound, ImageView, Resources};
use rdna_vulkan::{descriptor_type, view_format, view_info, view_type};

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
        let mut bound = Vec::new();
        for binding in &bindings.bindings {
            let missing = || format!("the module binds {:?}, which its plan did not find", binding.bound);
            let elements = match binding.bound {
                Bound::Buffer(index) | Bound::UniformBuffer(index) => {
                    let range = resources.buffers.get(usize::from(index)).copied().flatten().with_context(missing)?;
                    let offset = range.address.wrapping_sub(Memory::BASE);
                    vec![Descriptor::Buffer(vk::DescriptorBufferInfo {
                        buffer: self.arena.raw,
                        offset,
                        range: range.bytes,
                    })]
                }
                Bound::SampledImage(index) | Bound::StorageImage(index) => {
                    let views = resources.images.get(usize::from(index)).with_context(missing)?;
                    let views =
                        views.iter().map(|view| view.as_ref().map_or(Ok(vk::ImageView::null()), |it| self.view(it)));
                    views.map(|view| Ok(Descriptor::Image(view?, vk::Sampler::null()))).collect::<Result<_>>()?
                }
                Bound::Sampler(index) => {
                    let found = resources.samplers.get(usize::from(index)).copied().flatten().with_context(missing)?;
                    vec![Descriptor::Image(vk::ImageView::null(), self.session.sampler(found)?)]
                }
                Bound::Overflow => {
                    let mut bytes = bytes_of(&resources.data(&bindings.overflow));
                    bytes.resize(bytes.len().next_multiple_of(16), 0);
                    vec![Descriptor::Buffer(self.session.buffer(&bytes)?.whole())]
                }
            };
            let kind = descriptor_type(binding.bound);
            bound.push(Binding { set: bindings.set, binding: binding.binding, kind, elements });
        }
        Ok(bound)
    }

    fn view(&mut self, view: &ImageView) -> Result<vk::ImageView> {
        let image = self.images[&(view.descriptor.address, view.compared)];
        if view.written {
            self.written.push((view.descriptor.address, image));
        }
        let info = view_info(view)?;
        self.session.view(image, |whole| {
            let range = info.subresource_range.aspect_mask(whole.subresource_range.aspect_mask);
            info.image(whole.image).subresource_range(range)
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
