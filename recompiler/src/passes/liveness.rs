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
        let mut waiting = Vec::from_iter(root);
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
                Op::Write(..) | Op::Barrier(_) => waiting.push(value),
                _ => {}
            }
        }
        this.is_live[..2].fill(true);
        while let Some(value) = waiting.pop() {
            if !std::mem::replace(&mut this.is_live[value.index()], true) {
                for needs in [function.args(value), &[this.opener(value), this.closer(value)]] {
                    needs.iter().filter(|&&needed| !this.is_live(needed)).for_each(|&needed| waiting.push(needed));
                }
            }
        }
        this.live.extend(function.values().filter(|value| this.is_live[value.index()]));
        this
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
        let ordered = self.after(marker).iter().copied().filter(|&value| !function.op(value).is_global());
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
        let inside = self.after(middle).iter().take_while(|&&value| value < self.closer(middle));
        inside.into_iter().any(|&value| self.opener(value) != TOP)
    }
}
