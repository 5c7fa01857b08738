//! Catches a request that forgets `first_shared_vgpr`, which would otherwise give wrong shuffles without a word.

use crate::decode::{Extra, Instruction, Opcode, Operand, Type};
use crate::request::{EntryState, WaveSize};
use crate::{Error, Result};

/// How many instructions after its first the idiom may end.
const REACH: usize = 8;
const UPPER_ROWS: u8 = 0xc;

/// Refuses code that plainly passes values between the halves of a wave, unless `entry` has registers for that.
pub(super) fn check(entry: &EntryState, instructions: &[Instruction]) -> Result<()> {
    if entry.wave != WaveSize::Wave64 || entry.first_shared_vgpr.is_some() {
        return Ok(());
    }
    match (0..instructions.len()).find_map(|start| crossing(&instructions[start..])) {
        Some(permute) => Err(Error::invalid(
            "it shuffles through a register that the wave's halves share, and its entry state has no `first_shared_vgpr`",
        )
        .of(permute)),
        None => Ok(()),
    }
}

/// The `ds_bpermute` by which the lower half alone reads a register that the upper half alone has just written.
fn crossing(instructions: &[Instruction]) -> Option<&Instruction> {
    let (write, rest) = instructions.split_first()?;
    if write.opcode != Opcode::VMovB32 || !matches!(write.extra, Extra::Dpp(dpp) if dpp.row_mask == UPPER_ROWS) {
        return None;
    }
    let enables_lower_half = |it: &Instruction| {
        let field = [0, 1].map(|index| it.src[index].constant(Type::B32));
        it.opcode == Opcode::SBfmB64 && it.dst == Operand::ExecLo && field == [Some(32), Some(0)]
    };
    let later = rest.iter().take(REACH).skip_while(|it| !enables_lower_half(it)).skip(1);
    later
        .take_while(|it| it.dst != Operand::ExecLo)
        .find(|it| it.opcode == Opcode::DsBpermuteB32 && it.src[1] == write.dst)
}
