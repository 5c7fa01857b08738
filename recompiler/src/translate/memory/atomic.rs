//! Atomics. Those that SPIR-V lacks are loops around a compare-and-swap.

use spirv::{Capability, Op as S, Scope};

use super::location::{Cell, Location, or_zero};
use super::transfer::{enclosing_cell, has_wide_cells, placed};
use super::{register, require};
use crate::decode::{Atomic, Encoding, Instruction, Operand};
use crate::ir::{Builder, Space, Type, Value};
use crate::translate::Translator;
use crate::{Error, Result};

/// An atomic and its data. A compare-and-swap has the new value first.
#[derive(Clone, Copy)]
pub(super) struct Update {
    atomic: Atomic,
    data: [Value; 2],
}

impl Update {
    /// Reads the data, of `bits` each, from `sources`.
    pub fn read(t: &mut Translator, atomic: Atomic, bits: u32, sources: [Operand; 2]) -> Result<Self> {
        use Atomic::{CompareSwap, ConditionalSwap, FloatAdd, FloatCompareSwap, FloatMax, FloatMin, MaskOr, Wrap};
        if atomic == ConditionalSwap {
            return Err(Error::unsupported("this opcode has no translation"));
        }
        if bits == 64 {
            require(t, Capability::Int64Atomics, "a 64-bit atomic")?;
            if matches!(atomic, FloatAdd | FloatMin | FloatMax | FloatCompareSwap) {
                require(t, Capability::Float64, "an atomic on an f64")?;
            }
        }
        let ty = if bits == 64 { Type::U64 } else { Type::U32 };
        let first = t.read(sources[0], ty);
        let has_second = matches!(atomic, CompareSwap | FloatCompareSwap | MaskOr | Wrap);
        Ok(Self { atomic, data: [first, if has_second { t.read(sources[1], ty) } else { first }] })
    }

    /// Carries it out on a cell of its own width, and gives the old value.
    pub fn apply(self, b: &mut Builder, cell: &Cell) -> Value {
        let [first, second] = self.data;
        let op = match self.atomic {
            Atomic::Swap => S::AtomicExchange,
            Atomic::Add => S::AtomicIAdd,
            Atomic::Sub => S::AtomicISub,
            Atomic::SignedMin => S::AtomicSMin,
            Atomic::UnsignedMin => S::AtomicUMin,
            Atomic::SignedMax => S::AtomicSMax,
            Atomic::UnsignedMax => S::AtomicUMax,
            Atomic::And => S::AtomicAnd,
            Atomic::Or => S::AtomicOr,
            Atomic::Xor => S::AtomicXor,
            Atomic::CompareSwap => {
                let predicate = cell.predicate(b);
                let old = compare_swap(b, cell, predicate, first, second);
                return or_zero(b, cell.in_range, old);
            }
            _ => return retry(b, cell, |b, old| self.next(b, old)),
        };
        native(b, cell, op, first)
    }

    /// What memory holds after it held `old`.
    fn next(self, b: &mut Builder, old: Value) -> Value {
        let ([first, second], ty) = (self.data, b.ty(old));
        let float = if ty == Type::U64 { Type::F64 } else { Type::F32 };
        let floats = |b: &mut Builder, op, result, args: [Value; 2]| {
            let args = args.map(|arg| b.bitcast(arg, float));
            b.pure(op, result, &args)
        };
        let (condition, chosen, otherwise) = match self.atomic {
            Atomic::Swap | Atomic::ConditionalSwap => return first,
            Atomic::Add => return b.iadd(old, first),
            Atomic::Sub => return b.isub(old, first),
            Atomic::ReverseSub => return b.isub(first, old),
            Atomic::And => return b.and(old, first),
            Atomic::Or => return b.or(old, first),
            Atomic::Xor => return b.xor(old, first),
            Atomic::MaskOr => {
                let mask = b.not(first);
                let kept = b.and(old, mask);
                return b.or(kept, second);
            }
            Atomic::FloatAdd => {
                let sum = floats(b, S::FAdd, float, [old, first]);
                return b.bitcast(sum, ty);
            }
            Atomic::CompareSwap => (b.ieq(old, second), first, old),
            Atomic::SignedMin => (b.slt(first, old), first, old),
            Atomic::UnsignedMin => (b.ult(first, old), first, old),
            Atomic::SignedMax => (b.slt(old, first), first, old),
            Atomic::UnsignedMax => (b.ult(old, first), first, old),
            Atomic::FloatMin => (floats(b, S::FOrdLessThan, Type::BOOL, [first, old]), first, old),
            Atomic::FloatMax => (floats(b, S::FOrdLessThan, Type::BOOL, [old, first]), first, old),
            Atomic::FloatCompareSwap => (floats(b, S::FOrdEqual, Type::BOOL, [old, second]), first, old),
            Atomic::ClampedSub => (b.ult(old, first), b.constant(ty, 0), b.isub(old, first)),
            Atomic::Wrap => (b.ult(old, first), b.iadd(old, second), b.isub(old, first)),
            Atomic::Increment => {
                let one = b.constant(ty, 1);
                (b.ult(old, first), b.iadd(old, one), b.constant(ty, 0))
            }
            Atomic::Decrement => {
                // Zero wraps to the greatest value, so one test covers both reasons to start again.
                let one = b.constant(ty, 1);
                let lower = b.isub(old, one);
                (b.ult(lower, first), lower, first)
            }
        };
        b.select(condition, chosen, otherwise)
    }
}

/// The scope, and relaxed semantics: the guest orders its atomics with waits and fences of their own.
fn ordering(b: &mut Builder, cell: &Cell) -> [Value; 2] {
    [b.u32(if cell.space == Space::Lds { Scope::Workgroup } else { Scope::Device } as u32), b.u32(0)]
}

pub(super) fn native(b: &mut Builder, cell: &Cell, op: S, value: Value) -> Value {
    let ([scope, semantics], predicate) = (ordering(b, cell), cell.predicate(b));
    let old = b.write(op, cell.space, cell.element, predicate, &[cell.pointer, scope, semantics, value]);
    or_zero(b, cell.in_range, old)
}

fn compare_swap(b: &mut Builder, cell: &Cell, predicate: Value, new: Value, expected: Value) -> Value {
    let [scope, semantics] = ordering(b, cell);
    let args = [cell.pointer, scope, semantics, semantics, new, expected];
    b.write(S::AtomicCompareExchange, cell.space, cell.element, predicate, &args)
}

/// Replaces the cell's value with `next` of it, and gives the old one. The first guess is zero.
fn retry(b: &mut Builder, cell: &Cell, next: impl FnOnce(&mut Builder, Value) -> Value) -> Value {
    let (predicate, zero) = (cell.predicate(b), b.constant(cell.element, 0));
    let turn = |b: &mut Builder, [expected]: [Value; 1]| {
        let new = next(b, expected);
        let seen = compare_swap(b, cell, Value::TRUE, new, expected);
        ([seen], b.ine(seen, expected))
    };
    b.branch(predicate, |b| b.repeat([zero], turn)[0], |_| zero)
}

/// Carries out `update`, of `bits`, and gives the old value.
pub(super) fn at_location(t: &mut Translator, update: Update, bits: u32, at: Location) -> Result<Value> {
    if bits == 64 || !has_wide_cells(t, at) {
        let cell = at.cell(t, if bits == 64 { Type::U64 } else { Type::U32 }, bits / 8)?;
        if cell.space == Space::Lane {
            return Err(Error::unsupported("an atomic on scratch memory"));
        }
        return Ok(update.apply(&mut t.b, &cell));
    }
    let (cell, bit) = enclosing_cell(t, at, 4)?;
    let half = |b: &mut Builder, whole| {
        let shifted = b.shr(whole, bit);
        b.pure(S::UConvert, Type::U32, &[shifted])
    };
    let old = retry(&mut t.b, &cell, |b, whole| {
        let old = half(b, whole);
        let new = update.next(b, old);
        let changes = b.xor(old, new);
        let changes = placed(b, Type::U64, changes, bit);
        b.xor(whole, changes)
    });
    Ok(half(&mut t.b, old))
}

pub(super) fn translate(t: &mut Translator, instruction: &Instruction, at: Location) -> Result<()> {
    let info = instruction.opcode.info();
    let atomic = info.atomic.ok_or_else(|| Error::internal("not an atomic"))?;
    let [_, first, second, _] = instruction.src;
    let (bits, sources) = match (info.encoding, atomic) {
        (Encoding::Ds, Atomic::CompareSwap | Atomic::FloatCompareSwap) => (info.src[1].bits(), [second, first]),
        (Encoding::Ds, _) => (info.src[1].bits(), [first, second]),
        _ => (info.dst.bits(), [first, register(first, info.dst.bits() / 32)]),
    };
    let update = Update::read(t, atomic, bits, sources)?;
    let old = at_location(t, update, bits, at)?;
    if instruction.dst != Operand::None {
        t.write(instruction.dst, old);
    }
    Ok(())
}
