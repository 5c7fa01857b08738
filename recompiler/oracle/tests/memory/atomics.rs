//! Every atomic opcode on buffers, pointers and LDS.

use std::fmt::Write as _;

use rdna_recompiler::decode::{Atomic, Encoding, Flags, Opcode};

use crate::kernel::{Kernel, LANES, MARKER, pointer};

/// What memory holds afterwards. `new` and `other` are the data, with a compare-and-swap's compared value second.
pub fn model(atomic: Atomic, bits: u32, [old, new, other]: [u64; 3]) -> u64 {
    let signed = |value: u64| (value << (64 - bits)).cast_signed();
    let float = |value: u64| if bits == 64 { f64::from_bits(value) } else { f32::from_bits(value as u32).into() };
    let if_so = |condition: bool| if condition { new } else { old };
    let result = match atomic {
        Atomic::Swap | Atomic::ConditionalSwap => new,
        Atomic::CompareSwap => if_so(old == other),
        Atomic::Add => old.wrapping_add(new),
        Atomic::Sub => old.wrapping_sub(new),
        Atomic::ReverseSub => new.wrapping_sub(old),
        Atomic::ClampedSub => old.saturating_sub(new),
        Atomic::SignedMin => if_so(signed(new) < signed(old)),
        Atomic::SignedMax => if_so(signed(new) > signed(old)),
        Atomic::UnsignedMin => old.min(new),
        Atomic::UnsignedMax => old.max(new),
        Atomic::And => old & new,
        Atomic::Or => old | new,
        Atomic::Xor => old ^ new,
        Atomic::Increment if old >= new => 0,
        Atomic::Increment => old + 1,
        Atomic::Decrement if old == 0 || old > new => new,
        Atomic::Decrement => old - 1,
        Atomic::MaskOr => old & !new | other,
        Atomic::Wrap => old.checked_sub(new).unwrap_or(old.wrapping_add(other)),
        Atomic::FloatAdd => (f32::from_bits(old as u32) + f32::from_bits(new as u32)).to_bits().into(),
        Atomic::FloatMin => if_so(float(new) < float(old)),
        Atomic::FloatMax => if_so(float(new) > float(old)),
        Atomic::FloatCompareSwap => if_so(float(old).total_cmp(&float(other)).is_eq()),
    };
    result & u64::MAX >> (64 - bits)
}

/// The old value and the data of a lane: every triple of four values that are also ordinary floats.
pub fn operands(lane: u32, bits: u32) -> [u64; 3] {
    let values = [0, 0x3fc0_0000_0000_0005, 0x4020_0000_ffff_ffff, 0xc040_0000_8000_0001];
    [0, 2, 4].map(|first| values[(lane >> first & 3) as usize] >> (64 - bits))
}

/// Those as registers, two each.
pub fn registers(lane: u32, bits: u32) -> [u32; 6] {
    operands(lane, bits).map(pointer).as_flattened().try_into().unwrap()
}

fn range(first: usize, words: usize) -> String {
    if words == 1 { format!("v{first}") } else { format!("v[{first}:{}]", first + words - 1) }
}

/// Sets the lane's cell, runs `opcode` on it, and leaves the old value in `result` and the new one two further.
fn trial(opcode: Opcode, words: usize, result: usize) -> String {
    let (info, cell) = (opcode.info(), range(result + 2, 2));
    let data_words = info.src[1].bits() as usize / 32;
    if info.encoding == Encoding::Ds {
        let returned = if info.dst.bits() == 0 { String::new() } else { range(result, words) + ", " };
        let data = match info.atomic.unwrap() {
            Atomic::CompareSwap | Atomic::FloatCompareSwap => format!("{}, {}", range(5, words), range(3, words)),
            Atomic::MaskOr | Atomic::Wrap => format!("{}, {}", range(3, words), range(5, words)),
            _ => range(3, words),
        };
        return format!("ds_write_b64 v7, v[1:2]\n{opcode} {returned}v7, {data}\nds_read_b64 {cell}, v7\n");
    }
    let mut text = String::new();
    for (word, source) in [[3, 5, 0, 0], [3, 4, 5, 6]][words - 1].into_iter().enumerate() {
        writeln!(text, "v_mov_b32 v{}, v{source}", 10 + word).unwrap();
    }
    let data = range(10, data_words);
    let atomic = match info.encoding {
        Encoding::Mubuf => format!("{opcode} {data}, v7, s[4:7], 0 offen glc"),
        Encoding::Global => format!("{opcode} {}, v7, {data}, s[4:5] glc", range(10, words)),
        _ => format!("{opcode} {}, v[8:9], {data} glc", range(10, words)),
    };
    writeln!(text, "global_store_dwordx2 v7, v[1:2], s[4:5]\n{atomic}\nglobal_load_dwordx2 {cell}, v7, s[4:5] glc")
        .unwrap();
    text.extend((0..words).map(|word| format!("v_mov_b32 v{}, v{}\n", result + word, 10 + word)));
    text
}

fn check_all(encoding: Encoding, bits: u32, preamble: &str) {
    let width = |opcode: Opcode| if encoding == Encoding::Ds { opcode.info().src[1] } else { opcode.info().dst }.bits();
    let is_tried = |&opcode: &Opcode| {
        let atomic = opcode.info().atomic.is_some_and(|atomic| atomic != Atomic::ConditionalSwap);
        atomic && opcode.encoding() == encoding && width(opcode) == bits && !opcode.has(Flags::TWO_OFFSETS)
    };
    let opcodes: Vec<Opcode> = Opcode::ALL.iter().copied().filter(is_tried).collect();
    assert!(opcodes.len() >= 16);
    let mut kernel = Kernel { lds_bytes: 8 * LANES, ..Kernel::new() };
    let buffer = kernel.memory.add_buffer(&[0; 128]);
    let [low, high] = pointer(buffer.address);
    let mut code =
        format!("v_lshlrev_b32 v7, 3, v0\nv_add_nc_u32 v8, {low:#x}, v7\nv_mov_b32 v9, {high:#x}\n{preamble}\n");
    code.extend(opcodes.iter().enumerate().map(|(index, &opcode)| trial(opcode, bits as usize / 32, 20 + 4 * index)));
    for (lane, found) in (0..).zip(kernel.run(&code, &buffer.words(), |lane| registers(lane, bits), 4 * opcodes.len()))
    {
        let operands = operands(lane, bits);
        for (opcode, found) in opcodes.iter().zip(found.chunks(4)) {
            let mut expected = [[MARKER; 2], pointer(model(opcode.info().atomic.unwrap(), bits, operands))].concat();
            let returned = opcode.info().dst.bits() as usize / 32;
            expected[..returned].copy_from_slice(&pointer(operands[0])[..returned]);
            assert_eq!(found, expected, "{opcode} of {operands:x?}");
        }
    }
}

#[test]
fn buffer_atomics_follow_the_manual() {
    check_all(Encoding::Mubuf, 32, "");
    check_all(Encoding::Mubuf, 64, "");
}

#[test]
fn global_and_flat_atomics_follow_the_manual() {
    for encoding in [Encoding::Global, Encoding::Flat] {
        check_all(encoding, 32, "");
        check_all(encoding, 64, "");
    }
}

#[test]
fn lds_atomics_follow_the_manual() {
    check_all(Encoding::Ds, 32, "");
    check_all(Encoding::Ds, 64, "");
    check_all(Encoding::Ds, 32, "ds_or_b64 v7, v[1:2]");
}

#[test]
fn a_paired_exchange_swaps_both_words() {
    let code = "ds_write_b64 v3, v[1:2]\nds_wrxchg2_rtn_b32 v[20:21], v3, v0, v3 offset0:1\nds_read_b64 v[22:23], v3";
    let mut kernel = Kernel { lds_bytes: 8 * LANES, ..Kernel::new() };
    kernel.check(code, &[], |lane| [100, 200, 8 * lane], |lane| [200, 100, 8 * lane, lane]);
}

#[test]
fn no_update_is_lost_when_all_lanes_contend() {
    let mut kernel = Kernel::new();
    let buffer = kernel.memory.add_buffer(&[0]);
    let code = "v_mov_b32 v20, 1000\nbuffer_atomic_inc v20, off, s[4:7], 0 glc";
    let mut seen = kernel.run(code, &buffer.words(), |_| [], 1).concat();
    seen.sort_unstable();
    assert_eq!((seen, kernel.memory.words(buffer.address)), ((0..LANES).collect(), vec![LANES]));
}
