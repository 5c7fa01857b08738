//! Runs stretches of f16 code on the device's own arithmetic, with one test at the end of each. A stretch that met a NaN
//! is done again by the helpers, in a branch. Testing or mending each result would cost a GPU several times the work.

use std::cell::RefCell;

use smallvec::SmallVec;
use spirv::{Op as S, SelectionControl};

use super::convert::is_nan;
use super::native::{self, pair};
use crate::decode::Opcode::{self, *};
use crate::ir::{Function, Interface, Op, Type, Value};
use crate::passes::{Liveness, Rewriter};
use crate::translate::alu::rules::Rules;
use crate::translate::alu::term::Term;

/// A stretch keeps its inputs in registers until its end, so a long one is cut.
const MAX_NODES: usize = 192;

/// Takes lowered code. Gives nothing if that has no such f16 operation.
pub(crate) fn take_shortcuts(
    function: &Function,
    liveness: &Liveness,
    interface: &Interface,
) -> Option<(Function, Interface)> {
    let rules = liveness.values().find_map(|value| native::rules_of(function.op(value)))?;
    // To keep every payload is to mend each result before the next operation sees it.
    let limit = if rules.has(Rules::KEEP_PAYLOADS) { 1 } else { MAX_NODES };
    let (mut stretch, mut is_inside) = (Vec::new(), vec![false; function.size()]);
    Some(Rewriter::new(function, liveness, interface.clone()).run(|rewriter, value| {
        let op = function.op(value);
        let opcode = native::rules_of(op).map(Rules::opcode);
        let follows = function.args(value).iter().any(|arg| is_inside[arg.index()]);
        let joins = opcode.is_some() || follows && function.ty(value) == Type::U32 && only_moves_halves(op);
        if op.is_bracket() || follows && !joins || stretch.len() == limit {
            close(rewriter, &stretch);
            stretch.drain(..).for_each(|value| is_inside[value.index()] = false);
        }
        if opcode.is_some() || joins && !stretch.is_empty() {
            stretch.push(value);
            is_inside[value.index()] = true;
        }
        let (opcode, args) = (opcode?, rewriter.args(value));
        let builder = RefCell::new(&mut rewriter.b);
        let words: SmallVec<[Term; 3]> = args.iter().map(|&arg| Term::new(&builder, arg)).collect();
        Some(native::quick(opcode, &words).value)
    }))
}

/// Whether it is one of the steps that lie between f16 operations. Any value is harmless to these.
fn only_moves_halves(op: Op) -> bool {
    use S::{BitFieldInsert, BitFieldUExtract, BitwiseAnd, BitwiseOr, BitwiseXor, Select};
    let is_move = |op| {
        matches!(op, S::ShiftLeftLogical | S::ShiftRightLogical | BitFieldInsert | BitFieldUExtract)
            || matches!(op, BitwiseAnd | BitwiseOr | BitwiseXor | Select)
    };
    matches!(op, Op::Call(..)) || op.core().is_some_and(is_move)
}

/// Ends a stretch: its values become those of the helpers wherever the quick ones are in doubt.
fn close(rewriter: &mut Rewriter, stretch: &[Value]) {
    let Some(doubt) = doubt(rewriter, stretch) else { return };
    // The steps after the last operation are made again from the settled values, and not in both arms.
    let last = stretch.iter().rposition(|&value| native::rules_of(rewriter.old.op(value)).is_some());
    let (stretch, tail) = stretch.split_at(last.map_or(0, |last| last + 1));
    let quick: Vec<_> = stretch.iter().map(|&value| rewriter.get(value)).collect();
    let control = rewriter.b.literal(SelectionControl::DONT_FLATTEN.bits());
    rewriter.b.add(Op::If, Type::VOID, &[doubt, control]);
    stretch.iter().for_each(|&value| rewriter.copy(value));
    rewriter.b.add(Op::Else, Type::VOID, &[]);
    rewriter.b.add(Op::EndIf, Type::VOID, &[]);
    for (&value, quick) in stretch.iter().zip(quick) {
        let args = [rewriter.get(value), quick];
        let phi = rewriter.b.add(Op::Phi, Type::U32, &args);
        rewriter.set(value, phi);
    }
    tail.iter().for_each(|&value| rewriter.copy(value));
}

/// True if any quick result of the stretch may be wrong, and seldom otherwise.
fn doubt(rewriter: &mut Rewriter, stretch: &[Value]) -> Option<Value> {
    let old = rewriter.old;
    let operations = stretch.iter().filter_map(|&value| Some((native::rules_of(old.op(value))?.opcode(), value)));
    let (mut watched, mut covered, mut product) = (Vec::new(), Vec::new(), None);
    for (opcode, value) in operations {
        let (result, sources) = (rewriter.get(value), rewriter.args(value));
        if passes_nans_on(opcode) {
            watched.push(result);
            covered.extend(&sources);
        } else {
            watched.extend(&sources);
            covered.push(result);
        }
        if matches!(opcode, VFmaF16 | VPkFmaF16) {
            // The newest source is the least likely to be a constant.
            product = product.max(sources.into_iter().max());
        }
    }
    watched.retain(|word| !covered.contains(word));
    watched.sort_unstable();
    watched.dedup();
    let builder = RefCell::new(&mut rewriter.b);
    let words = watched.into_iter().map(|word| Term::new(&builder, word));
    let may_have_nan = |word: &Term| {
        word.known().is_none() || [false, true].into_iter().any(|upper| is_nan(word.half(upper)).value == Value::TRUE)
    };
    // A sum keeps a NaN, in one instruction for both halves.
    let sum = words.filter(may_have_nan).map(pair).reduce(|sum, next| sum.apply(S::FAdd, &[next]))?;
    let has_nan = sum.element(0).is_nan() | sum.element(1).is_nan();
    Some(product.map_or(has_nan, |any| has_nan | native::rounds_twice(Term::new(&builder, any))).value)
}

fn passes_nans_on(opcode: Opcode) -> bool {
    !matches!(opcode, VMinF16 | VMaxF16)
}
