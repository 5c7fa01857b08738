//! Finds the `break` in `do { … if (more) { … } } while (more)`, which is how the IR holds a `while` loop.
//!
//! Written as it stands, the loop would test twice in each turn, and a driver could neither count its turns nor
//! unroll it.

use spirv::Op as S;

use crate::ir::{Function, Op, Value};
use crate::passes::Liveness;

/// The last branch of a loop, one of whose arms is taken in the last turn and in no other.
#[derive(Clone, Copy)]
pub struct Break {
    pub branch: Value,
    /// Which arm that is, from 0.
    pub arm: usize,
}

impl Break {
    /// The break of the loop that `start` opens, if nothing but barriers would be missed by leaving there.
    pub fn of(function: &Function, liveness: &Liveness, start: Value, is_divergent: bool) -> Option<Self> {
        let end = liveness.closer(start);
        let inside = liveness.after(start);
        let mut backwards = inside[..inside.partition_point(|&it| it < end)].iter().copied().rev();
        let last = backwards.find(|&it| function.op(it).is_bracket() || matches!(function.op(it), Op::Write(..)))?;
        if function.op(last) != Op::EndIf {
            return None;
        }
        let branch = liveness.opener(last);
        let (condition, again) = (function.args(branch)[0], function.args(end)[0]);
        let negates = |a, b| function.matches(a, S::LogicalNot) == Some([b]);
        if again != condition && !negates(again, condition) && !negates(condition, again) {
            return None;
        }
        let this = Self { branch, arm: usize::from(again == condition) };
        let is_ready = |exit: Value| {
            let value = this.on_leaving(function, liveness, function.args(exit)[0]);
            // Mesa 22's software device keeps only a loop's parameters intact for the invocations that have left it.
            let is_made_in_time = if is_divergent { function.op(value) == Op::Param } else { value < last };
            value < start || function.op(value).is_global() || is_made_in_time
        };
        liveness.attached(function, end).all(is_ready).then_some(this)
    }

    /// What `value` is in the last turn.
    pub fn on_leaving(self, function: &Function, liveness: &Liveness, value: Value) -> Value {
        let is_result = function.op(value) == Op::Phi && liveness.opener(value) == self.branch;
        if is_result { function.args(value)[self.arm] } else { value }
    }

    /// The nodes between the branch and the end of its loop.
    pub fn skipped(self, liveness: &Liveness) -> impl Iterator<Item = Value> {
        let end = liveness.closer(liveness.opener(self.branch));
        liveness.after(liveness.closer(liveness.closer(self.branch))).iter().copied().take_while(move |&it| it < end)
    }
}
