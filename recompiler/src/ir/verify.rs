//! Checks the rules that open this module.

use spirv::Op as S;

use super::{Function, Op, Type, Value};
use crate::Error;

/// Checks brackets, visibility and the types that passes rely on.
///
/// # Errors
/// An internal error that names the node and the rule it breaks.
pub fn verify(function: &Function) -> Result<(), Error> {
    let mut checker = Checker { function, scope_of: Vec::new(), is_open: vec![true], open: Vec::new(), closed: None };
    for value in function.values() {
        checker.check(value).map_err(|rule| {
            let node = function.node(value);
            Error::internal(format!("%{} = {:?} {:?}: {rule}", value.0, node.op, function.args(value))).at(node.offset)
        })?;
    }
    if checker.open.is_empty() { Ok(()) } else { Err(Error::internal("a bracket is left open")) }
}

struct Bracket {
    op: Op,
    /// The scopes of the two arms. Both are the body's for a loop.
    scopes: [usize; 2],
    params: Vec<Value>,
}

struct Checker<'a> {
    function: &'a Function,
    scope_of: Vec<usize>,
    is_open: Vec<bool>,
    open: Vec<Bracket>,
    /// The bracket whose results may still follow.
    closed: Option<Bracket>,
}

fn ensure(holds: bool, rule: &'static str) -> Result<(), &'static str> {
    if holds { Ok(()) } else { Err(rule) }
}

impl Checker<'_> {
    fn is_visible(&self, value: Value, also: usize) -> bool {
        self.scope_of.get(value.index()).is_some_and(|&scope| scope == also || self.is_open[scope])
    }

    fn new_scope(&mut self) -> usize {
        self.is_open.push(true);
        self.is_open.len() - 1
    }

    fn check(&mut self, value: Value) -> Result<(), &'static str> {
        let (op, args) = (self.function.op(value), self.function.args(value));
        let mut scopes = [0; 2];
        if matches!(op, Op::Phi | Op::Exit) {
            let wanted = if op == Op::Phi { Op::Else } else { Op::Loop };
            scopes = self.closed.as_ref().filter(|closed| closed.op == wanted).ok_or("not after its bracket")?.scopes;
        } else if !op.is_global() {
            self.closed = None;
        }
        for (index, &arg) in args.iter().enumerate().take(if op == Op::Param { 1 } else { usize::MAX }) {
            ensure(self.is_visible(arg, scopes[index.min(1)]), "an argument is not visible")?;
        }
        self.scope_of.push(self.open.last().filter(|_| !op.is_global()).map_or(0, |bracket| bracket.scopes[1]));
        match op {
            Op::If | Op::Loop => {
                let scopes = [self.new_scope(); 2];
                self.open.push(Bracket { op, scopes, params: Vec::new() });
            }
            Op::Param => {
                let bracket = self.open.last_mut().filter(|open| open.op == Op::Loop).ok_or("not in a loop")?;
                ensure(self.scope_of[args[0].index()] != bracket.scopes[0], "starts with a value of its own loop")?;
                bracket.params.push(value);
            }
            Op::Else | Op::EndIf | Op::EndLoop => self.close(op)?,
            _ => {}
        }
        self.check_types(value)
    }

    fn close(&mut self, op: Op) -> Result<(), &'static str> {
        let mut bracket = self.open.pop().ok_or("closes nothing")?;
        let pairs = matches!((bracket.op, op), (Op::If, Op::Else) | (Op::Else, Op::EndIf) | (Op::Loop, Op::EndLoop));
        ensure(pairs, "closes another kind of bracket")?;
        let next_is_visible = |&param: &Value| self.is_visible(self.function.args(param)[1], 0);
        ensure(bracket.params.iter().all(next_is_visible), "a parameter's next value is not visible")?;
        self.is_open[bracket.scopes[1]] = false;
        if op == Op::Else {
            bracket.op = op;
            bracket.scopes[1] = self.new_scope();
            self.open.push(bracket);
        } else {
            self.closed = Some(bracket);
        }
        Ok(())
    }

    fn check_types(&self, value: Value) -> Result<(), &'static str> {
        let function = self.function;
        let (op, ty, args) = (function.op(value), function.ty(value), function.args(value));
        let all_are = |args: &[Value], ty: Type| args.iter().all(|&arg| function.ty(arg) == ty);
        let same = match op {
            Op::If | Op::EndLoop | Op::Read(..) | Op::Write(..) => all_are(&args[..1], Type::BOOL),
            Op::Phi | Op::Param | Op::Exit => all_are(args, ty),
            Op::SELECT => all_are(&args[1..], ty),
            Op::LaneBit => all_are(args, Type::U32),
            Op::Call(helper, _) => args.iter().map(|&arg| function.ty(arg)).eq(helper.parameters.iter().copied()),
            _ => match op.core() {
                Some(S::LogicalAnd | S::LogicalOr | S::LogicalNot | S::FAdd | S::FSub | S::FMul | S::FNegate) => {
                    all_are(args, ty)
                }
                _ => true,
            },
        };
        ensure(same, "an argument has the wrong type")
    }
}
