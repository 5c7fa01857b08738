//! Addresses in the local data share and in scratch memory.

use spirv::Op as S;

use super::atomic::{self, Update};
use super::location::{Location, Region};
use super::{Values, read_or_zero, transfer, write_registers};
use crate::decode::{Flags, Instruction, Opcode, Operand};
use crate::ir::{Place, Type, Value};
use crate::request::Stage;
use crate::translate::Translator;
use crate::{Error, Result};

pub(super) fn translate(t: &mut Translator, instruction: &Instruction) -> Result<()> {
    let Stage::Compute(compute) = t.request.shader.entry.stage else {
        return Err(Error::unsupported("LDS outside a compute shader"));
    };
    if compute.lds_bytes == 0 {
        return Err(Error::invalid("the shader uses LDS, and its entry state gives it none"));
    }
    let base = if instruction.opcode.has(Flags::ADDS_LANE) {
        let (m0, lane) = (t.read(Operand::M0, Type::U32), lane_offset(t));
        let start = t.b.field(m0, 0, 16);
        t.b.iadd(start, lane)
    } else {
        t.read(instruction.src[0], Type::U32)
    };
    let exec = t.exec();
    let at = Location::new(&t.b, Region::Lds(compute.lds_bytes), exec, base, 0);
    if instruction.opcode.has(Flags::TWO_OFFSETS) {
        return translate_pair(t, instruction, at);
    }
    transfer::access(t, instruction, at.after(instruction.memory().offset.cast_unsigned()))
}

/// Four times the lane's number.
pub(super) fn lane_offset(t: &mut Translator) -> Value {
    let lane = t.b.place(Place::Lane);
    t.b.with(S::ShiftLeftLogical, lane, 2)
}

fn translate_pair(t: &mut Translator, instruction: &Instruction, base: Location) -> Result<()> {
    use Opcode::{
        DsRead2st64B32, DsRead2st64B64, DsWrite2st64B32, DsWrite2st64B64, DsWrxchg2st64RtnB32, DsWrxchg2st64RtnB64,
    };
    let (opcode, info, memory) = (instruction.opcode, instruction.opcode.info(), instruction.memory());
    let bits = if opcode.has(Flags::LOAD) { info.dst.bits() / 2 } else { info.src[1].bits() };
    let strided =
        [DsRead2st64B32, DsRead2st64B64, DsWrite2st64B32, DsWrite2st64B64, DsWrxchg2st64RtnB32, DsWrxchg2st64RtnB64];
    let step = bits / 8 * if strided.contains(&opcode) { 64 } else { 1 };
    let mut results = Values::new();
    for (offset, data) in
        [(memory.offset.cast_unsigned(), instruction.src[1]), (memory.offset1.into(), instruction.src[2])]
    {
        let at = base.after(offset * step);
        if let Some(atomic) = info.atomic {
            let update = Update::read(t, atomic, bits, [data; 2])?;
            let old = atomic::at_location(t, update, bits, at)?;
            if bits == 64 { results.extend(t.b.split(old)) } else { results.push(old) }
        } else if opcode.has(Flags::LOAD) {
            results.extend(transfer::load_words(t, at, bits / 32)?);
        } else {
            transfer::store_registers(t, at, data, bits / 32)?;
        }
    }
    write_registers(t, instruction.dst, &results);
    Ok(())
}

/// The address `base + constant` in the lane's scratch memory.
pub(super) fn scratch_location(t: &mut Translator, base: Value, constant: i32) -> Result<Location> {
    let (bytes, exec) = (t.request.shader.entry.scratch_bytes, t.exec());
    if bytes == 0 {
        return Err(Error::invalid("the shader uses scratch memory, and its entry state gives it none"));
    }
    Ok(Location::new(&t.b, Region::Scratch(bytes), exec, base, constant.cast_unsigned()))
}

pub(super) fn translate_scratch(t: &mut Translator, instruction: &Instruction) -> Result<()> {
    let [vector, scalar] = [0, 2].map(|index| read_or_zero(t, instruction.src[index]));
    let base = t.b.iadd(vector, scalar);
    let at = scratch_location(t, base, instruction.memory().offset)?;
    transfer::access(t, instruction, at)
}
