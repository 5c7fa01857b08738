//! Fills the registers that the hardware fills.

use spirv::{BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, Op as S, StorageClass};

use crate::decode::Operand;
use crate::ir::{Builder, Place, Type, TypeKind, Value, Variable};
use crate::request::{SamplePoint, ScalarInput, Stage, VectorInput};
use crate::resources::DataWord;
use crate::translate::Translator;
use crate::translate::memory::{data_word, require};
use crate::{Error, Result};

pub(in crate::translate) fn enter(t: &mut Translator) -> Result<()> {
    let entry = &t.request.shader.entry;
    match &entry.stage {
        Stage::Compute(compute) => {
            t.b.interface.workgroup_size = compute.workgroup_size;
            let (wanted, limit) = (compute.lds_bytes, t.request.target.max_shared_bytes);
            if wanted > limit {
                return Err(Error::over_limit(format_args!("{wanted} bytes of LDS, where the target has {limit}")));
            }
        }
        Stage::Pixel(pixel) => {
            t.b.interface.model = ExecutionModel::Fragment;
            t.b.interface.mode(ExecutionMode::OriginUpperLeft, None);
            if pixel.early_tests {
                t.b.interface.mode(ExecutionMode::EarlyFragmentTests, None);
            }
            let live = is_live(&mut t.b);
            t.set_mask(Operand::ExecLo, live);
        }
        _ => t.b.interface.model = ExecutionModel::Vertex,
    }
    for register in 0..entry.user_sgprs {
        let value = data_word(t, DataWord::UserData(register));
        t.write(Operand::Sgpr(register), value);
    }
    for (&input, register) in entry.system_sgprs.iter().zip(entry.user_sgprs..) {
        let value = scalar_input(&mut t.b, input);
        t.write(Operand::Sgpr(register), value);
    }
    for (&input, register) in entry.vgprs.iter().zip(0..=u8::MAX) {
        if let Some(value) = vector_input(t, input)? {
            t.write_all_lanes(Operand::Vgpr(register), value);
        }
    }
    Ok(())
}

/// Whether the lane is a pixel, and not a helper that only serves derivatives.
pub(super) fn is_live(b: &mut Builder) -> Value {
    let helper = b.built_in(BuiltIn::HelperInvocation, Type::BOOL);
    b.not(helper)
}

fn scalar_input(b: &mut Builder, input: ScalarInput) -> Value {
    match input {
        ScalarInput::GroupId(axis) => {
            let id = b.built_in(BuiltIn::WorkgroupId, Type::U32X3);
            b.extract(id, axis.into())
        }
        ScalarInput::GroupInfo => {
            let (wave, waves) = (b.place(Place::Wave), b.interface.threads().div_ceil(b.interface.wave_size));
            let twice = b.with(S::IMul, wave, 1 << 6 | 1 << 20);
            b.with(S::BitwiseOr, twice, waves)
        }
        ScalarInput::Unused | ScalarInput::ScratchOffset | ScalarInput::PrimitiveMask => b.u32(0),
    }
}

fn position(b: &mut Builder, axis: u32) -> Value {
    let position = b.built_in(BuiltIn::FragCoord, Type::F32X4);
    b.extract(position, axis)
}

fn front_or_back(b: &mut Builder, values: [Value; 2]) -> Value {
    let front = b.built_in(BuiltIn::FrontFacing, Type::BOOL);
    b.select(front, values[0], values[1])
}

fn vector_input(t: &mut Translator, input: VectorInput) -> Result<Option<Value>> {
    if input == VectorInput::Ancillary {
        require(t, Capability::SampleRateShading, "the sample's index")?;
        require(t, Capability::Geometry, "the render target's layer")?;
    }
    if matches!(input, VectorInput::J(barycentric) if barycentric.at == SamplePoint::Sample) {
        require(t, Capability::SampleRateShading, "shading each sample")?;
    }
    let b = &mut t.b;
    Ok(Some(match input {
        VectorInput::Unused => return Ok(None),
        VectorInput::LocalId(axis) => b.place(Place::Axis(axis)),
        VectorInput::VertexId => b.built_in(BuiltIn::VertexIndex, Type::U32),
        VectorInput::InstanceId => b.built_in(BuiltIn::InstanceIndex, Type::U32),
        VectorInput::I(_) | VectorInput::J(_) => {
            t.memory.stage.barycentrics.push((b.interface.variables.len() as u32, input));
            let variable =
                b.variable(Variable { class: StorageClass::Input, pointee: Type::F32, decorations: Vec::new() });
            b.pure(S::Load, Type::F32, &[variable])
        }
        // Vulkan gives the reciprocal.
        VectorInput::Position(3) => {
            let args = [b.f32(1.0), position(b, 3)];
            b.pure(S::FDiv, Type::F32, &args)
        }
        VectorInput::Position(axis) => position(b, axis.into()),
        VectorInput::FixedPosition => {
            let [x, y] = [0, 1].map(|axis| position(b, axis)).map(|float| b.pure(S::ConvertFToU, Type::U32, &[float]));
            let y = b.with(S::ShiftLeftLogical, y, 16);
            b.or(x, y)
        }
        VectorInput::FrontFace => {
            let values = [b.u32(1), b.u32(0)];
            front_or_back(b, values)
        }
        VectorInput::FrontFaceSign => {
            let values = [b.f32(1.0), b.f32(-1.0)];
            front_or_back(b, values)
        }
        VectorInput::Ancillary => {
            let [sample, layer] = [(BuiltIn::SampleId, 8), (BuiltIn::Layer, 16)].map(|(built_in, first)| {
                let value = b.built_in(built_in, Type::U32);
                b.with(S::ShiftLeftLogical, value, first)
            });
            b.or(sample, layer)
        }
        VectorInput::SampleCoverage => {
            let ty = b.interface.intern(TypeKind::Array { element: Type::U32, length: Some(1), stride: None });
            let decorations = vec![(Decoration::BuiltIn, Some(BuiltIn::SampleMask as u32)), (Decoration::Flat, None)];
            let variable = b.variable(Variable { class: StorageClass::Input, pointee: ty, decorations });
            let masks = b.pure(S::Load, ty, &[variable]);
            b.extract(masks, 0)
        }
    }))
}
