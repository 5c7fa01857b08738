//! Unformatted buffer accesses and their range checks.

use std::array::from_fn;

use rdna_recompiler::resources::{BufferDescriptor, RangeCheck};
use shader_oracle::bytes_of;

use crate::kernel::{Kernel, LANES, MARKER, noise, pointer, word_at};

/// With the device's range checks, and with the module's.
fn kernels() -> [Kernel; 2] {
    [true, false].map(|robust| {
        let mut kernel = Kernel::new();
        kernel.runner.target = kernel.runner.target.with(|device| device.robust_buffers &= robust);
        kernel
    })
}

#[test]
fn each_word_past_the_end_reads_zero_whatever_the_alignment() {
    let code = "v_lshlrev_b32 v2, 4, v0
        buffer_load_dwordx4 v[20:23], v2, s[4:7], 0 offen
        buffer_load_dwordx3 v[24:26], v2, s[4:7], 16 offen
        buffer_load_dwordx2 v[27:28], v1, s[4:7], 0 offen offset:4
        buffer_load_dword v29, v3, s[4:7], 0 offen";
    for mut kernel in kernels() {
        for (skipped, length) in [(0, 200), (0, 198), (1, 197), (3, 201)] {
            let words = noise(256);
            let buffer = BufferDescriptor::raw(kernel.memory.add_words(&words) + 4 * skipped, 4 * length);
            let at = |index| word_at(&words[skipped as usize..][..length as usize], index);
            let code = format!("v_mov_b32 v3, -4\n{code}");
            kernel.check::<1, 10>(
                &code,
                &buffer.words(),
                |lane| [16 * lane],
                |lane| from_fn(|output| [0, 1, 2, 3, 4, 5, 6, 1, 2].get(output).map_or(0, |word| at(4 * lane + word))),
            );
        }
    }
}

#[test]
fn stores_stop_at_the_end_and_skip_inactive_lanes() {
    let code = "v_lshlrev_b32 v5, 4, v0
        s_mov_b64 s[20:21], exec
        v_cmpx_ne_u32 3, v0
        buffer_store_dwordx4 v[1:4], v5, s[4:7], 0 offen
        s_mov_b64 exec, s[20:21]";
    for mut kernel in kernels() {
        for length in [100, 101] {
            let buffer = BufferDescriptor::raw(kernel.memory.add_words(&[MARKER; 256]), 4 * length);
            kernel.run(code, &buffer.words(), |lane| [0, 1, 2, 3].map(|word| 4 * lane + word), 0);
            let expected: Vec<_> =
                (0..256).map(|word| if word < length && word / 4 != 3 { word } else { MARKER }).collect();
            assert_eq!(kernel.memory.words(buffer.address), expected);
        }
    }
}

#[test]
fn an_aligned_wide_load_is_one_load() {
    let mut kernel = Kernel::new();
    let buffer = kernel.memory.add_buffer(&noise(256));
    let loads = [4, 2].map(|shift| {
        let code = format!("v_lshlrev_b32 v2, {shift}, v0\nbuffer_load_dwordx4 v[20:23], v2, s[4:7], 0 offen");
        kernel.run(&code, &buffer.words(), |_| [], 4);
        kernel.count(spirv::Op::Load)
    });
    assert_eq!(loads[0] + 3, loads[1]);
}

/// Loads of every size below a word, for `prefix` and the operands after the destination.
pub fn part_loads(prefix: &str, address: &str) -> String {
    let kinds = [
        "ubyte",
        "sbyte",
        "ushort",
        "sshort",
        "ubyte_d16",
        "ubyte_d16_hi",
        "sbyte_d16",
        "sbyte_d16_hi",
        "short_d16",
        "short_d16_hi",
    ];
    (20..).zip(kinds).map(|(register, kind)| format!("{prefix}_load_{kind} v{register}, {address}\n")).collect()
}

/// What those give for the half `value`.
pub fn parts_of(value: u16) -> [u32; 10] {
    let (byte, signed, half) = (u32::from(value as u8), i32::from(value as i8).cast_unsigned(), u32::from(value));
    let (low, high) = (|part: u32| MARKER & 0xffff_0000 | part & 0xffff, |part: u32| MARKER & 0xffff | part << 16);
    [
        byte,
        signed,
        half,
        i32::from(value.cast_signed()).cast_unsigned(),
        low(byte),
        high(byte),
        low(signed),
        high(signed),
        low(half),
        high(half),
    ]
}

pub fn half_at(words: &[u32], index: u32) -> u16 {
    (word_at(words, index / 2) >> (index % 2 * 16)) as u16
}

/// Stores that fill six of the eight bytes at the address in `v2` from `v1`; `{}` stands for the data.
pub fn part_stores(prefix: &str, operands: &str) -> String {
    let kinds = [("byte", 0), ("byte_d16_hi", 3), ("short", 4), ("short_d16_hi", 6)];
    kinds.map(|(kind, offset)| format!("{prefix}_store_{kind} {operands} offset:{offset}\n")).concat()
}

/// What those leave of two markers.
pub fn stored_parts(value: u32) -> [u32; 2] {
    [MARKER & 0x00ff_ff00 | value & 0xff | value >> 16 << 24, value]
}

#[test]
fn bytes_and_halves_are_extended_and_keep_their_neighbours() {
    for mut kernel in kernels() {
        let words = noise(LANES);
        // The last half lies in a word that is not all there.
        let buffer = BufferDescriptor::raw(kernel.memory.add_words(&words), 102);
        kernel.check(
            &part_loads("buffer", "v1, s[4:7], 0 offen"),
            &buffer.words(),
            |lane| [2 * lane],
            |lane| parts_of(if lane < 51 { half_at(&words, lane) } else { 0 }),
        );

        let buffer = kernel.memory.add_buffer(&[MARKER; 128]);
        kernel.run(
            &part_stores("buffer", "v1, v2, s[4:7], 0 offen"),
            &buffer.words(),
            |lane| [words[lane as usize], 8 * lane],
            0,
        );
        assert_eq!(
            kernel.memory.bytes(buffer.address),
            bytes_of(&words.iter().flat_map(|&word| stored_parts(word)).collect::<Vec<_>>())
        );
    }
}

/// Each lane's index and offset: some past the last record, some past the stride, and one whose product wraps.
fn index_and_offset(lane: u32) -> [u32; 2] {
    [if lane == 63 { 0x4000_0000 } else { lane / 4 }, lane % 4 * 4]
}

fn structured_model(words: &[u32], buffer: BufferDescriptor, lane: u32) -> [u32; 2] {
    let [index, offset] = index_and_offset(lane);
    [offset, offset + 4].map(|offset| {
        let address = index.wrapping_mul(buffer.stride.into()) + offset;
        let inside = match buffer.range_check {
            RangeCheck::IndexAndOffset => index < buffer.records && offset < buffer.stride.into(),
            RangeCheck::Index => index < buffer.records,
            RangeCheck::Disabled => buffer.records > 0,
            RangeCheck::Raw => address < buffer.records,
        };
        if inside { words[address as usize / 4] } else { 0 }
    })
}

#[test]
fn each_kind_of_range_check_holds_for_bound_and_unknown_descriptors() {
    let load = "buffer_load_dwordx2 v[20:21], v[1:2], s[4:7], 0 idxen offen";
    // A coherent load hides the descriptor from the plan.
    let unknown = format!("s_load_dwordx4 s[4:7], s[4:5], 0 glc\n{load}");
    for mut kernel in kernels() {
        let words = noise(LANES);
        let address = kernel.memory.add_words(&words);
        for range_check in [RangeCheck::IndexAndOffset, RangeCheck::Index, RangeCheck::Disabled, RangeCheck::Raw] {
            for records in [0, 12] {
                let buffer = BufferDescriptor { range_check, ..BufferDescriptor::structured(address, 12, records) };
                let expected = |lane| structured_model(&words, buffer, lane);
                kernel.check(load, &buffer.words(), index_and_offset, expected);
                let table = kernel.memory.add_words(&buffer.words());
                kernel.check(&unknown, &pointer(table), index_and_offset, expected);
            }
        }
    }
}

#[test]
fn a_null_descriptor_reads_zero_and_drops_writes() {
    let code = "buffer_store_dword v0, off, s[4:7], 0
        buffer_load_dwordx2 v[20:21], off, s[4:7], 0
        buffer_load_format_x v22, off, s[4:7], 0
        buffer_atomic_add v23, off, s[4:7], 0 glc
        buffer_load_ubyte v24, off, s[4:7], 0";
    Kernel::new().check(code, &[0; 4], |_| [], |_| [0; 5]);
}

#[test]
fn scalar_loads_count_the_size_in_records() {
    let mut kernel = Kernel::new();
    let words = noise(LANES);
    let buffer = BufferDescriptor::structured(kernel.memory.add_words(&words), 8, 9);
    let mut code = "s_buffer_load_dwordx16 s[16:31], s[4:7], s8 offset:4\n".to_owned();
    code.extend((0..16).map(|word| format!("v_mov_b32 v{}, s{}\n", 20 + word, 16 + word)));
    let user_data = [&buffer.words()[..], &[12]].concat();
    kernel.check::<0, 16>(&code, &user_data, |_| [], |_| from_fn(|word| word_at(&words[..18], 4 + word as u32)));
}

#[test]
fn a_load_sees_a_store_through_another_descriptor() {
    let mut kernel = Kernel::new();
    let buffer = kernel.memory.add_buffer(&[7; 64]);
    let code = "buffer_load_dword v20, v255, s[4:7], 0 offen
        buffer_store_dword v0, v255, s[8:11], 0 offen
        buffer_load_dword v21, v255, s[4:7], 0 offen";
    kernel.check(code, &buffer.words().repeat(2), |_| [], |lane| [7, lane]);
}

#[test]
fn words_past_the_push_constants_come_from_a_buffer() {
    let mut kernel = Kernel::new();
    let words = noise(28);
    let buffer = BufferDescriptor::structured(kernel.memory.add_words(&words), 4, 28);
    // All 32 registers are read, so the number of records finds no room. The first four are read twice and cancel.
    let mix: String = (0..32).chain(0..4).map(|register| format!("v_xor_b32 v20, s{register}, v20\n")).collect();
    let code = format!("v_mov_b32 v20, 0\n{mix}buffer_load_dword v21, v0, s[4:7], 0 idxen");
    let user_data = [&buffer.words(), &words[4..]].concat();
    let mixed = user_data.iter().fold(0, |all, word| all ^ word);
    kernel.check(&code, &user_data, |_| [], |lane| [mixed, word_at(&words, lane)]);
    assert_eq!(kernel.count(spirv::Op::Variable), 5, "a thread's id, two buffers, the push constants and the overflow");
}

#[test]
fn only_a_coherent_load_keeps_loads_of_a_constant_buffer_apart() {
    let mut kernel = Kernel::new();
    let buffer = kernel.memory.add_buffer(&[7]);
    let loads = ["", "glc"].map(|glc| {
        let code = format!(
            "buffer_load_dword v20, off, s[4:7], 0
            buffer_store_dword v20, off, s[0:3], 0 offset:512 glc
            buffer_load_dword v21, off, s[4:7], 0 {glc}"
        );
        kernel.check(&code, &buffer.words(), |_| [], |_| [7, 7]);
        kernel.count(spirv::Op::Load)
    });
    assert_eq!(loads[0] + 1, loads[1]);
}

#[test]
fn a_uniform_buffer_reads_the_same_at_any_offset() {
    let mut kernel = Kernel::new();
    let words = noise(16);
    let buffer = kernel.memory.add_buffer(&words);
    let mut code = "s_buffer_load_dwordx8 s[16:23], s[4:7], s8 offset:4
        s_lshl_b32 s9, s8, 2
        s_buffer_load_dwordx2 s[24:25], s[4:7], s9
        s_buffer_load_dwordx8 s[28:35], s[4:7], 48\n"
        .to_owned();
    code.extend((16..26).chain(28..36).zip(20..).map(|(scalar, vector)| format!("v_mov_b32 v{vector}, s{scalar}\n")));
    for first in [3, 10, 5000] {
        let indices: Vec<u32> = (first + 1..first + 9).chain([4 * first, 4 * first + 1]).chain(12..20).collect();
        let user_data = [&buffer.words()[..], &[4 * first]].concat();
        kernel.check::<0, 18>(&code, &user_data, |_| [], |_| from_fn(|output| word_at(&words, indices[output])));
    }
}
