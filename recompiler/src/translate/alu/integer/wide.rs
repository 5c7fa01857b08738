//! 64-bit integers as pairs of words, which is how registers hold them, and needs no `Int64`.

use spirv::Op as S;

use super::bits::{self, Shift};
use crate::ir::Type;
use crate::translate::alu::term::Term;

/// The low and the high word.
pub(super) type Wide<'a> = [Term<'a>; 2];

pub(super) fn extend(x: Term, signed: bool) -> Wide {
    [x, if signed { x.sar(31) } else { x.constant(0) }]
}

pub(super) fn multiply<'a>(a: Term<'a>, b: Term<'a>, signed: bool) -> Wide<'a> {
    let product = a.convert(if signed { S::SMulExtended } else { S::UMulExtended }, Type::U32_PAIR, &[b]);
    [product.element(0), product.element(1)]
}

/// The sum and its carry.
pub(super) fn add<'a>(a: Wide<'a>, b: Wide<'a>) -> (Wide<'a>, Term<'a>) {
    let (low, carry) = bits::add(a[0], b[0], None);
    let (high, carry) = bits::add(a[1], b[1], Some(carry));
    ([low, high], carry)
}

/// The nearest 32-bit number.
pub(super) fn saturate<'a>([low, high]: Wide<'a>, signed: bool) -> Term<'a> {
    let limit = if signed { high.sar(31) ^ 0x7fff_ffff } else { high.constant(u32::MAX) };
    high.eq(extend(low, signed)[1]).pick(low, limit)
}

/// The sum of 32-bit numbers: wrapped, or exact and then saturated.
pub(super) fn sum<'a>(
    first: Term<'a>,
    rest: impl IntoIterator<Item = Term<'a>>,
    signed: bool,
    clamp: bool,
) -> Term<'a> {
    if !clamp {
        return rest.into_iter().fold(first, |sum, term| sum + term);
    }
    saturate(rest.into_iter().fold(extend(first, signed), |sum, term| add(sum, extend(term, signed)).0), signed)
}

/// The low word of `x >> count`, for a count below 32.
pub(super) fn funnel<'a>([low, high]: Wide<'a>, count: Term<'a>) -> Term<'a> {
    match count.known() {
        Some(0) => low,
        Some(known) => low >> count | high << (32 - known as u32),
        None => low >> count | high << 1 << (count ^ 31),
    }
}

/// Shifts by `count` modulo 64.
pub(super) fn shift<'a>(direction: Shift, x @ [low, high]: Wide<'a>, count: Term<'a>) -> Wide<'a> {
    let (within, far) = (count & 31, (count & 32).ne(0));
    if direction == Shift::Left {
        let spilled = match within.known() {
            Some(0) => within,
            Some(known) => low >> (32 - known as u32),
            None => low >> 1 >> (within ^ 31),
        };
        return [far.pick(0, low << within), far.pick(low << within, high << within | spilled)];
    }
    let top = direction.by(high, within);
    [far.pick(top, funnel(x, within)), far.pick(extend(high, direction == Shift::Arithmetic)[1], top)]
}

/// The low `width` bits of `x`, extended. A width of 64 or more keeps all.
pub(super) fn truncate<'a>(x: Wide<'a>, width: Term<'a>, signed: bool) -> Wide<'a> {
    let spare = width.constant(64) - width.min(64);
    let back = if signed { Shift::Arithmetic } else { Shift::Right };
    shift(back, shift(Shift::Left, x, spare), spare).map(|word| width.eq(0).pick(0, word))
}

/// Joins two searches that give an index or -1, of which `second` looked 32 bits further on.
pub(super) fn first_found<'a>(first: Term<'a>, second: Term<'a>) -> Term<'a> {
    first.min(second | 32)
}
