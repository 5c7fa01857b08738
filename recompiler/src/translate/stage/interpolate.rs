//! Attributes. The guest interpolates in two steps from barycentric coordinates; the host gives the result at once.

use spirv::{BuiltIn, Capability, Decoration, GlslStd450Op as Glsl, Op as S, StorageClass};

use crate::decode::{self, Instruction, Opcode, OutputScale};
use crate::ir::{Op, Type, Value, Variable};
use crate::request::{Attribute, Barycentric, SamplePoint, Stage, VectorInput};
use crate::translate::Translator;
use crate::translate::memory::{active_value, require};
use crate::{Error, Result};

/// How an attribute is interpolated, unless it is flat.
pub(super) type Mode = Option<Barycentric>;

/// The number of `P0`, the provoking vertex's value, in `v_interp_mov_f32`.
const PROVOKING_VERTEX: u8 = 2;

pub(in crate::translate) fn interpolate(
    t: &mut Translator,
    instruction: &Instruction,
    field: decode::Attribute,
) -> Result<()> {
    let Stage::Pixel(pixel) = &t.request.shader.entry.stage else {
        return Err(Error::invalid("an interpolation outside a pixel shader"));
    };
    let attribute =
        pixel.attributes.get(usize::from(field.index)).copied().unwrap_or(Attribute::Parameter(field.index));
    let modifiers = instruction.modifiers;
    if modifiers.abs | modifiers.neg != 0 || modifiers.clamp || modifiers.omod != OutputScale::None {
        return Err(Error::unsupported("modifiers on an interpolation"));
    }
    let mode = match instruction.opcode {
        Opcode::VInterpMovF32 if field.parameter == PROVOKING_VERTEX => None,
        Opcode::VInterpMovF32 => {
            return Err(Error::unsupported("reading the differences between an attribute's vertices"));
        }
        Opcode::VInterpP1F32 | Opcode::VInterpP2F32 => Some(barycentric_of(t, instruction)?),
        _ => return Err(Error::unsupported("attributes that are packed as f16")),
    };
    // The first step's result only serves the second, which does not need it, so both give the whole value.
    let value = match attribute {
        Attribute::Constant(ones) => t.b.f32(ones[usize::from(field.channel)].into()),
        Attribute::Flat(parameter) => component(t, parameter, None, field.channel)?,
        Attribute::Parameter(parameter) => component(t, parameter, mode, field.channel)?,
    };
    t.write(instruction.dst, value);
    Ok(())
}

fn barycentric_of(t: &mut Translator, instruction: &Instruction) -> Result<Barycentric> {
    let (mut value, exec) = (t.read_any(instruction.src[0]), t.exec());
    for _ in 0..64 {
        let b = &t.b;
        value = active_value(b, exec, value);
        value = match (b.op(value), b.args(value)) {
            // What other lanes wrote, in another branch, is not what these lanes see.
            (Op::SELECT, &[_, _, old]) => old,
            (Op::Param | Op::Exit, &[first, ..]) => first,
            (Op::Phi, &[first, second]) => first.min(second),
            (op, &[first]) if matches!(op.core(), Some(S::Bitcast | S::Load)) => first,
            (Op::Variable(variable), _) => {
                let input = t.memory.stage.barycentrics.iter().find(|&&(index, _)| index == variable);
                match (instruction.opcode, input) {
                    (Opcode::VInterpP1F32, Some(&(_, VectorInput::I(barycentric))))
                    | (Opcode::VInterpP2F32, Some(&(_, VectorInput::J(barycentric)))) => {
                        return Ok(barycentric);
                    }
                    _ => break,
                }
            }
            _ => break,
        };
    }
    Err(Error::unsupported("an interpolation at coordinates other than the entry state's"))
}

fn component(t: &mut Translator, parameter: u8, mode: Mode, channel: u8) -> Result<Value> {
    let b = &mut t.b;
    let (variable, declared) = *t.memory.stage.inputs.entry(parameter).or_insert_with(|| {
        let point = match mode.map(|barycentric| barycentric.at) {
            None => Some(Decoration::Flat),
            Some(SamplePoint::Center) => None,
            Some(SamplePoint::Centroid) => Some(Decoration::Centroid),
            Some(SamplePoint::Sample) => Some(Decoration::Sample),
        };
        let linear = mode.filter(|barycentric| !barycentric.perspective).map(|_| Decoration::NoPerspective);
        let manner = point.into_iter().chain(linear).map(|decoration| (decoration, None));
        let decorations = manner.chain([(Decoration::Location, Some(parameter.into()))]).collect();
        (b.variable(Variable { class: StorageClass::Input, pointee: Type::F32X4, decorations }), mode)
    });
    let whole = match (mode, declared) {
        _ if mode == declared => b.pure(S::Load, Type::F32X4, &[variable]),
        (Some(mode), Some(declared)) if mode.perspective == declared.perspective => elsewhere(t, variable, mode.at)?,
        _ => return Err(Error::unsupported("one attribute is read as more than one of flat, linear and perspective")),
    };
    Ok(t.b.extract(whole, channel.into()))
}

/// An input at another point than it was declared with.
fn elsewhere(t: &mut Translator, variable: Value, at: SamplePoint) -> Result<Value> {
    require(t, Capability::InterpolationFunction, "reading one attribute at two points of a pixel")?;
    let b = &mut t.b;
    let (op, point) = match at {
        SamplePoint::Centroid => return Ok(b.pure(Glsl::InterpolateAtCentroid, Type::F32X4, &[variable])),
        SamplePoint::Sample => (Glsl::InterpolateAtSample, b.built_in(BuiltIn::SampleId, Type::U32)),
        SamplePoint::Center => {
            let zero = b.f32(0.0);
            (Glsl::InterpolateAtOffset, b.vector(&[zero; 2]))
        }
    };
    Ok(b.pure(op, Type::F32X4, &[variable, point]))
}
