//! Which values are the same in all lanes of a wave, or in all of a workgroup.

use spirv::{BuiltIn, StorageClass};

use super::Liveness;
use crate::ir::{Function, Interface, LaneOp, Op, Place, Space, Value};

/// The widest group whose members agree on a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Agreement {
    Lane,
    Wave,
    Workgroup,
}

/// The agreement on each value. A bracket's markers have that of its condition.
///
/// A read's predicate is left out: where it is false the result is undefined, and may as well be everyone else's.
pub struct Uniformity(Vec<Agreement>);

impl Uniformity {
    pub fn of(function: &Function, liveness: &Liveness, interface: &Interface) -> Self {
        let mut this = Self(vec![Agreement::Workgroup; function.size()]);
        let mut users = Users { first: vec![u32::MAX; function.size()], links: Vec::new() };
        let (mut waiting, mut open_loops) = (Vec::new(), 0);
        for value in liveness.values() {
            let op = function.op(value);
            this.0[value.index()] = this.evaluate(function, liveness, interface, value);
            if matches!(op, Op::Param | Op::Loop) {
                waiting.push(value);
            }
            // Only loops carry disagreement backwards. A value drops at most twice, so following its users is linear.
            open_loops += usize::from(op == Op::Loop);
            if open_loops > 0 {
                users.add(function, liveness, value);
            }
            open_loops -= usize::from(op == Op::EndLoop);
            while open_loops == 0
                && let Some(value) = waiting.pop()
            {
                let agreement = this.evaluate(function, liveness, interface, value);
                if agreement < this.0[value.index()] {
                    this.0[value.index()] = agreement;
                    waiting.extend(users.iter(value));
                }
            }
        }
        this
    }

    pub fn agreement(&self, value: Value) -> Agreement {
        self.0[value.index()]
    }

    /// Whether the lanes of a wave agree on `value`.
    pub fn is_uniform(&self, value: Value) -> bool {
        self.agreement(value) >= Agreement::Wave
    }

    fn evaluate(&self, function: &Function, liveness: &Liveness, interface: &Interface, value: Value) -> Agreement {
        let least =
            |values: &[Value]| values.iter().map(|&it| self.agreement(it)).min().unwrap_or(Agreement::Workgroup);
        let args = function.args(value);
        let wave = if interface.threads() <= interface.wave_size { Agreement::Workgroup } else { Agreement::Wave };
        match function.op(value) {
            Op::Variable(index) => {
                let variable = &interface.variables[index as usize];
                match (variable.class, variable.built_in()) {
                    (_, Some(BuiltIn::WorkgroupId | BuiltIn::NumWorkgroups)) => Agreement::Workgroup,
                    (StorageClass::Input | StorageClass::Output | StorageClass::Private, _) => Agreement::Lane,
                    _ => Agreement::Workgroup,
                }
            }
            Op::Place(Place::Wave) => wave,
            Op::Argument(_) | Op::Place(_) | Op::LaneBit | Op::Write(..) | Op::Quad(_) | Op::Read(_, Space::Lane) => {
                Agreement::Lane
            }
            // Two waves may read at different times.
            Op::Read(..) => least(&args[1..]).min(wave),
            Op::Lanes(LaneOp::Any | LaneOp::Ballot(_) | LaneOp::First) => least(&args[..1]).max(wave),
            Op::Lanes(LaneOp::Shuffle) if self.is_uniform(args[1]) => least(&args[..1]).max(wave),
            Op::Lanes(_) => least(&args[..1]),
            Op::Loop => least(&[liveness.closer(value)]),
            Op::Else | Op::EndIf => least(&[liveness.opener(value)]),
            Op::Phi => least(args).min(least(&[liveness.opener(value)])),
            Op::Exit => least(args).min(least(&[liveness.closer(liveness.opener(value))])),
            _ => least(args),
        }
    }
}

/// For each value, a linked list of the values in loops whose agreement depends on it.
struct Users {
    first: Vec<u32>,
    links: Vec<(Value, u32)>,
}

impl Users {
    fn add(&mut self, function: &Function, liveness: &Liveness, user: Value) {
        let marker = match function.op(user) {
            Op::Loop => Some(liveness.closer(user)),
            Op::Else | Op::EndIf | Op::Phi => Some(liveness.opener(user)),
            Op::Exit => Some(liveness.closer(liveness.opener(user))),
            _ => None,
        };
        for used in function.args(user).iter().copied().chain(marker) {
            let next = std::mem::replace(&mut self.first[used.index()], self.links.len() as u32);
            self.links.push((user, next));
        }
    }

    fn iter(&self, value: Value) -> impl Iterator<Item = Value> {
        let link = |index: u32| self.links.get(index as usize);
        std::iter::successors(link(self.first[value.index()]), move |&&(_, next)| link(next)).map(|&(user, _)| user)
    }
}
