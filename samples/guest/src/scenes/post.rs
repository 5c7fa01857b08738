//! Neon hoops around a small sun, and then bloom, tone mapping and grading on the compute queue.

use glam::{EulerRot, Quat, Vec3, vec3};
use rdna_recompiler::resources::{Format, ImageDescriptor};

use super::{BACKDROP_VERTICES, SPHERE_VERTICES, Script, gpu_image};
use crate::Queue;
use crate::shaders::{Loaded, Material, load};
use crate::writer::{Binding, Heap, Object, Writer};

/// The vertices of `hoop.vert`.
const HOOP_VERTICES: u32 = 6 * 48 * 4;
/// From the inside out.
const HOOP_COLORS: [Vec3; 5] =
    [vec3(1.0, 0.4, 0.04), vec3(1.0, 0.06, 0.2), vec3(0.6, 0.08, 1.0), vec3(0.06, 0.25, 1.0), vec3(0.03, 0.8, 0.9)];
const MIDDLE: Vec3 = vec3(0.0, 3.2, 0.0);

pub(crate) struct Post {
    materials: [Material; 3],
    filters: [Loaded; 3],
    light: ImageDescriptor,
    /// The blur goes from the first to the second and back.
    bloom: [ImageDescriptor; 2],
}

impl Post {
    pub fn new(heap: &mut Heap, size: [u32; 2]) -> Self {
        Self {
            materials: ["neon.frag", "core.frag", "stage.frag"].map(|name| load(heap, name)),
            filters: ["bright.comp", "blur.comp", "grade.comp"].map(|name| load::<1>(heap, name)[0]),
            light: gpu_image(1, Format::RGBA16_FLOAT, size),
            bloom: [2, 3].map(|number| gpu_image(number, Format::RGBA16_FLOAT, size.map(|side| side.div_ceil(4)))),
        }
    }

    fn draw(&self, frame: &mut Writer) {
        let [neon, core, stage] = self.materials;
        let turn = Quat::from_euler(EulerRot::YXZ, 0.5 + frame.phase(2400), 0.03, 0.0);
        let camera = frame.camera(turn * vec3(0.0, 1.9, -9.6), turn);
        let mut hoops = Vec::new();
        for (index, color) in (0..).zip(HOOP_COLORS) {
            let order = index as f32;
            let (yaw, pitch) = (frame.phase(420 + 130 * index), frame.phase(900 - 110 * index));
            let turn = Quat::from_euler(EulerRot::YXZ, yaw + 0.9 * order, pitch + 0.7 * order + 0.4, 0.0);
            // A negative scale gives the reflection.
            for scale in [1.0, -1.0].map(|side| side * (1.3 + 0.42 * order)) {
                let object = frame.object(Object { position: MIDDLE, scale, turn, color, detail: 0.05 });
                hoops.push(frame.item(neon, HOOP_VERTICES, &[camera, object]));
            }
        }
        frame.draw_all(neon, hoops);
        let sun =
            frame.object(Object { position: MIDDLE, scale: 0.75, color: vec3(9.0, 3.2, 0.7), ..Object::default() });
        frame.draw(core, SPHERE_VERTICES, &[camera, sun]);
        frame.draw(stage, BACKDROP_VERTICES, &[camera]);
    }

    fn filter(&self, frame: &mut Writer) {
        let ([bright, blur, grade], [bloom, spare], screen) = (self.filters, self.bloom, frame.screen);
        // Effects cover the same part of the picture at any size, so a larger one takes more taps.
        let taps = |rows_each: u32| screen.extent[1].div_ceil(rows_each) as f32;
        let mut run = |label, shader, [x, y]: [f32; 2], sources: &[ImageDescriptor], target: ImageDescriptor| {
            let [width, height, _] = target.extent.map(|texels| texels as f32);
            let mut inputs = vec![frame.constants([[1.0 / width, 1.0 / height, x, y]])];
            inputs.extend(sources.iter().copied().map(Binding::Texture));
            frame.labelled(label, |frame| frame.dispatch(shader, &inputs, target));
        };
        run("Bright pass", bright, [0.6, 0.0], &[self.light], bloom);
        run("Blur across", blur, [taps(60), 0.0], &[bloom], spare);
        run("Blur down", blur, [0.0, taps(90)], &[spare], bloom);
        run("Tonemap and grade", grade, [0.9, (taps(120) - 2.0).max(1.0)], &[self.light, bloom], screen);
    }
}

impl Script for Post {
    fn write(&mut self, frame: &mut Writer) {
        if frame.number == 0 {
            frame.register(self.materials.as_flattened());
        }
        frame.pass("Scene", self.light, |frame| self.draw(frame));
        frame.submit(Queue::Graphics);
        if frame.number == 0 {
            frame.register(&self.filters);
        }
        self.filter(frame);
        frame.submit(Queue::Compute);
    }
}
