//! The GLSL.std.450 instructions, with the errors that real devices make in them.

use spirv::{GlslStd450Op as Glsl, Op};

use super::arithmetic::{Operand, binary};
use super::{Chance, Result, lacks};
use crate::reflect::{Instruction, Kind, Module, Scalar};

pub fn evaluate(
    module: &Module,
    it: &Instruction,
    value: &Operand,
    chance: &mut Chance,
    out: &mut Vec<u64>,
) -> Result<()> {
    use Glsl::*;
    let Some(op) = Glsl::from_u32(it.args[1]) else { return lacks(it.args[1]) };
    let args = &it.args[2..];
    let (result, input) = (module.scalar(it.ty), module.scalar(module.type_of(args[0])));
    let first = value(args[0]);
    let at =
        |index: usize, component: usize| args.get(index).map_or(0, |&id| value(id)[component.min(value(id).len() - 1)]);
    let packed = |kind, bits| Scalar { kind, bits };
    let part = match op {
        PackUnorm4x8 | UnpackUnorm4x8 => packed(Kind::Unorm, 8),
        PackSnorm4x8 | UnpackSnorm4x8 => packed(Kind::Snorm, 8),
        PackUnorm2x16 | UnpackUnorm2x16 => packed(Kind::Unorm, 16),
        PackSnorm2x16 | UnpackSnorm2x16 => packed(Kind::Snorm, 16),
        PackHalf2x16 | UnpackHalf2x16 => packed(Kind::Float, 16),
        _ => Scalar::U32,
    };
    let parts = (0..module.scalar_count(it.ty)).map(|index| first[0] >> (index as u32 * part.bits % 64) & part.mask());
    match op {
        PackDouble2x32 => out.push(first[0] | first[1] << 32),
        UnpackDouble2x32 => out.extend(parts),
        UnpackUnorm4x8 | UnpackSnorm4x8 | UnpackUnorm2x16 | UnpackSnorm2x16 | UnpackHalf2x16 => {
            out.extend(parts.map(|bits| result.nearest(chance.rounded(result, part.float(bits)))));
        }
        PackUnorm4x8 | PackSnorm4x8 | PackUnorm2x16 | PackSnorm2x16 | PackHalf2x16 => {
            let mut narrow = |x: f64| {
                let x = x * (1.0 + chance.error(1e-7));
                let nearest = part.nearest(x);
                // Vulkan lets a device round halves to the nearest or towards zero, and RDNA2 does the second.
                nearest - u64::from(op == PackHalf2x16 && part.float(nearest).abs() > x.abs())
            };
            out.push(first.iter().rfold(0, |high, &x| high << part.bits | narrow(input.float(x))));
        }
        Ldexp => out.extend((0..first.len()).map(|index| {
            result.nearest(chance.rounded(result, input.float(first[index]) * f64::from(at(1, index) as i32).exp2()))
        })),
        FrexpStruct => {
            let exponent = |x: f64| if x == 0.0 { 0.0 } else { x.abs().log2().floor() + 1.0 };
            out.extend(first.iter().map(|&x| input.nearest(input.float(x) / exponent(input.float(x)).exp2())));
            out.extend(first.iter().map(|&x| Scalar::U32.nearest(exponent(input.float(x)))));
        }
        Length | Distance | Cross | Normalize | FaceForward | Reflect | Refract | Determinant | MatrixInverse => {
            let vectors: Vec<Vec<_>> =
                args.iter().map(|&id| value(id).iter().map(|&x| input.float(x)).collect()).collect();
            out.extend(geometric(op, input, &vectors, chance).into_iter().map(|x| result.nearest(x)));
        }
        _ => {
            for index in 0..module.scalar_count(it.ty) {
                let operands = [0, 1, 2].map(|operand| at(operand, index));
                out.push(if input.kind == Kind::Float {
                    result.nearest(float(op, input, operands.map(|x| input.float(x)), chance)?)
                } else {
                    integer(op, input, operands, chance)? & result.mask()
                });
            }
        }
    }
    Ok(())
}

fn integer(op: Glsl, scalar: Scalar, [a, b, c]: [u64; 3], chance: &mut Chance) -> Result<u64> {
    let signed = scalar.signed(a);
    let highest = |bits: u64| bits.checked_ilog2().map_or(!0, u64::from);
    Ok(match op {
        Glsl::SAbs => signed.unsigned_abs(),
        Glsl::SSign => signed.signum() as u64,
        Glsl::UMin => a.min(b),
        Glsl::UMax => a.max(b),
        Glsl::SMin => binary(Op::AtomicSMin, scalar, a, b, chance)?,
        Glsl::SMax => binary(Op::AtomicSMax, scalar, a, b, chance)?,
        Glsl::UClamp if b > c => chance.undefined(scalar, c),
        Glsl::SClamp if scalar.signed(b) > scalar.signed(c) => chance.undefined(scalar, c),
        Glsl::UClamp => a.clamp(b, c),
        Glsl::SClamp => signed.clamp(scalar.signed(b), scalar.signed(c)) as u64,
        Glsl::FindILsb => highest(a & a.wrapping_neg()),
        Glsl::FindUMsb => highest(a),
        Glsl::FindSMsb => highest(signed.max(!signed) as u64),
        _ => return lacks(op),
    })
}

fn float(op: Glsl, scalar: Scalar, [x, y, z]: [f64; 3], chance: &mut Chance) -> Result<f64> {
    use Glsl::*;
    // The value, its error in ulps, and its absolute error in f32. Drivers make the inverse functions from short polynomials.
    let (exact, ulps, absolute) = match op {
        Round if x.fract().abs() == 0.5 => return Ok((x + chance.error(0.25)).round_ties_even()),
        Round | RoundEven => return Ok(x.round_ties_even()),
        Trunc => return Ok(x.trunc()),
        Floor => return Ok(x.floor()),
        Ceil => return Ok(x.ceil()),
        FAbs => return Ok(x.abs()),
        FSign => return Ok(if x == 0.0 { 0.0 } else { x.signum() }),
        FMin | NMin => return Ok(x.min(y)),
        FMax | NMax => return Ok(x.max(y)),
        FClamp | NClamp if y <= z => return Ok(x.max(y).min(z)),
        Step => return Ok(if y < x { 0.0 } else { 1.0 }),
        Fract => return Ok(chance.rounded(scalar, x - x.floor())),
        Fma => return Ok(chance.dot(scalar, [(x, y), (z, 1.0)].into_iter())),
        FMix => return Ok(chance.dot(scalar, [(x, 1.0), (y, z), (-x, z)].into_iter())),
        SmoothStep if x != y => {
            let t = chance.quotient(scalar, z - x, y - x).clamp(0.0, 1.0);
            return Ok(chance.rounded(scalar, t * t * (3.0 - 2.0 * t)));
        }
        FClamp | NClamp | SmoothStep => return Ok(scalar.float(chance.undefined(scalar, scalar.nearest(z)))),
        Radians => (x.to_radians(), 2.0, 0.0),
        Degrees => (x.to_degrees(), 2.0, 0.0),
        Sin => (x.sin(), 2.0, 3e-7 * (1.0 + x.abs())),
        Cos => (x.cos(), 2.0, 3e-7 * (1.0 + x.abs())),
        Tan => (x.tan(), 4.0, 3e-7 * (1.0 + x.abs()) / (x.cos() * x.cos())),
        Asin => (x.asin(), 4.0, 2e-4),
        Acos => (x.acos(), 4.0, 2e-4),
        Atan => (x.atan(), 4.0, 1e-5),
        Atan2 => (if x == 0.0 && y == 0.0 { f64::NAN } else { x.atan2(y) }, 4.0, 1e-5),
        Sinh => (x.sinh(), 4.0 + 2.0 * x.abs(), 3e-7),
        Cosh => (x.cosh(), 4.0 + 2.0 * x.abs(), 0.0),
        Tanh => (x.tanh(), 4.0, 3e-7),
        Asinh => (x.asinh(), 4.0, 5e-7),
        Acosh => (x.acosh(), 4.0, 5e-7),
        Atanh => (x.atanh(), 4.0, 5e-7),
        Pow if x < 0.0 || x == 0.0 && y <= 0.0 => (f64::NAN, 0.0, 0.0),
        Pow => (x.powf(y), 4.0 + 3.0 * y.abs() * (1.0 + x.log2().abs().min(128.0)), 0.0),
        Exp => (x.exp(), 3.0 + 2.0 * x.abs().min(128.0), 0.0),
        Exp2 => (x.exp2(), 3.0 + 2.0 * x.abs().min(128.0), 0.0),
        Log => (x.ln(), 3.0, 5e-7),
        Log2 => (x.log2(), 3.0, 5e-7),
        Sqrt => (x.sqrt(), 2.5, 0.0),
        InverseSqrt => (x.sqrt().recip(), 2.0, 0.0),
        _ => return lacks(op),
    };
    let error = chance.error(if scalar.bits == 16 && absolute > 0.0 { 1e-3 * (1.0 + x.abs()) } else { absolute });
    Ok(chance.approximate(scalar, exact + error, ulps))
}

fn geometric(op: Glsl, scalar: Scalar, vectors: &[Vec<f64>], chance: &mut Chance) -> Vec<f64> {
    let (a, b) = (&vectors[0], &vectors[1.min(vectors.len() - 1)]);
    let dot = |chance: &mut Chance, a: &[f64], b: &[f64]| chance.dot(scalar, a.iter().copied().zip(b.iter().copied()));
    let length = |chance: &mut Chance, a: &[f64]| {
        let square = dot(chance, a, a);
        chance.approximate(scalar, square.sqrt(), 2.5)
    };
    let blend = |chance: &mut Chance, weights: [f64; 2]| -> Vec<f64> {
        a.iter().zip(b).map(|(&a, &b)| dot(chance, &[a, b], &weights)).collect()
    };
    match op {
        Glsl::Length => vec![length(chance, a)],
        Glsl::Distance => {
            let difference = blend(chance, [1.0, -1.0]);
            vec![length(chance, &difference)]
        }
        Glsl::Normalize => {
            let length = length(chance, a);
            a.iter().map(|&x| chance.quotient(scalar, x, length)).collect()
        }
        Glsl::Cross => {
            [(1, 2), (2, 0), (0, 1)].iter().map(|&(i, j)| dot(chance, &[a[i], -a[j]], &[b[j], b[i]])).collect()
        }
        Glsl::FaceForward => {
            let sign = if dot(chance, b, &vectors[2]) < 0.0 { 1.0 } else { -1.0 };
            a.iter().map(|x| sign * x).collect()
        }
        Glsl::Reflect => {
            let cosine = dot(chance, a, b);
            blend(chance, [1.0, -2.0 * cosine])
        }
        Glsl::Refract => {
            let (cosine, eta) = (dot(chance, a, b), vectors[2][0]);
            let k = dot(chance, &[1.0, -eta, eta * cosine], &[1.0, eta, eta * cosine]);
            blend(chance, if k < 0.0 { [0.0; 2] } else { [eta, -(eta * cosine + k.sqrt())] })
        }
        Glsl::Determinant => vec![determinant(scalar, a, chance)],
        _ => {
            let (side, whole) = (a.len().isqrt(), determinant(scalar, a, chance));
            let entry = |index| {
                let cofactor = cofactor(scalar, a, index % side, index / side, chance);
                chance.quotient(scalar, cofactor, whole)
            };
            (0..a.len()).map(entry).collect()
        }
    }
}

fn determinant(scalar: Scalar, matrix: &[f64], chance: &mut Chance) -> f64 {
    let terms: Vec<_> =
        (0..matrix.len().isqrt()).map(|row| (matrix[row], cofactor(scalar, matrix, 0, row, chance))).collect();
    if matrix.is_empty() { 1.0 } else { chance.dot(scalar, terms.into_iter()) }
}

fn cofactor(scalar: Scalar, matrix: &[f64], column: usize, row: usize, chance: &mut Chance) -> f64 {
    let side = matrix.len().isqrt();
    let minor: Vec<_> =
        (0..matrix.len()).filter(|at| at / side != column && at % side != row).map(|at| matrix[at]).collect();
    determinant(scalar, &minor, chance) * if (column + row).is_multiple_of(2) { 1.0 } else { -1.0 }
}
