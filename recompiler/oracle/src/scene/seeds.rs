//! Values that make sense to a shader that nobody has read.
//!
//! No one range suits every shader: a count must be large to reach the work, small to keep loops short, and tiny to
//! select a mode. So a shader is run in several rounds, and those in which it misbehaves are dropped.

use std::fmt;
use std::ops::Range;

use fastrand::Rng;

use super::{Field, Fields};
use crate::reflect::Kind;

/// Larger resources repeat their first records, a prime number of them.
const DISTINCT_RECORDS: usize = 16_381;

/// The ranges of one round's values. Parameters are in push constants, uniform buffers and the heads of buffers.
#[derive(Clone)]
pub struct Round {
    name: &'static str,
    parameters: (Range<u64>, Range<f64>),
    data: (Range<u64>, Range<f64>),
    /// Whether half of the integers in data have any bits, and signed ones either sign.
    wild: bool,
}

impl Round {
    pub const ALL: [Self; 4] = [
        Self { name: "middling", parameters: (17..62, 0.1..1.0), data: (0..64, -1.0..1.0), wild: false },
        Self { name: "small", parameters: (2..9, 0.25..2.0), data: (0..8, 0.05..1.0), wild: false },
        Self { name: "large", parameters: (100..250, -1.0..1.0), data: (0..1024, -8.0..8.0), wild: true },
        Self { name: "tiny", parameters: (0..3, 0.5..1.0), data: (0..3, 0.25..0.75), wild: false },
    ];
}

impl fmt::Display for Round {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} values", self.name)
    }
}

pub struct Seeds {
    round: Round,
    rng: Rng,
}

impl Seeds {
    pub fn new(round: &Round, seed: u64) -> Self {
        Self { round: round.clone(), rng: Rng::with_seed(seed ^ round.parameters.0.end << 32) }
    }

    /// The bytes of a resource. Pointers are left null.
    pub fn fill(&mut self, fields: &Fields, parameters: bool) -> Vec<u8> {
        let distinct = fields.records.min(DISTINCT_RECORDS);
        let mut bytes = vec![0; fields.start + distinct * fields.stride];
        for &field in &fields.head {
            field.write(&mut bytes, self.value(field, parameters || fields.head.len() <= 16));
        }
        for field in (0..distinct).flat_map(|index| fields.of_record(index)) {
            field.write(&mut bytes, self.value(field, parameters));
        }
        while bytes.len() < fields.size() {
            let missing = (fields.size() - bytes.len()).min(distinct * fields.stride);
            bytes.extend_from_within(fields.start..fields.start + missing);
        }
        bytes
    }

    /// Depths from 0 to 1.
    pub fn depths(&mut self, count: usize) -> Vec<u8> {
        (0..count).flat_map(|_| self.rng.f32().to_le_bytes()).collect()
    }

    fn value(&mut self, Field { scalar, .. }: Field, parameter: bool) -> u64 {
        let (integers, floats) = if parameter { &self.round.parameters } else { &self.round.data };
        let wild = self.round.wild && !parameter;
        match scalar.kind {
            Kind::Pointer(_) => 0,
            Kind::Float => scalar.nearest(floats.start + (floats.end - floats.start) * self.rng.f64()),
            Kind::Unorm | Kind::Snorm => self.rng.u64(..),
            _ if wild && self.rng.bool() => self.rng.u64(..),
            Kind::Signed if wild && self.rng.bool() => self.rng.u64(integers.clone()).wrapping_neg(),
            _ => self.rng.u64(integers.clone()),
        }
    }
}
