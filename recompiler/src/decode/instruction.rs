//! A decoded instruction.

use super::{
    Atomic, Attribute, Dpp, Encoding, Export, ExportTarget, Flags, Image, Memory, Modifiers, Opcode, Operand, Sdwa,
};

/// One instruction. Its operands are the same in every form, with implicit ones made explicit, and
/// [`Opcode::info`] has their types.
///
/// | Family | `dst` | `src[0]` | `src[1]` | `src[2]` | `src[3]` |
/// |---|---|---|---|---|---|
/// | ALU | result | in the assembly's order | | | |
/// | `v_cmp`, `v_cmpx` | the mask, or `ExecLo` | a | b | | |
/// | `v_cndmask`, `v_*_co_ci` | result | a | b | the mask | |
/// | `v_fmac`, `v_mac`, `v_dot*c` | result | a | b | `dst` again | |
/// | `v_fmamk`, `v_fmaak` | result | a | b | c, of a * b + c | |
/// | `v_div_fmas` | result | a | b | c | `VccLo` |
/// | `s_movk`, `s_cmovk` | result | `Literal` | | | |
/// | `s_cmpk`, `s_addk`, `s_mulk` | result, if any | the register | `Literal` | | |
/// | Interpolation | result | I or J | f16 forms' other source | | |
/// | Scalar memory | loaded | | | base or descriptor | offset register |
/// | LDS | returned | address | data | second data | |
/// | Flat, global, scratch | returned | vector address | data | scalar address | |
/// | Buffer | returned | index, offset or both | data | descriptor | scalar offset |
/// | Image | returned | first address | data | descriptor | sampler |
/// | Export | | x | y | z | w |
///
/// An atomic that returns nothing has no `dst`. SCC, M0 and EXEC are not listed where the opcode implies them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instruction {
    /// Bytes from the start of the code.
    pub offset: u32,
    /// Length in bytes.
    pub size: u8,
    /// The operation.
    pub opcode: Opcode,
    /// How it was encoded, which only its text depends on.
    pub form: Form,
    /// The destination.
    pub dst: Operand,
    /// The lane mask that an opcode with [`Flags::CARRY_OUT`] also writes.
    pub sdst: Operand,
    /// The sources.
    pub src: [Operand; 4],
    /// A vector operation's modifiers.
    pub modifiers: Modifiers,
    /// The remaining fields.
    pub extra: Extra,
}

/// Which of an opcode's encodings was used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// The family's own, perhaps with a DPP or SDWA word.
    Plain,
    /// VOP3, for an opcode that has a shorter encoding too.
    E64,
    /// An image access that lists each address register.
    Nsa,
}

/// The fields that only some families or forms have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extra {
    /// No more fields.
    None,
    /// The immediate of an opcode with [`Flags::IMMEDIATE`].
    Immediate(u16),
    /// DPP16 or DPP8.
    Dpp(Dpp),
    /// SDWA.
    Sdwa(Sdwa),
    /// A scalar, LDS, flat or buffer access.
    Memory(Memory),
    /// An image access.
    Image(Image),
    /// An interpolation.
    Attribute(Attribute),
    /// An export.
    Export(Export),
}

impl Instruction {
    /// An instruction without operands, whose `extra` is of the kind that `opcode` has.
    #[inline]
    pub(super) fn blank(opcode: Opcode) -> Self {
        use Encoding::{Ds, Exp, Flat, Global, Mimg, Mtbuf, Mubuf, Scratch, Smem};
        let extra = match opcode.encoding() {
            Smem | Ds | Flat | Scratch | Global | Mubuf | Mtbuf => Extra::Memory(Memory::default()),
            Mimg => Extra::Image(Image::default()),
            Exp => Extra::Export(Export {
                target: ExportTarget::Null,
                enabled: 0,
                compressed: false,
                done: false,
                valid_mask: false,
            }),
            _ if opcode.has(Flags::IMMEDIATE) => Extra::Immediate(0),
            _ if opcode.has(Flags::INTERPOLATES) => Extra::Attribute(Attribute::default()),
            _ => Extra::None,
        };
        let mut modifiers = Modifiers::default();
        if matches!(opcode, Opcode::VPkFmacF16 | Opcode::VDot2cF32F16) {
            modifiers.op_sel_hi = 0b111;
        }
        Self {
            offset: 0,
            size: 0,
            opcode,
            form: Form::Plain,
            dst: Operand::None,
            sdst: Operand::None,
            src: [Operand::None; 4],
            modifiers,
            extra,
        }
    }

    /// Whether a register for the fault status follows the data.
    pub(super) const fn has_status(&self) -> bool {
        matches!(self.extra, Extra::Image(Image { tfe: true, .. }) | Extra::Memory(Memory { tfe: true, .. }))
    }

    /// How many registers, from `dst` on, are written.
    #[inline]
    pub fn dst_registers(&self, lanes: u32) -> u32 {
        let info = self.opcode.info();
        match &self.extra {
            _ if self.dst == Operand::None => 0,
            Extra::Memory(memory) => info.dst.registers(lanes) + u32::from(memory.tfe),
            Extra::Image(image) => {
                let compares = matches!(info.atomic, Some(Atomic::CompareSwap | Atomic::FloatCompareSwap));
                (image.data_registers(self.opcode) >> u32::from(compares)) + u32::from(image.tfe)
            }
            _ => info.dst.registers(lanes),
        }
    }

    /// How many registers, from `src[index]` on, are read. Scattered image addresses count as the first alone.
    #[inline]
    pub fn src_registers(&self, index: usize, lanes: u32) -> u32 {
        let info = self.opcode.info();
        match (&self.extra, index) {
            _ if self.src[index] == Operand::None => 0,
            (Extra::Memory(memory), 0) => match info.encoding {
                Encoding::Flat | Encoding::Global if self.src[2] == Operand::None => 2,
                _ => 1 + u32::from(memory.idxen && memory.offen),
            },
            (Extra::Image(image), 0) if self.form != Form::Nsa => image.address_count.into(),
            (Extra::Image(image), 1) => image.data_registers(self.opcode),
            _ => info.src[index].registers(lanes),
        }
    }

    /// The offset of the next instruction.
    pub const fn end(&self) -> u32 {
        self.offset + self.size as u32
    }

    /// The 16-bit immediate, or 0.
    pub const fn immediate(&self) -> u16 {
        match self.extra {
            Extra::Immediate(value) => value,
            _ => 0,
        }
    }

    /// The offset that a branch goes to, which may lie outside the code.
    pub fn branch_target(&self) -> Option<i64> {
        let distance = i64::from(self.immediate() as i16) * 4;
        self.opcode.has(Flags::BRANCH).then(|| i64::from(self.end()) + distance)
    }

    /// The fields of a scalar, LDS, flat or buffer access; all zero for other instructions.
    pub fn memory(&self) -> Memory {
        match self.extra {
            Extra::Memory(memory) => memory,
            _ => Memory::default(),
        }
    }
}
