//! What a quick look at an address tells: its alignment keeps wide accesses wide, and its bound spares range checks.

use spirv::{GlslStd450Op as Glsl, Op as S};

use crate::ir::{Builder, Code, LaneOp, Op, Place, Type, Value};

/// The most nodes that one question looks at.
const BUDGET: u32 = 48;

/// Whether `conclusion` plainly holds wherever `premise` does.
pub(in crate::translate) fn implies(b: &Builder, premise: Value, conclusion: Value) -> bool {
    fn search(b: &Builder, premise: Value, conclusion: Value, budget: &mut u32) -> bool {
        if premise == conclusion || conclusion == Value::TRUE {
            return true;
        }
        if *budget == 0 {
            return false;
        }
        *budget -= 1;
        if let Some(parts) = b.matches::<2>(conclusion, S::LogicalAnd)
            && parts.iter().all(|&part| search(b, premise, part, budget))
        {
            return true;
        }
        (b.op(conclusion) == Op::Lanes(LaneOp::QuadAny) && search(b, premise, b.args(conclusion)[0], budget))
            || b.matches::<2>(premise, S::LogicalAnd)
                .is_some_and(|parts| parts.iter().any(|&part| search(b, part, conclusion, budget)))
    }
    // The premise usually holds the conclusion as one of its outermost factors.
    let mut factors =
        std::iter::successors(Some(premise), |&value| b.matches::<2>(value, S::LogicalAnd).map(|parts| parts[0]));
    factors.by_ref().take(8).any(|factor| factor == conclusion) || search(b, premise, conclusion, &mut { BUDGET })
}

/// `value` as the lanes in `active` see it, without the selections that keep other lanes' registers.
pub(in crate::translate) fn active_value(b: &Builder, active: Value, mut value: Value) -> Value {
    for _ in 0..8 {
        match b.matches(value, S::Select) {
            Some([condition, written, _]) if implies(b, active, condition) => value = written,
            _ => break,
        }
    }
    value
}

/// What is known of a 32-bit integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Bounds {
    /// How many of its lowest bits are zero.
    pub zeros: u32,
    pub max: u32,
}

impl Bounds {
    pub const ANY: Self = Self::up_to(u32::MAX);

    const fn up_to(max: u32) -> Self {
        Self { zeros: 0, max }
    }

    pub const fn exactly(value: u32) -> Self {
        Self { zeros: value.trailing_zeros(), max: value }
    }

    /// What is known of `value` in the lanes in `active`.
    pub fn of(b: &Builder, active: Value, value: Value) -> Self {
        Search { b, active, budget: BUDGET }.bounds(value)
    }

    pub fn plus(self, other: Self) -> Self {
        Self { zeros: self.zeros.min(other.zeros), max: self.max.saturating_add(other.max) }
    }

    fn times(self, other: Self) -> Self {
        Self { zeros: (self.zeros + other.zeros).min(32), max: self.max.saturating_mul(other.max) }
    }

    fn or(self, other: Self) -> Self {
        Self { zeros: self.zeros.min(other.zeros), max: self.max.max(other.max) }
    }
}

struct Search<'a> {
    b: &'a Builder,
    active: Value,
    budget: u32,
}

impl Search<'_> {
    fn bounds(&mut self, value: Value) -> Bounds {
        let b = self.b;
        let value = active_value(b, self.active, value);
        if self.budget == 0 || b.ty(value) != Type::U32 {
            return Bounds::ANY;
        }
        self.budget -= 1;
        let interface = &b.interface;
        let compute = interface.model == spirv::ExecutionModel::GLCompute;
        match (b.op(value), b.args(value)) {
            (Op::Constant(bits), _) => Bounds::exactly(bits as u32),
            (Op::Place(Place::Lane), _) => Bounds::up_to(interface.wave_size - 1),
            // The lanes that pad the last wave have ids past the workgroup's size, and a guest can switch them on.
            (Op::Place(Place::Axis(axis)), _) if compute && interface.threads().is_multiple_of(interface.wave_size) => {
                Bounds::up_to(interface.workgroup_size[usize::from(axis)] - 1)
            }
            (Op::Place(Place::Wave), _) if compute => Bounds::up_to((interface.threads() - 1) / interface.wave_size),
            (Op::Place(_), _) if compute => {
                Bounds::up_to(interface.threads().next_multiple_of(interface.wave_size) - 1)
            }
            (Op::SELECT, &[_, x, y]) | (Op::Phi, &[x, y]) => self.bounds(x).or(self.bounds(y)),
            (Op::Exit, &[x]) => self.bounds(x),
            (Op::Pure(Code::Core(S::BitFieldUExtract)), &[x, first, count]) => match (b.bits(first), b.bits(count)) {
                (Some(first @ ..32), Some(count @ ..32)) => {
                    Bounds::up_to((self.bounds(x).max >> first).min((1 << count) - 1))
                }
                _ => Bounds::ANY,
            },
            (Op::Pure(code), &[x, y]) => self.binary(code, x, y),
            _ => Bounds::ANY,
        }
    }

    fn binary(&mut self, code: Code, x: Value, y: Value) -> Bounds {
        let shift = self.b.bits(y).filter(|&bits| bits < 32).map(|bits| bits as u32);
        // The second operand is the more likely to be a constant, which must not miss out on the budget.
        let mut both = || {
            let y = self.bounds(y);
            (self.bounds(x), y)
        };
        match (code, shift) {
            (Code::Core(S::IAdd), _) => {
                let (x, y) = both();
                x.plus(y)
            }
            (Code::Core(S::BitwiseOr | S::BitwiseXor), _) => {
                let (x, y) = both();
                let filled = u32::MAX.checked_shr((x.max | y.max).leading_zeros()).unwrap_or(0);
                Bounds { max: x.plus(y).max.min(filled), ..x.plus(y) }
            }
            (Code::Core(S::ISub), _) => {
                let (x, y) = both();
                Bounds { max: u32::MAX, ..x.or(y) }
            }
            (Code::Core(S::IMul), _) => {
                let (x, y) = both();
                x.times(y)
            }
            (Code::Core(S::BitwiseAnd), _) => {
                let (x, y) = both();
                Bounds { zeros: x.zeros.max(y.zeros), max: x.max.min(y.max) }
            }
            (Code::Glsl(Glsl::UMin), _) => {
                let (x, y) = both();
                Bounds { max: x.max.min(y.max), ..x.or(y) }
            }
            (Code::Core(S::ShiftLeftLogical), Some(bits)) => self.bounds(x).times(Bounds::exactly(1 << bits)),
            (Code::Core(S::ShiftRightLogical), Some(bits)) => {
                let x = self.bounds(x);
                Bounds { zeros: x.zeros.saturating_sub(bits), max: x.max >> bits }
            }
            _ => Bounds::ANY,
        }
    }
}
