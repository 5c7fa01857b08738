//! What float instructions depend on besides their operands, in one word that names a helper's variant.

use crate::decode::Opcode;

/// In the order of the mode register's values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Round {
    Nearest,
    Up,
    Down,
    Zero,
}

impl Round {
    pub const ALL: [Self; 4] = [Self::Nearest, Self::Up, Self::Down, Self::Zero];
}

/// The mode register's low ten bits, then the flags below, and in the upper half a helper's own detail.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Rules(pub u32);

impl Rules {
    pub const DX10_CLAMP: u32 = 1 << 8;
    pub const IEEE: u32 = 1 << 9;
    pub const FP16_OVERFLOW: u32 = 1 << 10;
    /// The device converts halves exactly.
    pub const NATIVE_HALVES: u32 = 1 << 11;
    /// No conversion is flagged as having no use for NaN payloads.
    pub const KEEP_PAYLOADS: u32 = 1 << 12;
    /// The module declares `DenormPreserve` for f32.
    pub const HOST_KEEPS_F32: u32 = 1 << 13;
    /// The device also keeps the infinities, NaNs and signed zeros of halves, so its f16 arithmetic is exact.
    pub const NATIVE_ARITHMETIC: u32 = 1 << 14;

    pub fn has(self, flag: u32) -> bool {
        self.0 & flag != 0
    }

    /// The first bit of the round field for floats of `width` bits. The denormal field is four bits above.
    pub fn field(width: u32) -> u32 {
        if width == 32 { 0 } else { 2 }
    }

    pub fn round(self, width: u32) -> Round {
        Round::ALL[(self.0 >> Self::field(width) & 3) as usize]
    }

    pub fn rounding(self, width: u32, round: Round) -> Self {
        Self(self.0 & !(3 << Self::field(width)) | (round as u32) << Self::field(width))
    }

    pub fn flushes_inputs(self, width: u32) -> bool {
        !self.has(0x10 << Self::field(width))
    }

    pub fn flushes_results(self, width: u32) -> bool {
        !self.has(0x20 << Self::field(width))
    }

    /// Whether f32 denormals must be read as they are, on a device that might flush them.
    pub fn must_rescue_f32(self) -> bool {
        !self.flushes_inputs(32) && !self.has(Self::HOST_KEEPS_F32)
    }

    /// These rules as a variant, with a detail of the helper's choosing.
    pub fn with(self, detail: u32) -> u32 {
        self.0 & 0xffff | detail << 16
    }

    pub fn detail(self) -> u32 {
        self.0 >> 16
    }

    /// The variant of a helper that depends on no rule.
    pub fn only(detail: u32) -> u32 {
        detail << 16
    }

    /// A detail that holds an opcode and its `clamp` bit.
    pub fn operation(opcode: Opcode, clamp: bool) -> u32 {
        (opcode as u32) << 1 | u32::from(clamp)
    }

    pub fn opcode(self) -> Opcode {
        Opcode::ALL[self.detail() as usize >> 1]
    }

    pub fn clamps(self) -> bool {
        self.detail() & 1 == 1
    }
}
