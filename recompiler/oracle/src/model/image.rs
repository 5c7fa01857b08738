//! Images and texel buffers: reading, writing, sizes, and sampling at a stated level.

use rdna_recompiler::resources::{Filter, Wrap};
use spirv::{Dim, ImageOperands, Op};

use super::arithmetic::Operand;
use super::memory::{Accessor, Memory, Pointer};
use super::{Chance, Result, cube, lacks};
use crate::gpu::ImageShape;
use crate::reflect::{ImageType, Instruction, Module, Scalar, Type};
use crate::scene::Content;

/// Devices place a sample to within this part of a texel.
const SUBTEXEL: f64 = 1.0 / 256.0;

/// One instruction's use of an image.
pub struct Access<'a, 'm, 'p> {
    memory: &'a mut Memory<'m>,
    by: Accessor<'p>,
    chance: &'a mut Chance,
    item: usize,
    image: ImageType,
    shape: ImageShape,
}

/// A handle is a pointer to its item. The offset is one more than the item of a separate sampler.
pub fn evaluate(
    (module, it, value): (&Module, &Instruction, &Operand),
    memory: &mut Memory,
    by: Accessor,
    chance: &mut Chance,
    out: &mut Vec<u64>,
) -> Result<()> {
    let arg = |index: usize| value(it.args[index]);
    let handle = Pointer::from_bits(arg(0)[0]);
    let ty = if it.op == Op::ImageTexelPointer { module.pointee(it.args[0]) } else { module.type_of(it.args[0]) };
    let (&Type::Image(image) | &Type::SampledImage(image)) = module.ty(ty) else { return lacks(it.op) };
    let item = &memory.scene.items[handle.space];
    let sampler = memory.scene.items[handle.offset.checked_sub(1).unwrap_or(handle.space)].sampler;
    let shape = match item.content {
        Content::Image(shape) => shape,
        _ => ImageShape::flat(ash::vk::Format::UNDEFINED, item.fields.records as u32, 1),
    };
    let mut access = Access { memory, by, chance, item: handle.space, image, shape };
    let (axes, result) = (access.axes(), module.scalar(it.ty));
    let integers = |values: &[u64]| [0, 1, 2].map(|axis| values.get(axis).map_or(0, |&it| Scalar::U32.signed(it)));

    let compares = matches!(it.op, Op::ImageSampleDrefExplicitLod | Op::ImageDrefGather);
    let flags_at =
        2 + usize::from(compares || matches!(it.op, Op::ImageWrite | Op::ImageGather | Op::ImageTexelPointer));
    let flags = ImageOperands::from_bits_retain(it.args.get(flags_at).copied().unwrap_or(0));
    if flags.intersects(ImageOperands::GRAD | ImageOperands::CONST_OFFSETS | ImageOperands::MIN_LOD) {
        return lacks(flags);
    }
    let has_level = flags.contains(ImageOperands::LOD);
    let level = if has_level { arg(flags_at + 1)[0] } else { 0 };
    let moved = flags.intersects(ImageOperands::CONST_OFFSET | ImageOperands::OFFSET);
    let offset = if moved { integers(arg(flags_at + 1 + usize::from(has_level))) } else { [0; 3] };
    let texel = || [0, 1, 2].map(|axis| integers(arg(1))[axis] + offset[axis]);
    match it.op {
        Op::Image => out.push(Pointer::to(handle.space, 0).bits()),
        Op::SampledImage => out.push(Pointer::to(handle.space, Pointer::from_bits(arg(1)[0]).space + 1).bits()),
        Op::ImageQueryLevels => out.push(shape.levels.into()),
        Op::ImageQuerySize | Op::ImageQuerySizeLod => {
            let level = if it.op == Op::ImageQuerySize { 0 } else { arg(1)[0] };
            let layers = shape.layers / if image.dim == Dim::DimCube { 6 } else { 1 };
            let sizes =
                shape.level_extent(level.min(31) as u32).into_iter().take(axes).chain(image.arrayed.then_some(layers));
            out.extend(sizes.map(|size| {
                if level < shape.levels.into() { size.into() } else { access.chance.undefined(result, 0) }
            }));
        }
        Op::ImageTexelPointer => {
            out.push(Pointer::to(handle.space, access.record(texel(), 0).unwrap_or(item.bytes.len())).bits());
        }
        Op::ImageWrite => access.write(texel(), arg(2))?,
        Op::ImageRead | Op::ImageFetch => {
            out.extend(
                access.read(texel(), level)?.map(|it| result.nearest(it)).iter().take(module.scalar_count(it.ty)),
            );
        }
        Op::ImageSampleExplicitLod | Op::ImageSampleDrefExplicitLod | Op::ImageGather | Op::ImageDrefGather => {
            let Some(sampler) = sampler.map(|sampler| sampler.descriptor) else { return lacks(it.op) };
            let place: Vec<_> = arg(1).iter().map(|&it| Scalar::F32.float(it)).collect();
            let mut color = [0.0; 4];
            // A scene's samplers all compare by "less or equal".
            let compared = |texel: [f64; 4]| {
                if compares { [f64::from(Scalar::F32.float(arg(2)[0]) <= texel[0]); 4] } else { texel }
            };
            if matches!(it.op, Op::ImageGather | Op::ImageDrefGather) {
                let corners = access.corners(&place, 0, offset, sampler.wrap, true)?;
                color = [2, 3, 1, 0].map(|corner| compared(corners[corner].1)[arg(2)[0] as usize & 3]);
            } else {
                let blends = sampler.mag_filter == Filter::Linear;
                let level = Scalar::F32.float(level).clamp(0.0, f64::from(shape.levels - 1));
                let (lower, upper) = access.between(if blends { level } else { (level + 0.5).ceil() - 1.0 });
                for (level, share) in [(lower, 1.0 - upper), (lower + 1, upper)].into_iter().filter(|it| it.1 > 0.0) {
                    for (weight, texel) in access.corners(
                        &place,
                        level.clamp(0, i64::from(shape.levels) - 1) as u32,
                        offset,
                        sampler.wrap,
                        blends,
                    )? {
                        color = [0, 1, 2, 3].map(|channel| color[channel] + share * weight * compared(texel)[channel]);
                    }
                }
            }
            out.extend(color.map(|it| result.nearest(it)).iter().take(module.scalar_count(it.ty)));
        }
        _ => return lacks((it.op, image.dim)),
    }
    Ok(())
}

impl Access<'_, '_, '_> {
    fn axes(&self) -> usize {
        match self.image.dim {
            Dim::Dim1D | Dim::DimBuffer => 1,
            Dim::Dim3D => 3,
            _ => 2,
        }
    }

    /// The offset of a texel, whose layer follows its coordinates.
    fn record(&self, texel: [i64; 3], level: u64) -> Option<usize> {
        let level = u32::try_from(level).ok().filter(|&level| level < self.shape.levels)?;
        let mut sizes = self.shape.level_extent(level);
        if let Some(layers) = sizes.get_mut(self.axes()) {
            *layers = self.shape.layers;
        }
        let within = |index, (at, size): (&i64, u32)| {
            (0..size.into()).contains(at).then(|| index * size as usize + *at as usize)
        };
        let index = texel.iter().zip(sizes).rev().try_fold(0, within)?;
        let start = if level == 0 { 0 } else { self.shape.level_offset(level).ok()? };
        Some(start + index * self.memory.scene.items[self.item].fields.stride)
    }

    fn read(&mut self, texel: [i64; 3], level: u64) -> Result<[f64; 4]> {
        let (mut color, record) = ([0.0, 0.0, 0.0, 1.0], self.record(texel, level));
        for (channel, field) in color.iter_mut().zip(&self.memory.scene.items[self.item].fields.record) {
            let read = |at| {
                self.memory.access(&mut self.by, (self.item, field.after(at).bit), field.scalar, None, self.chance)
            };
            *channel = field.scalar.float(record.map_or(Ok(0), read)?);
            if field.scalar.is_real() {
                *channel = self.chance.rounded(Scalar::F32, *channel);
            }
        }
        Ok(color)
    }

    fn write(&mut self, texel: [i64; 3], color: &[u64]) -> Result<()> {
        let Some(at) = self.record(texel, 0) else { return Ok(()) };
        for (&channel, field) in color.iter().zip(&self.memory.scene.items[self.item].fields.record) {
            let number = self.image.texel.float(channel);
            let mut bits = field.scalar.nearest(number);
            if !field.scalar.is_real() && field.scalar.float(bits) != number {
                bits = self.chance.undefined(field.scalar, bits);
            }
            self.memory.access(
                &mut self.by,
                (self.item, field.after(at).bit),
                field.scalar,
                Some(bits),
                self.chance,
            )?;
        }
        Ok(())
    }

    /// The whole number below a position, and how far past it that is.
    fn between(&mut self, position: f64) -> (i64, f64) {
        let position = position + if (position / SUBTEXEL).fract() == 0.0 { 0.0 } else { self.chance.error(SUBTEXEL) };
        (position.floor().clamp(-1e9, 1e9) as i64, position - position.floor())
    }

    /// The texels around a place and their weights, with x changing fastest.
    fn corners(
        &mut self,
        place: &[f64],
        level: u32,
        offset: [i64; 3],
        wrap: [Wrap; 3],
        blends: bool,
    ) -> Result<Vec<(f64, [f64; 4])>> {
        let (axes, sizes) = (self.axes(), self.shape.level_extent(level).map(i64::from));
        let (face, on_face) =
            (self.image.dim == Dim::DimCube).then(|| cube::face_of([0, 1, 2].map(|axis| place[axis]))).unzip();
        let position = on_face.as_ref().map_or(place, |it| it);
        let cells: Vec<_> = (0..axes)
            .map(|axis| self.between(position[axis] * sizes[axis] as f64 - if blends { 0.5 } else { 0.0 }))
            .collect();
        let corner = |corner: i64| {
            let (mut weight, mut texel) = (1.0, [0; 3]);
            for (axis, &(cell, past)) in cells.iter().enumerate() {
                let at = cell + offset[axis] + (corner >> axis & 1);
                texel[axis] = match (face, wrap[axis]) {
                    (Some(_), _) if blends => at,
                    (None, Wrap::Repeat) => at.rem_euclid(sizes[axis]),
                    _ => at.clamp(0, sizes[axis] - 1),
                };
                if blends {
                    weight *= if corner >> axis & 1 == 0 { 1.0 - past } else { past };
                }
            }
            let layer = |at: f64, count: u32| (at.round_ties_even() as i64).clamp(0, i64::from(count) - 1);
            if let Some(face) = face {
                let first = if self.image.arrayed { 6 * layer(place[3], self.shape.layers / 6) } else { 0 };
                let (texels, mut mean) = (cube::texels(face, [texel[0], texel[1]], sizes[0]), [0.0; 4]);
                for &[x, y, face] in &texels {
                    let color = self.read([x, y, first + face], level.into())?;
                    mean = [0, 1, 2, 3].map(|channel| mean[channel] + color[channel] / texels.len() as f64);
                }
                return Ok((weight, mean));
            }
            if self.image.arrayed {
                texel[axes] = layer(place[axes], self.shape.layers);
            }
            Ok((weight, self.read(texel, level.into())?))
        };
        (0..if blends { 1 << axes } else { 1 }).map(corner).collect()
    }
}
