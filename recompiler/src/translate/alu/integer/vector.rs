//! Vector instructions on 32- and 64-bit integers.

use super::bits::{self, Shift};
use super::wide;
use crate::decode::Opcode::*;
use crate::translate::alu::operation::{Operation, Output, is_signed};
use crate::translate::alu::term::Term;

pub(super) fn word<'a>(op: &Operation<'a>) -> Option<Term<'a>> {
    let ([a, b, c], signed) = ([0, 1, 2].map(|index| op.word(index)), is_signed(op.result_type()));
    let factors = || [a, b].map(|factor| factor.field(0, 24, signed));
    let multiply_add = |[x, y]: [Term<'a>; 2], addend: Term<'a>| match op.clamps() {
        true => wide::saturate(wide::add(wide::multiply(x, y, signed), wide::extend(addend, signed)).0, signed),
        false => x * y + addend,
    };
    Some(match op.opcode {
        VMovB32 | VSwapB32 => op.signed_bits(0, a, 1 << 31),
        VCndmaskB32 => choose(op, [a, b]),
        VAddNcU32 if op.clamps() => a + b.min(!a),
        VSubNcU32 if op.clamps() => a - b.min(a),
        VSubrevNcU32 if op.clamps() => b - a.min(b),
        VAddNcI32 | VSubNcI32 if op.clamps() => {
            let (result, should_fall) =
                if op.opcode == VAddNcI32 { (a + b, b.signed_lt(0)) } else { (a - b, b.signed_gt(0)) };
            (result.signed_lt(a) ^ should_fall).pick(result.sar(31) ^ 1 << 31, result)
        }
        VAddNcU32 | VAddNcI32 => a + b,
        VSubNcU32 | VSubNcI32 => a - b,
        VSubrevNcU32 => b - a,
        VAdd3U32 => a + b + c,
        VMulLoU32 => a * b,
        VMulHiU32 | VMulHiI32 => wide::multiply(a, b, signed)[1],
        VMulI32I24 | VMulU32U24 => multiply_add(factors(), a.constant(0)),
        VMadI32I24 | VMadU32U24 => multiply_add(factors(), c),
        VMadI32I16 | VMadU32U16 => multiply_add([0, 1].map(|index| op.half(index).field(0, 16, signed)), c),
        VMulHiI32I24 | VMulHiU32U24 => wide::multiply(factors()[0], factors()[1], signed)[1],
        VMinI32 | VMinU32 => bits::min(a, b, signed),
        VMaxI32 | VMaxU32 => bits::max(a, b, signed),
        VMin3I32 | VMin3U32 => bits::min(bits::min(a, b, signed), c, signed),
        VMax3I32 | VMax3U32 => bits::max(bits::max(a, b, signed), c, signed),
        VMed3I32 | VMed3U32 => bits::median([a, b, c], signed),
        VNotB32 => !a,
        VAndB32 => a & b,
        VOrB32 => a | b,
        VXorB32 => a ^ b,
        VXnorB32 => !(a ^ b),
        VOr3B32 => a | b | c,
        VXor3B32 => a ^ b ^ c,
        VAndOrB32 => a & b | c,
        VBfiB32 => (b ^ c) & a ^ c,
        VXadU32 => (a ^ b) + c,
        VLshlrevB32 => b << (a & 31),
        VLshrrevB32 => b >> (a & 31),
        VAshrrevI32 => b.sar(a & 31),
        VLshlAddU32 => (a << (b & 31)) + c,
        VLshlOrB32 => a << (b & 31) | c,
        VAddLshlU32 => (a + b) << (c & 31),
        VBfeU32 | VBfeI32 => bits::extract(a, b & 31, c & 31, signed),
        VBfmB32 => bits::mask(a, b),
        VAlignbitB32 => wide::funnel([b, a], c & 31),
        VAlignbyteB32 => wide::funnel([b, a], (c & 3) << 3),
        VBfrevB32 => bits::reverse(a),
        VBcntU32B32 => bits::count_ones(a) + b,
        VFfblB32 => bits::lowest(a),
        VFfbhU32 | VFfbhI32 => bits::leading(a, signed),
        VCvtPkU16U32 => Term::pack([a, b].map(|x| x.min(0xffff))),
        VCvtPkI16I32 => Term::pack([a, b].map(|x| x.clamp(0xffff_8000, 0x7fff))),
        VSatPkU8I16 => a.field(0, 16, true).clamp(0, 255) | a.sar(16).clamp(0, 255) << 8,
        _ => return None,
    })
}

/// Selects among floats where that saves a cast.
fn choose<'a>(op: &Operation<'a>, sources: [Term<'a>; 2]) -> Term<'a> {
    let [a, b] = [0, 1].map(|index| op.signed_bits(index, sources[index], 1 << 31));
    let ty = if a.known().is_none() { a.ty() } else { b.ty() };
    op.flag().pick(b.cast(ty), a.cast(ty))
}

pub(super) fn carrying(op: &Operation) -> Option<Output> {
    let (a, b) = (op.word(0), op.word(1));
    let ((result, carry), limit) = match op.opcode {
        VAddCoU32 => (bits::add(a, b, None), u32::MAX),
        VAddCoCiU32 => (bits::add(a, b, Some(op.flag())), u32::MAX),
        VSubCoU32 => (bits::subtract(a, b, None), 0),
        VSubCoCiU32 => (bits::subtract(a, b, Some(op.flag())), 0),
        VSubrevCoU32 => (bits::subtract(b, a, None), 0),
        VSubrevCoCiU32 => (bits::subtract(b, a, Some(op.flag())), 0),
        _ => return None,
    };
    Some(Output::from(if op.clamps() { carry.pick(limit, result) } else { result }).with_flag(carry))
}

pub(super) fn wide(op: &Operation) -> Option<Output> {
    let direction = match op.opcode {
        VLshlrevB64 => Shift::Left,
        VLshrrevB64 => Shift::Right,
        VAshrrevI64 => Shift::Arithmetic,
        VMadU64U32 | VMadI64I32 => return Some(multiply_add(op)),
        _ => return None,
    };
    Some(wide::shift(direction, op.words(1), op.word(0)).into())
}

fn multiply_add(op: &Operation) -> Output {
    let signed = op.opcode == VMadI64I32;
    let (product, addend) = (wide::multiply(op.word(0), op.word(1), signed), op.words(2));
    let (sum @ [low, high], carry) = wide::add(product, addend);
    // The flag is bit 64 of the exact sum.
    let top = if signed { carry ^ (product[1] ^ addend[1]).signed_lt(0) } else { carry };
    let result = match (op.clamps(), signed) {
        (false, _) => sum,
        (true, false) => sum.map(|word| carry.pick(u32::MAX, word)),
        (true, true) => {
            let (overflowed, limit) = (top ^ high.signed_lt(0), high.sar(31));
            [overflowed.pick(limit, low), overflowed.pick(limit ^ 1 << 31, high)]
        }
    };
    Output::from(result).with_flag(top)
}
