//! The guest picks a cube's face itself, and Vulkan wants the direction, so the pick is undone.

use spirv::{GlslStd450Op as Glsl, Op as S};

use super::Values;
use crate::ir::{Builder, Helper, Type, Value};

/// The direction and the cube, from how far a point is to the right, down and out on a face, and `face + 8 * cube`.
static DIRECTION: Helper = Helper { name: "cube direction", parameters: &[Type::F32; 4], result: Type::F32X4, build };

fn build(b: &mut Builder, _: u32, args: &[Value]) -> Value {
    let (right, down, out) = (args[0], args[1], args[2]);
    let [left, up, inward] = [right, down, out].map(|value| b.pure(S::FNegate, Type::F32, &[value]));
    let slice = b.pure(Glsl::RoundEven, Type::F32, &[args[3]]);
    let slice = b.pure(S::ConvertFToS, Type::U32, &[slice]);
    let (face, cube) = (b.field(slice, 0, 3), b.with(S::ShiftRightArithmetic, slice, 3));
    let cube = b.pure(S::ConvertSToF, Type::F32, &[cube]);
    let mut direction = b.vector(&[left, up, inward, cube]);
    let faces = [[out, up, left], [inward, up, right], [right, out, down], [right, inward, up], [right, up, out]];
    for (number, [x, y, z]) in (0..).zip(faces) {
        let (number, candidate) = (b.u32(number), b.vector(&[x, y, z, cube]));
        let chosen = b.ieq(face, number);
        direction = b.select(chosen, candidate, direction);
    }
    direction
}

/// Vulkan's coordinates for the guest's, which run from 1 to 2 across a face.
pub(super) fn direction(b: &mut Builder, coordinates: &[Value], arrayed: bool) -> Values {
    let (middle, out) = (b.f32(1.5), b.f32(0.5));
    let [right, down] = [0, 1].map(|axis| b.pure(S::FSub, Type::F32, &[coordinates[axis], middle]));
    let direction = b.call(&DIRECTION, 0, &[right, down, out, coordinates[2]]);
    (0..3 + u32::from(arrayed)).map(|axis| b.extract(direction, axis)).collect()
}

/// The gradient of that direction, for one within the face `slice`.
pub(super) fn gradient(b: &mut Builder, gradient: &[Value], slice: Value) -> Values {
    let args = [gradient[0], gradient[1], b.f32(0.0), slice];
    let direction = b.call(&DIRECTION, 0, &args);
    (0..3).map(|axis| b.extract(direction, axis)).collect()
}
