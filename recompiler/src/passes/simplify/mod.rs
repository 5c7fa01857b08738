//! Removes what EXEC left behind, by reasoning about the conditions under which values matter.

mod conditions;
mod demand;
mod formula;
mod independence;

use foldhash::HashSet;

use self::conditions::Setting;
use self::demand::{Demand, Entangled};
use super::Liveness;
use super::rewrite::Rewriter;
use super::uniformity::Uniformity;
use crate::ir::{Function, Interface, LaneOp, Meeting, Op, Place, Type, Value};

/// The function as one lane runs it when it goes its own way, if that is proved to give the same results.
pub fn separate_lanes(
    function: &Function,
    liveness: &Liveness,
    interface: &Interface,
) -> Option<(Function, Interface)> {
    let uniformity = Uniformity::of(function, liveness, interface);
    let won_votes = votes_around_meetings(function, liveness);
    let setting = Setting { function, liveness, uniformity: Some(&uniformity), won_votes: Some(&won_votes) };
    let note = |Entangled(value): &Entangled| {
        tracing::debug!(offset = function.node(*value).offset, node = value.index(), "lanes depend on each other");
    };
    let demand = Demand::of(setting, interface).inspect_err(note).ok()?;
    Some(Rewriter::new(&demand.edited, liveness, interface.clone()).run(|rewriter, value| match function.op(value) {
        Op::Place(Place::Exists) => Some(Value::TRUE),
        Op::Lanes(LaneOp::Any) if won_votes.contains(&value) => Some(Value::TRUE),
        Op::Lanes(LaneOp::Any | LaneOp::First) if demand.matters(value) => {
            Some(rewriter.get(demand.edited.args(value)[0]))
        }
        Op::EndLoop => {
            let stays = demand.loops[&liveness.opener(value)].stays[1];
            let [again, stays] = [demand.edited.args(value)[0], stays].map(|bit| rewriter.get(bit));
            let again = rewriter.b.and(again, stays);
            rewriter.close_loop(value, again);
            Some(value)
        }
        _ => stand_in(&demand, rewriter, value),
    }))
}

/// The function without the selects, conditions and values that make no difference.
pub fn simplify(function: &Function, liveness: &Liveness, interface: &Interface) -> Option<(Function, Interface)> {
    let has_votes = liveness.values().any(|value| matches!(function.op(value), Op::Lanes(_)));
    let uniformity = has_votes.then(|| Uniformity::of(function, liveness, interface));
    let demand =
        Demand::of(Setting { function, liveness, uniformity: uniformity.as_ref(), won_votes: None }, interface).ok()?;
    let mut rewriter = Rewriter::new(&demand.edited, liveness, interface.clone());
    rewriter.keeps_loop_hints = has_votes;
    Some(rewriter.run(|rewriter, value| stand_in(&demand, rewriter, value)))
}

/// Any value of the right type, if `value` matters to no lane.
fn stand_in(demand: &Demand, rewriter: &mut Rewriter, value: Value) -> Option<Value> {
    let node = demand.edited.node(value);
    let is_needed = demand.matters(value) || node.op.is_bracket() || node.op.is_global();
    (!is_needed).then(|| if node.ty == Type::BOOL { Value::FALSE } else { rewriter.b.undefined(node.ty) })
}

/// The votes of skip branches that hold a barrier between lanes. No lane may skip those.
fn votes_around_meetings(function: &Function, liveness: &Liveness) -> HashSet<Value> {
    let mut seen = HashSet::default();
    let mut votes = HashSet::default();
    for barrier in liveness.values().filter(|&value| matches!(function.op(value), Op::Barrier(Meeting::Wave))) {
        let mut bracket = liveness.opener(barrier);
        while function.op(bracket).is_bracket() && seen.insert(bracket) {
            if function.op(bracket) == Op::If {
                let condition = function.args(bracket)[0];
                let vote = function.matches(condition, spirv::Op::LogicalNot).map_or(condition, |[vote]| vote);
                votes.extend((function.op(vote) == Op::Lanes(LaneOp::Any)).then_some(vote));
            }
            bracket = liveness.opener(bracket);
        }
    }
    votes
}
