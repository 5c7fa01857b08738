//! The three instructions around a Newton-Raphson division.

use super::format::Format;
use crate::decode::Opcode::*;
use crate::ir::Type;
use crate::translate::alu::Rules;
use crate::translate::alu::operation::Operation;
use crate::translate::alu::term::{BOOL, Term, U32, helper};

pub(super) fn translate<'a>(op: &Operation<'a>) -> Option<Term<'a>> {
    match op.opcode {
        VDivFmasF32 | VDivFmasF64 => {
            let [a, b, c] = op.floats();
            Some(a.fma(b, c).call(Format::of(a).pick(&UNSCALE), 0, &[c, op.flag()]))
        }
        VDivFixupF32 | VDivFixupF64 => Some(fix_quotient(op.floats(), true)),
        _ => None,
    }
}

/// The factor by which operands are moved away from the ends of the range.
fn step(format: Format) -> f64 {
    2f64.powi(2 * format.width as i32)
}

// What `v_div_scale` decided, as bits.
const SCALES_DENOMINATOR: u32 = 1;
const SCALES_NUMERATOR: u32 = 2;
const SCALES_BOTH: u32 = 3;
const DOWNWARDS: u32 = 4;
const HAS_ZERO: u32 = 8;

/// `v_div_scale`: the scaled operand, and whether the quotient must be scaled back. A division has two of them, which
/// share the decision.
pub(super) fn scale<'a>(op: &Operation<'a>) -> (Term<'a>, Term<'a>) {
    let [x, denominator, numerator] = op.floats();
    let format = Format::of(x);
    let decision = denominator.call(format.pick(&DECIDE_SCALE), 0, &[numerator]);
    let roles = match x.value {
        same if same == denominator.value => x.constant(SCALES_DENOMINATOR),
        same if same == numerator.value => x.constant(SCALES_NUMERATOR),
        _ => x.eq(denominator).pick(SCALES_DENOMINATOR, x.eq(numerator).pick(SCALES_NUMERATOR, 0)),
    };
    (x.call(format.pick(&APPLY_SCALE), 0, &[decision, roles]), ((decision & SCALES_BOTH) - 1).lt(2))
}

helper!(DECIDE_SCALE<F>(F, F) -> U32 = |_, [denominator, numerator]| {
    let format = Format::of(numerator);
    let (below, above) = (Format::exponent(denominator), Format::exponent(numerator));
    let huge_denominator = below.ge(2 * format.bias - 1);
    let tiny_quotient = (above + (format.bias - 1)).le(below);
    let cases = [
        (denominator.eq(0.0) | numerator.eq(0.0), HAS_ZERO),
        (above.ge(below + (format.bias + 1) * 3 / 4), SCALES_DENOMINATOR),
        (below.eq(0), SCALES_BOTH),
        (huge_denominator & tiny_quotient, SCALES_DENOMINATOR | DOWNWARDS),
        (huge_denominator, SCALES_BOTH | DOWNWARDS),
        (tiny_quotient, SCALES_NUMERATOR),
        (above.le(if format.width == 32 { 23 } else { 53 }), SCALES_BOTH),
    ];
    cases.into_iter().rev().fold(below.constant(0), |otherwise, (applies, decision)| applies.pick(decision, otherwise))
});

helper!(APPLY_SCALE<F>(F, U32, U32) -> F = |_, [x, decision, roles]| {
    let step = step(Format::of(x));
    let applies = (decision & roles).ne(0) | (decision & SCALES_BOTH).eq(SCALES_BOTH);
    let scaled = x * decision.ge(DOWNWARDS).pick(x.constant(step.recip()), step);
    decision.eq(HAS_ZERO).pick(f64::NAN, applies.pick(scaled, x))
});

// Only a quotient near either end of the range was scaled, so its estimate tells which way to go back.
helper!(UNSCALE<F>(F, F, BOOL) -> F = |_, [quotient, estimate, was_scaled]| {
    let step = step(Format::of(quotient));
    was_scaled.pick(quotient * estimate.abs().lt(2.0).pick(quotient.constant(step.recip()), step), quotient)
});

/// `v_div_fixup`. `checks_range` is false for halves, whose quotients were computed in f32.
pub(in crate::translate::alu) fn fix_quotient<'a>(
    [quotient, denominator, numerator]: [Term<'a>; 3],
    checks_range: bool,
) -> Term<'a> {
    quotient.call(Format::of(quotient).pick(&FIX_QUOTIENT), Rules::only(checks_range.into()), &[denominator, numerator])
}

helper!(FIX_QUOTIENT<F>(F, F, F) -> F = |rules, [mut size, denominator, numerator]| {
    let format = Format::of(size);
    if rules.detail() == 1 {
        let vanishes = Format::exponent(denominator).gt(Format::exponent(numerator) + (format.bias + format.precision));
        // With finite operands, only an overflow makes the iteration give a NaN.
        size = vanishes.pick(0.0, size.is_nan().pick(f64::INFINITY, size));
    }
    let infinite = denominator.eq(0.0) | numerator.abs().eq(f64::INFINITY);
    let zero = numerator.eq(0.0) | denominator.abs().eq(f64::INFINITY);
    size = infinite.pick(f64::INFINITY, zero.pick(0.0, size));
    let sign = (Format::top(denominator) ^ Format::top(numerator)) & 1 << 31;
    let invalid = infinite & zero | denominator.is_nan() | numerator.is_nan();
    invalid.pick(-f64::NAN, Format::with_top(size, Format::top(size) & 0x7fff_ffff | sign))
});
