//! Scalar instructions on numbers. Those that may act on lane masks are translated with the masks.

use spirv::GlslStd450Op as Glsl;

use super::bits::{self, Shift};
use super::wide::{self, Wide};
use crate::decode::Opcode::*;
use crate::translate::alu::operation::{Operation, Output, is_signed};
use crate::translate::alu::term::Term;

pub(in crate::translate::alu) fn scalar(op: &Operation) -> Option<Output> {
    arithmetic(op).or_else(|| on_word(op)).or_else(|| on_pair(op))
}

fn flagged((value, flag): (Term, Term)) -> Output {
    Output::from(value).with_flag(flag)
}

fn nonzero(value: Term) -> Output {
    flagged((value, value.ne(0)))
}

fn nonzero_pair(value: Wide) -> Output {
    Output::from(value).with_flag((value[0] | value[1]).ne(0))
}

fn arithmetic(op: &Operation) -> Option<Output> {
    let (a, b, signed) = (op.word(0), op.word(1), is_signed(op.result_type()));
    let shift_add = |count: u32| {
        let (sum, carry) = bits::add(a << count, b, None);
        flagged((sum, carry | a.ge(1 << (32 - count))))
    };
    Some(match op.opcode {
        SAddU32 => flagged(bits::add(a, b, None)),
        SSubU32 => flagged(bits::subtract(a, b, None)),
        SAddcU32 => flagged(bits::add(a, b, Some(op.flag()))),
        SSubbU32 => flagged(bits::subtract(a, b, Some(op.flag()))),
        SAddI32 | SAddkI32 => flagged((a + b, (a + b).signed_lt(a) ^ b.signed_lt(0))),
        SSubI32 => flagged((a - b, (a - b).signed_lt(0) ^ a.signed_lt(b))),
        SLshl1AddU32 => shift_add(1),
        SLshl2AddU32 => shift_add(2),
        SLshl3AddU32 => shift_add(3),
        SLshl4AddU32 => shift_add(4),
        SMinI32 => flagged((a.signed_min(b), a.signed_lt(b))),
        SMinU32 => flagged((a.min(b), a.lt(b))),
        SMaxI32 => flagged((a.signed_max(b), a.signed_gt(b))),
        SMaxU32 => flagged((a.max(b), a.gt(b))),
        SMulI32 | SMulkI32 => (a * b).into(),
        SMulHiU32 | SMulHiI32 => wide::multiply(a, b, signed)[1].into(),
        SAbsI32 => nonzero(a.apply(Glsl::SAbs, &[])),
        SAbsdiffI32 => nonzero((a - b).apply(Glsl::SAbs, &[])),
        _ => return None,
    })
}

fn on_word(op: &Operation) -> Option<Output> {
    let (a, b, signed) = (op.word(0), op.word(1), is_signed(op.source_type(0)));
    Some(match op.opcode {
        SMovkI32 => a.into(),
        SCmovkI32 => op.flag().pick(a, op.old()[0]).into(),
        SLshlB32 => nonzero(a << (b & 31)),
        SLshrB32 => nonzero(a >> (b & 31)),
        SAshrI32 => nonzero(a.sar(b & 31)),
        SBfeU32 | SBfeI32 => nonzero(bits::extract(a, b & 31, b.field(16, 7, false), signed)),
        SBfmB32 => bits::mask(a, b).into(),
        SPackLlB32B16 => Term::pack([a, b]).into(),
        SPackLhB32B16 => b.insert(a, 0, 16).into(),
        SPackHhB32B16 => b.insert(a.half(true), 0, 16).into(),
        SBrevB32 => bits::reverse(a).into(),
        SBcnt0I32B32 => nonzero(bits::count_ones(!a)),
        SBcnt1I32B32 => nonzero(bits::count_ones(a)),
        SFf0I32B32 => bits::lowest(!a).into(),
        SFf1I32B32 => bits::lowest(a).into(),
        SFlbitI32B32 | SFlbitI32 => bits::leading(a, signed).into(),
        SSextI32I8 => a.field(0, 8, true).into(),
        SSextI32I16 => a.field(0, 16, true).into(),
        SBitset0B32 => (op.old()[0] & !(a.constant(1) << (a & 31))).into(),
        SBitset1B32 => (op.old()[0] | a.constant(1) << (a & 31)).into(),
        SBitcmp0B32 => Output::flag((a & b.constant(1) << (b & 31)).eq(0)),
        SBitcmp1B32 => Output::flag((a & b.constant(1) << (b & 31)).ne(0)),
        _ => return None,
    })
}

fn on_pair<'a>(op: &Operation<'a>) -> Option<Output> {
    let (a @ [low, high], b, signed) = (op.words(0), op.word(1), is_signed(op.source_type(0)));
    let right = if signed { Shift::Arithmetic } else { Shift::Right };
    let shifted = |word: u32, count| wide::shift(Shift::Left, wide::extend(low.constant(word), word > 1), count);
    let with_bit = |combine: fn(Term<'a>, Term<'a>) -> Term<'a>| {
        let (old, bit) = (op.old(), shifted(1, low));
        Output::from([combine(old[0], bit[0]), combine(old[1], bit[1])])
    };
    Some(match op.opcode {
        SLshlB64 => nonzero_pair(wide::shift(Shift::Left, a, b)),
        SLshrB64 | SAshrI64 => nonzero_pair(wide::shift(right, a, b)),
        SBfeU64 | SBfeI64 => nonzero_pair(wide::truncate(wide::shift(right, a, b), b.field(16, 7, false), signed)),
        SBfmB64 => wide::shift(Shift::Left, shifted(u32::MAX, low).map(|word| !word), b).into(),
        SBrevB64 => [bits::reverse(high), bits::reverse(low)].into(),
        SBcnt0I32B64 => nonzero(bits::count_ones(!low) + bits::count_ones(!high)),
        SBcnt1I32B64 => nonzero(bits::count_ones(low) + bits::count_ones(high)),
        SFf0I32B64 => wide::first_found(bits::lowest(!low), bits::lowest(!high)).into(),
        SFf1I32B64 => wide::first_found(bits::lowest(low), bits::lowest(high)).into(),
        SFlbitI32B64 | SFlbitI32I64 => {
            let [low, high] = a.map(|word| bits::leading(word ^ wide::extend(high, signed)[1], false));
            wide::first_found(high, low).into()
        }
        SBitreplicateB64B32 => [0, 16].map(|first| replicate(low.field(first, 16, false))).into(),
        SBitset0B64 => with_bit(|old, bit| old & !bit),
        SBitset1B64 => with_bit(|old, bit| old | bit),
        SBitcmp0B64 | SBitcmp1B64 => {
            let bit = (b & 32).eq(0).pick(low, high) >> (b & 31) & 1;
            Output::flag(bit.eq(u32::from(op.opcode == SBitcmp1B64)))
        }
        _ => return None,
    })
}

/// Doubles each of 16 bits.
fn replicate(x: Term) -> Term {
    let steps: [(u32, u32); 4] = [(8, 0x00ff_00ff), (4, 0x0f0f_0f0f), (2, 0x3333_3333), (1, 0x5555_5555)];
    steps.into_iter().fold(x, |x, (gap, kept)| (x | x << gap) & kept) * 3
}
