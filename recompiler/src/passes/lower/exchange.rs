//! Lane operations as subgroup operations.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};
use spirv::{Capability, GlslStd450Op as Glsl, Op as S, Scope};

use super::{Lowering, Mapping};
use crate::ir::{LaneOp, Type, Value};
use crate::{Error, Result};

/// The quad permutations that swap neighbours in a row, in a column and across.
const QUAD_SWAPS: [u8; 3] = [0b10_11_00_01, 0b01_00_11_10, 0b00_01_10_11];

impl Lowering<'_> {
    /// A subgroup instruction. Its result is reused only under the same or fewer active invocations, which is right
    /// as those that matter are the same.
    fn subgroup(&mut self, op: S, ty: Type, args: &[Value]) -> Result<Value> {
        self.require(match op {
            S::GroupNonUniformAny => Capability::GroupNonUniformVote,
            S::GroupNonUniformBallot => Capability::GroupNonUniformBallot,
            S::GroupNonUniformShuffle => Capability::GroupNonUniformShuffle,
            _ => Capability::GroupNonUniformQuad,
        })?;
        let mut all: SmallVec<[Value; 3]> = smallvec![self.b.u32(Scope::Subgroup as u32)];
        all.extend_from_slice(args);
        Ok(self.b.pure(op, ty, &all))
    }

    fn shuffle(&mut self, value: Value, invocation: Value) -> Result<Value> {
        if self.b.op(value).is_global() || invocation == self.invocation()? {
            return Ok(value);
        }
        self.subgroup(S::GroupNonUniformShuffle, self.b.ty(value), &[value, invocation])
    }

    pub(super) fn exchange(&mut self, op: LaneOp, node: Value, slot: usize) -> Result<Value> {
        let args = self.old.args(node);
        let (source, own) = (args[0], self.get(args[0], slot));
        let is_whole = self.mapping == Mapping::WaveToSubgroup;
        let stays_in_quad = matches!(op, LaneOp::QuadPermute(_) | LaneOp::QuadAny);
        if !is_whole && !stays_in_quad && self.width() < self.target.subgroup_size {
            return Err(Error::unsupported("its lanes work together, and a subgroup has more of them than its wave"));
        }
        match op {
            LaneOp::Ballot(half) => self.ballot(source, half.into()),
            _ if self.is_uniform(source) => Ok(own),
            LaneOp::Any => {
                let any_slot = (1..self.slots).fold(own, |any, slot| {
                    let bit = self.get(source, slot);
                    self.b.or(any, bit)
                });
                let any_slot =
                    if self.width() < self.target.subgroup_size { self.only_real(any_slot)? } else { any_slot };
                let any = self.subgroup(S::GroupNonUniformAny, Type::BOOL, &[any_slot])?;
                // A helper invocation's vote need not count.
                Ok(if is_whole { any } else { self.b.or(any, own) })
            }
            LaneOp::First => {
                let lane = self.first_lane(args[1])?;
                self.read_uniform_lane(source, lane)
            }
            LaneOp::QuadPermute(picks) => self.permute_quad(own, picks),
            LaneOp::QuadAny => QUAD_SWAPS[..2].iter().try_fold(own, |any, &swap| {
                let neighbour = self.permute_quad(any, swap)?;
                Ok(self.b.or(any, neighbour))
            }),
            _ if !is_whole => Err(Error::unsupported("only a compute shader can read a lane outside its quad")),
            LaneOp::Shuffle if self.is_uniform(args[1]) => self.read_uniform_lane(source, self.get(args[1], slot)),
            LaneOp::Shuffle => self.read_lane(source, self.get(args[1], slot), 0..self.slots),
            LaneOp::ShuffleWithin(lanes) => {
                let count = (u32::from(lanes) / self.width()).max(1) as usize;
                let first = slot / count * count;
                self.read_lane(source, self.get(args[1], slot), first..first + count)
            }
            LaneOp::Swizzle { and, or, xor } => {
                let ([and, or, xor], width) = ([and, or, xor].map(u32::from), self.width());
                let from = ((slot as u32 * width) & and | or) ^ xor;
                let mut invocation = self.invocation()?;
                if !and & (width - 1) != 0 {
                    invocation = self.b.with(S::BitwiseAnd, invocation, and & (width - 1));
                }
                let invocation = self.b.with(S::BitwiseOr, invocation, or % width);
                let invocation = self.b.with(S::BitwiseXor, invocation, xor % width);
                self.shuffle(self.get(source, (from / width) as usize % self.slots), invocation)
            }
        }
    }

    fn only_real(&mut self, bit: Value) -> Result<Value> {
        let is_real = self.is_real()?;
        Ok(self.b.and(is_real, bit))
    }

    fn ballot(&mut self, bit: Value, half: u32) -> Result<Value> {
        let mut word = self.b.u32(0);
        for slot in 0..self.slots {
            let first = slot as u32 * self.width();
            if (first / 32..(first + self.width()).div_ceil(32)).contains(&half) {
                let votes = self.subgroup(S::GroupNonUniformBallot, Type::U32X4, &[self.get(bit, slot)])?;
                let part = self.b.extract(votes, half - first / 32);
                let part = self.b.with(S::ShiftLeftLogical, part, first % 32);
                word = self.b.or(word, part);
            }
        }
        Ok(word)
    }

    fn first_lane(&mut self, bit: Value) -> Result<Value> {
        let zero = self.b.u32(0);
        let mut lane = zero;
        for half in (0..self.b.interface.wave_size / 32).rev() {
            let word = self.ballot(bit, half)?;
            let lowest = self.b.pure(Glsl::FindILsb, Type::U32, &[word]);
            let (is_empty, found) = (self.b.ieq(word, zero), self.b.with(S::IAdd, lowest, half * 32));
            lane = self.b.select(is_empty, lane, found);
        }
        Ok(lane)
    }

    /// Of `candidates`, one for each slot of an aligned group, the one whose slot holds `lane`.
    fn pick_slot(&mut self, mut candidates: SmallVec<[Value; 16]>, lane: Value) -> Value {
        let (zero, mut bit) = (self.b.u32(0), self.width());
        while candidates.len() > 1 {
            let tested = self.b.with(S::BitwiseAnd, lane, bit);
            let is_even = self.b.ieq(tested, zero);
            candidates = candidates.chunks(2).map(|pair| self.b.select(is_even, pair[0], pair[1])).collect();
            bit *= 2;
        }
        candidates[0]
    }

    fn read_uniform_lane(&mut self, source: Value, lane: Value) -> Result<Value> {
        let offered = self.pick_slot((0..self.slots).map(|slot| self.get(source, slot)).collect(), lane);
        let invocation = self.b.with(S::BitwiseAnd, lane, self.width() - 1);
        self.shuffle(offered, invocation)
    }

    fn read_lane(&mut self, source: Value, lane: Value, slots: Range<usize>) -> Result<Value> {
        let invocation = self.b.with(S::BitwiseAnd, lane, self.width() - 1);
        let candidates = slots.map(|slot| self.shuffle(self.get(source, slot), invocation)).collect::<Result<_>>()?;
        Ok(self.pick_slot(candidates, lane))
    }

    fn permute_quad(&mut self, value: Value, picks: u8) -> Result<Value> {
        if self.mapping == Mapping::WaveToSubgroup && !QUAD_SWAPS.contains(&picks) {
            let (invocation, table) = (self.invocation()?, self.b.u32(picks.into()));
            let corner = self.b.with(S::BitwiseAnd, invocation, 3);
            let args = [table, self.b.iadd(corner, corner), self.b.u32(2)];
            let (picked, quad) = (self.b.pure(S::BitFieldUExtract, Type::U32, &args), self.b.xor(invocation, corner));
            let from = self.b.or(quad, picked);
            return self.shuffle(value, from);
        }
        let ty = self.b.ty(value);
        if let Some(direction) = QUAD_SWAPS.iter().position(|&swap| swap == picks) {
            let direction = self.b.u32(direction as u32);
            return self.subgroup(S::GroupNonUniformQuadSwap, ty, &[value, direction]);
        }
        let mut corners = [value; 4];
        for (corner, read) in corners.iter_mut().enumerate() {
            let picked = self.b.u32(u32::from(picks) >> (2 * corner) & 3);
            *read = self.subgroup(S::GroupNonUniformQuadBroadcast, ty, &[value, picked])?;
        }
        let (invocation, zero) = (self.invocation()?, self.b.u32(0));
        let [is_left, is_top] = [1, 2].map(|bit| {
            let tested = self.b.with(S::BitwiseAnd, invocation, bit);
            self.b.ieq(tested, zero)
        });
        let [top, bottom] = [0, 2].map(|row| self.b.select(is_left, corners[row], corners[row + 1]));
        Ok(self.b.select(is_top, top, bottom))
    }
}
