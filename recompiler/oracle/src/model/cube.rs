//! The faces of a cube map, as Vulkan's "Cube Map Face Selection" and "Cube Map Edge Handling" give them.

/// For each face, the axis and sign of its `s`, its `t` and its normal.
const FACES: [[(usize, f64); 3]; 6] = [
    [(2, -1.0), (1, -1.0), (0, 1.0)],
    [(2, 1.0), (1, -1.0), (0, -1.0)],
    [(0, 1.0), (2, 1.0), (1, 1.0)],
    [(0, 1.0), (2, -1.0), (1, -1.0)],
    [(0, 1.0), (1, -1.0), (2, 1.0)],
    [(0, -1.0), (1, -1.0), (2, -1.0)],
];

/// The face that a direction points at, and the place on it, from 0 to 1.
pub fn face_of(direction: [f64; 3]) -> (usize, [f64; 2]) {
    let seen_from = |face: usize| FACES[face].map(|(axis, sign)| sign * direction[axis]);
    let face = (0..6).max_by(|&a, &b| seen_from(a)[2].total_cmp(&seen_from(b)[2])).unwrap_or(0);
    let [s, t, distance] = seen_from(face);
    (face, [s, t].map(|it| 0.5 * it / distance + 0.5))
}

/// The texels, as x, y and face, whose mean stands for one that may be a step off its face: three at a corner.
pub fn texels(face: usize, [x, y]: [i64; 2], side: i64) -> Vec<[i64; 3]> {
    let inside = |at: i64| at.clamp(0, side - 1);
    let wrapped = |[x, y]: [i64; 2]| {
        let centered = |at: i64| (2 * at + 1) as f64 / side as f64 - 1.0;
        let mut direction = [0.0; 3];
        for ((axis, sign), length) in FACES[face].into_iter().zip([centered(x), centered(y), 1.0]) {
            direction[axis] = sign * length;
        }
        let (face, [s, t]) = face_of(direction);
        [inside((s * side as f64) as i64), inside((t * side as f64) as i64), face as i64]
    };
    if inside(x) != x && inside(y) != y {
        [[inside(x), y], [x, inside(y)], [inside(x), inside(y)]].map(wrapped).to_vec()
    } else {
        vec![wrapped([x, y])]
    }
}
