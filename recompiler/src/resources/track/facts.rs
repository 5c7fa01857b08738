//! What can be known of a register before the dispatch runs.

use foldhash::HashMap;

use crate::resources::plan::{Node, NodeId, Operation};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fact {
    Unknown,
    /// It holds this word.
    Word(NodeId),
    /// It is 0 if this word is, as a mask that no lane can be in.
    ZeroWith(NodeId),
    /// It follows from an index that is only known while running; see [`Facts::scaled`].
    Scaled(u32),
    /// It is this word of what this load took from a table.
    Entry {
        load: u16,
        word: u8,
    },
}

impl Fact {
    pub const fn word(self) -> Option<NodeId> {
        match self {
            Self::Word(node) => Some(node),
            _ => None,
        }
    }

    /// A word that is only 0 if the register is.
    pub const fn possible(self) -> NodeId {
        match self {
            Self::Word(node) | Self::ZeroWith(node) => node,
            _ => Facts::ONE,
        }
    }

    pub fn zero_with(node: NodeId) -> Self {
        if node == Facts::ONE { Self::Unknown } else { Self::ZeroWith(node) }
    }
}

/// `first + index * stride`, where the index is at most `last`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Scaled {
    pub first: u32,
    pub stride: u32,
    pub last: Option<NodeId>,
}

impl Scaled {
    const ANY: Self = Self { first: 0, stride: 1, last: None };
}

/// The nodes made so far, each only once, so that equal facts compare equal.
pub(super) struct Facts {
    pub nodes: Vec<Node>,
    ids: HashMap<Node, NodeId>,
    scaled: Vec<Scaled>,
    scaled_ids: HashMap<Scaled, u32>,
}

impl Facts {
    pub const ZERO: NodeId = NodeId(0);
    pub const ONE: NodeId = NodeId(1);

    pub fn new() -> Self {
        let mut facts =
            Self { nodes: Vec::new(), ids: HashMap::default(), scaled: Vec::new(), scaled_ids: HashMap::default() };
        facts.constant(0);
        facts.constant(1);
        facts
    }

    pub fn node(&mut self, node: Node) -> NodeId {
        *self.ids.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            NodeId(self.nodes.len() as u32 - 1)
        })
    }

    pub fn constant(&mut self, value: u32) -> Fact {
        Fact::Word(self.node(Node::Constant(value)))
    }

    pub fn value(&self, fact: Fact) -> Option<u32> {
        match self.nodes[fact.word()?.0 as usize] {
            Node::Constant(value) => Some(value),
            _ => None,
        }
    }

    /// What is known of `fact` as an offset into a table.
    pub fn scaled(&self, fact: Fact) -> Scaled {
        match fact {
            Fact::Scaled(id) => self.scaled[id as usize],
            _ => Scaled::ANY,
        }
    }

    fn index(&mut self, scaled: Scaled) -> Fact {
        Fact::Scaled(*self.scaled_ids.entry(scaled).or_insert_with(|| {
            self.scaled.push(scaled);
            self.scaled.len() as u32 - 1
        }))
    }

    /// A value of which only the upper bound is known.
    pub fn at_most(&mut self, last: NodeId) -> Fact {
        self.index(Scaled { last: Some(last), ..Scaled::ANY })
    }

    pub fn apply(&mut self, operation: Operation, a: Fact, b: Fact) -> Fact {
        use Operation::{Add, And, Multiply, Or, ShiftLeft, Xor};
        let commutes = matches!(operation, Add | Multiply | And | Or | Xor);
        let (a, b) = if commutes && self.value(a).is_some() { (b, a) } else { (a, b) };
        match (operation, a, b, self.value(a), self.value(b)) {
            (.., Some(a), Some(b)) => self.constant(operation.apply(a, b)),
            (Add | Or | Xor | ShiftLeft, .., Some(0)) | (And, .., Some(u32::MAX)) => a,
            (And | Multiply | Operation::Less, .., Some(0)) => b,
            (_, Fact::Word(a), Fact::Word(b), ..) => Fact::Word(self.node(Node::Apply(operation, [a, b]))),
            (ShiftLeft, .., Some(bits)) => self.multiply_index(a, 1u32.wrapping_shl(bits)),
            (Multiply, .., Some(factor)) => self.multiply_index(a, factor),
            (Add, Fact::Scaled(_), .., Some(more)) => {
                let scaled = self.scaled(a);
                self.index(Scaled { first: scaled.first.wrapping_add(more), ..scaled })
            }
            (And, Fact::Unknown | Fact::Scaled(_), Fact::Word(mask), _, Some(_)) => self.at_most(mask),
            (And, ..) => Fact::zero_with(self.both(a.possible(), b.possible())),
            (Or | Xor, ..) => Fact::zero_with(self.either(a.possible(), b.possible())),
            _ => Fact::Unknown,
        }
    }

    /// `apply` with a constant.
    pub fn with(&mut self, operation: Operation, a: Fact, b: u32) -> Fact {
        let b = self.constant(b);
        self.apply(operation, a, b)
    }

    fn multiply_index(&mut self, index: Fact, factor: u32) -> Fact {
        let Scaled { first, stride, last } = self.scaled(index);
        self.index(Scaled { first: first.wrapping_mul(factor), stride: stride.wrapping_mul(factor), last })
    }

    pub fn select(&mut self, condition: Fact, set: Fact, clear: Fact) -> Fact {
        match (self.value(condition), condition, set, clear) {
            (Some(0), ..) => clear,
            (Some(_), ..) => set,
            _ if set == clear => set,
            (_, Fact::Word(condition), Fact::Word(set), Fact::Word(clear)) => {
                Fact::Word(self.node(Node::Select([condition, set, clear])))
            }
            _ => Fact::Unknown,
        }
    }

    /// A word that is 0 if either is. `b` is not evaluated if `a` is 0, as it may then read garbage.
    pub fn both(&mut self, a: NodeId, b: NodeId) -> NodeId {
        match (a, b) {
            (Self::ONE, only) | (only, Self::ONE) => only,
            _ if a == b => a,
            _ => self.node(Node::Select([a, b, Self::ZERO])),
        }
    }

    /// A word that is 0 if both are.
    pub fn either(&mut self, a: NodeId, b: NodeId) -> NodeId {
        match (a, b) {
            (Self::ONE, _) | (_, Self::ONE) => Self::ONE,
            _ if a == b => a,
            _ => self.node(Node::Select([a, Self::ONE, b])),
        }
    }
}
