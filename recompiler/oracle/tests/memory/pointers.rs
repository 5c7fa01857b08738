//! Global, flat and scalar accesses through 64-bit addresses.

use std::array::from_fn;

use crate::buffers::{half_at, part_loads, part_stores, parts_of, stored_parts};
use crate::kernel::{Kernel, LANES, MARKER, noise, pointer};

#[test]
fn every_form_of_address_reaches_guest_memory() {
    let mut kernel = Kernel::new();
    let words = noise(300);
    let address = kernel.memory.add_words(&words);
    let code = "global_load_dwordx4 v[20:23], v[1:2], off offset:-16
        global_load_dwordx3 v[24:26], v255, s[4:5] offset:8
        flat_load_dwordx2 v[27:28], v[1:2] offset:4
        global_load_dword_addtid v29, s[4:5] offset:4
        s_load_dwordx2 s[8:9], s[4:5], s6 offset:-4
        v_mov_b32 v30, s9
        global_load_dword v31, v255, s[4:5] offset:1";
    // The hardware ignores a pointer's top 16 bits.
    let user_data = [address as u32, (address >> 32) as u32 & 0xffff, 40];
    kernel.check::<2, 12>(
        code,
        &user_data,
        |lane| pointer(address + 16 + 16 * u64::from(lane)),
        |lane| {
            let (lane, far) = (lane as usize, 4 * lane as usize);
            let indices =
                [far, far + 1, far + 2, far + 3, lane + 2, lane + 3, lane + 4, far + 5, far + 6, lane + 1, 10];
            from_fn(|output| {
                indices.get(output).map_or(words[lane] >> 8 | words[lane + 1] << 24, |&index| words[index])
            })
        },
    );
}

#[test]
fn stores_of_every_size_land() {
    let mut kernel = Kernel::new();
    let words = noise(LANES);
    let address = kernel.memory.add_words(&[MARKER; 6 * 64]);
    let code = part_stores("global", "v2, v1, s[4:5]")
        + "global_store_dwordx3 v2, v[1:3], s[4:5] offset:8\nflat_store_dword v[4:5], v0 offset:20";
    let inputs = |lane| {
        let [low, high] = pointer(address + 24 * u64::from(lane));
        [words[lane as usize], 24 * lane, 5, low, high]
    };
    kernel.run(&code, &pointer(address), inputs, 0);
    let record = |(lane, &word): (u32, &u32)| [&stored_parts(word)[..], &[word, 24 * lane, 5, lane]].concat();
    assert_eq!(kernel.memory.words(address), (0..).zip(&words).flat_map(record).collect::<Vec<_>>());
}

#[test]
fn bytes_and_halves_are_extended() {
    let mut kernel = Kernel::new();
    let words = noise(LANES);
    let address = kernel.memory.add_words(&words);
    kernel.check(
        &part_loads("global", "v1, s[4:5]"),
        &pointer(address),
        |lane| [2 * lane],
        |lane| parts_of(half_at(&words, lane)),
    );
}

#[test]
fn an_inactive_lane_does_not_follow_its_pointer() {
    let mut kernel = Kernel::new();
    let address = kernel.memory.add_words(&[9]);
    let code =
        "s_mov_b64 s[20:21], exec\nv_cmpx_gt_u32 5, v0\nglobal_load_dword v20, v[1:2], off\ns_mov_b64 exec, s[20:21]";
    kernel.check(
        code,
        &[],
        |lane| pointer(if lane < 5 { address } else { 0 }),
        |lane| [if lane < 5 { 9 } else { MARKER }],
    );
}

#[test]
fn constant_tables_are_read_from_behind_the_code() {
    let code = "s_getpc_b64 s[8:9]
        s_branch after
        .long 11
        .long 22
        .long 33
        after:
        s_add_u32 s8, s8, 4
        s_addc_u32 s9, s9, 0
        s_load_dword s20, s[8:9], 8
        v_mov_b32 v20, s20
        v_mov_b32 v2, s8
        v_mov_b32 v3, s9
        global_load_dword v22, v[2:3], off offset:4
        s_mov_b32 s10, 12
        s_mov_b32 s11, 0x31016fac
        buffer_load_dword v21, v255, s[8:11], 0 offen";
    Kernel::new().check(code, &[], |_| [], |lane| [33, if lane < 3 { 11 * (lane + 1) } else { 0 }, 22]);
}
