//! The vector ALU's encodings, and interpolation.

use super::{DPP8, DPP8_FETCH_INACTIVE, DPP16, SDWA, Wire};
use crate::decode::{
    Attribute, Dpp, DppControl, Encoding, Extra, Flags, Instruction, Modifiers, Opcode, Operand, OutputScale, Problem,
    Sdwa, Select, Type, Unused,
};

impl<const WRITE: bool> Wire<WRITE> {
    /// VOP1, VOP2 and VOPC, with a DPP or SDWA word if `instruction` has one.
    #[inline]
    pub(super) fn short_vector(&mut self, instruction: &mut Instruction) {
        let opcode = instruction.opcode;
        let info = opcode.info();
        match instruction.extra {
            Extra::Dpp(dpp) => self.dpp(instruction, dpp),
            Extra::Sdwa(sdwa) => self.sdwa(instruction, sdwa),
            _ if info.src[0] == Type::None => return,
            _ => self.source(0, 9, &mut instruction.src[0]),
        }
        let is_sdwa = matches!(instruction.extra, Extra::Sdwa(_));
        match info.encoding {
            Encoding::Vopc if opcode.has(Flags::WRITES_EXEC) => instruction.dst = Operand::ExecLo,
            Encoding::Vopc if is_sdwa => {}
            Encoding::Vopc => instruction.dst = Operand::VccLo,
            _ if opcode.has(Flags::SCALAR_RESULT) => self.sgpr(17, 7, &mut instruction.dst),
            _ => self.vgpr(17, &mut instruction.dst),
        }
        if info.encoding == Encoding::Vop1 {
            return;
        }
        let [_, second, third, _] = &mut instruction.src;
        if opcode.has(Flags::CONSTANT1) {
            self.literal(second);
            self.vgpr(9, third);
        } else if !is_sdwa {
            self.vgpr(9, second);
        }
        if opcode.has(Flags::CONSTANT2) {
            self.literal(third);
        } else if opcode.has(Flags::ACCUMULATES) {
            *third = instruction.dst;
        } else if info.src[2] == Type::Mask {
            *third = Operand::VccLo;
        }
        if opcode.has(Flags::CARRY_OUT) {
            instruction.sdst = Operand::VccLo;
        }
    }

    fn dpp(&mut self, instruction: &mut Instruction, mut dpp: Dpp) {
        (self.len, self.literal_at) = (2, 2);
        self.vgpr(32, &mut instruction.src[0]);
        if let DppControl::Dpp8(picks) = &mut dpp.control {
            dpp.fetch_inactive = self.bits(0, 9, DPP8 + u32::from(dpp.fetch_inactive)) == DPP8_FETCH_INACTIVE;
            *picks = self.bits(40, 24, *picks);
        } else {
            self.bits(0, 9, DPP16);
            match dpp_control(self.bits(40, 9, dpp_code(dpp.control))) {
                Some(control) => dpp.control = control,
                None => self.problem = Some(Problem::Reserved),
            }
            self.flag(50, &mut dpp.fetch_inactive);
            self.flag(51, &mut dpp.bound_ctrl);
            self.signs(52, 0, &mut instruction.modifiers);
            self.signs(54, 1, &mut instruction.modifiers);
            self.byte(56, 4, &mut dpp.bank_mask);
            self.byte(60, 4, &mut dpp.row_mask);
        }
        instruction.extra = Extra::Dpp(dpp);
    }

    fn sdwa(&mut self, instruction: &mut Instruction, mut sdwa: Sdwa) {
        (self.len, self.literal_at) = (2, 2);
        self.bits(0, 9, SDWA);
        let encoding = instruction.opcode.encoding();
        for (index, source_at, at) in [(0, 32, 48), (1, 9, 56)] {
            if index == 1 && encoding == Encoding::Vop1 {
                break;
            }
            let source = &mut instruction.src[index];
            if self.bits(at + 7, 1, u32::from(!matches!(source, Operand::Vgpr(_)))) != 0 {
                self.inline_source(source_at, source);
            } else {
                self.vgpr(source_at, source);
            }
            self.choice(at, 3, &mut sdwa.src[index], &Select::ALL);
            self.flag(at + 3, &mut sdwa.sign_extend[index]);
            self.signs(at + 4, index, &mut instruction.modifiers);
        }
        if encoding != Encoding::Vopc {
            self.choice(40, 3, &mut sdwa.dst, &Select::ALL);
            self.choice(43, 2, &mut sdwa.unused, &Unused::ALL);
            self.flag(45, &mut instruction.modifiers.clamp);
            self.choice(46, 2, &mut instruction.modifiers.omod, &OutputScale::ALL);
        } else if instruction.opcode.has(Flags::WRITES_EXEC) {
            self.ignore(40, 7);
        } else if self.bits(47, 1, u32::from(instruction.dst != Operand::VccLo)) != 0 {
            self.sgpr(40, 7, &mut instruction.dst);
        } else {
            self.ignore(40, 7);
            instruction.dst = Operand::VccLo;
        }
        instruction.extra = Extra::Sdwa(sdwa);
    }

    /// One source's `neg` bit, and the `abs` bit after it.
    fn signs(&mut self, at: u32, index: usize, modifiers: &mut Modifiers) {
        for (at, mask) in [(at, &mut modifiers.neg), (at + 1, &mut modifiers.abs)] {
            *mask |= (self.bits(at, 1, u32::from(*mask >> index)) as u8) << index;
        }
    }

    #[inline]
    pub(super) fn vop3(&mut self, instruction: &mut Instruction) {
        let opcode = instruction.opcode;
        let info = opcode.info();
        if opcode.has(Flags::WRITES_EXEC) {
            instruction.dst = Operand::ExecLo;
            self.bits(0, 8, Self::code(Operand::ExecLo));
        } else if info.dst == Type::Mask || opcode.has(Flags::SCALAR_RESULT) {
            self.sgpr(0, 7, &mut instruction.dst);
        } else if info.dst != Type::None {
            self.vgpr(0, &mut instruction.dst);
        }
        let count = self.wide_sources(instruction);
        if opcode.has(Flags::ACCUMULATES) {
            instruction.src[2] = instruction.dst;
        } else if info.src[3] == Type::Mask {
            instruction.src[3] = Operand::VccLo;
        }
        if count == 0 {
            return;
        }
        let modifiers = &mut instruction.modifiers;
        if matches!(opcode, Opcode::VPermlane16B32 | Opcode::VPermlanex16B32) {
            // Where LLVM 15 sets one of these two bits, it sets all of that source's modifiers.
            self.ignore(8, 7);
            self.ignore(61, 3);
            return self.byte(11, 2, &mut modifiers.op_sel);
        }
        if opcode.has(Flags::CARRY_OUT) {
            self.sgpr(8, 7, &mut instruction.sdst);
        } else {
            self.byte(8, count, &mut modifiers.abs);
        }
        if opcode.has(Flags::HALVES) {
            let halves = u32::from(modifiers.op_sel);
            modifiers.op_sel = (self.bits(11, count, halves) | self.bits(14, 1, halves >> 3) << 3) as u8;
        }
        // Without halves to pick, `op_sel` means nothing.
        if info.dst.bits() != 16 && info.src[0].bits() != 16 {
            self.ignore(11, 4);
        }
        self.flag(15, &mut modifiers.clamp);
        self.choice(59, 2, &mut modifiers.omod, &OutputScale::ALL);
        self.byte(61, count, &mut modifiers.neg);
    }

    /// The sources of VOP3 and VOP3P, and how many there are.
    #[inline]
    fn wide_sources(&mut self, instruction: &mut Instruction) -> u32 {
        let count = instruction.opcode.encoded_sources();
        for index in 0..3 {
            if index < count {
                self.source(32 + 9 * index, 9, &mut instruction.src[index as usize]);
            }
        }
        count
    }

    pub(super) fn packed(&mut self, instruction: &mut Instruction) {
        self.vgpr(0, &mut instruction.dst);
        let count = self.wide_sources(instruction);
        let modifiers = &mut instruction.modifiers;
        let is_mix = instruction.opcode.has(Flags::MIXES);
        self.byte(8, count, if is_mix { &mut modifiers.abs } else { &mut modifiers.neg_hi });
        self.byte(11, count, &mut modifiers.op_sel);
        self.flag(15, &mut modifiers.clamp);
        self.byte(61, count, &mut modifiers.neg);
        // Assemblers set the third `op_sel_hi` bit where there is no third source.
        let present = (1 << count) - 1;
        let high = u32::from(modifiers.op_sel_hi) | !present;
        modifiers.op_sel_hi = ((self.bits(59, 2, high) | self.bits(14, 1, high >> 2) << 2) & present) as u8;
    }

    pub(super) fn interpolation(
        &mut self,
        encoding: Encoding,
        instruction: &mut Instruction,
        mut attribute: Attribute,
    ) {
        let info = instruction.opcode.info();
        let is_short = encoding == Encoding::Vintrp;
        let (dst_at, source_at, index_at, channel_at) = if is_short { (18, 0, 10, 8) } else { (0, 41, 32, 38) };
        self.vgpr(dst_at, &mut instruction.dst);
        self.byte(index_at, 6, &mut attribute.index);
        self.byte(channel_at, 2, &mut attribute.channel);
        let count = instruction.opcode.encoded_sources();
        if count == 0 {
            self.choice(source_at, 2, &mut attribute.parameter, &[0, 1, 2]);
        } else if is_short {
            self.vgpr(source_at, &mut instruction.src[0]);
        }
        if info.encoding == Encoding::Vop3 {
            self.flag(40, &mut attribute.high);
        }
        instruction.extra = Extra::Attribute(attribute);
        if is_short {
            return;
        }
        // The attribute takes the first source's place, so that the sources' fields move up by one.
        let modifiers = &mut instruction.modifiers;
        for index in 0..count {
            self.source(source_at + 9 * index, 9, &mut instruction.src[index as usize]);
        }
        if count > 0 {
            self.byte(9, count, &mut modifiers.abs);
            self.byte(62, count, &mut modifiers.neg);
        }
        self.flag(15, &mut modifiers.clamp);
        self.choice(59, 2, &mut modifiers.omod, &OutputScale::ALL);
    }
}

fn dpp_control(code: u32) -> Option<DppControl> {
    let count = code as u8 & 15;
    Some(match code {
        0..=0xff => DppControl::QuadPerm(code as u8),
        0x101..=0x10f => DppControl::RowShl(count),
        0x111..=0x11f => DppControl::RowShr(count),
        0x121..=0x12f => DppControl::RowRor(count),
        0x140 => DppControl::RowMirror,
        0x141 => DppControl::RowHalfMirror,
        0x150..=0x15f => DppControl::RowShare(count),
        0x160..=0x16f => DppControl::RowXmask(count),
        _ => return None,
    })
}

fn dpp_code(control: DppControl) -> u32 {
    (0..0x170).find(|&code| dpp_control(code) == Some(control)).unwrap_or(0x1ff)
}
