//! Adds the barriers that lockstep implied.
//!
//! A wave's lanes finish one memory instruction before any starts the next, so compilers drop `s_barrier` from a
//! workgroup of one wave, and `subgroupBarrier` from any. The host needs a barrier between accesses that may conflict.

use foldhash::HashMap;
use spirv::Op as S;

use super::Liveness;
use super::rewrite::Rewriter;
use super::uniformity::{Agreement, Uniformity};
use crate::ir::{Function, Interface, Meeting, Op, Space, Type, Value};

/// Sets of memories, one bit each: LDS, then the bindings, some of which share a bit.
type Memories = u64;
const LDS: Memories = 1;

/// Which conflicts get a barrier.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rule {
    /// Those through which lanes pass data in LDS. These barriers must be kept, however the wave is run.
    LdsExchanges,
    /// Those that a dropped `s_barrier` may have stood between, for a workgroup of one wave whose lanes go their own ways.
    DroppedBarriers,
    /// All of them, for a subgroup that runs a whole wave.
    All,
}

#[derive(Clone, Copy, Default)]
struct Accesses {
    loads: Memories,
    stores: Memories,
    atomics: Memories,
}

impl std::ops::BitOrAssign for Accesses {
    fn bitor_assign(&mut self, other: Self) {
        *self = Self {
            loads: self.loads | other.loads,
            stores: self.stores | other.stores,
            atomics: self.atomics | other.atomics,
        };
    }
}

/// The accesses in a bracket.
#[derive(Clone, Copy, Default)]
struct Summary {
    all: Accesses,
    /// Those that can be reached from its start without passing a barrier.
    first: Accesses,
}

struct Search<'a> {
    function: &'a Function,
    liveness: &'a Liveness,
    uniformity: Uniformity,
    rule: Rule,
    /// Bindings that every instruction addresses with one and the same pointer of the lane's own.
    updated_in_place: Memories,
}

/// The function with barriers added, if it needs any.
pub fn add_barriers(
    function: &Function,
    liveness: &Liveness,
    interface: &Interface,
    rule: Rule,
) -> Option<(Function, Interface)> {
    let mut all = Accesses::default();
    liveness.values().for_each(|value| all |= access(function, value));
    if conflicts(rule, all, all, 0) == 0 {
        return None;
    }
    let uniformity = Uniformity::of(function, liveness, interface);
    let updated_in_place = updated_in_place(function, liveness, &uniformity);
    let mut places = Search { function, liveness, uniformity, rule, updated_in_place }.places().into_iter().peekable();
    places.peek()?;
    let mut rewriter = Rewriter::new(function, liveness, interface.clone());
    rewriter.keeps_loop_hints = true;
    Some(rewriter.run(|rewriter, value| {
        while let Some(place) = places.next_if(|&place| place <= value) {
            if place == value {
                rewriter.b.add(Op::Barrier(Meeting::Wave), Type::VOID, &[]);
            }
        }
        None
    }))
}

/// Whether the whole workgroup reaches each barrier between lanes, as it must if they are not in one subgroup.
pub fn all_reach_barriers(function: &Function, liveness: &Liveness, interface: &Interface) -> bool {
    let is_meeting = |value| function.op(value) == Op::Barrier(Meeting::Wave);
    if !liveness.values().any(is_meeting) {
        return true;
    }
    let uniformity = Uniformity::of(function, liveness, interface);
    let mut apart = 0;
    liveness.values().all(|value| {
        let is_divergent = usize::from(uniformity.agreement(value) < Agreement::Workgroup);
        match function.op(value) {
            Op::If | Op::Loop => apart += is_divergent,
            Op::EndIf | Op::EndLoop => apart -= is_divergent,
            _ => {}
        }
        apart == 0 || !is_meeting(value)
    })
}

fn access(function: &Function, value: Value) -> Accesses {
    let (op, memory) = match function.op(value) {
        Op::Read(op, Space::Lds) | Op::Write(op, Space::Lds) => (op, LDS),
        Op::Read(op, Space::Device) | Op::Write(op, Space::Device) => {
            let mut handle = function.args(value).get(1).copied().unwrap_or(Value::FALSE);
            while let Some(&base) = function.args(handle).first().filter(|_| !function.ty(handle).is_scalar()) {
                handle = base;
            }
            (op, if let Op::Variable(index) = function.op(handle) { 4 << (index % 62) } else { 2 })
        }
        _ => return Accesses::default(),
    };
    match (function.op(value), op) {
        (Op::Read(..), _) => Accesses { loads: memory, ..Accesses::default() },
        (_, S::Store | S::AtomicStore | S::ImageWrite) => Accesses { stores: memory, ..Accesses::default() },
        _ => Accesses { atomics: memory, ..Accesses::default() },
    }
}

fn conflicts(rule: Rule, before: Accesses, after: Accesses, in_place: Memories) -> Memories {
    let exchanges = (before.stores | before.atomics) & after.loads
        | before.loads & (after.stores | after.atomics) & !in_place
        | before.stores & after.atomics
        | before.atomics & after.stores;
    let overwrites = before.stores & after.stores | before.atomics & after.atomics;
    match rule {
        Rule::LdsExchanges => exchanges & LDS,
        Rule::DroppedBarriers => exchanges | overwrites & LDS,
        Rule::All => exchanges | overwrites,
    }
}

fn updated_in_place(function: &Function, liveness: &Liveness, uniformity: &Uniformity) -> Memories {
    let (mut pointers, mut shared, mut offset) = (HashMap::default(), LDS, None);
    for value in liveness.values() {
        let Accesses { loads, stores, atomics } = access(function, value);
        let memory = loads | stores | atomics;
        if memory != 0 && offset.replace(function.node(value).offset) != Some(function.node(value).offset) {
            let pointer = function.args(value)[1];
            if *pointers.entry(memory).or_insert(pointer) != pointer || uniformity.is_uniform(pointer) {
                shared |= memory;
            }
        }
    }
    !shared
}

impl Search<'_> {
    fn summaries(&self) -> HashMap<Value, Summary> {
        let mut summaries = HashMap::default();
        let (mut current, mut is_first, mut outer) = (Summary::default(), true, Vec::new());
        for value in self.liveness.values() {
            let mut added = Summary::default();
            match self.function.op(value) {
                Op::If | Op::Loop => outer.push((std::mem::take(&mut current), std::mem::replace(&mut is_first, true))),
                Op::Else => is_first = true,
                Op::EndIf | Op::EndLoop => {
                    added = current;
                    summaries.insert(self.liveness.opener(value), current);
                    (current, is_first) = outer.pop().unwrap_or_default();
                }
                Op::Barrier(_) => is_first = false,
                _ => added = Summary { all: access(self.function, value), first: access(self.function, value) },
            }
            current.all |= added.all;
            if is_first {
                current.first |= added.first;
            }
        }
        summaries
    }

    /// The nodes that need a barrier before them, in order.
    fn places(&self) -> Vec<Value> {
        let (function, summaries) = (self.function, self.summaries());
        let needed = if self.rule == Rule::DroppedBarriers { Agreement::Workgroup } else { Agreement::Wave };
        let (mut places, mut other_arms, mut skip_to) = (Vec::new(), Vec::new(), Value::FALSE);
        // One instruction may be several accesses, which do not conflict with each other.
        let (mut pending, mut current, mut offset) = (Accesses::default(), Accesses::default(), None);
        for value in self.liveness.values() {
            let op = function.op(value);
            if value <= skip_to || !(op.is_bracket() || matches!(op, Op::Read(..) | Op::Write(..) | Op::Barrier(_))) {
                continue;
            }
            let is_apart = matches!(op, Op::If | Op::Loop) && self.uniformity.agreement(value) < needed;
            let is_access = is_apart || matches!(op, Op::Read(..) | Op::Write(..));
            let here = is_access.then_some(function.node(value).offset);
            if std::mem::replace(&mut offset, here) != here || !is_access {
                pending |= std::mem::take(&mut current);
            }
            let next = match op {
                _ if is_apart => summaries[&value].all,
                Op::If | Op::Loop => summaries[&value].first,
                Op::EndLoop => summaries[&self.liveness.opener(value)].first,
                _ => access(function, value),
            };
            if conflicts(self.rule, pending, next, self.updated_in_place) != 0 {
                places.push(value);
                pending = Accesses::default();
            }
            match op {
                Op::If if is_apart => skip_to = self.liveness.closer(self.liveness.closer(value)),
                Op::Loop if is_apart => skip_to = self.liveness.closer(value),
                Op::If => other_arms.push(pending),
                Op::Else => other_arms.last_mut().into_iter().for_each(|other| std::mem::swap(other, &mut pending)),
                Op::EndIf => pending |= other_arms.pop().unwrap_or_default(),
                Op::Barrier(_) => pending = Accesses::default(),
                _ => {}
            }
            if is_access {
                current |= next;
            }
            if is_apart && self.rule == Rule::DroppedBarriers {
                pending |= current;
            }
        }
        places
    }
}
