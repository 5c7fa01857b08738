//! Scalar and vector arithmetic.
//!
//! An instruction's registers are read here, a family computes its results from them with [`term::Term`]s, and they are
//! written here. Whatever takes more words than a call is a helper, which a module holds once.

mod compare;
mod controls;
mod float;
mod half;
mod integer;
mod mode;
mod operation;
mod rules;
mod term;

use std::cell::RefCell;

use spirv::Capability;

pub(crate) use controls::declare_modes;
pub(crate) use half::take_shortcuts;
pub(crate) use mode::{Mode, block_modes};

use self::operation::{Inputs, Operation, Output, destination_part};
use self::rules::Rules;
use self::term::Term;
use super::Translator;
use crate::decode::{Encoding, Flags, Instruction, Opcode, Operand, Type as Guest, Unused};
use crate::error::{Error, Result};
use crate::ir::{Type, Value};

/// Translates an arithmetic instruction, or one that reads or sets the mode register.
pub(crate) fn translate(t: &mut Translator, instruction: &Instruction) -> Result<()> {
    use Opcode::*;
    match instruction.opcode {
        VNop | VPipeflush | VClrexcp => return Ok(()),
        SGetregB32 => return mode::get(t, instruction),
        SSetregB32 | SSetregImm32B32 | SRoundMode | SDenormMode => return mode::set(t, instruction),
        _ => {}
    }
    check(t, instruction)?;
    let rules = mode::rules_for(t, instruction)?;
    let inputs = read(t, instruction);
    let builder = RefCell::new(&mut t.b);
    let anchor = Term::new(&builder, Value::FALSE);
    let op = Operation { instruction, opcode: instruction.opcode, rules, inputs: &inputs, anchor };
    let mut output = compute(&op).ok_or_else(|| Error::unsupported("this instruction is not translated"))?;
    if let (Some(part), Some(word)) = (destination_part(instruction), output.words.first_mut()) {
        *word = op.place(op.term(*word), part).value;
    }
    write(t, instruction, &output);
    if instruction.opcode == VSwapB32 {
        t.write(instruction.src[0], inputs.old[0]);
    }
    Ok(())
}

fn is_scalar(opcode: Opcode) -> bool {
    matches!(opcode.encoding(), Encoding::Sop1 | Encoding::Sop2 | Encoding::Sopk | Encoding::Sopc)
}

fn check(t: &Translator, instruction: &Instruction) -> Result<()> {
    let (info, modifiers) = (instruction.opcode.info(), instruction.modifiers);
    if (info.dst == Guest::F64 || info.src[0] == Guest::F64) && !t.request.target.supports(Capability::Float64) {
        return Err(Error::unsupported("the target has no 64-bit floats"));
    }
    let signed = modifiers.abs | modifiers.neg | modifiers.neg_hi;
    let is_integer =
        |index: usize| signed >> index & 1 == 1 && !info.src[index].is_float() && info.src[index] != Guest::None;
    if signed != 0 && !only_moves(instruction.opcode) && (0..3).any(is_integer) {
        return Err(Error::unsupported("`abs` or `neg` on an integer source"));
    }
    Ok(())
}

fn only_moves(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::VMovB32 | Opcode::VCndmaskB32 | Opcode::VSwapB32)
}

fn read(t: &mut Translator, instruction: &Instruction) -> Inputs {
    use Opcode::*;
    let (opcode, zero) = (instruction.opcode, t.b.u32(0));
    let mut inputs = Inputs { sources: [[zero; 4]; 3], old: [zero; 2], flag: Value::FALSE, mode: zero };
    for (index, ty) in opcode.info().src.into_iter().enumerate() {
        match ty {
            Guest::None => {}
            Guest::Mask => inputs.flag = t.read_mask(instruction.src[index]),
            _ => read_source(t, instruction, index, &mut inputs.sources[index]),
        }
    }
    if matches!(opcode, SAddcU32 | SSubbU32 | SCmovkI32) {
        inputs.flag = t.scc();
    }
    if opcode == VCvtPkU8F32 {
        inputs.mode = mode::register(t);
    }
    let keeps_part =
        matches!(destination_part(instruction), Some((_, Unused::Preserve))) && opcode.info().dst != Guest::Mask;
    if keeps_part || matches!(opcode, SCmovkI32 | SBitset0B32 | SBitset1B32 | SBitset0B64 | SBitset1B64 | VSwapB32) {
        read_words(t, instruction.dst, &mut inputs.old[..opcode.info().dst.registers(32) as usize]);
    }
    inputs
}

fn read_words(t: &mut Translator, first: Operand, words: &mut [Value]) {
    for (count, word) in (0..).zip(words) {
        *word = t.read(first.after(count).unwrap_or(Operand::Null), Type::U32);
    }
}

fn read_source(t: &mut Translator, instruction: &Instruction, index: usize, words: &mut [Value; 4]) {
    let (opcode, operand) = (instruction.opcode, instruction.src[index]);
    let is_mixed_half = opcode.has(Flags::MIXES) && instruction.modifiers.op_sel_hi >> index & 1 == 1;
    let guest = if is_mixed_half { Guest::F16 } else { opcode.info().src[index] };
    let ty = match guest {
        Guest::F32 => Type::F32,
        Guest::F64 => Type::F64,
        _ => Type::U32,
    };
    match (operand.constant(guest), guest.registers(32) as usize) {
        (Some(bits), 2) if ty == Type::U32 => {
            [words[0], words[1]] = [t.b.u32(bits as u32), t.b.u32((bits >> 32) as u32)];
        }
        (Some(bits), _) => words[0] = t.b.constant(ty, bits),
        (None, count @ 2..) if ty == Type::U32 => read_words(t, operand, &mut words[..count]),
        (None, _) if only_moves(opcode) => words[0] = t.source_any(instruction, index),
        (None, _) => words[0] = t.source(instruction, index, ty),
    }
}

fn compute(op: &Operation) -> Option<Output> {
    let info = op.opcode.info();
    match (info.predicate, info.dst) {
        (Some(predicate), _) => Some(Output::flag(compare::translate(op, predicate))),
        _ if is_scalar(op.opcode) => integer::scalar(op),
        (_, Guest::F32 | Guest::F64) => float::translate(op),
        (_, Guest::F16 | Guest::PkF16) => half::translate(op).map(Output::from),
        _ if info.src[0].is_float() => float::to_integer(op).map(Output::from),
        _ => integer::vector(op),
    }
}

fn write(t: &mut Translator, instruction: &Instruction, output: &Output) {
    for (count, &word) in (0..).zip(&output.words) {
        t.write(instruction.dst.after(count).unwrap_or(Operand::Null), word);
    }
    match output.flag {
        Some(flag) if is_scalar(instruction.opcode) => t.set_scc(flag),
        Some(flag) if instruction.opcode.has(Flags::CARRY_OUT) => t.write_mask(instruction.sdst, flag),
        Some(flag) => t.write_mask(instruction.dst, flag),
        None => {}
    }
}
