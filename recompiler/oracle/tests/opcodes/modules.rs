//! What modules hold for devices that are not at hand.

use crate::harness::{prologue, shader, store};
use opcode_model::Mode;
use rdna_recompiler::request::{Device, Independence, Request, Target};
use spirv::{Capability, ExecutionMode, GlslStd450Op, Op, SelectionControl};

const HALF: &str = "v_fma_f16 v24, v16, v18, v20";
const PACKED: &str = "v_pk_fma_f16 v24, v16, v18, v20";
const DOUBLE: &str = "v_add_f64 v[24:25], v[16:17], v[18:19]";

/// A device that preserves f16 and f64 denormals.
fn preserving(independence: Independence, change: fn(&mut Device)) -> Target {
    Target::lavapipe().with(|device| {
        (device.f16.denorm_preserve, device.f64.denorm_preserve) = (true, true);
        device.denorm_independence = independence;
        change(device);
    })
}

fn native() -> Target {
    preserving(Independence::All, |_| {})
}

fn request(text: &str, target: Target) -> Request {
    Request::new(shader(&format!("{}{text}\n{}", prologue(false, 1), store(24, 0)), Mode::GRAPHICS, 64), target)
}

fn words(request: &Request) -> Vec<u32> {
    let words = rdna_recompiler::compile(request).expect("compiles").words.to_vec();
    if crate::harness::runner().validates {
        shader_oracle::tools::validate(&words).expect("is valid");
    }
    words
}

/// The operands of each instruction `op`.
fn all(words: &[u32], op: Op) -> Vec<&[u32]> {
    let (mut rest, mut found) = (&words[5..], Vec::new());
    while let Some(first) = rest.first() {
        let instruction;
        (instruction, rest) = rest.split_at(*first as usize >> 16);
        found.extend((first & 0xffff == op as u32).then_some(&instruction[1..]));
    }
    found
}

fn widths(text: &str, target: Target, mode: ExecutionMode) -> Vec<u32> {
    let words = words(&request(text, target));
    let mut widths: Vec<_> =
        all(&words, Op::ExecutionMode).iter().filter(|it| it[1] == mode as u32).map(|it| it[2]).collect();
    widths.sort_unstable();
    widths
}

fn preserved(text: &str, target: Target) -> Vec<u32> {
    widths(text, target, ExecutionMode::DenormPreserve)
}

fn is_native(target: Target) -> bool {
    !all(&words(&request(HALF, target)), Op::FConvert).is_empty()
}

#[test]
fn coupled_widths_are_preserved_together() {
    let coupled = || preserving(Independence::Only32Bit, |_| {});
    assert_eq!(preserved(HALF, coupled()), [16, 64]);
    assert_eq!(preserved(DOUBLE, coupled()), [16, 64]);
    assert_eq!(preserved("v_add_f32 v24, v16, v18", coupled()), [0; 0]);
}

#[test]
fn independent_widths_are_preserved_alone() {
    assert_eq!(preserved(HALF, native()), [16]);
    assert_eq!(preserved(DOUBLE, native()), [64]);
}

#[test]
fn a_native_conversion_never_goes_without_its_modes() {
    let scaled = "s_denorm_mode 0\nv_cvt_pkrtz_f16_f32_e64 v24, v16, v18 mul:2";
    assert!(!all(&words(&request(scaled, native())), Op::FConvert).is_empty());
    assert_eq!(widths(scaled, native(), ExecutionMode::RoundingModeRTE), [16, 32]);
    assert_eq!(preserved(scaled, native()), [16]);
}

#[test]
fn a_width_is_not_preserved_without_those_tied_to_it() {
    for text in [HALF, DOUBLE] {
        assert_eq!(preserved(text, preserving(Independence::None, |it| it.f32.denorm_preserve = true)), [0; 0]);
        assert_eq!(preserved(text, preserving(Independence::Only32Bit, |it| it.f64.denorm_preserve = false)), [0; 0]);
        assert_eq!(preserved(text, preserving(Independence::Only32Bit, |it| it.f16.denorm_preserve = false)), [0; 0]);
    }
    let without_doubles =
        preserving(Independence::Only32Bit, |it| it.capabilities.retain(|&c| c != Capability::Float64));
    assert_eq!(preserved(HALF, without_doubles), [16]);
}

#[test]
fn round_modes_are_tied_as_the_device_says() {
    let rounded = |change| widths(HALF, preserving(Independence::All, change), ExecutionMode::RoundingModeRTE);
    assert_eq!(rounded(|_| {}), [16, 32]);
    assert_eq!(rounded(|it| it.rounding_independence = Independence::Only32Bit), [16, 32, 64]);
}

#[test]
fn native_conversions_need_halves_that_round_to_even_and_keep_denormals() {
    assert!(is_native(native()));
    let lacks: [fn(&mut Device); 4] = [
        |it| it.f16.rounding_rte = false,
        |it| it.f16.denorm_preserve = false,
        |it| it.capabilities.retain(|&capability| capability != Capability::Float16),
        |it| it.denorm_independence = Independence::None,
    ];
    for lack in lacks {
        assert!(!is_native(preserving(Independence::All, lack)));
    }
}

#[test]
fn flagged_conversions_spend_no_words_on_payloads() {
    let sizes = |text: &str| {
        let mut request = request(text, native());
        [false, true].map(|keeps| {
            request.options.keep_nan_payloads = keeps;
            words(&request).len()
        })
    };
    for text in [PACKED, "v_pk_add_f16 v24, v16, v18", "v_pk_mul_f16 v24, v16, v18", "v_rcp_f16 v24, v16"] {
        let [spared, kept] = sizes(text);
        println!("{text}: {spared} words, and {kept} with payloads");
        assert!(spared < kept, "{text}");
    }
    let [spared, kept] = sizes(&format!("{PACKED}{}", "\nv_pk_mul_f16 v24, v24, v17".repeat(100)));
    assert!(spared < kept, "however long the code is");
    let [spared, kept] = sizes(HALF);
    assert_eq!(spared, kept);

    // On a device that may lose the NaNs of halves, packed operations are computed in f32.
    let in_single = preserving(Independence::All, |it| it.f16.signed_zero_inf_nan_preserve = false);
    let packed = words(&request(PACKED, in_single));
    let unpacks = all(&packed, Op::ExtInst).iter().filter(|it| it[3] == GlslStd450Op::UnpackHalf2x16 as u32).count();
    assert_eq!(unpacks, 3, "each source is widened in place");
    assert!(all(&packed, Op::Constant).iter().any(|it| it[2] == 0x7e00));
    assert!(all(&packed, Op::BranchConditional).is_empty());
}

#[test]
fn a_stretch_of_native_arithmetic_is_tested_once() {
    let stretch =
        "v_pk_mul_f16 v24, v16, v18\nv_pk_max_f16 v24, v24, v17 op_sel:[1,0]\nv_pk_fma_f16 v24, v24, v19, v20\n";
    let branches = |text: &str| {
        let words = words(&request(text, native()));
        all(&words, Op::SelectionMerge).iter().map(|it| it[1]).collect::<Vec<_>>()
    };
    let seldom = SelectionControl::DONT_FLATTEN.bits();
    assert_eq!(branches(stretch), [seldom]);
    assert_eq!(branches(&format!("{stretch}{}v_pk_add_f16 v24, v24, v21", store(24, 1))), [seldom; 2]);
    for other_mode in ["s_round_mode 12", "s_denorm_mode 0"] {
        assert_eq!(branches(&format!("{other_mode}\n{stretch}")), [0; 0]);
    }
}
