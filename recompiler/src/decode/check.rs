//! The rules that an instruction must keep beyond fitting its fields.

use super::{
    Dim, Encoding, Extra, Flags, Form, Instruction, Opcode, Operand, OutputScale, Predicate, Problem, Special, Type,
};

/// Checks that the opcode exists in the instruction's form.
#[inline]
pub(super) fn form(instruction: &Instruction) -> Result<(), Problem> {
    let opcode = instruction.opcode;
    let info = opcode.info();
    let extensible = || {
        matches!(info.encoding, Encoding::Vop1 | Encoding::Vop2 | Encoding::Vopc)
            && instruction.form == Form::Plain
            && !opcode.has(Flags::SHORT_ONLY)
            && (1..=32).contains(&info.src[0].bits())
            && (info.dst == Type::Mask || info.dst.bits() <= 32)
    };
    let exists = match instruction.extra {
        Extra::Dpp(_) => extensible() && info.encoding != Encoding::Vopc && opcode != Opcode::VFmacLegacyF32,
        Extra::Sdwa(_) => extensible() && !opcode.has(Flags::ACCUMULATES),
        _ => instruction.form != Form::E64 || !opcode.has(Flags::SHORT_ONLY | Flags::NO_VOP3),
    };
    require(exists, Problem::Form)
}

/// Checks the operands' kinds and ranges, and the modifiers.
#[inline]
pub(super) fn operands(instruction: &Instruction, lanes: u32) -> Result<(), Problem> {
    range(instruction.dst, instruction.dst_registers(lanes))?;
    range(instruction.sdst, lanes / 32)?;
    for (index, &source) in instruction.src.iter().enumerate() {
        if source != Operand::None {
            require(takes(instruction, index), Problem::Operand)?;
            range(source, instruction.src_registers(index, lanes) + u32::from(index == 1 && instruction.has_status()))?;
        }
    }
    require(takes_modifiers(instruction), Problem::Modifier)
}

fn require(holds: bool, problem: Problem) -> Result<(), Problem> {
    if holds { Ok(()) } else { Err(problem) }
}

#[inline]
fn range(first: Operand, count: u32) -> Result<(), Problem> {
    let exists = count <= 1
        || match first {
            Operand::Vgpr(_) => first.after(count - 1).is_some(),
            Operand::Sgpr(index) | Operand::Ttmp(index) => {
                u32::from(index) & (count.min(4) - 1) == 0 && first.after(count - 1).is_some()
            }
            Operand::None => true,
            Operand::VccHi | Operand::ExecHi | Operand::M0 | Operand::Special(Special::LdsDirect) => false,
            _ => count == 2,
        };
    require(exists, Problem::Range)
}

#[inline]
fn takes(instruction: &Instruction, index: usize) -> bool {
    let (opcode, source) = (instruction.opcode, instruction.src[index]);
    let first = |flags| index == 0 && opcode.has(flags);
    let is_mask = opcode.info().src[index] == Type::Mask;
    let is_selector = opcode.has(Flags::SCALAR_SELECTORS) && !first(Flags::VGPR0);
    match source {
        Operand::Vgpr(_) => !is_mask && !is_selector,
        Operand::Special(Special::LdsDirect) => {
            index == 0
                && matches!(
                    opcode.encoding(),
                    Encoding::Vop1 | Encoding::Vop2 | Encoding::Vopc | Encoding::Vop3 | Encoding::Vop3p
                )
                && !opcode.has(Flags::INTERPOLATES)
                && (!opcode.has(Flags::VGPR0) || opcode.has(Flags::SCALAR_RESULT))
        }
        _ if opcode == Opcode::VMqsadU32U8 && index == 2 => false,
        _ if first(Flags::VGPR0) || opcode.has(Flags::INTERPOLATES) => false,
        _ => !source.is_constant() || !(is_mask || first(Flags::REGISTER0)),
    }
}

#[inline]
fn takes_modifiers(instruction: &Instruction) -> bool {
    let (opcode, modifiers) = (instruction.opcode, instruction.modifiers);
    let info = opcode.info();
    let floats = || {
        let is_float = |index: usize| info.src[index].is_float() || opcode == Opcode::VCndmaskB32 && index < 2;
        (0..3).map(|index| u8::from(is_float(index)) << index).sum::<u8>()
    };
    let signs = modifiers.abs | modifiers.neg;
    match &instruction.extra {
        _ if info.encoding == Encoding::Vop3p => true,
        _ if signs != 0 && signs & !floats() != 0 => false,
        _ if modifiers.omod != OutputScale::None && (!info.dst.is_float() || opcode == Opcode::VInterpP2F16) => false,
        Extra::Sdwa(sdwa) => (u8::from(sdwa.sign_extend[0]) | u8::from(sdwa.sign_extend[1]) << 1) & floats() == 0,
        // Multisampled images have no levels, and cannot be sampled.
        Extra::Image(image)
            if matches!(image.dim, Dim::D2Msaa | Dim::D2MsaaArray)
                && (opcode.has(Flags::LOD) || info.src[3] != Type::None) =>
        {
            false
        }
        Extra::Image(image) if info.atomic.is_some() => {
            let pair = instruction.src_registers(1, 32) == 2;
            match opcode {
                Opcode::ImageAtomicCmpswap | Opcode::ImageAtomicFcmpswap => {
                    image.dmask == if pair { 0b11 } else { 0b1111 }
                }
                _ => image.dmask == if pair { 0b11 } else { 0b1 },
            }
        }
        _ if modifiers.clamp => {
            opcode.has(Flags::SATURATES)
                || info.dst.is_float()
                || info.src[0].is_float() && info.predicate != Some(Predicate::Class)
        }
        _ => true,
    }
}
