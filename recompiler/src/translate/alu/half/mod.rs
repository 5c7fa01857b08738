//! f16 instructions. Halves stay bits in words, and each operation is a call, so a shader pays for the exact rules once.
//! Where the device's own f16 arithmetic is exact, a last pass leaves those calls to the invocations that meet a NaN.

mod convert;
mod lane;
mod native;
mod shortcuts;

use spirv::Op as S;

pub(super) use convert::{Payload, read, widen};
pub(crate) use shortcuts::take_shortcuts;

use self::convert::{INFINITY, SIGN, is_nan, narrow};
use super::float;
use super::operation::Operation;
use super::rules::{Round, Rules};
use super::term::{F32, Term, U32, helper};
use crate::decode::Opcode::{self, *};

/// An instruction whose result is one half or two.
pub(super) fn translate<'a>(op: &Operation<'a>) -> Option<Term<'a>> {
    single(op).map(|half| finish(op, half)).or_else(|| packed(op))
}

fn single<'a>(op: &Operation<'a>) -> Option<Term<'a>> {
    let (rules, half) = (op.rules, |index| op.half(index));
    let call = |opcode, halves: &[Term<'a>]| lane::call(rules, opcode, halves);
    // A NaN keeps its sign when it is subtracted.
    let negated = |half: Term<'a>| half.call(&NEGATE_NUMBER, 0, &[]);
    let rounded = |x| narrow(x, rules, Payload::Kept);
    Some(match op.opcode {
        VAddF16 | VMulF16 | VMinF16 | VMaxF16 | VLdexpF16 => call(op.opcode, &[half(0), half(1)]),
        VSubF16 => call(VAddF16, &[half(0), negated(half(1))]),
        VSubrevF16 => call(VAddF16, &[negated(half(0)), half(1)]),
        VFmaF16 | VFmacF16 | VFmamkF16 | VFmaakF16 => call(VFmaF16, &[half(0), half(1), half(2)]),
        VMed3F16 | VDivFixupF16 => call(op.opcode, &[half(0), half(1), half(2)]),
        VMin3F16 => call(VMinF16, &[call(VMinF16, &[half(0), half(1)]), half(2)]),
        VMax3F16 => call(VMaxF16, &[call(VMaxF16, &[half(0), half(1)]), half(2)]),
        VRcpF16 | VSqrtF16 | VRsqF16 | VLogF16 | VExpF16 | VFractF16 | VSinF16 | VCosF16 | VFloorF16 | VCeilF16
        | VTruncF16 | VRndneF16 | VFrexpMantF16 => call(op.opcode, &[half(0)]),
        VCvtF16U16 => rounded(half(0).field(0, 16, false).convert(S::ConvertUToF, F32, &[])),
        VCvtF16I16 => rounded(half(0).field(0, 16, true).convert(S::ConvertSToF, F32, &[])),
        // An f32 denormal rounds to zero, unless the rounding is directed.
        VCvtF16F32 if rules.flushes_inputs(32) && matches!(rules.round(16), Round::Up | Round::Down) => {
            rounded(float::flush(op.intact_float(0)))
        }
        VCvtF16F32 => rounded(op.intact_float(0)),
        VFmaMixloF16 | VFmaMixhiF16 => rounded(mixed_fma(op)),
        _ => return None,
    })
}

helper!(NEGATE_NUMBER(U32) -> U32 = |_, [half]| is_nan(half).pick(half, half ^ SIGN));

fn packed<'a>(op: &Operation<'a>) -> Option<Term<'a>> {
    let of_two = |opcode| on_words(op, opcode, &[op.packed(0), op.packed(1)]);
    Some(match op.opcode {
        VPkAddF16 | VPkMulF16 => of_two(op.opcode),
        VPkMinF16 => of_two(VMinF16),
        VPkMaxF16 => of_two(VMaxF16),
        VPkFmaF16 | VPkFmacF16 => on_words(op, VPkFmaF16, &[op.packed(0), op.packed(1), op.packed(2)]),
        VCvtPkrtzF16F32 => {
            let rules = op.rules.rounding(16, Round::Zero);
            Term::pack([0, 1].map(|index| finish(op, narrow(op.intact_float(index), rules, Payload::Kept))))
        }
        _ => return None,
    })
}

/// `opcode` on both halves of `words`, and then `clamp`.
fn on_words<'a>(op: &Operation<'a>, opcode: Opcode, words: &[Term<'a>]) -> Term<'a> {
    let word = native::packed(op.rules, opcode, words).unwrap_or_else(|| {
        let helper = if words.len() == 2 { &PACKED_OF_TWO } else { &PACKED_OF_THREE };
        words[0].call(helper, op.rules.with(Rules::operation(opcode, false)), &words[1..])
    });
    if op.clamps() { word.call(&CLAMP_PACKED, op.rules.with(0), &[]) } else { word }
}

helper!(PACKED_OF_TWO(U32, U32) -> U32 = both_lanes::<2>);
helper!(PACKED_OF_THREE(U32, U32, U32) -> U32 = both_lanes::<3>);

fn both_lanes<const N: usize>(rules: Rules, words: [Term; N]) -> Term {
    Term::pack([false, true].map(|upper| lane::emulate(rules, rules.opcode(), &words.map(|word| word.half(upper)))))
}

helper!(CLAMP_PACKED(U32) -> U32 = |rules, [word]| {
    let clamped = |first| word.field(first, 16, false).call(&CLAMP_HALF, rules.0, &[]);
    native::clamped(rules, word).unwrap_or_else(|| Term::pack([0, 16].map(clamped)))
});

/// Applies `omod` and `clamp`.
fn finish<'a>(op: &Operation<'a>, mut half: Term<'a>) -> Term<'a> {
    if float::output_scale(op, 16).is_some() {
        let scale = [0x3c00, 0x4000, 0x4400, 0x3800u32][op.instruction.modifiers.omod as usize];
        half = lane::call(op.rules, VMulF16, &[half, half.constant(scale)]);
        half = half.eq(SIGN).pick(0, half);
    }
    if op.clamps() { half.call(&CLAMP_HALF, op.rules.with(0), &[]) } else { half }
}

helper!(CLAMP_HALF(U32) -> U32 = |rules, [half]| {
    let clamped = half.gt(INFINITY).pick(0, half.min(0x3c00));
    if rules.has(Rules::DX10_CLAMP) { clamped } else { is_nan(half).pick(half, clamped) }
});

/// `v_fma_mix*`, in f32. Its NaNs are the device's, like those of all f32 arithmetic.
pub(super) fn mixed_fma<'a>(op: &Operation<'a>) -> Term<'a> {
    let [a, b, c] = [0, 1, 2].map(|index| match op.instruction.modifiers.op_sel_hi >> index & 1 {
        1 => widen(op.half(index), op.rules, Payload::Unused),
        _ => op.float(index),
    });
    a.fma(b, c)
}

/// `v_dot2_f32_f16`.
pub(super) fn dot<'a>(op: &Operation<'a>) -> Term<'a> {
    op.packed(0).call(&DOT_OF_HALVES, op.rules.with(0), &[op.packed(1), op.float(2)])
}

helper!(DOT_OF_HALVES(U32, U32, F32) -> F32 = |rules, [a, b, addend]| {
    [false, true].into_iter().fold(addend, |sum, upper| {
        let [x, y] = [a, b].map(|word| widen(word.half(upper), rules, Payload::Unused));
        x.fma(y, sum)
    })
});
