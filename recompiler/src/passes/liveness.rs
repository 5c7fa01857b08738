//! Which nodes matter, and which bracket each belongs to.

use crate::ir::{Function, Op, Value};

/// Stands for the bracket of what is in none.
pub const TOP: Value = Value::FALSE;

/// The live nodes of a function.
pub struct Liveness {
    is_live: Vec<bool>,
    live: Vec<Value>,
    /// The `If` or `Loop` that a node closes or is a result of; for other nodes, the innermost one around them.
    opener: Vec<Value>,
    /// For an `If` its `Else`, for an `Else` its `EndIf`, and for a `Loop` its `EndLoop`.
    closer: Vec<Value>,
}

impl Liveness {
    /// Finds what the function's writes and barriers depend on.
    pub fn of(function: &Function) -> Self {
        Self::with_root(function, None)
    }

    /// Finds what `root` depends on too.
    pub fn with_root(function: &Function, root: Option<Value>) -> Self {
        let size = function.size();
        let (mut is_live, mut opener, mut closer) = (vec![false; size], vec![TOP; size], vec![TOP; size]);
        // The innermost open bracket and its latest marker, the same for those around it, and the last one closed.
        let (mut inner, mut outer, mut closed) = ((TOP, TOP), Vec::new(), TOP);
        for (value, opener) in function.values().zip(&mut opener) {
            *opener = inner.0;
            match function.op(value) {
                Op::Phi | Op::Exit => *opener = closed,
                Op::If | Op::Loop => outer.push(std::mem::replace(&mut inner, (value, value))),
                Op::Else => closer[std::mem::replace(&mut inner.1, value).index()] = value,
                Op::EndIf | Op::EndLoop => {
                    (closed, closer[inner.1.index()]) = (inner.0, value);
                    inner = outer.pop().unwrap_or((TOP, TOP));
                }
                Op::Write(..) | Op::Barrier(_) => is_live[value.index()] = true,
                op if op.is_global() => *opener = TOP,
                _ => {}
            }
        }
        [Value::FALSE, Value::TRUE].into_iter().chain(root).for_each(|value| is_live[value.index()] = true);
        spread(function, &opener, &closer, &mut is_live);
        let mut live = Vec::with_capacity(size);
        function.values().zip(&is_live).filter(|&(_, &is_live)| is_live).for_each(|(value, _)| live.push(value));
        Self { is_live, live, opener, closer }
    }

    /// Whether `value` matters.
    pub fn is_live(&self, value: Value) -> bool {
        self.is_live[value.index()]
    }

    /// The live values, in order.
    pub fn values(&self) -> impl DoubleEndedIterator<Item = Value> + ExactSizeIterator {
        self.live.iter().copied()
    }

    /// The live values after `value`, in order.
    pub fn after(&self, value: Value) -> &[Value] {
        &self.live[self.live.partition_point(|&other| other <= value)..]
    }

    /// The live parameters of a `Loop`, or the live results of an `EndIf` or `EndLoop`.
    pub fn attached(&self, function: &Function, marker: Value) -> impl Iterator<Item = Value> {
        let later = (marker.0 + 1..function.size() as u32).map(Value);
        let ordered = later.filter(|&value| self.is_live(value) && !function.op(value).is_global());
        ordered.take_while(|&value| matches!(function.op(value), Op::Param | Op::Phi | Op::Exit))
    }

    /// See [`Liveness::opener`](#structfield.opener).
    pub fn opener(&self, value: Value) -> Value {
        self.opener[value.index()]
    }

    /// The next marker of the same bracket.
    pub fn closer(&self, marker: Value) -> Value {
        self.closer[marker.index()]
    }

    /// Whether anything in the second arm of the `If` is live.
    pub fn has_second_arm(&self, branch: Value) -> bool {
        let middle = self.closer(branch);
        (middle.0 + 1..self.closer(middle).0).map(Value).any(|value| self.is_live(value) && self.opener(value) != TOP)
    }
}

/// Marks what the live values need, in one sweep from the last. Only what the sweep has passed has to wait.
fn spread(function: &Function, opener: &[Value], closer: &[Value], is_live: &mut [bool]) {
    let mut waiting = Vec::new();
    for reached in function.values().rev() {
        let mut next = is_live[reached.index()].then_some(reached);
        while let Some(value) = next {
            let mut mark = |needed: Value| {
                if needed > reached && !is_live[needed.index()] {
                    waiting.push(needed);
                }
                is_live[needed.index()] = true;
            };
            function.args(value).iter().for_each(|&arg| mark(arg));
            mark(opener[value.index()]);
            mark(closer[value.index()]);
            next = waiting.pop();
        }
    }
}
