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
        let mut this = Self {
            is_live: vec![false; size],
            live: Vec::with_capacity(size),
            opener: Vec::with_capacity(size),
            closer: vec![TOP; size],
        };
        let (mut open, mut closed) = (Vec::new(), TOP);
        for value in function.values() {
            let op = function.op(value);
            let (opener, last_marker) = open.last().copied().unwrap_or((TOP, TOP));
            this.opener.push(match op {
                Op::Phi | Op::Exit => closed,
                _ if op.is_global() => TOP,
                _ => opener,
            });
            match op {
                Op::If | Op::Loop => open.push((value, value)),
                Op::Else | Op::EndIf | Op::EndLoop => {
                    this.closer[last_marker.index()] = value;
                    open.pop();
                    open.extend((op == Op::Else).then_some((opener, value)));
                    closed = opener;
                }
                Op::Write(..) | Op::Barrier(_) => this.is_live[value.index()] = true,
                _ => {}
            }
        }
        [Value::FALSE, Value::TRUE].into_iter().chain(root).for_each(|value| this.is_live[value.index()] = true);
        this.spread(function);
        this.live.extend(function.values().filter(|value| this.is_live[value.index()]));
        this
    }

    /// Marks what the live values need, in one sweep from the last. Only what the sweep has passed has to wait.
    fn spread(&mut self, function: &Function) {
        let mut waiting = Vec::new();
        for reached in function.values().rev() {
            let mut next = self.is_live(reached).then_some(reached);
            while let Some(value) = next {
                let brackets = [self.opener(value), self.closer(value)];
                let mut mark = |&needed: &Value| {
                    if needed > reached && !self.is_live(needed) {
                        waiting.push(needed);
                    }
                    self.is_live[needed.index()] = true;
                };
                function.args(value).iter().for_each(&mut mark);
                brackets.iter().for_each(mark);
                next = waiting.pop();
            }
        }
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
