//! Scalar and vector comparisons.

use spirv::Op as S;

use super::Rules;
use super::float::{self, Format};
use super::half::{self, Payload};
use super::operation::{Operation, is_signed};
use super::term::{BOOL, F32, Term, U32, helper};
use crate::decode::{Predicate, Type as Guest};

/// A predicate's number has one bit for each order that it admits.
const LESS: u32 = 1;
const EQUAL: u32 = 2;
const GREATER: u32 = 4;
const UNORDERED: u32 = 8;

pub(super) fn translate<'a>(op: &Operation<'a>, predicate: Predicate) -> Term<'a> {
    let (ty, orders) = (op.source_type(0), predicate as u32);
    let signed = is_signed(ty);
    match (predicate, ty) {
        (Predicate::False | Predicate::True, _) => op.anchor.build(|b| b.bool(predicate == Predicate::True)),
        (Predicate::Class, _) => class(op),
        (_, Guest::F32) => singles(op.rules, orders, [0, 1].map(|index| op.inspected_float(index))),
        (_, Guest::F64) => floats(orders, op.floats()),
        (_, Guest::F16) => floats(orders, [0, 1].map(|index| half::widen(op.half(index), op.rules, Payload::Unused))),
        (_, Guest::I16 | Guest::U16) => {
            integers(orders, signed, [0, 1].map(|index| op.half(index).field(0, 16, signed)))
        }
        (_, Guest::I64 | Guest::U64) => {
            let ([a_low, a_high], [b_low, b_high]) = (op.words(0), op.words(1));
            let (low, high) = (integers(orders, false, [a_low, b_low]), integers(orders, signed, [a_high, b_high]));
            match predicate {
                Predicate::Eq => low & high,
                Predicate::Lg => low | high,
                _ => a_high.eq(b_high).pick(low, high),
            }
        }
        _ => integers(orders, signed, [op.word(0), op.word(1)]),
    }
}

fn integers<'a>(orders: u32, signed: bool, [a, b]: [Term<'a>; 2]) -> Term<'a> {
    const CODES: [[S; 6]; 2] = [
        [S::ULessThan, S::IEqual, S::ULessThanEqual, S::UGreaterThan, S::INotEqual, S::UGreaterThanEqual],
        [S::SLessThan, S::IEqual, S::SLessThanEqual, S::SGreaterThan, S::INotEqual, S::SGreaterThanEqual],
    ];
    a.convert(CODES[usize::from(signed)][orders as usize - 1], BOOL, &[b])
}

fn floats<'a>(orders: u32, [a, b]: [Term<'a>; 2]) -> Term<'a> {
    const CODES: [[S; 2]; 6] = [
        [S::FOrdLessThan, S::FUnordLessThan],
        [S::FOrdEqual, S::FUnordEqual],
        [S::FOrdLessThanEqual, S::FUnordLessThanEqual],
        [S::FOrdGreaterThan, S::FUnordGreaterThan],
        [S::FOrdNotEqual, S::FUnordNotEqual],
        [S::FOrdGreaterThanEqual, S::FUnordGreaterThanEqual],
    ];
    match CODES.get(((orders & !UNORDERED) as usize).wrapping_sub(1)) {
        Some(codes) => a.convert(codes[usize::from(orders >= UNORDERED)], BOOL, &[b]),
        None if orders == UNORDERED => a.is_nan() | b.is_nan(),
        None => !(a.is_nan() | b.is_nan()),
    }
}

fn mirrored(orders: u32) -> u32 {
    orders & (EQUAL | UNORDERED) | (orders & LESS) << 2 | (orders & GREATER) >> 2
}

/// Reads denormals as the mode says, whatever the device does with them. That can matter only when both sides are
/// below the least normal number.
fn singles<'a>(rules: Rules, orders: u32, [a, b]: [Term<'a>; 2]) -> Term<'a> {
    let is_plain =
        matches!(orders, 7 | UNORDERED) || a.value == b.value || !(rules.flushes_inputs(32) || rules.must_rescue_f32());
    if is_plain || [a, b].iter().any(|x| x.known().is_some_and(|bits| bits & 0x7f80_0000 != 0)) {
        return floats(orders, [a, b]);
    }
    if rules.flushes_inputs(32) && a.known().is_some() && b.known().is_none() {
        return singles(rules, mirrored(orders), [b, a]);
    }
    if rules.flushes_inputs(32) && b.known().is_some() {
        // A comparison with zero becomes one with the nearest normal number.
        let (unordered, least) = (orders & UNORDERED, f64::from(f32::MIN_POSITIVE));
        let (x, orders, bound) = match orders & !UNORDERED {
            LESS => (a, LESS | EQUAL, -least),
            GREATER => (a, GREATER | EQUAL, least),
            EQUAL => (a.abs(), LESS, least),
            both if both == LESS | GREATER => (a.abs(), GREATER | EQUAL, least),
            up_to if up_to == LESS | EQUAL => (a, LESS, least),
            _ => (a, GREATER, -least),
        };
        return floats(orders | unordered, [x, x.constant(bound)]);
    }
    // Four helpers serve all twelve predicates.
    match orders {
        UNORDERED.. => !singles(rules, !orders & 7, [a, b]),
        _ if orders & (LESS | GREATER) == GREATER => singles(rules, mirrored(orders), [b, a]),
        _ => a.call(&COMPARE_SINGLES, rules.with(orders), &[b]),
    }
}

helper!(COMPARE_SINGLES(F32, F32) -> BOOL = |rules, sides @ [a, b]| {
    let (orders, either) = (rules.detail(), (a.bits() | b.bits()) & 0x7f80_0000);
    match (rules.flushes_inputs(32), orders & EQUAL) {
        (true, 0) => floats(orders, sides) & either.ne(0),
        (true, _) => floats(orders, sides) | either.eq(0),
        (false, _) => floats(orders, sides.map(|x| either.eq(0).pick(float::magnified(x), x))),
    }
});

fn class<'a>(op: &Operation<'a>) -> Term<'a> {
    // Each format is brought to the top of a word, with a sticky bit for what does not fit.
    let (top, exponent_bits) = match op.source_type(0) {
        Guest::F16 => (op.half(0) << 16, 5),
        Guest::F32 => (op.intact_float(0).bits(), 8),
        _ => (Format::top(op.intact_float(0)) | op.word(0).split()[0].min(1), 11),
    };
    top.call(&CLASS, Rules::only(exponent_bits), &[op.word(1)])
}

helper!(CLASS(U32, U32) -> BOOL = |rules, [top, mask]| {
    let least_normal: u32 = 1 << (31 - rules.detail());
    let (infinity, size) = ((1 << 31) - least_normal, top & 0x7fff_ffff);
    let rank = size.eq(infinity).pick(3, size.ge(least_normal).pick(2, size.min(1)));
    // Negative numbers count down from bit 5, and positive ones up from bit 6.
    let bit = size.gt(infinity).pick(top.field(30 - rules.detail(), 1, false), (rank ^ top.sar(31)) + 6);
    (mask >> bit & 1).ne(0)
});
