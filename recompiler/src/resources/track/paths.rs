//! The conditions, known before the dispatch runs, under which a block is reached.

use super::facts::{Fact, Facts};
use crate::resources::plan::{Node, NodeId};

/// Conditions nested deeper are ignored, which keeps [`Paths::meet`] quick.
const MAX_DEPTH: u32 = 32;

/// A list of conditions that all hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Path(usize);

impl Path {
    pub const ROOT: Self = Self(0);
}

#[derive(Clone, Copy)]
struct Step {
    parent: Path,
    depth: u32,
    /// The last condition: this word is not 0, or is.
    condition: (NodeId, bool),
    /// Is 0 unless all conditions hold.
    holds: NodeId,
}

pub(super) struct Paths(Vec<Step>);

impl Paths {
    pub fn new() -> Self {
        Self(vec![Step { parent: Path::ROOT, depth: 0, condition: (Facts::ONE, true), holds: Facts::ONE }])
    }

    pub fn depth(&self, path: Path) -> u32 {
        self.0[path.0].depth
    }

    pub fn holds(&self, path: Path) -> NodeId {
        self.0[path.0].holds
    }

    /// The paths on which `condition` is 0, and is not.
    pub fn fork(&mut self, facts: &mut Facts, parent: Path, condition: Fact) -> [Path; 2] {
        let (depth, before) = (self.depth(parent) + 1, self.holds(parent));
        [false, true].map(|set| {
            let (word, holds) = match condition {
                _ if depth > MAX_DEPTH => return parent,
                Fact::Word(word) | Fact::ZeroWith(word) if set => (word, word),
                Fact::Word(word) => (word, facts.node(Node::Select([word, Facts::ZERO, Facts::ONE]))),
                _ => return parent,
            };
            self.0.push(Step { parent, depth, condition: (word, set), holds: facts.both(before, holds) });
            Path(self.0.len() - 1)
        })
    }

    /// What holds on both paths; and a condition that holds on `a` and fails on `b`, if they part on one.
    pub fn meet(&self, mut a: Path, mut b: Path) -> (Path, Option<(NodeId, bool)>) {
        let (mut on_a, mut on_b) = (None, None);
        while a != b {
            let (deeper, condition) =
                if self.depth(a) >= self.depth(b) { (&mut a, &mut on_a) } else { (&mut b, &mut on_b) };
            let step = self.0[deeper.0];
            (*deeper, *condition) = (step.parent, Some(step.condition));
        }
        (a, on_a.filter(|&(word, set)| on_b == Some((word, !set))))
    }
}
