//! Writes functions. Their predicates, places and lane operations have been lowered already.

use smallvec::{SmallVec, smallvec};
use spirv::{Decoration, MemorySemantics, Op as S, Scope};

use super::brackets::Open;
use super::contraction::may_contract;
use super::fences::Fences;
use super::module::{GLSL_SET, MAIN, Writer, put};
use crate::ir::{Builder, Code, Function, Helper, Meeting, Op, Type, Value};
use crate::passes::{Liveness, Uniformity};
use crate::{Error, Result};

type Operands = SmallVec<[u32; 12]>;

impl Writer {
    /// Writes the entry point, and every helper that it calls.
    pub fn write(&mut self, main: &Function, liveness: &Liveness) -> Result<()> {
        self.code.reserve(main.size() * 5);
        self.function(main, liveness, MAIN, &[], None)?;
        let mut written = 0;
        while let Some(&(helper, variant, id)) = self.helpers.get(written) {
            let mut builder = Builder::new(std::mem::take(&mut self.interface), 256);
            let argument = |(index, &ty)| builder.add(Op::Argument(index), ty, &[]);
            let arguments: Vec<Value> = (0..).zip(helper.parameters).map(argument).collect();
            let result = (helper.build)(&mut builder, variant, &arguments);
            let function;
            (function, self.interface) = builder.finish();
            self.function(&function, &Liveness::with_root(&function, Some(result)), id, &arguments, Some(result))?;
            written += 1;
        }
        Ok(())
    }

    fn helper_id(&mut self, helper: &'static Helper, variant: u32) -> u32 {
        let known = self.helpers.iter().find(|&&(other, its_variant, _)| its_variant == variant && other == helper);
        known.map(|&(_, _, id)| id).unwrap_or_else(|| {
            let id = self.new_id();
            self.helpers.push((helper, variant, id));
            id
        })
    }

    fn function(
        &mut self,
        function: &Function,
        liveness: &Liveness,
        id: u32,
        arguments: &[Value],
        result: Option<Value>,
    ) -> Result<()> {
        let types = [result.map_or(Type::VOID, |result| function.ty(result))].into_iter();
        let types = types.chain(arguments.iter().map(|&argument| function.ty(argument)));
        let signature: Vec<u32> = types.map(|ty| self.type_id(ty)).collect();
        let function_type = self.declare(S::TypeFunction, 0, &signature);
        put(&mut self.code, S::Function, &[signature[0], id, 0, function_type]);
        let mut ids = vec![0; function.size()];
        for (argument, &ty) in arguments.iter().zip(&signature[1..]) {
            ids[argument.index()] = self.new_id();
            put(&mut self.code, S::FunctionParameter, &[ty, ids[argument.index()]]);
        }
        let fences = Fences::of(function, liveness);
        let has_loops = liveness.values().any(|value| function.op(value) == Op::Loop);
        let uniformity = has_loops.then(|| Uniformity::of(function, liveness, &self.interface));
        let (open, arm_ends) = (Vec::new(), [0; 2]);
        let mut body = Body { writer: self, function, liveness, uniformity, ids, block: 0, open, arm_ends, fences };
        body.start_new_block();
        for value in liveness.values() {
            body.node(value).map_err(|error| error.at(function.node(value).offset))?;
        }
        match result.map(|result| body.id(result)) {
            Some(result) => put(&mut self.code, S::ReturnValue, &[result]),
            None => put(&mut self.code, S::Return, &[]),
        }
        put(&mut self.code, S::FunctionEnd, &[]);
        Ok(())
    }
}

/// A function that is being written.
pub(super) struct Body<'a> {
    pub writer: &'a mut Writer,
    pub function: &'a Function,
    pub liveness: &'a Liveness,
    /// Only if there are loops.
    pub uniformity: Option<Uniformity>,
    pub ids: Vec<u32>,
    pub block: u32,
    pub open: Vec<Open>,
    /// The last blocks of the arms of the branch that has just ended.
    pub arm_ends: [u32; 2],
    fences: Fences,
}

impl Body<'_> {
    pub fn put(&mut self, op: S, operands: &[u32]) {
        put(&mut self.writer.code, op, operands);
    }

    pub fn start_block(&mut self, label: u32) {
        self.put(S::Label, &[label]);
        self.block = label;
    }

    pub fn start_new_block(&mut self) {
        let label = self.writer.new_id();
        self.start_block(label);
    }

    pub fn go_to(&mut self, target: u32, next: u32) {
        self.put(S::Branch, &[target]);
        self.start_block(next);
    }

    /// The word that stands for `value` in an instruction.
    pub fn id(&mut self, value: Value) -> u32 {
        if self.ids[value.index()] != 0 {
            return self.ids[value.index()];
        }
        let ty = self.function.ty(value);
        let id = match self.function.op(value) {
            Op::Literal(word) => return word,
            Op::Constant(bits) => self.writer.constant(ty, bits),
            Op::Variable(index) => self.writer.variable(index as usize, ty),
            op @ (Op::Undefined | Op::Composite) => {
                let mut operands: Operands = smallvec![self.writer.type_id(ty)];
                operands.extend(self.function.args(value).iter().map(|&element| self.id(element)));
                self.writer.declare(if op == Op::Undefined { S::Undef } else { S::ConstantComposite }, 1, &operands)
            }
            // A sampled image must be made in the block that uses it.
            _ => return self.instruction(value, S::SampledImage, &[], self.function.args(value)),
        };
        self.ids[value.index()] = id;
        id
    }

    fn instruction(&mut self, value: Value, op: S, head: &[u32], args: &[Value]) -> u32 {
        let (ty, mut id) = (self.function.ty(value), 0);
        let mut operands = Operands::new();
        if ty != Type::VOID {
            id = self.writer.new_id();
            operands.extend_from_slice(&[self.writer.type_id(ty), id]);
        }
        operands.extend_from_slice(head);
        args.iter().for_each(|&arg| operands.push(self.id(arg)));
        self.put(op, &operands);
        match self.function.op(value) {
            // A decoration group would be shorter, but groups are deprecated and crash the validation layer.
            Op::Exact(_) if may_contract(self.function, value) => {
                self.writer.decorate(S::Decorate, &[id], (Decoration::NoContraction, None));
            }
            Op::NonUniform(_) => self.writer.decorate(S::Decorate, &[id], (Decoration::NonUniform, None)),
            _ => {}
        }
        id
    }

    fn node(&mut self, value: Value) -> Result<()> {
        let (op, args) = (self.function.op(value), self.function.args(value));
        if op.is_global() || matches!(op, Op::Param | Op::Exit) {
            return Ok(());
        }
        self.ids[value.index()] = match op {
            Op::Pure(code) | Op::Exact(code) | Op::NonUniform(code) | Op::Quad(code) => match code {
                Code::Core(S::SampledImage) => 0,
                Code::Core(op) => self.instruction(value, op, &[], args),
                Code::Glsl(op) => self.instruction(value, S::ExtInst, &[GLSL_SET, op as u32], args),
            },
            Op::Call(helper, variant) => {
                let callee = self.writer.helper_id(helper, variant);
                self.instruction(value, S::FunctionCall, &[callee], args)
            }
            Op::Write(S::MemoryBarrier, _) if !self.fences.covers_device_memory(value) => 0,
            Op::Read(op, _) | Op::Write(op, _) if args[0] == Value::TRUE => {
                let id = self.instruction(value, op, &[], &args[1..]);
                if matches!(op, S::Kill | S::TerminateInvocation) {
                    self.start_new_block();
                }
                id
            }
            Op::Barrier(meeting) => {
                self.barrier(value, meeting);
                0
            }
            Op::Phi if self.ids[value.index()] != 0 => return Ok(()),
            Op::Phi => {
                let head = [self.id(args[0]), self.arm_ends[0], self.id(args[1]), self.arm_ends[1]];
                self.instruction(value, S::Phi, &head, &[])
            }
            _ if op.is_bracket() => {
                self.bracket(value);
                0
            }
            _ => return Err(Error::internal(format!("{op:?} was not lowered"))),
        };
        Ok(())
    }

    pub fn barrier(&mut self, value: Value, meeting: Meeting) {
        let scope = if meeting == Meeting::Workgroup { Scope::Workgroup } else { Scope::Subgroup };
        let mut memory = MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::WORKGROUP_MEMORY;
        if self.fences.covers_device_memory(value) {
            memory |= MemorySemantics::UNIFORM_MEMORY | MemorySemantics::IMAGE_MEMORY;
        }
        let operands =
            [scope as u32, scope as u32, memory.bits()].map(|word| self.writer.constant(Type::U32, word.into()));
        self.put(S::ControlBarrier, &operands);
    }
}
