//! f32 and f64 instructions.

mod arithmetic;
mod convert;
mod cube;
mod divide;
mod exponent;
mod format;

use spirv::GlslStd450Op as Glsl;

pub(super) use convert::to_integer;
pub(super) use divide::fix_quotient;
pub(super) use exponent::{exponent_of, mantissa_of};
pub(super) use format::{Format, flush, magnified};

use super::Rules;
use super::operation::{Operation, Output};
use super::term::{Term, helper};
use crate::decode::{Opcode, OutputScale};
use crate::ir::Type;

/// An instruction whose result is an f32 or an f64.
pub(super) fn translate(op: &Operation) -> Option<Output> {
    if matches!(op.opcode, Opcode::VDivScaleF32 | Opcode::VDivScaleF64) {
        let (scaled, flag) = divide::scale(op);
        return Some(Output::from(finish(op, scaled)).with_flag(flag));
    }
    let result = arithmetic::translate(op).or_else(|| convert::to_float(op)).or_else(|| divide::translate(op))?;
    Some(finish(op, result).into())
}

/// What `omod` multiplies by. The hardware ignores it in IEEE mode, and where results keep their denormals.
pub(super) fn output_scale(op: &Operation, width: u32) -> Option<f64> {
    let scale = match op.instruction.modifiers.omod {
        OutputScale::None => return None,
        OutputScale::Times2 => 2.0,
        OutputScale::Times4 => 4.0,
        OutputScale::Half => 0.5,
    };
    (op.rules.flushes_results(width) && !op.rules.has(Rules::IEEE)).then_some(scale)
}

/// Flushes an f64 result as the mode says, and applies `omod` and `clamp`.
fn finish<'a>(op: &Operation<'a>, result: Term<'a>) -> Term<'a> {
    let width = op.result_type().bits();
    let is_chosen = matches!(op.opcode, Opcode::VMinF64 | Opcode::VMaxF64);
    let settle = |x| if width == 64 && op.rules.flushes_results(64) { flush(x) } else { x };
    let mut x = if is_chosen { result } else { settle(result) };
    if let Some(scale) = output_scale(op, width) {
        x = x.call(Format::of(x).pick(&SCALE_RESULT), 0, &[x.constant(scale)]);
    }
    match (op.clamps(), op.rules.has(Rules::DX10_CLAMP)) {
        (false, _) => x,
        (true, true) => x.clamp(0.0, 1.0),
        (true, false) => x.is_nan().pick(x, x.clamp(0.0, 1.0)),
    }
}

// `omod` turns -0 and denormals into +0.
helper!(SCALE_RESULT<F>(F, F) -> F = |_, [x, scale]| Format::is_tiny(x * scale).pick(0.0, x * scale));

/// `x - round(x)`: an angle in turns, brought within half a turn of zero without error.
pub(super) fn reduce_turns(x: Term) -> Term {
    x - x.apply(Glsl::RoundEven, &[])
}
