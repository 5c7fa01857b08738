//! Runs many instructions in one pipeline, each on every case, and compares with the model.

use crate::cases::{self, Kind};
use crate::forms::Form;
use opcode_model::{Case, Mode, Step, rejected};
use rdna_recompiler::decode::{self, Flags, Type};
use rdna_recompiler::request::{EntryState, FloatMode, Shader, WaveSize};
use shader_oracle::Runner;
use std::collections::BTreeMap;
use std::fmt::Write as _;

/// Fills the output, so that a word that is never written fails.
const MARKER: u32 = 0xdead_f00d;
/// Each form of a pipeline has one bit in a word of flags.
const FORMS_PER_PIPELINE: usize = 32;

pub fn runner() -> Runner {
    Runner::new().expect("a Vulkan device")
}

pub fn shader(text: &str, mode: Mode, threads: u32) -> Shader {
    let code = decode::assemble(&format!("{text}\ns_endpgm"), 32).unwrap_or_else(|error| panic!("{error}"));
    let float_mode = FloatMode {
        bits: mode.float_mode,
        ieee: mode.ieee,
        dx10_clamp: mode.dx10_clamp,
        fp16_overflow: mode.fp16_overflow,
    };
    Shader::new(code, EntryState { float_mode, ..EntryState::compute(WaveSize::Wave32, [threads, 1, 1], 8) })
}

/// Loads the lane's case into `v[16:23]`, or the workgroup's into `s[16:23]`, and points `v2` at its output.
pub fn prologue(scalar: bool, output_words: usize) -> String {
    let load = if scalar {
        "v_mov_b32 v0, s8\ns_lshl_b32 s12, s8, 5\ns_buffer_load_dwordx8 s[16:23], s[0:3], s12"
    } else {
        "v_lshl_add_u32 v0, s8, 6, v0\nv_lshlrev_b32 v1, 5, v0\nbuffer_load_dwordx4 v[16:19], v1, s[0:3], 0 offen\n\
         buffer_load_dwordx4 v[20:23], v1, s[0:3], 0 offen offset:16"
    };
    format!("{load}\nv_mul_lo_u32 v2, v0, {}\n", 4 * output_words)
}

pub fn store(register: u32, word: usize) -> String {
    format!("buffer_store_dword v{register}, v2, s[4:7], 0 offen offset:{}\n", 4 * word)
}

/// Runs `body` after the prologue, and returns the output of all cases.
pub fn run(
    runner: &Runner,
    mode: Mode,
    scalar: bool,
    body: &str,
    cases: &[Case],
    words: usize,
) -> anyhow::Result<Vec<u32>> {
    let threads = if scalar { 1 } else { 64 };
    let shader = shader(&(prologue(scalar, words) + body), mode, threads);
    let mut buffers = [cases.as_flattened().to_vec(), vec![MARKER; cases.len() * words]];
    runner.dispatch_buffers(&shader, &mut buffers, [cases.len() as u32 / threads, 1, 1])?;
    let [_, output] = buffers;
    Ok(output)
}

fn result_words(form: &Form) -> usize {
    let ty = form.instruction.opcode.info().dst;
    if ty == Type::Mask { 0 } else { ty.registers(32) as usize }
}

/// Sets the destination and the flag, runs the form, stores the destination from `first_word` on, and leaves the flag in
/// `v3`.
fn exercise(form: &Form, first_word: usize) -> String {
    let (opcode, text) = (form.instruction.opcode, &form.text);
    let old = if opcode.has(Flags::ACCUMULATES) { 20 } else { 22 };
    let mut code = if form.is_scalar() {
        format!(
            "s_mov_b32 s24, s22\ns_mov_b32 s25, s23\ns_cmp_lt_i32 s23, 0\n{text}\ns_cselect_b32 s12, 1, 0\n\
             v_mov_b32 v3, s12\nv_mov_b32 v24, s24\nv_mov_b32 v25, s25\n"
        )
    } else if opcode.has(Flags::WRITES_EXEC) {
        format!("s_mov_b32 s12, exec_lo\nv_mov_b32 v3, 0\n{text}\nv_mov_b32 v3, 1\ns_mov_b32 exec_lo, s12\n")
    } else {
        format!(
            "v_mov_b32 v24, v{old}\nv_mov_b32 v5, v16\nv_cmp_gt_i32 vcc_lo, 0, v23\n{text}\nv_mov_b32 v16, v5\n\
             v_cndmask_b32_e64 v3, 0, 1, vcc_lo\n"
        )
    };
    code.extend((0..result_words(form)).map(|word| store(24 + word as u32, first_word + word)));
    code
}

/// A line for each form that disagrees with the model. The forms are all scalar or all vector.
pub fn disagreements(runner: &Runner, mode: Mode, forms: &[Form], cases: &[Case]) -> Vec<String> {
    let (mut body, mut first_words, mut words) = ("v_mov_b32 v4, 0\n".to_owned(), Vec::new(), 1);
    for (index, form) in forms.iter().enumerate() {
        writeln!(body, "{}v_lshl_or_b32 v4, v3, {index}, v4", exercise(form, words)).expect("writes to a string");
        first_words.push(words);
        words += result_words(form);
    }
    let output = match run(runner, mode, forms[0].is_scalar(), &(body + &store(4, 0)), cases, words) {
        Ok(output) => output,
        Err(error) => return vec![format!("{mode:x?}, from {}: {error:#}", forms[0].text)],
    };
    let check = |(index, (form, first)): (usize, (&Form, usize))| {
        let wrong = rejected((&form.instruction, mode), cases, &output, index, first..first + result_words(form));
        let (case, value, flag) = wrong.first()?;
        let expected = Step::new(&form.instruction, mode, case).outcome()?;
        Some(format!(
            "{} in {mode}: {} cases, such as {case:x?}: {value:#x} {flag}, not {:#x} {:?}",
            form.text,
            wrong.len(),
            expected.value,
            expected.flag
        ))
    };
    forms.iter().zip(first_words).enumerate().filter_map(check).collect()
}

pub fn assert_none(failures: &[String]) {
    assert!(failures.is_empty(), "{} disagreements:\n{}", failures.len(), failures.join("\n"));
}

/// Only a device that declares `DenormPreserve` must, and recent lavapipe does not. There, f64 is tested with flushing.
fn keeps_double_denormals(runner: &Runner) -> bool {
    let body = format!("v_add_f64 v[24:25], v[16:17], v[18:19]\n{}", store(24, 0));
    let sum = || run(runner, Mode::KERNEL, false, &body, &[[1, 0, 2, 0, 0, 0, 0, 0]; 64], 1).expect("runs")[0];
    runner.target.f64.denorm_preserve || sum() != 0
}

/// Checks each form on the cases that suit its sources.
pub fn check(runner: &Runner, mode: Mode, forms: impl IntoIterator<Item = Form>) {
    let mut groups = BTreeMap::<_, Vec<Form>>::new();
    for form in forms {
        groups.entry((form.is_scalar(), cases::kinds(form.instruction.opcode))).or_default().push(form);
    }
    assert!(!groups.is_empty());
    let mut failures = Vec::new();
    for ((_, kinds), forms) in groups {
        let cases = cases::mixed(kinds);
        let loses_denormals = kinds[0] == Kind::Double && !keeps_double_denormals(runner);
        let mode = if loses_denormals { mode.with(mode.float_mode & 0x3f) } else { mode };
        failures.extend(forms.chunks(FORMS_PER_PIPELINE).flat_map(|forms| disagreements(runner, mode, forms, &cases)));
    }
    assert_none(&failures);
}
