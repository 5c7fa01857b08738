//! Copies the live part of a function through a builder, which folds and numbers it again. Passes change what they
//! need on the way.

use smallvec::SmallVec;
use spirv::Op as S;

use super::Liveness;
use crate::ir::{Builder, Function, Interface, Op, Type, Value};

/// A copy in the making.
pub struct Rewriter<'a> {
    /// Takes the new nodes.
    pub b: Builder,
    pub old: &'a Function,
    pub liveness: &'a Liveness,
    /// Whether a `Loop` keeps its argument, which is of use only while lanes still vote.
    pub keeps_loop_hints: bool,
    new_for_old: Vec<Value>,
    /// The old and new parameters of each open loop.
    params: Vec<Vec<(Value, Value)>>,
    /// Nodes before this one are in an arm that is never taken.
    skip_to: Value,
}

impl<'a> Rewriter<'a> {
    pub fn new(old: &'a Function, liveness: &'a Liveness, interface: Interface) -> Self {
        let b = Builder::new(interface, liveness.values().len() + 64);
        let mut new_for_old = vec![Value::FALSE; old.size()];
        new_for_old[Value::TRUE.index()] = Value::TRUE;
        Self { b, old, liveness, keeps_loop_hints: false, new_for_old, params: Vec::new(), skip_to: Value::FALSE }
    }

    /// Copies each node for which `special` gives no value of its own.
    pub fn run(mut self, mut special: impl FnMut(&mut Self, Value) -> Option<Value>) -> (Function, Interface) {
        for value in self.liveness.values() {
            if self.wants(value) {
                match special(&mut self, value) {
                    Some(new) => self.set(value, new),
                    None => self.copy(value),
                }
            }
        }
        self.b.finish()
    }

    /// Whether `value` is still to be copied. Parameters and results are copied with their brackets.
    pub fn wants(&mut self, value: Value) -> bool {
        let node = self.old.node(value);
        self.b.offset = node.offset;
        node.op.is_global() || value >= self.skip_to && !matches!(node.op, Op::Param | Op::Phi | Op::Exit)
    }

    /// What became of `value`.
    pub fn get(&mut self, value: Value) -> Value {
        let new = self.new_for_old[value.index()];
        // A parameter's first value or a result may be a constant that comes later in the list.
        let is_early = new == Value::FALSE && value != Value::FALSE && self.old.op(value).is_global();
        if is_early || !self.b.is_visible(new) && self.is_handle(value) {
            self.copy(value);
        }
        self.new_for_old[value.index()]
    }

    /// Whether `value` is a pointer, an image or a sampler, which is made again wherever it is out of sight.
    pub fn is_handle(&self, value: Value) -> bool {
        self.b.interface.kind(self.old.ty(value)).is_handle()
    }

    pub fn set(&mut self, value: Value, new: Value) {
        self.new_for_old[value.index()] = new;
    }

    pub fn args(&mut self, value: Value) -> SmallVec<[Value; 8]> {
        let mut args = SmallVec::new();
        self.old.args(value).iter().for_each(|&arg| args.push(self.get(arg)));
        args
    }

    pub fn copy(&mut self, value: Value) {
        let node = self.old.node(value);
        match node.op {
            Op::If | Op::Else | Op::EndIf => self.copy_branch(value),
            Op::Loop => self.open_loop(value),
            Op::EndLoop => {
                let again = self.get(self.old.args(value)[0]);
                self.close_loop(value, again);
            }
            _ => {
                let args = self.args(value);
                self.new_for_old[value.index()] = self.b.add(node.op, node.ty, &args);
            }
        }
    }

    fn copy_branch(&mut self, marker: Value) {
        let (old, op) = (self.old, self.old.op(marker));
        let condition = self.get(old.args(if op == Op::If { marker } else { self.liveness.opener(marker) })[0]);
        match (op, condition) {
            (Op::If, Value::FALSE) | (Op::Else, Value::TRUE) => self.skip_to = self.liveness.closer(marker),
            (_, Value::FALSE | Value::TRUE) => {}
            _ => drop(self.b.add(op, Type::VOID, &[condition][..usize::from(op == Op::If)])),
        }
        if op != Op::EndIf {
            return;
        }
        let mut selects = SmallVec::<[_; 8]>::new();
        for phi in self.liveness.attached(old, marker) {
            let args = self.args(phi);
            if self.b.bits(condition).is_some() || args.iter().all(|&arg| self.b.is_visible(arg)) {
                selects.push((phi, args[0], args[1]));
            } else {
                self.new_for_old[phi.index()] = self.b.add(Op::Phi, old.ty(phi), &args);
            }
        }
        for (phi, first, second) in selects {
            self.new_for_old[phi.index()] = match condition {
                Value::TRUE => first,
                Value::FALSE => second,
                _ => self.b.select(condition, first, second),
            };
        }
    }

    fn open_loop(&mut self, marker: Value) {
        let old = self.old;
        let mut params = Vec::new();
        for param in self.liveness.attached(old, marker) {
            let (initial, next) = (old.args(param)[0], old.args(param)[1]);
            let first = self.get(initial);
            if next == param || next == initial {
                self.set(param, first);
            } else {
                // The body knows better than the first value whether this is a float.
                let inner = old.matches(next, S::Bitcast).map_or(next, |[inner]| inner);
                let ty = old.ty(if old.ty(inner).is_scalar() && inner != param { inner } else { param });
                params.push((param, self.b.bitcast(first, ty)));
            }
        }
        let args = if self.keeps_loop_hints { self.args(marker) } else { SmallVec::new() };
        self.b.add(Op::Loop, Type::VOID, &args);
        params.iter_mut().for_each(|(_, new)| *new = self.b.param(*new));
        for &(param, new) in &params {
            self.new_for_old[param.index()] = self.b.bitcast(new, old.ty(param));
        }
        self.params.push(params);
    }

    /// Copies an `EndLoop` with a new condition.
    pub fn close_loop(&mut self, marker: Value, again: Value) {
        let old = self.old;
        for (param, new) in self.params.pop().unwrap_or_default() {
            let next = self.get(old.args(param)[1]);
            let next = self.b.bitcast(next, self.b.ty(new));
            self.b.set_next(new, next);
        }
        self.b.add(Op::EndLoop, Type::VOID, &[again]);
        for exit in self.liveness.attached(old, marker) {
            let last = self.get(old.args(exit)[0]);
            self.new_for_old[exit.index()] = self.b.add(Op::Exit, old.ty(exit), &[last]);
        }
    }
}
