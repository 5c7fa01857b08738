//! The scalar ALU's encodings.

use super::Wire;
use crate::decode::{Encoding, Extra, Flags, Instruction, Operand, Type};

impl<const WRITE: bool> Wire<WRITE> {
    #[inline]
    pub(super) fn scalar_alu(&mut self, instruction: &mut Instruction) {
        let info = instruction.opcode.info();
        if info.dst != Type::None {
            self.sgpr(16, 7, &mut instruction.dst);
        } else {
            self.ignore(16, 7);
        }
        if info.src[0] != Type::None {
            self.source(0, 8, &mut instruction.src[0]);
        } else {
            self.ignore(0, 8);
        }
        if info.src[1] != Type::None {
            self.source(8, 8, &mut instruction.src[1]);
        }
    }

    #[inline]
    pub(super) fn scalar_immediate(&mut self, instruction: &mut Instruction) {
        let opcode = instruction.opcode;
        let info = opcode.info();
        if opcode.has(Flags::IMMEDIATE) {
            instruction.extra = Extra::Immediate(self.bits(0, 16, instruction.immediate().into()) as u16);
        }
        if info.encoding == Encoding::Sopp {
            return;
        }
        let has_two_sources = info.src[1] != Type::None;
        if !opcode.has(Flags::IMMEDIATE) {
            let source = &mut instruction.src[usize::from(has_two_sources)];
            let bits = self.bits(0, 16, source.constant(Type::B32).unwrap_or(0) as u32);
            *source = Operand::Literal(if info.src[0] == Type::I32 { bits as i16 as u32 } else { bits });
        }
        if info.dst != Type::None {
            self.sgpr(16, 7, &mut instruction.dst);
            if has_two_sources {
                instruction.src[0] = instruction.dst;
            }
        } else if opcode.has(Flags::CONSTANT0) {
            self.literal(&mut instruction.src[0]);
            self.ignore(16, 7);
        } else if info.src[0] != Type::None {
            self.sgpr(16, 7, &mut instruction.src[0]);
        } else {
            self.ignore(16, 7);
        }
    }
}
