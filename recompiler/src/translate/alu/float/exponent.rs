//! Instructions that take floats apart, or scale them by powers of two.

use spirv::Op as S;

use super::format::{Format, flushed, magnified};
use crate::ir::Type;
use crate::translate::alu::Rules;
use crate::translate::alu::term::{F32, F64, Term, U32, helper};

/// `x` times two to any signed power, rounded once. GLSL's `Ldexp` is undefined beyond the normal exponents.
pub(super) fn scale<'a>(x: Term<'a>, exponent: Term<'a>) -> Term<'a> {
    let format = Format::of(x);
    match exponent.known() {
        Some(known) if (known as i32).unsigned_abs() < format.bias => x * format.two_to(exponent),
        _ => x.call(format.pick(&SCALE), 0, &[exponent]),
    }
}

helper!(SCALE<F>(F, U32) -> F = |_, [mut x, mut exponent]| {
    let format = Format::of(x);
    let lowest = (format.bias - 1).wrapping_neg();
    // A step down stops short of the lowest exponent by the precision. If it rounds, the last step gives zero anyway.
    let down = lowest.wrapping_add(format.precision + 1);
    for _ in 0..2 {
        let step = exponent.signed_gt(format.bias).pick(format.bias, exponent.signed_lt(lowest).pick(down, 0));
        (x, exponent) = (x * format.two_to(step), exponent - step);
    }
    x * format.two_to(exponent.clamp(lowest, format.bias))
});

/// A float with the same digits that is not denormal, and by how many places it was scaled up.
fn normalized(rules: Rules, x: Term) -> (Term, Term) {
    if rules.flushes_inputs(Format::of(x).width) {
        return (flushed(x), x.constant(0));
    }
    let (larger, places) = if x.ty() == F32 { (magnified(x), 149) } else { (x * 2f64.powi(54), 54) };
    (Format::is_tiny(x).pick(larger, x), Format::is_tiny(x).pick(places, 0))
}

/// Whether a number that is not denormal is finite, and not zero.
fn is_ordinary(x: Term) -> Term {
    (Format::exponent(x) - 1).lt(2 * Format::of(x).bias)
}

pub(in crate::translate::alu) fn mantissa_of(rules: Rules, x: Term) -> Term {
    x.call(Format::of(x).pick(&MANTISSA), rules.with(0), &[])
}

pub(in crate::translate::alu) fn exponent_of(rules: Rules, x: Term) -> Term {
    x.call(Format::of(x).pick(&EXPONENT), rules.with(0), &[])
}

helper!(MANTISSA<F>(F) -> F = |rules, [x]| {
    let (format, (x, _)) = (Format::of(x), normalized(rules, x));
    let top = Format::top(x) & !format.exponent_mask() | (format.bias - 1) << format.exponent_shift();
    is_ordinary(x).pick(Format::with_top(x, top), x)
});

helper!(EXPONENT<F>(F) -> U32 = |rules, [x]| {
    let (x, places) = normalized(rules, x);
    is_ordinary(x).pick(Format::exponent(x) - (Format::of(x).bias - 1) - places, 0)
});

/// The first 1,201 bits of 2/π.
const TWO_OVER_PI: [u32; 38] = [
    0xa2f9_836e,
    0x4e44_1529,
    0xfc27_57d1,
    0xf534_ddc0,
    0xdb62_9599,
    0x3c43_9041,
    0xfe51_63ab,
    0xdebb_c561,
    0xb724_6e3a,
    0x424d_d2e0,
    0x0649_2eea,
    0x09d1_921c,
    0xfe1d_eb1c,
    0xb129_a73e,
    0xe882_35f5,
    0x2ebb_4484,
    0xe99c_7026,
    0xb45f_7e41,
    0x3991_d639,
    0x8353_39f4,
    0x9c84_5f8b,
    0xbdf9_283b,
    0x1ff8_97ff,
    0xde05_980f,
    0xef2f_118b,
    0x5a0a_6d1f,
    0x6d36_7ecf,
    0x27cb_09b7,
    0x4f46_3f66,
    0x9e5f_ea2d,
    0x7527_bac7,
    0xebe5_f17b,
    0x3d07_39f7,
    0x8a52_92ea,
    0x6bfb_5fb1,
    0x1f8d_5d08,
    0x5603_3046,
    0xfc7b_0000,
];

/// `v_trig_preop_f64`: 53 bits of 2/π, from those that matter in a product with `x`.
pub(super) fn two_over_pi_segment<'a>(x: Term<'a>, segment: Term<'a>) -> Term<'a> {
    Format::exponent(x).call(&TWO_OVER_PI_SEGMENT, 0, &[segment & 31])
}

helper!(TWO_OVER_PI_WORD(U32) -> U32 = |_, [index]| {
    (0u32..).zip(TWO_OVER_PI).fold(index.constant(0), |other, (at, word)| index.eq(at).pick(word, other))
});

helper!(TWO_OVER_PI_SEGMENT(U32, U32) -> F64 = |_, [exponent, segment]| {
    let skipped = segment * 53 + (exponent.max(1077) - 1077);
    let words = [0u32, 1, 2].map(|index| ((skipped >> 5) + index).call(&TWO_OVER_PI_WORD, 0, &[]));
    let [upper, lower] = [0, 1].map(|index| words[index] << (skipped & 31) | words[index + 1] >> 1 >> (!skipped & 31));
    let [upper, lower] = [upper, lower >> 11].map(|word| word.convert(S::ConvertUToF, F64, &[]));
    scale(upper * 2f64.powi(21) + lower, exponent.ge(1968).pick(128, 0) - 53 - skipped)
});
