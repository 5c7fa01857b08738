//! Operations across the active lanes of a wave.

use spirv::{GroupOperation, Op};

use super::arithmetic::binary;
use super::{Chance, Result, lacks};
use crate::reflect::{Id, Instruction, Module, Scalar};

pub struct Wave<'a> {
    pub size: usize,
    /// In ascending order.
    pub active: &'a [usize],
    /// A value of a lane.
    pub value: &'a dyn Fn(usize, Id) -> &'a [u64],
}

/// A mask as SPIR-V holds it.
pub fn mask_words(mask: u64) -> [u64; 4] {
    [mask & 0xffff_ffff, mask >> 32, 0, 0]
}

/// The result in one lane.
pub fn evaluate(module: &Module, it: &Instruction, wave: &Wave, lane: usize, chance: &mut Chance) -> Result<Vec<u64>> {
    use Op::*;
    let (arg, result) = (|lane, index: usize| (wave.value)(lane, it.args[index]), module.scalar(it.ty));
    let active = || wave.active.iter().copied();
    let mask = |index| (arg(lane, index)[0] | arg(lane, index)[1] << 32) & u64::MAX >> (64 - wave.size);
    let number = || arg(lane, 2)[0] as usize;
    let source = match it.op {
        GroupNonUniformBroadcastFirst => wave.active[0],
        GroupNonUniformBroadcast | GroupNonUniformShuffle => number(),
        GroupNonUniformShuffleXor => lane ^ number(),
        GroupNonUniformShuffleUp => lane.wrapping_sub(number()),
        GroupNonUniformShuffleDown => lane + number(),
        GroupNonUniformQuadBroadcast => lane & !3 | number(),
        GroupNonUniformQuadSwap => lane ^ (number() + 1),
        GroupNonUniformBallot => return Ok(mask_words(active().map(|other| arg(other, 1)[0] << other).sum()).to_vec()),
        _ => {
            let mut position = |bits: u64| bits.checked_ilog2().map_or_else(|| chance.undefined(result, 0), u64::from);
            return Ok(vec![match it.op {
                GroupNonUniformElect => (lane == wave.active[0]).into(),
                GroupNonUniformAll => active().all(|other| arg(other, 1)[0] != 0).into(),
                GroupNonUniformAny => active().any(|other| arg(other, 1)[0] != 0).into(),
                GroupNonUniformAllEqual => active().all(|other| arg(other, 1) == arg(lane, 1)).into(),
                GroupNonUniformInverseBallot => mask(1) >> lane & 1,
                GroupNonUniformBallotBitExtract if number() >= wave.size => chance.undefined(result, 0),
                GroupNonUniformBallotBitExtract => mask(1) >> number() & 1,
                GroupNonUniformBallotFindLSB => position(mask(1) & mask(1).wrapping_neg()),
                GroupNonUniformBallotFindMSB => position(mask(1)),
                GroupNonUniformBallotBitCount => reach(it, wave, lane)?.map(|other| mask(2) >> other & 1).sum(),
                _ => return reduce(it, wave, lane, result, chance),
            }]);
        }
    };
    Ok(if wave.active.contains(&source) {
        arg(source, 1).to_vec()
    } else {
        arg(lane, 1).iter().map(|_| chance.undefined(result, 0)).collect()
    })
}

/// The lanes that a reduction or a scan takes in.
fn reach(it: &Instruction, wave: &Wave, lane: usize) -> Result<std::ops::Range<usize>> {
    Ok(match GroupOperation::from_u32(it.args[1]) {
        Some(GroupOperation::Reduce) => 0..wave.size,
        Some(GroupOperation::InclusiveScan) => 0..lane + 1,
        Some(GroupOperation::ExclusiveScan) => 0..lane,
        Some(GroupOperation::ClusteredReduce) => {
            let size = ((wave.value)(lane, it.args[3])[0] as usize).max(1);
            lane / size * size..(lane / size + 1) * size
        }
        other => return lacks(other),
    })
}

fn reduce(it: &Instruction, wave: &Wave, lane: usize, scalar: Scalar, chance: &mut Chance) -> Result<Vec<u64>> {
    use Op::*;
    let identity = match it.op {
        GroupNonUniformIMul | GroupNonUniformFMul => scalar.nearest(1.0),
        GroupNonUniformUMin | GroupNonUniformBitwiseAnd | GroupNonUniformLogicalAnd => scalar.mask(),
        GroupNonUniformSMin => scalar.mask() / 2,
        GroupNonUniformSMax => scalar.mask() / 2 + 1,
        GroupNonUniformFMin => scalar.nearest(f64::INFINITY),
        GroupNonUniformFMax => scalar.nearest(f64::NEG_INFINITY),
        _ => 0,
    };
    let reach = reach(it, wave, lane)?;
    let mut totals = vec![identity; (wave.value)(lane, it.args[2]).len()];
    for &other in wave.active.iter().filter(|other| reach.contains(other)) {
        for (total, &next) in totals.iter_mut().zip((wave.value)(other, it.args[2])) {
            *total = binary(it.op, scalar, *total, next, chance)? & scalar.mask();
        }
    }
    Ok(totals)
}
