//! The order in which tracking visits the code.

use crate::decode::{Flags, Instruction, Opcode};

/// A run of instructions, with the places of its successors in the order.
pub(super) struct Block<'a> {
    pub instructions: &'a [&'a Instruction],
    pub target: Option<usize>,
    pub next: Option<usize>,
}

impl Block<'_> {
    pub fn successors(&self) -> impl Iterator<Item = usize> {
        self.target.into_iter().chain(self.next)
    }
}

fn falls_through(opcode: Opcode) -> bool {
    !matches!(opcode, Opcode::SBranch | Opcode::SEndpgm | Opcode::SEndpgmSaved | Opcode::SEndpgmOrderedPsDone)
}

/// The blocks that the first instruction leads to. `sorted` is in the order of offsets.
pub(super) fn in_reverse_postorder<'a>(sorted: &'a [&'a Instruction]) -> Vec<Block<'a>> {
    let mut targets: Vec<i64> = sorted.iter().filter_map(|instruction| instruction.branch_target()).collect();
    targets.sort_unstable();
    let runs: Vec<_> = sorted
        .chunk_by(|a, b| {
            !a.opcode.has(Flags::BRANCH)
                && falls_through(a.opcode)
                && a.end() == b.offset
                && targets.binary_search(&b.offset.into()).is_err()
        })
        .collect();
    let run_at = |offset: i64| runs.binary_search_by_key(&offset, |run| run[0].offset.into()).ok();
    let successors = |run: usize| {
        let last = runs[run][runs[run].len() - 1];
        [last.branch_target().and_then(run_at), run_at(last.end().into()).filter(|_| falls_through(last.opcode))]
    };

    let mut seen = vec![false; runs.len()];
    let mut postorder = Vec::new();
    let mut stack = Vec::from_iter(run_at(0));
    while let Some(&run) = stack.last() {
        seen[run] = true;
        match successors(run).into_iter().flatten().find(|&next| !seen[next]) {
            Some(next) => stack.push(next),
            None => postorder.extend(stack.pop()),
        }
    }
    let mut place = vec![0; runs.len()];
    postorder.iter().rev().enumerate().for_each(|(index, &run)| place[run] = index);
    let block = |&run: &usize| {
        let [target, next] = successors(run).map(|next| next.map(|next| place[next]));
        Block { instructions: runs[run], target, next }
    };
    postorder.iter().rev().map(block).collect()
}
