//! The clock, the machine and the process's memory. `/proc/self` goes blank if the main thread ends first.

use std::time::Duration;
use std::{fs, io};

use frametrace_format::Identity;

/// A pair of readings is good to some 20 ns, so this gives the cycle counter's rate to 10 parts in a million.
pub const CALIBRATION: Duration = Duration::from_millis(4);

/// `CLOCK_MONOTONIC`, which Vulkan can pair with a GPU's clock.
pub fn monotonic_ns() -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is valid.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &raw mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// Converts a raw reading of the clock behind [`monotonic_ns`].
pub fn monotonic_ns_from_ticks(ticks: u64) -> u64 {
    ticks
}

/// The kernel keeps time by the cycle counter only while it is steady and agrees between cores.
pub fn kernel_trusts_cycle_counter() -> bool {
    fs::read("/sys/devices/system/clocksource/clocksource0/current_clocksource").is_ok_and(|name| name == b"tsc\n")
}

pub fn open_executable() -> io::Result<fs::File> {
    fs::File::open("/proc/thread-self/exe")
}

pub fn resident_bytes() -> Option<u64> {
    let pages: u64 = fs::read_to_string("/proc/thread-self/statm").ok()?.split(' ').nth(1)?.parse().ok()?;
    Some(pages * configured(libc::_SC_PAGESIZE)?)
}

pub fn describe_machine(identity: &mut Identity) {
    let kernel = |name| fs::read_to_string(format!("/proc/sys/kernel/{name}")).unwrap_or_default();
    identity.os = format!("Linux {}", kernel("osrelease")).trim_end().into();
    identity.memory_cap_mib = super::memory_cap::memory_cap_bytes().map(|bytes| bytes >> 20);
    if let Some((cpu, threads, memory_bytes)) = hardware() {
        (identity.cpu, identity.cpu_threads, identity.memory_mib) =
            (Some(cpu), Some(threads), Some(memory_bytes >> 20));
    }
}

fn hardware() -> Option<(String, u64, u64)> {
    let cpus = fs::read_to_string("/proc/cpuinfo").ok()?;
    let (_, cpu) = cpus.lines().find(|line| line.starts_with("model name"))?.split_once(':')?;
    let memory_bytes = configured(libc::_SC_PHYS_PAGES)? * configured(libc::_SC_PAGESIZE)?;
    Some((cpu.trim().into(), configured(libc::_SC_NPROCESSORS_ONLN)?, memory_bytes))
}

fn configured(name: libc::c_int) -> Option<u64> {
    // SAFETY: no preconditions.
    unsafe { libc::sysconf(name) }.try_into().ok()
}
