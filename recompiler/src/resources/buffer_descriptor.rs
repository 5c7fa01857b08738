//! The four words that describe a buffer, a "V#".

use serde::{Deserialize, Serialize};

use super::{Format, Swizzle, canonical_address, field};

/// Which accesses are out of range: `OOB_SELECT`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RangeCheck {
    /// Those past the last record, or past the end of their record.
    IndexAndOffset,
    /// Those past the last record.
    Index,
    /// All if there are no records, else none.
    Disabled,
    /// Those past `records` bytes.
    Raw,
}

/// A buffer descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BufferDescriptor {
    /// The guest address.
    pub address: u64,
    /// The bytes in a record, up to 16,383.
    pub stride: u16,
    /// The number of records, or of bytes if the range check is raw or the stride is 0.
    pub records: u32,
    /// The format, for `buffer_load_format` and its kin.
    pub format: Format,
    /// The order of that format's components.
    pub swizzle: Swizzle,
    /// Which accesses are out of range.
    pub range_check: RangeCheck,
    /// `SWIZZLE_ENABLE`: neighbouring records are interleaved word by word.
    pub interleaved: bool,
    /// `ADD_TID_ENABLE`: the lane's number is added to the index.
    pub adds_lane: bool,
}

impl BufferDescriptor {
    /// A buffer of `bytes` that is addressed by offset.
    pub const fn raw(address: u64, bytes: u32) -> Self {
        Self {
            address,
            stride: 0,
            records: bytes,
            format: Format::R32_FLOAT,
            swizzle: Swizzle::IDENTITY,
            range_check: RangeCheck::Raw,
            interleaved: false,
            adds_lane: false,
        }
    }

    /// A buffer that is addressed by index.
    pub const fn structured(address: u64, stride: u16, records: u32) -> Self {
        Self { stride, range_check: RangeCheck::Index, ..Self::raw(address, records) }
    }

    /// A buffer of tightly packed elements of `format`.
    pub fn texels(address: u64, format: Format, records: u32) -> Self {
        let (bytes, components) = format.layout().map_or((0, 0), |layout| (layout.bytes(), layout.bits.len()));
        Self { format, swizzle: Swizzle::first(components), ..Self::structured(address, bytes as u16, records) }
    }

    /// The descriptor through which a kernel reaches its scratch memory.
    pub const fn scratch() -> Self {
        Self { interleaved: true, adds_lane: true, ..Self::raw(0, u32::MAX) }
    }

    /// Reads a descriptor.
    pub fn from_words(words: [u32; 4]) -> Self {
        use RangeCheck::{Disabled, Index, IndexAndOffset, Raw};
        Self {
            address: canonical_address(u64::from(words[1]) << 32 | u64::from(words[0])),
            stride: field(words[1], 16, 14) as u16,
            records: words[2],
            format: Format(field(words[3], 12, 7) as u16),
            swizzle: Swizzle::from_bits(words[3]),
            range_check: [IndexAndOffset, Index, Disabled, Raw][field(words[3], 28, 2) as usize],
            interleaved: field(words[1], 31, 1) == 1,
            adds_lane: field(words[3], 23, 1) == 1,
        }
    }

    /// The words that the hardware reads.
    pub fn words(&self) -> [u32; 4] {
        let address_high = field((self.address >> 32) as u32, 0, 16);
        let flags = u32::from(self.adds_lane) << 23 | 1 << 24 | (self.range_check as u32) << 28;
        [
            self.address as u32,
            address_high | field(self.stride.into(), 0, 14) << 16 | u32::from(self.interleaved) << 31,
            self.records,
            self.swizzle.bits() | field(self.format.0.into(), 0, 7) << 12 | flags,
        ]
    }
}
