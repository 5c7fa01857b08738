//! The layout of f32 and f64, for code that serves both, and their denormals.

use spirv::Op as S;

use crate::ir::{Helper, Type};
use crate::translate::alu::term::{F32, F64, Term, helper};

/// Describes the top word of a float: all of an f32, or the upper half of an f64.
#[derive(Clone, Copy)]
pub(in crate::translate::alu) struct Format {
    pub ty: Type,
    pub width: u32,
    /// Fraction bits in all.
    pub precision: u32,
    pub bias: u32,
}

impl Format {
    pub fn of(x: Term) -> Self {
        match x.ty() {
            F64 => Self { ty: F64, width: 64, precision: 52, bias: 1023 },
            _ => Self { ty: F32, width: 32, precision: 23, bias: 127 },
        }
    }

    /// The one of a pair of helpers that takes this format.
    pub fn pick(self, helpers: &'static [Helper; 2]) -> &'static Helper {
        &helpers[usize::from(self.ty == F64)]
    }

    /// Where the exponent starts in the top word.
    pub fn exponent_shift(self) -> u32 {
        self.precision % 32
    }

    pub fn exponent_mask(self) -> u32 {
        (1 << 31) - (1 << self.exponent_shift())
    }

    pub fn top(x: Term) -> Term {
        if x.ty() == F64 { x.split()[1] } else { x.bits() }
    }

    pub fn with_top<'a>(x: Term<'a>, top: Term<'a>) -> Term<'a> {
        if x.ty() == F64 { Term::join([x.split()[0], top], F64) } else { top.cast(F32) }
    }

    /// The float with this top word, and zeros below it.
    pub fn float_from(self, top: Term) -> Term {
        if self.ty == F64 { Term::join([top.constant(0), top], F64) } else { top.cast(F32) }
    }

    /// The exponent as it is stored.
    pub fn exponent(x: Term) -> Term {
        let shift = Self::of(x).exponent_shift();
        Self::top(x).field(shift, 31 - shift, false)
    }

    /// Whether it is zero or denormal.
    pub fn is_tiny(x: Term) -> Term {
        (Self::top(x) & Self::of(x).exponent_mask()).eq(0)
    }

    /// For exponents of normal numbers.
    pub fn two_to(self, exponent: Term) -> Term {
        self.float_from((exponent + self.bias) << self.exponent_shift())
    }
}

/// `x`, or zero of the same sign if it is denormal.
pub(super) fn flushed(x: Term) -> Term {
    Format::is_tiny(x).pick(Format::of(x).float_from(Format::top(x) & 1 << 31), x)
}

/// As [`flushed`], in a call.
pub(in crate::translate::alu) fn flush(x: Term) -> Term {
    if x.known().is_some() { flushed(x) } else { x.call(Format::of(x).pick(&FLUSH), 0, &[]) }
}

helper!(FLUSH<F>(F) -> F = |_, [x]| flushed(x));

/// A denormal or zero f32 times 2^149, without float arithmetic on it.
pub(in crate::translate::alu) fn magnified(x: Term) -> Term {
    let size = (x.bits() & 0x7f_ffff).convert(S::ConvertUToF, F32, &[]);
    (size.bits() | x.bits() & 1 << 31).cast(F32)
}
