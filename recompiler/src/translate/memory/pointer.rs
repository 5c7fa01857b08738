//! Accesses through 64-bit guest addresses, which become device addresses by one addition.

use spirv::Op as S;

use super::data::data_word;
use super::lds::lane_offset;
use super::location::{Location, Region};
use super::{integer_in, read_or_zero, register, transfer};
use crate::Result;
use crate::decode::{Flags, Instruction, Operand};
use crate::ir::{Type, Value};
use crate::resources::DataWord;
use crate::translate::Translator;

/// The device address `offset` bytes past the 48 bits in a pair of registers.
pub(super) fn device_address(t: &mut Translator, pair: Operand, offset: Value) -> Result<Value> {
    let [low, high] = [0, 1].map(|word| t.read(register(pair, word), Type::U32));
    let high = integer_in(&mut t.b, high, 0, 16, true);
    let displacement = [data_word(t, DataWord::Displacement(0)), data_word(t, DataWord::Displacement(1))];
    let [guest, displacement] = [[low, high], displacement].map(|words| t.b.join(words, Type::U64));
    let base = t.b.iadd(guest, displacement);
    let offset = match t.b.bits(offset) {
        Some(0) => return Ok(base),
        Some(bits) => t.b.constant(Type::U64, bits),
        None => t.b.pure(S::UConvert, Type::U64, &[offset]),
    };
    Ok(t.b.iadd(base, offset))
}

pub(super) fn scalar_load(t: &mut Translator, instruction: &Instruction) -> Result<()> {
    let offset = read_or_zero(t, instruction.src[3]);
    super::image::note_pick(t, instruction, offset);
    let offset = t.b.with(S::BitwiseAnd, offset, !3);
    let (address, memory) = (device_address(t, instruction.src[2], offset)?, instruction.memory());
    let at = Location::new(&t.b, Region::Pointer, Value::TRUE, address, memory.offset.cast_unsigned() & !3);
    transfer::access(t, instruction, Location { coherent: memory.glc, ..at })
}

/// Global and flat accesses. A flat address is always global, since the apertures' bases cannot be read.
pub(super) fn translate(t: &mut Translator, instruction: &Instruction) -> Result<()> {
    let [vector, _, scalar, _] = instruction.src;
    let address = if matches!(scalar, Operand::None | Operand::Null) && vector != Operand::None {
        let zero = t.b.u32(0);
        device_address(t, vector, zero)?
    } else {
        let offset = if instruction.opcode.has(Flags::ADDS_LANE) { lane_offset(t) } else { read_or_zero(t, vector) };
        device_address(t, if scalar == Operand::None { Operand::Null } else { scalar }, offset)?
    };
    let (exec, memory) = (t.exec(), instruction.memory());
    let at = Location::new(&t.b, Region::Pointer, exec, address, memory.offset.cast_unsigned());
    transfer::access(t, instruction, Location { coherent: t.memory.tracking.habits.coherent, ..at })
}
