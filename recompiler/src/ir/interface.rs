//! What a module declares outside its code. Types and variables that no live node uses are not emitted.

use foldhash::HashMap;
use spirv::{BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, StorageClass};

use super::types::COMMON;
use super::{Member, Type, TypeKind};

/// A decoration and its operand, if it has one.
pub type Decorated = (Decoration, Option<u32>);

/// A global variable. A `Private` one has a copy for each lane, however the wave is run.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Variable {
    /// Where it lives.
    pub class: StorageClass,
    /// What it holds.
    pub pointee: Type,
    /// Such as its binding.
    pub decorations: Vec<Decorated>,
}

impl Variable {
    /// The built-in that it is, if any.
    pub fn built_in(&self) -> Option<BuiltIn> {
        let (_, operand) = self.decorations.iter().find(|(decoration, _)| *decoration == Decoration::BuiltIn)?;
        BuiltIn::from_u32((*operand)?)
    }
}

/// The declarations of a module.
#[derive(Clone, Debug)]
pub struct Interface {
    /// The stage.
    pub model: ExecutionModel,
    /// Lanes in a guest wave: 32 or 64.
    pub wave_size: u32,
    /// The guest's workgroup size. The emitter declares `LocalSize`, which differs when a wave is run as a whole.
    pub workgroup_size: [u32; 3],
    /// Execution modes other than `LocalSize`.
    pub modes: Vec<(ExecutionMode, Option<u32>)>,
    /// Capabilities beyond `Shader` and those that 16- and 64-bit types and lane operations imply.
    pub capabilities: Vec<Capability>,
    /// SPIR-V extensions.
    pub extensions: Vec<&'static str>,
    /// Indexed by [`Op::Variable`](super::Op::Variable).
    pub variables: Vec<Variable>,
    types: Vec<TypeKind>,
    type_for_kind: HashMap<TypeKind, Type>,
}

impl Default for Interface {
    fn default() -> Self {
        let member = Member { ty: Type::U32, decorations: Vec::new() };
        let pair = TypeKind::Struct { members: vec![member; 2], block: false };
        let types: Vec<_> = COMMON.iter().map(|(_, kind)| kind.clone()).chain([pair]).collect();
        Self {
            model: ExecutionModel::GLCompute,
            wave_size: 64,
            workgroup_size: [1; 3],
            modes: Vec::new(),
            capabilities: Vec::new(),
            extensions: Vec::new(),
            variables: Vec::new(),
            type_for_kind: types.iter().cloned().zip((0..).map(Type)).collect(),
            types,
        }
    }
}

impl Interface {
    /// The one handle for `kind`.
    pub fn intern(&mut self, kind: TypeKind) -> Type {
        *self.type_for_kind.entry(kind).or_insert_with_key(|kind| {
            self.types.push(kind.clone());
            Type(self.types.len() as u32 - 1)
        })
    }

    /// What `ty` is.
    pub fn kind(&self, ty: Type) -> &TypeKind {
        &self.types[ty.index()]
    }

    /// A pointer type.
    pub fn pointer(&mut self, class: StorageClass, pointee: Type) -> Type {
        self.intern(TypeKind::Pointer { class, pointee })
    }

    /// A vector type, or `element` itself for a count of one.
    pub fn vector(&mut self, element: Type, count: u32) -> Type {
        if count == 1 { element } else { self.intern(TypeKind::Vector { element, count }) }
    }

    /// Declares a capability, once.
    pub fn require(&mut self, capability: Capability) {
        push_new(&mut self.capabilities, capability);
    }

    /// Declares an extension, once.
    pub fn extension(&mut self, name: &'static str) {
        push_new(&mut self.extensions, name);
    }

    /// Declares an execution mode, once.
    pub fn mode(&mut self, mode: ExecutionMode, operand: Option<u32>) {
        push_new(&mut self.modes, (mode, operand));
    }

    /// Threads in the guest's workgroup.
    pub fn threads(&self) -> u32 {
        self.workgroup_size.iter().product()
    }
}

fn push_new<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}
