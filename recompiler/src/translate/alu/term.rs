//! Values with operators, so that formulas read as formulas.

use std::cell::RefCell;
use std::ops;

use smallvec::SmallVec;
use spirv::{GlslStd450Op as Glsl, Op as S};

use crate::ir::{Builder, Code, Helper, Op, Type, Value};

pub(super) type Shared<'a> = RefCell<&'a mut Builder>;

/// A value and the builder that holds it. Operators follow its type: integers are unsigned, and float comparisons
/// are ordered.
#[derive(Clone, Copy)]
pub(super) struct Term<'a> {
    pub value: Value,
    builder: &'a Shared<'a>,
}

/// A [`Term`] or a constant. An `f64` takes the width of the term that it meets, or else is an f32.
pub(super) trait Input<'a>: Copy {
    fn beside(self, other: Term<'a>) -> Term<'a>;
}

impl<'a> Input<'a> for Term<'a> {
    fn beside(self, _: Term<'a>) -> Term<'a> {
        self
    }
}

impl<'a> Input<'a> for u32 {
    fn beside(self, other: Term<'a>) -> Term<'a> {
        other.build(|b| b.u32(self))
    }
}

impl<'a> Input<'a> for f64 {
    fn beside(self, other: Term<'a>) -> Term<'a> {
        other.build(|b| if b.ty(other.value) == Type::F64 { b.f64(self) } else { b.f32(self as f32) })
    }
}

macro_rules! binary {
    ($($name:ident $integer:expr, $float:expr, $result:expr;)*) => {$(
        pub fn $name(self, other: impl Input<'a>) -> Self {
            let code = if self.is_float() { Code::from($float) } else { Code::from($integer) };
            self.convert(code, $result(self), &[other.beside(self)])
        }
    )*};
}

impl<'a> Term<'a> {
    pub fn new(builder: &'a Shared<'a>, value: Value) -> Self {
        Self { value, builder }
    }

    pub fn build(self, make: impl FnOnce(&mut Builder) -> Value) -> Self {
        Self { value: make(&mut self.builder.borrow_mut()), ..self }
    }

    pub fn constant(self, constant: impl Input<'a>) -> Self {
        constant.beside(self)
    }

    pub fn ty(self) -> Type {
        self.builder.borrow().ty(self.value)
    }

    pub fn op(self) -> Op {
        self.builder.borrow().op(self.value)
    }

    pub fn is_float(self) -> bool {
        matches!(self.ty(), Type::F32 | Type::F64)
    }

    /// Its bits, if it is a constant.
    pub fn known(self) -> Option<u64> {
        self.builder.borrow().bits(self.value)
    }

    /// Its operands, if it is the instruction `op`.
    pub fn matches<const N: usize>(self, op: S) -> Option<[Self; N]> {
        Some(self.builder.borrow().matches(self.value, op)?.map(|value| Self { value, ..self }))
    }

    fn node(self, op: Op, ty: Type, rest: &[Self]) -> Self {
        let mut arguments = [self.value; 4];
        for (argument, term) in arguments[1..].iter_mut().zip(rest) {
            *argument = term.value;
        }
        self.build(|b| b.add(op, ty, &arguments[..=rest.len()]))
    }

    /// `code(self, rest…)`, as type `ty`.
    pub fn convert(self, code: impl Into<Code>, ty: Type, rest: &[Self]) -> Self {
        self.node(Op::Pure(code.into()), ty, rest)
    }

    /// `code(self, rest…)`, with the type of `self`.
    pub fn apply(self, code: impl Into<Code>, rest: &[Self]) -> Self {
        self.convert(code, self.ty(), rest)
    }

    /// Float arithmetic that rounds where the guest's does.
    pub fn exact(self, code: impl Into<Code>, rest: &[Self]) -> Self {
        self.node(Op::Exact(code.into()), self.ty(), rest)
    }

    pub fn call(self, helper: &'static Helper, variant: u32, rest: &[Self]) -> Self {
        self.node(Op::Call(helper, variant), helper.result, rest)
    }

    binary! {
        eq S::IEqual, S::FOrdEqual, |_| Type::BOOL;
        ne S::INotEqual, S::FOrdNotEqual, |_| Type::BOOL;
        lt S::ULessThan, S::FOrdLessThan, |_| Type::BOOL;
        le S::ULessThanEqual, S::FOrdLessThanEqual, |_| Type::BOOL;
        gt S::UGreaterThan, S::FOrdGreaterThan, |_| Type::BOOL;
        ge S::UGreaterThanEqual, S::FOrdGreaterThanEqual, |_| Type::BOOL;
        signed_lt S::SLessThan, S::FOrdLessThan, |_| Type::BOOL;
        signed_gt S::SGreaterThan, S::FOrdGreaterThan, |_| Type::BOOL;
        min Glsl::UMin, Glsl::NMin, Self::ty;
        max Glsl::UMax, Glsl::NMax, Self::ty;
        signed_min Glsl::SMin, Glsl::NMin, Self::ty;
        signed_max Glsl::SMax, Glsl::NMax, Self::ty;
    }

    /// Integers are signed here, and a NaN gives `low`.
    pub fn clamp(self, low: impl Input<'a>, high: impl Input<'a>) -> Self {
        self.apply(if self.is_float() { Glsl::NClamp } else { Glsl::SClamp }, &[low.beside(self), high.beside(self)])
    }

    /// `if self { then } else { otherwise }`.
    pub fn pick(self, then: impl Input<'a>, otherwise: impl Input<'a>) -> Self {
        let then = then.beside(otherwise.beside(self));
        self.convert(S::Select, then.ty(), &[then, otherwise.beside(then)])
    }

    pub fn cast(self, ty: Type) -> Self {
        self.build(|b| b.bitcast(self.value, ty))
    }

    pub fn bits(self) -> Self {
        self.cast(Type::U32)
    }

    pub fn element(self, index: u32) -> Self {
        self.build(|b| b.extract(self.value, index))
    }

    pub fn vector(elements: &[Self]) -> Self {
        let values: SmallVec<[Value; 4]> = elements.iter().map(|term| term.value).collect();
        elements[0].build(|b| b.vector(&values))
    }

    /// The low and the high word.
    pub fn split(self) -> [Self; 2] {
        self.builder.borrow_mut().split(self.value).map(|value| Self { value, ..self })
    }

    pub fn join([low, high]: [Self; 2], ty: Type) -> Self {
        low.build(|b| b.join([low.value, high.value], ty))
    }

    pub fn sar(self, count: impl Input<'a>) -> Self {
        self.apply(S::ShiftRightArithmetic, &[count.beside(self)])
    }

    /// A constant part of a word, extended.
    pub fn field(self, first: u32, width: u32, signed: bool) -> Self {
        match self.inserted(first, width) {
            (word, first) if !signed => self.build(|b| b.field(word.value, first, width)),
            (word, first) if first + width >= 32 => word.sar(first),
            (word, first) => word.apply(S::BitFieldSExtract, &[self.constant(first), self.constant(width)]),
        }
    }

    /// The lower or upper half of a word, with anything above it.
    pub fn half(self, upper: bool) -> Self {
        let (word, first) = self.inserted(16 * u32::from(upper), 16);
        word >> first
    }

    /// Where a part of this word came from. A register is written a half at a time, so two steps find either half.
    fn inserted(mut self, first: u32, width: u32) -> (Self, u32) {
        for _ in 0..2 {
            let Some([base, part, at, size]) = self.matches(S::BitFieldInsert) else { break };
            let (Some(at), Some(size)) = (at.known(), size.known()) else { break };
            let (at, end) = (at as u32, (at + size) as u32);
            if at <= first && first + width <= end {
                return (part, first - at);
            } else if first < end && at < first + width {
                break;
            }
            self = base;
        }
        (self, first)
    }

    /// This word with a part replaced by the low bits of `part`.
    pub fn insert(self, part: Self, first: impl Input<'a>, width: u32) -> Self {
        let first = first.beside(self);
        match (self.known(), part.known(), first.known()) {
            (Some(_), Some(_), Some(at)) => self & !(((1 << width) - 1) << at) | part.field(0, width, false) << first,
            _ => self.apply(S::BitFieldInsert, &[part, first, self.constant(width)]),
        }
    }

    /// A word of two halves.
    pub fn pack([low, high]: [Self; 2]) -> Self {
        low.half(false).insert(high, 16, 16)
    }

    pub fn abs(self) -> Self {
        self.apply(Glsl::FAbs, &[])
    }

    pub fn is_nan(self) -> Self {
        self.convert(S::IsNan, Type::BOOL, &[])
    }

    pub fn fma(self, factor: impl Input<'a>, addend: impl Input<'a>) -> Self {
        self.exact(Glsl::Fma, &[factor.beside(self), addend.beside(self)])
    }

    pub fn reciprocal(self) -> Self {
        self.constant(1.0).exact(S::FDiv, &[self])
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $(($float:ident))? $integer:ident;)*) => {$(
        impl<'a, T: Input<'a>> ops::$trait<T> for Term<'a> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                let other = other.beside(self);
                $(if self.is_float() {
                    return self.exact(S::$float, &[other]);
                })?
                self.build(|b| b.$integer(self.value, other.value))
            }
        }
    )*};
}

operators! {
    Add add (FAdd) iadd;
    Sub sub (FSub) isub;
    Mul mul (FMul) imul;
    BitAnd bitand and;
    BitOr bitor or;
    BitXor bitxor xor;
    Shl shl shl;
    Shr shr shr;
}

impl ops::Not for Term<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.build(|b| b.not(self.value))
    }
}

impl ops::Neg for Term<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.apply(S::FNegate, &[])
    }
}

/// Declares a [`Helper`] whose body is `fn(Rules, [Term; N]) -> Term`. With `<F>`, it declares one for f32 and one
/// for f64.
macro_rules! helper {
    ($name:ident<$float:ident>($($parameter:ident),*) -> $result:ident = $body:expr) => {
        static $name: [$crate::ir::Helper; 2] = [
            helper!(@one $name "f32" [const $float: Type = Type::F32;] ($($parameter),*) $result $body),
            helper!(@one $name "f64" [const $float: Type = Type::F64;] ($($parameter),*) $result $body),
        ];
    };
    ($name:ident($($parameter:ident),*) -> $result:ident = $body:expr) => {
        static $name: $crate::ir::Helper = helper!(@one $name "" [] ($($parameter),*) $result $body);
    };
    (@one $name:ident $suffix:literal [$($alias:item)?] ($($parameter:ident),*) $result:ident $body:expr) => {{
        $($alias)?
        $crate::ir::Helper {
            name: concat!(stringify!($name), $suffix),
            parameters: &[$($parameter),*],
            result: $result,
            build: |builder, variant, arguments| $crate::translate::alu::term::body(builder, variant, arguments, $body),
        }
    }};
}
pub(super) use helper;

pub(super) const BOOL: Type = Type::BOOL;
pub(super) const U32: Type = Type::U32;
pub(super) const F32: Type = Type::F32;
pub(super) const F64: Type = Type::F64;

pub(super) fn body<const N: usize>(
    builder: &mut Builder,
    variant: u32,
    arguments: &[Value],
    build: impl for<'a> FnOnce(super::Rules, [Term<'a>; N]) -> Term<'a>,
) -> Value {
    let builder = RefCell::new(builder);
    build(super::Rules(variant), std::array::from_fn(|index| Term::new(&builder, arguments[index]))).value
}
