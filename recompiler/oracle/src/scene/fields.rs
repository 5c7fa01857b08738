//! Where the scalars of a resource are, and of what type.

use anyhow::{Context as _, Result};
use ash::vk;
use rdna_recompiler::resources::{Format, Number};

use crate::reflect::{Id, Kind, Module, Scalar, Type};

/// One scalar in a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    pub bit: usize,
    pub scalar: Scalar,
}

impl Field {
    pub fn read(self, bytes: &[u8]) -> u64 {
        self.scalar.read(bytes, self.bit)
    }

    pub fn write(self, bytes: &mut [u8], value: u64) {
        self.scalar.write(bytes, self.bit, value);
    }

    pub fn after(self, bytes: usize) -> Self {
        Self { bit: self.bit + 8 * bytes, ..self }
    }
}

/// A head, and then an array of records.
#[derive(Clone, Default)]
pub struct Fields {
    pub head: Vec<Field>,
    /// The fields of a record, from its own start.
    pub record: Vec<Field>,
    /// The byte at which the records start.
    pub start: usize,
    pub stride: usize,
    pub records: usize,
}

impl Fields {
    /// The fields of a block. A last array of unstated length gets `records`.
    pub fn of_block(module: &Module, block: Id, records: usize) -> Self {
        let mut fields = Self::default();
        let members = module.members(block);
        for (index, member) in members.iter().enumerate() {
            let (list, ty, offset) = match *module.ty(member.ty) {
                Type::Array { element, count, stride } if index + 1 == members.len() => {
                    (fields.start, fields.stride, fields.records) = (member.offset, stride, count.unwrap_or(records));
                    (&mut fields.record, element, 0)
                }
                _ => {
                    fields.start = fields.start.max(member.offset + module.size(member.ty, member.matrices));
                    (&mut fields.head, member.ty, member.offset)
                }
            };
            module
                .visit_scalars(ty, member.matrices, offset, &mut |at, scalar| list.push(Field { bit: 8 * at, scalar }));
        }
        fields
    }

    /// The fields of `records` texels.
    pub fn of_texels(format: vk::Format, records: usize) -> Result<Self> {
        let layout = guest_format(format)?.layout().context("a compressed format")?;
        let kind = match layout.number {
            Number::Unorm => Kind::Unorm,
            Number::Snorm => Kind::Snorm,
            Number::Uint | Number::Uscaled => Kind::Unsigned,
            Number::Sint | Number::Sscaled => Kind::Signed,
            Number::Float => Kind::Float,
        };
        let field = |index: usize| Field {
            bit: layout.bits[..index].iter().sum::<u32>() as usize,
            scalar: Scalar { kind, bits: layout.bits[index] },
        };
        let record = (0..layout.bits.len()).map(field).collect();
        Ok(Self { record, stride: layout.bytes() as usize, records, ..Self::default() })
    }

    pub fn size(&self) -> usize {
        self.start + self.stride * self.records
    }

    /// The fields of the record with this index.
    pub fn of_record(&self, index: usize) -> impl Iterator<Item = Field> {
        self.record.iter().map(move |field| field.after(self.start + index * self.stride))
    }

    /// The index of the record that holds a field, unless it is in the head.
    pub fn record_index(&self, field: Field) -> Option<usize> {
        (field.bit / 8).checked_sub(self.start)?.checked_div(self.stride)
    }

    /// Every field of a type that passes `test`.
    pub fn matching(&self, test: impl Fn(&Field) -> bool + Copy) -> impl Iterator<Item = Field> {
        let records = if self.record.iter().any(test) { self.records } else { 0 };
        self.head.iter().copied().chain((0..records).flat_map(|index| self.of_record(index))).filter(test)
    }
}

/// The guest's format with the same layout.
pub fn guest_format(format: vk::Format) -> Result<Format> {
    let color = if format == vk::Format::D32_SFLOAT { vk::Format::R32_SFLOAT } else { format };
    Format::from_vulkan(color.as_raw() as u32)
        .with_context(|| format!("the oracle cannot fill texels of format {format:?}"))
}
