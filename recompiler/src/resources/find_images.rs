//! From image and sampler descriptors to views to bind and shapes to compile for.

use spirv::Capability;

use super::evaluate::{Evaluator, pointer, scalar_bytes};
use super::plan::{ImageAccess, ImageUse, SamplerUse, Source, Table};
use super::{
    Format, ImageDescriptor, ImageType, ImageView, Layout, PlanError, Problem, Resources, Sampler, SamplerDescriptor,
    Swizzle,
};
use crate::request::{Device, ImageShape, SamplerShape};

const MAX_TABLE_ENTRIES: u32 = 1 << 16;
const VK_FORMAT_R32_UINT: u32 = 98;
const VK_FORMAT_R64_UINT: u32 = 110;

/// Whether a module can index an array of images by a value that differs between lanes. If not, it tries each index.
pub(crate) fn indexes_images(device: &Device, storage: bool) -> bool {
    device.supports(Capability::ShaderNonUniform)
        && device.supports(if storage {
            Capability::StorageImageArrayNonUniformIndexing
        } else {
            Capability::SampledImageArrayNonUniformIndexing
        })
}

/// The most entries in an image table.
pub(crate) fn table_limit(device: &Device, storage: bool) -> u32 {
    if indexes_images(device, storage) { MAX_TABLE_ENTRIES } else { 64 }
}

impl Evaluator<'_> {
    pub fn find_images(&mut self, uses: &[ImageUse], found: &mut Resources) -> Result<(), PlanError> {
        for used in uses {
            let (mut views, mut size) = (Vec::new(), [0; 4]);
            let shape = self.at(used.site, |evaluator| match used.source {
                Source::Table(table) => evaluator.find_table(used, table, &mut views),
                Source::Words(words) => {
                    let Some(descriptor) = ImageDescriptor::from_words(evaluator.words(words)?) else {
                        return Ok(None);
                    };
                    if used.access == ImageAccess::Query {
                        size = queried_size(&descriptor, used.view_type)?;
                        return Ok(Some(ImageShape {
                            axes: descriptor.image_type.axes() as u8,
                            ..ImageShape::default()
                        }));
                    }
                    let (shape, view) = view_of(descriptor, used, evaluator.target)?;
                    views.push(Some(view));
                    Ok(Some(shape))
                }
            })?;
            found.specialization.images.push(shape);
            found.images.push(views);
            found.image_sizes.push(size);
        }
        Ok(())
    }

    /// The descriptors of a table, each of `N` words.
    fn entries<const N: usize>(&mut self, table: Table, limit: u32) -> Result<Vec<[u32; N]>, Problem> {
        let [low, high, first] = self.words([table.base[0], table.base[1], table.first])?;
        let start = pointer(low, high).wrapping_add(first.into());
        let mut bytes = self.memory.bytes_from(start);
        if let Some(records) = table.records {
            bytes = bytes.min(scalar_bytes(high, self.value(records)?).saturating_sub(first.into()));
        } else if bytes == 0 {
            return Err(Problem::Unmapped(start));
        }
        let stride = u64::from(table.stride.max(1));
        let mut length = bytes.checked_sub(4 * N as u64).map_or(0, |rest| rest / stride + 1);
        if let Some(last) = table.last {
            length = length.min(u64::from(self.value(last)?) + 1);
        }
        if length > limit.into() {
            return Err(Problem::TableTooLong { length, limit });
        }
        let entry = |index| {
            let mut words = [0; N];
            for (word, offset) in words.iter_mut().zip((index * stride..).step_by(4)) {
                *word = self.read(start.wrapping_add(offset))?;
            }
            Ok(words)
        };
        (0..length).map(entry).collect()
    }

    fn find_table(
        &mut self,
        used: &ImageUse,
        table: Table,
        views: &mut Vec<Option<ImageView>>,
    ) -> Result<Option<ImageShape>, Problem> {
        let mut common = None;
        for (index, words) in (0..).zip(self.entries(table, table_limit(self.target, used.access.is_storage()))?) {
            let entry = ImageDescriptor::from_words(words).map(|descriptor| view_of(descriptor, used, self.target));
            let (shape, view) = entry.transpose()?.unzip();
            if shape.is_some_and(|shape| shape != *common.get_or_insert(shape)) {
                return Err(Problem::MixedTable(index));
            }
            views.push(view);
        }
        while views.pop_if(|view| view.is_none()).is_some() {}
        Ok(common.map(|shape| ImageShape { count: views.len() as u32, ..shape }))
    }

    /// One sampler stands for a whole table, so its entries must be alike.
    fn find_sampler(&mut self, source: Source) -> Result<SamplerDescriptor, Problem> {
        let entries = match source {
            Source::Words([a, b, c, d, ..]) => return Ok(SamplerDescriptor::from_words(self.words([a, b, c, d])?)),
            Source::Table(table) => self.entries(table, MAX_TABLE_ENTRIES)?,
        };
        let first = SamplerDescriptor::from_words(entries.first().copied().unwrap_or_default());
        match entries.into_iter().position(|words| SamplerDescriptor::from_words(words) != first) {
            Some(index) => Err(Problem::MixedSamplers(index as u32)),
            None => Ok(first),
        }
    }

    pub fn find_samplers(&mut self, uses: &[SamplerUse], found: &mut Resources) -> Result<(), PlanError> {
        for used in uses {
            let descriptor = self.at(used.site, |evaluator| evaluator.find_sampler(used.source).map(Some))?;
            found
                .specialization
                .samplers
                .push(descriptor.map(|descriptor| SamplerShape { unnormalized: descriptor.unnormalized }));
            found.samplers.push(descriptor.map(|descriptor| Sampler {
                descriptor: SamplerDescriptor { unnormalized: false, ..descriptor },
                compares: used.compares,
            }));
        }
        Ok(())
    }
}

/// What `image_get_resinfo` gives for the first level in view.
fn queried_size(descriptor: &ImageDescriptor, query: ImageType) -> Result<[u32; 4], Problem> {
    if descriptor.image_type.is_multisampled() {
        return Err(Problem::MultisampledQuery);
    }
    let [width, height, depth] = descriptor.extent.map(|size| (size >> descriptor.base_level).max(1));
    let third = match descriptor.image_type {
        ImageType::D3 => depth,
        _ if query.is_layered() => descriptor.layers,
        _ => 0,
    };
    let rows = query == ImageType::D1Array && descriptor.image_type == query;
    Ok([width, if rows { descriptor.layers } else { height }, third, descriptor.levels])
}

fn view_of(descriptor: ImageDescriptor, used: &ImageUse, device: &Device) -> Result<(ImageShape, ImageView), Problem> {
    let (found, wanted, format) = (descriptor.image_type, used.view_type, descriptor.format);
    if found.axes() != wanted.axes()
        || found.is_multisampled() != wanted.is_multisampled()
        || (wanted == ImageType::Cube && found != wanted)
    {
        return Err(Problem::ImageType { found, wanted });
    }
    let storage = used.access.is_storage();
    let (shape, vulkan_format) = match used.access {
        ImageAccess::Atomic32 => (ImageShape::default(), atomic_view_format(format, 32, device)?),
        ImageAccess::Atomic64 => (ImageShape::default(), atomic_view_format(format, 64, device)?),
        ImageAccess::Storage => {
            let vulkan_format = format.layout().and(format.vulkan()).ok_or(Problem::Format(format))?;
            (ImageShape { format, swizzle: descriptor.swizzle, ..ImageShape::default() }, vulkan_format)
        }
        _ => (
            ImageShape { format: format.widened(), ..ImageShape::default() },
            format.vulkan().ok_or(Problem::Format(format))?,
        ),
    };
    let layers = match wanted {
        ImageType::Cube if descriptor.layers > 6 && !device.supports(Capability::SampledCubeArray) => {
            return Err(Problem::ImageType { found, wanted });
        }
        _ if wanted.is_layered() => descriptor.layers,
        _ => 1,
    };
    let view = ImageView {
        descriptor,
        view_type: wanted,
        vulkan_format,
        swizzle: if storage { Swizzle::IDENTITY } else { descriptor.swizzle },
        layers,
        levels: if storage || found.is_multisampled() { 1 } else { descriptor.levels },
        compared: used.access == ImageAccess::Compared,
        written: storage,
    };
    Ok((shape, view))
}

/// Atomics work on a texel's bits, so they view it as one unsigned integer.
fn atomic_view_format(format: Format, bits: u32, device: &Device) -> Result<u32, Problem> {
    let layout: Layout = format.layout().ok_or(Problem::Format(format))?;
    if layout.is_packed() || (layout.bits.len() > 1 && layout.bits[0] < 32) {
        return Err(Problem::AtomicOnPackedFormat(format));
    }
    let view = if bits == 64 { VK_FORMAT_R64_UINT } else { VK_FORMAT_R32_UINT };
    if layout.bytes() * 8 != bits || !device.atomic_image_formats.contains(&view) {
        return Err(Problem::AtomicFormat { format, bits });
    }
    Ok(view)
}
