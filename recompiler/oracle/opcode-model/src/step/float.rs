//! Float instructions.

use super::integer::saturate;
use super::{Leeway, Outcome, Step, element_bits, extend};
use crate::number::{Format, INVALID, Round, is_signaling, quiet, scale, split, two_to};
use rdna_recompiler::decode::{Opcode::*, OutputScale, Type};
use std::f64::consts::TAU;

pub fn evaluate(step: &Step) -> Option<Outcome> {
    arithmetic(step).or_else(|| approximate(step)).or_else(|| exact(step)).or_else(|| to_integer(step))
}

/// The bit of `v_cmp_class`'s mask that admits `x`.
pub fn class(format: Format, x: f64) -> usize {
    let size = [x != 0.0, x.abs() >= format.least_normal(), x.is_infinite()].into_iter().filter(|&is| is).count();
    match x {
        _ if x.is_nan() => (!is_signaling(x)).into(),
        _ if x.is_sign_negative() => 5 - size,
        _ => 6 + size,
    }
}

/// The first NaN among `sources`, quieted; or else `result`.
fn propagate(sources: &[f64], result: f64) -> f64 {
    match sources.iter().find(|x| x.is_nan()) {
        Some(&nan) => quiet(nan),
        None if result.is_nan() => INVALID,
        None => result,
    }
}

impl Step<'_> {
    fn format(&self) -> Format {
        Format::of_width(element_bits(self.instruction.opcode.info().dst))
    }

    fn arithmetic_denormals(&self, format: Format) -> u8 {
        self.host.denormals.filter(|_| format == Format::Single).unwrap_or(self.mode.field(format, 4))
    }

    /// A source of arithmetic, whose f32 denormals are the device's to keep or flush.
    fn operand_as(&self, index: usize, ty: Type) -> f64 {
        let (format, x) = (Format::of_width(element_bits(ty)), self.float_as(index, ty));
        if self.arithmetic_denormals(format) & 1 == 0 { format.flush(x) } else { x }
    }

    fn operands(&self) -> [f64; 3] {
        let types = self.instruction.opcode.info().src;
        [0, 1, 2].map(|i| if types[i].is_float() { self.operand_as(i, types[i]) } else { 0.0 })
    }

    fn rounded_to(&self, format: Format, round: Round, x: f64) -> f64 {
        let x = if self.host.flushes_early && format != Format::Half { format.flush(x) } else { x };
        let rounded = match format.round(x, round) {
            huge if huge.is_infinite() && x.is_finite() && format == Format::Half && self.mode.fp16_overflow => {
                format.greatest().copysign(x)
            }
            rounded => rounded,
        };
        if self.arithmetic_denormals(format) & 2 == 0 { format.flush(rounded) } else { rounded }
    }

    fn rounded(&self, x: f64) -> f64 {
        self.rounded_to(self.format(), self.mode.round(self.format()), x)
    }

    /// Applies the output modifiers to a result that needs no rounding.
    fn finish(&self, mut x: f64) -> Outcome {
        let (format, modifiers) = (self.format(), self.instruction.modifiers);
        // `mul_add` has rounded already, so only the result can show that it was too small.
        if self.host.flushes_early && !self.host.unfused && format != Format::Half && x.abs() == format.least_normal() {
            x = 0f64.copysign(x);
        }
        if modifiers.omod != OutputScale::None && !self.mode.ieee && self.mode.field(format, 4) & 2 == 0 {
            x = propagate(&[x], format.flush(self.rounded(x * [1.0, 2.0, 4.0, 0.5][modifiers.omod as usize])) + 0.0);
        }
        if modifiers.clamp && (self.mode.dx10_clamp || !x.is_nan()) {
            x = if x > 0.0 { x.min(1.0) } else { 0.0 };
        }
        let loose = format != Format::Half;
        // A device that kept a denormal so far may still flush it in the clamp.
        let tolerance = if modifiers.clamp && format == Format::Single && format.flush(x) != x { x } else { 0.0 };
        let leeway = Leeway { format, tolerance, any_nan: loose, any_zero: loose && modifiers.clamp };
        Outcome { value: format.bits(x).into(), flag: None, leeway: Some(leeway) }
    }

    fn fused(&self, format: Format, [a, b, c]: [f64; 3]) -> f64 {
        let result = match format {
            // The product is exact. A sum that is not moves towards the part that it lost.
            Format::Half => match a * b + c {
                0.0 if self.mode.round(format) == Round::Down => -(-(a * b) - c),
                sum if sum == c && sum.is_finite() && a * b != 0.0 => sum + sum.abs().copysign(a * b) * two_to(-50),
                sum => sum,
            },
            _ if self.host.unfused => self.rounded_to(format, Round::Nearest, a * b) + c,
            Format::Single => (a as f32).mul_add(b as f32, c as f32).into(),
            Format::Double => a.mul_add(b, c),
        };
        propagate(&[a, b, c], result)
    }

    fn extreme(&self, a: f64, b: f64, greatest: bool) -> f64 {
        match [a, b].into_iter().find(|&x| self.mode.ieee && is_signaling(x)) {
            Some(nan) => quiet(nan),
            None if a.is_nan() => b,
            None if b.is_nan() || a.total_cmp(&b).is_gt() == greatest => a,
            None => b,
        }
    }
}

fn loosen(mut outcome: Outcome, change: impl FnOnce(&mut Leeway)) -> Outcome {
    outcome.leeway.as_mut().map(change);
    outcome
}

/// Correctly rounded operations.
fn arithmetic(step: &Step) -> Option<Outcome> {
    let (format, sources @ [a, b, c]) = (step.format(), step.operands());
    let sum = |x, y| if format == Format::Half { step.fused(format, [x, 1.0, y]) } else { x + y };
    let scales = step.instruction.modifiers.omod != OutputScale::None;
    let legacy_product = if a == 0.0 || b == 0.0 { 0.0 } else { a * b };
    let result = match step.instruction.opcode {
        VAddF16 | VAddF32 | VAddF64 | VPkAddF16 => sum(a, b),
        VSubF16 | VSubF32 => sum(a, -b),
        VSubrevF16 | VSubrevF32 => sum(b, -a),
        VMulF16 | VMulF32 | VMulF64 | VPkMulF16 => a * b,
        VFmaF16 | VFmacF16 | VFmamkF16 | VFmaakF16 | VPkFmaF16 | VPkFmacF16 => step.fused(format, sources),
        VFmaF32 | VFmacF32 | VFmamkF32 | VFmaakF32 | VFmaF64 => step.fused(format, sources),
        VMadF32 | VMacF32 | VMadmkF32 | VMadakF32 => step.rounded(a * b) + c,
        VLdexpF16 | VLdexpF32 => scale(a, (step.int(1) as i64).clamp(-400, 400)),
        VLdexpF64 => scale(a, step.int(1) as i64),
        VDivFmasF32 | VDivFmasF64 => {
            let places = i64::from(format.width()) * if format.exponent_field(c) > format.bias() { 2 } else { -2 };
            let unscaled = step.fused(format, sources);
            let unscaled = if step.host.denormals.is_some() { step.rounded(unscaled) } else { unscaled };
            scale(format.round(unscaled, Round::Nearest), if step.flag() { places } else { 0 })
        }
        VCvtF16F32 | VCvtF64F32 => return Some(step.finish(step.rounded(propagate(&[a], step.float(0))))),
        VCvtF32F64 => a,
        VCvtF32F16 => return Some(loosen(step.finish(propagate(&[a], a)), |it| it.any_nan = scales)),
        VCvtF16U16 | VCvtF16I16 | VCvtF32I32 | VCvtF32U32 | VCvtF64I32 | VCvtF64U32 => step.int(0) as f64,
        VCvtF32Ubyte0 => (step.int(0) & 255) as f64,
        VCvtF32Ubyte1 => (step.int(0) >> 8 & 255) as f64,
        VCvtF32Ubyte2 => (step.int(0) >> 16 & 255) as f64,
        VCvtF32Ubyte3 => (step.int(0) >> 24) as f64,
        VCvtOffF32I4 => extend(step.int(0) as u128, 4, true) as f64 / 16.0,
        VMullitF32 if b <= -format.greatest() || b.is_nan() || c <= 0.0 || c.is_nan() => {
            return Some(step.finish(-format.greatest()));
        }
        VMulLegacyF32 | VMullitF32 => return Some(step.finish(step.rounded(legacy_product))),
        VFmaLegacyF32 | VFmacLegacyF32 if a == 0.0 || b == 0.0 => return Some(step.finish(c)),
        VFmaLegacyF32 | VFmacLegacyF32 => step.fused(format, sources),
        VFmaMixF32 | VFmaMixloF16 | VFmaMixhiF16 => {
            let is_half = |i: usize| step.instruction.modifiers.op_sel_hi >> i & 1 == 1;
            let mut plain = *step.instruction;
            plain.modifiers.abs |= plain.modifiers.neg_hi;
            let mixed = Step { instruction: &plain, ..*step };
            let sources = [0, 1, 2].map(|i| mixed.operand_as(i, if is_half(i) { Type::F16 } else { Type::F32 }));
            let single = step.rounded_to(Format::Single, Round::Nearest, step.fused(Format::Single, sources));
            return Some(loosen(step.finish(step.rounded(single)), |it| it.any_nan = true));
        }
        VDot2F32F16 | VDot2cF32F16 => {
            let [x, y, _] = Step { upper: true, ..*step }.operands();
            x * y + step.rounded(a * b + c)
        }
        _ => return None,
    };
    Some(step.finish(step.rounded(propagate(&sources, result))))
}

/// Operations within a tolerance, which for f32 is Vulkan's.
fn approximate(step: &Step) -> Option<Outcome> {
    let (format, [x, ..]) = (step.format(), step.operands());
    let turn = x - x.round_ties_even();
    let (result, ulps, absolute) = match step.instruction.opcode {
        VRcpF16 | VRcpF32 | VRcpIflagF32 | VRcpF64 => (1.0 / x, 3.0, 0.0),
        VSqrtF16 | VSqrtF32 | VSqrtF64 => (x.sqrt(), 4.0, 0.0),
        VRsqF16 | VRsqF32 | VRsqF64 => (1.0 / x.sqrt(), 3.0, 0.0),
        // lavapipe neither flushes a denormal here nor normalizes it.
        VLogF32 if x != 0.0 && x.abs() < format.least_normal() => (x.log2(), 0.0, 23.0),
        VLogF16 | VLogF32 => (x.log2(), 3.0, two_to(-21)),
        VExpF16 | VExpF32 if x.is_finite() => (x.min(200.0).exp2(), 3.0 + 2.0 * x.abs().min(200.0), 0.0),
        VExpF16 | VExpF32 => (x.exp2(), 0.0, 0.0),
        VSinF16 if x == 0.0 => (x, 0.0, 0.0),
        VSinF16 | VSinF32 => (if turn.abs() == 0.5 { 0.0 } else { (turn * TAU).sin() }, 0.0, two_to(-19)),
        VCosF16 | VCosF32 => (if turn.abs() == 0.25 { 0.0 } else { (turn * TAU).cos() }, 0.0, two_to(-19)),
        _ => return None,
    };
    let rounded = step.rounded(propagate(&[x], result));
    Some(loosen(step.finish(rounded), |it| {
        it.tolerance = match format {
            _ if !result.is_finite() => 0.0,
            // A result that is exact must be met exactly.
            Format::Half if rounded == result => 0.0,
            Format::Half => format.ulp(rounded),
            _ => (ulps * format.ulp(rounded)).max(absolute),
        };
        it.any_zero |= format == Format::Single && absolute > 0.0;
    }))
}

/// Operations that round nothing.
fn exact(step: &Step) -> Option<Outcome> {
    let opcode = step.instruction.opcode;
    let (format, [a, b, c]) = (step.format(), step.operands());
    let (min, max) = (|x, y| step.extreme(x, y, false), |x, y| step.extreme(x, y, true));
    let unordered_zeros = |x: f64| {
        // A device that takes denormals for zeros may still give one of them back.
        let is_tiny = format == Format::Single && format.flush(x) == 0.0 && step.host.denormals == Some(0);
        Some(loosen(step.finish(x), |it| {
            it.any_zero = format != Format::Half;
            it.tolerance = if is_tiny { 4.0 * format.least_normal() } else { it.tolerance };
        }))
    };
    let unary = |apply: fn(f64) -> f64| propagate(&[a], apply(step.float(0)));
    let result = match opcode {
        VMinF16 | VMinF32 | VMinF64 | VPkMinF16 => return unordered_zeros(min(a, b)),
        VMaxF16 | VMaxF32 | VMaxF64 | VPkMaxF16 => return unordered_zeros(max(a, b)),
        VMax3F16 | VMax3F32 => return unordered_zeros(max(max(a, b), c)),
        VMed3F16 | VMed3F32 if !(a.is_nan() || b.is_nan() || c.is_nan()) => {
            let top = max(max(a, b), c);
            return unordered_zeros(if top == a { max(b, c) } else { max(a, if top == b { c } else { b }) });
        }
        VMin3F16 | VMin3F32 | VMed3F16 | VMed3F32 => return unordered_zeros(min(min(a, b), c)),
        VFloorF16 | VFloorF32 | VFloorF64 => unary(f64::floor),
        VCeilF16 | VCeilF32 | VCeilF64 => unary(f64::ceil),
        VTruncF16 | VTruncF32 | VTruncF64 => unary(f64::trunc),
        VRndneF16 | VRndneF32 | VRndneF64 => unary(f64::round_ties_even),
        VFractF16 | VFractF32 | VFractF64 => {
            let x = if step.mode.field(format, 4) & 1 == 0 { step.float(0) } else { a };
            let below_one = 1.0 - format.ulp(0.5);
            step.rounded(propagate(&[x], if x - x.floor() > below_one { below_one } else { x - x.floor() }))
        }
        VFrexpMantF16 | VFrexpMantF32 | VFrexpMantF64 => {
            unary(|x| if x == 0.0 || !x.is_finite() { x } else { split(x).0 })
        }
        VCubeidF32 | VCubescF32 | VCubetcF32 | VCubemaF32 => {
            let [x, y, z] = [a, b, c];
            let face = match () {
                () if z.abs() >= x.abs() && z.abs() >= y.abs() => 4 + usize::from(z < 0.0),
                () if y.abs() >= x.abs() => 2 + usize::from(y < 0.0),
                () => usize::from(x < 0.0),
            };
            let coordinate = match opcode {
                VCubeidF32 => face as f64,
                VCubescF32 => [-z, z, x, x, x, -x][face],
                VCubetcF32 => [-y, -y, z, -z, -y, -y][face],
                _ => 2.0 * [x, y, z][face / 2],
            };
            let outcome = step.finish(step.rounded(coordinate));
            if [x, y, z].iter().all(|&size| format.flush(size) == 0.0 || size.is_nan()) && opcode != VCubeidF32 {
                // A device may compare denormals and yet flush them. A direction that short has no use anyway.
                return Some(loosen(outcome, |it| (it.tolerance, it.any_zero) = (8.0 * format.least_normal(), true)));
            }
            return Some(outcome);
        }
        VDivScaleF32 | VDivScaleF64 => {
            let (scaled, flag) = division_scale(format, [a, b, c]);
            return Some(Outcome { flag: Some(flag), ..step.finish(step.rounded(scaled)) });
        }
        VDivFixupF16 | VDivFixupF32 | VDivFixupF64 => step.rounded(division_fixup(format, [a, b, c])),
        VTrigPreopF64 => step.rounded(two_over_pi_segment(a, step.int(1) as i64 & 31)),
        _ => return None,
    };
    Some(step.finish(result))
}

fn division_scale(format: Format, [x, denominator, numerator]: [f64; 3]) -> (f64, bool) {
    let places = i64::from(format.width()) * 2;
    let (below, above) = (format.exponent_field(denominator), format.exponent_field(numerator));
    let (huge_denominator, tiny_quotient) = (below >= 2 * format.bias() - 1, above - below <= 1 - format.bias());
    let only = |which: f64, by| (scale(x, if format.bits(x) == format.bits(which) { by } else { 0 }), true);
    match () {
        () if numerator == 0.0 || denominator == 0.0 => (f64::NAN, false),
        () if above - below >= (format.bias() + 1) * 3 / 4 => only(denominator, places),
        () if below == 0 => (scale(x, places), false),
        () if huge_denominator && tiny_quotient => only(denominator, -places),
        () if huge_denominator => (scale(x, -places), false),
        () if tiny_quotient => only(numerator, places),
        () if above <= if format == Format::Single { 23 } else { 53 } => (scale(x, places), false),
        () => (x, false),
    }
}

fn division_fixup(format: Format, [quotient, denominator, numerator]: [f64; 3]) -> f64 {
    let special = [numerator, denominator].iter().any(|&x| x == 0.0 || !x.is_finite());
    let gap = format.exponent_field(denominator) - format.exponent_field(numerator);
    let size = match format {
        _ if special => return propagate(&[numerator, denominator], numerator / denominator),
        Format::Half => propagate(&[quotient], quotient),
        _ if gap > format.bias() + format.fraction_bits() as i32 => 0.0,
        _ if quotient.is_nan() => f64::INFINITY,
        _ => quotient,
    };
    size.copysign(numerator.signum() * denominator.signum())
}

/// The first 1,201 bits of 2/π, from Wallis's series for π/2 and long division.
static TWO_OVER_PI: std::sync::LazyLock<Vec<bool>> = std::sync::LazyLock::new(|| {
    // Digits of 32 bits, the units first: x = 1 + x·k / (2k + 1), from the innermost term out.
    let mut half_pi = [0u64; 42];
    for k in (1..1400).rev() {
        let mut carry = 0;
        for digit in half_pi.iter_mut().rev() {
            (carry, *digit) = ((*digit * k + carry) >> 32, (*digit * k + carry) & 0xffff_ffff);
        }
        for digit in &mut half_pi {
            (carry, *digit) = ((carry << 32 | *digit) % (2 * k + 1), (carry << 32 | *digit) / (2 * k + 1));
        }
        half_pi[0] += 1;
    }
    let mut rest = [0u64; 42];
    rest[0] = 1;
    let combine = |rest: &mut [u64; 42], other: [u64; 42], sign: i64| {
        let mut carry = 0;
        for (digit, other) in rest.iter_mut().zip(other).rev() {
            carry += *digit as i64 + sign * other as i64;
            (*digit, carry) = (carry as u64 & 0xffff_ffff, carry >> 32);
        }
    };
    let next_bit = |_| {
        let copy = rest;
        combine(&mut rest, copy, 1);
        (rest >= half_pi).then(|| combine(&mut rest, half_pi, -1)).is_some()
    };
    (0..1201).map(next_bit).collect()
});

fn two_over_pi_segment(x: f64, segment: i64) -> f64 {
    let exponent = i64::from(Format::Double.exponent_field(x));
    let skipped = segment * 53 + (exponent - 1077).max(0);
    let bits = (0..53).fold(0, |sum, i| sum * 2 + u64::from(TWO_OVER_PI.get((skipped + i) as usize) == Some(&true)));
    scale(bits as f64, -53 - skipped + if exponent >= 1968 { 128 } else { 0 })
}

fn to_integer(step: &Step) -> Option<Outcome> {
    let (opcode, x) = (step.instruction.opcode, step.float(0));
    let fit = |whole: f64| saturate(whole as i128, opcode.info().dst);
    let normalize = |x: f64, low: f64, top: f32| (x.clamp(low, 1.0) as f32 * top).round_ties_even() as i128 & 0xffff;
    let both = |convert: &dyn Fn(f64) -> i128| convert(x) | convert(step.float(1)) << 16;
    let value = match opcode {
        VCvtI32F32 | VCvtU32F32 | VCvtI32F64 | VCvtU32F64 | VCvtI16F16 | VCvtU16F16 => fit(x),
        VCvtFlrI32F32 => fit(x.floor()),
        VCvtRpiI32F32 => fit((x + 0.5).floor()),
        VFrexpExpI16F16 | VFrexpExpI32F32 | VFrexpExpI32F64 if x == 0.0 || !x.is_finite() => 0,
        VFrexpExpI16F16 | VFrexpExpI32F32 | VFrexpExpI32F64 => split(x).1.into(),
        VCvtNormI16F16 => normalize(x, -1.0, 32767.0),
        VCvtNormU16F16 => normalize(x, 0.0, 65535.0),
        VCvtPknormI16F16 | VCvtPknormI16F32 => both(&|x| normalize(x, -1.0, 32767.0)),
        VCvtPknormU16F16 | VCvtPknormU16F32 => both(&|x| normalize(x, 0.0, 65535.0)),
        VPackB32F16 => both(&|x| Format::Half.bits(x).into()),
        VCvtPkrtzF16F32 => {
            both(&|x| step.finish(step.rounded_to(Format::Half, Round::Zero, propagate(&[x], x))).value as i128)
        }
        VCvtPkU8F32 => {
            let mut bytes = (step.int(2) as u32).to_le_bytes();
            bytes[step.int(1) as usize % 4] = step.mode.round(Format::Single).to_integer(x) as u8;
            u32::from_le_bytes(bytes).into()
        }
        _ => return None,
    };
    Some(Outcome::new(value, None))
}
