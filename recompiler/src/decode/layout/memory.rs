//! The encodings of memory accesses and exports.

use super::Wire;
use crate::decode::{
    Dim, Encoding, Export, ExportTarget, Extra, Flags, Form, Image, Instruction, Memory, Opcode, Operand, Problem, Type,
};

impl<const WRITE: bool> Wire<WRITE> {
    pub(super) fn memory(&mut self, instruction: &mut Instruction, mut memory: Memory) {
        match instruction.opcode.encoding() {
            Encoding::Smem => self.scalar_memory(instruction, &mut memory),
            Encoding::Ds => self.data_share(instruction, &mut memory),
            Encoding::Mubuf | Encoding::Mtbuf => self.buffer(instruction, &mut memory),
            _ => self.flat(instruction, &mut memory),
        }
        instruction.extra = Extra::Memory(memory);
    }

    fn offset(&mut self, at: u32, width: u32, is_signed: bool, memory: &mut Memory) {
        let bits = self.bits(at, width, memory.offset as u32) as i32;
        memory.offset = if is_signed { bits << (32 - width) >> (32 - width) } else { bits };
    }

    /// A vector register that the instruction may lack, in which case its field means nothing.
    fn vgpr_if(&mut self, is_present: bool, at: u32, operand: &mut Operand) {
        if is_present {
            self.vgpr(at, operand);
        } else {
            self.ignore(at, 8);
        }
    }

    fn scalar_memory(&mut self, instruction: &mut Instruction, memory: &mut Memory) {
        let info = instruction.opcode.info();
        if info.dst != Type::None {
            self.sgpr(6, 7, &mut instruction.dst);
            self.require(!matches!(instruction.dst, Operand::M0 | Operand::ExecLo | Operand::ExecHi), Problem::Operand);
        } else if info.src[1] != Type::None {
            let mode = &mut instruction.src[1];
            *mode = Operand::Literal(self.bits(6, 7, mode.constant(Type::U32).unwrap_or(0) as u32));
        }
        if info.src[2] != Type::None {
            self.sgpr(0, 6, &mut instruction.src[2]);
            self.offset(32, 21, true, memory);
            self.sgpr(57, 7, &mut instruction.src[3]);
        } else {
            self.ignore(57, 7);
        }
        if instruction.opcode.has(Flags::LOAD) {
            self.flag(14, &mut memory.dlc);
            self.flag(16, &mut memory.glc);
        }
    }

    fn data_share(&mut self, instruction: &mut Instruction, memory: &mut Memory) {
        let opcode = instruction.opcode;
        let info = opcode.info();
        if opcode.has(Flags::TWO_OFFSETS) {
            self.offset(0, 8, false, memory);
            self.byte(8, 8, &mut memory.offset1);
        } else if opcode != Opcode::DsNop {
            self.offset(0, 16, false, memory);
        }
        if !matches!(opcode, Opcode::DsNop | Opcode::DsPermuteB32 | Opcode::DsBpermuteB32) {
            self.flag(17, &mut memory.gds);
        }
        self.require(memory.gds || !opcode.has(Flags::GDS_ONLY), Problem::Modifier);
        for index in 0..3 {
            if info.src[index] != Type::None {
                self.vgpr(32 + 8 * index as u32, &mut instruction.src[index]);
            }
        }
        if info.dst != Type::None {
            self.vgpr(56, &mut instruction.dst);
        }
    }

    fn flat(&mut self, instruction: &mut Instruction, memory: &mut Memory) {
        let opcode = instruction.opcode;
        let info = opcode.info();
        self.offset(0, 12, info.encoding != Encoding::Flat, memory);
        self.flag(12, &mut memory.dlc);
        if info.encoding != Encoding::Flat && opcode.loads_into_lds() {
            self.flag(13, &mut memory.lds);
        }
        self.flag(16, &mut memory.glc);
        self.flag(17, &mut memory.slc);

        // `null` turns the scalar address off. In scratch, `exec_hi` turns both off, and a register the vector one.
        let is_scratch = info.encoding == Encoding::Scratch;
        let [address, data, scalar, _] = &mut instruction.src;
        let mut field = match (*address, *scalar) {
            (Operand::None, Operand::None) if is_scratch => Operand::ExecHi,
            (_, Operand::None) => Operand::Null,
            (_, register) => register,
        };
        self.sgpr(48, 7, &mut field);
        if field != Operand::Null && !(is_scratch && field == Operand::ExecHi) {
            *scalar = field;
            self.require(info.encoding != Encoding::Flat, Problem::Operand);
        }
        self.vgpr_if(info.src[0] != Type::None && (!is_scratch || field == Operand::Null), 32, address);
        self.vgpr_if(info.src[1] != Type::None, 40, data);
        self.vgpr_if(returns(opcode, memory.glc) && !memory.lds, 56, &mut instruction.dst);
    }

    fn buffer(&mut self, instruction: &mut Instruction, memory: &mut Memory) {
        let opcode = instruction.opcode;
        let info = opcode.info();
        if info.src[2] == Type::None {
            return;
        }
        self.offset(0, 12, false, memory);
        self.flag(12, &mut memory.offen);
        self.flag(13, &mut memory.idxen);
        self.flag(14, &mut memory.glc);
        self.flag(54, &mut memory.slc);
        if info.atomic.is_none() {
            self.flag(15, &mut memory.dlc);
        }
        if info.encoding == Encoding::Mtbuf {
            self.byte(19, 7, &mut memory.format);
        } else if opcode.loads_into_lds() {
            self.flag(16, &mut memory.lds);
        }
        if info.encoding == Encoding::Mubuf && info.atomic.is_none() && !memory.lds {
            self.flag(55, &mut memory.tfe);
        }
        self.vgpr_if(memory.offen || memory.idxen, 32, &mut instruction.src[0]);
        if memory.lds {
            self.ignore(40, 8);
        } else {
            self.data(instruction, memory.glc);
        }
        self.sgpr(48, 5, &mut instruction.src[2]);
        self.inline_source(56, &mut instruction.src[3]);
    }

    /// The one field of a buffer or image access for both what is written and what is returned.
    fn data(&mut self, instruction: &mut Instruction, glc: bool) {
        if instruction.opcode.info().src[1] != Type::None {
            self.vgpr(40, &mut instruction.src[1]);
        }
        if returns(instruction.opcode, glc) {
            self.vgpr(40, &mut instruction.dst);
        }
    }

    pub(super) fn image(&mut self, instruction: &mut Instruction, mut image: Image) {
        let opcode = instruction.opcode;
        let info = opcode.info();
        self.byte(8, 4, &mut image.dmask);
        self.flag(12, &mut image.unorm);
        self.flag(15, &mut image.r128);
        self.flag(62, &mut image.a16);
        if opcode.traces_rays() {
            self.require(image.dmask == 15 && image.unorm && image.r128, Problem::Reserved);
        } else {
            self.choice(3, 3, &mut image.dim, &Dim::ALL);
            self.flag(7, &mut image.dlc);
            self.flag(13, &mut image.glc);
            self.flag(16, &mut image.tfe);
            self.flag(17, &mut image.lwe);
            self.flag(25, &mut image.slc);
        }
        let is_raw = opcode.has(Flags::PACKED) || info.atomic.is_some() || opcode.traces_rays();
        if !is_raw && !matches!(opcode, Opcode::ImageGetResinfo | Opcode::ImageGetLod) {
            self.flag(63, &mut image.d16);
        }
        self.data(instruction, image.glc);
        self.sgpr(48, 5, &mut instruction.src[2]);
        if info.src[3] != Type::None {
            self.sgpr(53, 5, &mut instruction.src[3]);
        }

        self.vgpr(32, &mut instruction.src[0]);
        let first = self.words[1] as u8;
        image.address_count = image.address_words(opcode);
        let others = u32::from(image.address_count) - 1;
        let needed = others.div_ceil(4);
        let words = self.bits(1, 2, if instruction.form == Form::Nsa { needed } else { 0 });
        if words == 0 {
            image.address_from(first);
        } else {
            instruction.form = Form::Nsa;
            self.len += words as usize;
            self.require(words >= needed, Problem::Operand);
            image.addresses[0] = first;
            for index in 0..others {
                self.byte(64 + 8 * index, 8, &mut image.addresses[index as usize + 1]);
            }
        }
        instruction.extra = Extra::Image(image);
    }

    pub(super) fn export(&mut self, instruction: &mut Instruction, mut export: Export) {
        self.byte(0, 4, &mut export.enabled);
        let offered =
            if WRITE { (0..64).find(|&code| ExportTarget::from_code(code) == Some(export.target)) } else { None };
        match ExportTarget::from_code(self.bits(4, 6, offered.unwrap_or(0).into()) as u8) {
            Some(target) => export.target = target,
            None => self.problem = Some(Problem::Reserved),
        }
        self.flag(10, &mut export.compressed);
        self.flag(11, &mut export.done);
        self.flag(12, &mut export.valid_mask);
        for (index, source) in (0..).zip(&mut instruction.src) {
            let components = if export.compressed { 3 << (2 * index) } else { 1 << index };
            self.vgpr_if(export.enabled & components != 0, 32 + 8 * index, source);
        }
        instruction.extra = Extra::Export(export);
    }
}

fn returns(opcode: Opcode, glc: bool) -> bool {
    let info = opcode.info();
    info.dst != Type::None && (info.atomic.is_none() || glc)
}
