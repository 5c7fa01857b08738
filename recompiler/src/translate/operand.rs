//! Reads and writes operands. A fault is noted, and ends the translation after the instruction.

use super::Translator;
use super::state::{FIRST_VGPR, Slot, slot_of};
use crate::Error;
use crate::decode::{self, Extra, Instruction, Operand};
use crate::ir::{LaneOp, Op, Type, Value};

impl Translator<'_> {
    /// Source `index` of `instruction`, after DPP, as a 32- or 64-bit type.
    pub fn source(&mut self, instruction: &Instruction, index: usize, ty: Type) -> Value {
        match (self.permuted, instruction.extra) {
            (Some(permuted), Extra::Dpp(_)) if index == 0 => self.b.bitcast(permuted.source, ty),
            _ => self.read(instruction.src[index], ty),
        }
    }

    /// Source `index` of `instruction`, after DPP, in whichever 32-bit type it has.
    pub fn source_any(&mut self, instruction: &Instruction, index: usize) -> Value {
        match self.permuted {
            Some(permuted) if index == 0 => permuted.source,
            _ => self.read_any(instruction.src[index]),
        }
    }

    /// An operand as a 32- or 64-bit type. A vector register's value is right only in the active lanes.
    pub fn read(&mut self, operand: Operand, ty: Type) -> Value {
        self.read_typed(operand, ty, Self::get_active)
    }

    /// An operand in whichever 32-bit type it has.
    pub fn read_any(&mut self, operand: Operand) -> Value {
        self.read_word(operand, Self::get_active)
    }

    /// Like [`Translator::read`], but right in every lane.
    pub fn read_all_lanes(&mut self, operand: Operand, ty: Type) -> Value {
        self.read_typed(operand, ty, Self::get)
    }

    fn read_typed(&mut self, operand: Operand, ty: Type, get: fn(&mut Self, Slot) -> Value) -> Value {
        let width = match ty {
            Type::F64 => decode::Type::F64,
            _ if ty.is_64_bit() => decode::Type::B64,
            _ => decode::Type::B32,
        };
        match operand.constant(width) {
            Some(bits) if ty.is_scalar() => self.b.constant(ty, bits),
            Some(bits) if ty.is_64_bit() => {
                let words = [self.b.u32(bits as u32), self.b.u32((bits >> 32) as u32)];
                self.b.join(words, ty)
            }
            _ if ty.is_64_bit() => {
                let high = operand.after(1).unwrap_or(Operand::Null);
                let words = [operand, high].map(|half| self.read_word(half, get));
                self.b.join(words, ty)
            }
            _ => {
                let word = self.read_word(operand, get);
                self.b.bitcast(word, ty)
            }
        }
    }

    fn read_word(&mut self, operand: Operand, get: fn(&mut Self, Slot) -> Value) -> Value {
        if let Some(slot) = slot_of(operand) {
            let value = if slot < FIRST_VGPR { self.get(slot) } else { get(self, slot) };
            // Code writes half of a fresh register and keeps the rest, which must not spoil the whole.
            return if self.b.op(value) == Op::Undefined { self.b.u32(0) } else { value };
        }
        let bit = match operand {
            Operand::Scc => self.scc(),
            Operand::Vccz => self.is_empty(Operand::VccLo),
            Operand::Execz => self.is_empty(Operand::ExecLo),
            _ => {
                let bits = operand.constant(decode::Type::B32).unwrap_or_else(|| {
                    self.fail(Error::unsupported(format!("the operand {operand:?} cannot be read")));
                    0
                });
                return self.b.constant(Type::U32, bits);
            }
        };
        let [one, zero] = [1, 0].map(|number| self.b.u32(number));
        self.b.select(bit, one, zero)
    }

    /// Writes a value of 32 or 64 bits. A vector register changes only in the active lanes.
    pub fn write(&mut self, operand: Operand, value: Value) {
        let when = match operand {
            Operand::Vgpr(_) => self.writing_lanes(),
            _ => Value::TRUE,
        };
        self.write_where(operand, when, value);
    }

    /// Writes a value of 32 or 64 bits, whatever EXEC is.
    pub fn write_all_lanes(&mut self, operand: Operand, value: Value) {
        self.write_where(operand, Value::TRUE, value);
    }

    fn writing_lanes(&mut self) -> Value {
        self.permuted.map_or_else(|| self.exec(), |permuted| permuted.writes)
    }

    fn write_where(&mut self, operand: Operand, when: Value, value: Value) {
        let ty = self.b.ty(value);
        if ty.is_64_bit() {
            for (index, word) in (0..).zip(self.b.split(value)) {
                self.write_where(operand.after(index).unwrap_or_default(), when, word);
            }
        } else if let Some(slot) = slot_of(operand) {
            let is_float_vector = ty == Type::F32 && slot >= FIRST_VGPR;
            let value = if is_float_vector { value } else { self.b.bitcast(value, Type::U32) };
            let first_shared = self.request.shader.entry.first_shared_vgpr.filter(|_| self.lanes() == 64);
            let is_shared = first_shared.is_some_and(|first| slot >= FIRST_VGPR + usize::from(first));
            let [when, value] = if is_shared { self.share_between_halves(when, value) } else { [when, value] };
            self.set_where(slot, when, value);
        } else if operand != Operand::Null {
            self.fail(Error::invalid("the destination is not a register"));
        }
    }

    /// An operand's words, for as wide a mask as the wave has. In wave32 both are the same.
    pub(super) fn read_mask_words(&mut self, operand: Operand) -> [Value; 2] {
        if self.lanes() == 32 { [self.read(operand, Type::U32); 2] } else { self.read_words(operand) }
    }

    /// The two words of a 64-bit scalar operand.
    pub(super) fn read_words(&mut self, operand: Operand) -> [Value; 2] {
        match operand.constant(decode::Type::B64) {
            Some(bits) => [self.b.u32(bits as u32), self.b.u32((bits >> 32) as u32)],
            None => [operand, operand.after(1).unwrap_or(Operand::Null)].map(|half| self.read(half, Type::U32)),
        }
    }

    /// The lane's bit of a mask.
    pub fn read_mask(&mut self, operand: Operand) -> Value {
        if operand == Operand::ExecLo {
            return self.exec();
        }
        let words = self.read_mask_words(operand);
        self.bit_of(words)
    }

    /// Whether a mask has no bit set.
    pub(super) fn is_empty(&mut self, operand: Operand) -> Value {
        let bit = self.read_mask(operand);
        let any = self.b.lanes(LaneOp::Any, &[bit]);
        self.b.not(any)
    }

    /// Writes the mask that a vector instruction makes: inactive lanes give 0.
    pub fn write_mask(&mut self, operand: Operand, bit: Value) {
        let active = self.writing_lanes();
        let bit = self.b.and(active, bit);
        self.set_mask(operand, bit);
    }

    /// Writes every lane's bit of a mask.
    pub fn set_mask(&mut self, operand: Operand, bit: Value) {
        for half in 0..self.lanes() / 32 {
            let word = self.b.lanes(LaneOp::Ballot(half as u8), &[bit]);
            self.write_all_lanes(operand.after(half).unwrap_or_default(), word);
        }
    }
}
