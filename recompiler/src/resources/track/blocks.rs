//! The order in which tracking visits the code.

use crate::decode::Instruction;
use crate::flow::Graph;

/// A run of instructions, with the places of its successors in the order.
pub(super) struct Block<'a> {
    pub instructions: &'a [Instruction],
    /// The only successor, or the one that follows if the branch is not taken.
    pub next: Option<usize>,
    pub target: Option<usize>,
}

impl Block<'_> {
    pub fn successors(&self) -> impl Iterator<Item = usize> {
        self.target.into_iter().chain(self.next)
    }
}

pub(super) fn in_reverse_postorder(graph: &Graph) -> Vec<Block<'_>> {
    let mut seen = vec![false; graph.blocks.len()];
    let (mut postorder, mut stack) = (Vec::new(), vec![0]);
    while let Some(&block) = stack.last() {
        seen[block] = true;
        // Taking the branch first keeps the order close to that of the code.
        match graph.successors(block).filter(|&next| !seen[next]).last() {
            Some(next) => stack.push(next),
            None => postorder.extend(stack.pop()),
        }
    }
    let mut place = vec![0; graph.blocks.len()];
    postorder.iter().rev().enumerate().for_each(|(index, &block)| place[block] = index);
    let block = |&block: &usize| {
        let mut successors = graph.successors(block).map(|next| place[next]);
        Block { instructions: graph.code(block), next: successors.next(), target: successors.next() }
    };
    postorder.iter().rev().map(block).collect()
}
