//! Loads and stores at a location, each as wide as its alignment and the region allow.

use spirv::{Capability, Op as S};

use super::convert::write_half;
use super::location::{Cell, Location, Region, or_zero};
use super::{Values, atomic, register, require, write_registers};
use crate::Result;
use crate::decode::{self, Flags, Instruction, Operand};
use crate::ir::{Builder, Space, Type, TypeKind, Value};
use crate::resources::LdsElement;
use crate::translate::Translator;

/// Carries out an unformatted load, store or atomic.
pub(super) fn access(t: &mut Translator, instruction: &Instruction, at: Location) -> Result<()> {
    let (opcode, info) = (instruction.opcode, instruction.opcode.info());
    if info.atomic.is_some() {
        return atomic::translate(t, instruction, at);
    }
    if opcode.has(Flags::STORE) {
        let bits = info.src[1].bits();
        if bits >= 32 {
            return store_registers(t, at, instruction.src[1], bits / 32);
        }
        let word = t.read(instruction.src[1], Type::U32);
        let value = t.b.with(S::ShiftRightLogical, word, if opcode.has(Flags::HIGH_HALF) { 16 } else { 0 });
        return store_part(t, at, bits / 8, value);
    }
    let bits = info.dst.bits();
    if bits >= 32 {
        let words = load_words(t, at, bits / 32)?;
        write_registers(t, instruction.dst, &words);
        return Ok(());
    }
    let value = load_part(t, at, bits / 8, matches!(info.dst, decode::Type::I8 | decode::Type::I16))?;
    if opcode.has(Flags::D16) {
        write_half(t, instruction.dst, opcode.has(Flags::HIGH_HALF), value);
    } else {
        t.write(instruction.dst, value);
    }
    Ok(())
}

/// Whether LDS is an array of 64-bit elements, which its 64-bit atomics need.
pub(super) fn has_wide_cells(t: &Translator, at: Location) -> bool {
    matches!(at.region, Region::Lds(_)) && t.memory.tracking.habits.lds == LdsElement::Wide
}

/// How many of the next `count` words one access moves.
fn run_of(t: &Translator, at: Location, count: u32) -> u32 {
    match at.region {
        Region::Pointer => count.min(4),
        Region::Buffer(buffer) if t.memory.is_uniform(buffer) => {
            if count > 1 && at.alignment() == 16 {
                4
            } else {
                1
            }
        }
        // A device may drop all of a vector that is partly out of range, so none may straddle the buffer's end.
        Region::Buffer(buffer) => {
            let whole = t.memory.shapes.buffers[usize::from(buffer)].map_or(4, |shape| shape.size_alignment.into());
            1 << (at.alignment().min(whole) / 4).clamp(1, count).ilog2()
        }
        Region::Lds(_) => match t.memory.tracking.habits.lds {
            LdsElement::Words(words) if count >= words && at.alignment() >= 4 * words => words,
            _ => 1,
        },
        Region::Scratch(_) => 1,
    }
}

/// Only pointers reach words at odd addresses; elsewhere the hardware ignores the lowest two bits.
fn is_misaligned(at: Location) -> bool {
    at.region == Region::Pointer && !at.constant.is_multiple_of(4)
}

pub(super) fn load_words(t: &mut Translator, mut at: Location, count: u32) -> Result<Values> {
    let mut words = Values::new();
    while let left @ 1.. = count - words.len() as u32 {
        let mut run = 1;
        if has_wide_cells(t, at) {
            words.push(load_part(t, at, 4, false)?);
        } else if is_misaligned(at) {
            let mut word = t.b.u32(0);
            for byte in 0..4 {
                let part = load_part(t, at.after(byte), 1, false)?;
                let placed = t.b.with(S::ShiftLeftLogical, part, 8 * byte);
                word = t.b.or(word, placed);
            }
            words.push(word);
        } else {
            // Reading a fourth word that is not wanted beats two loads, where it cannot fault.
            let padded = if left == 3 && at.region != Region::Pointer { 4 } else { left };
            run = run_of(t, at, padded);
            let element = t.b.interface.vector(Type::U32, run);
            let value = at.cell(t, element, 4 * run)?.load(&mut t.b);
            words.extend((0..run.min(left)).map(|index| t.b.extract(value, index)));
        }
        at = at.after(4 * run);
    }
    Ok(words)
}

pub(super) fn store_registers(t: &mut Translator, at: Location, first: Operand, count: u32) -> Result<()> {
    let words: Values = (0..count).map(|word| t.read(register(first, word), Type::U32)).collect();
    store_words(t, at, &words)
}

pub(super) fn store_words(t: &mut Translator, mut at: Location, mut words: &[Value]) -> Result<()> {
    while !words.is_empty() {
        let mut run = 1;
        if has_wide_cells(t, at) {
            store_part(t, at, 4, words[0])?;
        } else if is_misaligned(at) {
            for byte in 0..4 {
                let part = t.b.with(S::ShiftRightLogical, words[0], 8 * byte);
                store_part(t, at.after(byte), 1, part)?;
            }
        } else {
            run = run_of(t, at, words.len() as u32);
            let value = packed(&mut t.b, at, &words[..run as usize]);
            at.cell(t, t.b.ty(value), 4 * run)?.store(&mut t.b, value);
        }
        (at, words) = (at.after(4 * run), &words[run as usize..]);
    }
    Ok(())
}

/// The words as one value. Several floats are cheaper to cast together, and a pointer takes any type for free.
fn packed(b: &mut Builder, at: Location, words: &[Value]) -> Value {
    let as_float =
        |&word: &Value| b.matches(word, S::Bitcast).map(|[float]| float).filter(|&float| b.ty(float) == Type::F32);
    let Some(floats) = words.iter().map(as_float).collect::<Option<Values>>() else { return b.vector(words) };
    let floats = b.vector(&floats);
    let integers = b.interface.vector(Type::U32, words.len() as u32);
    if at.region == Region::Pointer { floats } else { b.bitcast(floats, integers) }
}

/// The cell that is exactly the byte or half at `at`, where the region has one.
fn narrow_cell(t: &mut Translator, at: Location, bytes: u32) -> Result<Option<Cell>> {
    let capability =
        if bytes == 1 { Capability::StorageBuffer8BitAccess } else { Capability::StorageBuffer16BitAccess };
    if bytes == 4 || matches!(at.region, Region::Lds(_) | Region::Scratch(_)) {
        return Ok(None);
    }
    require(t, capability, "an access to part of a word")?;
    let element = t.b.interface.intern(TypeKind::Int { bits: 8 * bytes, signed: false });
    at.cell(t, element, bytes).map(Some)
}

/// The element of LDS or scratch memory that holds the `bytes` at `at`, and their first bit in it.
pub(super) fn enclosing_cell(t: &mut Translator, at: Location, bytes: u32) -> Result<(Cell, Value)> {
    let (element, size) = if has_wide_cells(t, at) { (Type::U64, 8) } else { (Type::U32, 4) };
    let byte = at.byte_within(&mut t.b, size);
    let aligned = t.b.with(S::BitwiseAnd, byte, !(bytes - 1));
    let bit = t.b.with(S::ShiftLeftLogical, aligned, 3);
    Ok((at.cell(t, element, size)?, bit))
}

/// A byte, a half or a word, extended to 32 bits.
pub(super) fn load_part(t: &mut Translator, at: Location, bytes: u32, signed: bool) -> Result<Value> {
    if let Some(cell) = narrow_cell(t, at, bytes)? {
        let value = cell.read(&mut t.b);
        let word = t.b.pure(if signed { S::SConvert } else { S::UConvert }, Type::U32, &[value]);
        return Ok(or_zero(&mut t.b, cell.in_range, word));
    }
    let (cell, mut bit) = enclosing_cell(t, at, bytes)?;
    let b = &mut t.b;
    let mut word = cell.load(b);
    if cell.element == Type::U64 {
        let shifted = b.shr(word, bit);
        (word, bit) = (b.pure(S::UConvert, Type::U32, &[shifted]), b.u32(0));
    }
    let args = [word, bit, b.u32(8 * bytes)];
    Ok(if bytes == 4 {
        word
    } else {
        b.pure(if signed { S::BitFieldSExtract } else { S::BitFieldUExtract }, Type::U32, &args)
    })
}

/// Stores the low `bytes` of `value`.
pub(super) fn store_part(t: &mut Translator, at: Location, bytes: u32, value: Value) -> Result<()> {
    if let Some(cell) = narrow_cell(t, at, bytes)? {
        let narrow = t.b.pure(S::UConvert, cell.element, &[value]);
        cell.store(&mut t.b, narrow);
        return Ok(());
    }
    let (cell, bit) = enclosing_cell(t, at, bytes)?;
    let b = &mut t.b;
    if cell.space == Space::Lane {
        let args = [cell.read(b), value, bit, b.u32(8 * bytes)];
        let merged = b.pure(S::BitFieldInsert, Type::U32, &args);
        cell.store(b, merged);
        return Ok(());
    }
    // Other lanes may be writing the rest of the element.
    let ones = u32::MAX >> (32 - 8 * bytes);
    let [mask, value] =
        [b.u32(ones), b.with(S::BitwiseAnd, value, ones)].map(|part| placed(b, cell.element, part, bit));
    let kept = b.not(mask);
    atomic::native(b, &cell, S::AtomicAnd, kept);
    atomic::native(b, &cell, S::AtomicOr, value);
    Ok(())
}

/// A word, moved up to `bit` of an `element`.
pub(super) fn placed(b: &mut Builder, element: Type, word: Value, bit: Value) -> Value {
    let widened = if element == Type::U32 { word } else { b.pure(S::UConvert, element, &[word]) };
    b.shl(widened, bit)
}
