//! From a direction to a face of a cube map and a position on it.

use crate::ir::Type;
use crate::translate::alu::term::{F32, Term, helper};

const F32X4: Type = Type::F32X4;

/// The results of `v_cubeid`, `v_cubesc`, `v_cubetc` and `v_cubema`, which shaders use together.
pub(super) fn coordinates<'a>([x, y, z]: [Term<'a>; 3]) -> Term<'a> {
    x.call(&CUBE, 0, &[y, z])
}

helper!(CUBE(F32, F32, F32) -> F32X4 = |_, [x, y, z]| {
    let (along_z, along_y) = (z.abs().ge(x.abs()) & z.abs().ge(y.abs()), y.abs().ge(x.abs()));
    let by_axis = |of_x, of_y, of_z| along_z.pick(of_z, along_y.pick(of_y, of_x));
    let major = by_axis(x, y, z);
    let back = major.lt(0.0);
    let face = along_z.pick(4.0, along_y.pick(2.0, 0.0)) + back.pick(1.0, 0.0);
    let across = by_axis(back.pick(z, -z), x, back.pick(-x, x));
    let down = by_axis(-y, back.pick(-z, z), -y);
    Term::vector(&[face, across, down, major + major])
});
