//! Splits a module into instructions, and gathers what it declares.

use std::collections::HashMap;

use anyhow::{Context as _, Result, bail, ensure};
use spirv::{BuiltIn, Decoration, Dim, ExecutionMode, ImageFormat, Op, StorageClass};

use super::types::{ImageType, Kind, MatrixLayout, Member, Scalar, Type};

pub type Id = u32;

/// An instruction. `ty` and `id` are 0 where it has none.
#[derive(Clone, Debug)]
pub struct Instruction {
    pub op: Op,
    pub ty: Id,
    pub id: Id,
    pub args: Vec<u32>,
}

/// A valid module with one entry point. Specialization constants have their default values.
#[derive(Default)]
pub struct Module {
    pub words: Vec<u32>,
    /// The functions, one after another.
    pub code: Vec<Instruction>,
    /// The global variables.
    pub variables: Vec<Instruction>,
    pub constants: HashMap<Id, Vec<u64>>,
    pub entry: Id,
    pub workgroup_size: [u32; 3],
    pub early_tests: bool,
    /// The id of the GLSL.std.450 instruction set.
    pub glsl: Id,
    pub(super) model: u32,
    types: Vec<Type>,
    value_types: Vec<Id>,
    names: HashMap<Id, String>,
    decorations: HashMap<(Id, Option<u32>, u32), u32>,
}

impl Module {
    pub fn parse(words: Vec<u32>) -> Result<Self> {
        ensure!(words.len() > 5 && words[0] == spirv::MAGIC_NUMBER, "this is not SPIR-V");
        let bound = words[3] as usize;
        ensure!(bound <= 1 << 22, "the module has too many ids");
        let mut module = Self { types: vec![Type::Void; bound], value_types: vec![0; bound], ..Self::default() };
        let mut rest = &words[5..];
        while let Some(&first) = rest.first() {
            let instruction;
            (instruction, rest) = rest.split_at_checked((first as usize >> 16).max(1)).context("SPIR-V is cut off")?;
            let op =
                Op::from_u32(first & 0xffff).with_context(|| format!("unknown SPIR-V opcode {}", first & 0xffff))?;
            module.add(split(op, &instruction[1..])?)?;
        }
        module.words = words;
        Ok(module)
    }

    pub fn bound(&self) -> usize {
        self.types.len()
    }

    pub fn ty(&self, id: Id) -> &Type {
        &self.types[id as usize]
    }

    pub fn type_of(&self, value: Id) -> Id {
        self.value_types[value as usize]
    }

    /// The type that a pointer value points to.
    pub fn pointee(&self, pointer: Id) -> Id {
        if let Type::Pointer(_, pointee) = self.ty(self.type_of(pointer)) { *pointee } else { 0 }
    }

    pub fn name(&self, id: Id) -> &str {
        self.names.get(&id).map_or("", String::as_str)
    }

    /// A decoration's first operand, or 0 for one that has none.
    pub fn decoration(&self, id: Id, decoration: Decoration) -> Option<u32> {
        self.decorations.get(&(id, None, decoration as u32)).copied()
    }

    pub fn built_in(&self, id: Id) -> Option<BuiltIn> {
        self.decoration(id, Decoration::BuiltIn).and_then(BuiltIn::from_u32)
    }

    fn add(&mut self, instruction: Instruction) -> Result<()> {
        let Instruction { op, ty, id, ref args } = instruction;
        *self.value_types.get_mut(id as usize).context("an id is out of bounds")? = ty;
        match op {
            Op::Line | Op::NoLine => {}
            _ if op == Op::Function || !self.code.is_empty() => self.code.push(instruction),
            Op::EntryPoint => (self.model, self.entry) = (args[0], args[1]),
            Op::ExtInstImport if text(args) == "GLSL.std.450" => self.glsl = id,
            Op::ExecutionMode if args[1] == ExecutionMode::LocalSize as u32 => {
                self.workgroup_size = [2, 3, 4].map(|at| args[at]);
            }
            Op::ExecutionMode if args[1] == ExecutionMode::EarlyFragmentTests as u32 => self.early_tests = true,
            Op::Name => drop(self.names.insert(args[0], text(&args[1..]))),
            Op::Decorate => drop(self.decorations.insert((args[0], None, args[1]), args.get(2).copied().unwrap_or(0))),
            Op::MemberDecorate => {
                self.decorations.insert((args[0], Some(args[1]), args[2]), args.get(3).copied().unwrap_or(0));
            }
            Op::Variable => self.variables.push(instruction),
            Op::TypeForwardPointer => {
                self.types[args[0] as usize] = Type::Pointer(StorageClass::PhysicalStorageBuffer, 0);
            }
            _ if is_type(op) => self.types[id as usize] = self.declared_type(&instruction)?,
            _ if ty != 0 => {
                let value = self.constant(&instruction)?;
                if self.built_in(id) == Some(BuiltIn::WorkgroupSize) {
                    self.workgroup_size = [0, 1, 2].map(|axis| value[axis] as u32);
                }
                self.constants.insert(id, value);
            }
            _ => {}
        }
        Ok(())
    }

    fn constant(&self, Instruction { op, ty, id, args }: &Instruction) -> Result<Vec<u64>> {
        Ok(match op {
            Op::Constant | Op::SpecConstant => {
                vec![args.iter().rfold(0, |high, &low| high << 32 | u64::from(low)) & self.scalar(*ty).mask()]
            }
            Op::ConstantTrue | Op::SpecConstantTrue => vec![1],
            Op::ConstantComposite | Op::SpecConstantComposite => {
                args.iter().filter_map(|part| self.constants.get(part)).flatten().copied().collect()
            }
            Op::SpecConstantOp => {
                let op = Op::from_u32(args[0]).context("unknown SPIR-V opcode in a constant")?;
                crate::model::fold(self, &Instruction { op, ty: *ty, id: *id, args: args[1..].to_vec() })?
            }
            _ => vec![0; self.scalar_count(*ty)],
        })
    }

    fn declared_type(&self, &Instruction { op, id, ref args, .. }: &Instruction) -> Result<Type> {
        let scalar = |kind, bits| Type::Scalar(Scalar { kind, bits });
        Ok(match op {
            Op::TypeVoid | Op::TypeFunction => Type::Void,
            Op::TypeBool => scalar(Kind::Bool, 1),
            Op::TypeInt => scalar(if args[1] == 0 { Kind::Unsigned } else { Kind::Signed }, args[0]),
            Op::TypeFloat => scalar(Kind::Float, args[0]),
            Op::TypeVector => Type::Vector(args[0], args[1] as usize),
            Op::TypeMatrix => Type::Matrix(args[0], args[1] as usize),
            Op::TypeArray | Op::TypeRuntimeArray => Type::Array {
                element: args[0],
                count: args.get(1).and_then(|length| self.constants.get(length)).map(|value| value[0] as usize),
                stride: (self.decoration(id, Decoration::ArrayStride))
                    .map_or_else(|| self.size(args[0], MatrixLayout::default()), |stride| stride as usize),
            },
            Op::TypeStruct => Type::Struct(self.declared_members(id, args)),
            Op::TypePointer => {
                Type::Pointer(StorageClass::from_u32(args[0]).context("unknown storage class")?, args[1])
            }
            Op::TypeImage => Type::Image(ImageType {
                texel: self.scalar(args[0]),
                dim: Dim::from_u32(args[1]).context("unknown image dimension")?,
                depth: args[2] == 1,
                arrayed: args[3] == 1,
                multisampled: args[4] == 1,
                storage: args[5] == 2,
                format: ImageFormat::from_u32(args[6]).context("unknown image format")?,
            }),
            Op::TypeSampler => Type::Sampler,
            Op::TypeSampledImage if let Type::Image(image) = self.ty(args[0]) => Type::SampledImage(*image),
            _ => bail!("the oracle cannot make inputs for Op{op:?}"),
        })
    }

    fn declared_members(&self, id: Id, types: &[Id]) -> Vec<Member> {
        let mut end = 0;
        let member = |(index, &ty)| {
            let find = |decoration: Decoration| {
                self.decorations.get(&(id, Some(index), decoration as u32)).map(|&it| it as usize)
            };
            let stride = find(Decoration::MatrixStride).unwrap_or(0);
            let matrices = MatrixLayout { stride, row_major: stride != 0 && find(Decoration::RowMajor).is_some() };
            let offset = find(Decoration::Offset).unwrap_or(end);
            end = offset + self.size(ty, matrices);
            Member { ty, offset, matrices }
        };
        (0..).zip(types).map(member).collect()
    }
}

fn text(words: &[u32]) -> String {
    let bytes: Vec<_> = words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0).collect();
    String::from_utf8_lossy(&bytes).into_owned()
}

fn is_type(op: Op) -> bool {
    (Op::TypeVoid as u32..=Op::TypePipe as u32).contains(&(op as u32))
        || matches!(op, Op::TypeAccelerationStructureKHR | Op::TypeRayQueryKHR)
}

/// Takes the result's type and id off the operands.
fn split(op: Op, words: &[u32]) -> Result<Instruction> {
    use Op::*;
    let (ty, id, args) = match (op, words) {
        (
            Nop
            | Source
            | SourceContinued
            | SourceExtension
            | Name
            | MemberName
            | Line
            | NoLine
            | ModuleProcessed
            | Extension
            | MemoryModel
            | EntryPoint
            | ExecutionMode
            | ExecutionModeId
            | Capability
            | TypeForwardPointer
            | Decorate
            | MemberDecorate
            | DecorateId
            | DecorateString
            | MemberDecorateString
            | FunctionEnd
            | Store
            | CopyMemory
            | ImageWrite
            | AtomicStore
            | ControlBarrier
            | MemoryBarrier
            | LoopMerge
            | SelectionMerge
            | Branch
            | BranchConditional
            | Switch
            | Kill
            | Return
            | ReturnValue
            | Unreachable
            | TerminateInvocation
            | DemoteToHelperInvocation
            | BeginInvocationInterlockEXT
            | EndInvocationInterlockEXT,
            args,
        ) => (0, 0, args),
        (_, [id, args @ ..]) if is_type(op) || matches!(op, Label | String | ExtInstImport) => (0, *id, args),
        (_, [ty, id, args @ ..]) => (*ty, *id, args),
        _ => bail!("the oracle does not know Op{op:?}"),
    };
    Ok(Instruction { op, ty, id, args: args.to_vec() })
}

pub fn is_subgroup_op(op: Op) -> bool {
    (Op::GroupNonUniformElect as u32..=Op::GroupNonUniformQuadSwap as u32).contains(&(op as u32))
}

pub fn is_atomic(op: Op) -> bool {
    (Op::AtomicLoad as u32..=Op::AtomicXor as u32).contains(&(op as u32))
        || matches!(op, Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT)
}
