//! The choices that a run makes where Vulkan leaves one.

use fastrand::Rng;

use super::Freedom;
use crate::reflect::{Kind, Scalar};

pub struct Chance {
    freedom: Option<Freedom>,
    /// The first two runs of a freedom push every choice one way and then the other; the rest draw each.
    extreme: Option<bool>,
    rng: Rng,
}

impl Chance {
    pub fn new(variation: Option<(Freedom, u64)>) -> Self {
        let (freedom, seed) = variation.unzip();
        Self {
            freedom,
            extreme: seed.filter(|&seed| seed < 2).map(|seed| seed == 0),
            rng: Rng::with_seed(seed.unwrap_or(0)),
        }
    }

    /// A value that may be anything, and is `usual` in most implementations.
    pub fn undefined(&mut self, scalar: Scalar, usual: u64) -> u64 {
        match (self.freedom, scalar.kind) {
            (Some(Freedom::Undefined), Kind::Float) if self.extreme != Some(true) => {
                scalar.nearest(200.0 * self.rng.f64() - 100.0)
            }
            (Some(Freedom::Undefined), _) => {
                self.extreme.map_or_else(|| self.rng.u64(..) >> self.rng.u32(..64), |up| if up { !0 } else { 0 })
                    & scalar.mask()
            }
            _ => usual,
        }
    }

    /// Memory that nothing has written.
    pub fn uninitialized(&mut self, bytes: usize) -> Vec<u8> {
        let mut memory = vec![0; bytes];
        if self.freedom == Some(Freedom::Undefined) {
            self.rng.fill(&mut memory);
        }
        memory
    }

    pub fn reorder<T>(&mut self, items: &mut [T]) {
        match (self.freedom, self.extreme) {
            (Some(Freedom::Order), Some(true)) => items.reverse(),
            (Some(Freedom::Order), _) => self.rng.shuffle(items),
            _ => {}
        }
    }

    /// An error of up to `bound`.
    pub fn error(&mut self, bound: f64) -> f64 {
        if self.freedom != Some(Freedom::Rounding) {
            return 0.0;
        }
        bound * self.extreme.map_or_else(|| 2.0 * self.rng.f64() - 1.0, |up| if up { 1.0 } else { -1.0 })
    }

    /// A result that may be off by `ulps`. Without asking for them, a shader cannot rely on infinities or NaNs.
    pub fn approximate(&mut self, scalar: Scalar, exact: f64, ulps: f64) -> f64 {
        let ulp = match scalar.bits {
            16 => 1.0 / 1024.0,
            32 => f32::EPSILON.into(),
            _ => f64::EPSILON,
        };
        let bits = scalar.nearest(exact * (1.0 + self.error(ulps * ulp)));
        scalar.float(if scalar.float(bits).is_finite() { bits } else { self.undefined(scalar, bits) })
    }

    /// The result of a sum or product. Compilers fuse and regroup those, which moves only the inexact ones.
    pub fn rounded(&mut self, scalar: Scalar, exact: f64) -> f64 {
        let narrow = Scalar { bits: scalar.bits.min(32), ..scalar };
        let fits = self.freedom != Some(Freedom::Rounding) || narrow.float(narrow.nearest(exact)) == exact;
        self.approximate(scalar, exact, if fits { 0.0 } else { 1.5 })
    }

    /// Division is a product with an approximate reciprocal.
    pub fn quotient(&mut self, scalar: Scalar, a: f64, b: f64) -> f64 {
        let power_of_two = b.to_bits() << 12 == 0;
        self.approximate(scalar, a / b, if power_of_two { 0.0 } else { 2.5 })
    }

    pub fn dot(&mut self, scalar: Scalar, pairs: impl Iterator<Item = (f64, f64)>) -> f64 {
        pairs.fold(0.0, |sum, (a, b)| {
            let product = self.rounded(scalar, a * b);
            self.rounded(scalar, sum + product)
        })
    }
}
