//! Vertex and pixel shaders, in both wave sizes.

use ash::vk;
use rdna_recompiler::decode::assemble;
use rdna_recompiler::request::{
    Attribute, Barycentric, ColorExport, EntryState, PixelStage, Shader, Stage, VectorInput, VertexStage, WaveSize,
};
use rdna_recompiler::resources::{Format, ImageDescriptor, ImageType};
use shader_oracle::{Draw, ImageShape};

use crate::images::counting;
use crate::kernel::{Kernel, LANES, MARKER, count};
use crate::sampling::{NEAREST, texel};

/// A triangle that covers the screen, with w = 2. Parameter 0 runs from 0 to 1 across it; parameter 3 is `v0 + 7`.
const TRIANGLE: &str = "v_and_b32 v4, 1, v0
    v_lshrrev_b32 v5, 1, v0
    v_cvt_f32_u32 v4, v4
    v_cvt_f32_u32 v5, v5
    v_add_f32 v4, v4, v4
    v_add_f32 v5, v5, v5
    v_fma_f32 v6, v4, 4.0, -2.0
    v_fma_f32 v7, v5, 4.0, -2.0
    v_mov_b32 v8, 0.5
    v_mov_b32 v9, 2.0
    v_add3_u32 v10, v0, v3, 7
    exp pos0 v6, v7, v8, v9 done
    exp param0 v4, v5, off, off
    exp param3 v10, off, off, off";

/// The coordinates of parameter 0 in `v10` and `v11`.
const COORDINATES: &str = "v_interp_p1_f32 v10, v0, attr0.x
    v_interp_p1_f32 v11, v0, attr0.y
    v_interp_p2_f32 v10, v1, attr0.x
    v_interp_p2_f32 v11, v1, attr0.y";

struct Scene {
    kernel: Kernel,
    vertex: EntryState,
    pixel: EntryState,
    more_exports: &'static str,
    format: vk::Format,
    depths: Vec<u32>,
}

/// In both wave sizes.
fn scenes(stage: &PixelStage) -> [Scene; 2] {
    [WaveSize::Wave32, WaveSize::Wave64].map(|wave| Scene {
        kernel: Kernel::new(),
        vertex: EntryState::vertex(wave, 0),
        pixel: EntryState { stage: Stage::Pixel(stage.clone()), ..EntryState::pixel(wave, 0) },
        more_exports: "",
        format: vk::Format::R32G32B32A32_SFLOAT,
        depths: Vec::new(),
    })
}

impl Scene {
    /// Draws 8 by 8 pixels. In `code`, `_B` ends a mask instruction's name, and `EXEC` and `SAVED` are masks.
    fn draw(&mut self, code: &str, user_data: &[u32]) -> Vec<[u32; 4]> {
        let lanes = self.pixel.wave.lanes();
        let [exec, saved] = if lanes == 32 { ["exec_lo", "s40"] } else { ["exec", "s[40:41]"] };
        let code = code.replace("_B ", &format!("_b{lanes} ")).replace("EXEC", exec).replace("SAVED", saved);
        let shader = |code: &str, entry| Shader::new(assemble(&format!("{code}\ns_endpgm"), lanes).unwrap(), entry);
        let vertex = shader(&format!("{TRIANGLE}\n{}", self.more_exports), self.vertex.clone());
        let pixel = shader(&code, EntryState { user_sgprs: user_data.len() as u8, ..self.pixel.clone() });
        let memory = &mut self.kernel.memory;
        let (color, depth) = (memory.add_words(&[MARKER; 256]), memory.add_words(&[0; 64]));
        let draw = Draw {
            vertices: 3,
            instances: 1,
            targets: vec![(color, ImageShape::flat(self.format, 8, 8))],
            depth: Some((depth, ImageShape::flat(vk::Format::D32_SFLOAT, 8, 8))),
        };
        let mut run = self.kernel.runner.draw([(&vertex, &[]), (&pixel, user_data)], memory, &draw).unwrap();
        self.kernel.module = run.stages.remove(1).1.words;
        self.depths = memory.words(depth);
        memory.words(color).as_chunks().0.to_vec()
    }
}

#[track_caller]
fn assert_near(found: &[[u32; 4]], expected: impl Fn(u32) -> [f32; 4]) {
    for (pixel, found) in (0..LANES).zip(found) {
        let (found, expected) = (found.map(f32::from_bits), expected(pixel));
        let near = |(a, b): (&f32, f32)| a.to_bits() == b.to_bits() || (a - b).abs() < 1e-4;
        assert!(found.iter().zip(expected).all(near), "pixel {pixel} is {found:?}, not {expected:?}");
    }
}

fn centre(pixel: u32) -> [f32; 2] {
    [pixel % 8, pixel / 8].map(|at| at as f32 + 0.5)
}

#[test]
fn attributes_are_interpolated_flat_or_constant() {
    let attributes =
        vec![Attribute::Parameter(0), Attribute::Flat(3), Attribute::Constant([false, false, false, true])];
    let code = format!(
        "{COORDINATES}
        v_interp_mov_f32 v12, p0, attr1.x
        v_cvt_f32_u32 v12, v12
        v_interp_mov_f32 v13, p0, attr2.w
        exp mrt0 v10, v11, v12, v13 done vm"
    );
    for (mut scene, barycentric) in scenes(&PixelStage { attributes, ..PixelStage::default() })
        .into_iter()
        .zip([Barycentric::PERSPECTIVE, Barycentric::LINEAR])
    {
        scene.pixel.vgprs = vec![VectorInput::I(barycentric), VectorInput::J(barycentric)];
        assert_near(&scene.draw(&code, &[]), |pixel| [centre(pixel)[0] / 8.0, centre(pixel)[1] / 8.0, 7.0, 1.0]);
        assert_eq!(count(&scene.kernel.module, spirv::Op::Kill), 0, "a shader that discards nothing keeps early tests");
    }
}

#[test]
fn the_position_comes_in_and_the_depth_goes_out() {
    for mut scene in scenes(&PixelStage::default()) {
        scene.pixel.vgprs = (0..4).map(VectorInput::Position).collect();
        let code = "v_mul_f32 v4, 0x3e000000, v0\nexp mrtz v4, off, off, off\nexp mrt0 v0, v1, v2, v3 done vm";
        assert_near(&scene.draw(code, &[]), |pixel| [centre(pixel)[0], centre(pixel)[1], 0.25, 2.0]);
        assert_eq!(scene.depths, (0..LANES).map(|pixel| (centre(pixel)[0] / 8.0).to_bits()).collect::<Vec<_>>());
    }
}

#[test]
fn integer_inputs_and_compressed_exports_keep_their_bits() {
    for mut scene in scenes(&PixelStage { colors: vec![ColorExport::Sint], ..PixelStage::default() }) {
        scene.format = vk::Format::R32G32B32A32_SINT;
        scene.pixel.vgprs = vec![VectorInput::FixedPosition, VectorInput::SampleCoverage];
        let found = scene.draw("v_or_b32 v1, 0xfffe0000, v1\nexp mrt0 v0, v0, v1, v1 done compr vm", &[]);
        assert_eq!(found, (0..LANES).map(|pixel| [pixel % 8, pixel / 8, 1, -2i32 as u32]).collect::<Vec<_>>());
    }
}

#[test]
fn discarded_pixels_still_serve_their_neighbours_levels_and_derivatives() {
    let code = format!(
        "s_mov_B SAVED, EXEC
        s_wqm_B EXEC, EXEC
        {COORDINATES}
        v_mov_b32 v9, 2.0
        image_sample v12, v[10:11], s[0:7], s[8:11] dmask:0x1 dim:SQ_RSRC_IMG_2D
        image_sample_b v13, v[9:11], s[0:7], s[8:11] dmask:0x1 dim:SQ_RSRC_IMG_2D
        v_mul_f32 v16, 2.0, v10
        v_mul_f32 v17, 2.0, v11
        image_get_lod v14, v[16:17], s[0:7], s[8:11] dmask:0x2 dim:SQ_RSRC_IMG_2D
        v_mov_b32 v15, v10 quad_perm:[0,0,2,2]
        v_sub_f32 v15, v10, v15 quad_perm:[1,1,3,3]
        s_and_B EXEC, EXEC, SAVED
        v_cmpx_lt_f32 0x3ec00000, v10
        exp mrt0 v12, v13, v14, v15 done vm"
    );
    for mut scene in scenes(&PixelStage::default()) {
        let image = ImageDescriptor {
            levels: 3,
            ..counting(&mut scene.kernel, ImageType::D2, Format::R32_FLOAT, [8, 8, 1], 0)
        };
        let found = scene.draw(&code, &[&image.words()[..], &NEAREST.words()].concat());
        assert_near(&found, |pixel| {
            if pixel % 8 < 3 { [f32::from_bits(MARKER); 4] } else { [texel(pixel, 0), texel(pixel, 2), 1.0, 0.125] }
        });
    }
}

#[test]
fn clip_distances_follow_the_point_size() {
    for mut scene in scenes(&PixelStage::default()) {
        scene.vertex.stage =
            Stage::Vertex(VertexStage { point_size: true, clip_distances: 2, ..VertexStage::default() });
        scene.more_exports = "exp pos1 v9, off, off, off\nexp pos2 v6, v7, off, off";
        let found = scene.draw("v_mov_b32 v2, 0x40003c00\nexp mrt0 v2, v2, v2, v2 done compr vm", &[]);
        assert_near(&found, |pixel| {
            if pixel % 8 >= 4 && pixel / 8 >= 4 { [1.0, 2.0, 1.0, 2.0] } else { [f32::from_bits(MARKER); 4] }
        });
    }
}
