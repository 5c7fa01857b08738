//! What an instruction does to the facts. One that is not listed makes all that it may write unknown.

use super::Tracker;
use super::facts::{Fact, Facts};
use super::state::Registers;
use crate::decode::{Encoding, Flags, Instruction, Opcode as O, Operand, Predicate, Type};
use crate::resources::plan::Node;
use crate::resources::plan::Operation::{
    self, Add, And, Equal, Less, LessSigned, Multiply, MultiplyHigh, Or, ShiftLeft, ShiftRight, ShiftRightSigned,
    Subtract, Xor,
};

/// A 64-bit value, or a 32-bit one and a zero.
type Pair = [Fact; 2];

const ZERO: Fact = Fact::Word(Facts::ZERO);

impl Tracker {
    pub(super) fn step(&mut self, registers: &mut Registers, instruction: &Instruction) {
        match instruction.opcode.encoding() {
            Encoding::Sop1 | Encoding::Sop2 | Encoding::Sopk | Encoding::Sopc => self.scalar(registers, instruction),
            Encoding::Smem if instruction.opcode.has(Flags::LOAD) => self.scalar_load(registers, instruction),
            Encoding::Vopc => self.vector_compare(registers, instruction),
            _ => self.other(registers, instruction),
        }
    }

    pub(super) fn read(&mut self, registers: &Registers, operand: Operand, ty: Type) -> Pair {
        let wide = ty.registers(self.lanes) == 2;
        [0, 1].map(|word| match operand.constant(ty) {
            _ if operand == Operand::None || (word == 1 && !wide) => ZERO,
            Some(bits) => self.facts.constant((bits >> (32 * word)) as u32),
            None => registers.get(operand, word),
        })
    }

    fn sources(&mut self, registers: &Registers, instruction: &Instruction) -> [Pair; 2] {
        [0, 1].map(|index| self.read(registers, instruction.src[index], instruction.opcode.info().src[index]))
    }

    /// A word that is 0 if `mask` has no lane.
    pub(super) fn any_lane(&mut self, registers: &Registers, mask: Operand) -> Fact {
        let [low, high] = self.read(registers, mask, Type::Mask);
        self.facts.apply(Or, low, high)
    }

    fn nonzero(&mut self, [low, high]: Pair) -> Fact {
        match self.facts.apply(Or, low, high) {
            word @ Fact::Word(_) => self.facts.apply(Less, ZERO, word),
            other => Fact::zero_with(other.possible()),
        }
    }

    fn scalar(&mut self, registers: &mut Registers, instruction: &Instruction) {
        let (opcode, info) = (instruction.opcode, instruction.opcode.info());
        let [a, b] = self.sources(registers, instruction);
        let scc = registers.get(Operand::Scc, 0);
        let exec = self.read(registers, Operand::ExecLo, info.dst);
        let words = info.dst.registers(self.lanes);
        let old = self.read(registers, instruction.dst, info.dst);
        let mut new_exec = None;
        let (result, scc) = match opcode {
            _ if let Some(predicate) = info.predicate => (old, self.compare(predicate, info.src[0], a[0], b[0])),
            O::SMovB32 | O::SMovB64 | O::SMovkI32 => (a, scc),
            O::SCmovB32 | O::SCmovB64 | O::SCmovkI32 => {
                ([0, 1].map(|word| self.facts.select(scc, a[word], old[word])), scc)
            }
            O::SCselectB32 | O::SCselectB64 => ([0, 1].map(|word| self.facts.select(scc, a[word], b[word])), scc),
            O::SGetpcB64 => (self.address_of(instruction.end()), scc),
            O::SAndSaveexecB32 | O::SAndSaveexecB64 => {
                let narrowed = [0, 1].map(|word| self.facts.apply(And, exec[word], a[word]));
                new_exec = Some(narrowed);
                (exec, self.nonzero(narrowed))
            }
            _ if let Some(result) = self.bitwise(opcode, a, b) => (result, self.nonzero(result)),
            _ if let Some((result, scc)) = self.arithmetic(opcode, a[0], b[0], old[0], scc) => ([result, ZERO], scc),
            _ => {
                if matches!(
                    opcode,
                    O::SMovreldB32 | O::SMovreldB64 | O::SMovrelsd2B32 | O::SSubvectorLoopBegin | O::SSubvectorLoopEnd
                ) {
                    registers.forget_sgprs();
                } else if info.name.contains("exec") {
                    new_exec = Some([Fact::Unknown; 2]);
                }
                ([Fact::Unknown; 2], Fact::Unknown)
            }
        };
        for word in 0..words.min(2) {
            if let Some(exec) = new_exec {
                registers.set(Operand::ExecLo, word, exec[word as usize]);
            }
            let clash = new_exec.is_some() && matches!(instruction.dst, Operand::ExecLo | Operand::ExecHi);
            registers.set(instruction.dst, word, if clash { Fact::Unknown } else { result[word as usize] });
        }
        registers.set(Operand::Scc, 0, scc);
    }

    fn address_of(&mut self, offset: u32) -> Pair {
        let [low, high] = [0, 1].map(|half| Fact::Word(self.facts.node(Node::ShaderAddress(half))));
        let sum = self.facts.with(Add, low, offset);
        let carry = self.facts.apply(Less, sum, low);
        [sum, self.facts.apply(Add, high, carry)]
    }

    /// The operations whose SCC says whether the result is not zero.
    fn bitwise(&mut self, opcode: O, a: Pair, b: Pair) -> Option<Pair> {
        let facts = &mut self.facts;
        let mut each = |operation: Operation, b: Pair| [0, 1].map(|word| facts.apply(operation, a[word], b[word]));
        Some(match opcode {
            O::SAndB32 | O::SAndB64 => each(And, b),
            O::SOrB32 | O::SOrB64 => each(Or, b),
            O::SXorB32 | O::SXorB64 => each(Xor, b),
            O::SLshlB32 => each(ShiftLeft, b),
            O::SLshrB32 => each(ShiftRight, b),
            O::SAshrI32 => each(ShiftRightSigned, b),
            O::SNotB32 => [self.not(a[0]), ZERO],
            O::SAndn2B32 | O::SAndn2B64 => [0, 1].map(|word| {
                let kept = self.not(b[word]);
                self.facts.apply(And, a[word], kept)
            }),
            O::SLshlB64 | O::SLshrB64 => {
                let bits = facts.value(b[0])? & 63;
                let (along, back, [from, to]) = if opcode == O::SLshlB64 {
                    (ShiftLeft, ShiftRight, a)
                } else {
                    (ShiftRight, ShiftLeft, [a[1], a[0]])
                };
                let moved = facts.with(along, from, bits);
                let [from, to] = match bits {
                    0 => [from, to],
                    32.. => [ZERO, moved],
                    _ => {
                        let (kept, carried) = (facts.with(along, to, bits), facts.with(back, from, 32 - bits));
                        [moved, facts.apply(Or, kept, carried)]
                    }
                };
                if opcode == O::SLshlB64 { [from, to] } else { [to, from] }
            }
            O::SBfeU32 => {
                let field = facts.value(b[0])?;
                let shifted = facts.with(ShiftRight, a[0], field & 31);
                [facts.with(And, shifted, 1u32.checked_shl(field >> 16 & 127).map_or(u32::MAX, |bit| bit - 1)), ZERO]
            }
            _ => return None,
        })
    }

    fn not(&mut self, a: Fact) -> Fact {
        if a.word().is_some() { self.facts.with(Xor, a, u32::MAX) } else { Fact::Unknown }
    }

    /// The result and SCC of the other 32-bit operations.
    fn arithmetic(&mut self, opcode: O, a: Fact, b: Fact, old: Fact, scc: Fact) -> Option<(Fact, Fact)> {
        let facts = &mut self.facts;
        Some(match opcode {
            O::SAddU32 | O::SAddcU32 | O::SSubU32 | O::SSubbU32 => {
                let adds = matches!(opcode, O::SAddU32 | O::SAddcU32);
                let mut with_carry = |a, b| {
                    let result = facts.apply(if adds { Add } else { Subtract }, a, b);
                    (result, facts.apply(Less, if adds { result } else { a }, b))
                };
                let (partial, first) = with_carry(a, b);
                let (result, second) =
                    with_carry(partial, if matches!(opcode, O::SAddU32 | O::SSubU32) { ZERO } else { scc });
                (result, facts.apply(Or, first, second))
            }
            O::SAddI32 | O::SAddkI32 => (facts.apply(Add, a, b), Fact::Unknown),
            O::SSubI32 => (facts.apply(Subtract, a, b), Fact::Unknown),
            O::SMulI32 | O::SMulkI32 => (facts.apply(Multiply, a, b), scc),
            O::SMulHiU32 => (facts.apply(MultiplyHigh, a, b), scc),
            O::SLshl1AddU32 | O::SLshl2AddU32 | O::SLshl3AddU32 | O::SLshl4AddU32 => {
                let bits = opcode.info().number - O::SLshl1AddU32.info().number + 1;
                let shifted = facts.with(ShiftLeft, a, bits.into());
                (facts.apply(Add, shifted, b), Fact::Unknown)
            }
            O::SMinU32 if a.word().is_none() != b.word().is_none() => {
                (facts.at_most(a.word().or(b.word())?), Fact::Unknown)
            }
            O::SMinU32 | O::SMinI32 | O::SMaxU32 | O::SMaxI32 => {
                let less = if matches!(opcode, O::SMinU32 | O::SMaxU32) { Less } else { LessSigned };
                let first = if matches!(opcode, O::SMinU32 | O::SMinI32) {
                    facts.apply(less, a, b)
                } else {
                    facts.apply(less, b, a)
                };
                (facts.select(first, a, b), Fact::Unknown)
            }
            O::SPackLlB32B16 | O::SPackLhB32B16 => {
                let high = if opcode == O::SPackLlB32B16 {
                    facts.with(ShiftLeft, b, 16)
                } else {
                    facts.with(And, b, 0xffff_0000)
                };
                let low = facts.with(And, a, 0xffff);
                (facts.apply(Or, low, high), scc)
            }
            O::SBitset0B32 => (facts.with(And, old, !1u32.wrapping_shl(facts.value(a)?)), scc),
            O::SBitset1B32 => (facts.with(Or, old, 1u32.wrapping_shl(facts.value(a)?)), scc),
            O::SBrevB32 => (facts.constant(facts.value(a)?.reverse_bits()), scc),
            O::SBfmB32 => (facts.constant((1u32.wrapping_shl(facts.value(a)?) - 1).wrapping_shl(facts.value(b)?)), scc),
            O::SBitcmp0B32 | O::SBitcmp1B32 => {
                let shifted = facts.apply(ShiftRight, a, b);
                let bit = facts.with(And, shifted, 1);
                (old, facts.with(Equal, bit, (opcode == O::SBitcmp1B32).into()))
            }
            O::SWaitcntVscnt => (old, scc),
            _ => return None,
        })
    }

    /// A comparison of 32-bit integers. With one side unknown it can still be certain to fail: nothing is below the
    /// least value, or above the greatest.
    fn compare(&mut self, predicate: Predicate, ty: Type, a: Fact, b: Fact) -> Fact {
        let (less, least, greatest) = match ty {
            Type::U32 => (Less, u32::MIN, u32::MAX),
            Type::I32 => (LessSigned, i32::MIN.cast_unsigned(), i32::MAX.cast_unsigned()),
            _ => return Fact::Unknown,
        };
        let (operation, a, b, negated) = match predicate {
            Predicate::Eq | Predicate::Lg => (Equal, a, b, predicate == Predicate::Lg),
            Predicate::Lt | Predicate::Ge => (less, a, b, predicate == Predicate::Ge),
            Predicate::Gt | Predicate::Le => (less, b, a, predicate == Predicate::Le),
            _ => return Fact::Unknown,
        };
        match (a.word(), b.word()) {
            (Some(_), Some(_)) => {
                let result = self.facts.apply(operation, a, b);
                self.facts.with(Xor, result, negated.into())
            }
            _ if negated || operation == Equal => Fact::Unknown,
            (Some(_), None) => Fact::zero_with(self.facts.with(Xor, a, greatest).possible()),
            (None, Some(_)) => Fact::zero_with(self.facts.with(Xor, b, least).possible()),
            (None, None) => Fact::Unknown,
        }
    }

    fn vector_compare(&mut self, registers: &mut Registers, instruction: &Instruction) {
        let info = instruction.opcode.info();
        let mut possible = Facts::ONE;
        if let (Some(predicate), crate::decode::Extra::None, Type::U32 | Type::I32) =
            (info.predicate, instruction.extra, info.src[0])
        {
            let [a, b] = self.sources(registers, instruction);
            possible = self.compare(predicate, info.src[0], a[0], b[0]).possible();
        }
        for word in 0..self.lanes / 32 {
            let active = registers.get(Operand::ExecLo, word).possible();
            registers.set(instruction.dst, word, Fact::zero_with(self.facts.both(active, possible)));
        }
    }

    fn other(&mut self, registers: &mut Registers, instruction: &Instruction) {
        let lane = instruction.src[1].constant(Type::U32).map(|lane| (lane % u64::from(self.lanes)) as usize);
        match (instruction.opcode, lane) {
            (O::VWritelaneB32, Some(lane)) => {
                let [value, _] = self.read(registers, instruction.src[0], Type::B32);
                if let Some(lanes) = registers.lanes(instruction.dst) {
                    lanes[lane] = value;
                }
                return;
            }
            (O::VReadlaneB32, Some(lane)) => {
                let value = registers.lanes(instruction.src[0]).map_or(Fact::Unknown, |lanes| lanes[lane]);
                return registers.set(instruction.dst, 0, value);
            }
            (O::VMovreldB32 | O::VMovrelsdB32 | O::VMovrelsd2B32 | O::VSwaprelB32, _) => registers.forget_spills(),
            (O::VSwapB32, _) => registers.forget(instruction.src[0], 1),
            _ => {}
        }
        if registers.has_spills() || !matches!(instruction.dst, Operand::Vgpr(_) | Operand::None) {
            registers.forget(instruction.dst, instruction.dst_registers(self.lanes));
        }
        if instruction.sdst != Operand::None {
            registers.forget(instruction.sdst, self.lanes / 32);
        }
    }
}
