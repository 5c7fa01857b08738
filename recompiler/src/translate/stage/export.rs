//! Exports, which become stores to output variables, and the discarding of pixels.

use spirv::{BuiltIn, Capability, Decoration, ExecutionMode, GlslStd450Op as Glsl, Op as S, StorageClass};

use super::entry::is_live;
use crate::decode::{Export, ExportTarget, Instruction};
use crate::ir::{Space, Type, TypeKind, Value, Variable};
use crate::request::{ColorExport, Stage, VertexStage};
use crate::translate::Translator;
use crate::translate::memory::{half_in, implies, integer_in, require};
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Output {
    Location(u8),
    BuiltIn(BuiltIn),
}

pub(in crate::translate) fn export(t: &mut Translator, instruction: &Instruction, export: Export) -> Result<()> {
    let stage = &t.request.shader.entry.stage;
    let source = Source { instruction, export };
    match (stage, export.target) {
        (Stage::Pixel(pixel), ExportTarget::Color(target)) => {
            let form = pixel.colors.get(usize::from(target)).copied().unwrap_or_default();
            source.vector(t, Output::Location(target), form)?;
        }
        (_, ExportTarget::Depth | ExportTarget::Position(_)) if export.compressed => {
            return Err(Error::unsupported("a compressed export of depth or position"));
        }
        (Stage::Pixel(_), ExportTarget::Depth) => source.depth(t)?,
        (Stage::Vertex(_), ExportTarget::Parameter(_)) if export.compressed => {
            return Err(Error::unsupported("attributes that are packed as f16"));
        }
        (Stage::Vertex(_), ExportTarget::Parameter(parameter)) => {
            source.vector(t, Output::Location(parameter), ColorExport::Float)?;
        }
        (Stage::Vertex(_), ExportTarget::Position(0)) => {
            source.vector(t, Output::BuiltIn(BuiltIn::Position), ColorExport::Float)?;
        }
        (Stage::Vertex(vertex), ExportTarget::Position(number)) => source.more_position(t, *vertex, number)?,
        (Stage::Pixel(_) | Stage::Vertex(_), ExportTarget::Null) => {}
        (_, ExportTarget::Primitive) => return Err(Error::unsupported("the NGG primitive stage")),
        (_, target) => {
            return Err(Error::invalid(format_args!("a {} shader cannot export to {target:?}", stage.name())));
        }
    }
    if export.valid_mask && matches!(stage, Stage::Pixel(_)) {
        // A module that can discard loses early depth tests, so the common case must fold away.
        let (live, exec) = (is_live(&mut t.b), t.exec());
        let kept = if implies(&t.b, live, exec) { Value::TRUE } else { exec };
        let dropped = t.b.not(kept);
        let discarded = t.b.and(live, dropped);
        t.set_discarded(discarded);
    }
    Ok(())
}

/// Ends the shader.
pub(in crate::translate) fn leave(t: &mut Translator) {
    if matches!(t.request.shader.entry.stage, Stage::Pixel(_)) {
        let discarded = t.discarded();
        t.b.write(S::Kill, Space::Lane, Type::VOID, discarded, &[]);
    }
}

fn variable(t: &mut Translator, output: Output, pointee: Type) -> Value {
    *t.memory.stage.outputs.entry(output).or_insert_with(|| {
        let decoration = match output {
            Output::Location(location) => (Decoration::Location, Some(location.into())),
            Output::BuiltIn(built_in) => (Decoration::BuiltIn, Some(built_in as u32)),
        };
        t.b.variable(Variable { class: StorageClass::Output, pointee, decorations: vec![decoration] })
    })
}

fn store(t: &mut Translator, output: Output, value: Value) {
    let (pointer, exec) = (variable(t, output, t.b.ty(value)), t.exec());
    t.b.write(S::Store, Space::Lane, Type::VOID, exec, &[pointer, value]);
}

/// Stores one element of a built-in array.
fn store_element(t: &mut Translator, built_in: BuiltIn, length: u8, index: u8, value: Value) {
    let element = t.b.ty(value);
    let array = t.b.interface.intern(TypeKind::Array { element, length: Some(length.into()), stride: None });
    let args = [variable(t, Output::BuiltIn(built_in), array), t.b.u32(index.into())];
    let (ty, exec) = (t.b.interface.pointer(StorageClass::Output, element), t.exec());
    let pointer = t.b.pure(S::AccessChain, ty, &args);
    t.b.write(S::Store, Space::Lane, Type::VOID, exec, &[pointer, value]);
}

struct Source<'a> {
    instruction: &'a Instruction,
    export: Export,
}

impl Source<'_> {
    fn word(&self, t: &mut Translator, index: u8, ty: Type) -> Option<Value> {
        (self.export.enabled >> index & 1 == 1).then(|| t.read(self.instruction.src[usize::from(index)], ty))
    }

    fn half(&self, t: &mut Translator, index: u8, form: ColorExport) -> Option<Value> {
        let (pair, half) = (index / 2, u32::from(index % 2));
        let word = (self.export.enabled >> (2 * pair) & 3 != 0)
            .then(|| t.read(self.instruction.src[usize::from(pair)], Type::U32))?;
        let b = &mut t.b;
        let unpack = match form {
            ColorExport::Float => return Some(half_in(b, word, half)),
            ColorExport::Uint | ColorExport::Sint => {
                return Some(integer_in(b, word, 16 * half, 16, form == ColorExport::Sint));
            }
            ColorExport::Unorm16 => Glsl::UnpackUnorm2x16,
            ColorExport::Snorm16 => Glsl::UnpackSnorm2x16,
        };
        let both = b.pure(unpack, Type::F32X2, &[word]);
        Some(b.extract(both, half))
    }

    fn vector(&self, t: &mut Translator, output: Output, form: ColorExport) -> Result<()> {
        if !self.export.compressed && matches!(form, ColorExport::Unorm16 | ColorExport::Snorm16) {
            return Err(Error::invalid("the entry state says that this export is compressed, and it is not"));
        }
        let held = if matches!(form, ColorExport::Uint | ColorExport::Sint) { Type::U32 } else { Type::F32 };
        let components = [0, 1, 2, 3].map(|index| {
            let component = if self.export.compressed { self.half(t, index, form) } else { self.word(t, index, held) };
            let component = component.unwrap_or_else(|| t.b.constant(held, 0));
            t.b.bitcast(component, if form == ColorExport::Sint { Type::I32 } else { held })
        });
        let value = t.b.vector(&components);
        store(t, output, value);
        Ok(())
    }

    fn depth(&self, t: &mut Translator) -> Result<()> {
        if let Some(depth) = self.word(t, 0, Type::F32) {
            t.b.interface.mode(ExecutionMode::DepthReplacing, None);
            store(t, Output::BuiltIn(BuiltIn::FragDepth), depth);
        }
        if let Some(stencil) = self.word(t, 1, Type::U32) {
            require(t, Capability::StencilExportEXT, "exporting a stencil value")?;
            t.b.interface.extension("SPV_EXT_shader_stencil_export");
            t.b.interface.mode(ExecutionMode::StencilRefReplacingEXT, None);
            store(t, Output::BuiltIn(BuiltIn::FragStencilRefEXT), stencil);
        }
        if let Some(samples) = self.word(t, 2, Type::U32) {
            store_element(t, BuiltIn::SampleMask, 1, 0, samples);
        }
        Ok(())
    }

    /// The position exports after the first are numbered without gaps.
    fn more_position(&self, t: &mut Translator, vertex: VertexStage, number: u8) -> Result<()> {
        let Some(group) = (number - 1).checked_sub((vertex.point_size || vertex.layer || vertex.viewport).into())
        else {
            return self.size_and_layer(t, vertex);
        };
        let (clips, culls) = (vertex.clip_distances, vertex.cull_distances);
        if 4 * group >= clips + culls {
            return Err(Error::invalid(format_args!(
                "the entry state does not say what position export {number} holds"
            )));
        }
        for distance in 4 * group..(4 * group + 4).min(clips + culls) {
            let Some(value) = self.word(t, distance % 4, Type::F32) else { continue };
            if distance < clips {
                require(t, Capability::ClipDistance, "a clip distance")?;
                store_element(t, BuiltIn::ClipDistance, clips, distance, value);
            } else {
                require(t, Capability::CullDistance, "a cull distance")?;
                store_element(t, BuiltIn::CullDistance, culls, distance - clips, value);
            }
        }
        Ok(())
    }

    fn size_and_layer(&self, t: &mut Translator, vertex: VertexStage) -> Result<()> {
        if let Some(size) = self.word(t, 0, Type::F32).filter(|_| vertex.point_size) {
            store(t, Output::BuiltIn(BuiltIn::PointSize), size);
        }
        let Some(both) = self.word(t, 2, Type::U32) else { return Ok(()) };
        let outputs = [
            (vertex.layer, Capability::ShaderLayer, BuiltIn::Layer, 0),
            (vertex.viewport, Capability::ShaderViewportIndex, BuiltIn::ViewportIndex, 16),
        ];
        for (_, capability, built_in, first) in outputs.into_iter().filter(|&(present, ..)| present) {
            require(t, capability, "exporting a layer or a viewport")?;
            let value = t.b.field(both, first, 16);
            store(t, Output::BuiltIn(built_in), value);
        }
        Ok(())
    }
}
