//! The address registers of an image instruction.

use super::convert::half_in;
use super::{Values, active_value};
use crate::decode::{Flags, Image, Opcode, Operand};
use crate::ir::{Type, Value};
use crate::translate::Translator;

/// Floats if the instruction has a sampler, else integers.
pub(super) struct ImageAddress {
    /// Six signed bits in each byte.
    pub offsets: Option<Value>,
    pub bias: Option<Value>,
    pub reference: Option<Value>,
    /// Along the screen's x, and y.
    pub gradients: Option<[Values; 2]>,
    /// With the layer, face or sample.
    pub coordinates: Values,
    /// The level, or the least level.
    pub level: Option<Value>,
}

struct Reader<'a> {
    registers: std::slice::Iter<'a, u8>,
    /// Whether the neighbours in the quad need them, active or not.
    whole_quads: bool,
}

impl Reader<'_> {
    fn word(&mut self, t: &mut Translator, ty: Type, all_lanes: bool) -> Value {
        let register = self.registers.next().map_or(Operand::Null, |&number| Operand::Vgpr(number));
        if all_lanes {
            return t.read_all_lanes(register, ty);
        }
        let (value, exec) = (t.read(register, ty), t.exec());
        active_value(&t.b, exec, value)
    }

    fn components(&mut self, t: &mut Translator, count: u32, ty: Type, halves: bool) -> Values {
        let mut word = Value::FALSE;
        let component = |index: u32| {
            if !halves {
                return self.word(t, ty, self.whole_quads);
            }
            if index.is_multiple_of(2) {
                word = self.word(t, Type::U32, self.whole_quads);
            }
            if ty == Type::F32 { half_in(&mut t.b, word, index % 2) } else { t.b.field(word, index % 2 * 16, 16) }
        };
        (0..count).map(component).collect()
    }
}

/// Whether the level of detail comes from the neighbours' coordinates.
pub(super) fn has_implicit_level(opcode: Opcode) -> bool {
    opcode.info().src[3].bits() != 0 && !opcode.has(Flags::LOD | Flags::LOD_ZERO | Flags::GRADIENTS)
}

impl ImageAddress {
    pub fn read(t: &mut Translator, opcode: Opcode, image: &Image) -> Self {
        let mut reader = Reader { registers: image.addresses.iter(), whole_quads: false };
        let offsets = opcode.has(Flags::TEXEL_OFFSET).then(|| reader.word(t, Type::U32, false));
        let bias = opcode.has(Flags::BIAS).then(|| reader.components(t, 1, Type::F32, image.a16)[0]);
        let reference = opcode.has(Flags::DEPTH_COMPARE).then(|| reader.word(t, Type::F32, false));
        let gradient = |_| reader.components(t, image.dim.gradient_components(), Type::F32, opcode.has(Flags::G16));
        let gradients = opcode.has(Flags::GRADIENTS).then(|| [0, 1].map(gradient));
        reader.whole_quads = has_implicit_level(opcode);
        let has_level = opcode.has(Flags::LOD | Flags::LOD_CLAMP);
        let ty = if opcode.info().src[3].bits() == 0 { Type::U32 } else { Type::F32 };
        let mut coordinates = reader.components(t, image.dim.coordinates() + u32::from(has_level), ty, image.a16);
        let level = if has_level { coordinates.pop() } else { None };
        Self { offsets, bias, reference, gradients, coordinates, level }
    }
}
