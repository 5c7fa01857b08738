//! A scene whose load wanders over a threefold range and never repeats, for trying an in-run A/B.
//!
//! The switch `lighter` takes 5% off the work, and the switch `same` changes nothing. Sleeping stands in for
//! the work, so that the true difference is known on any machine.

use std::hash::{BuildHasher as _, RandomState};
use std::thread::sleep;
use std::time::Duration;

const FRAMES: u64 = 2000;
const USUAL_SECONDS: f64 = 0.01;

fn main() {
    let (random, mut angle) = (RandomState::new(), 0.0f64);
    for frame in 0..FRAMES {
        frametrace::frame();
        let between_0_and_1 = |purpose: u8| random.hash_one((frame, purpose)) as f64 / u64::MAX as f64;
        angle += 0.01 * between_0_and_1(0);
        let load = (1.0 + 0.5 * angle.sin()) * (0.95 + 0.1 * between_0_and_1(1));
        frametrace::switch!("same");
        let share = if frametrace::switch!("lighter") { 0.95 } else { 1.0 };
        let _draw = frametrace::scope!("Draw");
        sleep(Duration::from_secs_f64(USUAL_SECONDS * load * share));
    }
    frametrace::frame();
}
