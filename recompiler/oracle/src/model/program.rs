//! Gives each value of a module its registers, and each variable its memory.

use std::ops::Range;

use spirv::{BuiltIn, Op, StorageClass};

use super::memory::{PRIVATE, Pointer, SHARED};
use super::{Result, Stop, lacks};
use crate::reflect::{Id, MatrixLayout, Module};
use crate::scene::Scene;

/// More than any device gives a workgroup's invocations between them.
const MAX_GROUP_BYTES: usize = 1 << 30;

pub struct Program<'a> {
    pub module: &'a Module,
    /// Each id's scalars among a lane's registers.
    pub places: Vec<Range<usize>>,
    /// The index in the code of each label and function.
    pub starts: Vec<usize>,
    /// The registers as a lane starts: constants and the pointers to variables.
    pub registers: Vec<u64>,
    pub built_ins: Vec<(Id, BuiltIn)>,
    pub private_bytes: usize,
    pub shared_bytes: usize,
}

impl<'a> Program<'a> {
    pub fn new(module: &'a Module, scene: &Scene) -> Result<Self> {
        let (mut places, mut end) = (Vec::new(), 0);
        for id in 0..module.bound() as Id {
            places.push(end..end + module.scalar_count(module.type_of(id)));
            end = places[id as usize].end;
        }
        let (starts, registers) = (vec![0; module.bound()], vec![0; end]);
        let mut program =
            Self { module, places, starts, registers, built_ins: Vec::new(), private_bytes: 0, shared_bytes: 0 };
        for (&id, value) in &module.constants {
            program.registers[program.places[id as usize].clone()].copy_from_slice(value);
        }
        for (index, it) in module.code.iter().enumerate().filter(|(_, it)| matches!(it.op, Op::Label | Op::Function)) {
            program.starts[it.id as usize] = index;
        }
        for variable in module.variables.iter().chain(&module.code).filter(|it| it.op == Op::Variable) {
            let pointer = program.allocate(variable.id, variable.args[0], scene)?;
            program.registers[program.places[variable.id as usize].start] = pointer.bits();
            program.built_ins.extend(module.built_in(variable.id).map(|built_in| (variable.id, built_in)));
        }
        let invocations = module.workgroup_size.iter().product::<u32>() as usize;
        if (8 * end + program.private_bytes) * invocations + program.shared_bytes > MAX_GROUP_BYTES {
            return Err(Stop::Misbehaves("needs over a gigabyte for one workgroup".to_owned()));
        }
        Ok(program)
    }

    fn allocate(&mut self, variable: Id, class: u32, scene: &Scene) -> Result<Pointer> {
        let (space, used) = match StorageClass::from_u32(class) {
            Some(StorageClass::Workgroup) if self.module.decoration(variable, spirv::Decoration::Aliased).is_some() => {
                return lacks("aliased shared blocks");
            }
            Some(StorageClass::Workgroup) => (SHARED, &mut self.shared_bytes),
            Some(StorageClass::Function | StorageClass::Private | StorageClass::Input) => {
                (PRIVATE, &mut self.private_bytes)
            }
            Some(StorageClass::PushConstant) => return Ok(Pointer::to(0, 0)),
            _ => {
                let Ok(Some(resource)) = self.module.resource(variable) else { return lacks(class) };
                let bound =
                    |slot: crate::gpu::Slot| (slot.set, slot.binding) == (resource.slot.set, resource.slot.binding);
                let item = scene.items.iter().position(|item| item.slot.is_some_and(bound));
                return item.map_or_else(|| lacks(&resource.name), |item| Ok(Pointer::to(item, 0)));
            }
        };
        let pointer = Pointer::to(space, *used);
        *used += self.module.size(self.module.pointee(variable), MatrixLayout::default());
        Ok(pointer)
    }

    /// A value among a lane's registers.
    pub fn value<'r>(&self, registers: &'r [u64], id: Id) -> &'r [u64] {
        &registers[self.places[id as usize].clone()]
    }
}
