//! One execution of an instruction: its sources, its destination, and what a device may give instead.

mod float;
mod integer;

use crate::Mode;
use crate::number::Format;
use rdna_recompiler::decode::{Encoding, Extra, Flags, Instruction, Operand, Predicate, Select, Type, Unused};
use std::cmp::Ordering;

/// The inputs of one lane: three sources of two words, the destination's old value, and a word whose sign
/// is SCC or the lane's bit of VCC.
pub type Case = [u32; 8];

/// The scalar and the vector register that hold a case's first word. The destination follows the case.
pub const FIRST_REGISTER: u8 = 16;

/// What Vulkan leaves to the device.
#[derive(Clone, Copy, Default)]
struct Host {
    /// The denormal mode of f32 arithmetic, where it is not the shader's.
    denormals: Option<u8>,
    /// `Fma` rounds its product.
    unfused: bool,
    /// A result that would round up to the least normal number is flushed.
    flushes_early: bool,
}

/// How far a float result may be from the model's.
#[derive(Clone, Copy, Debug)]
struct Leeway {
    format: Format,
    tolerance: f64,
    any_nan: bool,
    any_zero: bool,
}

/// What an instruction writes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Outcome {
    /// The destination's registers.
    pub value: u128,
    /// SCC or the lane's bit of a mask, if the instruction writes one.
    pub flag: Option<bool>,
    leeway: Option<Leeway>,
}

impl Outcome {
    fn new(value: i128, flag: Option<bool>) -> Self {
        Self { value: value as u128, flag, leeway: None }
    }
}

/// One execution of an instruction.
#[derive(Clone, Copy)]
pub struct Step<'a> {
    instruction: &'a Instruction,
    mode: Mode,
    case: &'a Case,
    host: Host,
    /// Computing a packed operation's upper result.
    upper: bool,
}

impl<'a> Step<'a> {
    /// The instruction's sources must be the case's registers, or constants.
    pub fn new(instruction: &'a Instruction, mode: Mode, case: &'a Case) -> Self {
        Self { instruction, mode, case, host: Host::default(), upper: false }
    }

    /// The destination and the flag afterwards, or `None` for an opcode that is not modelled.
    pub fn outcome(self) -> Option<Outcome> {
        let info = self.instruction.opcode.info();
        if let Some(predicate) = info.predicate {
            return Some(Outcome::new(0, Some(self.compare(predicate))));
        }
        let lane =
            |upper| integer::evaluate(&Self { upper, ..self }).or_else(|| float::evaluate(&Self { upper, ..self }));
        let mut outcome = lane(false)?;
        if self.is_packed() {
            outcome.value = outcome.value & 0xffff | lane(true)?.value << 16;
        }
        outcome.value = self.place(outcome.value) & u128::MAX >> (128 - 32 * info.dst.registers(32).max(1));
        Some(outcome)
    }

    /// Whether a device may give this destination and flag.
    pub fn accepts(self, value: u128, flag: bool) -> bool {
        let hosts = [None, Some(0), Some(3), Some(1), Some(2)].into_iter();
        let mut hosts =
            hosts.flat_map(|denormals| {
                let flushes = denormals == Some(0);
                [(false, false), (true, false), (false, flushes), (true, flushes)]
                    .map(|(unfused, flushes_early)| Host { denormals, unfused, flushes_early })
            });
        hosts.any(|host| {
            let Some(expected) = Self { host, ..self }.outcome() else { return false };
            expected.flag.unwrap_or(self.flag()) == flag
                && (expected.value == value
                    || expected.leeway.is_some_and(|it| self.is_near(it, expected.value, value)))
        })
    }

    fn is_near(&self, leeway: Leeway, expected: u128, actual: u128) -> bool {
        let first_bit = self.destination_field().0;
        let [want, got] = [expected, actual].map(|bits| leeway.format.value((bits >> first_bit) as u64));
        let outside = !(((1u128 << leeway.format.width()) - 1) << first_bit);
        let finite = |x: f64| x.clamp(-leeway.format.greatest(), leeway.format.greatest());
        (expected ^ actual) & outside == 0
            && match (want, got) {
                (0.0, 0.0) => leeway.any_zero,
                _ if want.is_nan() || got.is_nan() => leeway.any_nan && want.is_nan() && got.is_nan(),
                _ => leeway.tolerance > 0.0 && (finite(want) - finite(got)).abs() <= leeway.tolerance,
            }
    }

    fn is_packed(&self) -> bool {
        let info = self.instruction.opcode.info();
        info.dst == info.src[0] && matches!(info.dst, Type::PkF16 | Type::PkI16 | Type::PkU16)
    }

    fn flag(&self) -> bool {
        self.case[7] >> 31 == 1
    }

    /// The destination beforehand: the third source if the opcode accumulates.
    fn old(&self) -> u128 {
        let first = if self.instruction.opcode.has(Flags::ACCUMULATES) { 4 } else { 6 };
        u128::from(self.case[first]) | u128::from(self.case[first + 1]) << 32
    }

    fn destination_field(&self) -> (u32, u32) {
        let opcode = self.instruction.opcode;
        let upper = self.instruction.modifiers.op_sel & 8 != 0 || opcode.name() == "v_fma_mixhi_f16";
        match self.instruction.extra {
            Extra::Sdwa(sdwa) => sdwa.dst.field(),
            _ if opcode.info().dst.bits() == 16 && opcode.name() != "v_sat_pk_u8_i16" => (16 * u32::from(upper), 16),
            _ => (0, 128),
        }
    }

    fn place(&self, value: u128) -> u128 {
        let (first, width) = self.destination_field();
        let value = if self.instruction.opcode.info().dst.bits() == 16 { value & 0xffff } else { value };
        let mask = u128::MAX >> (128 - width) << first;
        let part = value << first & mask;
        match self.instruction.extra {
            Extra::Sdwa(sdwa) if sdwa.unused == Unused::Pad => part,
            Extra::Sdwa(sdwa) if sdwa.unused == Unused::SignExtend => extend(part, first + width, true) as u128,
            _ => self.old() & !mask | part,
        }
    }

    /// A source's registers, or its constant as type `ty`.
    fn registers(&self, index: usize, ty: Type) -> u128 {
        match self.instruction.src[index] {
            Operand::Sgpr(number) | Operand::Vgpr(number) => {
                match self.case.get(usize::from(number - FIRST_REGISTER)..) {
                    Some([]) | None => self.old(),
                    Some(words) => {
                        let count = ty.registers(32) as usize;
                        words[..count].iter().rev().fold(0, |sum, &word| sum << 32 | u128::from(word))
                    }
                }
            }
            Operand::None => 0,
            constant => constant.constant(ty).expect("sources are registers of the case, or constants").into(),
        }
    }

    /// A source with its part selected, but without `abs` and `neg`.
    fn selected(&self, index: usize, ty: Type) -> u128 {
        let whole = self.registers(index, ty);
        let modifiers = self.instruction.modifiers;
        let picks = match (self.upper, self.instruction.opcode.encoding()) {
            (true, Encoding::Vop3p) => modifiers.op_sel_hi,
            (true, _) => 7,
            (false, _) => modifiers.op_sel,
        };
        match self.instruction.extra {
            Extra::Sdwa(sdwa) if index < 2 && sdwa.src[index] != Select::Dword => {
                let (first, width) = sdwa.src[index].field();
                extend(whole >> first, width, sdwa.sign_extend[index]) as u128
            }
            _ if picks >> index & 1 == 1 && element_bits(ty) == 16 => whole >> 16,
            _ => whole,
        }
    }

    /// An integer source, extended as its type says.
    fn int(&self, index: usize) -> i128 {
        let ty = self.instruction.opcode.info().src[index];
        extend(self.selected(index, ty), element_bits(ty), is_signed(ty))
    }

    fn float_as(&self, index: usize, ty: Type) -> f64 {
        let modifiers = self.instruction.modifiers;
        let x = Format::of_width(element_bits(ty)).value(self.selected(index, ty) as u64);
        let x = if modifiers.abs >> index & 1 == 1 { x.abs() } else { x };
        if [modifiers.neg, modifiers.neg_hi][usize::from(self.upper)] >> index & 1 == 1 { -x } else { x }
    }

    fn source_format(&self) -> Format {
        Format::of_width(element_bits(self.instruction.opcode.info().src[0]))
    }

    /// A float source, with a denormal flushed as the mode says.
    fn float(&self, index: usize) -> f64 {
        let format = self.source_format();
        let x = self.float_as(index, self.instruction.opcode.info().src[index]);
        if self.mode.field(format, 4) & 1 == 0 { format.flush(x) } else { x }
    }

    fn compare(&self, predicate: Predicate) -> bool {
        use Ordering::{Equal, Greater, Less};
        let ty = self.instruction.opcode.info().src[0];
        if predicate == Predicate::Class {
            return self.int(1) >> float::class(self.source_format(), self.float_as(0, ty)) & 1 == 1;
        }
        let order =
            if ty.is_float() { self.float(0).partial_cmp(&self.float(1)) } else { Some(self.int(0).cmp(&self.int(1))) };
        // Predicates are numbered so that each bit admits one order.
        let bit = order.map_or(8, |order| match order {
            Less => 1,
            Equal => 2,
            Greater => 4,
        });
        predicate as u32 & bit != 0
    }
}

/// The cases, with their results, that no device may give. Each case has a row of `output`, whose first word holds the
/// flag in bit `flag_bit` and whose `words` hold the destination.
pub fn rejected<'a>(
    (instruction, mode): (&'a Instruction, Mode),
    cases: &'a [Case],
    output: &[u32],
    flag_bit: usize,
    words: std::ops::Range<usize>,
) -> Vec<(&'a Case, u128, bool)> {
    let results = cases.iter().zip(output.chunks(output.len() / cases.len())).map(|(case, row)| {
        let value = row[words.clone()].iter().rev().fold(0, |all, &word| all << 32 | u128::from(word));
        (case, value, row[0] >> flag_bit & 1 == 1)
    });
    results.filter(|&(case, value, flag)| !Step::new(instruction, mode, case).accepts(value, flag)).collect()
}

fn element_bits(ty: Type) -> u32 {
    if matches!(ty, Type::PkF16 | Type::PkI16 | Type::PkU16) { 16 } else { ty.bits() }
}

fn is_signed(ty: Type) -> bool {
    matches!(ty, Type::I16 | Type::PkI16 | Type::I32 | Type::I64)
}

/// The low `width` bits as a number.
fn extend(bits: u128, width: u32, signed: bool) -> i128 {
    match width {
        0 => 0,
        _ if signed => (bits << (128 - width)) as i128 >> (128 - width),
        _ => (bits << (128 - width) >> (128 - width)) as i128,
    }
}
