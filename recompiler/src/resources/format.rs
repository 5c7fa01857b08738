//! RDNA2's formats for buffers and images, and the order of their components.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::field;

/// What a component's bits mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    /// A fraction from 0 to 1.
    Unorm,
    /// A fraction from -1 to 1.
    Snorm,
    /// An unsigned integer that is read as a float.
    Uscaled,
    /// A signed integer that is read as a float.
    Sscaled,
    /// An unsigned integer.
    Uint,
    /// A signed integer.
    Sint,
    /// A float.
    Float,
}

impl Number {
    /// Whether registers hold it as an integer.
    pub const fn is_integer(self) -> bool {
        matches!(self, Self::Uint | Self::Sint)
    }
}

/// How an uncompressed element is laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// The bits of each component, from the lowest.
    pub bits: &'static [u32],
    /// What they mean.
    pub number: Number,
}

impl Layout {
    /// The size of an element.
    pub fn bytes(self) -> u32 {
        self.bits.iter().sum::<u32>() / 8
    }

    /// Whether its components differ in size.
    pub fn is_packed(self) -> bool {
        self.bits.iter().any(|&bits| bits != self.bits[0])
    }
}

const NUMBERS: &[Number] =
    &[Number::Unorm, Number::Snorm, Number::Uscaled, Number::Sscaled, Number::Uint, Number::Sint, Number::Float];
const FIXED: &[Number] = NUMBERS.split_at(6).0;
const WIDE: &[Number] = NUMBERS.split_at(4).1;

/// Formats are numbered from 1 through these rows. Vulkan numbers most rows in the same order, from the last column.
const ROWS: &[(&[u32], &[Number], Option<u32>)] = &[
    (&[8], FIXED, Some(9)),
    (&[16], NUMBERS, Some(70)),
    (&[8, 8], FIXED, Some(16)),
    (&[32], WIDE, Some(98)),
    (&[16, 16], NUMBERS, Some(77)),
    (&[11, 11, 10], NUMBERS, None),
    (&[10, 11, 11], NUMBERS, None),
    (&[2, 10, 10, 10], FIXED, None),
    (&[10, 10, 10, 2], FIXED, Some(64)),
    (&[8, 8, 8, 8], FIXED, Some(37)),
    (&[32, 32], WIDE, Some(101)),
    (&[16, 16, 16, 16], NUMBERS, Some(91)),
    (&[32, 32, 32], WIDE, Some(104)),
    (&[32, 32, 32, 32], WIDE, Some(107)),
];

/// A format, by its number in descriptors and `tbuffer` instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Format(pub u16);

#[expect(missing_docs, reason = "the names say it all")]
impl Format {
    pub const INVALID: Self = Self(0);
    pub const R32_UINT: Self = Self(20);
    pub const R32_SINT: Self = Self(21);
    pub const R32_FLOAT: Self = Self(22);
    pub const R11G11B10_FLOAT: Self = Self(36);
    pub const RGBA8_UNORM: Self = Self(56);
    pub const RG32_UINT: Self = Self(62);
    pub const RGBA16_FLOAT: Self = Self(71);
    pub const RGBA32_UINT: Self = Self(75);
    pub const RGBA32_SINT: Self = Self(76);
    pub const RGBA32_FLOAT: Self = Self(77);
}

impl Format {
    fn all() -> impl Iterator<Item = Self> {
        (1..=182).map(Self)
    }

    /// The format with components of these sizes, from the lowest.
    pub fn new(bits: &[u32], number: Number) -> Option<Self> {
        Self::all().find(|format| format.layout().is_some_and(|layout| layout.bits == bits && layout.number == number))
    }

    /// The format that is this `VkFormat`.
    pub fn from_vulkan(vulkan: u32) -> Option<Self> {
        Self::all().find(|format| format.vulkan() == Some(vulkan))
    }

    fn row(self) -> Option<(Layout, Option<u32>)> {
        let mut column = usize::from(self.0).checked_sub(1)?;
        for &(bits, numbers, vulkan) in ROWS {
            if let Some(&number) = numbers.get(column) {
                return Some((Layout { bits, number }, vulkan.map(|first| first + column as u32)));
            }
            column -= numbers.len();
        }
        None
    }

    /// The layout of a format that buffers can have.
    pub fn layout(self) -> Option<Layout> {
        self.row().map(|(layout, _)| layout)
    }

    /// The same format as a `VkFormat`, if there is one.
    pub fn vulkan(self) -> Option<u32> {
        match u32::from(self.0) {
            36 => Some(122),
            // sRGB with one, two and four components.
            128 => Some(15),
            129 => Some(22),
            130 => Some(43),
            // E5B9G9R9 and B5G6R5.
            132 => Some(123),
            133 => Some(5),
            // BC1 to BC7.
            block @ 169..=182 => Some(block - 169 + 133),
            _ => self.row()?.1,
        }
    }

    /// The format of four 32-bit components that holds the same kind of number in registers.
    pub fn widened(self) -> Self {
        match self.layout().map(|layout| layout.number) {
            Some(Number::Uint) => Self::RGBA32_UINT,
            Some(Number::Sint) => Self::RGBA32_SINT,
            _ => Self::RGBA32_FLOAT,
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "format {}", self.0)?;
        let Some(layout) = self.layout() else { return Ok(()) };
        f.write_str(" (")?;
        layout.bits.iter().rev().try_for_each(|bits| write!(f, "{bits}_"))?;
        write!(f, "{})", format!("{:?}", layout.number).to_uppercase())
    }
}

/// Where a register's value comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    /// The number 0.
    Zero = 0,
    /// The number 1.
    One = 1,
    /// The first component in memory.
    X = 4,
    /// The second.
    Y = 5,
    /// The third.
    Z = 6,
    /// The fourth.
    W = 7,
}

impl Source {
    /// The component in memory, unless it is a constant.
    pub const fn component(self) -> Option<usize> {
        (self as usize).checked_sub(4)
    }
}

/// A descriptor's `DST_SEL` fields: the source of each of four registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Swizzle(pub [Source; 4]);

impl Swizzle {
    /// Each component in its own place.
    pub const IDENTITY: Self = Self([Source::X, Source::Y, Source::Z, Source::W]);

    /// The first `count` components in their places, and 0, 0, 1 for a missing second, third and fourth.
    pub fn first(count: usize) -> Self {
        let missing = [Source::Zero, Source::Zero, Source::Zero, Source::One];
        Self(std::array::from_fn(|index| if index < count { Self::IDENTITY.0[index] } else { missing[index] }))
    }

    pub(super) fn from_bits(word: u32) -> Self {
        use Source::{One, W, X, Y, Z, Zero};
        Self([0, 3, 6, 9].map(|first| [Zero, One, Zero, Zero, X, Y, Z, W][field(word, first, 3) as usize]))
    }

    pub(super) fn bits(self) -> u32 {
        self.0.iter().rev().fold(0, |bits, &source| bits << 3 | source as u32)
    }
}
