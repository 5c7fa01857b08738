//! The three float formats, computed in `f64`. A NaN keeps its payload there, aligned to the top.

#![expect(missing_docs, reason = "the names say it")]

const SIGN: u64 = 1 << 63;
const QUIET: u64 = 1 << 51;
const INFINITY: u64 = 0x7ff << 52;

/// What an invalid operation gives.
pub const INVALID: f64 = f64::from_bits(SIGN | INFINITY | QUIET);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Half,
    Single,
    Double,
}

/// In the order of the mode register's values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Round {
    Nearest,
    Up,
    Down,
    Zero,
}

impl Round {
    pub fn to_integer(self, x: f64) -> f64 {
        match self {
            Self::Nearest => x.round_ties_even(),
            Self::Up => x.ceil(),
            Self::Down => x.floor(),
            Self::Zero => x.trunc(),
        }
    }
}

pub fn quiet(nan: f64) -> f64 {
    f64::from_bits(nan.to_bits() | QUIET)
}

pub fn is_signaling(x: f64) -> bool {
    x.is_nan() && x.to_bits() & QUIET == 0
}

/// For exponents of normal numbers.
pub fn two_to(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

/// The mantissa in [0.5, 1) and the exponent of a finite number other than zero.
pub fn split(x: f64) -> (f64, i32) {
    let (x, offset) = if x.is_normal() { (x, 0) } else { (x * two_to(100), 100) };
    let exponent = (x.to_bits() >> 52 & 0x7ff) as i32 - 1022 - offset;
    (f64::from_bits(x.to_bits() & !INFINITY | 1022 << 52), exponent)
}

/// `x` times a power of two, rounded once.
pub fn scale(x: f64, exponent: i64) -> f64 {
    if x == 0.0 || !x.is_finite() {
        return x;
    }
    let (mantissa, own) = split(x);
    let total = (exponent + i64::from(own)).clamp(-1200, 1200) as i32;
    mantissa * two_to(total / 2) * two_to(total - total / 2)
}

impl Format {
    pub fn of_width(bits: u32) -> Self {
        match bits {
            16 => Self::Half,
            32 => Self::Single,
            _ => Self::Double,
        }
    }

    pub fn width(self) -> u32 {
        16 << self as u32
    }

    pub fn fraction_bits(self) -> u32 {
        [10, 23, 52][self as usize]
    }

    pub fn bias(self) -> i32 {
        [15, 127, 1023][self as usize]
    }

    pub fn least_normal(self) -> f64 {
        two_to(1 - self.bias())
    }

    pub fn greatest(self) -> f64 {
        [65504.0, f32::MAX.into(), f64::MAX][self as usize]
    }

    /// The exponent as it is stored.
    pub fn exponent_field(self, x: f64) -> i32 {
        (self.bits(x.abs()) >> self.fraction_bits()) as i32
    }

    /// The distance between neighbours at `x`.
    pub fn ulp(self, x: f64) -> f64 {
        scale(
            1.0,
            i64::from(split(x.abs().clamp(self.least_normal(), f64::MAX)).1) - 1 - i64::from(self.fraction_bits()),
        )
    }

    pub fn flush(self, x: f64) -> f64 {
        if x.abs() < self.least_normal() { 0f64.copysign(x) } else { x }
    }

    pub fn value(self, bits: u64) -> f64 {
        let places = self.fraction_bits();
        let fraction = bits & ((1 << places) - 1);
        let exponent = (bits >> places) as i32 & (2 * self.bias() + 1);
        let magnitude = match exponent {
            _ if self == Self::Double => return f64::from_bits(bits),
            0 => (fraction as f64 * two_to(1 - self.bias() - places as i32)).to_bits(),
            _ if exponent > 2 * self.bias() => INFINITY | fraction << (52 - places),
            _ => two_to(exponent - self.bias()).to_bits() | fraction << (52 - places),
        };
        f64::from_bits(magnitude | (bits >> (self.width() - 1)) << 63)
    }

    /// The bits of a number that the format holds exactly, or of a NaN.
    pub fn bits(self, x: f64) -> u64 {
        let places = self.fraction_bits();
        let fraction = (x.to_bits() & !(SIGN | INFINITY)) >> (52 - places);
        let magnitude = match x.abs() {
            _ if self == Self::Double => return x.to_bits(),
            small if small < self.least_normal() => (small * two_to(self.bias() - 1 + places as i32)) as u64,
            size if size.is_finite() => ((split(size).1 - 1 + self.bias()) as u64) << places | fraction,
            _ => ((2 * self.bias() + 1) as u64) << places | fraction,
        };
        magnitude | (x.to_bits() >> 63) << (self.width() - 1)
    }

    pub fn round(self, x: f64, round: Round) -> f64 {
        if self == Self::Double || !x.is_finite() {
            return x;
        }
        let step = two_to(split(x.abs().max(self.least_normal())).1 - 1 - self.fraction_bits() as i32);
        let rounded = round.to_integer(x / step) * step;
        let inward = round == Round::Zero || round == if x < 0.0 { Round::Up } else { Round::Down };
        match rounded.abs() > self.greatest() {
            true if inward => self.greatest().copysign(x),
            true => f64::INFINITY.copysign(x),
            false => rounded,
        }
    }
}

#[test]
fn the_model_rounds_as_the_processor_does() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..100_000 {
        let x = (random.f64() - 0.5) * two_to(random.i32(-160..140));
        let bits = Format::Single.bits(Format::Single.round(x, Round::Nearest));
        assert_eq!(bits, u64::from((x as f32).to_bits()), "{x:e}");
        assert_eq!(Format::Single.value(bits), f64::from(x as f32));
    }
    for half in 0..=0xffff {
        assert_eq!(Format::Half.bits(Format::Half.value(half)), half);
    }
}
