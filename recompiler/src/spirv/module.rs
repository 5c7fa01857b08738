//! The sections of a module, and the types, constants and variables that are declared as they are first used.

use foldhash::HashMap;
use smallvec::SmallVec;
use spirv::{AddressingModel, Capability, Decoration, ExecutionMode, ExecutionModel, MemoryModel, Op as S};

use crate::ir::{Decorated, Helper, Interface, Type, TypeKind, Variable};

const VERSION_1_5: u32 = 0x0001_0500;

pub(super) const GLSL_SET: u32 = 1;
pub(super) const MAIN: u32 = 2;

/// Appends one instruction.
pub(super) fn put(section: &mut Vec<u32>, op: S, operands: &[u32]) {
    section.push((operands.len() as u32 + 1) << 16 | op as u32);
    section.extend_from_slice(operands);
}

fn string(text: &str) -> impl Iterator<Item = u32> {
    let word = |index: usize| std::array::from_fn(|byte| text.as_bytes().get(index * 4 + byte).copied().unwrap_or(0));
    (0..=text.len() / 4).map(word).map(u32::from_le_bytes)
}

/// A module in the making.
pub struct Writer {
    /// The declarations. Capabilities are added as types need them.
    pub(super) interface: Interface,
    pub(super) code: Vec<u32>,
    /// The id of each helper that is called, in the order of their first calls.
    pub(super) helpers: Vec<(&'static Helper, u32, u32)>,
    next_id: u32,
    decorations: Vec<u32>,
    globals: Vec<u32>,
    type_ids: Vec<u32>,
    variable_ids: Vec<u32>,
    declared: HashMap<(S, SmallVec<[u32; 4]>), u32>,
}

impl Writer {
    /// An empty module.
    pub fn new(interface: Interface) -> Self {
        Self {
            variable_ids: vec![0; interface.variables.len()],
            interface,
            code: Vec::new(),
            helpers: Vec::new(),
            next_id: MAIN + 1,
            decorations: Vec::new(),
            globals: Vec::new(),
            type_ids: Vec::new(),
            declared: HashMap::default(),
        }
    }

    pub(super) fn new_id(&mut self) -> u32 {
        self.next_id += 1;
        self.next_id - 1
    }

    pub(super) fn decorate(&mut self, op: S, target: &[u32], (decoration, operand): Decorated) {
        let operands: SmallVec<[u32; 4]> = target.iter().copied().chain([decoration as u32]).chain(operand).collect();
        put(&mut self.decorations, op, &operands);
    }

    /// The id of a global instruction, declared once. Its own id goes at `position` among the operands.
    pub(super) fn declare(&mut self, op: S, position: usize, operands: &[u32]) -> u32 {
        let key = (op, SmallVec::from_slice(operands));
        if let Some(&id) = self.declared.get(&key) {
            return id;
        }
        let id = self.declare_anew(op, position, operands);
        self.declared.insert(key, id);
        id
    }

    fn declare_anew(&mut self, op: S, position: usize, operands: &[u32]) -> u32 {
        let id = self.new_id();
        let mut all = SmallVec::<[u32; 10]>::from_slice(operands);
        all.insert(position, id);
        put(&mut self.globals, op, &all);
        id
    }

    pub(super) fn constant(&mut self, ty: Type, bits: u64) -> u32 {
        let words = [self.type_id(ty), bits as u32, (bits >> 32) as u32];
        match ty {
            Type::BOOL => self.declare(if bits == 0 { S::ConstantFalse } else { S::ConstantTrue }, 1, &words[..1]),
            _ => self.declare(S::Constant, 1, &words[..2 + usize::from(ty.is_64_bit())]),
        }
    }

    pub(super) fn variable(&mut self, index: usize, pointer: Type) -> u32 {
        if self.variable_ids[index] == 0 {
            let Variable { class, decorations, .. } = self.interface.variables[index].clone();
            let pointer = self.type_id(pointer);
            let id = self.declare_anew(S::Variable, 1, &[pointer, class as u32]);
            decorations.into_iter().for_each(|decorated| self.decorate(S::Decorate, &[id], decorated));
            self.variable_ids[index] = id;
        }
        self.variable_ids[index]
    }

    pub(super) fn type_id(&mut self, ty: Type) -> u32 {
        if self.type_ids.get(ty.index()).is_none_or(|&id| id == 0) {
            let id = self.declare_type(self.interface.kind(ty).clone());
            self.type_ids.resize(self.type_ids.len().max(ty.index() + 1), 0);
            self.type_ids[ty.index()] = id;
        }
        self.type_ids[ty.index()]
    }

    fn declare_type(&mut self, kind: TypeKind) -> u32 {
        let (op, operands) = match kind {
            TypeKind::Void => (S::TypeVoid, vec![]),
            TypeKind::Bool => (S::TypeBool, vec![]),
            TypeKind::Sampler => (S::TypeSampler, vec![]),
            TypeKind::Int { bits, signed } => {
                self.require_width(bits, [(8, Capability::Int8), (16, Capability::Int16), (64, Capability::Int64)]);
                (S::TypeInt, vec![bits, signed.into()])
            }
            TypeKind::Float { bits } => {
                self.require_width(bits, [(16, Capability::Float16), (64, Capability::Float64)]);
                (S::TypeFloat, vec![bits])
            }
            TypeKind::Vector { element, count } => (S::TypeVector, vec![self.type_id(element), count]),
            TypeKind::Array { element, length: None, .. } => (S::TypeRuntimeArray, vec![self.type_id(element)]),
            TypeKind::Array { element, length: Some(length), .. } => {
                (S::TypeArray, vec![self.type_id(element), self.constant(Type::U32, length.into())])
            }
            TypeKind::Struct { ref members, .. } => {
                (S::TypeStruct, members.iter().map(|member| self.type_id(member.ty)).collect())
            }
            TypeKind::Pointer { class, pointee } => (S::TypePointer, vec![class as u32, self.type_id(pointee)]),
            TypeKind::SampledImage(image) => (S::TypeSampledImage, vec![self.type_id(image)]),
            TypeKind::Image(image) => {
                let flags = [image.depth, image.arrayed, image.multisampled].map(u32::from);
                let head = [self.type_id(image.sampled_type), image.dim as u32];
                (S::TypeImage, [&head[..], &flags, &[1 + u32::from(image.storage), image.format as u32]].concat())
            }
        };
        let id = self.declare_anew(op, 0, &operands);
        match kind {
            TypeKind::Array { stride: stride @ Some(_), .. } => {
                self.decorate(S::Decorate, &[id], (Decoration::ArrayStride, stride));
            }
            TypeKind::Struct { members, block } => {
                if block {
                    self.decorate(S::Decorate, &[id], (Decoration::Block, None));
                }
                for (index, member) in (0..).zip(members) {
                    member.decorations.into_iter().for_each(|it| self.decorate(S::MemberDecorate, &[id, index], it));
                }
            }
            _ => {}
        }
        id
    }

    fn require_width<const N: usize>(&mut self, bits: u32, capabilities: [(u32, Capability); N]) {
        if let Some((_, capability)) = capabilities.into_iter().find(|&(width, _)| width == bits) {
            self.interface.require(capability);
        }
    }

    /// The module's words.
    pub fn finish(self) -> Vec<u32> {
        let interface = &self.interface;
        let mut words = Vec::with_capacity(self.decorations.len() + self.globals.len() + self.code.len() + 128);
        words.extend([spirv::MAGIC_NUMBER, VERSION_1_5, 0, self.next_id, 0]);
        for &capability in [Capability::Shader].iter().chain(&interface.capabilities) {
            put(&mut words, S::Capability, &[capability as u32]);
        }
        for extension in &interface.extensions {
            put(&mut words, S::Extension, &string(extension).collect::<Vec<_>>());
        }
        put(&mut words, S::ExtInstImport, &[GLSL_SET].into_iter().chain(string("GLSL.std.450")).collect::<Vec<_>>());
        let has_addresses = interface.capabilities.contains(&Capability::PhysicalStorageBufferAddresses);
        let addressing =
            if has_addresses { AddressingModel::PhysicalStorageBuffer64 } else { AddressingModel::Logical };
        put(&mut words, S::MemoryModel, &[addressing as u32, MemoryModel::GLSL450 as u32]);
        let variables = self.variable_ids.iter().copied().filter(|&id| id != 0);
        let entry: Vec<u32> =
            [interface.model as u32, MAIN].into_iter().chain(string("main")).chain(variables).collect();
        put(&mut words, S::EntryPoint, &entry);
        if interface.model == ExecutionModel::GLCompute {
            let [x, y, z] = interface.workgroup_size;
            put(&mut words, S::ExecutionMode, &[MAIN, ExecutionMode::LocalSize as u32, x, y, z]);
        }
        for &(mode, operand) in &interface.modes {
            put(&mut words, S::ExecutionMode, &[MAIN, mode as u32].into_iter().chain(operand).collect::<Vec<_>>());
        }
        [self.decorations, self.globals, self.code].iter().for_each(|section| words.extend_from_slice(section));
        words
    }
}
