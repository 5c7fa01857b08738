//! Which barriers must cover device memory. Those cost a GPU far more than barriers for LDS alone.

use foldhash::HashSet;

use crate::ir::{Function, Meeting, Op, Space, Value};
use crate::passes::Liveness;

/// The barriers that have a write to device memory to make visible.
pub struct Fences(HashSet<Value>);

impl Fences {
    pub fn of(function: &Function, liveness: &Liveness) -> Self {
        let is_write = |value| matches!(function.op(value), Op::Write(_, Space::Device));
        let writes: Vec<Value> = liveness.values().filter(|&value| is_write(value)).collect();
        let holds_write = |start: Value| {
            let next = writes.get(writes.partition_point(|&write| write < start));
            next.is_some_and(|&write| write < liveness.closer(start))
        };
        // Whether there may have been a write at all, and one since the workgroup last met.
        let (mut written, mut fresh) = (false, false);
        let (mut fences, mut other_arms) = (HashSet::default(), Vec::new());
        for value in liveness.values() {
            let op = function.op(value);
            let covers = match op {
                Op::Write(spirv::Op::MemoryBarrier, _) => written,
                Op::Barrier(_) => fresh,
                _ => false,
            };
            fences.extend(covers.then_some(value));
            match op {
                Op::Barrier(Meeting::Workgroup) => fresh = false,
                Op::If => other_arms.push(fresh),
                Op::Else => other_arms.last_mut().into_iter().for_each(|other| std::mem::swap(other, &mut fresh)),
                Op::EndIf => fresh |= other_arms.pop().unwrap_or_default(),
                _ if is_write(value) || op == Op::Loop && holds_write(value) => (written, fresh) = (true, true),
                _ => {}
            }
        }
        Self(fences)
    }

    pub fn covers_device_memory(&self, barrier: Value) -> bool {
        self.0.contains(&barrier)
    }
}
