//! Checks what the documentation says of which opcodes are translated.

#[path = "../../../tests/decode/samples.rs"]
#[expect(dead_code, reason = "only the seeds are needed here")]
mod samples;

use crate::forms;
use rdna_recompiler::decode::{self, Encoding, Opcode};
use rdna_recompiler::request::{ComputeStage, EntryState, Request, Shader, Stage, Target, WaveSize};
use spirv::Capability;
use std::collections::{BTreeMap, BTreeSet};

const PAGE: &str = include_str!("../../../../docs/recompiler-opcodes.md");

/// Opcodes whose seeds name something that is refused.
const EXAMPLES: &str = "
    s_getreg_b32 s0, hwreg(HW_REG_MODE)
    s_setreg_b32 hwreg(HW_REG_MODE), s0
    s_setreg_imm32_b32 hwreg(HW_REG_MODE), 0
    v_interp_p2_f32 v2, v1, attr0.x
    v_interp_mov_f32 v2, p0, attr0.x";

/// A buffer format, 32-bit unsigned, in its place in a typed buffer instruction.
const SOME_FORMAT: u32 = 20 << 19;

/// Compiles the instruction alone, in a compute shader or else in a pixel shader.
fn compile(instruction: &[u32], target: &Target) -> rdna_recompiler::Result<()> {
    let stage = Stage::Compute(ComputeStage { workgroup_size: [64, 1, 1], lds_bytes: 1024 });
    let compute = EntryState { stage, scratch_bytes: 64, ..EntryState::compute(WaveSize::Wave64, [64, 1, 1], 16) };
    // Some image opcodes need a constant offset.
    let code =
        |before| [before, "s_endpgm"].map(|text| decode::assemble(text, 64).expect("assembles")).join(instruction);
    let attempt = |entry, before| {
        rdna_recompiler::compile(&Request::new(Shader::new(code(before), entry), target.clone())).map(drop)
    };
    let pixel = || EntryState::pixel(WaveSize::Wave64, 16);
    attempt(compute.clone(), "")
        .or_else(|_| attempt(EntryState { wave: WaveSize::Wave32, ..compute }, ""))
        .or_else(|_| attempt(pixel(), ""))
        .or_else(|_| attempt(pixel(), "v_mov_b32 v0, 0"))
}

/// Each opcode of which no example compiles for a device that has everything, and why.
fn refused() -> BTreeMap<Opcode, String> {
    let target =
        Target::lavapipe().with(|device| device.capabilities = (0..7000).filter_map(Capability::from_u32).collect());
    let examples = EXAMPLES.trim().lines().map(|line| decode::assemble(line, 64).expect("assembles"));
    let mut refused: BTreeMap<_, _> = Opcode::ALL.iter().map(|&opcode| (opcode, "has no example".to_owned())).collect();
    for mut words in samples::seeds().map(Vec::from).chain(examples) {
        let Ok(instruction) = decode::decode_at(&words, 0, 64) else { continue };
        if instruction.opcode.encoding() == Encoding::Mtbuf {
            words[0] |= SOME_FORMAT;
        }
        let Some(reason) = refused.get_mut(&instruction.opcode) else { continue };
        match compile(&words[..usize::from(instruction.size) / 4], &target) {
            Ok(()) => drop(refused.remove(&instruction.opcode)),
            Err(error) => *reason = error.to_string(),
        }
    }
    refused
}

/// `*` stands for any text.
fn fits(pattern: &str, name: &str) -> bool {
    let Some((head, tail)) = pattern.split_once('*') else { return pattern == name };
    name.strip_prefix(head).is_some_and(|rest| (0..=rest.len()).any(|skipped| fits(tail, &rest[skipped..])))
}

#[test]
fn the_page_lists_exactly_the_opcodes_that_are_not_translated() {
    let section = PAGE.split("\n## ").find(|section| section.starts_with("Not translated")).expect("the section");
    let first_cells = section.lines().filter_map(|line| line.strip_prefix('|')?.split('|').next());
    let mut listed = BTreeSet::new();
    for pattern in first_cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)) {
        let before = listed.len();
        listed.extend(Opcode::ALL.iter().filter(|opcode| fits(pattern, opcode.name())));
        assert!(listed.len() > before, "`{pattern}` adds no opcode");
    }
    let refused = refused();
    let missing =
        refused.iter().filter(|(opcode, _)| !listed.contains(*opcode)).map(|(opcode, why)| format!("{opcode}: {why}"));
    let stale =
        listed.iter().filter(|opcode| !refused.contains_key(opcode)).map(|opcode| format!("{opcode} is translated"));
    crate::harness::assert_none(&missing.chain(stale).collect::<Vec<_>>());
    let counts = format!("{} of the {} opcodes", Opcode::ALL.len() - refused.len(), Opcode::ALL.len());
    assert!(PAGE.replace(',', "").contains(&counts), "the page should say {counts}");
}

/// These are the forms that `every_opcode_agrees_with_the_model` runs.
#[test]
fn the_page_counts_the_opcodes_that_are_executed() {
    let executed: BTreeSet<_> = forms::plain().iter().map(|form| form.instruction.opcode).collect();
    assert!(executed.len() >= 300);
    assert!(PAGE.contains(&format!("{} arithmetic opcodes", executed.len())), "{} are executed", executed.len());
}
