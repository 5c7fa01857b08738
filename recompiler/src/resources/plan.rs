//! The recipe for finding a shader's descriptors.

use serde::{Deserialize, Serialize};

use super::ImageType;

/// A word that is known before the dispatch runs, by its place in the plan. A node only refers to earlier ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct NodeId(pub u32);

/// An operation on two words. Comparisons give 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Operation {
    Add,
    Subtract,
    Multiply,
    MultiplyHigh,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
    Equal,
    Less,
    LessSigned,
}

impl Operation {
    pub fn apply(self, a: u32, b: u32) -> u32 {
        match self {
            Self::Add => a.wrapping_add(b),
            Self::Subtract => a.wrapping_sub(b),
            Self::Multiply => a.wrapping_mul(b),
            Self::MultiplyHigh => ((u64::from(a) * u64::from(b)) >> 32) as u32,
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
            Self::ShiftLeft => a.wrapping_shl(b),
            Self::ShiftRight => a.wrapping_shr(b),
            Self::ShiftRightSigned => a.cast_signed().wrapping_shr(b).cast_unsigned(),
            Self::Equal => (a == b).into(),
            Self::Less => (a < b).into(),
            Self::LessSigned => (a.cast_signed() < b.cast_signed()).into(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Node {
    Constant(u32),
    UserData(u8),
    /// The low (0) or high (1) half of the code's address.
    ShaderAddress(u8),
    /// The word at an address (two nodes) plus an unsigned offset (the third) plus a signed constant.
    Load([NodeId; 3], i32),
    /// The word in a buffer (its descriptor's first three words) at an offset (the fourth node), or 0 past its end.
    BufferLoad([NodeId; 4]),
    Apply(Operation, [NodeId; 2]),
    /// The second node if the first is not 0, else the third. The other one is not evaluated.
    Select([NodeId; 3]),
}

impl Node {
    pub fn inputs(&self) -> &[NodeId] {
        match self {
            Self::Constant(_) | Self::UserData(_) | Self::ShaderAddress(_) => &[],
            Self::Load(inputs, _) | Self::Select(inputs) => inputs,
            Self::BufferLoad(inputs) => inputs,
            Self::Apply(_, inputs) => inputs,
        }
    }

    fn inputs_mut(&mut self) -> &mut [NodeId] {
        match self {
            Self::Constant(_) | Self::UserData(_) | Self::ShaderAddress(_) => &mut [],
            Self::Load(inputs, _) | Self::Select(inputs) => inputs,
            Self::BufferLoad(inputs) => inputs,
            Self::Apply(_, inputs) => inputs,
        }
    }
}

/// Where and when a resource is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Site {
    /// The byte offset of the first instruction that uses it.
    pub offset: u32,
    /// Is 0 if no lane can reach any instruction that uses it.
    pub reached: NodeId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct BufferUse {
    pub site: Site,
    pub words: [NodeId; 4],
    pub written: bool,
    /// Whether pointers or other waves may write it meanwhile.
    pub watched: bool,
    /// Whether an instruction takes the format from the descriptor.
    pub formatted: bool,
    /// Whether scalar loads read it. They count its size in their own way, so they have a resource of their own.
    pub scalar: bool,
    /// How far past the start of a record an access may end, as far as the instructions' constants tell.
    pub reach: u32,
}

/// Where the descriptor of an image or a sampler comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Source {
    /// Its words, padded with zeros.
    Words([NodeId; 8]),
    Table(Table),
}

/// Descriptors at `first + index * stride` bytes from a base, for an index that is only known while running.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Table {
    /// A pointer, or the first two words of a buffer descriptor.
    pub base: [NodeId; 2],
    /// That descriptor's third word.
    pub records: Option<NodeId>,
    pub first: NodeId,
    pub stride: u32,
    /// The highest index, if the code limits it.
    pub last: Option<NodeId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum ImageAccess {
    /// Only its size is asked for.
    Query,
    Sampled,
    /// Sampled with a comparison.
    Compared,
    Storage,
    Atomic32,
    Atomic64,
}

impl ImageAccess {
    pub const fn is_storage(self) -> bool {
        matches!(self, Self::Storage | Self::Atomic32 | Self::Atomic64)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct ImageUse {
    pub site: Site,
    pub source: Source,
    /// The shape that the instructions take it to have.
    pub view_type: ImageType,
    pub access: ImageAccess,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct SamplerUse {
    pub site: Site,
    pub source: Source,
    pub compares: bool,
}

/// The recipe for finding a shader's descriptors from its user data and guest memory.
///
/// It depends on the shader alone: not on its address, its resources or the device.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ResourcePlan {
    pub(crate) user_sgprs: u8,
    pub(crate) nodes: Vec<Node>,
    pub(crate) buffers: Vec<BufferUse>,
    pub(crate) images: Vec<ImageUse>,
    pub(crate) samplers: Vec<SamplerUse>,
}

impl ResourcePlan {
    fn for_each_root(&mut self, mut visit: impl FnMut(&mut NodeId)) {
        for BufferUse { site, words, .. } in &mut self.buffers {
            words.iter_mut().chain([&mut site.reached]).for_each(&mut visit);
        }
        let samplers = self.samplers.iter_mut().map(|used| (&mut used.site, &mut used.source));
        for (site, source) in samplers.chain(self.images.iter_mut().map(|used| (&mut used.site, &mut used.source))) {
            visit(&mut site.reached);
            match source {
                Source::Words(words) => words.iter_mut().for_each(&mut visit),
                Source::Table(Table { base, records, first, last, .. }) => {
                    base.iter_mut().chain(records).chain([first]).chain(last).for_each(&mut visit);
                }
            }
        }
    }

    /// Drops the nodes that no resource needs.
    pub(crate) fn prune(&mut self) {
        let nodes = std::mem::take(&mut self.nodes);
        let mut needed = vec![false; nodes.len()];
        self.for_each_root(|root| needed[root.0 as usize] = true);
        for (index, node) in nodes.iter().enumerate().rev() {
            if needed[index] {
                node.inputs().iter().for_each(|input| needed[input.0 as usize] = true);
            }
        }
        let mut moved = vec![NodeId(0); nodes.len()];
        for (index, mut node) in nodes.into_iter().enumerate().filter(|&(index, _)| needed[index]) {
            node.inputs_mut().iter_mut().for_each(|input| *input = moved[input.0 as usize]);
            moved[index] = NodeId(self.nodes.len() as u32);
            self.nodes.push(node);
        }
        self.for_each_root(|root| *root = moved[root.0 as usize]);
    }
}
