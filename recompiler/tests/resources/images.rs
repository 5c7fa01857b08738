//! Queries, tables and the formats that atomics take.

use rdna_recompiler::request::{Request, WaveSize};
use rdna_recompiler::resources::{Bound, Format, ImageDescriptor, ImageType, Problem, SamplerDescriptor};
use spirv::{Capability, ImageFormat, Op};

use crate::guest::{Guest, HEAP, shader};

fn image(image_type: ImageType, format: Format) -> [u32; 8] {
    ImageDescriptor::new(HEAP, image_type, format, [4, 4, 1]).words()
}

#[test]
fn a_query_binds_nothing_and_refuses_msaa() {
    let (guest, code) = (Guest::new(&[]), "image_get_resinfo v1, v0, s[0:7] dmask:0x1 dim:SQ_RSRC_IMG_1D");
    assert_eq!(guest.evaluate(code, &image(ImageType::Cube, Format::R32_UINT)).unwrap().images, [[]]);
    for image_type in [ImageType::D2Msaa, ImageType::D2MsaaArray] {
        assert_eq!(guest.problem(code, &image(image_type, Format::R32_UINT)), Problem::MultisampledQuery);
    }
}

#[test]
fn a_load_needs_an_image_of_its_own_dimension() {
    let code = "image_load v1, v0, s[0:7] dmask:0x1 dim:SQ_RSRC_IMG_1D";
    let problem = Guest::new(&[]).problem(code, &image(ImageType::D3, Format::R32_UINT));
    assert_eq!(problem, Problem::ImageType { found: ImageType::D3, wanted: ImageType::D1 });
}

/// An atomic of one or two words on an entry of the table at `s[0:1]`, after `index` has put its number in `s4`.
fn table_atomic(index: &str, words: u32) -> String {
    let data = ["v2, v[0:1], s[8:15] dmask:0x1", "v[2:3], v[0:1], s[8:15] dmask:0x3"][words as usize - 1];
    format!(
        "v_readfirstlane_b32 s4, v0\n{index}\ns_mul_i32 s4, s4, 32\ns_load_dwordx8 s[8:15], s[0:1], s4\nimage_atomic_umax {data} dim:SQ_RSRC_IMG_2D"
    )
}

#[test]
fn atomics_need_a_plain_format_that_the_device_has_them_for() {
    let table = |format| Guest::new(&[(0x100, &[image(ImageType::D2, format); 2].concat())]);
    for format in [Format::R11G11B10_FLOAT, Format::RGBA8_UNORM] {
        assert_eq!(table(format).problem(&table_atomic("", 1), &[0x100, 0]), Problem::AtomicOnPackedFormat(format));
    }
    for (format, words) in [(Format::R32_UINT, 2), (Format::RG32_UINT, 1), (Format::RG32_UINT, 2)] {
        assert_eq!(
            table(format).problem(&table_atomic("", words), &[0x100, 0]),
            Problem::AtomicFormat { format, bits: 32 * words }
        );
    }
    let mut guest = table(Format::RG32_UINT);
    let error = guest.evaluate(&table_atomic("", 2), &[0x100, 0]).unwrap_err().to_string();
    assert!(error.contains("32_32_UINT") && error.contains("STORAGE_IMAGE_ATOMIC"), "{error}");

    guest.target = guest.target.with(|device| device.atomic_image_formats.push(110));
    let found = guest.evaluate(&table_atomic("", 2), &[0x100, 0]).unwrap();
    assert_eq!(found.images[0].iter().map(|view| view.unwrap().vulkan_format).collect::<Vec<_>>(), [110; 2]);
}

/// lavapipe cannot run these, so the module itself is checked.
#[test]
fn a_table_takes_64_bit_atomics() {
    let mut guest = Guest::new(&[(0x100, &[image(ImageType::D2, Format::RG32_UINT); 3].concat())]);
    guest.target = guest.target.with(|device| {
        use Capability::{Int64ImageEXT, ShaderNonUniform, StorageImageArrayNonUniformIndexing};
        device.capabilities.extend([Int64ImageEXT, ShaderNonUniform, StorageImageArrayNonUniformIndexing]);
        device.atomic_image_formats.push(110);
    });
    let code = table_atomic("", 2);
    let specialization = guest.evaluate(&code, &[0x100, 0]).unwrap().specialization;
    let request = Request { specialization, ..Request::new(shader(&code, WaveSize::Wave64, 2), guest.target.clone()) };
    let module = rdna_recompiler::compile(&request).unwrap();
    assert_eq!(
        Vec::from_iter(module.bindings.bindings.iter().map(|it| (it.bound, it.count))),
        [(Bound::StorageImage(0), 3)]
    );
    let is_wide_image =
        |words: &[u32]| words[0] == 9 << 16 | Op::TypeImage as u32 && words[8] == ImageFormat::R64ui as u32;
    assert!(module.words.windows(9).any(is_wide_image) && module.words.contains(&(7 << 16 | Op::AtomicUMax as u32)));
}

#[test]
fn a_table_ends_where_the_code_or_the_memory_says() {
    let entry = image(ImageType::D2, Format::R32_UINT);
    let guest =
        Guest::new(&[(0x100, &[entry, [0; 8], entry, entry, entry, [0; 8]].concat()), (0x1000, &entry.repeat(65))]);
    let present = |index| {
        guest.evaluate(&table_atomic(index, 1), &[0x100, 0, 2]).unwrap().images[0]
            .iter()
            .map(Option::is_some)
            .collect::<Vec<_>>()
    };
    assert_eq!(present(""), [true, false, true, true, true]);
    assert_eq!(present("s_and_b32 s4, s4, 3"), [true, false, true, true]);
    assert_eq!(present("s_min_u32 s4, s4, s2"), [true, false, true]);
    assert_eq!(guest.problem(&table_atomic("", 1), &[0x1000, 0]), Problem::TableTooLong { length: 65, limit: 64 });
}

#[test]
fn a_tables_entries_must_share_their_code() {
    let guest = Guest::new(&[(
        0x100,
        &[Format::R32_FLOAT, Format::RGBA8_UNORM, Format::R32_UINT].map(|format| image(ImageType::D2, format)).concat(),
    )]);
    let code = table_atomic("", 1).replace("atomic_umax", "load");
    assert_eq!(guest.problem(&code, &[0x100, 0]), Problem::MixedTable(2));
}

#[test]
fn a_tables_samplers_must_be_equal() {
    let code = "s_load_dwordx8 s[8:15], s[0:1], 0
        v_readfirstlane_b32 s4, v0
        s_lshl_b32 s4, s4, 4
        s_load_dwordx4 s[16:19], s[0:1], s4 offset:32
        image_sample_lz v0, v[0:1], s[8:15], s[16:19] dmask:0x1 dim:SQ_RSRC_IMG_2D";
    let [plain, other] = [100, 200].map(|max_lod| SamplerDescriptor { max_lod, ..SamplerDescriptor::default() });
    let guest = |table: [SamplerDescriptor; 3]| {
        let words = table.map(|sampler| sampler.words()).concat();
        Guest::new(&[(0x100, &image(ImageType::D2, Format::R32_FLOAT)), (0x120, &words)])
    };
    assert_eq!(guest([other; 3]).evaluate(code, &[0x100, 0]).unwrap().samplers[0].unwrap().descriptor, other);
    assert_eq!(guest([plain, plain, other]).problem(code, &[0x100, 0]), Problem::MixedSamplers(2));
}
