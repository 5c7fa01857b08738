//! One f16 operation, from halves to a half, computed in f32 or on the bits.

use std::f64::consts::TAU;

use spirv::GlslStd450Op as Glsl;

use super::convert::{INFINITY, Payload, QUIET, SIGN, is_nan, narrow, read, widen};
use super::native;
use crate::decode::Opcode::{self, *};
use crate::translate::alu::float;
use crate::translate::alu::rules::{Round, Rules};
use crate::translate::alu::term::{F32, Term, U32, helper};

/// What an invalid operation gives, as a half and as an f32.
pub(super) const INVALID: u32 = 0xfe00;
const F32_INVALID: u32 = 0xffc0_0000;

/// Calls the helper for `opcode`, which is one of those that [`compute`] names.
pub(super) fn call<'a>(rules: Rules, opcode: Opcode, halves: &[Term<'a>]) -> Term<'a> {
    native::single(rules, opcode, halves).unwrap_or_else(|| emulate(rules, opcode, halves))
}

/// As [`call`], without the device's f16 arithmetic.
pub(super) fn emulate<'a>(rules: Rules, opcode: Opcode, halves: &[Term<'a>]) -> Term<'a> {
    let helper = [&HALF_OF_ONE, &HALF_OF_TWO, &HALF_OF_THREE][halves.len() - 1];
    halves[0].call(helper, rules.with(Rules::operation(opcode, false)), &halves[1..])
}

helper!(HALF_OF_ONE(U32) -> U32 = |rules, [a]| compute(rules, [a; 3], 1));
helper!(HALF_OF_TWO(U32, U32) -> U32 = |rules, [a, b]| compute(rules, [a, b, b], 2));
helper!(HALF_OF_THREE(U32, U32, U32) -> U32 = |rules, halves| compute(rules, halves, 3));

fn compute<'a>(rules: Rules, halves @ [a, b, c]: [Term<'a>; 3], count: usize) -> Term<'a> {
    let opcode = rules.opcode();
    let (min, max) = (|x, y| call(rules, VMinF16, &[x, y]), |x, y| call(rules, VMaxF16, &[x, y]));
    // The first NaN source, or else `otherwise`, made quiet.
    let first_nan = |wide: [Term<'a>; 3], otherwise: Term<'a>| {
        (0..count).rev().fold(otherwise, |later, index| wide[index].is_nan().pick(halves[index], later)) & 0xffff
            | QUIET
    };
    match opcode {
        VMinF16 | VMaxF16 => extreme(rules, opcode == VMaxF16, [a, b].map(|half| read(half, rules))),
        VMed3F16 => {
            let top = max(max(a, b), c);
            let is_top = |half| widen(half, rules, Payload::Unused).eq(widen(top, rules, Payload::Unused));
            let middle = max(is_top(a).pick(b, a), (is_top(a) | is_top(b)).pick(c, b));
            (is_nan(a) | is_nan(b) | is_nan(c)).pick(min(min(a, b), c), middle)
        }
        VPkAddF16 | VPkMulF16 | VPkFmaF16 => {
            let wide = halves.map(|half| widen(half, rules, Payload::Unused));
            let result = in_single(rules, wide);
            result.is_nan().pick(first_nan(wide, a.constant(INVALID)), narrow(result, rules, Payload::Unused))
        }
        VRcpF16 | VSqrtF16 | VRsqF16 | VLogF16 | VExpF16 | VFractF16 | VSinF16 | VCosF16 => {
            let wide = [widen(a, rules, Payload::Unused); 3];
            let result = in_single(rules, wide);
            let half = narrow(result.is_nan().pick(F32_INVALID, result.bits()), rules, Payload::Kept);
            wide[0].is_nan().pick(first_nan(wide, a), half)
        }
        VDivFixupF16 => {
            let wide @ [_, denominator, numerator] = halves.map(|half| widen(half, rules, Payload::Kept));
            narrow(propagate(&[numerator, denominator], float::fix_quotient(wide, false).bits()), rules, Payload::Kept)
        }
        _ => {
            let mut wide = halves.map(|half| widen(half, rules, Payload::Kept));
            if opcode == VLdexpF16 {
                // Scaling further changes no result, and could leave the range of f32.
                let exponent = b.field(0, 16, true).clamp(60u32.wrapping_neg(), 60);
                wide[1] = ((exponent + 127) << 23).cast(F32);
            }
            let result = in_single(rules, wide);
            narrow(propagate(&wide[..count], result.is_nan().pick(F32_INVALID, result.bits())), rules, Payload::Kept)
        }
    }
}

/// The bits of the first NaN among `sources`, or else `result`. Devices do not agree on which NaN arithmetic gives.
fn propagate<'a>(sources: &[Term<'a>], result: Term<'a>) -> Term<'a> {
    sources.iter().rev().fold(result, |later, source| source.is_nan().pick(source.bits(), later))
}

/// An f32 that rounds to the right half. Products of halves are exact, and no f32 here is denormal.
pub(super) fn in_single<'a>(rules: Rules, [x, y, z]: [Term<'a>; 3]) -> Term<'a> {
    let round = rules.round(16);
    // SPIR-V defines none of these below zero, and two of them not at zero.
    let on_positive = |code, at_zero: Term<'a>| x.eq(0.0).pick(at_zero, x.lt(0.0).pick(f64::NAN, x.apply(code, &[])));
    let signed_infinity = || (x.bits() | 0x7f80_0000).cast(F32);
    match rules.opcode() {
        // f32 has more than twice the digits, so rounding a sum to nearest twice does no harm.
        VAddF16 | VPkAddF16 if round == Round::Nearest => x + y,
        VAddF16 | VPkAddF16 => sum_to_odd(x, y, round),
        VMulF16 | VPkMulF16 | VLdexpF16 => x * y,
        VFmaF16 | VPkFmaF16 => sum_to_odd(x * y, z, round),
        VRcpF16 => x.eq(0.0).pick(signed_infinity(), x.reciprocal()),
        VSqrtF16 => on_positive(Glsl::Sqrt, x),
        VRsqF16 => on_positive(Glsl::InverseSqrt, signed_infinity()),
        VLogF16 => on_positive(Glsl::Log2, x.constant(f64::NEG_INFINITY)),
        // Only infinity may give infinity here, since `FP16_OVFL` tells it from an overflow.
        VExpF16 => {
            x.eq(f64::INFINITY).pick(x, x.eq(f64::NEG_INFINITY).pick(0.0, x.clamp(-64.0, 64.0).apply(Glsl::Exp2, &[])))
        }
        VFractF16 => {
            let (fraction, below_one) = (x - x.apply(Glsl::Floor, &[]), 1.0 - 2f64.powi(-11));
            fraction.gt(below_one).pick(below_one, fraction)
        }
        VSinF16 => {
            let turns = float::reduce_turns(x);
            let size = quarter_sine(turns.abs().gt(0.25).pick(x.constant(0.5) - turns.abs(), turns.abs()));
            x.eq(0.0).pick(x, (turns.lt(0.0) & size.ne(0.0)).pick(-size, size))
        }
        VCosF16 => quarter_sine(x.constant(0.25) - float::reduce_turns(x).abs()),
        VFloorF16 => x.apply(Glsl::Floor, &[]),
        VCeilF16 => x.apply(Glsl::Ceil, &[]),
        VTruncF16 => x.apply(Glsl::Trunc, &[]),
        VRndneF16 => x.apply(Glsl::RoundEven, &[]),
        _ => float::mantissa_of(rules, x),
    }
}

/// A sum whose last bit says whether it is inexact, so that rounding it again is like rounding the exact sum.
fn sum_to_odd<'a>(x: Term<'a>, y: Term<'a>, round: Round) -> Term<'a> {
    // Only when rounding down do opposite numbers sum to -0.
    let sum = if round == Round::Down { -(-x - y) } else { x + y };
    // Knuth's two-sum. The error is a NaN, and so not unequal to zero, if the sum is not finite.
    let part = sum - x;
    let error = (x - (sum - part)) + (y - part);
    let towards_zero = sum.bits() - ((sum.bits() ^ error.bits()) >> 31);
    error.ne(0.0).pick(towards_zero | 1, sum.bits()).cast(F32)
}

/// The sine of at most a quarter turn, by its series to the 13th power. Vulkan's own may be off by 2^-11.
fn quarter_sine(turns: Term) -> Term {
    let coefficient = |k: i32| (-1f64).powi(k) * TAU.powi(2 * k + 1) / (1..=2 * k + 1).map(f64::from).product::<f64>();
    let series = (0..6).rev().fold(turns.constant(coefficient(6)), |sum, k| sum.fma(turns * turns, coefficient(k)));
    turns.abs().eq(0.25).pick(turns * 4.0, series * turns)
}

/// -0 is below +0, and a NaN loses to a number, except that in IEEE mode a signaling one wins and becomes quiet.
fn extreme<'a>(rules: Rules, greatest: bool, halves @ [a, b]: [Term<'a>; 2]) -> Term<'a> {
    let [first, second] = halves.map(|half| half & 0x7fff ^ (half & SIGN).ne(0).pick(u32::MAX, 0));
    let first_wins = if greatest { first.signed_gt(second) } else { first.signed_lt(second) };
    let mut result = (!is_nan(a) & (is_nan(b) | first_wins)).pick(a, b);
    if rules.has(Rules::IEEE) {
        for half in [b, a] {
            result = ((half & 0x7fff) - (INFINITY + 1)).lt(QUIET - 1).pick(half | QUIET, result);
        }
    }
    result & 0xffff
}
