//! A ringed planet, with a draw for each of 2,000 rocks.

use std::f32::consts::{PI, TAU};

use fastrand::Rng;
use glam::{EulerRot, Quat, Vec3, vec3};
use rdna_recompiler::resources::{Format, ImageDescriptor, ImageType};

use super::{BACKDROP_VERTICES, SPHERE_VERTICES, Script};
use crate::shaders::{Material, load};
use crate::writer::{Binding, Heap, Object, Writer};

const BATCHES: usize = 25;
const ROCKS_IN_BATCH: usize = 80;
/// The vertices of `rock.vert`.
const ROCK_VERTICES: u32 = 60;
const CLOUD_TEXELS: [u32; 3] = [512, 256, 1];

pub(crate) struct Draws {
    /// Stone, ice and ember.
    minerals: [Material; 3],
    planet: Material,
    space: Material,
    clouds: ImageDescriptor,
    /// A mineral, and rocks of it.
    batches: Vec<(usize, Vec<Rock>)>,
}

struct Rock {
    at_start: Object,
    axis: Vec3,
    orbit_frames: u64,
    spin_frames: u64,
}

impl Draws {
    pub fn new(heap: &mut Heap) -> Self {
        let mut random = Rng::with_seed(7);
        let batch = |index| {
            let (mineral, color, size) = match index {
                12 => (2, vec3(1.0, 0.22, 0.03), 0.5),
                _ if index % 4 == 1 => (1, vec3(0.22, 0.5, 0.8), 0.8),
                _ => (0, vec3(0.42, 0.3, 0.22), 1.0),
            };
            (mineral, (0..ROCKS_IN_BATCH).map(|_| Rock::new(&mut random, color, size)).collect())
        };
        Self {
            minerals: ["stone.frag", "ice.frag", "ember.frag"].map(|name| load(heap, name)),
            planet: load(heap, "planet.frag"),
            space: load(heap, "space.frag"),
            clouds: ImageDescriptor::new(heap.add(&clouds()), ImageType::D2, Format::RGBA8_UNORM, CLOUD_TEXELS),
            batches: (0..BATCHES).map(batch).collect(),
        }
    }
}

impl Script for Draws {
    fn write(&mut self, frame: &mut Writer) {
        if frame.number == 0 {
            frame.register(self.minerals.as_flattened());
            frame.register([self.planet, self.space].as_flattened());
        }
        let sway = frame.phase(1500).sin();
        let eye = vec3(sway, 4.2 + 0.6 * sway, -33.0);
        let camera = frame.camera(eye, Quat::from_euler(EulerRot::YXZ, -0.2, 0.15, -0.24));
        frame.pass("Rings", frame.screen, |frame| {
            for (mineral, rocks) in &self.batches {
                let material = self.minerals[*mineral];
                let items = rocks.iter().map(|rock| {
                    let object = frame.object(rock.at(frame));
                    frame.item(material, ROCK_VERTICES, &[camera, object])
                });
                let items = items.collect();
                frame.draw_all(material, items);
            }
            let turn = Quat::from_rotation_y(frame.phase(3000));
            let planet = frame.object(Object { scale: 10.0, turn, ..Object::default() });
            frame.draw(self.planet, SPHERE_VERTICES, &[camera, planet, Binding::Texture(self.clouds)]);
            frame.draw(self.space, BACKDROP_VERTICES, &[camera]);
        });
    }
}

impl Rock {
    fn new(random: &mut Rng, color: Vec3, size: f32) -> Self {
        let radius = 19.0 + 5.5 * (random.f32() + random.f32());
        let outward = Quat::from_rotation_y(TAU * random.f32()) * Vec3::X;
        let at_start = Object {
            position: radius * outward + Vec3::Y * 1.1 * (random.f32() - random.f32()),
            scale: size * (0.09 + 0.42 * random.f32().powi(6)),
            turn: Quat::from_rotation_x(TAU * random.f32()),
            color: color * (0.45 + 0.75 * random.f32()),
            detail: 1.0 + 4.0 * random.f32(),
        };
        let axis = (vec3(random.f32(), random.f32(), random.f32()) - 0.5).normalize_or(Vec3::Y);
        Self { at_start, axis, orbit_frames: (40.0 * radius.powf(1.5)) as u64, spin_frames: random.u64(200..900) }
    }

    fn at(&self, frame: &Writer) -> Object {
        Object {
            position: Quat::from_rotation_y(frame.phase(self.orbit_frames)) * self.at_start.position,
            turn: Quat::from_axis_angle(self.axis, frame.phase(self.spin_frames)) * self.at_start.turn,
            ..self.at_start
        }
    }
}

/// A gas giant's bands, stirred by waves of ever smaller size.
fn clouds() -> Vec<u32> {
    let [width, height, _] = CLOUD_TEXELS;
    let texel = |index: u32| {
        let mut east = (index % width) as f32 / (width - 1) as f32 * TAU;
        let mut south = (index / width) as f32 / height as f32 * PI;
        for waves in [5.0, 9.0, 17.0, 31.0] {
            east += 0.9 / waves * (1.7 * waves * south).sin();
            south += 0.13 / waves * (waves * east + waves).sin();
        }
        let band = |waves: f32| 0.5 + 0.5 * (waves * south).sin();
        let warm = vec3(0.72, 0.36, 0.2).lerp(vec3(0.95, 0.82, 0.62), 0.6 * band(17.0) + 0.4 * band(43.0));
        let color = warm.lerp(vec3(0.25, 0.5, 0.6), 0.8 * band(7.3).powi(6)) * (0.9 + 0.1 * band(101.0));
        u32::from_le_bytes(color.extend(1.0).to_array().map(|part| (255.0 * part) as u8))
    };
    (0..width * height).map(texel).collect()
}
