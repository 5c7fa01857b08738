//! Image loads, stores, atomics and queries, and the choice of an image from a table.

use smallvec::SmallVec;
use spirv::{Capability, ImageOperands, Op as S, StorageClass};

use super::atomic::Update;
use super::convert::{self, Packing};
use super::data::data_word;
use super::image_address::ImageAddress;
use super::image_type::{describe, number_of};
use super::location::{Cell, or_zero, zero};
use super::state::Purpose;
use super::{Values, register, sample};
use crate::decode::{Atomic, Flags, Image, Instruction, Opcode, Operand};
use crate::ir::{self, Builder, Code, Op, Space, Type, TypeKind, Value};
use crate::request::ImageShape;
use crate::resources::{Bound, DataWord, ImageAccess, Number, indexes_images};
use crate::translate::Translator;
use crate::{Error, Result};

/// The image, or table of images, that an instruction uses.
pub(super) struct Images {
    pub kind: ir::ImageType,
    pub shape: ImageShape,
    ty: Type,
    variable: Value,
    /// The index into a table.
    pick: Option<Value>,
    /// Whether the device can index the table.
    indexed: bool,
    robust: bool,
}

/// One image of those.
#[derive(Clone, Copy)]
pub(super) struct Chosen {
    pointer: Value,
    pub image: Value,
    non_uniform: bool,
}

/// A step on the way from a variable to an image operand, which must be marked if it depends on an index.
fn step(b: &mut Builder, non_uniform: bool, op: S, ty: Type, args: &[Value]) -> Value {
    b.add(if non_uniform { Op::NonUniform(Code::Core(op)) } else { Op::Pure(Code::Core(op)) }, ty, args)
}

impl Chosen {
    pub fn with_sampler(self, b: &mut Builder, sampler: Value) -> Value {
        let ty = b.ty(self.image);
        let ty = b.interface.intern(TypeKind::SampledImage(ty));
        step(b, self.non_uniform, S::SampledImage, ty, &[self.image, sampler])
    }

    /// The size of a level along each axis, with the layers last.
    pub fn size(self, b: &mut Builder, count: usize, level: Option<Value>) -> Value {
        b.interface.require(Capability::ImageQuery);
        let ty = b.interface.vector(Type::U32, count as u32);
        match level {
            Some(level) => b.pure(S::ImageQuerySizeLod, ty, &[self.image, level]),
            None => b.pure(S::ImageQuerySize, ty, &[self.image]),
        }
    }
}

impl Images {
    pub fn texel_type(&self, b: &mut Builder) -> Type {
        b.interface.vector(self.kind.sampled_type, 4)
    }

    /// Runs `access` on the image that each lane picks. An index past the table's end gives zero, as a `result`.
    pub fn with(&self, b: &mut Builder, result: Type, access: impl Fn(&mut Builder, Chosen) -> Value) -> Value {
        let at = |b: &mut Builder, index: Option<Value>, non_uniform| {
            let ty = b.interface.pointer(StorageClass::UniformConstant, self.ty);
            let pointer =
                index.map_or(self.variable, |index| step(b, non_uniform, S::AccessChain, ty, &[self.variable, index]));
            let image = step(b, non_uniform, S::Load, self.ty, &[pointer]);
            access(b, Chosen { pointer, image, non_uniform })
        };
        let Some(pick) = self.pick else { return at(b, None, false) };
        let mut value = zero(b, result);
        if self.indexed {
            let count = b.u32(self.shape.count);
            let inside = b.ult(pick, count);
            return b.branch(inside, |b| at(b, Some(pick), true), |_| value);
        }
        for index in 0..self.shape.count {
            let index = b.u32(index);
            let picked = b.ieq(pick, index);
            value = b.branch(picked, |b| at(b, Some(index), false), |_| value);
        }
        value
    }
}

fn pick_variable(t: &mut Translator, load: u32) -> Value {
    t.memory.variable(&mut t.b, Purpose::Pick(load), StorageClass::Private, |_| (Type::U32, Vec::new()))
}

/// Remembers the index, if this scalar load picks from an image table.
pub(super) fn note_pick(t: &mut Translator, load: &Instruction, offset: Value) {
    let Some(&pick) = t.memory.tracking.picks.get(&load.offset) else { return };
    let distance = t.b.with(S::ISub, offset, pick.first);
    let args = [pick_variable(t, load.offset), t.b.with(S::UDiv, distance, pick.stride)];
    t.b.write(S::Store, Space::Lane, Type::VOID, Value::TRUE, &args);
}

pub(super) fn translate(t: &mut Translator, instruction: &Instruction, image: &Image) -> Result<()> {
    let opcode = instruction.opcode;
    if image.tfe || image.lwe {
        return Err(Error::unsupported("the fault status of a sparse resource"));
    }
    if opcode.has(Flags::PACKED) || matches!(opcode, Opcode::ImageMsaaLoad | Opcode::ImageGather4h) {
        return Err(Error::unsupported("this opcode has no translation"));
    }
    if image.dmask == 0 {
        return Err(Error::unsupported("an image access with no component"));
    }
    let access = *t
        .memory
        .tracking
        .accesses
        .get(&instruction.offset)
        .ok_or_else(|| Error::internal("an image was not tracked"))?;
    let used = t.memory.tracking.plan.images[usize::from(access.resource)];
    let Some(shape) = t.memory.shapes.images[usize::from(access.resource)] else {
        let zero = t.b.u32(0);
        write_result(t, instruction, image, [zero; 4], Number::Uint);
        return Ok(());
    };
    if used.access == ImageAccess::Query {
        return query(t, instruction, image, access.resource, shape);
    }
    let kind = describe(t, opcode, used.view_type, used.access, shape)?;
    let ty = t.b.interface.intern(TypeKind::Image(kind));
    let (bound, decorations) = if kind.storage {
        (Bound::StorageImage(access.resource), t.memory.mutable())
    } else {
        (Bound::SampledImage(access.resource), Vec::new())
    };
    let variable =
        t.memory.variable(&mut t.b, Purpose::Bound(bound, Type::VOID), StorageClass::UniformConstant, |interface| {
            let table = TypeKind::Array { element: ty, length: Some(shape.count), stride: None };
            (if access.picked_at.is_some() { interface.intern(table) } else { ty }, decorations)
        });
    let pick = access.picked_at.map(|load| {
        let variable = pick_variable(t, load);
        t.b.read(S::Load, Space::Lane, Type::U32, Value::TRUE, &[variable])
    });
    let indexed = pick.is_some() && indexes_images(&t.request.target, kind.storage);
    if indexed {
        t.b.interface.require(Capability::ShaderNonUniform);
        t.b.interface.require(if kind.storage {
            Capability::StorageImageArrayNonUniformIndexing
        } else {
            Capability::SampledImageArrayNonUniformIndexing
        });
    }
    let images = Images { kind, shape, ty, variable, pick, indexed, robust: t.request.target.robust_images };
    let address = ImageAddress::read(t, opcode, image);
    if opcode.info().src[3].bits() != 0 {
        return sample::translate(t, instruction, image, &images, address, access.sampler);
    }
    let texel = Texel::new(&mut t.b, &images, address)?;
    match opcode.info().atomic {
        Some(atomic) => update(t, instruction, &images, &texel, atomic)?,
        None if opcode.has(Flags::STORE) => store(t, instruction, image, &images, &texel),
        None => load(t, instruction, image, &images, &texel),
    }
    Ok(())
}

const fn packing(image: &Image) -> Packing {
    if image.d16 { Packing::Halves } else { Packing::Words }
}

/// Writes the components that the instruction asks for.
pub(super) fn write_result(
    t: &mut Translator,
    instruction: &Instruction,
    image: &Image,
    all: [Value; 4],
    number: Number,
) {
    let wanted = |&index: &usize| instruction.opcode.has(Flags::GATHER) || image.dmask >> index & 1 == 1;
    let components: Values = (0..4).filter(wanted).map(|index| all[index]).collect();
    if instruction.dst != Operand::None {
        let returned = match instruction.opcode.info().atomic {
            Some(Atomic::CompareSwap | Atomic::FloatCompareSwap) => components.len() / 2,
            _ => components.len(),
        };
        convert::write_components(t, instruction.dst, &components[..returned], packing(image), number);
    }
}

/// The components of a texel, as registers hold them.
pub(super) fn components(b: &mut Builder, texel: Value) -> [Value; 4] {
    let is_signed = b.interface.vector(Type::I32, 4) == b.ty(texel);
    let texel = if is_signed { b.bitcast(texel, Type::U32X4) } else { texel };
    [0, 1, 2, 3].map(|index| b.extract(texel, index))
}

/// `image_get_resinfo` is answered from the descriptor, so the image is not bound and may have any shape.
fn query(t: &mut Translator, instruction: &Instruction, image: &Image, resource: u16, shape: ImageShape) -> Result<()> {
    let level = t.read(Operand::Vgpr(image.addresses[0]), Type::U32);
    let level = t.b.field(level, 0, if image.a16 { 16 } else { 32 });
    let mut sizes = [level; 4];
    for (axis, size) in (0..).zip(&mut sizes) {
        *size = data_word(t, DataWord::ImageSize(resource, axis));
    }
    let b = &mut t.b;
    if b.bits(level) != Some(0) {
        let (exists, one, shift) = (b.ult(level, sizes[3]), b.u32(1), b.field(level, 0, 4));
        for (axis, size) in (0..).zip(&mut sizes[..3]) {
            if axis < shape.axes {
                let halved = b.shr(*size, shift);
                *size = b.pure(spirv::GlslStd450Op::UMax, Type::U32, &[halved, one]);
            }
            *size = or_zero(b, exists, *size);
        }
    }
    write_result(t, instruction, image, sizes, Number::Uint);
    Ok(())
}

/// A texel's integer address.
struct Texel {
    coordinates: Values,
    /// The level of a sampled image, or the sample of a multisampled one.
    operand: Option<(ImageOperands, Value)>,
}

impl Texel {
    fn new(b: &mut Builder, images: &Images, address: ImageAddress) -> Result<Self> {
        let ImageAddress { mut coordinates, level, .. } = address;
        let level = level.unwrap_or_else(|| b.u32(0));
        let has_levels = !images.kind.storage && !images.kind.multisampled;
        if !has_levels && b.bits(level) != Some(0) {
            return Err(Error::unsupported("a level other than the view's first in an image that is written"));
        }
        let sample = if images.kind.multisampled { coordinates.pop() } else { None };
        let operand =
            sample.map(|sample| (ImageOperands::SAMPLE, sample)).or(has_levels.then_some((ImageOperands::LOD, level)));
        Ok(Self { coordinates, operand })
    }

    /// The image, the coordinates, the `data` to write, and the image operands.
    fn args(&self, b: &mut Builder, chosen: Chosen, data: Option<Value>) -> SmallVec<[Value; 6]> {
        let place = [chosen.image, b.vector(&self.coordinates)];
        let operands = self.operand.map(|(kind, value)| [b.literal(kind.bits()), value]);
        place.into_iter().chain(data).chain(operands.into_iter().flatten()).collect()
    }

    fn in_range(&self, b: &mut Builder, images: &Images, chosen: Chosen) -> Value {
        if images.robust {
            return Value::TRUE;
        }
        let (mut inside, mut level) = (Value::TRUE, None);
        if let Some((kind, value)) = self.operand {
            let query = if kind == ImageOperands::LOD { S::ImageQueryLevels } else { S::ImageQuerySamples };
            let count = b.pure(query, Type::U32, &[chosen.image]);
            inside = b.ult(value, count);
            level = (kind == ImageOperands::LOD).then(|| or_zero(b, inside, value));
        }
        let size = chosen.size(b, self.coordinates.len(), level);
        for (axis, &coordinate) in (0..).zip(&self.coordinates) {
            let end = b.extract(size, axis);
            let before_end = b.ult(coordinate, end);
            inside = b.and(inside, before_end);
        }
        inside
    }
}

fn load(t: &mut Translator, instruction: &Instruction, image: &Image, images: &Images, texel: &Texel) {
    let (exec, ty, number) = (t.exec(), images.texel_type(&mut t.b), number_of(images.shape));
    let value = images.with(&mut t.b, ty, |b, chosen| {
        let (args, inside) = (texel.args(b, chosen, None), texel.in_range(b, images, chosen));
        if images.robust && !images.kind.storage {
            return b.pure(S::ImageFetch, ty, &args);
        }
        let predicate = b.and(exec, inside);
        let value =
            b.read(if images.kind.storage { S::ImageRead } else { S::ImageFetch }, Space::Device, ty, predicate, &args);
        or_zero(b, inside, value)
    });
    let all = components(&mut t.b, value);
    let registers = convert::swizzled(&mut t.b, &all, images.shape.swizzle, number);
    write_result(t, instruction, image, registers, number);
}

fn store(t: &mut Translator, instruction: &Instruction, image: &Image, images: &Images, texel: &Texel) {
    let (exec, number) = (t.exec(), number_of(images.shape));
    let mut data =
        convert::read_components(t, instruction.src[1], image.dmask.count_ones(), packing(image), number).into_iter();
    let registers = [0, 1, 2, 3].map(|index| if image.dmask >> index & 1 == 1 { data.next() } else { None });
    let b = &mut t.b;
    let components =
        convert::unswizzled(b, registers, images.shape.swizzle).map(|value| b.bitcast(value, images.kind.sampled_type));
    let value = b.vector(&components);
    images.with(b, Type::U32, |b, chosen| {
        let (args, inside) = (texel.args(b, chosen, Some(value)), texel.in_range(b, images, chosen));
        let predicate = b.and(exec, inside);
        b.write(S::ImageWrite, Space::Device, Type::VOID, predicate, &args);
        b.u32(0)
    });
}

fn update(t: &mut Translator, instruction: &Instruction, images: &Images, texel: &Texel, atomic: Atomic) -> Result<()> {
    let (element, active) = (images.kind.sampled_type, t.exec());
    let words = if element == Type::U64 { 2 } else { 1 };
    let data = instruction.src[1];
    let is_swap = matches!(atomic, Atomic::CompareSwap | Atomic::FloatCompareSwap);
    if !matches!(instruction.extra, crate::decode::Extra::Image(image) if !image.d16 && u32::from(image.dmask) == (1 << (words << u32::from(is_swap))) - 1)
    {
        return Err(Error::invalid("the component mask does not fit the atomic"));
    }
    let update = Update::read(t, atomic, 32 * words, [data, register(data, words)])?;
    let old = images.with(&mut t.b, element, |b, chosen| {
        let sample = texel.operand.map_or_else(|| b.u32(0), |(_, sample)| sample);
        let (args, ty) =
            ([chosen.pointer, b.vector(&texel.coordinates), sample], b.interface.pointer(StorageClass::Image, element));
        let pointer = step(b, chosen.non_uniform, S::ImageTexelPointer, ty, &args);
        let in_range = texel.in_range(b, images, chosen);
        update.apply(
            b,
            &Cell { pointer, element, space: Space::Device, active, in_range, operands: None, constant: false },
        )
    });
    if instruction.dst != Operand::None {
        t.write(instruction.dst, old);
    }
    Ok(())
}
