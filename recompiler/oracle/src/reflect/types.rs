//! SPIR-V types, and where their scalars lie in memory.

use half::f16;
use spirv::{Dim, ImageFormat, StorageClass};

use super::{Id, Module};

/// What a scalar's bits mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Bool,
    Unsigned,
    Signed,
    Float,
    /// A texel's fraction from 0 to 1.
    Unorm,
    /// A texel's fraction from -1 to 1.
    Snorm,
    /// A pointer, of the type with this id.
    Pointer(Id),
}

/// A scalar type. Values of every type are held zero-extended in a `u64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalar {
    pub kind: Kind,
    pub bits: u32,
}

impl Scalar {
    pub const U32: Self = Self { kind: Kind::Unsigned, bits: 32 };
    pub const F32: Self = Self { kind: Kind::Float, bits: 32 };

    pub fn bytes(self) -> usize {
        self.bits.div_ceil(8) as usize
    }

    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits)
    }

    pub fn signed(self, value: u64) -> i64 {
        (value << (64 - self.bits)) as i64 >> (64 - self.bits)
    }

    /// The number that a value stands for.
    pub fn float(self, value: u64) -> f64 {
        match (self.kind, self.bits) {
            (Kind::Float, ..=16) => f16::from_bits((value << 15u32.saturating_sub(self.bits)) as u16).to_f64(),
            (Kind::Float, 32) => f32::from_bits(value as u32).into(),
            (Kind::Float, _) => f64::from_bits(value),
            (Kind::Unorm, _) => value as f64 / self.mask() as f64,
            (Kind::Snorm, _) => (self.signed(value) as f64 / (self.mask() / 2) as f64).max(-1.0),
            (Kind::Signed, _) => self.signed(value) as f64,
            _ => value as f64,
        }
    }

    /// The value that stands for the nearest number.
    pub fn nearest(self, number: f64) -> u64 {
        let rounded = |number: f64| number.round_ties_even() as i64 as u64 & self.mask();
        match (self.kind, self.bits) {
            (Kind::Float, ..16) => {
                u64::from(f16::from_f64(number.max(0.0)).to_bits() >> (15 - self.bits)) & self.mask()
            }
            (Kind::Float, 16) => f16::from_f64(number).to_bits().into(),
            (Kind::Float, 32) => (number as f32).to_bits().into(),
            (Kind::Float, _) => number.to_bits(),
            (Kind::Unorm, _) => rounded(number.clamp(0.0, 1.0) * self.mask() as f64),
            (Kind::Snorm, _) => rounded(number.clamp(-1.0, 1.0) * (self.mask() / 2) as f64),
            _ => rounded(number),
        }
    }

    /// Whether values are rounded, and so compared within a tolerance.
    pub fn is_real(self) -> bool {
        matches!(self.kind, Kind::Float | Kind::Unorm | Kind::Snorm)
    }

    /// Reads the value that starts at a bit.
    pub fn read(self, bytes: &[u8], bit: usize) -> u64 {
        let mut wide = [0; 8];
        let place = &bytes[bit / 8..(bit + self.bits as usize).div_ceil(8)];
        wide[..place.len()].copy_from_slice(place);
        u64::from_le_bytes(wide) >> (bit % 8) & self.mask()
    }

    /// Writes the value that starts at a bit.
    pub fn write(self, bytes: &mut [u8], bit: usize, value: u64) {
        let mut wide = [0; 8];
        let place = &mut bytes[bit / 8..(bit + self.bits as usize).div_ceil(8)];
        wide[..place.len()].copy_from_slice(place);
        let merged = u64::from_le_bytes(wide) & !(self.mask() << (bit % 8)) | (value & self.mask()) << (bit % 8);
        place.copy_from_slice(&merged.to_le_bytes()[..place.len()]);
    }
}

/// How the matrices in a struct member are laid out. A stride of 0 means tightly packed columns.
#[derive(Clone, Copy, Debug, Default)]
pub struct MatrixLayout {
    pub stride: usize,
    pub row_major: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Member {
    pub ty: Id,
    pub offset: usize,
    pub matrices: MatrixLayout,
}

#[derive(Clone, Copy, Debug)]
pub struct ImageType {
    pub texel: Scalar,
    pub dim: Dim,
    pub depth: bool,
    pub arrayed: bool,
    pub multisampled: bool,
    pub storage: bool,
    pub format: ImageFormat,
}

#[derive(Clone, Debug, Default)]
pub enum Type {
    #[default]
    Void,
    Scalar(Scalar),
    Vector(Id, usize),
    Matrix(Id, usize),
    /// An array, whose count is missing where only the buffer's size gives it.
    Array {
        element: Id,
        count: Option<usize>,
        stride: usize,
    },
    Struct(Vec<Member>),
    Pointer(StorageClass, Id),
    Image(ImageType),
    Sampler,
    SampledImage(ImageType),
}

impl Module {
    /// The first scalar of a type. Pointers and handles count as 64 bits.
    pub fn scalar(&self, ty: Id) -> Scalar {
        match self.ty(ty) {
            Type::Scalar(scalar) => *scalar,
            Type::Vector(element, _) | Type::Matrix(element, _) | Type::Array { element, .. } => self.scalar(*element),
            Type::Struct(members) => members.first().map_or(Scalar::U32, |member| self.scalar(member.ty)),
            _ => Scalar { kind: Kind::Pointer(ty), bits: 64 },
        }
    }

    /// How many scalars a value of the type has.
    pub fn scalar_count(&self, ty: Id) -> usize {
        match self.ty(ty) {
            Type::Void => 0,
            Type::Vector(element, count) | Type::Matrix(element, count) => count * self.scalar_count(*element),
            Type::Array { element, count, .. } => count.unwrap_or(0) * self.scalar_count(*element),
            Type::Struct(members) => members.iter().map(|member| self.scalar_count(member.ty)).sum(),
            _ => 1,
        }
    }

    /// The size in memory, with no element in an array of unstated length.
    pub fn size(&self, ty: Id, matrices: MatrixLayout) -> usize {
        match self.ty(ty) {
            Type::Void => 0,
            Type::Vector(element, count) => count * self.size(*element, matrices),
            Type::Matrix(column, count) if matrices.stride == 0 => count * self.size(*column, matrices),
            Type::Matrix(column, _) if matrices.row_major => self.scalar_count(*column) * matrices.stride,
            Type::Matrix(_, count) => count * matrices.stride,
            Type::Array { count, stride, .. } => count.unwrap_or(0) * stride,
            Type::Struct(members) => {
                members.iter().map(|it| it.offset + self.size(it.ty, it.matrices)).max().unwrap_or(0)
            }
            _ => self.scalar(ty).bytes(),
        }
    }

    /// The element type of a vector, matrix or array, the number of elements, and the bytes from one to the next.
    pub fn elements(&self, ty: Id, matrices: MatrixLayout) -> Option<(Id, Option<usize>, usize)> {
        Some(match *self.ty(ty) {
            Type::Vector(element, count) if matrices.row_major => (element, Some(count), matrices.stride),
            Type::Vector(element, count) => (element, Some(count), self.scalar(element).bytes()),
            Type::Matrix(column, count) if matrices.row_major => (column, Some(count), self.scalar(column).bytes()),
            Type::Matrix(column, count) => (column, Some(count), matrices.stride.max(self.size(column, matrices))),
            Type::Array { element, count, stride } => (element, count, stride),
            _ => return None,
        })
    }

    /// Visits the offset of each scalar of a value at `offset`, in order.
    pub fn visit_scalars(&self, ty: Id, matrices: MatrixLayout, offset: usize, visit: &mut impl FnMut(usize, Scalar)) {
        if let Type::Struct(members) = self.ty(ty) {
            for member in members {
                self.visit_scalars(member.ty, member.matrices, offset + member.offset, visit);
            }
        } else if let Some((element, count, stride)) = self.elements(ty, matrices) {
            for index in 0..count.unwrap_or(0) {
                self.visit_scalars(element, matrices, offset + index * stride, visit);
            }
        } else {
            visit(offset, self.scalar(ty));
        }
    }

    pub fn is_handle(&self, ty: Id) -> bool {
        matches!(self.ty(ty), Type::Image(_) | Type::Sampler | Type::SampledImage(_))
    }

    /// The members of a struct.
    pub fn members(&self, ty: Id) -> &[Member] {
        if let Type::Struct(members) = self.ty(ty) { members } else { &[] }
    }
}
