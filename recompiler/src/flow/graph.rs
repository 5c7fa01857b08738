//! Finds a shader's instructions by following its branches, since padding and constant tables lie among them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use smallvec::SmallVec;

use crate::decode::{Instruction, Opcode, decode_at};
use crate::{Error, Result};

/// The longest code accepted, in words: 4 MiB, some twenty times the largest shaders that games ship.
const MAX_WORDS: usize = 1 << 20;

/// A run of instructions that is entered only at its first.
#[derive(Clone, Debug)]
pub struct Block {
    /// Indices into [`Graph::instructions`]. Never empty.
    pub instructions: Range<usize>,
    /// None, one, or the block that follows and then the one that the last instruction may branch to.
    pub successors: SmallVec<[usize; 2]>,
}

/// The reachable code of a shader. It starts in block 0.
#[derive(Clone, Debug)]
pub struct Graph {
    /// In the order of their offsets.
    pub instructions: Vec<Instruction>,
    /// In the order of their offsets.
    pub blocks: Vec<Block>,
}

/// The offsets that can follow an instruction.
fn exits(instruction: &Instruction) -> (Option<u32>, Option<i64>) {
    use Opcode as O;
    let next = Some(instruction.end());
    match instruction.opcode {
        O::SEndpgm | O::SEndpgmSaved | O::SEndpgmOrderedPsDone | O::SCodeEnd | O::SSetpcB64 | O::SRfeB64 => {
            (None, None)
        }
        O::SBranch => (None, instruction.branch_target()),
        O::SCbranchScc0
        | O::SCbranchScc1
        | O::SCbranchVccz
        | O::SCbranchVccnz
        | O::SCbranchExecz
        | O::SCbranchExecnz => (next, instruction.branch_target()),
        // The other branches are taken only under a debugger, or are refused by the translator.
        _ => (next, None),
    }
}

impl Graph {
    /// Decodes all that can be reached from the first word of `code`, for a wave of `lanes`.
    pub fn decode(code: &[u32], lanes: u32) -> Result<Self> {
        if code.len() > MAX_WORDS {
            return Err(Error::over_limit(format!("the code has {} words, and the limit is {MAX_WORDS}", code.len())));
        }
        if code.is_empty() {
            return Err(Error::invalid("there is no code"));
        }
        let mut instructions = Vec::with_capacity(code.len() * 3 / 4);
        let mut seen = vec![false; code.len()];
        let mut starts = vec![0];
        let mut waiting = BinaryHeap::from([Reverse(0)]);
        while let Some(Reverse(mut offset)) = waiting.pop() {
            while !std::mem::replace(&mut seen[offset as usize / 4], true) {
                let instruction = decode_at(code, offset, lanes)?;
                instructions.push(instruction);
                let (next, target) = exits(&instruction);
                let inside = |offset: i64| (0..code.len() as i64 * 4).contains(&offset);
                if let Some(target) = target {
                    if !inside(target) {
                        return Err(
                            Error::invalid(format!("branches to byte {target}, outside the code")).of(&instruction)
                        );
                    }
                    waiting.push(Reverse(target as u32));
                    starts.extend([target as u32].into_iter().chain(next));
                }
                let Some(next) = next else { break };
                if !inside(next.into()) {
                    return Err(Error::invalid("the code ends without s_endpgm").of(&instruction));
                }
                offset = next;
            }
        }
        if !instructions.is_sorted_by_key(|instruction| instruction.offset) {
            instructions.sort_by_key(|instruction| instruction.offset);
        }
        if let Some([outer, _]) = instructions.array_windows().find(|[first, second]| first.end() > second.offset) {
            return Err(Error::unsupported("a branch lands inside this instruction").of(outer));
        }
        starts.sort_unstable();
        starts.dedup();
        let blocks = split(&instructions, &starts);
        Ok(Self { instructions, blocks })
    }

    /// The blocks that can follow `block`.
    pub fn successors(&self, block: usize) -> impl Iterator<Item = usize> {
        self.blocks[block].successors.iter().copied()
    }

    /// The instructions of `block`.
    pub fn code(&self, block: usize) -> &[Instruction] {
        &self.instructions[self.blocks[block].instructions.clone()]
    }

    /// The last instruction of `block`.
    pub fn last(&self, block: usize) -> &Instruction {
        &self.instructions[self.blocks[block].instructions.end - 1]
    }
}

fn split(instructions: &[Instruction], starts: &[u32]) -> Vec<Block> {
    let block_at = |offset: u32| starts.partition_point(|&start| start < offset);
    let mut first = 0;
    let block = |index: usize| {
        let limit = starts.get(index + 1).copied().unwrap_or(u32::MAX);
        let end = first + instructions[first..].iter().take_while(|instruction| instruction.offset < limit).count();
        let (next, target) = exits(&instructions[end - 1]);
        let mut successors: SmallVec<_> = next.into_iter().chain(target.map(|at| at as u32)).map(block_at).collect();
        successors.dedup();
        Block { instructions: std::mem::replace(&mut first, end)..end, successors }
    };
    (0..starts.len()).map(block).collect()
}
