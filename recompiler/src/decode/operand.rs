//! Operands and their types.

/// How an opcode reads or writes an operand. `B` is untyped bits, and `Pk` two halves in one register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the instruction set manual's names")]
pub enum Type {
    None,
    U8,
    I8,
    B16,
    U16,
    I16,
    F16,
    PkU16,
    PkI16,
    PkF16,
    B32,
    U32,
    I32,
    F32,
    B64,
    U64,
    I64,
    F64,
    B96,
    B128,
    B256,
    B512,
    /// One bit a lane: one scalar register in wave32, two in wave64.
    Mask,
}

impl Type {
    /// The width. A mask counts as 64 bits.
    pub const fn bits(self) -> u32 {
        match self {
            Self::None => 0,
            Self::U8 | Self::I8 => 8,
            Self::B16 | Self::U16 | Self::I16 | Self::F16 => 16,
            Self::PkU16 | Self::PkI16 | Self::PkF16 | Self::B32 | Self::U32 | Self::I32 | Self::F32 => 32,
            Self::B64 | Self::U64 | Self::I64 | Self::F64 | Self::Mask => 64,
            Self::B96 => 96,
            Self::B128 => 128,
            Self::B256 => 256,
            Self::B512 => 512,
        }
    }

    /// How many registers hold it, in a wave of `lanes`.
    pub const fn registers(self, lanes: u32) -> u32 {
        match self {
            Self::Mask => lanes / 32,
            _ => self.bits().div_ceil(32),
        }
    }

    /// Whether it holds floats.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::PkF16 | Self::F32 | Self::F64)
    }
}

/// A register or a constant. A wide operand is named by its first register: `vcc` is `VccLo`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Operand {
    /// Absent, or `off`.
    #[default]
    None,
    /// `s0` to `s105`.
    Sgpr(u8),
    /// `v0` to `v255`.
    Vgpr(u8),
    /// A trap handler's register.
    Ttmp(u8),
    /// `vcc_lo` or `vcc`.
    VccLo,
    /// `vcc_hi`.
    VccHi,
    /// `exec_lo` or `exec`.
    ExecLo,
    /// `exec_hi`.
    ExecHi,
    /// `m0`.
    M0,
    /// Reads as zero and drops writes.
    Null,
    /// The scalar condition code, as 0 or 1.
    Scc,
    /// Whether VCC is zero.
    Vccz,
    /// Whether EXEC is zero.
    Execz,
    /// Some other state of the hardware.
    Special(Special),
    /// An inline integer, -16 to 64.
    Int(i8),
    /// An inline float.
    Float(InlineFloat),
    /// The word after the instruction, or a SOPK immediate extended as its opcode says.
    Literal(u32),
}

/// Sources that shaders seldom read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the instruction set manual's names")]
pub enum Special {
    SharedBase,
    SharedLimit,
    PrivateBase,
    PrivateLimit,
    PopsExitingWaveId,
    LdsDirect,
}

/// One of ±0.5, ±1, ±2, ±4 and 1/2π, in the width of whatever reads it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct InlineFloat(pub(super) u8);

impl InlineFloat {
    /// The bits of the f16, f32 or f64 of that `width`.
    pub fn bits(self, width: u32) -> u64 {
        const HALVES: [u16; 9] = [0x3800, 0xb800, 0x3c00, 0xbc00, 0x4000, 0xc000, 0x4400, 0xc400, 0x3118];
        // The hardware's 1/2π is one unit below the nearest f64.
        const DOUBLES: [f64; 9] = [0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0, f64::from_bits(0x3fc4_5f30_6dc9_c882)];
        let index = usize::from(self.0);
        match width {
            16 => HALVES[index].into(),
            64 => DOUBLES[index].to_bits(),
            _ => (DOUBLES[index] as f32).to_bits().into(),
        }
    }
}

impl Operand {
    /// The bits that a constant gives to a source of type `ty`, or `None` for a register.
    ///
    /// The result is 64 bits wide for a 64-bit type and otherwise a register's 32, of which 16-bit
    /// sources go on to pick a half. An inline float is an f16 in the low half for f16 sources, and an
    /// f32 for 16-bit integers. A literal is the upper half of an f64, sign-extended for an i64 and
    /// zero-extended for other 64-bit types.
    pub fn constant(self, ty: Type) -> Option<u64> {
        let wide = ty.bits() == 64;
        Some(match (self, ty) {
            (Self::Null, _) => 0,
            (Self::Int(value), _) if wide => i64::from(value) as u64,
            (Self::Int(value), _) => (i32::from(value) as u32).into(),
            (Self::Float(value), Type::F16 | Type::PkF16) => value.bits(16),
            (Self::Float(value), _) => value.bits(if wide { 64 } else { 32 }),
            (Self::Literal(word), Type::F64) => u64::from(word) << 32,
            (Self::Literal(word), Type::I64) => i64::from(word as i32) as u64,
            (Self::Literal(word), _) => word.into(),
            _ => return None,
        })
    }

    /// Whether it is an inline constant or a literal.
    pub const fn is_constant(self) -> bool {
        matches!(self, Self::Int(_) | Self::Float(_) | Self::Literal(_))
    }

    /// The operand that a nine-bit source field names, or `None` for a reserved value. A literal is 0.
    #[inline]
    pub(super) fn from_code(code: u32) -> Self {
        BY_CODE[code as usize & 511]
    }

    /// The value of a source field that names this operand.
    pub(super) fn code(self) -> u32 {
        match self {
            Self::None => 0,
            Self::Vgpr(index) => 256 + u32::from(index),
            Self::Literal(_) => 255,
            _ => BY_CODE.iter().position(|&named| named == self).unwrap_or(0) as u32,
        }
    }

    /// The register `count` places after this one, if there is one. `Null` follows itself.
    pub fn after(self, count: u32) -> Option<Self> {
        let step = |first: u8, end: u32| u32::from(first).checked_add(count).filter(|&n| n < end).map(|n| n as u8);
        match (self, count) {
            (_, 0) | (Self::Null, _) => Some(self),
            (Self::Sgpr(first), _) => step(first, 106).map(Self::Sgpr),
            (Self::Vgpr(first), _) => step(first, 256).map(Self::Vgpr),
            (Self::Ttmp(first), _) => step(first, 16).map(Self::Ttmp),
            (Self::VccLo, 1) => Some(Self::VccHi),
            (Self::ExecLo, 1) => Some(Self::ExecHi),
            _ => None,
        }
    }
}

static BY_CODE: [Operand; 512] = {
    let mut table = [Operand::None; 512];
    let mut code = 0;
    while code < 512 {
        table[code] = match code {
            0..=105 => Operand::Sgpr(code as u8),
            106 => Operand::VccLo,
            107 => Operand::VccHi,
            108..=123 => Operand::Ttmp(code as u8 - 108),
            124 => Operand::M0,
            125 => Operand::Null,
            126 => Operand::ExecLo,
            127 => Operand::ExecHi,
            128..=192 => Operand::Int((code - 128) as i8),
            193..=208 => Operand::Int(-((code - 192) as i8)),
            235 => Operand::Special(Special::SharedBase),
            236 => Operand::Special(Special::SharedLimit),
            237 => Operand::Special(Special::PrivateBase),
            238 => Operand::Special(Special::PrivateLimit),
            239 => Operand::Special(Special::PopsExitingWaveId),
            240..=248 => Operand::Float(InlineFloat(code as u8 - 240)),
            251 => Operand::Vccz,
            252 => Operand::Execz,
            253 => Operand::Scc,
            254 => Operand::Special(Special::LdsDirect),
            255 => Operand::Literal(0),
            256.. => Operand::Vgpr(code as u8),
            _ => Operand::None,
        };
        code += 1;
    }
    table
};
