//! Scalar moves and logic, whose operands may be lane masks, and the instructions that change EXEC.

use spirv::Op as S;

use super::Translator;
use super::state::MaskView;
use crate::decode::{Instruction, Opcode as O, Operand};
use crate::ir::{Builder, LaneOp, Type, Value};

/// Works on booleans and on words alike.
type Logic = fn(&mut Builder, Value, Value) -> Value;

/// `op(a, b)`, with `a`, `b` and the result each complemented if its bit of `NOT` is set.
fn logic<const OP: char, const NOT: u8>(builder: &mut Builder, a: Value, b: Value) -> Value {
    let flip = |builder: &mut Builder, bit: u8, value| if NOT & bit != 0 { builder.not(value) } else { value };
    let (a, b) = (flip(builder, 0b100, a), flip(builder, 0b010, b));
    let result = match OP {
        '&' => builder.and(a, b),
        '|' => builder.or(a, b),
        _ => builder.xor(a, b),
    };
    flip(builder, 0b001, result)
}

fn plain_operation(opcode: O) -> Option<Logic> {
    Some(match opcode {
        O::SAndB32 | O::SAndB64 => Builder::and,
        O::SOrB32 | O::SOrB64 => Builder::or,
        O::SXorB32 | O::SXorB64 => Builder::xor,
        O::SAndn2B32 | O::SAndn2B64 => logic::<'&', 0b010>,
        O::SOrn2B32 | O::SOrn2B64 => logic::<'|', 0b010>,
        O::SNandB32 | O::SNandB64 => logic::<'&', 0b001>,
        O::SNorB32 | O::SNorB64 => logic::<'|', 0b001>,
        O::SXnorB32 | O::SXnorB64 => logic::<'^', 0b001>,
        O::SNotB32 | O::SNotB64 => |builder, a, _| builder.not(a),
        _ => return None,
    })
}

/// The new EXEC from the source and the old one, for the `saveexec` and `wrexec` opcodes.
pub fn exec_operation(opcode: O) -> Option<Logic> {
    Some(match opcode {
        O::SAndSaveexecB32 | O::SAndSaveexecB64 => Builder::and,
        O::SOrSaveexecB32 | O::SOrSaveexecB64 => Builder::or,
        O::SXorSaveexecB32 | O::SXorSaveexecB64 => Builder::xor,
        O::SAndn1SaveexecB32 | O::SAndn1SaveexecB64 | O::SAndn1WrexecB32 | O::SAndn1WrexecB64 => logic::<'&', 0b100>,
        O::SAndn2SaveexecB32 | O::SAndn2SaveexecB64 | O::SAndn2WrexecB32 | O::SAndn2WrexecB64 => logic::<'&', 0b010>,
        O::SOrn1SaveexecB32 | O::SOrn1SaveexecB64 => logic::<'|', 0b100>,
        O::SOrn2SaveexecB32 | O::SOrn2SaveexecB64 => logic::<'|', 0b010>,
        O::SNandSaveexecB32 | O::SNandSaveexecB64 => logic::<'&', 0b001>,
        O::SNorSaveexecB32 | O::SNorSaveexecB64 => logic::<'|', 0b001>,
        O::SXnorSaveexecB32 | O::SXnorSaveexecB64 => logic::<'^', 0b001>,
        _ => return None,
    })
}

/// A scalar operand of one or two words. One word is there twice.
#[derive(Clone, Copy)]
struct Scalar {
    words: [Value; 2],
    /// Only if it is as wide as the wave.
    view: Option<MaskView>,
}

impl Scalar {
    fn is_mask(self) -> bool {
        self.view.is_some_and(|view| view.is_mask)
    }
}

impl Translator<'_> {
    /// Translates `instruction` if it is one of this file's, and says whether it was.
    pub(super) fn mask_instruction(&mut self, instruction: &Instruction) -> bool {
        let &Instruction { opcode, dst, src, .. } = instruction;
        let bits = opcode.info().src[0].bits();
        let mut read = |operand| self.read_scalar(operand, bits);
        if let Some(operation) = plain_operation(opcode) {
            let sources = [src[0], if src[1] == Operand::None { src[0] } else { src[1] }].map(read);
            let result = self.combine(bits, sources, operation);
            self.write_with_scc(dst, bits, result);
        } else if let Some(operation) = exec_operation(opcode) {
            let [source, old] = [src[0], Operand::ExecLo].map(read);
            let new = self.combine(bits, [source, old], operation);
            let keeps_new =
                matches!(opcode, O::SAndn1WrexecB32 | O::SAndn1WrexecB64 | O::SAndn2WrexecB32 | O::SAndn2WrexecB64);
            self.write_scalar(dst, bits, if keeps_new { new } else { old });
            self.write_with_scc(Operand::ExecLo, bits, new);
        } else {
            match opcode {
                O::SMovB32 | O::SMovB64 => {
                    let source = read(src[0]);
                    self.write_scalar(dst, bits, source);
                }
                O::SCselectB32 | O::SCselectB64 | O::SCmovB32 | O::SCmovB64 => {
                    let sources = [src[0], if src[1] == Operand::None { dst } else { src[1] }].map(read);
                    let scc = self.scc();
                    let result = self.combine(bits, sources, |builder, a, b| builder.select(scc, a, b));
                    self.write_scalar(dst, bits, result);
                }
                O::SWqmB32 | O::SWqmB64 | O::SQuadmaskB32 | O::SQuadmaskB64 => {
                    let source = read(src[0]);
                    let is_wqm = matches!(opcode, O::SWqmB32 | O::SWqmB64);
                    let result = if is_wqm { self.whole_quads(bits, source) } else { self.quad_mask(bits, source) };
                    self.write_with_scc(dst, bits, result);
                }
                O::SCmpEqU32 | O::SCmpEqU64 | O::SCmpLgU32 | O::SCmpLgU64 => {
                    let sources = [src[0], src[1]].map(read);
                    if !sources.iter().any(|source| source.is_mask()) {
                        return false;
                    }
                    let difference = self.combine(bits, sources, Builder::xor);
                    let differ = self.is_not_zero(difference);
                    let scc = if matches!(opcode, O::SCmpLgU32 | O::SCmpLgU64) { differ } else { self.b.not(differ) };
                    self.set_scc(scc);
                }
                _ => return false,
            }
        }
        true
    }

    fn read_scalar(&mut self, operand: Operand, bits: u32) -> Scalar {
        let words = if bits == 64 { self.read_words(operand) } else { [self.read(operand, Type::U32); 2] };
        Scalar { words, view: (bits == self.lanes()).then(|| self.known_view(words)).flatten() }
    }

    fn write_scalar(&mut self, operand: Operand, bits: u32, scalar: Scalar) {
        for (index, word) in (0..bits / 32).zip(scalar.words) {
            self.write_all_lanes(operand.after(index).unwrap_or_default(), word);
        }
    }

    fn write_with_scc(&mut self, operand: Operand, bits: u32, scalar: Scalar) {
        self.write_scalar(operand, bits, scalar);
        let scc = self.is_not_zero(scalar);
        self.set_scc(scc);
    }

    fn is_not_zero(&mut self, scalar: Scalar) -> Value {
        if let Some(MaskView { bit, is_mask: true }) = scalar.view {
            return self.b.lanes(LaneOp::Any, &[bit]);
        }
        let [word, zero] = [self.b.or(scalar.words[0], scalar.words[1]), self.b.u32(0)];
        self.b.ine(word, zero)
    }

    fn ballot(&mut self, bit: Value) -> Scalar {
        let words = [0, self.lanes() / 64].map(|half| self.b.lanes(LaneOp::Ballot(half as u8), &[bit]));
        Scalar { words, view: Some(MaskView { bit, is_mask: true }) }
    }

    fn combine(
        &mut self,
        bits: u32,
        [a, b]: [Scalar; 2],
        operation: impl Fn(&mut Builder, Value, Value) -> Value,
    ) -> Scalar {
        let is_mask = a.is_mask() || b.is_mask();
        let bit = (is_mask || a.view.is_some() && b.view.is_some()).then(|| {
            let [a, b] = [a, b].map(|source| source.view.map_or_else(|| self.bit_of(source.words), |view| view.bit));
            operation(&mut self.b, a, b)
        });
        if let (true, Some(bit)) = (is_mask, bit) {
            return self.ballot(bit);
        }
        let low = operation(&mut self.b, a.words[0], b.words[0]);
        let words = [low, if bits == 64 { operation(&mut self.b, a.words[1], b.words[1]) } else { low }];
        let view = bit.map(|bit| MaskView { bit, is_mask });
        view.into_iter().for_each(|view| self.note_view(words, view));
        Scalar { words, view }
    }

    /// A word with the lowest bit of each nibble set if any of the nibble's is.
    fn any_of_nibbles(&mut self, word: Value) -> Value {
        self.fold_down(word, &[(1, u32::MAX), (2, 0x1111_1111)])
    }

    fn fold_down(&mut self, word: Value, steps: &[(u32, u32)]) -> Value {
        steps.iter().fold(word, |word, &(shift, keep)| {
            let shifted = self.b.with(S::ShiftRightLogical, word, shift);
            let both = self.b.or(word, shifted);
            self.b.with(S::BitwiseAnd, both, keep)
        })
    }

    fn whole_quads(&mut self, bits: u32, source: Scalar) -> Scalar {
        if let (true, Some(view)) = (bits == self.lanes(), source.view) {
            let bit = self.b.lanes(LaneOp::QuadAny, &[view.bit]);
            return self.ballot(bit);
        }
        let words = source.words.map(|word| {
            let lowest = self.any_of_nibbles(word);
            self.b.with(S::IMul, lowest, 15)
        });
        Scalar { words, view: None }
    }

    fn quad_mask(&mut self, bits: u32, source: Scalar) -> Scalar {
        let [low, high] = source.words.map(|word| {
            let lowest = self.any_of_nibbles(word);
            self.fold_down(lowest, &[(3, 0x0303_0303), (6, 0x000f_000f), (12, 0xff)])
        });
        let high = self.b.with(S::ShiftLeftLogical, high, 8);
        let words = if bits == 64 { [self.b.or(low, high), self.b.u32(0)] } else { [low; 2] };
        Scalar { words, view: None }
    }
}
