//! The fields of an instruction that are not operands.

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

/// The fields of a scalar, LDS, flat or buffer access.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Memory {
    /// Bytes added to the address; with [`TWO_OFFSETS`](super::Flags::TWO_OFFSETS), the first offset.
    pub offset: i32,
    /// The second of two offsets.
    pub offset1: u8,
    /// A `tbuffer` instruction's format.
    pub format: u8,
    /// The first address register is an index.
    pub idxen: bool,
    /// The last address register is an offset.
    pub offen: bool,
    /// Coherent across the device; an atomic returns the old value.
    pub glc: bool,
    /// Streams through the second-level cache.
    pub slc: bool,
    /// Bypasses the first-level cache.
    pub dlc: bool,
    /// Loads into LDS, instead of registers.
    pub lds: bool,
    /// Addresses the global data share, instead of LDS.
    pub gds: bool,
    /// Returns a fault status in one more register.
    pub tfe: bool,
}

/// The shape of an image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the instruction set manual's names")]
pub enum Dim {
    #[default]
    D1,
    D2,
    D3,
    Cube,
    D1Array,
    D2Array,
    D2Msaa,
    D2MsaaArray,
}

impl Dim {
    /// How many coordinates find a texel, counting layer, face and sample.
    pub const fn coordinates(self) -> u32 {
        [1, 2, 3, 3, 2, 3, 3, 4][self as usize]
    }

    /// How many components each of the two gradients has.
    pub const fn gradient_components(self) -> u32 {
        [1, 2, 3, 2, 1, 2, 2, 2][self as usize]
    }
}

/// The fields of an image access.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Image {
    /// The vector register of each address word, consecutive or not. The order is offset, bias, depth
    /// reference, gradients, coordinates, and level or clamp.
    pub addresses: [u8; 13],
    /// How many of `addresses` the opcode reads.
    pub address_count: u8,
    /// The components read or written.
    pub dmask: u8,
    /// The shape that the coordinates are for.
    pub dim: Dim,
    /// Coordinates are in texels.
    pub unorm: bool,
    /// Coherent across the device; an atomic returns the old value.
    pub glc: bool,
    /// Streams through the second-level cache.
    pub slc: bool,
    /// Bypasses the first-level cache.
    pub dlc: bool,
    /// The descriptor is 128 bits long.
    pub r128: bool,
    /// Returns a fault status in one more register.
    pub tfe: bool,
    /// Returns a level warning in one more register.
    pub lwe: bool,
    /// Address components are 16 bits wide.
    pub a16: bool,
    /// Data components are 16 bits wide.
    pub d16: bool,
}

/// The attribute component that an interpolation reads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Attribute {
    /// The attribute.
    pub index: u8,
    /// The component, 0 to 3.
    pub channel: u8,
    /// The upper f16 of the component.
    pub high: bool,
    /// What `v_interp_mov_f32` reads: 0 is P10, 1 is P20 and 2 is P0.
    pub parameter: u8,
}

/// The fields of an export.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Export {
    /// Where the data goes.
    pub target: ExportTarget,
    /// The components written.
    pub enabled: u8,
    /// Components are halves: 0 and 1 in the first source, 2 and 3 in the second.
    pub compressed: bool,
    /// The last export of its kind.
    pub done: bool,
    /// EXEC says which pixels survive.
    pub valid_mask: bool,
}

/// The destination of an export.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ExportTarget {
    /// A render target, 0 to 7.
    Color(u8),
    /// Depth, stencil and sample mask.
    Depth,
    /// Nowhere.
    Null,
    /// A position vector, 0 to 4.
    Position(u8),
    /// A primitive's connectivity.
    Primitive,
    /// A varying, 0 to 31.
    Parameter(u8),
}
