//! The facts of all scalar registers, and of those that are spilled to lanes of vector registers.

use super::facts::Fact;
use crate::decode::{Instruction, Opcode, Operand};

/// Lanes are tracked in this many vector registers: room for 512 spills.
const SPILL_REGISTERS: usize = 8;
const SCALAR_SLOTS: usize = 112;

#[derive(Clone)]
pub(super) struct Registers {
    /// The scalar registers, then 64 lanes for each of `spills`.
    pub slots: Vec<Fact>,
    spills: smallvec::SmallVec<[u8; SPILL_REGISTERS]>,
}

fn slot(register: Operand) -> Option<usize> {
    Some(match register {
        Operand::Sgpr(number @ ..106) => number.into(),
        Operand::VccLo => 106,
        Operand::VccHi => 107,
        Operand::ExecLo => 108,
        Operand::ExecHi => 109,
        Operand::M0 => 110,
        Operand::Scc => 111,
        _ => return None,
    })
}

impl Registers {
    pub fn new(instructions: &[Instruction]) -> Self {
        let mut spills = smallvec::SmallVec::new();
        for instruction in instructions {
            if let (Opcode::VWritelaneB32, Operand::Vgpr(register)) = (instruction.opcode, instruction.dst)
                && spills.len() < SPILL_REGISTERS
                && !spills.contains(&register)
            {
                spills.push(register);
            }
        }
        Self { slots: vec![Fact::Unknown; SCALAR_SLOTS + 64 * spills.len()], spills }
    }

    /// The register `word` places after `first`.
    pub fn get(&self, first: Operand, word: u32) -> Fact {
        first.after(word).and_then(slot).map_or(Fact::Unknown, |slot| self.slots[slot])
    }

    pub fn set(&mut self, first: Operand, word: u32, fact: Fact) {
        if let Some(slot) = first.after(word).and_then(slot) {
            self.slots[slot] = fact;
        }
    }

    /// The lanes of a vector register that holds spills.
    pub fn lanes(&mut self, register: Operand) -> Option<&mut [Fact]> {
        let index = self.spills.iter().position(|&spill| Operand::Vgpr(spill) == register)?;
        Some(&mut self.slots[SCALAR_SLOTS + 64 * index..][..64])
    }

    pub fn has_spills(&self) -> bool {
        !self.spills.is_empty()
    }

    /// Forgets `count` registers of either kind.
    pub fn forget(&mut self, first: Operand, count: u32) {
        for word in 0..count {
            self.set(first, word, Fact::Unknown);
            if let Some(lanes) = first.after(word).and_then(|register| self.lanes(register)) {
                lanes.fill(Fact::Unknown);
            }
        }
    }

    pub fn forget_sgprs(&mut self) {
        self.slots[..SCALAR_SLOTS].fill(Fact::Unknown);
    }

    pub fn forget_spills(&mut self) {
        self.slots[SCALAR_SLOTS..].fill(Fact::Unknown);
    }
}
