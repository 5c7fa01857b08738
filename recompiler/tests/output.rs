//! The shapes in a module that a GPU's time depends on, and requests that would run wrongly.

#![expect(clippy::unwrap_used, reason = "a test fails by panicking")]

use std::collections::HashMap;

use rdna_recompiler::compile;
use rdna_recompiler::decode::assemble;
use rdna_recompiler::request::{EntryState, Request, Shader, Target, WaveSize};
use spirv::{Decoration, MemorySemantics, Op};

const STORE: &str = "buffer_store_dword v0, v0, s[0:3], 0 offen";

fn request(text: &str) -> Request {
    let entry = EntryState::compute(WaveSize::Wave64, [128, 1, 1], 8);
    Request::new(Shader::new(assemble(&format!("{text}\ns_endpgm"), 64).unwrap(), entry), Target::lavapipe())
}

/// The operands of each `op` in the module for `text`.
fn operands(text: &str, op: Op) -> Vec<Vec<u32>> {
    let words = compile(&request(text)).unwrap().words;
    let (mut rest, mut found) = (&words[5..], Vec::new());
    while let Some(&head) = rest.first() {
        let instruction;
        (instruction, rest) = rest.split_at(head as usize >> 16);
        found.extend((head & 0xffff == op as u32).then(|| instruction[1..].to_vec()));
    }
    found
}

fn barriers_cover_buffers(text: &str) -> Vec<bool> {
    let constants: HashMap<_, _> = operands(text, Op::Constant).iter().map(|it| (it[1], it[2])).collect();
    let covers = |barrier: &Vec<u32>| constants[&barrier[2]] & MemorySemantics::UNIFORM_MEMORY.bits() != 0;
    operands(text, Op::ControlBarrier).iter().map(covers).collect()
}

#[test]
fn a_barrier_covers_buffers_if_one_may_have_been_written_since_the_last() {
    assert_eq!(barriers_cover_buffers(&format!("s_barrier\n{STORE}\ns_barrier\ns_barrier")), [false, true, false]);
    let skipped = format!("{STORE}\ns_cmp_eq_u32 s4, 0\ns_cbranch_scc1 end\ns_barrier\nend:\ns_barrier");
    assert_eq!(barriers_cover_buffers(&skipped), [true, true]);
    let looped = format!("again:\ns_barrier\n{STORE}\ns_sub_u32 s4, s4, 1\ns_cbranch_scc0 again\ns_barrier");
    assert_eq!(barriers_cover_buffers(&looped), [true, true]);
}

#[test]
fn each_result_is_decorated_by_itself_and_not_through_a_group() {
    let text = format!("v_add_f32 v1, v0, v0\nv_mul_f32 v1, v1, v0\nv_add_f32 v0, v1, v0\n{STORE}");
    let product = operands(&text, Op::FMul)[0][1];
    assert!(operands(&text, Op::Decorate).contains(&vec![product, Decoration::NoContraction as u32]));
    for op in [Op::DecorationGroup, Op::GroupDecorate, Op::GroupMemberDecorate] {
        assert!(operands(&text, op).is_empty(), "{op:?}");
    }
}

#[test]
fn only_arithmetic_on_inputs_alone_goes_undecorated() {
    let decorated = |load: &str| {
        let text = format!("{load}\nv_mul_f32 v1, v1, -v2\nv_add_f32 v0, v1, v2\n{STORE}");
        let is_exact = |op| {
            operands(&text, Op::Decorate).contains(&vec![operands(&text, op)[0][1], Decoration::NoContraction as u32])
        };
        [Op::FMul, Op::FAdd].map(is_exact)
    };
    assert_eq!(decorated("v_cvt_f32_u32 v1, v0\nv_mov_b32 v2, s4"), [false, true]);
    // A driver may replace a load by the sum that was stored there.
    assert_eq!(decorated("buffer_load_dwordx2 v[1:2], v0, s[0:3], 0 offen"), [true, true]);
}

#[test]
fn scaling_there_and_back_and_other_idioms_take_one_step() {
    let count = |text: &str, op| operands(&format!("{text}\n{STORE}"), op).len();
    assert_eq!(count("v_add_nc_u32 v0, s4, v0\nv_lshlrev_b32 v0, 2, v0", Op::ShiftRightLogical), 0);
    assert_eq!(count("v_sub_nc_u32 v1, 0, v0\nv_max_i32 v0, v0, v1", Op::ISub), 0);
    let by_halves = [0, 1].map(|half| {
        format!("v_mov_b32_sdwa v1, v0 dst_sel:WORD_{half} dst_unused:UNUSED_PRESERVE src0_sel:WORD_{half}\n")
    });
    assert_eq!(count(&format!("v_mov_b32 v1, s4\n{}v_mov_b32 v0, v1", by_halves.concat()), Op::BitFieldInsert), 0);
}

#[test]
fn a_while_loop_tests_once_a_turn() {
    let text =
        format!("again:\ns_cmp_ge_u32 s4, 9\ns_cbranch_scc1 end\n{STORE}\ns_add_u32 s4, s4, 1\ns_branch again\nend:");
    assert_eq!(operands(&text, Op::LoopMerge).len(), 1);
    assert_eq!(operands(&text, Op::BranchConditional).len(), 1);
}

#[test]
fn a_shuffle_across_the_halves_needs_shared_registers() {
    let mut request = request(&format!(
        "v_mov_b32_dpp v8, v0 quad_perm:[0,1,2,3] row_mask:0xc bank_mask:0xf
        s_bfm_b64 exec, 32, 0\nds_bpermute_b32 v0, v0, v8\n{STORE}"
    ));
    assert!(compile(&request).unwrap_err().to_string().contains("first_shared_vgpr"));
    request.shader.entry.first_shared_vgpr = Some(8);
    assert!(compile(&request).unwrap().runs_whole_waves);
}
