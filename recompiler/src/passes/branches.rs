//! Puts each run of reads and writes under one predicate into an ordinary branch, with the arithmetic that only they
//! need. A select on that predicate becomes a phi.

use spirv::Op as S;

use super::Liveness;
use super::rewrite::Rewriter;
use crate::ir::{Function, Interface, Op, Type, Value};

/// Where a node goes while a run is open.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Position {
    Before,
    Inside,
    After,
}

fn predicate(function: &Function, value: Value) -> Option<Value> {
    matches!(function.op(value), Op::Read(..) | Op::Write(..)).then(|| function.args(value)[0])
}

/// For each value, a predicate under which all its uses are: `TRUE` if there is no other.
fn guards(function: &Function, liveness: &Liveness) -> Vec<Value> {
    let mut guards = vec![Value::FALSE; function.size()];
    for param in liveness.values().filter(|&value| function.op(value) == Op::Param) {
        guards[function.args(param)[1].index()] = Value::TRUE;
    }
    for value in liveness.values().rev() {
        let (op, args) = (function.op(value), function.args(value));
        for (index, &arg) in args.iter().enumerate() {
            let guard = match (op, index) {
                (Op::Read(..) | Op::Write(..), 1..) | (Op::SELECT, 1) => args[0],
                _ if op.core() == Some(S::LogicalAnd) && args[1 - index] < arg => args[1 - index],
                (Op::Pure(_) | Op::Exact(_) | Op::NonUniform(_) | Op::Call(..), _) => guards[value.index()],
                _ => Value::TRUE,
            };
            let known = &mut guards[arg.index()];
            *known = if *known == Value::FALSE || *known == guard { guard } else { Value::TRUE };
        }
    }
    guards
}

/// A function whose every predicate is `TRUE`, unless this is one already.
pub fn recover_branches(
    function: &Function,
    liveness: &Liveness,
    interface: &Interface,
) -> Option<(Function, Interface)> {
    liveness.values().filter_map(|value| predicate(function, value)).find(|&predicate| predicate != Value::TRUE)?;
    let guards = guards(function, liveness);
    let mut run = Run {
        rewriter: Rewriter::new(function, liveness, interface.clone()),
        predicate: Value::TRUE,
        positions: vec![Position::Before; function.size()],
        waiting: Vec::new(),
    };
    for value in liveness.values() {
        if !run.rewriter.wants(value) {
            continue;
        }
        let op = function.op(value);
        let latest =
            || function.args(value).iter().map(|arg| run.positions[arg.index()]).max().unwrap_or(Position::Before);
        let position = match predicate(function, value) {
            Some(predicate) => {
                if predicate != run.predicate || latest() == Position::After {
                    run.close();
                    run.predicate = predicate;
                }
                if predicate == Value::TRUE { Position::Before } else { Position::Inside }
            }
            None if op.is_bracket() || matches!(op, Op::Barrier(_)) => {
                run.close();
                Position::Before
            }
            None if run.predicate == Value::TRUE || op.is_global() => Position::Before,
            None => match latest() {
                Position::After => Position::After,
                _ if guards[value.index()] == run.predicate && !looks_at_other_lanes(op) => Position::Inside,
                Position::Inside if looks_at_other_lanes(op) || may_ignore_an_argument(op, function.ty(value)) => {
                    Position::After
                }
                position => position,
            },
        };
        if position == Position::Before {
            run.rewriter.copy(value);
        } else {
            run.positions[value.index()] = position;
            run.waiting.push(value);
        }
    }
    run.close();
    Some(run.rewriter.b.finish())
}

fn looks_at_other_lanes(op: Op) -> bool {
    matches!(op, Op::Lanes(_) | Op::Quad(_))
}

/// Whether a node can have a defined result in lanes that did not make one of its arguments.
fn may_ignore_an_argument(op: Op, ty: Type) -> bool {
    op == Op::SELECT || ty == Type::BOOL || op.core() == Some(S::CompositeConstruct)
}

struct Run<'a> {
    rewriter: Rewriter<'a>,
    /// `TRUE` while no run is open.
    predicate: Value,
    positions: Vec<Position>,
    waiting: Vec<Value>,
}

impl Run<'_> {
    fn close(&mut self) {
        let predicate = std::mem::replace(&mut self.predicate, Value::TRUE);
        if predicate == Value::TRUE {
            return;
        }
        let Self { rewriter, positions, waiting, .. } = self;
        let old = rewriter.old;
        let at = |position| {
            waiting.iter().copied().filter({
                let positions = &*positions;
                move |value| positions[value.index()] == position
            })
        };
        let condition = rewriter.get(predicate);
        rewriter.b.add(Op::If, Type::VOID, &[condition]);
        for value in at(Position::Inside) {
            let (node, mut args) = (old.node(value), rewriter.args(value));
            if let Op::Read(..) | Op::Write(..) = node.op {
                args[0] = Value::TRUE;
            }
            rewriter.b.offset = node.offset;
            let new = rewriter.b.add(node.op, node.ty, &args);
            rewriter.set(value, new);
        }
        rewriter.b.add(Op::Else, Type::VOID, &[]);
        rewriter.b.add(Op::EndIf, Type::VOID, &[]);
        let mut rest = Vec::new();
        for value in at(Position::After) {
            match old.matches(value, S::Select) {
                Some([when, new, kept])
                    if when == predicate
                        && positions[new.index()] == Position::Inside
                        && positions[kept.index()] == Position::Before =>
                {
                    let args = [rewriter.get(new), rewriter.get(kept)];
                    let phi = rewriter.b.add(Op::Phi, old.ty(value), &args);
                    rewriter.set(value, phi);
                }
                _ => rest.push(value),
            }
        }
        for value in at(Position::Inside) {
            if old.ty(value) != Type::VOID && !rewriter.is_handle(value) {
                let args = [rewriter.get(value), rewriter.b.undefined(old.ty(value))];
                let phi = rewriter.b.add(Op::Phi, old.ty(value), &args);
                rewriter.set(value, phi);
            }
        }
        rest.into_iter().for_each(|value| rewriter.copy(value));
        waiting.drain(..).for_each(|value| positions[value.index()] = Position::Before);
    }
}
