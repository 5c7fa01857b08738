//! Constant folding and local identities. Float arithmetic is never folded: its result depends on the float mode.

use spirv::{GlslStd450Op as Glsl, Op as S};

use super::{Builder, Code, LaneOp, Op, Place, Type, Value};

const ONES: u64 = u32::MAX as u64;

impl Builder {
    /// A simpler value that equals the node, if there is one.
    pub(crate) fn fold(&mut self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        match (op, args) {
            (Op::SELECT, &[condition, a, b]) => self.fold_select(ty, condition, a, b),
            (Op::Pure(Code::Core(S::Bitcast)), &[a]) => self.fold_bitcast(ty, a),
            (Op::Pure(Code::Core(S::CompositeExtract)), &[a, index]) => self.fold_extract(ty, a, index),
            (Op::Pure(Code::Core(S::CompositeConstruct)), _) => self.fold_construct(ty, args),
            (Op::Pure(Code::Core(S::LogicalNot)), &[a]) => match self.bits(a) {
                Some(bits) => Some(self.bool(bits == 0)),
                None => self.matches(a, S::LogicalNot).map(|[inner]| inner),
            },
            (Op::Pure(Code::Core(op @ (S::LogicalAnd | S::LogicalOr | S::LogicalNotEqual))), &[a, b]) => {
                self.fold_logic(op, a, b).or_else(|| self.fold_logic(op, b, a))
            }
            (Op::Pure(code), &[a, ..]) if self.ty(a) == Type::U32 && matches!(ty, Type::U32 | Type::BOOL) => {
                self.fold_integer(code, ty, args)
            }
            (Op::Pure(code @ (Code::Core(S::FNegate) | Code::Glsl(Glsl::FAbs))), &[a]) => self.fold_sign(code, ty, a),
            (Op::LaneBit, &[low, high]) => self.fold_lane_bit(low, high),
            (Op::Lanes(op), &[a, ..]) => match (op, self.bits(a)) {
                (LaneOp::Ballot(_), Some(bit)) => Some(self.constant(ty, bit * ONES)),
                (_, Some(_)) => Some(a),
                // A quad is only launched for a pixel that is not a helper.
                (LaneOp::QuadAny, _) if self.is_not_helper(a) => Some(Value::TRUE),
                (LaneOp::QuadAny, _) if self.op(a) == Op::Lanes(op) => Some(a),
                _ => None,
            },
            (Op::Place(place), _) if self.interface.model == spirv::ExecutionModel::GLCompute => self.fold_place(place),
            _ => None,
        }
    }

    fn is_not_helper(&self, bit: Value) -> bool {
        let pointer = self.matches(bit, S::LogicalNot).and_then(|[helper]| self.matches(helper, S::Load));
        let Some(Op::Variable(index)) = pointer.map(|[pointer]| self.op(pointer)) else { return false };
        self.interface.variables[index as usize].built_in() == Some(spirv::BuiltIn::HelperInvocation)
    }

    fn fold_sign(&mut self, code: Code, ty: Type, a: Value) -> Option<Value> {
        let (bits, &super::TypeKind::Float { bits: width }) = (self.bits(a)?, self.interface.kind(ty)) else {
            return None;
        };
        let sign = 1 << (width - 1);
        Some(self.constant(ty, if code == S::FNegate.into() { bits ^ sign } else { bits & !sign }))
    }

    fn fold_place(&mut self, place: Place) -> Option<Value> {
        let (threads, wave_size) = (self.interface.threads(), self.interface.wave_size);
        match place {
            Place::Exists if threads.is_multiple_of(wave_size) => Some(Value::TRUE),
            Place::Wave if threads <= wave_size => Some(self.u32(0)),
            Place::Axis(axis) if self.interface.workgroup_size[usize::from(axis)] == 1 => Some(self.u32(0)),
            _ => None,
        }
    }

    fn fold_select(&mut self, ty: Type, condition: Value, a: Value, b: Value) -> Option<Value> {
        if condition == Value::TRUE || a == b || self.op(b) == Op::Undefined {
            return Some(a);
        }
        if condition == Value::FALSE || self.op(a) == Op::Undefined {
            return Some(b);
        }
        let inner = |value| self.matches(value, S::Select).filter(|&[inner, _, _]| inner == condition);
        if let Some([_, a, _]) = inner(a) {
            return Some(self.select(condition, a, b));
        }
        if let Some([_, _, b]) = inner(b) {
            return Some(self.select(condition, a, b));
        }
        match (a, b) {
            (Value::TRUE, _) => Some(self.or(condition, b)),
            (_, Value::FALSE) => Some(self.and(condition, a)),
            (Value::FALSE, Value::TRUE) => Some(self.pure(S::LogicalNot, ty, &[condition])),
            _ => None,
        }
    }

    fn fold_bitcast(&mut self, ty: Type, a: Value) -> Option<Value> {
        match self.op(a) {
            _ if self.ty(a) == ty => Some(a),
            Op::Undefined => Some(self.undefined(ty)),
            Op::Constant(bits) if ty.is_scalar() => Some(self.constant(ty, bits)),
            Op::Constant(bits) if ty == Type::U32X2 => {
                let words = [self.u32(bits as u32), self.u32((bits >> 32) as u32)];
                Some(self.add(Op::Composite, ty, &words))
            }
            Op::Composite if self.ty(a) == Type::U32X2 && ty.is_scalar() => {
                let bits = self.bits(self.args(a)[0])? | self.bits(self.args(a)[1])? << 32;
                Some(self.constant(ty, bits))
            }
            // One cast of a loaded vector is shorter than one for each element.
            Op::Pure(Code::Core(S::CompositeExtract)) if ty == Type::F32 => {
                let &[vector, index] = self.args(a) else { return None };
                let floats = match (self.op(vector), self.ty(vector)) {
                    (Op::Read(..) | Op::Pure(Code::Core(S::Load)), Type::U32X4) => Type::F32X4,
                    (Op::Read(..) | Op::Pure(Code::Core(S::Load)), Type::U32X2) => Type::F32X2,
                    _ => return None,
                };
                let floats = self.bitcast(vector, floats);
                Some(self.pure(S::CompositeExtract, ty, &[floats, index]))
            }
            _ => {
                let [inner] = self.matches(a, S::Bitcast)?;
                let is_pointer = |ty| self.interface.kind(ty).is_handle();
                (!is_pointer(ty) && !is_pointer(self.ty(inner))).then(|| self.bitcast(inner, ty))
            }
        }
    }

    fn fold_extract(&mut self, ty: Type, composite: Value, index: Value) -> Option<Value> {
        let Op::Literal(index) = self.op(index) else { return None };
        match self.op(composite) {
            Op::Undefined => Some(self.undefined(ty)),
            Op::Composite | Op::Pure(Code::Core(S::CompositeConstruct)) => {
                let elements = self.args(composite);
                elements.iter().all(|&element| self.ty(element) == ty).then(|| elements.get(index as usize).copied())?
            }
            _ => None,
        }
    }

    fn fold_construct(&mut self, ty: Type, elements: &[Value]) -> Option<Value> {
        if elements.iter().all(|&element| self.bits(element).is_some()) {
            return Some(self.add(Op::Composite, ty, elements));
        }
        let [whole, _] = self.matches(elements[0], S::CompositeExtract)?;
        let is_part = |(index, &element)| {
            self.matches(element, S::CompositeExtract)
                .is_some_and(|[of, at]| of == whole && self.op(at) == Op::Literal(index))
        };
        (self.ty(whole) == ty && (0..).zip(elements).all(is_part)).then_some(whole)
    }

    fn fold_logic(&mut self, op: S, a: Value, b: Value) -> Option<Value> {
        let opposite = self.matches(b, S::LogicalNot) == Some([a]);
        let absorbs = self.op(b).core() == Some(op) && self.args(b).contains(&a);
        match (op, a) {
            (S::LogicalAnd, Value::TRUE) | (S::LogicalOr | S::LogicalNotEqual, Value::FALSE) => Some(b),
            (S::LogicalAnd, Value::FALSE) | (S::LogicalOr, Value::TRUE) => Some(a),
            (S::LogicalNotEqual, Value::TRUE) => Some(self.not(b)),
            _ if self.ty(a) != Type::BOOL => None,
            _ if opposite => Some(self.bool(op != S::LogicalAnd)),
            (S::LogicalNotEqual, _) => (a == b).then_some(Value::FALSE),
            _ => (a == b || absorbs).then_some(b),
        }
    }

    fn fold_lane_bit(&mut self, low: Value, high: Value) -> Option<Value> {
        let bit_of = |word: Value, half: u8| match self.op(word) {
            Op::Constant(0) | Op::Undefined => Some(Value::FALSE),
            Op::Constant(ONES) => Some(Value::TRUE),
            Op::Lanes(LaneOp::Ballot(of)) if of == half => Some(self.args(word)[0]),
            _ => None,
        };
        let bit = bit_of(low, 0)?;
        (self.interface.wave_size == 32 || bit_of(high, 1) == Some(bit)).then_some(bit)
    }

    fn fold_integer(&mut self, code: Code, ty: Type, args: &[Value]) -> Option<Value> {
        let word = |index: usize| args.get(index).and_then(|&arg| self.bits(arg)).map(|bits| bits as u32);
        let known = [word(0), word(1), word(2)];
        if args.len() <= 3 && known[..args.len()].iter().all(Option::is_some) {
            let bits = evaluate(code, known.map(Option::unwrap_or_default))?;
            return Some(self.constant(ty, bits.into()));
        }
        if let (Code::Glsl(Glsl::SMax), &[a, b]) = (code, args) {
            return self.fold_absolute(a, b).or_else(|| self.fold_absolute(b, a));
        }
        if let (Code::Core(S::BitFieldInsert), Ok(args)) = (code, args.try_into()) {
            return self.fold_insert(args);
        }
        let (Code::Core(op), &[a, b]) = (code, args) else { return None };
        match (op, known[0], known[1]) {
            (
                S::IAdd | S::IMul | S::BitwiseAnd | S::BitwiseOr | S::BitwiseXor | S::IEqual | S::INotEqual,
                Some(_),
                _,
            ) => Some(self.pure(op, ty, &[b, a])),
            (S::IAdd | S::ISub | S::BitwiseOr | S::BitwiseXor, _, Some(0))
            | (S::ShiftLeftLogical | S::ShiftRightLogical | S::ShiftRightArithmetic, _, Some(0))
            | (S::IMul | S::UDiv, _, Some(1))
            | (S::BitwiseAnd, _, Some(u32::MAX)) => Some(a),
            (S::IMul | S::BitwiseAnd, _, Some(0)) | (S::BitwiseOr, _, Some(u32::MAX)) => Some(b),
            (S::BitwiseAnd | S::BitwiseOr, ..) if a == b => Some(a),
            (S::IEqual | S::INotEqual, ..) if a == b => Some(self.bool(op == S::IEqual)),
            (S::ULessThan, _, Some(0)) => Some(Value::FALSE),
            (_, _, Some(constant)) => self.fold_with_constant(op, a, constant),
            _ => None,
        }
    }

    /// Vector code has no `abs` of integers, and takes the greater of a number and its negative.
    fn fold_absolute(&mut self, a: Value, negative: Value) -> Option<Value> {
        let [zero, subtracted] = self.matches(negative, S::ISub)?;
        (subtracted == a && self.bits(zero) == Some(0)).then(|| self.pure(Glsl::SAbs, Type::U32, &[a]))
    }

    /// A register is often written a half at a time, which leaves nothing of what it held.
    fn fold_insert(&mut self, [base, part, at, count]: [Value; 4]) -> Option<Value> {
        let (first, width) = (self.bits(at)?, self.bits(count)?);
        // A simpler word with the same lowest bits.
        let source = |word, bits: u64| match (self.op(word).core()?, self.args(word)) {
            (S::BitwiseAnd, &[whole, mask]) if u64::from(self.bits(mask)?.trailing_ones()) >= bits => Some(whole),
            (S::BitFieldInsert, &[_, low, at, count]) if self.bits(at)? == 0 && self.bits(count)? >= bits => Some(low),
            _ => None,
        };
        if part == base && first == 0 || self.matches(part, S::ShiftRightLogical) == Some([base, at]) {
            return Some(base);
        }
        let args = match source(part, width) {
            Some(part) => [base, part, at, count],
            None => [source(base, first).filter(|_| first + width == 32)?, part, at, count],
        };
        Some(self.pure(S::BitFieldInsert, Type::U32, &args))
    }

    fn fold_with_constant(&mut self, op: S, a: Value, constant: u32) -> Option<Value> {
        // Compilers keep a boolean in a register as 0 or 1, and compare to get it back.
        if let (S::IEqual | S::INotEqual, Some([condition, x, y])) = (op, self.matches(a, S::Select)) {
            let [x, y] = [self.bits(x)?, self.bits(y)?].map(|bits| (bits == u64::from(constant)) == (op == S::IEqual));
            return Some(self.select(condition, self.bool(x), self.bool(y)));
        }
        let inner_op = self.op(a).core()?;
        let &[inner, first] = self.args(a) else { return None };
        let first = self.bits(first)? as u32;
        match (inner_op, op) {
            (S::IAdd, S::IAdd) => Some(self.with(op, inner, first.wrapping_add(constant))),
            (S::BitwiseAnd, S::BitwiseAnd) => Some(self.with(op, inner, first & constant)),
            // An index is often scaled to bytes by the guest, and back by the access.
            (S::ShiftLeftLogical, S::ShiftRightLogical) if first == constant && first < 32 => {
                Some(self.with(S::BitwiseAnd, inner, u32::MAX >> first))
            }
            _ => None,
        }
    }
}

/// The result of an instruction on 32-bit integers, where SPIR-V defines one.
fn evaluate(code: Code, [a, b, c]: [u32; 3]) -> Option<u32> {
    let (signed_a, signed_b) = (a as i32, b as i32);
    let op = match code {
        Code::Core(op) => op,
        Code::Glsl(Glsl::UMin) => return Some(a.min(b)),
        Code::Glsl(Glsl::UMax) => return Some(a.max(b)),
        Code::Glsl(Glsl::SMin) => return Some(signed_a.min(signed_b) as u32),
        Code::Glsl(Glsl::SMax) => return Some(signed_a.max(signed_b) as u32),
        Code::Glsl(_) => return None,
    };
    Some(match op {
        S::IAdd => a.wrapping_add(b),
        S::ISub => a.wrapping_sub(b),
        S::IMul => a.wrapping_mul(b),
        S::UDiv => a.checked_div(b)?,
        S::UMod => a.checked_rem(b)?,
        S::BitwiseAnd => a & b,
        S::BitwiseOr => a | b,
        S::BitwiseXor => a ^ b,
        S::Not => !a,
        S::BitCount => a.count_ones(),
        S::BitReverse => a.reverse_bits(),
        S::ShiftLeftLogical => a.checked_shl(b)?,
        S::ShiftRightLogical => a.checked_shr(b)?,
        S::ShiftRightArithmetic => signed_a.checked_shr(b)? as u32,
        S::BitFieldUExtract if b < 32 && c < 32 && b + c <= 32 => (a >> b) & ((1 << c) - 1),
        S::BitFieldSExtract if b < 32 && (1..=32 - b).contains(&c) => (signed_a << (32 - b - c) >> (32 - c)) as u32,
        S::IEqual => (a == b).into(),
        S::INotEqual => (a != b).into(),
        S::ULessThan => (a < b).into(),
        S::ULessThanEqual => (a <= b).into(),
        S::UGreaterThan => (a > b).into(),
        S::UGreaterThanEqual => (a >= b).into(),
        S::SLessThan => (signed_a < signed_b).into(),
        S::SLessThanEqual => (signed_a <= signed_b).into(),
        S::SGreaterThan => (signed_a > signed_b).into(),
        S::SGreaterThanEqual => (signed_a >= signed_b).into(),
        _ => return None,
    })
}
