//! All 65,536 halves in each source, against special values, in each float mode.

use crate::cases::{case, every_half};
use crate::forms::Form;
use crate::harness::{assert_none, disagreements, run, runner, store};
use opcode_model::number::Format;
use opcode_model::{Case, Mode};
use shader_oracle::Runner;
use spirv::Capability;

const MODES: [Mode; 6] = [
    Mode::GRAPHICS,
    Mode { ieee: true, fp16_overflow: true, dx10_clamp: false, ..Mode::GRAPHICS },
    // Flushes both ways, and rounds towards zero.
    Mode::GRAPHICS.with(0x0c),
    // Flushes results, and rounds up.
    Mode::GRAPHICS.with(0x44),
    // Flushes sources, and rounds down.
    Mode { fp16_overflow: true, ..Mode::GRAPHICS.with(0x88) },
    Mode::GRAPHICS.with(0),
];

/// Values for the other two sources, with different ones in the upper halves: zeros, infinities, NaNs of both kinds,
/// denormals, the greatest half, and products that fall on a tie which only a tiny addend breaks.
const PARTNERS: [[u32; 2]; 4] =
    [[0x3e00_0000, 0x0001_7c00], [0xfc00_7bff, 0x7c00_8000], [0x7d01_83ff, 0xfe55_3c01], [0x0001_bc00, 0x3e00_fc02]];

fn check_all(runner: &Runner, modes: &[Mode], texts: &[&str], cases: &[Case]) {
    let forms: Vec<_> = texts.iter().map(|text| Form::new(text)).collect();
    assert_none(&modes.iter().flat_map(|&mode| disagreements(runner, mode, &forms, cases)).collect::<Vec<_>>());
}

fn crossed(sources: usize) -> Vec<Case> {
    (0..sources).flat_map(|index| PARTNERS.into_iter().flat_map(move |partners| every_half(index, partners))).collect()
}

#[test]
fn packed_sums_and_products_are_exact() {
    let texts = ["v_pk_add_f16 v24, v16, v18", "v_pk_mul_f16 v24, v16, v18", "v_pk_mul_f16 v24, v16, v18 clamp"];
    check_all(&runner(), &MODES[..5], &texts, &crossed(2));
}

#[test]
fn fused_products_are_exact() {
    let cases = crossed(3);
    check_all(&runner(), &MODES[..5], &["v_pk_fma_f16 v24, v16, v18, v20"], &cases);
    check_all(&runner(), &MODES[..1], &["v_pk_fmac_f16 v24, v16, v18", "v_fma_f16 v24, v16, v18, v20"], &cases);
}

/// The values are written out, so that a mistake which the model shares cannot hide.
#[test]
fn nans_are_those_measured_on_hardware() {
    // The lower lanes have the NaN source 0xfd01, and the upper ones are invalid: ∞ + -∞, ∞ · 0, or ∞ · -∞ + ∞.
    let cases = [case([0x7c00_3c00, 0xfc00_fd01, 0x7c00_3c00], 0x0000_fd01); 64];
    let packed = ["v_pk_add_f16 v24, v16, v18", "v_pk_mul_f16 v24, v16, v22", "v_pk_fma_f16 v24, v16, v18, v20"];
    for dx10_clamp in [true, false] {
        let mut expected = vec![("v_mov_b32 v24, v20\nv_pk_fmac_f16 v24, v16, v18".to_owned(), 0xfe00_ff01)];
        expected.extend(packed.map(|text| (text.to_owned(), 0xfe00_ff01)));
        expected.extend(packed.map(|text| (format!("{text} clamp"), if dx10_clamp { 0 } else { 0xfe00_ff01 })));
        expected.extend(UNARY[..8].iter().map(|text| (text.replace("v16", "v18"), 0xff01)));
        let step =
            |(word, (text, _)): (usize, &(String, u32))| format!("v_mov_b32 v24, 0\n{text}\n{}", store(24, word));
        let body: String = expected.iter().enumerate().map(step).collect();
        let mode = Mode { dx10_clamp, ..Mode::GRAPHICS };
        let output = run(&runner(), mode, false, &body, &cases, expected.len()).expect("runs");
        for ((text, value), found) in expected.iter().zip(output) {
            assert_eq!(found, *value, "{text} in {mode}");
        }
    }
}

#[test]
fn extremes_follow_ieee_mode() {
    check_all(&runner(), &MODES[..2], &["v_pk_min_f16 v24, v16, v18", "v_pk_max_f16 v24, v16, v18"], &crossed(2));
}

const UNARY: [&str; 9] = [
    "v_rcp_f16 v24, v16",
    "v_sqrt_f16 v24, v16",
    "v_rsq_f16 v24, v16",
    "v_log_f16 v24, v16",
    "v_exp_f16 v24, v16",
    "v_fract_f16 v24, v16",
    "v_sin_f16 v24, v16",
    "v_cos_f16 v24, v16",
    "v_cvt_f32_f16 v24, v16",
];

#[test]
fn unary_operations_give_a_nan_back_quieted() {
    check_all(&runner(), &[MODES[0], MODES[1], MODES[5]], &UNARY, &every_half(0, [0; 2]).collect::<Vec<_>>());
}

/// Every half as an f32, and the f32s at and around the tie above it.
fn singles_around_halves() -> Vec<Case> {
    let around = |half: u64| {
        let [this, next] = [half, half + 1].map(|bits| Format::Half.value(bits));
        let exact = Format::Single.bits(this);
        let tie = if next.is_finite() { Format::Single.bits((this + next) / 2.0) } else { exact + 0x1000 };
        [exact, tie - 1, tie, tie + 1].map(|bits| case([bits, bits ^ 1 << 31, 0], 0x1234_5678))
    };
    (0..=0xffff).flat_map(around).collect()
}

const NARROWING: [&str; 2] = ["v_cvt_f16_f32 v24, v16", "v_cvt_pkrtz_f16_f32 v24, v16, v18"];

#[test]
fn narrowing_rounds_as_the_mode_says() {
    check_all(&runner(), &MODES, &NARROWING, &singles_around_halves());
}

/// On a device with native conversions the other tests run those, and this one the integer code.
#[test]
fn neither_native_conversions_nor_spared_payloads_change_a_bit() {
    let cases: Vec<_> =
        every_half(0, PARTNERS[2]).chain(every_half(1, PARTNERS[0])).chain(singles_around_halves()).collect();
    let texts =
        UNARY.iter().chain(&NARROWING).chain(&["v_pk_fma_f16 v24, v16, v18, v20", "v_fma_f16 v24, v16, v18, v20"]);
    let body: String =
        texts.zip(0..).map(|(text, word)| format!("v_mov_b32 v24, 0\n{text}\n{}", store(24, word))).collect();
    let output = |change: fn(&mut Runner)| {
        let mut runner = runner();
        change(&mut runner);
        run(&runner, Mode::GRAPHICS, false, &body, &cases, UNARY.len() + 4).expect("runs")
    };
    let usual = output(|_| {});
    assert!(
        usual
            == output(
                |it| it.target = it.target.with(|device| device.capabilities.retain(|&c| c != Capability::Float16))
            )
    );
    assert!(usual == output(|it| it.options.keep_nan_payloads = true));
}

/// Seeded instructions that pass halves around `v[16:23]`, so that a NaN is made, moved and lost far from any store.
fn chain(random: &mut fastrand::Rng) -> String {
    let instruction = |_| {
        let [to, a, b, c] = [(); 4].map(|()| random.u32(16..24));
        let [x, y, minus] = [(); 3].map(|()| random.u32(..2));
        let packed = format!("v{to}, v{a}, v{b} op_sel:[{x},0] op_sel_hi:[1,{y}] neg_lo:[0,{minus}]");
        match random.u32(..12) {
            0 | 1 => format!("v_pk_add_f16 {packed}\n"),
            2 => format!("v_pk_mul_f16 {packed}\n"),
            3 => format!("v_pk_mul_f16 {packed} clamp\n"),
            4 => format!("v_pk_min_f16 {packed}\n"),
            5 => format!("v_pk_max_f16 {packed}\n"),
            6 | 7 => format!("v_pk_fma_f16 v{to}, v{a}, v{b}, v{c}\n"),
            8 => format!("v_sub_f16 v{to}, v{a}, v{b}\n"),
            9 => format!("v_fma_f16 v{to}, v{a}, v{b}, v{c} op_sel:[{x},{y},0,{minus}]\n"),
            10 => format!("v_sqrt_f16 v{to}, |v{a}|\n"),
            _ => format!("v_alignbit_b32 v{to}, v{a}, v{b}, 16\n"),
        }
    };
    (0..24).map(instruction).collect()
}

/// A device with native arithmetic tests for NaNs once in a stretch of code. Any other device compares like with like.
#[test]
fn chains_give_the_same_bits_with_native_arithmetic_and_without() {
    let mut random = fastrand::Rng::with_seed(16);
    let mut half = || match random.u32(..64) {
        0 => [0x7c00, 0xfc00, 0x7d01, 0xfe55, 0, 0x8000, 1, 0x7bff][random.usize(..8)],
        _ => random.u32(0x2000..0x4400) | random.u32(..2) << 15,
    };
    let cases: Vec<Case> = (0..16_384).map(|_| std::array::from_fn(|_| half() << 16 | half())).collect();
    let (mut native, mut plain) = (runner(), runner());
    plain.target = plain.target.with(|device| device.capabilities.retain(|&it| it != Capability::Float16));
    for (round, mode) in [Mode::GRAPHICS, Mode::KERNEL].repeat(5).into_iter().enumerate() {
        native.options.keep_nan_payloads = round >= 8;
        let body = chain(&mut random) + &(0..8).map(|word| store(16 + word as u32, word)).collect::<String>();
        let [found, expected] =
            [&native, &plain].map(|runner| run(runner, mode, false, &body, &cases, 8).expect("runs"));
        let wrong = found.iter().zip(&expected).position(|(found, expected)| found != expected);
        assert_eq!(wrong.map(|at| (cases[at / 8], at % 8, found[at], expected[at])), None, "{body} in {mode}");
    }
}

#[test]
fn a_flagged_conversion_is_not_reused_for_one_that_needs_its_payload() {
    // The comparison widens `v16` with no use for its payload, just before the conversion widens it again.
    let texts = ["v_cmp_lt_f16 vcc_lo, v16, v18", "v_rcp_f16 v24, v16", "v_cvt_f32_f16 v24, v16"];
    check_all(&runner(), &MODES[..1], &texts, &every_half(0, [0; 2]).collect::<Vec<_>>());
}
