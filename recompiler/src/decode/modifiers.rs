//! The modifiers of vector operations.

/// Modifiers of a vector operation, from whichever form has them. Bit `i` of a mask is source `i`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Modifiers {
    /// Sources whose absolute value is taken, before `neg`.
    pub abs: u8,
    /// Sources that are negated; in a packed operation, for the low result.
    pub neg: u8,
    /// Sources that are negated for a packed operation's high result.
    pub neg_hi: u8,
    /// Sources whose upper half is read (for the low result, if packed). Bit 3 writes the destination's
    /// upper half. In `v_permlane*`, bit 0 is `fi` and bit 1 `bound_ctrl`.
    pub op_sel: u8,
    /// Sources whose upper half is read for the high result; in `v_fma_mix*`, those that are f16.
    pub op_sel_hi: u8,
    /// Saturates an integer result, or clamps a float to [0, 1].
    pub clamp: bool,
    /// Scales a float result, before `clamp`.
    pub omod: OutputScale,
}

/// The output modifier.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it")]
pub enum OutputScale {
    #[default]
    None,
    Times2,
    Times4,
    Half,
}

impl OutputScale {
    pub(super) const ALL: [Self; 4] = [Self::None, Self::Times2, Self::Times4, Self::Half];
}

/// Where a DPP instruction's first source comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dpp {
    /// The lane to read.
    pub control: DppControl,
    /// Rows of 16 lanes that write. All ones in DPP8.
    pub row_mask: u8,
    /// Banks (each four lanes of every row) that write. All ones in DPP8.
    pub bank_mask: u8,
    /// A lane without a source reads 0, instead of not writing. True in DPP8.
    pub bound_ctrl: bool,
    /// Inactive lanes can be read.
    pub fetch_inactive: bool,
}

impl Dpp {
    /// `control`, with every other field as the assembly leaves it by default.
    pub(super) fn of(control: DppControl) -> Self {
        Self {
            control,
            row_mask: 15,
            bank_mask: 15,
            bound_ctrl: matches!(control, DppControl::Dpp8(_)),
            fetch_inactive: false,
        }
    }
}

/// A DPP lane pattern.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DppControl {
    /// Two bits for each lane of a quad.
    QuadPerm(u8),
    /// Reads the lane this far above, within the row.
    RowShl(u8),
    /// Reads the lane this far below, within the row.
    RowShr(u8),
    /// Reads the lane this far below, around the row.
    RowRor(u8),
    /// Reverses each 16 lanes.
    RowMirror,
    /// Reverses each 8 lanes.
    RowHalfMirror,
    /// Reads this lane of the row.
    RowShare(u8),
    /// Reads the lane whose number differs in these bits.
    RowXmask(u8),
    /// DPP8: three bits for each lane of eight.
    Dpp8(u32),
}

impl DppControl {
    /// The lane that `lane` reads, unless that falls outside its row.
    pub fn source_lane(self, lane: u32) -> Option<u32> {
        let column = lane % 16;
        let source = match self {
            Self::QuadPerm(picks) => column & !3 | u32::from(picks) >> (column % 4 * 2) & 3,
            Self::RowShl(count) => column + u32::from(count),
            Self::RowShr(count) => column.checked_sub(count.into())?,
            Self::RowRor(count) => column.wrapping_sub(count.into()) % 16,
            Self::RowMirror => column ^ 15,
            Self::RowHalfMirror => column ^ 7,
            Self::RowShare(source) => source.into(),
            Self::RowXmask(bits) => column ^ u32::from(bits),
            Self::Dpp8(picks) => column & 8 | picks >> (column % 8 * 3) & 7,
        };
        (source < 16).then_some(lane - column + source)
    }
}

/// The parts of registers that an SDWA instruction reads and writes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sdwa {
    /// The part of each of the first two sources.
    pub src: [Select; 2],
    /// Whether each part is sign-extended, instead of zero-extended.
    pub sign_extend: [bool; 2],
    /// The part of the destination.
    pub dst: Select,
    /// What becomes of the rest of the destination.
    pub unused: Unused,
}

/// A part of a register.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[expect(missing_docs, reason = "the instruction set manual's names")]
pub enum Select {
    Byte0,
    Byte1,
    Byte2,
    Byte3,
    Word0,
    Word1,
    #[default]
    Dword,
}

impl Select {
    pub(super) const ALL: [Self; 7] =
        [Self::Byte0, Self::Byte1, Self::Byte2, Self::Byte3, Self::Word0, Self::Word1, Self::Dword];

    /// The part's first bit and its width.
    pub const fn field(self) -> (u32, u32) {
        match self {
            Self::Word0 => (0, 16),
            Self::Word1 => (16, 16),
            Self::Dword => (0, 32),
            byte => (byte as u32 * 8, 8),
        }
    }
}

/// The bits of an SDWA destination outside its part.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Unused {
    /// Become zero.
    #[default]
    Pad,
    /// Copy the sign above the part, and become zero below it.
    SignExtend,
    /// Stay as they were.
    Preserve,
}

impl Unused {
    pub(super) const ALL: [Self; 3] = [Self::Pad, Self::SignExtend, Self::Preserve];
}
