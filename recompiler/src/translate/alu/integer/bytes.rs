//! Dot products, sums of differences, and permutations of the parts of words.

use super::wide;
use crate::decode::Opcode::*;
use crate::translate::alu::Rules;
use crate::translate::alu::operation::{Operation, Output, is_signed};
use crate::translate::alu::term::{Term, U32, helper};

pub(super) fn translate(op: &Operation) -> Option<Output> {
    let [a, b, c] = [0, 1, 2].map(|index| op.word(index));
    let variant = |opcode, clamp| Rules::only(Rules::operation(opcode, clamp));
    let own = variant(op.opcode, op.clamps());
    // Compares `b` with the four bytes that start at each of the first four bytes of a pair.
    let sliding = |opcode, clamp, start: u32, addend| {
        wide::funnel(op.words(0), a.constant(8 * start)).call(&SUM_OF_PARTS, variant(opcode, clamp), &[b, addend])
    };
    Some(match op.opcode {
        VDot2I32I16 | VDot2U32U16 => op.packed(0).call(&SUM_OF_PARTS, own, &[op.packed(1), c]).into(),
        VDot4I32I8 | VDot4U32U8 | VDot4cI32I8 | VDot8I32I4 | VDot8U32U4 | VSadU8 | VSadHiU8 | VSadU16 | VSadU32
        | VMsadU8 => a.call(&SUM_OF_PARTS, own, &[b, c]).into(),
        VQsadPkU16U8 | VMqsadPkU16U8 => {
            let (each, addends) = (if op.opcode == VQsadPkU16U8 { VSadU8 } else { VMsadU8 }, op.words::<2>(2));
            let sum = |start: u32| {
                let exact = sliding(each, false, start, addends[start as usize / 2].field(start % 2 * 16, 16, false));
                if op.clamps() { exact.min(0xffff) } else { exact }
            };
            [[0, 1], [2, 3]].map(|starts| Term::pack(starts.map(sum))).into()
        }
        VMqsadU32U8 => [0, 1, 2, 3].map(|at| sliding(VMsadU8, op.clamps(), at, op.words::<4>(2)[at as usize])).into(),
        VLerpU8 => ((a & b) + ((a ^ b) >> 1 & 0x7f7f_7f7f) + ((a ^ b) & c & 0x0101_0101)).into(),
        VPermB32 => match c.known() {
            Some(selectors) => permute_by_constant([b, a], selectors as u32).into(),
            None => a.call(&PERMUTE_BYTES, 0, &[b, c]).into(),
        },
        _ => return None,
    })
}

helper!(SUM_OF_PARTS(U32, U32, U32) -> U32 = |rules, [a, b, addend]| {
    let (opcode, signed) = (rules.opcode(), is_signed(rules.opcode().info().dst));
    let width = match opcode {
        VDot8I32I4 | VDot8U32U4 => 4,
        VDot2I32I16 | VDot2U32U16 | VSadU16 => 16,
        VSadU32 => 32,
        _ => 8,
    };
    let parts = (0..32 / width).map(|index| {
        let [x, y] = [a, b].map(|word| word.field(index * width, width, signed));
        let distance = x.max(y) - x.min(y);
        match opcode {
            VSadU8 | VSadU16 | VSadU32 => distance,
            VSadHiU8 => distance << 16,
            VMsadU8 => y.eq(0).pick(0, distance),
            _ => x * y,
        }
    });
    if width >= 16 {
        return wide::sum(addend, parts, signed, rules.clamps());
    }
    // Parts this small cannot overflow among themselves.
    wide::sum(addend, parts.reduce(|sum, part| sum + part), signed, rules.clamps())
});

helper!(PERMUTE_BYTES(U32, U32, U32) -> U32 = |_, [high, low, selectors]| {
    (0..4).fold(selectors, |result, index: u32| {
        let selector = selectors.field(8 * index, 8, false);
        let byte = selector.lt(4).pick(low, high) >> ((selector & 3) << 3);
        let sign = (selector.lt(10).pick(low, high) << ((!selector & 1) << 4)).sar(31);
        let fill = selector.lt(12).pick(sign, selector.eq(12).pick(0, 255));
        result.insert(selector.lt(8).pick(byte, fill), 8 * index, 8)
    })
});

/// Moves bytes that travel the same distance together.
fn permute_by_constant<'a>(words: [Term<'a>; 2], selectors: u32) -> Term<'a> {
    let mut moves = smallvec::SmallVec::<[(Term<'a>, u32); 4]>::new();
    for (to, selector) in (0..4).zip(selectors.to_le_bytes().map(u32::from)) {
        let (word, from) = (words[selector as usize / 4 % 2], selector % 4);
        let moved = match selector {
            0..8 if from > to => word >> (8 * (from - to)),
            0..8 => word << (8 * (to - from)),
            8..12 => words[from as usize / 2].field(from % 2 * 16 + 15, 1, true),
            12 => continue,
            _ => word.constant(u32::MAX),
        };
        match moves.iter_mut().find(|(other, _)| other.value == moved.value) {
            Some((_, kept)) => *kept |= 255 << (8 * to),
            None => moves.push((moved, 255 << (8 * to))),
        }
    }
    moves.into_iter().fold(words[0].constant(0), |result, (moved, kept)| result | moved & kept)
}
