//! A function as text, a node to a line.

use std::fmt;

use super::types::COMMON;
use super::{Code, Function, Op, Type, Value};

impl Function {
    fn write_operand(&self, out: &mut fmt::Formatter<'_>, value: Value) -> fmt::Result {
        match self.op(value) {
            Op::Constant(bits) if self.ty(value) == Type::BOOL => write!(out, " {}", bits != 0),
            Op::Constant(bits) => write!(out, " {bits:#x}"),
            Op::Literal(word) => write!(out, " #{word}"),
            Op::Undefined => write!(out, " undefined"),
            _ => write!(out, " %{}", value.0),
        }
    }
}

impl fmt::Display for Function {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut depth = 0_usize;
        for value in self.values() {
            let (op, ty) = (self.op(value), self.ty(value));
            if matches!(op, Op::Constant(_) | Op::Literal(_) | Op::Undefined) {
                continue;
            }
            depth = depth.saturating_sub(matches!(op, Op::Else | Op::EndIf | Op::EndLoop).into());
            write!(out, "{:5x} {:indent$}", self.node(value).offset, "", indent = 2 * depth)?;
            depth += usize::from(matches!(op, Op::If | Op::Else | Op::Loop));
            match COMMON.get(ty.index()) {
                _ if ty == Type::VOID => {}
                Some((name, _)) => write!(out, "%{}: {name} = ", value.0)?,
                None => write!(out, "%{}: T{} = ", value.0, ty.index())?,
            }
            match op {
                Op::Pure(Code::Core(op)) => write!(out, "{op:?}")?,
                Op::Pure(Code::Glsl(op)) => write!(out, "{op:?}")?,
                Op::Call(helper, variant) => write!(out, "Call {}/{variant}", helper.name)?,
                _ => write!(out, "{op:?}")?,
            }
            for &arg in self.args(value) {
                self.write_operand(out, arg)?;
            }
            writeln!(out)?;
        }
        Ok(())
    }
}
