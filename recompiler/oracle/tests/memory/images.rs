//! Image loads, stores, atomics, queries and tables.

use rdna_recompiler::decode::{Atomic, Encoding, Opcode};
use rdna_recompiler::resources::{Format, ImageDescriptor, ImageType, Source, Swizzle};
use spirv::Capability;

use crate::atomics::{model, operands, registers};
use crate::kernel::{Kernel, LANES, MARKER, pointer};

/// An image of one 32-bit component whose texels count up from `first`, through layers and then levels.
pub fn counting(
    kernel: &mut Kernel,
    image_type: ImageType,
    format: Format,
    extent: [u32; 3],
    first: u32,
) -> ImageDescriptor {
    let texel = |number: u32| if format == Format::R32_FLOAT { (number as f32).to_bits() } else { number };
    let address = kernel.memory.add_words(&(first..first + 512).map(texel).collect::<Vec<_>>());
    ImageDescriptor::new(address, image_type, format, extent)
}

#[test]
fn loads_find_their_texel_in_every_dimension_and_zero_outside() {
    use ImageType::{Cube, D1, D1Array, D2, D2Array, D3};
    let cases = [
        (D1, [4, 1, 1], 1, "v1", "1D", [4, 0, 0]),
        (D2, [4, 3, 1], 1, "v[1:2]", "2D", [4, 3, 0]),
        (D3, [3, 4, 2], 1, "[v1, v2, v3]", "3D", [3, 4, 2]),
        (D1Array, [4, 1, 1], 3, "v[1:2]", "1D_ARRAY", [4, 3, 0]),
        (D2Array, [3, 2, 1], 3, "v[1:3]", "2D_ARRAY", [3, 2, 3]),
        (Cube, [2, 2, 1], 6, "v[1:3]", "CUBE", [2, 2, 6]),
        (D2Array, [3, 2, 1], 3, "v[4:5]", "2D_ARRAY a16", [3, 2, 3]),
    ];
    for robust in [true, false] {
        let mut kernel = Kernel::new();
        kernel.runner.target = kernel.runner.target.with(|device| device.robust_images &= robust);
        for (image_type, extent, layers, address, dim, size) in cases {
            let image = ImageDescriptor { layers, ..counting(&mut kernel, image_type, Format::R32_SINT, extent, 1) };
            let code = format!("image_load v20, {address}, s[4:11] dmask:0x1 dim:SQ_RSRC_IMG_{dim}");
            let place = |lane: u32| [lane % 4, lane / 4 % 4, lane / 16];
            let inputs = |lane| {
                let [x, y, z] = place(lane);
                [x, y, z, x | y << 16, z]
            };
            kernel.check(&code, &image.words(), inputs, |lane| {
                let axes = || place(lane).into_iter().zip(size).filter(|&(_, size)| size > 0);
                let index = axes().rev().fold(0, |index, (at, size)| index * size + at);
                [if axes().all(|(at, size)| at < size) { 1 + index } else { 0 }]
            });
        }
    }
}

#[test]
fn a_view_starts_at_its_base_level_and_a_1d_array_stays_on_its_first_layer() {
    let mut kernel = Kernel::new();
    let image = ImageDescriptor {
        base_level: 1,
        levels: 2,
        ..counting(&mut kernel, ImageType::D2, Format::R32_UINT, [8, 8, 1], 0)
    };
    let code = "image_load_mip v[20:21], v[1:3], s[4:11] dmask:0x9 dim:SQ_RSRC_IMG_2D";
    kernel.check(code, &image.words(), |lane| [1, 1, lane % 2], |lane| [[64 + 5, 80 + 3][lane as usize % 2], 1]);

    let rows = ImageDescriptor {
        base_layer: 2,
        layers: 3,
        ..counting(&mut kernel, ImageType::D1Array, Format::R32_UINT, [64, 1, 1], 0)
    };
    kernel.check(
        "image_load v20, v0, s[4:11] dmask:0x1 dim:SQ_RSRC_IMG_1D",
        &rows.words(),
        |_| [1],
        |lane| [128 + lane],
    );
}

#[test]
fn stores_follow_the_descriptors_order_and_are_read_back() {
    let mut kernel = Kernel::new();
    let address = kernel.memory.add_words(&[MARKER; 56]);
    let swizzle = Swizzle([Source::Z, Source::Y, Source::X, Source::W]);
    let image =
        ImageDescriptor { swizzle, ..ImageDescriptor::new(address, ImageType::D2, Format::RGBA8_UNORM, [8, 7, 1]) };
    let code = "image_store v[3:4], v[1:2], s[4:11] dmask:0x9 dim:SQ_RSRC_IMG_2D
        image_load v[20:21], v[1:2], s[4:11] dmask:0x7 dim:SQ_RSRC_IMG_2D d16";
    let inputs = |lane: u32| [lane % 8, lane / 8, 1f32.to_bits(), (lane as f32 / 255.0).to_bits()];
    kernel.check(code, &image.words(), inputs, |lane| [if lane < 56 { 0x3c00 } else { 0 }, MARKER & 0xffff_0000]);
    assert_eq!(kernel.memory.words(address), (0..56).map(|lane| lane << 24 | 0xff_0000).collect::<Vec<_>>());
}

#[test]
fn image_atomics_follow_the_manual() {
    let mut kernel = Kernel::new();
    let has_wide = kernel.runner.target.supports(Capability::Int64ImageEXT);
    for (words, format) in [(1, Format::R32_UINT), (2, Format::RG32_UINT)].into_iter().take(1 + usize::from(has_wide)) {
        let bits = 32 * words as u32;
        for &opcode in Opcode::ALL.iter().filter(|opcode| opcode.encoding() == Encoding::Mimg) {
            let Some(atomic) = opcode.info().atomic else { continue };
            let texels = |value: &dyn Fn(u32) -> u64| {
                (0..LANES).flat_map(|lane| pointer(value(lane)).into_iter().take(words)).collect::<Vec<_>>()
            };
            let image = ImageDescriptor::new(
                kernel.memory.add_words(&texels(&|lane| operands(lane, bits)[0])),
                ImageType::D1,
                format,
                [LANES, 1, 1],
            );
            let count = words << u32::from(matches!(atomic, Atomic::CompareSwap | Atomic::FloatCompareSwap));
            let data = if count == 1 { "v3".to_owned() } else { format!("v[3:{}]", 2 + count) };
            let pack = if words == 1 { "v_mov_b32 v4, v5\n" } else { "" };
            let code = format!(
                "{pack}{opcode} {data}, v0, s[4:11] dmask:{} dim:SQ_RSRC_IMG_1D glc\nv_mov_b32 v20, v3",
                (1 << count) - 1
            );
            kernel.check(&code, &image.words(), |lane| registers(lane, bits), |lane| [operands(lane, bits)[0] as u32]);
            assert_eq!(
                kernel.memory.words(image.address),
                texels(&|lane| model(atomic, bits, operands(lane, bits))),
                "{opcode}"
            );
        }
    }
}

#[test]
fn a_query_takes_its_shape_from_the_descriptor() {
    use ImageType::{Cube, D1Array, D2, D2Array, D3};
    let cases = [
        (D2, "1D", [[32, 16, 0], [8, 4, 0]]),
        (D2Array, "1D", [[32, 16, 0], [8, 4, 0]]),
        (Cube, "1D", [[32, 16, 0], [8, 4, 0]]),
        (D3, "1D", [[32, 16, 2], [8, 4, 1]]),
        (D2Array, "2D_ARRAY", [[32, 16, 12], [8, 4, 12]]),
        (D2, "2D_ARRAY", [[32, 16, 1], [8, 4, 1]]),
        (D1Array, "1D", [[32, 1, 0], [8, 1, 0]]),
        (D1Array, "1D_ARRAY", [[32, 12, 12], [8, 12, 12]]),
    ];
    let mut kernel = Kernel::new();
    for (image_type, dim, sizes) in cases {
        // Nothing is mapped at the image's address, as it is never bound.
        let image = ImageDescriptor {
            layers: 12,
            base_level: 1,
            levels: 3,
            ..ImageDescriptor::new(0x100, image_type, Format::RGBA8_UNORM, [64, 32, 4])
        };
        let code = format!("image_get_resinfo v[20:23], v1, s[4:11] dmask:0xf dim:SQ_RSRC_IMG_{dim}");
        kernel.check(
            &code,
            &image.words(),
            |lane| [lane % 3 * 2],
            |lane| {
                let [width, height, third] = sizes.get(lane as usize % 3).copied().unwrap_or_default();
                [width, height, third, 3]
            },
        );
    }
}

#[test]
fn a_table_is_indexed_while_running() {
    // Each lane's index goes through the loop with which compilers make it scalar.
    let code = "s_mov_b64 s[20:21], exec
        next:
        v_readfirstlane_b32 s6, v1
        v_cmp_eq_u32 vcc, s6, v1
        s_and_saveexec_b64 s[22:23], vcc
        s_lshl_b32 s6, s6, 5
        s_load_dwordx8 s[8:15], s[4:5], s6 offset:32
        image_atomic_add v2, v0, s[8:15] dmask:0x1 dim:SQ_RSRC_IMG_1D glc
        s_xor_b64 exec, exec, s[22:23]
        s_cbranch_execnz next
        s_mov_b64 exec, s[20:21]
        v_mov_b32 v20, v2";
    for indexed in [true, false] {
        let mut kernel = Kernel::new();
        kernel.runner.target = kernel
            .runner
            .target
            .with(|device| device.capabilities.retain(|&it| indexed || it != Capability::ShaderNonUniform));
        let images =
            [0, 1000, 2000].map(|first| counting(&mut kernel, ImageType::D1, Format::R32_UINT, [LANES, 1, 1], first));
        let table =
            kernel.memory.add_words(&[[MARKER; 8], images[0].words(), images[1].words(), images[2].words()].concat());
        kernel.check(code, &pointer(table), |lane| [lane % 3, 5], |lane| [lane % 3 * 1000 + lane]);
        for (index, image) in (0..).zip(images) {
            let expected: Vec<_> =
                (0..LANES).map(|lane| 1000 * index + lane + if lane % 3 == index { 5 } else { 0 }).collect();
            assert_eq!(kernel.memory.words(image.address)[..64], expected);
        }
    }
}
