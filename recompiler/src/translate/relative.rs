//! Moves whose registers are indexed by M0.

use spirv::Op as S;

use super::Translator;
use crate::decode::{Instruction, Opcode as O, Operand};
use crate::ir::{Type, Value};

/// The longest array that compilers index in registers. One may end past every register that the code names.
const LONGEST_ARRAY: u32 = 32;

/// Whether the source and the destination are indexed.
fn indexed(opcode: O) -> Option<[bool; 2]> {
    match opcode {
        O::SMovrelsB32 | O::SMovrelsB64 | O::VMovrelsB32 => Some([true, false]),
        O::SMovreldB32 | O::SMovreldB64 | O::VMovreldB32 => Some([false, true]),
        O::SMovrelsd2B32 | O::VMovrelsdB32 | O::VMovrelsd2B32 => Some([true, true]),
        _ => None,
    }
}

/// One past the last vector register that `instructions` write by name, if any of them indexes registers.
pub fn vector_registers(instructions: &[Instruction], lanes: u32) -> u32 {
    let end = |instruction: &Instruction| match instruction.dst {
        Operand::Vgpr(first) => u32::from(first) + instruction.dst_registers(lanes),
        _ => 0,
    };
    let is_needed = instructions.iter().any(|instruction| indexed(instruction.opcode).is_some());
    if is_needed { instructions.iter().map(end).max().unwrap_or(0) } else { 0 }
}

impl Translator<'_> {
    /// How many registers an index can reach, from `base` up.
    fn reach(&self, base: Operand) -> u32 {
        match base {
            Operand::Vgpr(first) => self.vector_registers.saturating_sub(first.into()).max(LONGEST_ARRAY),
            _ => 106,
        }
    }

    /// How many registers `instruction` may write, if its destination is indexed.
    pub(super) fn relative_reach(&self, instruction: &Instruction) -> Option<u32> {
        indexed(instruction.opcode).filter(|&[_, dst]| dst).map(|_| self.reach(instruction.dst) + 1)
    }

    /// Each register that `base + index` may be, and whether it is.
    fn candidates(&mut self, base: Operand, index: Value) -> Vec<(Operand, Value)> {
        let reach = self.reach(base);
        let candidate = |step| {
            let (register, number) = (base.after(step)?, self.b.u32(step));
            Some((register, self.b.ieq(index, number)))
        };
        (0..reach).map_while(candidate).filter(|&(_, is_it)| is_it != Value::FALSE).collect()
    }

    /// Translates `instruction` if it is one of this file's, and says whether it was.
    pub(super) fn relative_instruction(&mut self, instruction: &Instruction) -> bool {
        let Some(is_indexed) = indexed(instruction.opcode) else { return false };
        let m0 = self.read(Operand::M0, Type::U32);
        let indices = match instruction.opcode {
            O::SMovrelsd2B32 | O::VMovrelsd2B32 => [self.b.field(m0, 0, 10), self.b.field(m0, 16, 10)],
            _ => [m0; 2],
        };
        let ty = if instruction.opcode.info().dst.bits() == 64 { Type::U32X2 } else { Type::U32 };
        let mut value = self.source(instruction, 0, ty);
        if is_indexed[0] {
            for (register, is_it) in self.candidates(instruction.src[0], indices[0]) {
                let held = self.read(register, ty);
                value = self.b.select(is_it, held, value);
            }
        }
        if !is_indexed[1] {
            self.write(instruction.dst, value);
            return true;
        }
        let words = if ty == Type::U32 { vec![value] } else { self.b.split(value).to_vec() };
        for (step, word) in (0..).zip(words) {
            let index = self.b.with(S::IAdd, indices[1], step);
            for (register, is_it) in self.candidates(instruction.dst, index) {
                let held = self.read(register, Type::U32);
                let new = self.b.select(is_it, word, held);
                self.write(register, new);
            }
        }
        true
    }
}
