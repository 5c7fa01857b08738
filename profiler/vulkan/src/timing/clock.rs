//! Moves GPU timestamps to the recorder's clock.

use ash::vk;
use frametrace::gpu::{monotonic_ns, monotonic_ns_from_ticks};

use super::Gpu;
use crate::extensions::HOST_DOMAIN;

/// Clocks drift apart by some 20 ppm, which over this time is less than a calibration's own error of about 3 us.
const RECALIBRATE_AFTER_NS: u64 = 100_000_000;
/// Any one reading may be interrupted, so the tightest of a few is kept.
const TRIES: usize = 3;
/// How far stamps may stray from what the host saw before they are disbelieved: this, and a thousandth of the time.
const TOLERANCE_NS: u64 = 1_000_000;

pub const IMPOSSIBLE: &str = "impossible timestamps";

/// One moment on both clocks.
#[derive(Clone, Copy, Debug)]
pub struct Calibration {
    ticks: u64,
    host_ns: u64,
}

impl Calibration {
    /// Replaces `current` if it is stale and the device can be calibrated.
    pub fn refresh(current: &mut Option<Self>, gpu: &Gpu) {
        if current.is_none_or(|it| frametrace::now_ns().saturating_sub(it.host_ns) > RECALIBRATE_AFTER_NS) {
            let readings = (0..TRIES).filter_map(|_| Self::measure(gpu));
            *current = readings.min_by_key(|&(_, error_ns)| error_ns).map(|(reading, _)| reading).or(*current);
        }
    }

    /// The driver pairs its clock with the system's, and we pair that with the recorder's.
    fn measure(gpu: &Gpu) -> Option<(Self, u64)> {
        let domains = [vk::TimeDomainKHR::DEVICE, HOST_DOMAIN]
            .map(|domain| vk::CalibratedTimestampInfoKHR::default().time_domain(domain));
        let (mut stamps, mut deviation_ns) = ([0; 2], 0);
        // SAFETY: the device offers both domains, and there is room for both stamps.
        unsafe { gpu.calibrate?(gpu.api.handle(), 2, domains.as_ptr(), stamps.as_mut_ptr(), &mut deviation_ns) }
            .result()
            .ok()?;
        let (ticks, paired_ns) = (stamps[0], monotonic_ns_from_ticks(stamps[1]));

        let (before_ns, monotonic_ns, after_ns) = (frametrace::now_ns(), monotonic_ns(), frametrace::now_ns());
        let host_ns = before_ns.midpoint(after_ns).checked_add_signed(paired_ns.wrapping_sub(monotonic_ns) as i64)?;
        Some((Self { ticks, host_ns }, deviation_ns.saturating_add(after_ns.abs_diff(before_ns))))
    }
}

/// How a queue family counts time.
#[derive(Clone, Copy)]
pub struct Ticks {
    pub valid_bits: u32,
    pub ns_per_tick: f64,
}

/// What is known of one batch that has run.
#[derive(Clone, Copy)]
pub struct Reading {
    pub begin_ticks: u64,
    pub end_ticks: u64,
    pub submitted_ns: u64,
    /// When the host knew that it had ended.
    pub seen_ns: u64,
}

/// When a batch ran, on the recorder's clock.
#[derive(Debug, PartialEq, Eq)]
pub struct Placement {
    pub start_ns: u64,
    pub end_ns: u64,
    /// The length is measured, but the start is only the earliest possible.
    pub is_approximate: bool,
}

impl Ticks {
    /// Raw ticks can be too large for an `f64`, so only differences are scaled.
    pub fn ns_between(self, earlier: u64, later: u64) -> u64 {
        let mask = u64::MAX >> 64u32.saturating_sub(self.valid_bits).min(63);
        ((later.wrapping_sub(earlier) & mask) as f64 * self.ns_per_tick).round() as u64
    }

    /// Places a stamp that was written inside a batch.
    pub fn place_within(self, ticks: u64, batch: Reading, placement: &Placement) -> Result<u64, &'static str> {
        let before_end_ns = self.ns_between(ticks, batch.end_ticks);
        if before_end_ns > self.ns_between(batch.begin_ticks, batch.end_ticks) {
            return Err(IMPOSSIBLE);
        }
        Ok(placement.end_ns.saturating_sub(before_end_ns).max(placement.start_ns))
    }

    /// Places a batch after its submit and after `previous_end_ns`, or says why its stamps cannot be used.
    pub fn place(
        self,
        reading: Reading,
        calibration: Option<Calibration>,
        previous_end_ns: u64,
    ) -> Result<Placement, &'static str> {
        let elapsed_ns = reading.seen_ns.saturating_sub(reading.submitted_ns);
        let tolerance_ns = TOLERANCE_NS + elapsed_ns / 1000;
        let duration_ns = self.ns_between(reading.begin_ticks, reading.end_ticks);
        if duration_ns > elapsed_ns + tolerance_ns {
            return Err(IMPOSSIBLE);
        }
        if elapsed_ns >= duration_ns.saturating_add(self.ns_between(1, 0)) {
            return Err("the GPU's clock may have wrapped around");
        }

        let earliest_ns = reading.submitted_ns.max(previous_end_ns);
        let measured = calibration.and_then(|calibration| {
            // Counting back from the latest possible end settles which turn of a narrow counter it fell in.
            let latest_ns = reading.seen_ns + tolerance_ns;
            let ahead = (latest_ns.wrapping_sub(calibration.host_ns) as i64 as f64 / self.ns_per_tick).round() as i64;
            let latest_ticks = calibration.ticks.wrapping_add_signed(ahead);
            let end_ns = latest_ns.checked_sub(self.ns_between(reading.end_ticks, latest_ticks))?;
            let start_ns = end_ns.saturating_sub(duration_ns);
            (start_ns + tolerance_ns >= reading.submitted_ns).then_some(start_ns)
        });
        // A calibration's error must not shorten a batch, so one that seems to precede its submit is moved whole.
        let start_ns = measured.map_or(earliest_ns, |start_ns| start_ns.max(reading.submitted_ns));
        Ok(Placement {
            start_ns: start_ns.max(earliest_ns),
            end_ns: (start_ns + duration_ns).max(earliest_ns),
            is_approximate: measured.is_none(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: u64 = 1_000_000_000;

    /// A batch that runs from 2 to 5 ms after its submit, which is at 100 s, when the GPU's counter reads `ticks`.
    fn place(clock: Ticks, ticks: u64, calibration_error_ns: u64) -> Result<Placement, &'static str> {
        let at = |ms: f64| ticks.wrapping_add((ms * 1e6 / clock.ns_per_tick) as u64);
        let stamp = |ms| at(ms) & (u64::MAX >> (64 - clock.valid_bits));
        let submitted_ns = 100 * SECOND;
        let reading =
            Reading { begin_ticks: stamp(2.0), end_ticks: stamp(5.0), submitted_ns, seen_ns: submitted_ns + 9_000_000 };
        let host_ns = submitted_ns + 10_000_000 + calibration_error_ns;
        clock.place(reading, Some(Calibration { ticks: at(10.0), host_ns }), 0)
    }

    fn placement(start_ms: u64, end_ms: u64, is_approximate: bool) -> Result<Placement, &'static str> {
        let [start_ns, end_ns] = [start_ms, end_ms].map(|ms| 100 * SECOND + ms * 1_000_000);
        Ok(Placement { start_ns, end_ns, is_approximate })
    }

    #[test]
    fn ticks_of_any_size_and_width_are_placed_exactly() {
        for (valid_bits, ns_per_tick, ticks) in [
            (64, 1.0, 1_800_000_000_000_000_001),
            (64, 1.0, u64::MAX - 3_000_000),
            (36, 1.0, (1 << 36) - 3_000_000),
            (36, 40.0, (5 << 36) - 75_000),
            (32, 1.0, (1 << 60) - 7_000_000),
        ] {
            assert_eq!(place(Ticks { valid_bits, ns_per_tick }, ticks, 0), placement(2, 5, false));
        }
    }

    #[test]
    fn a_false_calibration_keeps_the_length_and_starts_at_the_submit() {
        let clock = Ticks { valid_bits: 64, ns_per_tick: 1.0 };
        assert_eq!(place(clock, 7, 12 * SECOND), placement(0, 3, true));
    }

    #[test]
    fn stamps_that_cannot_be_trusted_give_no_figure() {
        let clock = Ticks { valid_bits: 32, ns_per_tick: 1.0 };
        let backwards = Reading { begin_ticks: 9, end_ticks: 8, submitted_ns: 0, seen_ns: SECOND };
        assert_eq!(clock.place(backwards, None, 0), Err("impossible timestamps"));
        let ambiguous = Reading { begin_ticks: 8, end_ticks: 9, submitted_ns: 0, seen_ns: 5 * SECOND };
        assert_eq!(clock.place(ambiguous, None, 0), Err("the GPU's clock may have wrapped around"));
    }
}
