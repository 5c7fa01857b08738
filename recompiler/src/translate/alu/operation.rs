//! An instruction with its sources read: applies the source modifiers, and puts narrow results in their place.

use smallvec::{SmallVec, smallvec};

use super::Rules;
use super::float::{self, Format};
use super::term::{F32, Term};
use crate::decode::{Encoding, Extra, Instruction, Opcode, Select, Type as Guest, Unused};
use crate::ir::Value;

/// What an instruction writes.
#[derive(Default)]
pub(super) struct Output {
    /// One value for each register of the destination, or one f64.
    pub words: SmallVec<[Value; 4]>,
    /// SCC, or the lane's bit of the mask that a vector instruction writes.
    pub flag: Option<Value>,
}

impl Output {
    pub fn flag(flag: Term) -> Self {
        Self::default().with_flag(flag)
    }

    pub fn with_flag(self, flag: Term) -> Self {
        Self { flag: Some(flag.value), ..self }
    }
}

impl From<Term<'_>> for Output {
    fn from(word: Term) -> Self {
        Self { words: smallvec![word.value], flag: None }
    }
}

impl<const N: usize> From<[Term<'_>; N]> for Output {
    fn from(words: [Term; N]) -> Self {
        Self { words: words.iter().map(|word| word.value).collect(), flag: None }
    }
}

/// What an instruction reads. Whatever it does not read is zero.
pub(super) struct Inputs {
    /// Each source's registers. An f32 or f64 is one value of that type.
    pub sources: [[Value; 4]; 3],
    /// The destination beforehand.
    pub old: [Value; 2],
    /// SCC, or the lane's bit of a mask.
    pub flag: Value,
    /// The mode register.
    pub mode: Value,
}

pub(super) struct Operation<'a> {
    pub instruction: &'a Instruction,
    pub opcode: Opcode,
    pub rules: Rules,
    pub inputs: &'a Inputs,
    /// Any term, to make others from.
    pub anchor: Term<'a>,
}

pub(super) fn is_signed(ty: Guest) -> bool {
    matches!(ty, Guest::I16 | Guest::PkI16 | Guest::I32 | Guest::I64)
}

/// The part of its register that an instruction writes, and what becomes of the rest; `None` for whole registers.
pub(super) fn destination_part(instruction: &Instruction) -> Option<(Select, Unused)> {
    let narrow = instruction.opcode.info().dst.bits() == 16 && instruction.opcode != Opcode::VSatPkU8I16;
    let upper = instruction.modifiers.op_sel & 8 != 0 || instruction.opcode == Opcode::VFmaMixhiF16;
    match instruction.extra {
        Extra::Sdwa(sdwa) if sdwa.dst != Select::Dword => Some((sdwa.dst, sdwa.unused)),
        Extra::Sdwa(_) => narrow.then_some((Select::Word0, Unused::Pad)),
        _ => narrow.then_some((if upper { Select::Word1 } else { Select::Word0 }, Unused::Preserve)),
    }
}

impl<'a> Operation<'a> {
    pub fn term(&self, value: Value) -> Term<'a> {
        self.anchor.build(|_| value)
    }

    pub fn source_type(&self, index: usize) -> Guest {
        self.opcode.info().src[index]
    }

    pub fn result_type(&self) -> Guest {
        self.opcode.info().dst
    }

    pub fn clamps(&self) -> bool {
        self.instruction.modifiers.clamp
    }

    pub fn flag(&self) -> Term<'a> {
        self.term(self.inputs.flag)
    }

    pub fn old(&self) -> [Term<'a>; 2] {
        self.inputs.old.map(|value| self.term(value))
    }

    /// A source's registers, without modifiers.
    pub fn words<const N: usize>(&self, index: usize) -> [Term<'a>; N] {
        std::array::from_fn(|word| self.term(self.inputs.sources[index][word]))
    }

    /// A 32-bit source, or the part of it that SDWA selects.
    pub fn word(&self, index: usize) -> Term<'a> {
        let [word] = self.words(index);
        match self.instruction.extra {
            Extra::Sdwa(sdwa) if index < 2 && sdwa.src[index] != Select::Dword => {
                let (first, width) = sdwa.src[index].field();
                word.bits().field(first, width, sdwa.sign_extend[index])
            }
            _ => word,
        }
    }

    /// `abs` and `neg` for a source. In `v_fma_mix`, the bits of `neg_hi` stand for `abs`.
    fn signs(&self, index: usize) -> [bool; 2] {
        let modifiers = self.instruction.modifiers;
        let mixes = self.opcode.has(crate::decode::Flags::MIXES);
        [modifiers.abs | if mixes { modifiers.neg_hi } else { 0 }, modifiers.neg].map(|mask| mask >> index & 1 == 1)
    }

    /// Applies `abs` and `neg` to the bit `sign` of a word.
    pub fn signed_bits(&self, index: usize, word: Term<'a>, sign: u32) -> Term<'a> {
        match self.signs(index) {
            [false, false] => word,
            [true, false] => word.bits() & !sign,
            [false, true] => word.bits() ^ sign,
            [true, true] => word.bits() | sign,
        }
    }

    /// A 16-bit source in the low half of a word, with anything above it.
    pub fn half(&self, index: usize) -> Term<'a> {
        let [word] = self.words(index);
        let select = match self.instruction.extra {
            Extra::Sdwa(sdwa) if index < 2 => sdwa.src[index],
            _ if self.instruction.modifiers.op_sel >> index & 1 == 1 => Select::Word1,
            _ => Select::Word0,
        };
        let half = if select.field().1 == 8 { self.word(index) } else { word.half(select == Select::Word1) };
        self.signed_bits(index, half, 0x8000)
    }

    /// A packed source, with the halves for the lower and the upper result in place.
    pub fn packed(&self, index: usize) -> Term<'a> {
        let ([word], modifiers) = (self.words(index), self.instruction.modifiers);
        let is_set = |mask: u8| mask >> index & 1 == 1;
        let arranged = match [modifiers.op_sel, modifiers.op_sel_hi].map(is_set) {
            _ if self.opcode.encoding() != Encoding::Vop3p => word,
            [false, true] => word,
            picks => Term::pack(picks.map(|upper| word.half(upper))),
        };
        let [low, high] = [modifiers.neg, modifiers.neg_hi].map(|mask| u32::from(is_set(mask)));
        match self.opcode.encoding() {
            Encoding::Vop3p => arranged ^ (low << 15 | high << 31),
            _ => self.signed_bits(index, arranged, 0x8000_8000),
        }
    }

    /// An f32 or f64 source of arithmetic. What becomes of an f32 denormal is left to the device.
    pub fn float(&self, index: usize) -> Term<'a> {
        let [abs, neg] = self.signs(index);
        let x = self.word(index);
        let x = if x.is_float() { x } else { x.cast(F32) };
        let x = if abs { x.abs() } else { x };
        let x = if neg { -x } else { x };
        if x.ty() != F32 && self.rules.flushes_inputs(64) { float::flush(x) } else { x }
    }

    pub fn floats<const N: usize>(&self) -> [Term<'a>; N] {
        std::array::from_fn(|index| self.float(index))
    }

    /// An f32 or f64 source whose modifiers no device can take for arithmetic, and flush a denormal in.
    pub fn intact_float(&self, index: usize) -> Term<'a> {
        let x = self.word(index);
        let x = if x.is_float() { x } else { x.cast(F32) };
        Format::with_top(x, self.signed_bits(index, Format::top(x), 1 << 31))
    }

    /// An f32 or f64 source of an instruction that tells a denormal from zero if the mode does.
    pub fn inspected_float(&self, index: usize) -> Term<'a> {
        let at_risk = self.source_type(index) == Guest::F32 && self.rules.must_rescue_f32();
        if at_risk { self.intact_float(index) } else { self.float(index) }
    }

    /// The whole register after a write of `result` to a part of it.
    pub fn place(&self, result: Term<'a>, (part, unused): (Select, Unused)) -> Term<'a> {
        let ((first, width), result) = (part.field(), result.bits());
        match unused {
            Unused::Preserve => self.old()[0].insert(result, first, width),
            _ if first + width == 32 => result << first,
            _ => result.field(0, width, unused == Unused::SignExtend) << first,
        }
    }
}
