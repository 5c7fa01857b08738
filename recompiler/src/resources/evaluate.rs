//! Following a plan through guest memory.

use super::plan::{Node, NodeId, Site};
use super::{Format, ImageType, ResourcePlan, Resources, canonical_address, field};
use crate::request::Target;

/// The guest's memory, as the host sees it just before a dispatch.
pub trait GuestMemory {
    /// The word at `address`, or `None` if nothing is mapped there. Addresses are [canonical](canonical_address).
    fn read_word(&self, address: u64) -> Option<u32>;

    /// How many bytes from `address` belong to the same allocation. It bounds buffers whose descriptors claim more, and
    /// image tables whose length the code does not tell.
    fn bytes_from(&self, address: u64) -> u64;
}

/// What one dispatch or draw gives a shader.
#[derive(Clone, Copy, Debug, Default)]
pub struct Dispatch<'a> {
    /// The user data registers, from `s0`.
    pub user_data: &'a [u32],
    /// The guest address of the code's first word. Its constant tables are read from guest memory.
    pub shader_address: u64,
    /// What is added, with wrapping, to a guest address to give its `VkDeviceAddress`. Pointers need guest memory to be
    /// one range of device addresses, such as a sparse buffer.
    pub displacement: u64,
}

/// What is wrong with a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages say it all")]
pub enum Problem {
    #[error("it depends on guest address {0:#x}, where nothing is mapped")]
    Unmapped(u64),
    #[error("it is a buffer that interleaves records or adds the lane's number, which only scratch memory may")]
    InterleavedBuffer,
    #[error("it has {0}, which is not supported for this use")]
    Format(Format),
    #[error("it is a {found:?} image, which cannot be viewed as {wanted:?}")]
    ImageType { found: ImageType, wanted: ImageType },
    #[error("it is an MSAA image, which image_get_resinfo does not support")]
    MultisampledQuery,
    #[error("it has the packed {0}, on which atomics are not possible")]
    AtomicOnPackedFormat(Format),
    #[error("it has {format}, whose view for a {bits}-bit atomic lacks STORAGE_IMAGE_ATOMIC on this device")]
    AtomicFormat { format: Format, bits: u32 },
    #[error("it is an image table whose entry {0} needs other code than the entries before it")]
    MixedTable(u32),
    #[error("it is a sampler table whose entry {0} differs from the entries before it")]
    MixedSamplers(u32),
    #[error("it is a table of {length} entries, over the limit of {limit}")]
    TableTooLong { length: u64, limit: u32 },
    #[error("its plan is damaged")]
    DamagedPlan,
}

/// Why a dispatch's resources cannot be bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PlanError {
    /// The dispatch has too little user data.
    #[error("the shader takes {wanted} words of user data, and the dispatch has {found}")]
    UserData {
        /// What the entry state says.
        wanted: usize,
        /// What was given.
        found: usize,
    },
    /// One resource is at fault.
    #[error("the resource of the instruction at offset {offset:#x} cannot be bound: {problem}")]
    Resource {
        /// The byte offset of the first instruction that uses it.
        offset: u32,
        /// What is wrong.
        problem: Problem,
    },
}

impl ResourcePlan {
    /// Finds the resources of one dispatch. Descriptors that no lane can reach are not read.
    pub fn evaluate(
        &self,
        dispatch: &Dispatch<'_>,
        memory: &dyn GuestMemory,
        target: &Target,
    ) -> Result<Resources, PlanError> {
        let mut found = Resources {
            shader_address: program_counter(dispatch),
            displacement: dispatch.displacement,
            ..Resources::default()
        };
        let wanted = usize::from(self.user_sgprs).min(found.user_data.len());
        let user_data =
            dispatch.user_data.get(..wanted).ok_or(PlanError::UserData { wanted, found: dispatch.user_data.len() })?;
        found.user_data[..wanted].copy_from_slice(user_data);
        let mut evaluator = Evaluator {
            nodes: &self.nodes,
            values: vec![None; self.nodes.len()],
            stack: Vec::new(),
            dispatch,
            memory,
            target,
        };
        evaluator.find_buffers(&self.buffers, &mut found)?;
        evaluator.find_images(&self.images, &mut found)?;
        evaluator.find_samplers(&self.samplers, &mut found)?;
        Ok(found)
    }
}

pub(super) struct Evaluator<'a> {
    nodes: &'a [Node],
    values: Vec<Option<u32>>,
    stack: Vec<NodeId>,
    dispatch: &'a Dispatch<'a>,
    pub memory: &'a dyn GuestMemory,
    pub target: &'a Target,
}

/// `s_getpc_b64` gives 48 bits, and compilers count on that when they put them in a descriptor.
fn program_counter(dispatch: &Dispatch<'_>) -> u64 {
    dispatch.shader_address << 16 >> 16
}

pub(super) fn pointer(low: u32, high: u32) -> u64 {
    canonical_address(u64::from(high) << 32 | u64::from(low))
}

/// The bytes that scalar loads can read, from a buffer descriptor's second and third words.
pub(super) fn scalar_bytes(second: u32, records: u32) -> u64 {
    u64::from(field(second, 16, 14).max(1)) * u64::from(records)
}

impl Evaluator<'_> {
    /// Runs `find` unless no lane can reach `site`.
    pub fn at<T>(
        &mut self,
        site: Site,
        find: impl FnOnce(&mut Self) -> Result<Option<T>, Problem>,
    ) -> Result<Option<T>, PlanError> {
        // A condition that cannot be read rules nothing out.
        if self.value(site.reached) == Ok(0) {
            return Ok(None);
        }
        find(self).map_err(|problem| PlanError::Resource { offset: site.offset, problem })
    }

    pub fn words<const N: usize>(&mut self, nodes: [NodeId; N]) -> Result<[u32; N], Problem> {
        let mut words = [0; N];
        for (word, node) in words.iter_mut().zip(nodes) {
            *word = self.value(node)?;
        }
        Ok(words)
    }

    pub fn read(&self, address: u64) -> Result<u32, Problem> {
        let address = canonical_address(address & !3);
        self.memory.read_word(address).ok_or(Problem::Unmapped(address))
    }

    /// Evaluates only what `root` needs, and without recursion, as a chain of nodes can be as long as the shader.
    pub fn value(&mut self, root: NodeId) -> Result<u32, Problem> {
        if let Some(value) = self.known(root) {
            return Ok(value);
        }
        self.stack.clear();
        self.stack.push(root);
        while let Some(&id) = self.stack.last() {
            let node = self.nodes.get(id.0 as usize).ok_or(Problem::DamagedPlan)?;
            let needed = match *node {
                Node::Select(ref inputs @ [condition, ..]) => match self.known(condition) {
                    None => &inputs[..1],
                    Some(0) => &inputs[2..],
                    Some(_) => &inputs[1..2],
                },
                _ => node.inputs(),
            };
            match needed.iter().find(|&&input| self.known(input).is_none()) {
                Some(&input) if input < id => self.stack.push(input),
                Some(_) => return Err(Problem::DamagedPlan),
                None => {
                    self.values[id.0 as usize] = Some(self.compute(node)?);
                    self.stack.pop();
                }
            }
        }
        self.known(root).ok_or(Problem::DamagedPlan)
    }

    fn known(&self, id: NodeId) -> Option<u32> {
        *self.values.get(id.0 as usize)?
    }

    fn compute(&self, node: &Node) -> Result<u32, Problem> {
        let input = |index: usize| self.known(node.inputs()[index]).unwrap_or(0);
        Ok(match *node {
            Node::Constant(value) => value,
            Node::UserData(register) => {
                *self.dispatch.user_data.get(usize::from(register)).ok_or(Problem::DamagedPlan)?
            }
            Node::ShaderAddress(half) => (program_counter(self.dispatch) >> (32 * u32::from(half != 0))) as u32,
            Node::Load(_, constant) => self
                .read(pointer(input(0), input(1)).wrapping_add(input(2).into()).wrapping_add_signed(constant.into()))?,
            Node::BufferLoad(_) if u64::from(input(3) & !3) + 4 > scalar_bytes(input(1), input(2)) => 0,
            Node::BufferLoad(_) => self.read((pointer(input(0), input(1)) & !3).wrapping_add(input(3).into()))?,
            Node::Apply(operation, _) => operation.apply(input(0), input(1)),
            Node::Select(_) => input(if input(0) == 0 { 2 } else { 1 }),
        })
    }
}
