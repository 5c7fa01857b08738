//! The opcodes, and what the table says about each.

use super::Type;
use std::fmt;

/// The family of an opcode. Vector opcodes keep theirs in every [`Form`](super::Form).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the instruction set manual's names")]
pub enum Encoding {
    Sop1,
    Sop2,
    Sopk,
    Sopc,
    Sopp,
    Smem,
    Vop1,
    Vop2,
    Vopc,
    Vop3,
    Vop3p,
    Vintrp,
    Ds,
    Flat,
    Scratch,
    Global,
    Mubuf,
    Mtbuf,
    Mimg,
    Exp,
}

/// What a comparison tests. `Lg` is also the integers' `ne`; the `N` forms are true for a NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the instruction set manual's names")]
pub enum Predicate {
    False,
    Lt,
    Eq,
    Le,
    Gt,
    Lg,
    Ge,
    Ordered,
    Unordered,
    Nge,
    Nlg,
    Ngt,
    Nle,
    Neq,
    Nlt,
    True,
    Class,
}

/// What an atomic does to memory. The new value precedes the compared one, except in LDS.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the instruction set manual's names, spelled out")]
pub enum Atomic {
    Swap,
    CompareSwap,
    ConditionalSwap,
    Add,
    Sub,
    ReverseSub,
    ClampedSub,
    SignedMin,
    UnsignedMin,
    SignedMax,
    UnsignedMax,
    And,
    Or,
    Xor,
    Increment,
    Decrement,
    MaskOr,
    Wrap,
    FloatAdd,
    FloatMin,
    FloatMax,
    FloatCompareSwap,
}

/// A set of an opcode's properties; see [`Opcode::has`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flags(u64);

macro_rules! flags {
    ($($(#[$doc:meta])* $name:ident)*) => {
        #[expect(non_camel_case_types, clippy::upper_case_acronyms, reason = "only numbers the flags")]
        enum Bit { $($name),* }
        impl Flags { $($(#[$doc])* pub const $name: Self = Self(1 << Bit::$name as u32);)* }
    };
}

flags! {
    /// Has a 16-bit immediate that is not one of the sources.
    IMMEDIATE
    /// The immediate is the distance to a target.
    BRANCH
    /// `v_cmpx`: the destination is EXEC.
    WRITES_EXEC
    /// Also writes a lane mask, to `sdst`.
    CARRY_OUT
    /// The third source is the destination.
    ACCUMULATES
    /// The first source is always a literal.
    CONSTANT0
    /// The second source is always a literal.
    CONSTANT1
    /// The third source is always a literal.
    CONSTANT2
    /// The first source is never a constant.
    REGISTER0
    /// The first source is a vector register.
    VGPR0
    /// A vector instruction that writes a scalar register.
    SCALAR_RESULT
    /// Lanes are chosen by scalar sources.
    SCALAR_SELECTORS
    /// Has neither a VOP3, a DPP nor an SDWA form.
    SHORT_ONLY
    /// Has no VOP3 form.
    NO_VOP3
    /// An integer operation that takes `clamp`.
    SATURATES
    /// `op_sel` picks halves of the sources and the destination.
    HALVES
    /// `v_fma_mix`: `op_sel_hi` makes a source an f16, and `op_sel` picks its half.
    MIXES
    /// Reads an attribute.
    INTERPOLATES
    /// Reads memory, and is not an atomic, a sample or a query.
    LOAD
    /// Writes memory, and is not an atomic.
    STORE
    /// Converts through a buffer format.
    FORMATTED
    /// The data are halves of registers.
    D16
    /// With `D16`: the upper half.
    HIGH_HALF
    /// The lane's number takes the place of an address register.
    ADDS_LANE
    /// An LDS access at two offsets, counted in elements (or in 64 elements, for `st64`).
    TWO_OFFSETS
    /// Exists only for the global data share.
    GDS_ONLY
    /// An image address with a texel offset (`_o`).
    TEXEL_OFFSET
    /// An image address with a bias (`_b`).
    BIAS
    /// An image address with a depth reference (`_c`).
    DEPTH_COMPARE
    /// An image address with gradients (`_d`, `_cd`).
    GRADIENTS
    /// The gradients are 16 bits wide.
    G16
    /// An image address that ends with a level (`_l`, `_mip`).
    LOD
    /// Samples level zero (`_lz`).
    LOD_ZERO
    /// An image address that ends with a least level (`_cl`).
    LOD_CLAMP
    /// An image access without format conversion (`_pck`).
    PACKED
    /// Returns one component of four texels.
    GATHER
}

impl std::ops::BitOr for Flags {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// One row of the opcode table.
#[derive(Debug)]
pub struct OpcodeInfo {
    /// The mnemonic, without a form's suffix.
    pub name: &'static str,
    /// The family.
    pub encoding: Encoding,
    /// The opcode field's value in that family.
    pub number: u16,
    /// The destination's type. A load has the type in memory.
    pub dst: Type,
    /// The sources' types. A store's data has the type in memory.
    pub src: [Type; 4],
    /// Properties.
    pub flags: Flags,
    /// How many components a formatted buffer access has.
    pub components: u8,
    /// What a scalar or vector comparison tests.
    pub predicate: Option<Predicate>,
    /// What an atomic does.
    pub atomic: Option<Atomic>,
}

macro_rules! opcodes {
    ($($variant:ident $name:literal $encoding:ident $number:literal [$dst:ident $($src:ident)*] [$($flag:ident)*]
        $components:literal ($predicate:expr) ($atomic:expr);)*) => {
        /// An operation, whichever form encodes it.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Opcode { $(#[doc = $name] $variant),* }

        impl Opcode {
            /// Every opcode.
            pub const ALL: &[Self] = &[$(Self::$variant),*];
        }

        static TABLE: [OpcodeInfo; Opcode::ALL.len()] = [$(OpcodeInfo {
            name: $name,
            encoding: Encoding::$encoding,
            number: $number,
            dst: Type::$dst,
            src: [$(Type::$src),*],
            flags: Flags(0 $(| Flags::$flag.0)*),
            components: $components,
            predicate: $predicate,
            atomic: $atomic,
        }),*];
    };
}

include!(concat!(env!("OUT_DIR"), "/opcodes.rs"));

impl Opcode {
    /// The opcode's row in the table.
    pub const fn info(self) -> &'static OpcodeInfo {
        &TABLE[self as usize]
    }

    /// The mnemonic, without a form's suffix.
    pub const fn name(self) -> &'static str {
        self.info().name
    }

    /// The opcode's family.
    pub const fn encoding(self) -> Encoding {
        self.info().encoding
    }

    /// How many sources have fields of their own in VOP3.
    #[inline]
    pub(super) fn encoded_sources(self) -> u32 {
        let count = self.info().src[..3].iter().filter(|&&ty| ty != Type::None).count();
        count as u32 - u32::from(self.has(Flags::ACCUMULATES))
    }

    /// Whether it is a load that can write to LDS instead of a register.
    pub(super) fn loads_into_lds(self) -> bool {
        self.has(Flags::LOAD) && !self.has(Flags::D16 | Flags::ADDS_LANE) && self.info().dst.bits() <= 32
    }

    /// Whether it is one of the two ray intersections, which use few of an image access's fields.
    pub(super) const fn traces_rays(self) -> bool {
        matches!(self, Self::ImageBvhIntersectRay | Self::ImageBvh64IntersectRay)
    }

    /// Whether the opcode has any of `flags`.
    pub const fn has(self, flags: Flags) -> bool {
        self.info().flags.0 & flags.0 != 0
    }
}

impl fmt::Display for Opcode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
