//! Addresses in buffers, and their range checks.

use spirv::{GlslStd450Op as Glsl, Op as S};

use super::bounds::Bounds;
use super::data::data_word;
use super::location::{Location, Region};
use super::{Values, formatted, lds, pointer, read_or_zero, register, transfer, write_registers};
use crate::decode::{Encoding, Flags, Instruction, Operand};
use crate::ir::{Builder, Type, Value};
use crate::request::BufferShape;
use crate::resources::{DataWord, Format, MAX_BINDING_BYTES, RangeCheck, Swizzle};
use crate::translate::Translator;
use crate::{Error, Result};

#[derive(Clone, Copy)]
enum Buffer {
    /// A buffer of the plan.
    Bound(u16, BufferShape),
    /// One that is empty or out of reach at this dispatch.
    Empty,
    /// One whose descriptor is only known while running. It is reached through a pointer.
    Unknown(Operand),
}

/// The parts of an address.
#[derive(Clone, Copy)]
struct Address {
    index: Value,
    offset: Value,
    scalar_offset: Value,
    constant: u32,
    active: Value,
}

fn buffer_of(t: &Translator, instruction: &Instruction) -> Buffer {
    match t.memory.tracking.accesses.get(&instruction.offset) {
        None => Buffer::Unknown(instruction.src[2]),
        Some(access) => match t.memory.shapes.buffers[usize::from(access.resource)] {
            Some(shape) => Buffer::Bound(access.resource, shape),
            None => Buffer::Empty,
        },
    }
}

pub(super) fn scalar_load(t: &mut Translator, instruction: &Instruction) -> Result<()> {
    let scalar_offset = read_or_zero(t, instruction.src[3]);
    super::image::note_pick(t, instruction, scalar_offset);
    let (zero, constant) = (t.b.u32(0), instruction.memory().offset.cast_unsigned());
    let address = Address { index: zero, offset: zero, scalar_offset, constant, active: Value::TRUE };
    access(t, instruction, address)
}

pub(super) fn translate(t: &mut Translator, instruction: &Instruction) -> Result<()> {
    let memory = instruction.memory();
    let mut part =
        |present: bool, word| read_or_zero(t, if present { register(instruction.src[0], word) } else { Operand::None });
    let (index, offset) = (part(memory.idxen, 0), part(memory.offen, memory.idxen.into()));
    let scalar_offset = read_or_zero(t, instruction.src[3]);
    let address = Address { index, offset, scalar_offset, constant: memory.offset.cast_unsigned(), active: t.exec() };
    access(t, instruction, address)
}

fn access(t: &mut Translator, instruction: &Instruction, address: Address) -> Result<()> {
    let (opcode, info, buffer) = (instruction.opcode, instruction.opcode.info(), buffer_of(t, instruction));
    if opcode.has(Flags::FORMATTED) {
        let (format, swizzle) = match buffer {
            _ if opcode.encoding() == Encoding::Mtbuf => {
                (Format(instruction.memory().format.into()), Swizzle::IDENTITY)
            }
            Buffer::Bound(_, shape) => (shape.format, shape.swizzle),
            Buffer::Empty => (Format::RGBA32_UINT, Swizzle::IDENTITY),
            Buffer::Unknown(_) => {
                return Err(Error::unsupported("the format is in a descriptor that is only known while running"));
            }
        };
        let layout = format.layout().ok_or_else(|| Error::invalid(format_args!("buffers cannot have {format}")))?;
        let at = locate(t, instruction, buffer, address, layout.bytes())?;
        return formatted::access(t, instruction, at, layout, swizzle);
    }
    let bytes = if opcode.has(Flags::STORE) { info.src[1] } else { info.dst }.bits() / 8;
    let checks_each_word = match buffer {
        Buffer::Bound(_, shape) => shape.range_check == RangeCheck::IndexAndOffset,
        Buffer::Empty | Buffer::Unknown(_) => true,
    };
    if bytes <= 4 || info.atomic.is_some() || !checks_each_word {
        let at = locate(t, instruction, buffer, address, bytes)?;
        return transfer::access(t, instruction, at);
    }
    let mut words = Values::new();
    for word in 0..bytes / 4 {
        let at = locate(
            t,
            instruction,
            buffer,
            Address { constant: address.constant.wrapping_add(4 * word), ..address },
            4,
        )?;
        if opcode.has(Flags::STORE) {
            transfer::store_registers(t, at, register(instruction.src[1], word), 1)?;
        } else {
            words.extend(transfer::load_words(t, at, 1)?);
        }
    }
    write_registers(t, instruction.dst, &words);
    Ok(())
}

fn locate(
    t: &mut Translator,
    instruction: &Instruction,
    buffer: Buffer,
    address: Address,
    bytes: u32,
) -> Result<Location> {
    match buffer {
        Buffer::Bound(_, shape) if shape.scratch => locate_scratch(t, instruction, address),
        Buffer::Bound(buffer, shape) => locate_bound(t, buffer, shape, address, bytes),
        Buffer::Unknown(descriptor) => {
            let at = locate_unknown(t, instruction, descriptor, address, bytes)?;
            Ok(Location { coherent: t.memory.tracking.habits.coherent, ..at })
        }
        Buffer::Empty => {
            let nowhere = t.b.constant(Type::U64, 0);
            Ok(Location { in_range: Value::FALSE, ..Location::new(&t.b, Region::Pointer, address.active, nowhere, 0) })
        }
    }
}

fn locate_scratch(t: &mut Translator, instruction: &Instruction, address: Address) -> Result<Location> {
    if instruction.memory().idxen {
        return Err(Error::unsupported("an index into scratch memory"));
    }
    // The scalar offset counts the bytes of a whole wave.
    let lanes = t.request.shader.entry.wave.lanes();
    let frame = t.b.with(S::ShiftRightLogical, address.scalar_offset, lanes.ilog2());
    let base = t.b.iadd(address.offset, frame);
    lds::scratch_location(t, base, address.constant.cast_signed())
}

/// Whether `bytes` at `offset + constant` end within `size`.
fn fits(b: &mut Builder, offset: Value, constant: u32, bytes: u32, size: Value) -> Value {
    let start = b.with(S::IAdd, offset, constant);
    let (starts_inside, room, bytes) = (b.ult(start, size), b.isub(size, start), b.u32(bytes));
    let has_room = b.ule(bytes, room);
    b.and(starts_inside, has_room)
}

fn locate_bound(t: &mut Translator, buffer: u16, shape: BufferShape, address: Address, bytes: u32) -> Result<Location> {
    let Address { index, offset, scalar_offset, constant, active } = address;
    let record = t.b.with(S::IMul, index, shape.stride.into());
    let mut base = t.b.iadd(record, offset);
    let mut constant = constant.wrapping_add(shape.lead.into());
    match t.b.bits(scalar_offset) {
        Some(small @ ..0x1000) => constant = constant.wrapping_add(small as u32),
        _ => base = t.b.iadd(base, scalar_offset),
    }
    let at = Location::new(&t.b, Region::Buffer(buffer), active, base, constant);
    let mut allowed = Value::TRUE;
    // A binding has no room for the sum to wrap around into what lies before the buffer.
    if (shape.lead != 0 || !t.request.target.robust_buffers) && u64::from(at.bounds.max) >= MAX_BINDING_BYTES {
        let end = t.b.u32(MAX_BINDING_BYTES as u32);
        allowed = t.b.ult(at.base, end);
    }
    // A buffer with no records is not bound at all, so index 0 is always there.
    if matches!(shape.range_check, RangeCheck::Index | RangeCheck::IndexAndOffset) && t.b.bits(index) != Some(0) {
        let records = data_word(t, DataWord::BufferRecords(buffer));
        let has_record = t.b.ult(index, records);
        allowed = t.b.and(allowed, has_record);
    }
    if shape.range_check == RangeCheck::IndexAndOffset {
        let stride = t.b.u32(shape.stride.into());
        let in_record = fits(&mut t.b, offset, address.constant, bytes, stride);
        allowed = t.b.and(allowed, in_record);
    }
    if allowed == Value::TRUE || constant >= 0x8000 {
        return Ok(Location { in_range: allowed, ..at });
    }
    // Sending the access past the binding's end spares a branch around it.
    let outside = t.b.u32(MAX_BINDING_BYTES as u32);
    Ok(Location { base: t.b.select(allowed, at.base, outside), bounds: Bounds { max: u32::MAX, ..at.bounds }, ..at })
}

fn locate_unknown(
    t: &mut Translator,
    instruction: &Instruction,
    descriptor: Operand,
    address: Address,
    bytes: u32,
) -> Result<Location> {
    let Address { index, offset, scalar_offset, constant, active } = address;
    let [second, records, flags] = [1, 2, 3].map(|word| t.read(register(descriptor, word), Type::U32));
    let b = &mut t.b;
    let stride = b.field(second, 16, 14);
    let record = b.imul(index, stride);
    let base = b.iadd(record, offset);
    let base = b.iadd(base, scalar_offset);
    let in_range = if instruction.opcode.encoding() == Encoding::Smem {
        let one = b.u32(1);
        let stride = b.pure(Glsl::UMax, Type::U32, &[stride, one]);
        let size = b.imul(stride, records);
        fits(b, base, constant, bytes, size)
    } else {
        let (zero, format, check) = (b.u32(0), b.field(flags, 12, 7), b.field(flags, 28, 2));
        let (has_record, in_record) = (b.ult(index, records), fits(b, offset, constant, bytes, stride));
        let mut in_range = b.and(has_record, in_record);
        let others = [
            (RangeCheck::Index, has_record),
            (RangeCheck::Disabled, b.ine(records, zero)),
            (RangeCheck::Raw, fits(b, base, constant, bytes, records)),
        ];
        for (kind, inside) in others {
            let kind = b.u32(kind as u32);
            let chosen = b.ieq(check, kind);
            in_range = b.select(chosen, inside, in_range);
        }
        let is_bound = b.ine(format, zero);
        b.and(is_bound, in_range)
    };
    let start = b.with(S::IAdd, base, constant);
    let start = b.with(S::BitwiseAnd, start, !(bytes.next_power_of_two().min(4) - 1));
    let address = pointer::device_address(t, descriptor, start)?;
    Ok(Location { in_range, ..Location::new(&t.b, Region::Pointer, active, address, 0) })
}
