//! Conversions between components in memory and values in registers.

use spirv::{GlslStd450Op as Glsl, Op as S};

use super::{Values, register, write_registers};
use crate::decode::Operand;
use crate::ir::{Builder, Type, Value};
use crate::resources::{Number, Source, Swizzle};
use crate::translate::Translator;

/// The integer in `bits` bits of `word` from bit `first`.
pub(in crate::translate) fn integer_in(b: &mut Builder, word: Value, first: u32, bits: u32, signed: bool) -> Value {
    if !signed || bits == 32 {
        return b.field(word, first, bits);
    }
    let args = [word, b.u32(first), b.u32(bits)];
    b.pure(S::BitFieldSExtract, Type::U32, &args)
}

/// The f16 in the low (0) or high (1) half of `word`, as an f32.
pub(in crate::translate) fn half_in(b: &mut Builder, word: Value, half: u32) -> Value {
    // Mesa 22 loses the high half when it folds this instruction of a constant, so only the low one is used.
    let word = b.with(S::ShiftRightLogical, word, 16 * half);
    let pair = b.pure(Glsl::UnpackHalf2x16, Type::F32X2, &[word]);
    b.extract(pair, 0)
}

/// Two f32 as the halves of a word.
fn halves(b: &mut Builder, floats: [Value; 2]) -> Value {
    let pair = b.vector(&floats);
    b.pure(Glsl::PackHalf2x16, Type::U32, &[pair])
}

const fn is_signed(number: Number) -> bool {
    matches!(number, Number::Snorm | Number::Sscaled | Number::Sint)
}

/// The least and the greatest integer in `bits` bits.
fn range(number: Number, bits: u32) -> (i32, i32) {
    if is_signed(number) { (-1 << (bits - 1), (1 << (bits - 1)) - 1) } else { (0, (1 << bits) - 1) }
}

/// The register's value for the component in `bits` bits of `word` from bit `first`.
pub(super) fn decode(b: &mut Builder, word: Value, first: u32, bits: u32, number: Number) -> Value {
    let unpack = match (number, bits) {
        (_, 32) => return word,
        (Number::Float, 16) => return half_in(b, word, first / 16),
        (Number::Float, _) => {
            // These floats are halves without a sign and their lowest bits.
            let field = b.field(word, first, bits);
            let half = b.with(S::ShiftLeftLogical, field, 15 - bits);
            return half_in(b, half, 0);
        }
        (Number::Unorm, 8) => Some((Glsl::UnpackUnorm4x8, Type::F32X4)),
        (Number::Snorm, 8) => Some((Glsl::UnpackSnorm4x8, Type::F32X4)),
        (Number::Unorm, 16) => Some((Glsl::UnpackUnorm2x16, Type::F32X2)),
        (Number::Snorm, 16) => Some((Glsl::UnpackSnorm2x16, Type::F32X2)),
        _ => None,
    };
    if let Some((op, ty)) = unpack {
        let all = b.pure(op, ty, &[word]);
        return b.extract(all, first / bits);
    }
    let integer = integer_in(b, word, first, bits, is_signed(number));
    if number.is_integer() {
        return integer;
    }
    let float = b.pure(S::ConvertSToF, Type::F32, &[integer]);
    if matches!(number, Number::Uscaled | Number::Sscaled) {
        return float;
    }
    let (greatest, least) = (b.f32(range(number, bits).1 as f32), b.f32(-1.0));
    let fraction = b.pure(S::FDiv, Type::F32, &[float, greatest]);
    if number == Number::Snorm { b.pure(Glsl::FMax, Type::F32, &[fraction, least]) } else { fraction }
}

/// The component of `bits` bits for a register's value. Its higher bits are anything.
pub(super) fn encode(b: &mut Builder, value: Value, bits: u32, number: Number) -> Value {
    let [word, float] = [Type::U32, Type::F32].map(|ty| b.bitcast(value, ty));
    if bits == 32 {
        return word;
    }
    let ((least, greatest), zero) = (range(number, bits), b.f32(0.0));
    let bounds = [least, greatest].map(|bound| b.u32(bound.cast_unsigned()));
    let (scale, least) = match number {
        Number::Uint => return b.pure(Glsl::UMin, Type::U32, &[word, bounds[1]]),
        Number::Sint => return b.pure(Glsl::SClamp, Type::U32, &[word, bounds[0], bounds[1]]),
        Number::Float if bits == 16 => return halves(b, [float, zero]),
        Number::Float => {
            // On the half's bits, since NVIDIA turns a float select into a maximum, which loses NaNs.
            let half = halves(b, [float, zero]);
            let (past_sign, infinity, none) = (b.with(S::ISub, half, 0x8000), b.u32(0x7c00), b.u32(0));
            let is_negative = b.pure(S::ULessThanEqual, Type::BOOL, &[past_sign, infinity]);
            let magnitude = b.with(S::BitwiseAnd, half, 0x7fff);
            let half = b.select(is_negative, none, magnitude);
            return b.with(S::ShiftRightLogical, half, 15 - bits);
        }
        Number::Unorm | Number::Snorm => (greatest, least.max(-greatest)),
        Number::Uscaled | Number::Sscaled => (1, least),
    };
    let [scale, least, greatest] = [scale, least, greatest].map(|integer| b.f32(integer as f32));
    let is_nan = b.pure(S::IsNan, Type::BOOL, &[float]);
    let number = b.select(is_nan, zero, float);
    let scaled = b.pure(S::FMul, Type::F32, &[number, scale]);
    let clamped = b.pure(Glsl::FClamp, Type::F32, &[scaled, least, greatest]);
    let rounded = b.pure(Glsl::RoundEven, Type::F32, &[clamped]);
    b.pure(S::ConvertFToS, Type::U32, &[rounded])
}

/// The four registers that `components` give. A missing component is 0, or 1 in the fourth place.
pub(super) fn swizzled(b: &mut Builder, components: &[Value], swizzle: Swizzle, number: Number) -> [Value; 4] {
    swizzle.0.map(|source| match source.component().and_then(|index| components.get(index)) {
        Some(&component) => component,
        None => {
            let one = matches!(source, Source::One | Source::W);
            if number.is_integer() { b.u32(one.into()) } else { b.f32(one.into()) }
        }
    })
}

/// The four components that `registers` give: the reverse of [`swizzled`], with 0 where there is no register.
pub(super) fn unswizzled(b: &mut Builder, registers: [Option<Value>; 4], swizzle: Swizzle) -> [Value; 4] {
    [0, 1, 2, 3].map(|component| {
        let place = swizzle.0.iter().position(|source| source.component() == Some(component));
        place.and_then(|place| registers[place]).unwrap_or_else(|| b.u32(0))
    })
}

/// How components lie in registers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Packing {
    Words,
    /// Two to a register.
    Halves,
    /// One, in the upper half.
    HighHalf,
}

pub(super) fn read_components(
    t: &mut Translator,
    first: Operand,
    count: u32,
    packing: Packing,
    number: Number,
) -> Values {
    let component = |index: u32| {
        if packing == Packing::Words {
            return t.read(register(first, index), if number.is_integer() { Type::U32 } else { Type::F32 });
        }
        let word = t.read(register(first, index / 2), Type::U32);
        let half = if packing == Packing::HighHalf { 1 } else { index % 2 };
        if number.is_integer() {
            integer_in(&mut t.b, word, 16 * half, 16, number == Number::Sint)
        } else {
            half_in(&mut t.b, word, half)
        }
    };
    (0..count).map(component).collect()
}

pub(super) fn write_components(
    t: &mut Translator,
    first: Operand,
    components: &[Value],
    packing: Packing,
    number: Number,
) {
    if packing == Packing::Words {
        return write_registers(t, first, components);
    }
    for (index, pair) in (0..).zip(components.chunks(2)) {
        let b = &mut t.b;
        let ty = if number.is_integer() { Type::U32 } else { Type::F32 };
        let both = [pair[0], pair[pair.len() - 1]].map(|component| b.bitcast(component, ty));
        let word = if number.is_integer() { with_field(b, both[0], both[1], 16, 16) } else { halves(b, both) };
        if pair.len() == 2 {
            t.write(register(first, index), word);
        } else {
            write_half(t, register(first, index), packing == Packing::HighHalf, word);
        }
    }
}

/// `word` with the low `bits` bits of `value` from bit `first`.
pub(super) fn with_field(b: &mut Builder, word: Value, value: Value, first: u32, bits: u32) -> Value {
    let args = [word, value, b.u32(first), b.u32(bits)];
    b.pure(S::BitFieldInsert, Type::U32, &args)
}

/// Writes the low half of `value` to one half of a register, and keeps the other.
pub(super) fn write_half(t: &mut Translator, register: Operand, high: bool, value: Value) {
    let old = t.read(register, Type::U32);
    let word = with_field(&mut t.b, old, value, if high { 16 } else { 0 }, 16);
    t.write(register, word);
}
