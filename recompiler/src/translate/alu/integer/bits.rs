//! Formulas on words that scalar and vector instructions share.

use spirv::{GlslStd450Op as Glsl, Op as S};

use crate::translate::alu::term::Term;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shift {
    Left,
    Right,
    Arithmetic,
}

impl Shift {
    /// `count` is below 32.
    pub fn by<'a>(self, x: Term<'a>, count: Term<'a>) -> Term<'a> {
        x.apply(self.code(), &[count])
    }

    pub fn code(self) -> S {
        match self {
            Self::Left => S::ShiftLeftLogical,
            Self::Right => S::ShiftRightLogical,
            Self::Arithmetic => S::ShiftRightArithmetic,
        }
    }
}

pub(super) fn min<'a>(a: Term<'a>, b: Term<'a>, signed: bool) -> Term<'a> {
    if signed { a.signed_min(b) } else { a.min(b) }
}

pub(super) fn max<'a>(a: Term<'a>, b: Term<'a>, signed: bool) -> Term<'a> {
    if signed { a.signed_max(b) } else { a.max(b) }
}

pub(super) fn median<'a>([a, b, c]: [Term<'a>; 3], signed: bool) -> Term<'a> {
    // Compilers put the bounds of a clamp first or last. With those adjacent, their minimum and maximum fold.
    let [x, one, other] = if c.known().is_some() { [a, b, c] } else { [c, a, b] };
    x.apply(if signed { Glsl::SClamp } else { Glsl::UClamp }, &[min(one, other, signed), max(one, other, signed)])
}

/// The sum and its carry.
pub(super) fn add<'a>(a: Term<'a>, b: Term<'a>, carry: Option<Term<'a>>) -> (Term<'a>, Term<'a>) {
    let sum = a + b;
    let Some(carry) = carry else { return (sum, sum.lt(a)) };
    let total = sum + carry.pick(1, 0);
    (total, sum.lt(a) | total.lt(sum))
}

/// The difference and its borrow.
pub(super) fn subtract<'a>(a: Term<'a>, b: Term<'a>, borrow: Option<Term<'a>>) -> (Term<'a>, Term<'a>) {
    let Some(borrow) = borrow else { return (a - b, a.lt(b)) };
    (a - b - borrow.pick(1, 0), borrow.pick(a.le(b), a.lt(b)))
}

/// `first` is below 32. SPIR-V leaves a field undefined if it passes the top of the word.
pub(super) fn extract<'a>(x: Term<'a>, first: Term<'a>, width: Term<'a>, signed: bool) -> Term<'a> {
    match (first.known(), width.known()) {
        (_, Some(0)) => width,
        (Some(first), Some(width)) => x.field(first as u32, width as u32, signed),
        (_, known) => {
            let width = if known == Some(1) { width } else { width.min(x.constant(32) - first) };
            x.apply(if signed { S::BitFieldSExtract } else { S::BitFieldUExtract }, &[first, width])
        }
    }
}

/// `width` ones from bit `first` up, each taken modulo 32.
pub(super) fn mask<'a>(width: Term<'a>, first: Term<'a>) -> Term<'a> {
    ((width.constant(1) << (width & 31)) - 1) << (first & 31)
}

pub(super) fn count_ones(x: Term) -> Term {
    x.apply(S::BitCount, &[])
}

pub(super) fn reverse(x: Term) -> Term {
    x.apply(S::BitReverse, &[])
}

/// The index of the lowest one, or -1.
pub(super) fn lowest(x: Term) -> Term {
    x.apply(Glsl::FindILsb, &[])
}

/// How many bits lie above the highest one (if signed, the highest that differs from the sign), or -1.
pub(super) fn leading(x: Term, signed: bool) -> Term {
    (x.apply(if signed { Glsl::FindSMsb } else { Glsl::FindUMsb }, &[]) ^ 31).signed_max(u32::MAX)
}
