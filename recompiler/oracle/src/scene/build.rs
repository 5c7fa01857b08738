//! Makes a scene for whatever a pipeline's modules declare.

use std::collections::HashMap;

use anyhow::{Result, bail, ensure};
use ash::vk;
use rdna_recompiler::resources::{Filter, Sampler, SamplerDescriptor, Wrap};
use spirv::{Dim, ImageFormat};

use super::{Content, Fields, Item, Scene, Seeds, Work};
use crate::gpu::ImageShape;
use crate::reflect::{self, Id, ImageType, Kind, MatrixLayout, Module, Resource, Type, wide_format};

const MAX_BLOCK_BYTES: usize = 256 << 20;
const PICTURE_SIDE: u32 = 64;
const VERTICES: u32 = 48;

/// How much work a dispatch does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scale {
    /// A few workgroups.
    Check,
    /// A million invocations.
    Time,
}

struct Builder<'a> {
    items: Vec<Item>,
    seeds: &'a mut Seeds,
    /// The length of an array that states none.
    records: usize,
    extent: [u32; 3],
    /// Whether some texture holds integers, which a sampler must not blend.
    integer_textures: bool,
    /// The item that pointers to each type lead to.
    pointees: HashMap<(Id, Id), usize>,
}

impl Scene {
    /// `axes` are those along which there may be several workgroups.
    pub fn new(modules: &[Module], axes: [bool; 3], scale: Scale, seeds: &mut Seeds) -> Result<Self> {
        let (work, span) = if let [compute] = modules {
            let groups = groups(compute.workgroup_size, axes, scale);
            (Work::Dispatch(groups), [0, 1, 2].map(|axis| groups[axis] * compute.workgroup_size[axis]))
        } else {
            (Work::Draw { vertices: VERTICES, instances: 2 }, [35, 19, 1])
        };
        let invocations = span.iter().product::<u32>() as usize;
        let resources = reflect::resources(modules)?;
        let is_integer_texture = |(module, resource): &(&Module, Resource)| matches!(module.ty(resource.ty), Type::Image(image) if !image.storage && !image.texel.is_real());
        let mut builder = Builder {
            items: Vec::new(),
            seeds,
            records: if scale == Scale::Time {
                4 * invocations
            } else {
                (8 * invocations).next_power_of_two().max(4096)
            },
            // A little less than the dispatch covers, so that bounds checks have work to do.
            extent: [0, 1, 2]
                .map(|axis| span[axis].saturating_sub(3).clamp([16, 16, 8][axis], [2048, 2048, 128][axis])),
            integer_textures: resources.iter().any(is_integer_texture),
            pointees: HashMap::new(),
        };
        let push = modules.iter().filter_map(|module| Some((module, module.push_block()?)));
        let push = push.max_by_key(|&(module, block)| module.size(block, MatrixLayout::default()));
        let item = match push {
            Some((module, block)) => builder.block("the push constants", module, block, true)?,
            None => Item::new("the push constants", Content::Block, Fields::default(), Vec::new()),
        };
        let mut owners = vec![push.map_or(&modules[0], |(module, _)| module)];
        builder.items.push(item);
        for (module, resource) in &resources {
            for element in 0..resource.slot.count {
                let item = builder.descriptor(module, resource)?;
                let index = if resource.slot.count > 1 { format!("[{element}]") } else { String::new() };
                let name =
                    format!("{}{index} (set {}, binding {})", resource.name, resource.slot.set, resource.slot.binding);
                builder.items.push(Item { name, slot: Some(resource.slot), ..item });
                owners.push(module);
            }
        }
        for (index, module) in owners.into_iter().enumerate() {
            builder.aim_pointers(index, module)?;
        }
        if let [vertex, fragment] = modules {
            builder.add_picture(vertex, fragment)?;
        }
        Ok(Self { items: builder.items, work })
    }
}

fn groups(size: [u32; 3], axes: [bool; 3], scale: Scale) -> [u32; 3] {
    let mut groups = [0, 1, 2].map(|axis| if axes[axis] { [3, 2, 2][axis] } else { 1 });
    let wanted = if scale == Scale::Time { 1 << 20 } else { 192 };
    let span = |groups: [u32; 3], axis: usize| groups[axis] * size[axis];
    while (0..3).map(|axis| span(groups, axis)).product::<u32>() < wanted {
        let growing = (0..3).filter(|&axis| axes[axis] && groups[axis] < 1 << 15);
        let Some(narrowest) = growing.min_by_key(|&axis| span(groups, axis)) else { break };
        groups[narrowest] = (groups[narrowest] + 1).next_power_of_two();
    }
    groups
}

impl Builder<'_> {
    fn block(&mut self, name: &str, module: &Module, block: Id, parameters: bool) -> Result<Item> {
        let size = module.size(block, MatrixLayout::default());
        ensure!(size <= MAX_BLOCK_BYTES, "{name} has {size} bytes, and the oracle allows {MAX_BLOCK_BYTES}");
        let mut fields = Fields::of_block(module, block, self.records);
        fields.records = fields.records.min(MAX_BLOCK_BYTES / fields.stride.max(1));
        let mut bytes = self.seeds.fill(&fields, parameters);
        bytes.resize(bytes.len().next_multiple_of(if parameters { 16 } else { 4 }), 0);
        Ok(Item::new(name, Content::Block, fields, bytes))
    }

    fn descriptor(&mut self, module: &Module, resource: &Resource) -> Result<Item> {
        Ok(match *module.ty(resource.ty) {
            Type::Image(image) => self.image(image, resource.compared)?,
            Type::SampledImage(image) => Item {
                sampler: (image.dim != Dim::DimBuffer).then(|| sampler(image.texel.is_real(), resource.compared)),
                ..self.image(image, resource.compared)?
            },
            Type::Sampler => Item {
                sampler: Some(sampler(!self.integer_textures, resource.compared)),
                ..Item::new("", Content::Nothing, Fields::default(), Vec::new())
            },
            _ => self.block(
                &resource.name,
                module,
                resource.ty,
                resource.slot.kind == vk::DescriptorType::UNIFORM_BUFFER,
            )?,
        })
    }

    fn image(&mut self, image: ImageType, compared: bool) -> Result<Item> {
        use vk::ImageViewType as View;
        let format = if compared { vk::Format::D32_SFLOAT } else { texel_format(image)? };
        let [width, height, depth] = self.extent;
        let (plain, layered, extent, faces) = match image.dim {
            Dim::DimBuffer => return self.texels("", Content::Texels(format), format, self.records),
            Dim::Dim1D => (View::TYPE_1D, View::TYPE_1D_ARRAY, [width, 1, 1], 1),
            Dim::Dim3D => (View::TYPE_3D, View::TYPE_3D, [width.min(128), height.min(128), depth], 1),
            Dim::DimCube => (View::CUBE, View::CUBE_ARRAY, [width.min(256), width.min(256), 1], 6),
            _ => (View::TYPE_2D, View::TYPE_2D_ARRAY, [width, height, 1], 1),
        };
        let (view, layers) = if image.arrayed { (layered, 3 * faces) } else { (plain, faces) };
        let levels = if image.storage { 1 } else { 4 };
        let shape = ImageShape { format: format.as_raw(), view_type: view.as_raw(), extent, layers, levels };
        let count = shape.size()? / Fields::of_texels(format, 0)?.stride;
        let item = self.texels("", Content::Image(shape), format, count)?;
        Ok(if compared { Item { bytes: self.seeds.depths(count), ..item } } else { item })
    }

    fn texels(&mut self, name: &str, content: Content, format: vk::Format, count: usize) -> Result<Item> {
        let fields = Fields::of_texels(format, count)?;
        let bytes = self.seeds.fill(&fields, false);
        Ok(Item::new(name, content, fields, bytes))
    }

    /// Gives each pointer in an item something to lead to: in its head a block of its own, and deeper one for each type.
    fn aim_pointers(&mut self, index: usize, module: &Module) -> Result<()> {
        let fields = self.items[index].fields.clone();
        let is_root = index == 0 || self.items[index].slot.is_some();
        for field in fields.matching(|field| matches!(field.scalar.kind, Kind::Pointer(_))) {
            let Kind::Pointer(pointer) = field.scalar.kind else { continue };
            let &Type::Pointer(_, block) = module.ty(pointer) else { continue };
            let known =
                self.pointees.get(&(module.entry, block)).filter(|_| !is_root || fields.record_index(field).is_some());
            let target = known.copied().unwrap_or(self.items.len());
            field.write(&mut self.items[index].bytes, (target as u64) << 32);
            if target == self.items.len() {
                let item = self.block(&format!("the {} behind a pointer", module.name(block)), module, block, false)?;
                self.items.push(item);
                self.pointees.insert((module.entry, block), target);
                self.aim_pointers(target, module)?;
            }
        }
        Ok(())
    }

    fn add_picture(&mut self, vertex: &Module, fragment: &Module) -> Result<()> {
        for (attribute, _) in vertex.attributes()? {
            let name = format!("attribute {}", attribute.location);
            let item = self.texels(&name, Content::Vertices(attribute), attribute.format, VERTICES as usize)?;
            self.items.push(item);
        }
        let pixels = (PICTURE_SIDE * PICTURE_SIDE) as usize;
        let shape = |format| ImageShape::flat(format, PICTURE_SIDE, PICTURE_SIDE);
        for (index, format) in fragment.targets()?.into_iter().enumerate() {
            let item = self.texels(&format!("target {index}"), Content::Color(shape(format)), format, pixels)?;
            self.items.push(item);
        }
        let format = vk::Format::D32_SFLOAT;
        let item = self.texels("the depth target", Content::Depth(shape(format)), format, pixels)?;
        self.items.push(Item { bytes: self.seeds.depths(pixels), ..item });
        Ok(())
    }
}

fn sampler(blends: bool, compares: bool) -> Sampler {
    let filter = if blends { Filter::Linear } else { Filter::Nearest };
    let descriptor = SamplerDescriptor {
        wrap: [Wrap::Repeat, Wrap::ClampToEdge, Wrap::ClampToEdge],
        mag_filter: filter,
        min_filter: filter,
        mip_filter: Some(filter),
        compare: vk::CompareOp::LESS_OR_EQUAL.as_raw() as u8,
        max_lod: 4095,
        ..SamplerDescriptor::default()
    };
    Sampler { descriptor, compares }
}

fn texel_format(image: ImageType) -> Result<vk::Format> {
    /// `VkFormat`s in the order of SPIR-V's formats, from `Rgba32f`.
    const FORMATS: [i32; 39] = [
        109, 97, 100, 37, 38, 103, 83, 122, 76, 91, 64, 77, 16, 70, 9, 92, 78, 17, 71, 10, 108, 96, 42, 99, 102, 82,
        21, 75, 14, 107, 95, 41, 98, 68, 101, 81, 20, 74, 13,
    ];
    match FORMATS.get((image.format as usize).wrapping_sub(1)) {
        Some(&format) => Ok(vk::Format::from_raw(format)),
        None if image.format == ImageFormat::Unknown && image.texel.bits == 32 => Ok(wide_format(image.texel, 4)),
        None => bail!("the oracle cannot fill an image of 64-bit texels"),
    }
}
