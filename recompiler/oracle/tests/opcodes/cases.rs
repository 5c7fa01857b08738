//! Inputs: special values crossed with each other, and seeded ones.

use opcode_model::Case;
use opcode_model::number::{Format, Round, two_to};
use rdna_recompiler::decode::{Flags, Opcode, Type};

/// What values suit a source.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Integer,
    Half,
    Single,
    Double,
}

pub fn kinds(opcode: Opcode) -> [Kind; 3] {
    let kind = |ty| match ty {
        Type::F16 | Type::PkF16 => Some(Kind::Half),
        Type::F32 => Some(Kind::Single),
        Type::F64 => Some(Kind::Double),
        Type::None | Type::Mask => None,
        _ => Some(Kind::Integer),
    };
    let types = opcode.info().src;
    // An absent source is like the first, so that more opcodes share a pipeline.
    let kinds = [0, 1, 2].map(|index| kind(types[index]).or(kind(types[0])).unwrap_or(Kind::Integer));
    if opcode.has(Flags::MIXES) { [Kind::Half, Kind::Single, Kind::Half] } else { kinds }
}

const INTEGERS: [u32; 36] = [
    0,
    1,
    u32::MAX,
    1 << 31,
    0x7fff_ffff,
    31,
    32,
    0x8000_8000,
    0x7fff_7fff,
    0xffff,
    0x00ff_ffff,
    0x0080_0000,
    2,
    3,
    8,
    15,
    16,
    24,
    33,
    63,
    64,
    127,
    128,
    255,
    0x8000,
    0xffff_8000,
    0x1_0000,
    0xffff_ff81,
    0xffff_ff6b,
    0xffff_fbce,
    1023,
    2100,
    0x0020_0000,
    0x0040_0001,
    0x0b0a_0908,
    0x0c0d_0407,
];

/// The first twelve of each list are also crossed three ways.
fn special_floats(format: Format) -> Vec<u64> {
    let (sign, fraction) = (1 << (format.width() - 1), (1 << format.fraction_bits()) - 1);
    let infinity = format.bits(f64::INFINITY);
    let number = |x: f64| format.bits(format.round(x, Round::Nearest));
    let mut all =
        vec![0, sign, 1, sign | fraction, infinity, sign | infinity, infinity | 5, sign | infinity | fraction];
    all.extend([number(1.0), number(-1.0) + 1, infinity - 1, fraction + 1, sign | 1, fraction, sign | (infinity - 1)]);
    all.extend([sign | (fraction + 1), number(0.5) - 1, number(1.0) - 1, infinity - fraction - 2]);
    let numbers = [0.5, -0.5, 0.25, 1.5, 2.5, -2.5, -1e-6, 254.5, 255.5, 32767.5, -32769.0, 65519.9, 65520.0, 6.1e-5];
    all.extend(
        numbers.into_iter().chain([two_to(31), -two_to(31), two_to(32), two_to(-25), two_to(23) + 1.0]).map(number),
    );
    all
}

fn specials(kind: Kind) -> Vec<u64> {
    let paired = |list: Vec<u64>, width: u32| (0..list.len()).map(|i| list[i] | list[i * 7 % 12] << width).collect();
    match kind {
        Kind::Integer => paired(INTEGERS.map(u64::from).to_vec(), 32),
        Kind::Half => paired(special_floats(Format::Half), 16),
        Kind::Single => special_floats(Format::Single),
        Kind::Double => special_floats(Format::Double),
    }
}

/// Any bits, or numbers of ordinary size.
fn seeded(kind: Kind, random: &mut fastrand::Rng) -> u64 {
    let wild = random.bool();
    let mut number =
        |format: Format| format.bits(format.round((random.f64() - 0.5) * two_to(random.i32(-4..12)), Round::Zero));
    match kind {
        _ if wild => random.u64(..),
        Kind::Integer => (random.i64(..) >> random.u32(..64)) as u64,
        Kind::Half => number(Format::Half) | number(Format::Half) << 16,
        Kind::Single => number(Format::Single),
        Kind::Double => number(Format::Double),
    }
}

pub fn case([a, b, c]: [u64; 3], rest: u64) -> Case {
    let words = [a, b, c, rest].map(|pair| [pair as u32, (pair >> 32) as u32]);
    std::array::from_fn(|index| words[index / 2][index % 2])
}

/// 4,096 cases.
pub fn mixed(kinds: [Kind; 3]) -> Vec<Case> {
    let mut random = fastrand::Rng::with_seed(7);
    let [first, second, third] = kinds.map(specials);
    let mut sources = Vec::new();
    for &a in &first {
        sources.extend(second.iter().map(|&b| [a, b, third[random.usize(..third.len())]]));
    }
    sources.extend((0..12 * 12 * 12).map(|i| [first[i % 12], second[i / 12 % 12], third[i / 144]]));
    while sources.len() < 4096 {
        let [a, b, c] = kinds.map(|kind| seeded(kind, &mut random));
        // Near misses tell the words of a comparison apart, and make sums cancel.
        sources.push([a, if random.u8(..8) == 0 { a ^ 1 << random.u32(..64) } else { b }, c]);
    }
    sources.into_iter().map(|sources| case(sources, random.u64(..))).collect()
}

/// Every half in both halves of source `index`, against `partners` in the other two.
pub fn every_half(index: usize, partners: [u32; 2]) -> impl Iterator<Item = Case> {
    (0..=0xffff_u64).map(move |half| {
        let mut sources = [0, partners[0].into(), partners[1].into()];
        sources[0] = half | (half ^ 0x8155) << 16;
        sources.rotate_right(index);
        case(sources, 0x1234_5678)
    })
}
