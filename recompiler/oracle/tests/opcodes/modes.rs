//! The mode register, as a shader starts with it and as it changes it.

use crate::cases::{self, Kind};
use crate::forms::{self, Form};
use crate::harness::{check, run, runner, store};
use opcode_model::{Case, Mode, Step};
use rdna_recompiler::{Error, ErrorKind};

const TO_BYTE: &str = "v_cvt_pk_u8_f32 v24, v16, v18, v20";

fn singles() -> Vec<Case> {
    cases::mixed([Kind::Single; 3])
}

/// Runs `before` and then `text`, which must behave as in the mode that `mode_of` gives for each workgroup.
fn check_after(before: &str, text: &str, mode_of: fn(usize) -> Mode) {
    let (form, cases) = (Form::new(text), singles());
    let body = format!("v_cmp_gt_i32 vcc_lo, 0, v23\n{before}\n{text}\nv_cndmask_b32_e64 v3, 0, 1, vcc_lo\n");
    let body = format!("v_mov_b32 v24, 0\n{body}{}{}", store(24, 0), store(3, 1));
    let output = run(&runner(), Mode::GRAPHICS, false, &body, &cases, 2).expect("runs");
    for (index, (case, row)) in cases.iter().zip(output.chunks(2)).enumerate() {
        let step = Step::new(&form.instruction, mode_of(index / 64), case);
        assert!(step.accepts(row[0].into(), row[1] == 1), "{before}: {case:x?} gave {row:x?}");
    }
}

fn refusal(body: &str) -> Error {
    let error =
        run(&runner(), Mode::GRAPHICS, false, &format!("{body}\n{}", store(24, 0)), &singles(), 1).expect_err(body);
    error.downcast().expect("the recompiler's error")
}

#[test]
fn each_denormal_mode_reads_and_writes_as_it_says() {
    let stems =
        ["v_cmp_lt_f", "v_cmp_neq_f", "v_cvt_f64_f32", "v_cvt_flr", "v_ceil", "v_frexp", "v_mul_f64", "v_mul_f16"];
    let forms: Vec<_> =
        forms::plain().into_iter().filter(|form| stems.iter().any(|stem| form.text.starts_with(stem))).collect();
    // Modes 0 and 3 are in the tests of all opcodes. The two fields differ here, so neither can stand in for the other.
    for float_mode in [0x60, 0x90] {
        check(&runner(), Mode::GRAPHICS.with(float_mode), forms.clone());
    }
}

#[test]
fn conversion_to_bytes_obeys_the_round_mode() {
    for float_mode in [0xc1, 0xc2, 0xc3, 0xf1] {
        check(&runner(), Mode::GRAPHICS.with(float_mode), [Form::new(TO_BYTE)]);
    }
    check_after("s_round_mode 1", TO_BYTE, |_| Mode::GRAPHICS.with(0xc1));
    check_after("s_setreg_imm32_b32 hwreg(HW_REG_MODE, 1, 1), 3", TO_BYTE, |_| Mode::GRAPHICS.with(0xc2));
}

#[test]
fn conversion_to_bytes_obeys_a_round_mode_that_is_only_known_while_running() {
    check_after("s_setreg_b32 hwreg(HW_REG_MODE, 0, 2), s8", TO_BYTE, |group| {
        Mode::GRAPHICS.with(0xc0 | group as u8 & 3)
    });
    let branch = "s_bitcmp1_b32 s8, 0\ns_cbranch_scc0 joined\ns_round_mode 3\njoined:";
    check_after(branch, TO_BYTE, |group| Mode::GRAPHICS.with([0xc0, 0xc3][group % 2]));
}

#[test]
fn comparisons_follow_a_denormal_mode_that_the_shader_sets() {
    let less = "v_cmp_lt_f32 vcc_lo, v16, v18";
    check_after("s_denorm_mode 15", less, |_| Mode::GRAPHICS.with(0xf0));
    let looped =
        "s_mov_b32 s12, s8\nagain:\ns_denorm_mode 15\ns_denorm_mode 12\ns_lshr_b32 s12, s12, 1\ns_cbranch_scc1 again";
    check_after(looped, less, |_| Mode::GRAPHICS);
    let restored = "s_getreg_b32 s12, hwreg(HW_REG_MODE)\ns_denorm_mode 15\ns_setreg_b32 hwreg(HW_REG_MODE), s12";
    check_after(restored, less, |_| Mode::GRAPHICS);
}

#[test]
fn the_mode_register_reads_back() {
    let body =
        format!("s_round_mode 6\ns_getreg_b32 s12, hwreg(HW_REG_MODE, 1, 23)\nv_mov_b32 v24, s12\n{}", store(24, 0));
    let output =
        run(&runner(), Mode { fp16_overflow: true, ..Mode::KERNEL }, false, &body, &singles(), 1).expect("runs");
    assert_eq!(output[0], 0x80_03f6 >> 1);
}

#[test]
fn a_mode_that_cannot_be_met_is_refused() {
    for (body, cause) in [
        ("s_round_mode 3\nv_add_f32 v24, v16, v18", "f32 arithmetic in a round mode other than to nearest"),
        (
            "s_round_mode 4\nv_mul_f64 v[24:25], v[16:17], v[18:19]",
            "f64 arithmetic in a round mode other than to nearest",
        ),
        ("s_setreg_b32 hwreg(HW_REG_MODE, 4, 2), s8\nv_add_f32 v24, v16, v18", "only known while the shader runs"),
        ("s_getreg_b32 s12, hwreg(HW_REG_STATUS)", "hardware register 2"),
    ] {
        let error = refusal(body);
        assert!(
            error.kind == ErrorKind::Unsupported && error.opcode.is_some() && error.message.contains(cause),
            "{error}"
        );
    }
}
