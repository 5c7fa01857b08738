//! The float fields of the mode register.

use crate::number::{Format, Round};

/// The mode that an instruction runs in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the instruction set manual's names")]
pub struct Mode {
    pub float_mode: u8,
    pub ieee: bool,
    pub dx10_clamp: bool,
    pub fp16_overflow: bool,
}

impl Mode {
    /// As graphics drivers set it: f32 denormals are flushed, and the others kept.
    pub const GRAPHICS: Self = Self { float_mode: 0xc0, ieee: false, dx10_clamp: true, fp16_overflow: false };
    /// As clang sets it for kernels.
    pub const KERNEL: Self = Self { float_mode: 0xf0, ieee: true, ..Self::GRAPHICS };

    /// With another `FLOAT_MODE`.
    #[must_use]
    pub const fn with(self, float_mode: u8) -> Self {
        Self { float_mode, ..self }
    }

    pub(crate) fn field(self, format: Format, first_bit: u8) -> u8 {
        self.float_mode >> (first_bit + if format == Format::Single { 0 } else { 2 }) & 3
    }

    pub(crate) fn round(self, format: Format) -> Round {
        [Round::Nearest, Round::Up, Round::Down, Round::Zero][usize::from(self.field(format, 0))]
    }
}

impl std::fmt::Display for Mode {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let flags =
            [(self.ieee, " ieee"), (!self.dx10_clamp, " no-dx10-clamp"), (self.fp16_overflow, " fp16-overflow")];
        write!(
            out,
            "mode {:#04x}{}",
            self.float_mode,
            flags.map(|(is_set, name)| if is_set { name } else { "" }).concat()
        )
    }
}
