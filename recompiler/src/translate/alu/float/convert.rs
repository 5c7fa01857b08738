//! Conversions, other than those to f16.

use spirv::{GlslStd450Op as Glsl, Op as S};

use super::arithmetic::to_whole;
use super::exponent_of;
use super::format::{Format, flush, magnified};
use crate::decode::Opcode::*;
use crate::decode::Type as Guest;
use crate::ir::Type;
use crate::translate::alu::half::{self, Payload};
use crate::translate::alu::operation::{Operation, is_signed};
use crate::translate::alu::rules::{Round, Rules};
use crate::translate::alu::term::{F32, F64, Term, U32, helper};

pub(super) fn to_float<'a>(op: &Operation<'a>) -> Option<Term<'a>> {
    let ty = if op.result_type() == Guest::F64 { F64 } else { F32 };
    let byte = |index: u32| op.word(0).field(8 * index, 8, false).convert(S::ConvertUToF, F32, &[]);
    Some(match op.opcode {
        VCvtF32I32 | VCvtF64I32 => op.word(0).convert(S::ConvertSToF, ty, &[]),
        VCvtF32U32 | VCvtF64U32 => op.word(0).convert(S::ConvertUToF, ty, &[]),
        VCvtF32Ubyte0 => byte(0),
        VCvtF32Ubyte1 => byte(1),
        VCvtF32Ubyte2 => byte(2),
        VCvtF32Ubyte3 => byte(3),
        VCvtOffF32I4 => op.word(0).field(0, 4, true).convert(S::ConvertSToF, F32, &[]) * 0.0625,
        VCvtF32F16 => half::widen(op.half(0), op.rules, Payload::Kept),
        VCvtF32F64 => op.float(0).convert(S::FConvert, F32, &[]),
        VCvtF64F32 if op.rules.must_rescue_f32() => op.intact_float(0).call(&DOUBLE_FROM_DENORMAL, 0, &[]),
        VCvtF64F32 if op.rules.flushes_inputs(32) => flush(op.float(0)).convert(S::FConvert, F64, &[]),
        VCvtF64F32 => op.float(0).convert(S::FConvert, F64, &[]),
        _ => return None,
    })
}

helper!(DOUBLE_FROM_DENORMAL(F32) -> F64 = |_, [x]| {
    let [larger, plain] = [magnified(x), x].map(|x| x.convert(S::FConvert, F64, &[]));
    Format::is_tiny(x).pick(larger * 2f64.powi(-149), plain)
});

/// An instruction from floats of any width to integers.
pub(in crate::translate::alu) fn to_integer<'a>(op: &Operation<'a>) -> Option<Term<'a>> {
    let x = |index| match op.source_type(index) {
        Guest::F16 => half::widen(op.half(index), op.rules, Payload::Unused),
        _ => op.inspected_float(index),
    };
    let normalized = |index, signed: bool| x(index).call(&NORMALIZE, Rules::only(signed.into()), &[]);
    Some(match op.opcode {
        VCvtI32F32 | VCvtU32F32 | VCvtI32F64 | VCvtU32F64 => truncate(x(0), is_signed(op.result_type())),
        VCvtI16F16 => truncate(x(0), true).clamp(0xffff_8000, 0x7fff),
        VCvtU16F16 => x(0).clamp(0.0, 65535.0).convert(S::ConvertFToU, U32, &[]),
        VCvtFlrI32F32 => truncate(to_whole(op.rules, Round::Down, x(0)), true),
        VCvtRpiI32F32 => {
            // Adding a half first would round.
            let below = x(0).apply(Glsl::Floor, &[]);
            truncate(below + (x(0) - below).ge(0.5).pick(1.0, 0.0), true)
        }
        VFrexpExpI16F16 | VFrexpExpI32F32 | VFrexpExpI32F64 => exponent_of(op.rules, x(0)),
        VCvtNormI16F16 | VCvtNormU16F16 => normalized(0, op.opcode == VCvtNormI16F16),
        VCvtPknormI16F16 | VCvtPknormI16F32 => Term::pack([normalized(0, true), normalized(1, true)]),
        VCvtPknormU16F16 | VCvtPknormU16F32 => Term::pack([normalized(0, false), normalized(1, false)]),
        VPackB32F16 => Term::pack([0, 1].map(|index| half::read(op.half(index), op.rules))),
        VCvtPkU8F32 => op.word(2).insert(byte_from(op, x(0)), (op.word(1) & 3) << 3, 8),
        _ => return None,
    })
}

/// Rounds as the mode register says when the instruction runs.
fn byte_from<'a>(op: &Operation<'a>, x: Term<'a>) -> Term<'a> {
    let mode = op.term(op.inputs.mode) & 3;
    let whole = match mode.known() {
        Some(known) => to_whole(op.rules, Round::ALL[known as usize], x),
        None => Round::ALL
            .into_iter()
            .fold(x, |other, round| mode.eq(round as u32).pick(to_whole(op.rules, round, x), other)),
    };
    whole.clamp(0.0, 255.0).convert(S::ConvertFToU, U32, &[])
}

/// To a 32-bit integer. It saturates and turns a NaN into 0, where SPIR-V defines no result.
fn truncate(x: Term, signed: bool) -> Term {
    x.call(Format::of(x).pick(&TRUNCATE), Rules::only(signed.into()), &[])
}

helper!(TRUNCATE<F>(F) -> U32 = |rules, [x]| {
    let signed = rules.detail() == 1;
    let (code, low, high) = if signed { (S::ConvertFToS, i32::MIN, i32::MAX as u32) } else { (S::ConvertFToU, 0, u32::MAX) };
    // No f32 is the greatest integer: the nearest is one above it.
    let limit = if x.ty() == F32 { (high as f32).next_down().into() } else { f64::from(high) };
    let mut whole = x.clamp(f64::from(low), limit).convert(code, U32, &[]);
    if x.ty() == F32 {
        whole = x.gt(limit).pick(high, whole);
    }
    if signed { x.is_nan().pick(0, whole) } else { whole }
});

helper!(NORMALIZE(F32) -> U32 = |rules, [x]| {
    let scaled = match rules.detail() {
        1 => x.is_nan().pick(0.0, x.clamp(-1.0, 1.0)) * 32767.0,
        _ => x.clamp(0.0, 1.0) * 65535.0,
    };
    scaled.apply(Glsl::RoundEven, &[]).convert(S::ConvertFToS, U32, &[])
});
