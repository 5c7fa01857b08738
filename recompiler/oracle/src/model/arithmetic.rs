//! Operations whose result follows from their operands alone. A value is the list of its scalars.

use spirv::Op;

use super::{Chance, Result, glsl, lacks};
use crate::reflect::{Id, Instruction, Kind, MatrixLayout, Module, Scalar};

/// Looks a value up.
pub type Operand<'v> = dyn Fn(Id) -> &'v [u64] + 'v;

pub fn evaluate(
    module: &Module,
    it: &Instruction,
    value: &Operand,
    chance: &mut Chance,
    out: &mut Vec<u64>,
) -> Result<()> {
    let (args, result) = (&it.args[..], module.scalar(it.ty));
    let input = args.first().map_or(result, |&first| module.scalar(module.type_of(first)));
    let arg = |index: usize| value(args[index]);
    // A scalar beside vectors stands for each of their components.
    let at = |index: usize, component: usize| arg(index)[component.min(arg(index).len() - 1)];
    let components = 0..module.scalar_count(it.ty);
    match it.op {
        Op::ExtInst if args[0] == module.glsl => return glsl::evaluate(module, it, value, chance, out),
        Op::ExtInst => return lacks("a vendor's instruction set"),
        Op::Undef => out.extend(components.map(|_| chance.undefined(result, 0))),
        Op::CopyObject | Op::CopyLogical | Op::ConvertUToPtr | Op::ConvertPtrToU => out.extend(arg(0)),
        Op::CompositeConstruct => args.iter().for_each(|&part| out.extend(value(part))),
        Op::CompositeExtract => {
            out.extend(&arg(0)[first_scalar(module, module.type_of(args[0]), &args[1..])..][..components.end]);
        }
        Op::CompositeInsert => {
            out.extend(arg(1));
            out[first_scalar(module, it.ty, &args[2..])..][..arg(0).len()].copy_from_slice(arg(0));
        }
        Op::VectorShuffle => {
            out.extend(args[2..].iter().map(|&index| arg(0).iter().chain(arg(1)).nth(index as usize).unwrap_or(&0)));
        }
        Op::VectorExtractDynamic => {
            out.push(arg(0).get(at(1, 0) as usize).copied().unwrap_or_else(|| chance.undefined(result, 0)));
        }
        Op::VectorInsertDynamic => {
            out.extend(components.map(|index| if index as u64 == at(2, 0) { at(1, 0) } else { at(0, index) }));
        }
        Op::Select => out.extend(components.map(|index| at(if at(0, index) != 0 { 1 } else { 2 }, index))),
        Op::Any => out.push(arg(0).contains(&1).into()),
        Op::All => out.push((!arg(0).contains(&0)).into()),
        Op::Bitcast => {
            let mut bytes = [0; 32];
            (0..).zip(arg(0)).for_each(|(index, &part)| input.write(&mut bytes, index * input.bits as usize, part));
            out.extend(components.map(|index| result.read(&bytes, index * result.bits as usize)));
        }
        Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended => {
            let wide = |index| match it.op {
                Op::IAddCarry => u128::from(at(0, index)) + u128::from(at(1, index)),
                Op::ISubBorrow => {
                    u128::from(at(0, index).wrapping_sub(at(1, index)) & input.mask())
                        | u128::from(at(0, index) < at(1, index)) << input.bits
                }
                Op::UMulExtended => u128::from(at(0, index)) * u128::from(at(1, index)),
                _ => (i128::from(input.signed(at(0, index))) * i128::from(input.signed(at(1, index)))) as u128,
            };
            for shift in [0, input.bits] {
                out.extend((0..arg(0).len()).map(|index| (wide(index) >> shift) as u64 & input.mask()));
            }
        }
        Op::BitFieldInsert | Op::BitFieldUExtract | Op::BitFieldSExtract => {
            let [offset, bits] = [2, 1].map(|back| at(args.len() - back, 0));
            let field = Scalar { kind: Kind::Unsigned, bits: bits as u32 };
            out.extend(components.map(|index| match it.op {
                _ if offset.saturating_add(bits) > input.bits.into() => chance.undefined(result, 0),
                Op::BitFieldInsert if bits == 0 => at(0, index),
                Op::BitFieldInsert => {
                    at(0, index) & !(field.mask() << offset) | (at(1, index) & field.mask()) << offset
                }
                _ if bits == 0 => 0,
                Op::BitFieldUExtract => at(0, index) >> offset & field.mask(),
                _ => field.signed(at(0, index) >> offset) as u64 & result.mask(),
            }));
        }
        Op::Transpose => {
            let rows = rows(module, it.ty);
            out.extend(components.clone().map(|index| at(0, index % rows * (components.end / rows) + index / rows)));
        }
        Op::Dot | Op::MatrixTimesVector | Op::VectorTimesMatrix | Op::MatrixTimesMatrix | Op::OuterProduct => {
            let rows = if matches!(it.op, Op::Dot | Op::VectorTimesMatrix) {
                1
            } else {
                rows(module, module.type_of(args[0]))
            };
            let depth = arg(0).len() / rows;
            out.extend(components.map(|index| {
                let pair =
                    |k| (input.float(at(0, k * rows + index % rows)), input.float(at(1, index / rows * depth + k)));
                result.nearest(chance.dot(result, (0..depth).map(pair)))
            }));
        }
        op => {
            for index in components {
                let scalar = match args.len() {
                    1 => unary(op, input, result, at(0, index), chance),
                    2 => binary(op, input, at(0, index), at(1, index), chance),
                    _ => lacks(op),
                };
                out.push(scalar? & result.mask());
            }
        }
    }
    Ok(())
}

/// The length of a vector, or of a matrix's columns.
fn rows(module: &Module, ty: Id) -> usize {
    let column = module.elements(ty, MatrixLayout::default()).map_or(1, |(element, ..)| module.scalar_count(element));
    if column > 1 { column } else { module.scalar_count(ty) }
}

/// Where in a composite's scalars a part of it starts.
fn first_scalar(module: &Module, mut ty: Id, indices: &[u32]) -> usize {
    let mut first = 0;
    for index in indices.iter().map(|&index| index as usize) {
        if let Some((element, ..)) = module.elements(ty, MatrixLayout::default()) {
            (first, ty) = (first + index * module.scalar_count(element), element);
        } else {
            let members = module.members(ty);
            first += members[..index].iter().map(|member| module.scalar_count(member.ty)).sum::<usize>();
            ty = members[index].ty;
        }
    }
    first
}

fn unary(op: Op, input: Scalar, result: Scalar, a: u64, chance: &mut Chance) -> Result<u64> {
    let x = input.float(a);
    Ok(match op {
        Op::SNegate => a.wrapping_neg(),
        Op::Not | Op::LogicalNot => !a,
        Op::BitReverse => a.reverse_bits() >> (64 - input.bits),
        Op::BitCount => a.count_ones().into(),
        Op::UConvert => a,
        Op::SConvert => input.signed(a) as u64,
        Op::FNegate => a ^ 1 << (input.bits - 1),
        Op::IsNan => x.is_nan().into(),
        Op::IsInf => x.is_infinite().into(),
        Op::FConvert => result.nearest(chance.rounded(result, x)),
        Op::ConvertUToF => result.nearest(chance.rounded(result, a as f64)),
        Op::ConvertSToF => result.nearest(chance.rounded(result, input.signed(a) as f64)),
        Op::ConvertFToU if x > -1.0 && x < result.mask() as f64 + 1.0 => x as u64,
        Op::ConvertFToS if x.abs() < (result.mask() / 2) as f64 + 1.0 => x as i64 as u64,
        Op::ConvertFToU | Op::ConvertFToS => chance.undefined(result, 0),
        _ => return lacks(op),
    })
}

/// An operation on two scalars, also as an atomic or a step of a reduction. High bits are left for the caller to clear.
pub fn binary(op: Op, input: Scalar, a: u64, b: u64, chance: &mut Chance) -> Result<u64> {
    use Op::*;
    if input.kind == Kind::Float && op != AtomicExchange {
        return float_binary(op, input, input.float(a), input.float(b), chance);
    }
    let (x, y) = (input.signed(a), input.signed(b));
    let shift = (b % u64::from(input.bits)) as u32;
    let value = match op {
        AtomicExchange => b,
        IAdd | AtomicIAdd | GroupNonUniformIAdd => a.wrapping_add(b),
        ISub | AtomicISub => a.wrapping_sub(b),
        IMul | GroupNonUniformIMul => a.wrapping_mul(b),
        UDiv => a.checked_div(b).unwrap_or(!0),
        UMod => a.checked_rem(b).unwrap_or(!0),
        SDiv => x.checked_div(y).unwrap_or(0) as u64,
        SRem => x.checked_rem(y).unwrap_or(0) as u64,
        SMod => {
            x.checked_rem(y).map_or(0, |rest| if rest != 0 && (rest < 0) != (y < 0) { rest + y } else { rest }) as u64
        }
        ShiftLeftLogical => a << shift,
        ShiftRightLogical => a >> shift,
        ShiftRightArithmetic => (x >> shift) as u64,
        BitwiseAnd | LogicalAnd | AtomicAnd | GroupNonUniformBitwiseAnd | GroupNonUniformLogicalAnd => a & b,
        BitwiseOr | LogicalOr | AtomicOr | GroupNonUniformBitwiseOr | GroupNonUniformLogicalOr => a | b,
        BitwiseXor | AtomicXor | GroupNonUniformBitwiseXor | GroupNonUniformLogicalXor => a ^ b,
        AtomicUMin | GroupNonUniformUMin => a.min(b),
        AtomicUMax | GroupNonUniformUMax => a.max(b),
        AtomicSMin | GroupNonUniformSMin => x.min(y) as u64,
        AtomicSMax | GroupNonUniformSMax => x.max(y) as u64,
        IEqual | LogicalEqual => (a == b).into(),
        INotEqual | LogicalNotEqual => (a != b).into(),
        ULessThan => (a < b).into(),
        ULessThanEqual => (a <= b).into(),
        UGreaterThan => (a > b).into(),
        UGreaterThanEqual => (a >= b).into(),
        SLessThan => (x < y).into(),
        SLessThanEqual => (x <= y).into(),
        SGreaterThan => (x > y).into(),
        SGreaterThanEqual => (x >= y).into(),
        _ => return lacks(op),
    };
    let undefined = match op {
        UDiv | UMod | SDiv => b == 0,
        SRem | SMod => x < 0 || y <= 0,
        ShiftLeftLogical | ShiftRightLogical | ShiftRightArithmetic => b >= input.bits.into(),
        _ => false,
    };
    Ok(if undefined { chance.undefined(input, value) } else { value })
}

fn float_binary(op: Op, scalar: Scalar, x: f64, y: f64, chance: &mut Chance) -> Result<u64> {
    use Op::*;
    let exact = match op {
        FAdd | AtomicFAddEXT | GroupNonUniformFAdd => x + y,
        FSub => x - y,
        FMul | VectorTimesScalar | MatrixTimesScalar | GroupNonUniformFMul => x * y,
        AtomicFMinEXT | GroupNonUniformFMin => return Ok(scalar.nearest(x.min(y))),
        AtomicFMaxEXT | GroupNonUniformFMax => return Ok(scalar.nearest(x.max(y))),
        FDiv => return Ok(scalar.nearest(chance.quotient(scalar, x, y))),
        FMod | FRem => {
            let quotient = chance.quotient(scalar, x, y);
            x - chance.rounded(scalar, y * if op == FMod { quotient.floor() } else { quotient.trunc() })
        }
        FOrdEqual => return Ok((x == y).into()),
        FOrdNotEqual => return Ok((x != y && !x.is_nan() && !y.is_nan()).into()),
        FUnordNotEqual => return Ok((x != y).into()),
        FOrdLessThan => return Ok((x < y).into()),
        FOrdLessThanEqual => return Ok((x <= y).into()),
        FOrdGreaterThan => return Ok((x > y).into()),
        FOrdGreaterThanEqual => return Ok((x >= y).into()),
        _ => return lacks(op),
    };
    Ok(scalar.nearest(chance.rounded(scalar, exact)))
}
