//! Constant sources as text.

use crate::decode::{InlineFloat, Operand, Type};

const FLOATS: [&str; 9] = ["0.5", "-0.5", "1.0", "-1.0", "2.0", "-2.0", "4.0", "-4.0", "0.15915494"];

/// A decimal or hexadecimal integer, perhaps negative.
pub fn integer(text: &str) -> Option<i64> {
    let text = text.trim();
    let (sign, digits) = text.strip_prefix('-').map_or((1, text), |digits| (-1, digits));
    let (digits, radix) = digits.strip_prefix("0x").map_or((digits, 10), |digits| (digits, 16));
    Some((u64::from_str_radix(digits, radix).ok()? as i64).wrapping_mul(sign))
}

/// The inline constant with these bits, as a source of type `ty` sees them.
fn inline(bits: u64, ty: Type) -> Option<Operand> {
    let (signed, width) = match ty {
        Type::F16 => (i64::from(bits as i16), 16),
        Type::PkF16 => (i64::from(bits as i32), 16),
        _ if ty.bits() == 64 => (bits as i64, 64),
        _ => (i64::from(bits as i32), 32),
    };
    if (-16..=64).contains(&signed) {
        return Some(Operand::Int(signed as i8));
    }
    (0..9).map(InlineFloat).find(|float| float.bits(width) == bits).map(Operand::Float)
}

pub fn print(operand: Operand, ty: Type) -> String {
    let is_short_integer = ty.bits() == 16 && ty != Type::F16;
    match operand {
        Operand::Int(value) => value.to_string(),
        Operand::Float(float) if is_short_integer => format!("{:#x}", float.bits(16)),
        Operand::Float(InlineFloat(8)) if ty.bits() == 64 => "0.15915494309189532".to_owned(),
        Operand::Float(float) => FLOATS[usize::from(float.0)].to_owned(),
        Operand::Literal(word) => {
            let shown = if ty.bits() == 16 { word & 0xffff } else { word };
            let bits = match ty {
                Type::F64 => u64::from(word) << 32,
                Type::F16 => shown.into(),
                _ => word.into(),
            };
            match inline(bits, ty) {
                Some(Operand::Float(float)) if is_short_integer => print(Operand::Float(float), Type::F32),
                Some(constant) => print(constant, ty),
                None => format!("{shown:#x}"),
            }
        }
        _ => String::new(),
    }
}

/// The bits that an integer or a float stands for in a source of type `ty`, if they fit.
pub fn bits(text: &str, ty: Type) -> Option<u64> {
    if let Some(value) = integer(text) {
        let width = ty.bits().clamp(16, 64);
        let fits = width == 64 || (-1 << (width - 1)..1 << width).contains(&value);
        let mask = if ty == Type::F16 { 0xffff } else { u64::MAX >> (64 - width.max(32)) };
        return fits.then_some(value as u64 & mask);
    }
    let value: f64 = text.parse().ok().filter(|_| text.contains('.'))?;
    match ty {
        Type::F16 | Type::PkF16 => nearest_half(value),
        _ if ty.bits() == 64 => Some(value.to_bits()),
        _ => (value as f32).is_finite().then_some((value as f32).to_bits().into()),
    }
}

fn nearest_half(value: f64) -> Option<u64> {
    let exponent = ((value.to_bits() >> 52 & 0x7ff) as i32 - 1023).max(-14);
    let units = (value.abs() * 2f64.powi(10 - exponent)).round_ties_even().min(2048.0) as u64;
    let magnitude = (((exponent + 14) as u64) << 10) + units;
    (magnitude < 0x7c00).then_some(u64::from(value.is_sign_negative()) << 15 | magnitude)
}

/// The inline constant, or else the literal, for `text`.
pub fn parse(text: &str, ty: Type) -> Option<Operand> {
    let bits = bits(text, ty)?;
    let word = match ty {
        _ if let Some(constant) = inline(bits, ty) => return Some(constant),
        Type::F64 if text.contains('.') => (bits >> 32) as u32,
        Type::F64 if bits as u32 == 0 => (bits >> 32) as u32,
        _ if ty.bits() == 16 => bits as u32 & 0xffff,
        _ => u32::try_from(bits).or(i32::try_from(bits as i64).map(i32::cast_unsigned)).ok()?,
    };
    Some(Operand::Literal(word))
}
