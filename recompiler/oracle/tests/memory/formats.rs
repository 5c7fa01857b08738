//! Buffer accesses that convert through a format.

use half::f16;
use rdna_recompiler::resources::{BufferDescriptor, Format, Layout, Number, Source, Swizzle};

use crate::kernel::{Kernel, LANES, MARKER, noise};

/// The register for a component's bits.
fn decoded(raw: u32, bits: u32, number: Number) -> u32 {
    let signed = (raw << (32 - bits)).cast_signed() >> (32 - bits);
    let float = match number {
        _ if bits == 32 => return raw,
        Number::Uint => return raw,
        Number::Sint => return signed.cast_unsigned(),
        Number::Unorm => raw as f32 / ((1 << bits) - 1) as f32,
        Number::Snorm => (signed as f32 / ((1 << (bits - 1)) - 1) as f32).max(-1.0),
        Number::Uscaled => raw as f32,
        Number::Sscaled => signed as f32,
        Number::Float => f16::from_bits((raw << 15u32.saturating_sub(bits)) as u16).to_f32(),
    };
    float.to_bits()
}

fn element(layout: Layout, bytes: &[u8]) -> [u32; 4] {
    let mut rest = u128::from_le_bytes(*bytes.first_chunk().unwrap());
    let mut registers = [0, 0, 0, if layout.number.is_integer() { 1 } else { 1f32.to_bits() }];
    for (register, &bits) in registers.iter_mut().zip(layout.bits) {
        *register = decoded((rest % (1 << bits)) as u32, bits, layout.number);
        rest >>= bits;
    }
    registers
}

/// Vulkan allows a division some error, and NaNs any payload.
fn agree(layout: Layout, found: &[u32], expected: [u32; 4]) -> bool {
    found.iter().zip(expected).all(|(&found, expected)| match layout.number {
        Number::Unorm | Number::Snorm => found.abs_diff(expected) <= 2,
        Number::Float if f32::from_bits(expected).is_nan() => f32::from_bits(found).is_nan(),
        _ => found == expected,
    })
}

#[test]
fn every_format_loads_and_stores_back() {
    let mut kernel = Kernel::new();
    let source = BufferDescriptor::structured(kernel.memory.add_words(&noise(4 * LANES)), 16, LANES);
    let formats: Vec<(u16, Layout)> = (0..128).filter_map(|number| Some((number, Format(number).layout()?))).collect();
    assert_eq!(formats.len(), 77);
    for formats in formats.chunks(26) {
        let copy = BufferDescriptor::structured(kernel.memory.add_words(&[MARKER; 104 * 64]), 416, LANES);
        let both = |(index, (format, _)): (usize, &(u16, Layout))| {
            let data = format!("v[{}:{}], v0", 20 + 4 * index, 23 + 4 * index);
            format!(
                "tbuffer_load_format_xyzw {data}, s[4:7], 0 format:{format} idxen
                tbuffer_store_format_xyzw {data}, s[8:11], 0 format:{format} idxen offset:{}\n",
                16 * index
            )
        };
        let code: String = formats.iter().enumerate().map(both).collect();
        let rows = kernel.run(&code, &[source.words(), copy.words()].concat(), |_| [], 4 * formats.len());
        for (lane, row) in rows.iter().enumerate() {
            for (index, (&(format, layout), found)) in formats.iter().zip(row.chunks(4)).enumerate() {
                let expected = element(layout, &kernel.memory.bytes(source.address)[16 * lane..]);
                assert!(agree(layout, found, expected), "{} loads {found:x?}, not {expected:x?}", Format(format));
                let stored = &kernel.memory.bytes(copy.address)[416 * lane + 16 * index..][..16];
                assert!(
                    agree(layout, &element(layout, stored), expected),
                    "{} stores {stored:x?} for {expected:x?}",
                    Format(format)
                );
                let size = layout.bytes() as usize;
                assert_eq!(stored[size..], MARKER.to_le_bytes().repeat(4)[size..]);
            }
        }
    }
}

#[test]
fn the_descriptor_gives_format_and_order_at_any_alignment() {
    let mut kernel = Kernel::new();
    let address = kernel.memory.add(&(0..=255).collect::<Vec<u8>>());
    let format = Format::new(&[8; 4], Number::Uint).unwrap();
    let swizzle = Swizzle([Source::Z, Source::Zero, Source::X, Source::One]);
    let code = "buffer_load_format_xyzw v[20:23], v0, s[4:7], 0 idxen
        buffer_load_format_d16_xyz v[24:25], v0, s[4:7], 0 idxen
        buffer_load_format_d16_hi_x v26, v0, s[4:7], 0 idxen";
    for skipped in [0, 1] {
        let buffer = BufferDescriptor { swizzle, ..BufferDescriptor::texels(address + u64::from(skipped), format, 60) };
        kernel.check(
            code,
            &buffer.words(),
            |_| [],
            |lane| {
                let [x, z] = [0, 2].map(|byte| if lane < 60 { skipped + 4 * lane + byte } else { 0 });
                [z, 0, x, 1, z, MARKER & 0xffff_0000 | x, MARKER & 0xffff | z << 16]
            },
        );
    }
}

#[test]
fn stores_clamp_round_and_undo_the_order() {
    let mut kernel = Kernel::new();
    let swizzle = Swizzle([Source::Z, Source::Y, Source::X, Source::W]);
    let buffer = BufferDescriptor {
        swizzle,
        ..BufferDescriptor::texels(kernel.memory.add_words(&[MARKER; 2]), Format::RGBA8_UNORM, 2)
    };
    let code =
        "buffer_store_format_xyzw v[1:4], off, s[4:7], 0\nbuffer_store_format_d16_xyzw v[5:6], v7, s[4:7], 0 idxen";
    let [a, b, c, d] = [2.0, -1.0, 0.25, f32::NAN].map(f32::to_bits);
    kernel.run(code, &buffer.words(), |_| [a, b, c, d, 0x3c00_0000, 0x3400_3a00, 1], 0);
    assert_eq!(kernel.memory.bytes(buffer.address), [64, 0, 255, 0, 191, 255, 0, 64]);
}
