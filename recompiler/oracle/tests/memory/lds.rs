//! LDS and scratch memory.

use rdna_recompiler::resources::BufferDescriptor;

use crate::buffers::{part_loads, part_stores, parts_of, stored_parts};
use crate::kernel::{Kernel, LANES, MARKER, noise};

/// An unused 64-bit atomic changes how all of LDS is held.
const WIDTHS: [&str; 2] = ["", "v_mov_b32 v10, 0\nv_mov_b32 v11, 0\nds_or_b64 v10, v[10:11]\ns_barrier\n"];

fn with_lds(bytes: u32) -> Kernel {
    Kernel { lds_bytes: bytes, ..Kernel::new() }
}

#[test]
fn lanes_read_what_others_wrote_in_every_width() {
    let words = noise(4 * LANES);
    for widen in WIDTHS {
        let code = format!(
            "{widen}v_lshlrev_b32 v6, 4, v0
            ds_write_b128 v6, v[1:4]
            ds_write2st64_b32 v255, v1, v2 offset0:4 offset1:5
            ds_write2_b64 v6, v[3:4], v[1:2] offset0:192 offset1:193
            s_barrier
            ds_read_b96 v[20:22], v5
            ds_read_b64 v[23:24], v5 offset:1544
            ds_read2_b32 v[25:26], v5 offset0:3 offset1:1
            ds_read2st64_b64 v[27:30], v5 offset1:3
            s_mov_b32 m0, 1024
            ds_read_addtid_b32 v31 offset:256"
        );
        let of = |lane: u32, word: u32| words[(4 * lane + word) as usize];
        with_lds(2560).check::<5, 12>(
            &code,
            &[],
            |lane| [of(lane, 0), of(lane, 1), of(lane, 2), of(lane, 3), 16 * (63 - lane)],
            |lane| {
                std::array::from_fn(|output| {
                    [0, 1, 2, 0, 1, 3, 1, 0, 1, 2, 3].get(output).map_or(of(lane, 1), |&word| of(63 - lane, word))
                })
            },
        );
    }
}

#[test]
fn lanes_share_a_word_byte_by_byte() {
    let words = noise(LANES);
    let kinds = ["u8", "i8", "u16", "i16", "u8_d16", "u8_d16_hi", "i8_d16", "i8_d16_hi", "u16_d16", "u16_d16_hi"];
    let loads: String = (20..).zip(kinds).map(|(register, kind)| format!("ds_read_{kind} v{register}, v2\n")).collect();
    for widen in WIDTHS {
        for store in ["ds_write_b16 v3, v1", "ds_write_b8 v3, v1\nds_write_b8_d16_hi v3, v4 offset:1"] {
            let inputs = |lane| [words[lane as usize], 2 * (63 - lane), 2 * lane, words[lane as usize] << 8];
            with_lds(128).check(&format!("{widen}{store}\ns_barrier\n{loads}"), &[], inputs, |lane| {
                parts_of(words[63 - lane as usize] as u16)
            });
        }
    }
}

#[test]
fn lds_past_the_end_reads_zero_and_a_sum_wraps() {
    let code = "ds_write_b32 v255, v1\ns_barrier\nds_read_b32 v20, v255\nds_read_b32 v21, v2 offset:8";
    with_lds(160).check(code, &[], |lane| [lane + 1, -4i32 as u32], |lane| [if lane < 40 { lane + 1 } else { 0 }, 2]);
}

#[test]
fn each_lane_has_scratch_memory_of_its_own() {
    let words = noise(LANES);
    let mut kernel = Kernel { scratch_bytes: 64, ..Kernel::new() };
    let code = format!(
        "scratch_store_dwordx2 v2, v[20:21], off\n{}{}s_mov_b32 s8, 8\nscratch_load_dwordx2 v[30:31], off, s8 offset:8",
        part_stores("scratch", "v2, v1, off"),
        part_loads("scratch", "v2, off offset:6")
    );
    kernel.check::<2, 12>(
        &code,
        &[],
        |lane| [words[lane as usize], 16],
        |lane| {
            let word = words[lane as usize];
            [&parts_of((word >> 16) as u16)[..], &stored_parts(word)].concat().try_into().unwrap()
        },
    );

    // A kernel's stack pointer counts the bytes of the whole wave.
    let code = "s_mov_b32 s8, 512\nbuffer_store_dword v1, off, s[4:7], s8 offset:4\nbuffer_load_dword v20, v2, s[4:7], 0 offen";
    kernel.check(code, &BufferDescriptor::scratch().words(), |lane| [lane ^ MARKER, 12], |lane| [lane ^ MARKER]);
}

#[test]
fn lds_is_held_in_vectors_where_most_accesses_are_wide() {
    let code = "v_lshlrev_b32 v6, 4, v0
        ds_write_b128 v6, v[1:4]
        s_barrier
        v_xor_b32 v6, 16, v6
        ds_read_b128 v[20:23], v6
        ds_read_b96 v[24:26], v6 offset:16
        ds_read_b32 v27, v5";
    let mut kernel = with_lds(1024);
    let inputs = |lane| [4 * lane, 4 * lane + 1, 4 * lane + 2, 4 * lane + 3, 20 * lane];
    kernel.check::<5, 8>(code, &[], inputs, |lane| {
        let words = std::array::from_fn(|word| if word < 7 { 4 * (lane ^ 1) + word as u32 } else { 5 * lane });
        words.map(|word| if word < 256 { word } else { 0 })
    });
    assert_eq!(kernel.count(spirv::Op::Store), 8 + 1);
}
