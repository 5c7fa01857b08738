//! Every image and buffer opcode, with random fields, shapes and targets, is refused or gives a valid module.

use fastrand::Rng;
use rdna_recompiler::decode::{Encoding, Opcode, assemble, decode_at};
use rdna_recompiler::request::{BufferShape, EntryState, ImageShape, Request, Shader, Target, VectorInput, WaveSize};
use rdna_recompiler::resources::{Format, RangeCheck};
use rdna_recompiler::{ErrorKind, compile};
use shader_oracle::tools;
use spirv::Capability as C;

/// An instruction with its address in `v0` onwards, its data in `v16` onwards, and its descriptor in `s8` onwards.
fn random_words(random: &mut Rng, opcode: Opcode) -> [u32; 2] {
    let number = u32::from(opcode.info().number);
    let (first, second) = match opcode.encoding() {
        Encoding::Mimg => {
            let mask = [1, 1, 3, 15, 10][random.usize(..5)];
            (
                0xf000_0000 | (number & 127) << 18 | number >> 7 | mask << 8 | random.u32(..) & 0x3038,
                random.u32(..) & random.u32(..) & 0xc000_0000,
            )
        }
        Encoding::Mubuf => (0xe000_0000 | number << 18 | random.u32(..) & 0x701f, [128, 4][random.usize(..2)] << 24),
        _ => (
            0xe800_0000 | (number & 7) << 16 | random.u32(1..78) << 19 | random.u32(..) & 0x701f,
            128 << 24 | number >> 3 << 21,
        ),
    };
    [first, second | 16 << 8 | 2 << 16]
}

fn random_target(random: &mut Rng) -> Target {
    Target::lavapipe().with(|device| {
        (device.robust_buffers, device.robust_images) = (random.bool(), random.bool());
        device.capabilities.extend([
            C::MinLod,
            C::Int64ImageEXT,
            C::StorageImageMultisample,
            C::StorageImageReadWithoutFormat,
        ]);
        let optional = [C::SampledCubeArray, C::ShaderNonUniform];
        device.capabilities.extend([
            C::ShaderNonUniform,
            C::SampledImageArrayNonUniformIndexing,
            C::StorageImageArrayNonUniformIndexing,
        ]);
        device.capabilities.retain(|capability| !optional.contains(capability) || random.bool());
    })
}

#[test]
fn every_module_is_valid() {
    if !tools::is_installed(tools::SPIRV_VAL) {
        return eprintln!("skipped: spirv-val is not installed");
    }
    let mut random = Rng::with_seed(7);
    let table =
        assemble("v_readfirstlane_b32 s21, v0\ns_lshl_b32 s21, s21, 5\ns_load_dwordx8 s[8:15], s[16:17], s21", 64)
            .unwrap();
    let output = assemble("exp mrt0 v16, v17, v18, v19 done vm\ns_endpgm", 64).unwrap();
    let families = [Encoding::Mimg, Encoding::Mubuf, Encoding::Mtbuf];
    let mut valid = 0;
    for &opcode in
        Opcode::ALL.iter().filter(|opcode| families.contains(&opcode.encoding())).flat_map(|opcode| [opcode; 2])
    {
        let words = random_words(&mut random, opcode);
        if decode_at(&words, 0, 64).is_err() {
            continue;
        }
        let picks = random.u8(..4) == 0;
        let code = [if picks { &table[..] } else { &[] }, &words, &output].concat();
        let vgprs = (0..20).map(|register| VectorInput::Position(register % 4)).collect();
        let entry = EntryState { vgprs, ..EntryState::pixel(WaveSize::Wave64, 24) };
        let mut request = Request::new(Shader::new(code, entry), random_target(&mut random));
        let format = Format(random.u16(1..78));
        if opcode.encoding() == Encoding::Mimg {
            request.specialization.images.push(Some(ImageShape {
                format,
                count: 1 + u32::from(picks),
                ..ImageShape::default()
            }));
        } else if !picks {
            let range_check = [RangeCheck::Raw, RangeCheck::Index, RangeCheck::IndexAndOffset][random.usize(..3)];
            let (stride, lead) = (random.u16(..5) * 8, random.u16(..3) * 2);
            request.specialization.buffers.push(Some(BufferShape {
                format,
                range_check,
                stride,
                lead,
                ..BufferShape::default()
            }));
        }
        match compile(&request) {
            Ok(module) => {
                tools::validate(&module.words)
                    .unwrap_or_else(|error| panic!("{opcode} {words:08x?}, picks: {picks}: {error:#}"));
                valid += 1;
            }
            Err(error) => assert_ne!(error.kind, ErrorKind::Internal, "{words:08x?}: {error}"),
        }
    }
    assert!(valid > 200, "only {valid} modules were made");
}
