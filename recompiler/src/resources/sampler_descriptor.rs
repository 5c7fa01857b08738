//! The four words that describe a sampler, an "S#".

use super::field;

/// What lies outside an image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Wrap {
    /// The image again.
    #[default]
    Repeat,
    /// The image again, mirrored each time.
    Mirror,
    /// The nearest texel.
    ClampToEdge,
    /// One mirror image, then the nearest texel.
    MirrorOnceToEdge,
    /// Half the nearest texel and half the border.
    ClampToHalfBorder,
    /// One mirror image, then the same.
    MirrorOnceToHalfBorder,
    /// The border.
    ClampToBorder,
    /// One mirror image, then the border.
    MirrorOnceToBorder,
}

/// How texels or levels are combined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Filter {
    /// The nearest is taken.
    #[default]
    Nearest,
    /// Neighbours are blended.
    Linear,
}

/// The colour of the border.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Border {
    /// All zeros.
    #[default]
    TransparentBlack,
    /// Zeros with an alpha of one.
    OpaqueBlack,
    /// All ones.
    OpaqueWhite,
    /// This entry of the guest's table of colours.
    Custom(u16),
}

/// A sampler descriptor. The default repeats the image and takes the nearest texel of its first level.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct SamplerDescriptor {
    /// The wrapping along each axis.
    pub wrap: [Wrap; 3],
    /// The filter when magnifying.
    pub mag_filter: Filter,
    /// The filter when minifying.
    pub min_filter: Filter,
    /// The filter between levels; with none, only the first level is read.
    pub mip_filter: Option<Filter>,
    /// The logarithm of the greatest anisotropy.
    pub anisotropy_log2: u8,
    /// The comparison, numbered as `VkCompareOp`. Only instructions that compare use it.
    pub compare: u8,
    /// How filtered texels are reduced, numbered as `VkSamplerReductionMode`.
    pub reduction: u8,
    /// Whether coordinates count texels.
    pub unnormalized: bool,
    /// The lowest level of detail, in 256ths.
    pub min_lod: u16,
    /// The highest level of detail, in 256ths, up to 4,095.
    pub max_lod: u16,
    /// What is added to the level of detail, in 256ths.
    pub lod_bias: i16,
    /// The border's colour.
    pub border: Border,
}

impl SamplerDescriptor {
    /// Reads a descriptor.
    pub fn from_words(words: [u32; 4]) -> Self {
        use Wrap as W;
        const WRAPS: [Wrap; 8] = [
            W::Repeat,
            W::Mirror,
            W::ClampToEdge,
            W::MirrorOnceToEdge,
            W::ClampToHalfBorder,
            W::MirrorOnceToHalfBorder,
            W::ClampToBorder,
            W::MirrorOnceToBorder,
        ];
        let filter = |bit| [Filter::Nearest, Filter::Linear][field(words[2], bit, 1) as usize];
        let anisotropic = field(words[2], 21, 1) | field(words[2], 23, 1);
        let custom = Border::Custom(field(words[3], 0, 12) as u16);
        Self {
            wrap: [0, 3, 6].map(|first| WRAPS[field(words[0], first, 3) as usize]),
            mag_filter: filter(20),
            min_filter: filter(22),
            mip_filter: (field(words[2], 26, 2) != 0).then(|| filter(27)),
            anisotropy_log2: (field(words[0], 9, 3) * anisotropic) as u8,
            compare: field(words[0], 12, 3) as u8,
            reduction: field(words[0], 29, 2) as u8,
            unnormalized: field(words[0], 15, 1) == 1,
            min_lod: field(words[1], 0, 12) as u16,
            max_lod: field(words[1], 12, 12) as u16,
            lod_bias: (words[2] << 2) as i16 >> 2,
            border: [Border::TransparentBlack, Border::OpaqueBlack, Border::OpaqueWhite, custom]
                [words[3] as usize >> 30],
        }
    }

    /// The words that the hardware reads.
    pub fn words(&self) -> [u32; 4] {
        let wraps = self.wrap.iter().rev().fold(0, |bits, &wrap| bits << 3 | wrap as u32);
        let filter = |filter: Filter| filter as u32 | u32::from(self.anisotropy_log2 > 0) << 1;
        let mip_filter = self.mip_filter.map_or(0, |filter| filter as u32 + 1);
        [
            wraps
                | field(self.anisotropy_log2.into(), 0, 3) << 9
                | field(self.compare.into(), 0, 3) << 12
                | u32::from(self.unnormalized) << 15
                | field(self.reduction.into(), 0, 2) << 29,
            field(self.min_lod.into(), 0, 12) | field(self.max_lod.into(), 0, 12) << 12,
            field(self.lod_bias.cast_unsigned().into(), 0, 14)
                | filter(self.mag_filter) << 20
                | filter(self.min_filter) << 22
                | mip_filter << 26,
            match self.border {
                Border::TransparentBlack => 0,
                Border::OpaqueBlack => 1 << 30,
                Border::OpaqueWhite => 2 << 30,
                Border::Custom(index) => 3 << 30 | field(index.into(), 0, 12),
            },
        ]
    }
}
