//! The float execution modes of a module, within what Vulkan lets each width have on its own.

use spirv::{Capability, ExecutionMode};

use super::mode::float_width;
use super::rules::Rules;
use crate::decode::{Flags, Instruction, Opcode, OutputScale};
use crate::ir::Interface;
use crate::request::{Device, FloatControls, Independence, Request};

fn controls(device: &Device, width: u32) -> FloatControls {
    match width {
        16 => device.f16,
        32 => device.f32,
        _ => device.f64,
    }
}

/// The widths that must be given a mode if `width` is, itself included.
fn tied_to(device: &Device, independence: Independence, width: u32) -> impl Iterator<Item = u32> + Clone {
    [16, 32, 64].into_iter().filter(move |&other| {
        let is_tied = match independence {
            Independence::All => false,
            Independence::Only32Bit => width != 32 && other != 32,
            Independence::None => true,
        };
        other == width || is_tied && (other != 64 || device.supports(Capability::Float64))
    })
}

/// The widths to declare `mode` for so that `width` has it, if the device allows that.
fn widths_for(device: &Device, mode: ExecutionMode, width: u32) -> Option<impl Iterator<Item = u32>> {
    let (independence, is_offered): (_, fn(FloatControls) -> bool) = match mode {
        ExecutionMode::RoundingModeRTE => (device.rounding_independence, |it| it.rounding_rte),
        ExecutionMode::SignedZeroInfNanPreserve => (Independence::All, |it| it.signed_zero_inf_nan_preserve),
        // The guest's widths have different denormal modes, and one for all would slow f32 down or flush the others.
        _ if device.denorm_independence == Independence::None => return None,
        ExecutionMode::DenormPreserve => (device.denorm_independence, |it| it.denorm_preserve),
        _ => (device.denorm_independence, |it| it.denorm_flush),
    };
    let widths = tied_to(device, independence, width);
    widths.clone().all(|width| is_offered(controls(device, width))).then_some(widths)
}

fn has_native_halves(device: &Device) -> bool {
    let needed = [ExecutionMode::RoundingModeRTE, ExecutionMode::DenormPreserve];
    device.supports(Capability::Float16) && needed.into_iter().all(|mode| widths_for(device, mode, 16).is_some())
}

/// The denormal mode to ask of f32 arithmetic.
fn f32_denormals(request: &Request) -> ExecutionMode {
    match request.shader.entry.float_mode.bits >> 4 & 3 {
        0 => ExecutionMode::DenormFlushToZero,
        _ => ExecutionMode::DenormPreserve,
    }
}

/// The flags of [`Rules`] that hold throughout a module.
pub(super) fn fixed_rules(request: &Request) -> u32 {
    let preserve = ExecutionMode::DenormPreserve;
    let keeps_f32 = f32_denormals(request) == preserve && widths_for(&request.target, preserve, 32).is_some();
    let native = has_native_halves(&request.target);
    (u32::from(native) * Rules::NATIVE_HALVES)
        | (u32::from(native && request.target.f16.signed_zero_inf_nan_preserve) * Rules::NATIVE_ARITHMETIC)
        | (u32::from(request.options.keep_nan_payloads) * Rules::KEEP_PAYLOADS)
        | (u32::from(keeps_f32) * Rules::HOST_KEEPS_F32)
}

/// Declares what the float widths among `instructions` need.
pub(crate) fn declare_modes(interface: &mut Interface, request: &Request, instructions: &[Instruction]) {
    use ExecutionMode::{DenormPreserve, RoundingModeRTE, SignedZeroInfNanPreserve};
    // Each width is a bit of its own. `v_cvt_pkrtz` is integer code, but for the product that `omod` asks for.
    let widths_of = |&Instruction { opcode, modifiers, .. }: &Instruction| {
        let is_integer_code = opcode == Opcode::VCvtPkrtzF16F32 && modifiers.omod == OutputScale::None;
        let types = [opcode.info().dst, opcode.info().src[0]].into_iter().filter(|_| !is_integer_code);
        types.filter_map(float_width).fold(16 * u32::from(opcode.has(Flags::MIXES)), |all, width| all | width)
    };
    let used = instructions.iter().fold(0, |all, instruction| all | widths_of(instruction));
    let native = used & 16 != 0 && has_native_halves(&request.target);
    let wanted = [
        // Halves are computed in f32.
        (used & (16 | 32) != 0, 32, &[SignedZeroInfNanPreserve, RoundingModeRTE][..]),
        (used & 32 != 0, 32, &[f32_denormals(request)]),
        (native, 16, &[SignedZeroInfNanPreserve, RoundingModeRTE, DenormPreserve]),
        (used & 64 != 0, 64, &[SignedZeroInfNanPreserve, RoundingModeRTE, DenormPreserve]),
    ];
    for (_, width, modes) in wanted.into_iter().filter(|&(is_used, ..)| is_used) {
        for &mode in modes {
            for width in widths_for(&request.target, mode, width).into_iter().flatten() {
                interface.mode(mode, Some(width));
                interface.require(match mode {
                    SignedZeroInfNanPreserve => Capability::SignedZeroInfNanPreserve,
                    RoundingModeRTE => Capability::RoundingModeRTE,
                    DenormPreserve => Capability::DenormPreserve,
                    _ => Capability::DenormFlushToZero,
                });
            }
        }
    }
}
