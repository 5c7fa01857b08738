//! Each boolean of a function as a formula, as one lane sees it.
//!
//! A vote is "my bit, or the others'", and the others' is a variable of its own. A loop's boolean parameters start
//! from the strongest [`Guess`], which is weakened until every turn keeps it.

use foldhash::HashSet;
use spirv::Op as S;

use super::formula::{Atom, Formula, Formulas, Without};
use crate::ir::{Function, LaneOp, Op, Type, Value};
use crate::passes::Liveness;
use crate::passes::uniformity::Uniformity;

/// After this many rounds of a nest of loops, nothing is guessed of its parameters. Real code needs four.
const MAX_ROUNDS: usize = 8;

/// What may hold of a boolean parameter in every turn.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Guess {
    /// It keeps its first value.
    Unchanged,
    /// It flips when the lane leaves the loop, as a mask of lanes that have left does.
    FollowsExec,
    /// It keeps its first value in lanes that did not enter.
    UnchangedOutside,
    Nothing,
}

/// What the search is for.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub function: &'a Function,
    pub liveness: &'a Liveness,
    /// Needed only if lanes vote.
    pub uniformity: Option<&'a Uniformity>,
    /// For the proof that lanes are independent: the votes that a lane alone always takes as won. The proof also
    /// follows lanes through brackets that they would skip, so it needs facts that hold off the path too.
    pub won_votes: Option<&'a HashSet<Value>>,
}

/// The formulas of a function's booleans.
pub struct Conditions {
    pub formulas: Formulas,
    formula_of: Vec<Formula>,
    /// The first visible boolean with the same formula.
    first_equal: Vec<Value>,
    /// Booleans whose formula grew too large, and which became variables instead.
    is_opaque: Vec<bool>,
}

struct Scope {
    path: Formula,
    /// The lanes that entered, if this is a loop.
    entered: Formula,
    /// The parameter that says which of them are still in it.
    exec: Option<Value>,
    named_before: usize,
}

impl Conditions {
    pub fn of(setting: Setting) -> Self {
        let Setting { function, liveness, .. } = setting;
        let mut this = Self {
            formulas: Formulas::new(liveness.values().len()),
            formula_of: vec![Formula::FALSE; function.size()],
            first_equal: function.values().collect(),
            is_opaque: vec![false; function.size()],
        };
        this.formula_of[Value::TRUE.index()] = Formula::TRUE;
        let matters = |&value: &Value| {
            value > Value::TRUE && (function.ty(value) == Type::BOOL || function.op(value).is_bracket())
        };
        let values: Vec<Value> = liveness.values().filter(matters).collect();
        let mut round = Round {
            setting,
            guesses: vec![Guess::Unchanged; function.size()],
            least: Guess::Unchanged,
            scopes: Vec::new(),
            names: vec![Some(Value::FALSE), Some(Value::TRUE)],
            named: Vec::new(),
            has_failed: false,
        };
        let mut rest = &values[..];
        while let Some(&first) = rest.first() {
            // A wrong guess is found at the end of its loop, so only the outermost loop around it is read again.
            let last = if function.op(first) == Op::Loop { liveness.closer(first) } else { first };
            let (piece, later) = rest.split_at(rest.iter().take_while(|&&value| value <= last).count());
            for count in 1.. {
                round.least = if count < MAX_ROUNDS { Guess::Unchanged } else { Guess::Nothing };
                round.run(&mut this, piece);
                if !std::mem::take(&mut round.has_failed) {
                    break;
                }
            }
            rest = later;
        }
        this
    }

    pub fn get(&self, value: Value) -> Formula {
        self.formula_of[value.index()]
    }

    pub fn first_equal(&self, value: Value) -> Value {
        self.first_equal[value.index()]
    }

    pub fn is_opaque(&self, value: Value) -> bool {
        self.is_opaque[value.index()]
    }
}

struct Round<'a> {
    setting: Setting<'a>,
    guesses: Vec<Guess>,
    least: Guess,
    scopes: Vec<Scope>,
    /// For each formula, the first visible boolean that has it.
    names: Vec<Option<Value>>,
    /// The formulas that have a name, in the order in which they got it.
    named: Vec<Formula>,
    has_failed: bool,
}

impl Round<'_> {
    fn run(&mut self, conditions: &mut Conditions, values: &[Value]) {
        let function = self.setting.function;
        for &value in values {
            if function.op(value).is_bracket() {
                if let Some(scope) = self.bracket(conditions, value) {
                    self.named.drain(scope.named_before..).for_each(|formula| self.names[formula.index()] = None);
                }
                continue;
            }
            let mut formula = self.formula(conditions, value);
            conditions.is_opaque[value.index()] = formula == Formula::UNKNOWN;
            if formula == Formula::UNKNOWN {
                formula = self.atom(conditions, value);
            }
            conditions.formula_of[value.index()] = formula;
            self.names.resize(self.names.len().max(formula.index() + 1), None);
            let first = *self.names[formula.index()].get_or_insert_with(|| {
                self.named.push(formula);
                value
            });
            let keeps_uniform = self.setting.uniformity.is_none_or(|it| it.agreement(first) >= it.agreement(value));
            conditions.first_equal[value.index()] = if keeps_uniform { first } else { value };
        }
    }

    /// Follows a marker, and gives the scope that it ends.
    fn bracket(&mut self, conditions: &mut Conditions, marker: Value) -> Option<Scope> {
        let Setting { function, liveness, won_votes, .. } = self.setting;
        let op = function.op(marker);
        let ended = if matches!(op, Op::If | Op::Loop) { None } else { self.scopes.pop() };
        let opener = if ended.is_some() { liveness.opener(marker) } else { marker };
        let argument = function.args(opener).first().map_or(Formula::TRUE, |&arg| conditions.get(arg));
        let outer = self.scopes.last().map_or(Formula::TRUE, |scope| scope.path);
        let path = match (op, &ended) {
            (Op::EndLoop, Some(scope)) => {
                self.check_guesses(conditions, marker, scope);
                return ended;
            }
            (Op::EndIf, _) => return ended,
            (Op::If, _) if won_votes.is_none() => conditions.formulas.and(outer, argument),
            (Op::Else, _) if won_votes.is_none() => conditions.formulas.and_not(outer, argument),
            _ => outer,
        };
        let path = if path == Formula::UNKNOWN { outer } else { path };
        let named_before = ended.as_ref().map_or(self.named.len(), |scope| scope.named_before);
        self.scopes.push(Scope { path, entered: argument, exec: None, named_before });
        ended
    }

    fn atom(&self, conditions: &mut Conditions, value: Value) -> Formula {
        let is_uniform = self.setting.uniformity.is_some_and(|uniformity| uniformity.is_uniform(value));
        conditions.formulas.atom(value, if is_uniform { Atom::Uniform } else { Atom::Lane })
    }

    fn formula(&mut self, conditions: &mut Conditions, value: Value) -> Formula {
        let Setting { function, liveness, won_votes, .. } = self.setting;
        let (op, args) = (function.op(value), function.args(value));
        let [a, b, c] = [0, 1, 2].map(|index| args.get(index).map_or(Formula::FALSE, |&arg| conditions.get(arg)));
        match (op, op.core()) {
            (_, Some(S::LogicalAnd)) => conditions.formulas.and(a, b),
            (_, Some(S::LogicalOr)) => conditions.formulas.or(a, b),
            (_, Some(S::LogicalNotEqual)) => conditions.formulas.xor(a, b),
            (_, Some(S::LogicalNot)) => conditions.formulas.not(a),
            (_, Some(S::Select)) => conditions.formulas.choose(a, b, c),
            (Op::Phi, _) => {
                let condition = conditions.get(function.args(liveness.opener(value))[0]);
                conditions.formulas.choose(condition, a, b)
            }
            (Op::Exit, _) => a,
            (Op::Undefined, _) => Formula::FALSE,
            (Op::Param, _) => self.param(conditions, value),
            (Op::Lanes(LaneOp::Any), _) => {
                let formulas = &mut conditions.formulas;
                let others = formulas.atom(value, Atom::Others);
                if won_votes.is_some_and(|votes| votes.contains(&value)) {
                    return formulas.choose(others, a, Formula::TRUE);
                }
                let possible = formulas.without(a, Without::Any(Atom::Lane));
                formulas.choose(others, possible, a)
            }
            (Op::Lanes(LaneOp::QuadAny), _) => {
                let neighbours = self.atom(conditions, value);
                conditions.formulas.or(a, neighbours)
            }
            _ => self.atom(conditions, value),
        }
    }

    fn param(&mut self, conditions: &mut Conditions, param: Value) -> Formula {
        let initial = conditions.get(self.setting.function.args(param)[0]);
        let own = self.atom(conditions, param);
        let guess = &mut self.guesses[param.index()];
        let Some(scope) = self.scopes.last_mut() else { return own };
        *guess = self.least.max(*guess);
        let starts_as = conditions.formulas.settled(scope.entered, initial);
        if *guess == Guess::FollowsExec && (scope.exec.is_none() || starts_as.is_none()) {
            *guess = Guess::UnchangedOutside;
        }
        if *guess == Guess::UnchangedOutside && initial == scope.entered {
            scope.exec.get_or_insert(param);
        }
        let exec = scope.exec.map_or(Formula::UNKNOWN, |exec| conditions.get(exec));
        guessed(&mut conditions.formulas, *guess, scope.entered, initial, [exec, own])
    }

    fn check_guesses(&mut self, conditions: &mut Conditions, end: Value, scope: &Scope) {
        let Setting { function, liveness, .. } = self.setting;
        let again = conditions.get(function.args(end)[0]);
        let again = conditions.formulas.and(scope.path, again);
        let exec = scope.exec.map_or(Formula::UNKNOWN, |exec| conditions.get(function.args(exec)[1]));
        for param in liveness.attached(function, liveness.opener(end)) {
            let guess = &mut self.guesses[param.index()];
            if function.ty(param) != Type::BOOL || *guess == Guess::Nothing {
                continue;
            }
            let [initial, next] = [0, 1].map(|index| conditions.get(function.args(param)[index]));
            let expected = guessed(&mut conditions.formulas, *guess, scope.entered, initial, [exec, next]);
            if !conditions.formulas.agree(again, expected, next) {
                *guess = [Guess::FollowsExec, Guess::UnchangedOutside, Guess::Nothing][*guess as usize];
                self.has_failed = true;
            }
        }
    }
}

/// What `guess` says a parameter is, given what the loop's EXEC and the parameter itself are.
fn guessed(
    formulas: &mut Formulas,
    guess: Guess,
    entered: Formula,
    initial: Formula,
    [exec, own]: [Formula; 2],
) -> Formula {
    match guess {
        Guess::Unchanged => initial,
        Guess::FollowsExec => {
            let has_left = formulas.and_not(entered, exec);
            formulas.xor(initial, has_left)
        }
        Guess::UnchangedOutside => formulas.choose(entered, own, initial),
        Guess::Nothing => own,
    }
}
