//! Maps guest lanes to host invocations, and their places and lane operations to built-ins and subgroup operations.
//!
//! When a subgroup runs a whole wave, each invocation holds `wave / subgroup` lanes, its *slots*: slot `k` of
//! invocation `i` is lane `k * subgroup + i`. Uniform values are computed once, and the others once for each slot. A
//! subgroup wider than the wave has spare invocations, which repeat the lanes' work but write nothing.

mod exchange;
mod places;

use std::ops::Range;

use smallvec::SmallVec;
use spirv::{Capability, StorageClass};

use super::uniformity::Uniformity;
use super::{Liveness, Mapping};
use crate::ir::{Builder, Function, Interface, Meeting, Op, Type, Value};
use crate::request::Target;
use crate::translate::MAX_NODES;
use crate::{Error, Result};

/// The largest workgroup that desktop devices run.
const MAX_INVOCATIONS: u32 = 1024;

/// A function that the emitter can write.
pub fn lower(
    old: &Function,
    liveness: &Liveness,
    interface: Interface,
    mapping: Mapping,
    target: &Target,
) -> Result<(Function, Interface)> {
    let (subgroup, wave) = (target.subgroup_size, interface.wave_size);
    if !subgroup.is_power_of_two() || !(4..=128).contains(&subgroup) {
        return Err(Error::unsupported(format!("the target's subgroups have {subgroup} invocations")));
    }
    let is_whole = mapping == Mapping::WaveToSubgroup;
    let slots = if is_whole { (wave / subgroup).max(1) as usize } else { 1 };
    let mut lowering = Lowering {
        uniformity: is_whole.then(|| Uniformity::of(old, liveness, &interface)),
        b: Builder::new(interface, liveness.values().len() * slots + 64),
        old,
        liveness,
        target,
        mapping,
        slots,
        new_for_old: vec![Value::FALSE; old.size() * slots],
    };
    for value in liveness.values().filter(|&value| old.op(value).is_global()) {
        lowering.global(value);
    }
    lowering.nodes(liveness.after(Value::TRUE), 0..slots, false)?;
    let (function, mut interface) = lowering.b.finish();
    if is_whole {
        let invocations = interface.threads().div_ceil(wave) * subgroup;
        if invocations > MAX_INVOCATIONS {
            return Err(Error::over_limit(format!("its waves need {invocations} invocations in a workgroup")));
        }
        interface.workgroup_size = [invocations, 1, 1];
    }
    Ok((function, interface))
}

struct Lowering<'a> {
    b: Builder,
    old: &'a Function,
    liveness: &'a Liveness,
    /// Only where a subgroup runs a whole wave.
    uniformity: Option<Uniformity>,
    target: &'a Target,
    mapping: Mapping,
    slots: usize,
    new_for_old: Vec<Value>,
}

impl Lowering<'_> {
    fn get(&self, value: Value, slot: usize) -> Value {
        self.new_for_old[value.index() * self.slots + slot]
    }

    fn set(&mut self, value: Value, slots: Range<usize>, new: Value) {
        self.new_for_old[value.index() * self.slots..][slots].fill(new);
    }

    fn is_uniform(&self, value: Value) -> bool {
        self.uniformity.as_ref().is_some_and(|uniformity| uniformity.is_uniform(value))
    }

    fn require(&mut self, capability: Capability) -> Result<()> {
        if !self.target.supports(capability) {
            return Err(Error::unsupported(format!("its lanes work together, and the target lacks {capability:?}")));
        }
        self.b.interface.require(capability);
        Ok(())
    }

    fn global(&mut self, value: Value) {
        let args: SmallVec<[Value; 4]> = self.old.args(value).iter().map(|&arg| self.get(arg, 0)).collect();
        let new = self.b.add(self.old.op(value), self.old.ty(value), &args);
        self.set(value, 0..self.slots, new);
        if let Op::Variable(index) = self.old.op(value)
            && self.b.interface.variables[index as usize].class == StorageClass::Private
        {
            for slot in 1..self.slots {
                let copy = self.b.variable(self.b.interface.variables[index as usize].clone());
                self.set(value, slot..slot + 1, copy);
            }
        }
    }

    /// Lowers `values` for `slots`. With `alone`, they are in a bracket that each lane runs by itself.
    fn nodes(&mut self, mut values: &[Value], slots: Range<usize>, alone: bool) -> Result<()> {
        while let [value, rest @ ..] = values {
            let (value, node) = (*value, self.old.node(*value));
            self.b.offset = node.offset;
            if self.b.size() > MAX_NODES {
                return Err(Error::over_limit(format!("a whole wave needs more than {MAX_NODES} operations")));
            }
            if matches!(node.op, Op::If | Op::Loop) && self.uniformity.is_some() && !alone && !self.is_uniform(value) {
                let mut end = self.liveness.closer(value);
                if node.op == Op::If {
                    end = self.liveness.closer(end);
                }
                let end = self.liveness.attached(self.old, end).last().unwrap_or(end);
                let bracket;
                (bracket, values) = values.split_at(values.partition_point(|&other| other <= end));
                slots.clone().try_for_each(|slot| self.nodes(bracket, slot..slot + 1, true))?;
                continue;
            }
            values = rest;
            self.node(value, slots.clone(), alone).map_err(|error| error.at(node.offset))?;
        }
        Ok(())
    }

    fn node(&mut self, value: Value, slots: Range<usize>, alone: bool) -> Result<()> {
        let op = self.old.op(value);
        if op.is_global() {
            return Ok(());
        }
        if alone && matches!(op, Op::Lanes(_) | Op::Barrier(_)) {
            return Err(Error::internal("lanes meet where each runs alone"));
        }
        if op == Op::EndLoop {
            for param in self.liveness.attached(self.old, self.liveness.opener(value)) {
                let next = self.old.args(param)[1];
                for slot in slots.clone().take(if self.is_uniform(param) { 1 } else { usize::MAX }) {
                    let (param, next) = (self.get(param, slot), self.get(next, slot));
                    self.b.set_next(param, next);
                }
            }
        }
        if self.is_uniform(value) || op.is_bracket() {
            let new = self.copy(value, slots.start, alone)?;
            self.set(value, slots, new);
            return Ok(());
        }
        for slot in slots {
            let new = self.copy(value, slot, alone)?;
            self.set(value, slot..slot + 1, new);
        }
        Ok(())
    }

    fn copy(&mut self, value: Value, slot: usize, alone: bool) -> Result<Value> {
        let (op, ty) = (self.old.op(value), self.old.ty(value));
        let mut args: SmallVec<[Value; 8]> = self.old.args(value).iter().map(|&arg| self.get(arg, slot)).collect();
        let has_spares = self.uniformity.is_some() && self.target.subgroup_size > self.b.interface.wave_size;
        Ok(match op {
            Op::Place(place) => self.place(place, slot)?,
            Op::LaneBit => self.lane_bit([args[0], args[1]], slot)?,
            Op::Lanes(op) => self.exchange(op, value, slot)?,
            Op::Barrier(_) if self.mapping == Mapping::LaneToInvocation => {
                self.b.add(Op::Barrier(Meeting::Workgroup), ty, &[])
            }
            Op::Param => self.b.param(args[0]),
            Op::Write(..) if has_spares => {
                let is_real = self.is_real()?;
                self.b.branch(is_real, |b| b.add(op, ty, &args), |b| b.undefined(ty))
            }
            // A spare invocation's atomics return nothing, so it must not wait for one to succeed.
            Op::EndLoop if has_spares && alone => {
                let is_real = self.is_real()?;
                args[0] = self.b.and(is_real, args[0]);
                self.b.add(op, Type::VOID, &args)
            }
            _ => self.b.add(op, ty, &args),
        })
    }
}
