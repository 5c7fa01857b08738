//! A scene whose load wanders over a threefold range and never repeats, for trying an in-run A/B.
//!
//! The switch `lighter` takes 5% off the work, and the switch `same` changes nothing.

use std::hash::{BuildHasher as _, RandomState};
use std::hint::black_box;

const FRAMES: u64 = 2000;
const USUAL_STEPS: f64 = 2e6;

fn work(steps: u64) {
    let mut state = 1u64;
    for _ in 0..steps {
        state = black_box(state.rotate_left(7).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    }
}

fn main() {
    let (random, mut angle) = (RandomState::new(), 0.0f64);
    for frame in 0..FRAMES {
        frametrace::frame();
        let between_0_and_1 = |purpose: u8| random.hash_one((frame, purpose)) as f64 / u64::MAX as f64;
        angle += 0.01 * between_0_and_1(0);
        let load = (1.0 + 0.5 * angle.sin()) * (0.95 + 0.1 * between_0_and_1(1));
        black_box(frametrace::switch!("same"));
        let share = if frametrace::switch!("lighter") { 0.95 } else { 1.0 };
        let _draw = frametrace::scope!("Draw");
        work((USUAL_STEPS * load * share) as u64);
    }
    frametrace::frame();
}
