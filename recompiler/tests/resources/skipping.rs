//! A plan skips the blocks that no lane can enter, as their descriptors may be garbage.

use rdna_recompiler::request::WaveSize;

use crate::guest::Guest;

/// Whether the plan tries to read the descriptors behind `guard`, which lie where nothing is mapped.
fn enters(wave: WaveSize, guard: &str, count: u32) -> bool {
    let code = format!(
        "{guard}
        s_load_dwordx16 s[16:31], s[0:1], 0
        s_buffer_load_dword s40, s[24:27], 0
        buffer_store_dword v0, off, s[28:31], 0
        image_sample_lz v1, v0, s[16:23], s[24:27] dmask:0x1 dim:SQ_RSRC_IMG_1D
        skip:"
    );
    let guest = Guest::new(&[]);
    let found = guest.evaluate_in(wave, &code, &[0x900, 0, count]);
    assert_eq!(found.is_ok(), guest.reads.borrow().is_empty());
    found.is_err()
}

#[test]
fn a_count_at_either_end_of_the_range_leaves_no_lane() {
    // Each comparison, and the one count with which it fails in every lane.
    let cases = [
        ("gt_u32 @s2, v0", 0),
        ("lt_u32_e64 @v0, s2", 0),
        ("lt_u32 @s2, v0", u32::MAX),
        ("gt_u32_e64 @v0, s2", u32::MAX),
        ("gt_i32 @s2, v0", 1 << 31),
        ("lt_i32 @s2, v0", u32::MAX >> 1),
    ];
    for (wave, vcc, saved) in [(WaveSize::Wave32, "vcc_lo", "b32 s8"), (WaveSize::Wave64, "vcc", "b64 s[8:9]")] {
        for (compare, never) in cases {
            let into_vcc = compare.replace('@', &format!("{vcc}, "));
            let guards = [
                format!("v_cmpx_{}\ns_cbranch_execz skip", compare.replace('@', "")),
                format!("v_cmp_{into_vcc}\ns_and_saveexec_{saved}, {vcc}\ns_cbranch_execz skip"),
                format!("v_cmp_{into_vcc}\ns_cbranch_vccnz body\ns_branch skip\nbody:"),
            ];
            for guard in guards {
                for count in [0, 1, u32::MAX >> 1, 1 << 31, u32::MAX - 1, u32::MAX] {
                    assert_eq!(enters(wave, &guard, count), count != never, "{count:#x} in\n{guard}");
                }
            }
        }
    }
}

#[test]
fn nothing_is_skipped_that_a_lane_might_enter() {
    let guards = [
        "v_cmpx_ge_u32 s2, v0\ns_cbranch_execz skip",
        "v_cmpx_le_u32 s2, v0\ns_cbranch_execz skip",
        "v_cmpx_gt_u32 s2, v0\ns_cbranch_execnz skip",
        "v_cmpx_gt_u32 s2, v0\ns_not_b64 exec, exec\ns_cbranch_execz skip",
        "v_cmpx_gt_u32 s2, v0\ns_or_saveexec_b64 s[8:9], -1\ns_cbranch_execz skip",
        "v_cmp_gt_u32 vcc, s2, v0\ns_andn2_b64 exec, exec, vcc\ns_cbranch_execz skip",
        "v_cmp_gt_u32 vcc, s2, v0\ns_and_saveexec_b64 s[8:9], vcc\ns_xor_b64 exec, exec, s[8:9]\ns_cbranch_execz skip",
        "s_cbranch_vccz body\nv_cmpx_gt_u32 s2, v0\ns_cbranch_execz skip\nbody:",
        "again:\ns_add_u32 s2, s2, s4\ns_cbranch_vccz again\nv_cmpx_gt_u32 s2, v0\ns_cbranch_execz skip",
    ];
    for guard in guards {
        assert!(enters(WaveSize::Wave64, guard, 0), "{guard}");
    }
}

#[test]
fn a_scalar_branch_skips_too() {
    let guard = "s_cmp_eq_u32 s2, 7\ns_cbranch_scc1 skip";
    assert_eq!([7, 8].map(|count| enters(WaveSize::Wave64, guard, count)), [false, true]);
}

#[test]
fn a_descriptor_is_found_if_any_of_its_uses_is_reached() {
    let store = "buffer_store_dword v0, off, s[0:3], 0";
    let guarded = format!("s_mov_b64 s[8:9], exec\nv_cmpx_gt_u32 s4, v0\n{store}\ns_mov_b64 exec, s[8:9]\n");
    let user_data = [&crate::guest::buffer(1)[..], &[0]].concat();
    assert_eq!([guarded.clone(), guarded + store].map(|code| Guest::new(&[]).buffers(&code, &user_data)), [[0], [1]]);
}
