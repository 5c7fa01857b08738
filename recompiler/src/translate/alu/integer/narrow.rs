//! 16-bit integers, alone and packed, computed in 32 bits.

use super::bits;
use crate::decode::Opcode::{self, *};
use crate::decode::Type as Guest;
use crate::translate::alu::Rules;
use crate::translate::alu::operation::{Operation, is_signed};
use crate::translate::alu::term::{Term, U32, helper};

pub(super) fn translate<'a>(op: &Operation<'a>) -> Option<Term<'a>> {
    let sources = |read: fn(&Operation<'a>, usize) -> Term<'a>| {
        [0, 1, 2]
            .map(|index| if op.source_type(index) == Guest::None { op.anchor.constant(0) } else { read(op, index) })
    };
    match op.result_type() {
        Guest::PkI16 | Guest::PkU16 => {
            let [a, b, c] = sources(Operation::packed);
            Some(a.call(&PACKED_INTEGERS, Rules::only(Rules::operation(op.opcode, op.clamps())), &[b, c]))
        }
        Guest::I16 | Guest::U16 | Guest::B16 => Some(lane(op.opcode, op.clamps(), sources(Operation::half))),
        _ => None,
    }
}

helper!(PACKED_INTEGERS(U32, U32, U32) -> U32 = |rules, words| {
    Term::pack([false, true].map(|upper| lane(rules.opcode(), rules.clamps(), words.map(|word| word.half(upper)))))
});

/// The sources and the result may have anything in their upper halves.
fn lane<'a>(opcode: Opcode, clamp: bool, halves: [Term<'a>; 3]) -> Term<'a> {
    let signed = is_signed(opcode.info().dst);
    let numbers @ [x, y, z] = halves.map(|half| half.field(0, 16, signed));
    let [a, b, c] = if clamp { numbers } else { halves };
    let saturated = |exact: Term<'a>| match (clamp, signed) {
        (false, _) => exact,
        (true, true) => exact.clamp(0xffff_8000, 0x7fff),
        (true, false) => exact.min(0xffff),
    };
    match opcode {
        VAddNcU16 | VAddNcI16 | VPkAddU16 | VPkAddI16 => saturated(a + b),
        VSubNcU16 | VPkSubU16 if clamp => a - b.min(a),
        VSubNcU16 | VSubNcI16 | VPkSubU16 | VPkSubI16 => saturated(a - b),
        VMulLoU16 | VPkMulLoU16 => saturated(a * b),
        VMadU16 | VMadI16 | VPkMadU16 | VPkMadI16 => saturated(a * b + c),
        VLshlrevB16 | VPkLshlrevB16 => b << (a & 15),
        VLshrrevB16 | VPkLshrrevB16 => y >> (a & 15),
        VAshrrevI16 | VPkAshrrevI16 => y.sar(a & 15),
        VMinU16 | VMinI16 | VPkMinU16 | VPkMinI16 => bits::min(x, y, signed),
        VMaxU16 | VMaxI16 | VPkMaxU16 | VPkMaxI16 => bits::max(x, y, signed),
        VMin3U16 | VMin3I16 => bits::min(bits::min(x, y, signed), z, signed),
        VMax3U16 | VMax3I16 => bits::max(bits::max(x, y, signed), z, signed),
        // `v_med3_u16` and `v_med3_i16` are the last with such a result.
        _ => bits::median(numbers, signed),
    }
}
