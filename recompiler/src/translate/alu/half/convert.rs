//! Conversions between f16 and f32, which give the same bits natively and in integer code.
//!
//! A half is the low 16 bits of a word. Those that these functions take may have anything above; those that they make
//! have zeros.

use spirv::{GlslStd450Op as Glsl, Op as S};

use crate::ir::Type;
use crate::translate::alu::rules::{Round, Rules};
use crate::translate::alu::term::{F32, Term, U32, helper};

pub(super) const SIGN: u32 = 0x8000;
pub(super) const INFINITY: u32 = 0x7c00;
pub(super) const QUIET: u32 = 0x200;
const F32_INFINITY: u32 = 0x7f80_0000;
/// 65,504, the greatest half, as an f32.
const F32_GREATEST_HALF: u32 = 0x477f_e000;

/// Whether anything reads the payload of a converted NaN. It is part of the call's variant, so value numbering never
/// takes one kind of conversion for the other.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::translate::alu) enum Payload {
    /// A NaN keeps its sign and upper payload bits, and becomes quiet.
    Kept,
    /// Widening gives any NaN, and narrowing gives `0x7e00`.
    Unused,
}

impl Payload {
    fn under(self, rules: Rules) -> Self {
        if rules.has(Rules::KEEP_PAYLOADS) { Self::Kept } else { self }
    }
}

pub(super) fn is_nan(half: Term) -> Term {
    (half & 0x7fff).gt(INFINITY)
}

fn flushed(half: Term) -> Term {
    (half & INFINITY).eq(0).pick(half & SIGN, half)
}

helper!(FLUSH_HALF(U32) -> U32 = |_, [half]| flushed(half));

/// A source as the denormal mode reads it.
pub(in crate::translate::alu) fn read(half: Term, rules: Rules) -> Term {
    if rules.flushes_inputs(16) { half.call(&FLUSH_HALF, 0, &[]) } else { half }
}

pub(super) fn unpack(half: Term) -> Term {
    half.convert(Glsl::UnpackHalf2x16, Type::F32X2, &[]).element(0)
}

/// The device's own narrowing.
pub(super) fn to_half(x: Term) -> Term {
    Term::vector(&[x.convert(S::FConvert, Type::F16, &[]), x.build(|b| b.constant(Type::F16, 0))]).bits()
}

/// Reads a half as an f32.
pub(in crate::translate::alu) fn widen(half: Term, rules: Rules, payload: Payload) -> Term {
    let half = read(half, rules);
    match (half.known(), payload.under(rules)) {
        (Some(known), _) if known & u64::from(INFINITY) != 0 || known & 0x3ff == 0 => widen_constant(half),
        (_, Payload::Unused) if rules.has(Rules::NATIVE_HALVES) => unpack(half),
        (_, payload) => half.call(&WIDEN, Rules(rules.0 & Rules::NATIVE_HALVES).with(payload as u32), &[]),
    }
}

/// Of a half that is not denormal, in integer steps that all fold.
fn widen_constant(half: Term) -> Term {
    let size = half & 0x7fff;
    (size.eq(0).pick(0, shifted_size(size, Payload::Kept)) | (half & SIGN) << 16).cast(F32)
}

/// The magnitude of a half with an exponent above zero, as an f32's bits.
fn shifted_size(size: Term, payload: Payload) -> Term {
    let moved = (size << 13) + size.ge(INFINITY).pick(224 << 23, 112 << 23);
    if payload == Payload::Kept { size.gt(INFINITY).pick(moved | QUIET << 13, moved) } else { moved }
}

helper!(WIDEN(U32) -> F32 = |rules, [half]| {
    let (size, sign) = (half & 0x7fff, (half & SIGN) << 16);
    if rules.has(Rules::NATIVE_HALVES) {
        return is_nan(half).pick(size << 13 | sign | (F32_INFINITY | QUIET << 13), unpack(half).bits()).cast(F32);
    }
    let payload = if rules.detail() == Payload::Kept as u32 { Payload::Kept } else { Payload::Unused };
    let denormal = size.convert(S::ConvertUToF, F32, &[]) * 2f64.powi(-24);
    (size.lt(0x400).pick(denormal.bits(), shifted_size(size, payload)) | sign).cast(F32)
});

/// Rounds an f32, or its bits, to a half as the round mode, the denormal mode and `FP16_OVFL` say.
pub(super) fn narrow(x: Term, rules: Rules, payload: Payload) -> Term {
    x.bits().call(&NARROW, rules.with(payload.under(rules) as u32), &[])
}

helper!(NARROW(U32) -> U32 = |rules, [bits]| {
    let (size, sign) = (bits & 0x7fff_ffff, bits >> 16 & SIGN);
    let mut half = if rules.has(Rules::NATIVE_HALVES) && rules.round(16) == Round::Nearest {
        let overflows = (size - F32_GREATEST_HALF).lt(F32_INFINITY - F32_GREATEST_HALF);
        let bits = if rules.has(Rules::FP16_OVERFLOW) { overflows.pick(bits & 1 << 31 | F32_GREATEST_HALF, bits) } else { bits };
        to_half(bits.cast(F32))
    } else {
        round_size(rules, size, sign) | sign
    };
    if rules.flushes_results(16) {
        half = flushed(half);
    }
    let nan = if rules.detail() == Payload::Kept as u32 { size.field(13, 9, false) | sign } else { size.constant(0) };
    bits.cast(F32).is_nan().pick(nan | (INFINITY | QUIET), half)
});

/// Rounds the magnitude of an f32 that is not a NaN.
fn round_size<'a>(rules: Rules, size: Term<'a>, sign: Term<'a>) -> Term<'a> {
    // Below the least normal half, the exponent leaves the digits and goes into the shift.
    let exponent = (size >> 23).clamp(1, 113);
    let (digits, dropped) = (size - ((exponent - 1) << 23), (size.constant(126) - exponent).min(26));
    let all_dropped = (size.constant(1) << dropped) - 1;
    let overflow = if rules.has(Rules::FP16_OVERFLOW) { INFINITY - 1 } else { INFINITY };
    let (bias, limit) = match rules.round(16) {
        Round::Nearest => ((all_dropped >> 1) + (digits >> dropped & 1), size.constant(overflow)),
        Round::Zero => (size.constant(0), size.constant(INFINITY - 1)),
        directed => {
            let outwards = sign.eq(if directed == Round::Up { 0 } else { SIGN });
            (outwards.pick(all_dropped, 0), outwards.pick(overflow, INFINITY - 1))
        }
    };
    let rounded = ((digits + bias) >> dropped).min(limit);
    if limit.known() == Some(INFINITY.into()) { rounded } else { size.eq(F32_INFINITY).pick(INFINITY, rounded) }
}
