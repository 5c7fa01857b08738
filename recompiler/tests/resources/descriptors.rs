//! Descriptors have the hardware's bits, and read back as they were built.

use rdna_recompiler::resources::{
    Border, BufferDescriptor, Filter, Format, ImageDescriptor, ImageType, Number, SamplerDescriptor, Wrap,
};

#[test]
fn a_raw_buffer_has_the_words_that_radv_writes() {
    let buffer = BufferDescriptor::raw(0xffff_8000_1234_5600, 64);
    assert_eq!(buffer.words(), [0x1234_5600, 0x8000, 64, 0x3101_6fac]);
    for buffer in [buffer, BufferDescriptor::scratch(), BufferDescriptor::texels(4, Format::RGBA16_FLOAT, 9)] {
        assert_eq!(BufferDescriptor::from_words(buffer.words()), buffer);
    }
}

#[test]
fn images_and_samplers_read_back() {
    let array = ImageDescriptor::new(0xffff_8123_4567_8900, ImageType::D2Array, Format(182), [16_384, 1001, 1]);
    let volume = ImageDescriptor::new(0x100, ImageType::D3, Format::R32_SINT, [7, 8, 8192]);
    for image in [ImageDescriptor { base_layer: 5, layers: 9, base_level: 2, levels: 13, tiling: 27, ..array }, volume]
    {
        assert_eq!(ImageDescriptor::from_words(image.words()), Some(image));
    }
    assert_eq!(ImageDescriptor::from_words([0; 8]), None);

    let sampler = SamplerDescriptor {
        wrap: [Wrap::Mirror, Wrap::MirrorOnceToBorder, Wrap::ClampToEdge],
        mag_filter: Filter::Linear,
        mip_filter: Some(Filter::Linear),
        anisotropy_log2: 4,
        compare: 6,
        reduction: 2,
        unnormalized: true,
        min_lod: 3,
        max_lod: 4095,
        lod_bias: -300,
        border: Border::Custom(77),
        ..SamplerDescriptor::default()
    };
    assert_eq!(SamplerDescriptor::from_words(sampler.words()), sampler);
}

#[test]
fn formats_have_the_numbers_of_the_manual_and_of_vulkan() {
    let cases: [(&[u32], _, _, _); 5] = [
        (&[16], Number::Float, 13, 76),
        (&[11, 11, 10], Number::Float, 36, 122),
        (&[10, 10, 10, 2], Number::Uint, 54, 68),
        (&[8; 4], Number::Snorm, 57, 38),
        (&[32; 3], Number::Sint, 73, 105),
    ];
    for (bits, number, guest, vulkan) in cases {
        assert_eq!(
            (Format::new(bits, number), Format::from_vulkan(vulkan)),
            (Some(Format(guest)), Some(Format(guest)))
        );
    }
}
