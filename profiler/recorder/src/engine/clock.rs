//! The recorder's clock: the cycle counter where it can be trusted, else the system's.
//!
//! Every reading is turned into nanoseconds at once, by a factor that never changes, so that lengths add up exactly.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::sys;

/// Times are multiples of this. Reading the clock takes longer, and one more digit makes a trace an eighth larger.
const STEP_NS: u64 = 10;

/// Steps per tick, times 2^64; 0 selects the system clock.
static SCALE: AtomicU64 = AtomicU64::new(0);

#[inline(always)]
pub fn now_ns() -> u64 {
    match SCALE.load(Relaxed) {
        0 => system_ns(),
        scale => ((u128::from(ticks()) * u128::from(scale)) >> 64) as u64 * STEP_NS,
    }
}

#[cold]
fn system_ns() -> u64 {
    on_step(sys::monotonic_ns())
}

pub fn on_step(ns: u64) -> u64 {
    ns - ns % STEP_NS
}

/// Switches to the cycle counter if it can be trusted. Call it before the first reading.
pub fn prefer_cycle_counter() {
    if !cfg!(target_arch = "x86_64") || !sys::kernel_trusts_cycle_counter() {
        return;
    }
    let (first_ticks, first_ns) = paired_reading();
    std::thread::sleep(sys::CALIBRATION);
    let (last_ticks, last_ns) = paired_reading();
    let scale = ((u128::from(last_ns - first_ns) << 64) / u128::from(STEP_NS))
        .checked_div(last_ticks.saturating_sub(first_ticks).into());
    // A counter slower than 100 MHz does not fit, and would be coarser than the system clock.
    SCALE.store(scale.and_then(|scale| scale.try_into().ok()).unwrap_or(0), Relaxed);
}

/// Whether the kernel has given up on the counter that this run is timed by.
pub fn has_lost_trust() -> bool {
    SCALE.load(Relaxed) != 0 && !sys::kernel_trusts_cycle_counter()
}

/// Both clocks at one moment: the tightest of several tries, since any one may be interrupted.
fn paired_reading() -> (u64, u64) {
    let tries = (0..32).map(|_| (ticks(), sys::monotonic_ns(), ticks()));
    let tightest = tries.min_by_key(|(before, _, after)| after.wrapping_sub(*before));
    tightest.map_or((0, 0), |(before, ns, after)| (before.midpoint(after), ns))
}

#[inline(always)]
fn ticks() -> u64 {
    cfg_select! {
        // SAFETY: every x86-64 processor has the instruction.
        target_arch = "x86_64" => unsafe { std::arch::x86_64::_rdtsc() },
        _ => 0,
    }
}
