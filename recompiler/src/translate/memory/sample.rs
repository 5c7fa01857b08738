//! Image instructions that go through a sampler.

use smallvec::SmallVec;
use spirv::{Capability, ExecutionModel, ImageOperands, Op as S, StorageClass};

use super::convert::integer_in;
use super::image::{Chosen, Images, components, write_result};
use super::image_address::{ImageAddress, has_implicit_level};
use super::image_type::number_of;
use super::state::Purpose;
use super::{Values, cube, require};
use crate::decode::{Dim, Flags, Image, Instruction, Opcode};
use crate::ir::{Builder, Type, TypeKind, Value};
use crate::resources::{Bound, Number};
use crate::translate::Translator;
use crate::{Error, Result};

/// How texel offsets are applied.
enum Offsets {
    None,
    Operand(ImageOperands, Value),
    /// Added to the coordinates, which is exact in the first level.
    Added(Values),
}

struct Sample<'a> {
    op: S,
    result: Type,
    images: &'a Images,
    sampler: Value,
    address: ImageAddress,
    /// How many coordinates lie within a layer.
    axes: usize,
    unnormalized: bool,
    offsets: Offsets,
    /// The depth reference, or the component to gather.
    extra: Option<Value>,
    level: Option<(ImageOperands, Value)>,
    least_level: Option<Value>,
}

pub(super) fn translate(
    t: &mut Translator,
    instruction: &Instruction,
    image: &Image,
    images: &Images,
    mut address: ImageAddress,
    sampler: u16,
) -> Result<()> {
    let opcode = instruction.opcode;
    let (gathers, compares, implicit) =
        (opcode.has(Flags::GATHER), opcode.has(Flags::DEPTH_COMPARE), has_implicit_level(opcode));
    let least_level = address.level.take_if(|_| opcode.has(Flags::LOD_CLAMP));
    let first_level = opcode.has(Flags::LOD_ZERO) || address.level.is_some_and(|level| t.b.bits(level) == Some(0));
    let shape = t.memory.shapes.samplers[usize::from(sampler)];
    let shape = shape.ok_or_else(|| Error::invalid("the request has an image's shape, but not its sampler's"))?;
    check(t, opcode, image, images, first_level)?;
    if least_level.is_some() {
        require(t, Capability::MinLod, "a least level of detail")?;
    }
    let axes = image.dim.gradient_components() as usize;
    let offsets = offsets(t, address.offsets, image.dim, gathers, first_level)?;
    let op = match (compares, implicit) {
        _ if opcode == Opcode::ImageGetLod => {
            t.b.interface.require(Capability::ImageQuery);
            S::ImageQueryLod
        }
        (false, _) if gathers => S::ImageGather,
        (true, _) if gathers => S::ImageDrefGather,
        (false, true) => S::ImageSampleImplicitLod,
        (false, false) => S::ImageSampleExplicitLod,
        (true, true) => S::ImageSampleDrefImplicitLod,
        (true, false) => S::ImageSampleDrefExplicitLod,
    };
    let b = &mut t.b;
    let sampler_type = b.interface.intern(TypeKind::Sampler);
    let purpose = Purpose::Bound(Bound::Sampler(sampler), Type::VOID);
    let variable = t.memory.variable(b, purpose, StorageClass::UniformConstant, |_| (sampler_type, Vec::new()));
    let (result, number) = match op {
        S::ImageQueryLod => (Type::F32X2, Number::Float),
        _ if compares && !gathers => (Type::F32, Number::Float),
        _ => (images.texel_type(b), number_of(images.shape)),
    };
    let level = if first_level { Some(b.f32(0.0)) } else { address.level };
    let sample = Sample {
        op,
        result,
        images,
        sampler: b.pure(S::Load, sampler_type, &[variable]),
        axes,
        unnormalized: (image.unorm || shape.unnormalized) && image.dim != Dim::Cube,
        offsets,
        extra: address.reference.or_else(|| gathers.then(|| b.u32(image.dmask.trailing_zeros()))),
        level: level
            .filter(|_| !gathers)
            .map(|level| (ImageOperands::LOD, level))
            .or(address.bias.map(|bias| (ImageOperands::BIAS, bias))),
        least_level,
        address,
    };
    let value = images.with(b, result, |b, chosen| {
        let args = sample.args(b, chosen);
        if implicit { b.quad(op, sample.result, &args) } else { b.pure(op, sample.result, &args) }
    });
    let all = match result {
        Type::F32X2 => [b.extract(value, 0), b.extract(value, 1), b.f32(0.0), b.f32(0.0)],
        _ => components(b, value),
    };
    write_result(t, instruction, image, all, number);
    Ok(())
}

fn check(t: &Translator, opcode: Opcode, image: &Image, images: &Images, first_level: bool) -> Result<()> {
    let flat = matches!(image.dim, Dim::D2 | Dim::D2Array | Dim::Cube);
    Err(match () {
        () if images.kind.multisampled => Error::invalid("an MSAA image cannot be sampled"),
        () if opcode.has(Flags::GATHER) && image.dmask.count_ones() != 1 => {
            Error::invalid("a gather takes one component")
        }
        () if opcode.has(Flags::GATHER) && !flat => Error::unsupported("a gather from a 1D or 3D image"),
        () if opcode.has(Flags::GATHER) && !first_level => {
            Error::unsupported("a gather from a level other than the first")
        }
        () if opcode.has(Flags::DEPTH_COMPARE) && (image.dim == Dim::D3 || images.kind.sampled_type != Type::F32) => {
            Error::unsupported("a comparison with a 3D image, or with one of integers")
        }
        () if has_implicit_level(opcode) && t.b.interface.model != ExecutionModel::Fragment => {
            Error::unsupported("a level of detail from neighbouring lanes outside a pixel shader")
        }
        () => return Ok(()),
    })
}

fn offsets(t: &mut Translator, packed: Option<Value>, dim: Dim, gathers: bool, first_level: bool) -> Result<Offsets> {
    let Some(packed) = packed.filter(|&packed| t.b.bits(packed) != Some(0)) else { return Ok(Offsets::None) };
    let b = &mut t.b;
    let each: Values = (0..dim.gradient_components()).map(|axis| integer_in(b, packed, 8 * axis, 6, true)).collect();
    // Every device takes constants in this range.
    let is_small = |&offset: &Value| b.bits(offset).is_some_and(|bits| (-8..8).contains(&(bits as i32)));
    let kind = match () {
        () if dim == Dim::Cube => return Err(Error::unsupported("a texel offset in a cube")),
        () if each.iter().all(is_small) => ImageOperands::CONST_OFFSET,
        () if gathers => ImageOperands::OFFSET,
        () if first_level => return Ok(Offsets::Added(each)),
        () => {
            return Err(Error::unsupported(
                "a texel offset that is large or not constant, at a level other than the first",
            ));
        }
    };
    let signed: Values = each.iter().map(|&offset| b.bitcast(offset, Type::I32)).collect();
    let vector = b.vector(&signed);
    if kind == ImageOperands::OFFSET {
        require(t, Capability::ImageGatherExtended, "a gather's offset that is large or not constant")?;
    }
    Ok(Offsets::Operand(kind, vector))
}

impl Sample<'_> {
    /// Divides the first `values`, which count texels, by the image's size.
    fn normalize(&self, b: &mut Builder, chosen: Chosen, values: &mut [Value]) {
        let level = b.u32(0);
        let size = chosen.size(b, self.axes + usize::from(self.images.kind.arrayed), Some(level));
        for (axis, value) in (0..).zip(&mut values[..self.axes]) {
            let texels = b.extract(size, axis);
            let texels = b.pure(S::ConvertUToF, Type::F32, &[texels]);
            *value = b.pure(S::FDiv, Type::F32, &[*value, texels]);
        }
    }

    fn coordinates(&self, b: &mut Builder, chosen: Chosen) -> Value {
        let mut coordinates = self.address.coordinates.clone();
        if self.unnormalized {
            self.normalize(b, chosen, &mut coordinates);
        }
        if let Offsets::Added(offsets) = &self.offsets {
            let mut offsets: Values =
                offsets.iter().map(|&offset| b.pure(S::ConvertSToF, Type::F32, &[offset])).collect();
            self.normalize(b, chosen, &mut offsets);
            for (coordinate, offset) in coordinates.iter_mut().zip(offsets) {
                *coordinate = b.pure(S::FAdd, Type::F32, &[*coordinate, offset]);
            }
        }
        let kind = self.images.kind;
        if kind.dim == spirv::Dim::DimCube {
            coordinates = cube::direction(b, &coordinates, kind.arrayed);
        }
        if self.op == S::ImageQueryLod && kind.arrayed {
            coordinates.pop();
        }
        b.vector(&coordinates)
    }

    fn gradient(&self, b: &mut Builder, chosen: Chosen, mut gradient: Values) -> Value {
        if self.unnormalized {
            self.normalize(b, chosen, &mut gradient);
        }
        if self.images.kind.dim == spirv::Dim::DimCube {
            gradient = cube::gradient(b, &gradient, self.address.coordinates[2]);
        }
        b.vector(&gradient)
    }

    fn args(&self, b: &mut Builder, chosen: Chosen) -> SmallVec<[Value; 8]> {
        let coordinates = self.coordinates(b, chosen);
        // Operands follow the order of their bits.
        let mut operands: SmallVec<[(ImageOperands, Value); 4]> = self.level.into_iter().collect();
        for gradient in self.address.gradients.clone().into_iter().flatten() {
            operands.push((ImageOperands::GRAD, self.gradient(b, chosen, gradient)));
        }
        if let Offsets::Operand(kind, offsets) = self.offsets {
            operands.push((kind, offsets));
        }
        operands.extend(self.least_level.map(|level| (ImageOperands::MIN_LOD, level)));
        let mask =
            operands.iter().map(|(kind, _)| kind.bits()).reduce(|all, kind| all | kind).map(|mask| b.literal(mask));
        let head = [chosen.with_sampler(b, self.sampler), coordinates].into_iter().chain(self.extra).chain(mask);
        head.chain(operands.into_iter().map(|(_, value)| value)).collect()
    }
}
