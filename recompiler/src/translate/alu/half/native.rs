//! f16 operations on a device whose own f16 arithmetic is exact. It leaves open which NaN a result is, and whether a
//! product is fused. The helpers here settle both, and [`shortcuts`](super::shortcuts) avoids them where it can.

use spirv::{GlslStd450Op as Glsl, Op as S};

use super::convert::{INFINITY, QUIET, SIGN, to_half, unpack};
use super::lane::{INVALID, in_single};
use super::{PACKED_OF_THREE, PACKED_OF_TWO};
use crate::decode::Opcode::{self, *};
use crate::ir::{Op, Type};
use crate::translate::alu::rules::{Round, Rules};
use crate::translate::alu::term::{Term, U32, helper};

/// A half times this is a word with that half twice.
const TWICE: u32 = 0x1_0001;

/// Whether the mode asks for nothing that the device does otherwise.
fn applies(rules: Rules) -> bool {
    rules.has(Rules::NATIVE_ARITHMETIC)
        && rules.round(16) == Round::Nearest
        && !(rules.flushes_inputs(16) || rules.flushes_results(16) || rules.has(Rules::FP16_OVERFLOW))
}

/// `opcode` on both halves of `words`, if the device can do it.
pub(super) fn packed<'a>(rules: Rules, opcode: Opcode, words: &[Term<'a>]) -> Option<Term<'a>> {
    let keeps_payloads = rules.has(Rules::KEEP_PAYLOADS);
    let (helper, opcode) = match opcode {
        _ if !applies(rules) => return None,
        // These helpers' conversions drop payloads.
        VPkAddF16 | VPkMulF16 | VPkFmaF16 if keeps_payloads => return None,
        VAddF16 | VPkAddF16 => (&NATIVE_OF_TWO, VAddF16),
        VMulF16 | VPkMulF16 => (&NATIVE_OF_TWO, VMulF16),
        VFmaF16 | VPkFmaF16 => (&NATIVE_FMA, VFmaF16),
        VMinF16 | VMaxF16 => (&PACKED_OF_TWO, opcode),
        _ => return None,
    };
    Some(words[0].call(helper, rules.with(Rules::operation(opcode, false)), &words[1..]))
}

/// `opcode` on `halves`, if the device can do it.
pub(super) fn single<'a>(rules: Rules, opcode: Opcode, halves: &[Term<'a>]) -> Option<Term<'a>> {
    match opcode {
        _ if !applies(rules) => None,
        VRcpF16 | VSqrtF16 | VRsqF16 | VLogF16 | VExpF16 | VFractF16 | VSinF16 | VCosF16 => {
            let variant = rules.with(Rules::operation(opcode, false));
            (!rules.has(Rules::KEEP_PAYLOADS)).then(|| halves[0].call(&WIDENED_OF_ONE, variant, &[]))
        }
        // Zeros in the upper halves give a zero there.
        _ => packed(rules, opcode, &halves.iter().map(|&half| half & 0xffff).collect::<Vec<_>>()),
    }
}

/// `clamp` of both halves, if the device can do it.
pub(super) fn clamped(rules: Rules, word: Term) -> Option<Term> {
    (applies(rules) && rules.has(Rules::DX10_CLAMP)).then(|| {
        let limits = [0, 0x3c00 * TWICE].map(|limit: u32| pair(word.constant(limit)));
        pair(word).apply(Glsl::NClamp, &limits).bits() & !(SIGN * TWICE)
    })
}

pub(super) fn pair(word: Term) -> Term {
    word.cast(Type::F16X2)
}

// Each half is that of `then`, made quiet, where `tested` has a NaN.
helper!(WHERE_NAN(U32, U32, U32) -> U32 = |_, [tested, then, otherwise]| {
    let carried = (tested & !(SIGN * TWICE)) + (SIGN - 1 - INFINITY) * TWICE;
    let mask = (carried >> 15 & TWICE) * 0xffff;
    otherwise ^ (otherwise ^ (then | (QUIET * TWICE))) & mask
});

helper!(NATIVE_OF_TWO(U32, U32) -> U32 = |rules, [a, b]| {
    let result = quick(rules.opcode(), &[a, b]);
    let invalid = result.call(&WHERE_NAN, 0, &[result.constant(INVALID * TWICE), result]);
    [b, a].into_iter().fold(invalid, |later, source| source.call(&WHERE_NAN, 0, &[source, later]))
});

helper!(NATIVE_FMA(U32, U32, U32) -> U32 = |rules, words| {
    Term::pack([false, true].map(|upper| {
        let [a, b, c] = words.map(|word| word.half(upper));
        a.call(&WIDENED_OF_THREE, rules.0, &[b, c])
    }))
});

helper!(WIDENED_OF_ONE(U32) -> U32 = widened::<1>);
helper!(WIDENED_OF_THREE(U32, U32, U32) -> U32 = widened::<3>);

/// An operation in f32, between the device's bare conversions.
fn widened<const N: usize>(rules: Rules, halves: [Term; N]) -> Term {
    let result = in_single(rules, std::array::from_fn(|index| unpack(halves[index % N])));
    let (mut is_nan, mut nan) = (result.is_nan(), result.constant(INVALID));
    for half in halves.into_iter().rev() {
        nan = unpack(half).is_nan().pick(half, nan);
    }
    // Sums and products pass a NaN on, but a device's other functions need not.
    if N == 1 {
        is_nan = is_nan | unpack(halves[0]).is_nan();
    }
    is_nan.pick(nan & 0xffff | QUIET, to_half(result))
}

/// The rules and the opcode of a call that [`quick`] can stand in for.
pub(super) fn rules_of(op: Op) -> Option<Rules> {
    let Op::Call(helper, variant) = op else { return None };
    let is_on_pairs = [&NATIVE_OF_TWO, &NATIVE_FMA, &PACKED_OF_TWO, &PACKED_OF_THREE].contains(&helper);
    Some(Rules(variant)).filter(|&rules| is_on_pairs && applies(rules))
}

/// The device's own result. It is the guest's if neither it nor a source has a NaN, and no product [`rounds_twice`].
pub(super) fn quick<'a>(opcode: Opcode, words: &[Term<'a>]) -> Term<'a> {
    let (a, b) = (words[0], words[1]);
    match opcode {
        VAddF16 | VPkAddF16 => pair(a).exact(S::FAdd, &[pair(b)]).bits(),
        VMulF16 | VPkMulF16 => pair(a).exact(S::FMul, &[pair(b)]).bits(),
        VFmaF16 | VPkFmaF16 => pair(a).exact(Glsl::Fma, &[pair(b), pair(words[2])]).bits(),
        _ => a.call(&QUICK_EXTREME, Rules::only(Rules::operation(opcode, false)), &[b]),
    }
}

// A device may take either of two zeros, so the sign is worked out here.
helper!(QUICK_EXTREME(U32, U32) -> U32 = |rules, [a, b]| match rules.opcode() {
    VMinF16 => pair(a).apply(Glsl::NMin, &[pair(b)]).bits() | (a | b) & (SIGN * TWICE),
    _ => pair(a).apply(Glsl::NMax, &[pair(b)]).bits() & (a & b | !(SIGN * TWICE)),
});

/// Whether the device's `Fma` rounds twice. SPIR-V only promises that every `Fma` with `NoContraction` rounds alike, so
/// one is tried: 47² is a tie, which a denormal addend breaks upwards though a sum in f32 would lose it. The addend
/// takes a bit from `any` word, so that the device answers and not its compiler's constant folding.
pub(super) fn rounds_twice(any: Term) -> Term {
    const FORTY_SEVEN: u32 = 0x51e0;
    const ABOVE_ITS_SQUARE: u32 = 0x6851;
    let factor = any.constant(FORTY_SEVEN * TWICE);
    quick(VFmaF16, &[factor, factor, (any & TWICE) + TWICE]).ne(ABOVE_ITS_SQUARE * TWICE)
}
