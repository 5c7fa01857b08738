//! Arithmetic, extremes, rounding to integers, and transcendental functions.

use std::f64::consts::TAU;

use spirv::GlslStd450Op as Glsl;

use super::format::{Format, flushed, magnified};
use super::{cube, exponent, reduce_turns};
use crate::decode::Opcode::*;
use crate::ir::{Op, Type};
use crate::translate::alu::half;
use crate::translate::alu::operation::Operation;
use crate::translate::alu::rules::{Round, Rules};
use crate::translate::alu::term::{F32, F64, Term, helper};

pub(super) fn translate<'a>(op: &Operation<'a>) -> Option<Term<'a>> {
    let x = |index| op.float(index);
    let (min, max) = (|a, b| extreme(op.rules, false, a, b), |a, b| extreme(op.rules, true, a, b));
    Some(match op.opcode {
        VAddF32 | VAddF64 => x(0) + x(1),
        VSubF32 => x(0) - x(1),
        VSubrevF32 => x(1) - x(0),
        VMulF32 | VMulF64 => x(0) * x(1),
        VFmaF32 | VFmacF32 | VFmamkF32 | VFmaakF32 | VFmaF64 => x(0).fma(x(1), x(2)),
        VMadF32 | VMacF32 | VMadmkF32 | VMadakF32 => x(0) * x(1) + x(2),
        VMulLegacyF32 => x(0).call(&LEGACY_PRODUCT, op.rules.with(0), &[x(1)]),
        VFmaLegacyF32 | VFmacLegacyF32 => x(0).call(&LEGACY_FMA, op.rules.with(0), &[x(1), x(2)]),
        VMullitF32 => {
            let lowest = f64::from(f32::MIN);
            (x(1).gt(lowest) & x(2).gt(0.0) & !is_zero(op.rules, x(2)))
                .pick(x(0).call(&LEGACY_PRODUCT, op.rules.with(0), &[x(1)]), lowest)
        }
        VFmaMixF32 => half::mixed_fma(op),
        VDot2F32F16 | VDot2cF32F16 => half::dot(op),
        VMinF32 | VMinF64 => min(x(0), x(1)),
        VMaxF32 | VMaxF64 => max(x(0), x(1)),
        VMin3F32 => min(min(x(0), x(1)), x(2)),
        VMax3F32 => max(max(x(0), x(1)), x(2)),
        VMed3F32 => median(op.rules, op.floats()),
        VTruncF32 | VTruncF64 => to_whole(op.rules, Round::Zero, x(0)),
        VRndneF32 | VRndneF64 => to_whole(op.rules, Round::Nearest, x(0)),
        VFloorF32 | VFloorF64 => to_whole(op.rules, Round::Down, op.inspected_float(0)),
        VCeilF32 | VCeilF64 => to_whole(op.rules, Round::Up, op.inspected_float(0)),
        VFractF32 | VFractF64 => x(0).call(Format::of(x(0)).pick(&FRACTION), op.rules.with(0), &[]),
        VRcpF32 | VRcpIflagF32 | VRcpF64 => x(0).reciprocal(),
        VSqrtF32 | VSqrtF64 => x(0).apply(Glsl::Sqrt, &[]),
        VRsqF32 => x(0).apply(Glsl::InverseSqrt, &[]),
        // NVIDIA's driver gives 0 for a NaN.
        VRsqF64 => x(0).is_nan().pick(x(0), x(0).apply(Glsl::InverseSqrt, &[])),
        VExpF32 => x(0).apply(Glsl::Exp2, &[]),
        VLogF32 => x(0).apply(Glsl::Log2, &[]),
        VSinF32 | VCosF32 => x(0).call(&SINE, Rules::only((op.opcode == VCosF32).into()), &[]),
        VLdexpF32 | VLdexpF64 => exponent::scale(x(0), op.word(1)),
        VFrexpMantF32 | VFrexpMantF64 => exponent::mantissa_of(op.rules, op.inspected_float(0)),
        VTrigPreopF64 => exponent::two_over_pi_segment(x(0), op.word(1)),
        VCubeidF32 => cube::coordinates(op.floats()).element(0),
        VCubescF32 => cube::coordinates(op.floats()).element(1),
        VCubetcF32 => cube::coordinates(op.floats()).element(2),
        VCubemaF32 => cube::coordinates(op.floats()).element(3),
        _ => return None,
    })
}

/// A device that flushes a denormal in a product need not do so in a comparison, so the exponent decides.
fn is_zero(rules: Rules, x: Term) -> Term {
    if keeps_denormals(rules) { x.eq(0.0) } else { Format::is_tiny(x) }
}

fn keeps_denormals(rules: Rules) -> bool {
    rules.has(Rules::HOST_KEEPS_F32) && !rules.flushes_inputs(32)
}

/// Whether a legacy product is zero, and its factors, flushed where a denormal counts as zero. NVIDIA's driver can
/// put a legacy product of its own in place of the choice, in which a denormal does not.
fn legacy_factors<'a>(rules: Rules, a: Term<'a>, b: Term<'a>) -> (Term<'a>, [Term<'a>; 2]) {
    let [a, b] = [a, b].map(|factor| if keeps_denormals(rules) { factor } else { flushed(factor) });
    (a.eq(0.0) | b.eq(0.0), [a, b])
}

helper!(LEGACY_PRODUCT(F32, F32) -> F32 = |rules, [a, b]| {
    let (is_zero, [a, b]) = legacy_factors(rules, a, b);
    is_zero.pick(0.0, a * b)
});
helper!(LEGACY_FMA(F32, F32, F32) -> F32 = |rules, [a, b, c]| {
    let (is_zero, [a, b]) = legacy_factors(rules, a, b);
    is_zero.pick(if rules.has(Rules::HOST_KEEPS_F32) { c } else { flushed(c) }, a.fma(b, c))
});

// The hardware takes turns of any size, and a device is only accurate within half a turn of zero.
helper!(SINE(F32) -> F32 = |rules, [turns]| {
    (reduce_turns(turns) * TAU).apply(if rules.detail() == 1 { Glsl::Cos } else { Glsl::Sin }, &[])
});

// The fraction of a small negative number must not round to 1.
helper!(FRACTION<F>(F) -> F = |rules, [x]| {
    let is_single = x.ty() == F32;
    let x = if is_single && rules.flushes_inputs(32) { Format::is_tiny(x).pick(0.0, x) } else { x };
    let fraction = x - x.apply(Glsl::Floor, &[]);
    fraction.ge(1.0).pick(if is_single { 1f32.next_down().into() } else { 1f64.next_down() }, fraction)
});

/// The constant as a number, unless it is a NaN.
fn number(x: Term) -> Option<f64> {
    let bits = x.known()?;
    Some(if x.ty() == F32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }).filter(|x| !x.is_nan())
}

fn can_signal(rules: Rules, x: Term) -> bool {
    let is_computed =
        matches!(x.op(), Op::Exact(_)) || matches!(x.op(), Op::Call(helper, _) if EXTREME.contains(helper));
    rules.has(Rules::IEEE) && !is_computed && number(x).is_none()
}

/// A NaN loses to a number, except that in IEEE mode a signaling one gives a quiet NaN.
fn extreme<'a>(rules: Rules, greatest: bool, a: Term<'a>, b: Term<'a>) -> Term<'a> {
    match (can_signal(rules, a) || can_signal(rules, b), greatest) {
        (true, _) => a.call(Format::of(a).pick(&EXTREME), Rules::only(greatest.into()), &[b]),
        (false, true) => a.max(b),
        (false, false) => a.min(b),
    }
}

helper!(EXTREME<F>(F, F) -> F = |rules, [a, b]| {
    let quiet: u32 = 1 << (Format::of(a).exponent_shift() - 1);
    let [first, second] = [a, b].map(|x| x.is_nan() & (Format::top(x) & quiet).eq(0));
    (first | second).pick(f64::NAN, if rules.detail() == 1 { a.max(b) } else { a.min(b) })
});

/// With a NaN among them, it is the minimum of the three.
fn median<'a>(rules: Rules, [a, b, c]: [Term<'a>; 3]) -> Term<'a> {
    for [x, one, other] in [[a, b, c], [b, a, c], [c, a, b]] {
        if let (Some(one), Some(other), false) = (number(one), number(other), can_signal(rules, x)) {
            return x.clamp(one.min(other), one.max(other));
        }
    }
    a.call(&MEDIAN, rules.with(0), &[b, c])
}

helper!(MEDIAN(F32, F32, F32) -> F32 = |rules, [a, b, c]| {
    let least = extreme(rules, false, extreme(rules, false, a, b), c);
    (a.is_nan() | b.is_nan() | c.is_nan()).pick(least, c.clamp(a.min(b), a.max(b)))
});

/// Rounds to a whole number. Rounding up or down takes a denormal far from where zero goes, so it is read as the mode
/// says, whatever the device does.
pub(super) fn to_whole(rules: Rules, round: Round, x: Term) -> Term {
    let can_differ = rules.flushes_inputs(32) || rules.must_rescue_f32();
    match (x.ty(), round) {
        (F64, Round::Nearest | Round::Zero) => x.call(&TO_WHOLE_DOUBLE, Rules::only(round as u32), &[]),
        (F32, Round::Up | Round::Down) if can_differ => x.call(&TO_WHOLE, rules.with(round as u32), &[]),
        _ => x.apply(ROUNDINGS[round as usize], &[]),
    }
}

const ROUNDINGS: [Glsl; 4] = [Glsl::RoundEven, Glsl::Ceil, Glsl::Floor, Glsl::Trunc];

helper!(TO_WHOLE(F32) -> F32 = |rules, [x]| {
    let read = if rules.flushes_inputs(32) { flushed(x) } else { Format::is_tiny(x).pick(magnified(x) * 1e-9, x) };
    read.apply(ROUNDINGS[rules.detail() as usize], &[])
});

// lavapipe's `Trunc` and `RoundEven` are wrong for some doubles, so both are made of `Floor`.
helper!(TO_WHOLE_DOUBLE(F64) -> F64 = |rules, [x]| {
    let mut whole = x.abs().apply(Glsl::Floor, &[]);
    if rules.detail() == Round::Nearest as u32 {
        let (rest, is_odd) = (x.abs() - whole, (whole * 0.5).apply(Glsl::Floor, &[]).ne(whole * 0.5));
        whole = (rest.gt(0.5) | rest.eq(0.5) & is_odd).pick(whole + 1.0, whole);
    }
    Format::with_top(whole, Format::top(whole) | Format::top(x) & 1 << 31)
});
