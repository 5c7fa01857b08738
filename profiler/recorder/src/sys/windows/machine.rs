//! The clock, the machine and the process's memory.

use std::ffi::{CStr, c_char};
use std::fs::File;
use std::time::Duration;
use std::{io, ptr};

use frametrace_format::Identity;
use windows_sys::Wdk::System::SystemServices::RtlGetVersion;
use windows_sys::Win32::System::JobObjects::{JOB_OBJECT_LIMIT_JOB_MEMORY, JOB_OBJECT_LIMIT_PROCESS_MEMORY};
use windows_sys::Win32::System::JobObjects::{JOB_OBJECT_LIMIT_WORKINGSET, JOBOBJECT_EXTENDED_LIMIT_INFORMATION};
use windows_sys::Win32::System::JobObjects::{JobObjectExtendedLimitInformation, QueryInformationJobObject};
use windows_sys::Win32::System::LibraryLoader::{GetModuleHandleW, GetProcAddress};
use windows_sys::Win32::System::Performance::{QueryPerformanceCounter, QueryPerformanceFrequency};
use windows_sys::Win32::System::ProcessStatus::{K32GetProcessMemoryInfo, PROCESS_MEMORY_COUNTERS};
use windows_sys::Win32::System::Registry::{HKEY_LOCAL_MACHINE, RRF_RT_REG_SZ, RegGetValueW};
use windows_sys::Win32::System::SystemInformation::{GlobalMemoryStatusEx, MEMORYSTATUSEX, OSVERSIONINFOW};
use windows_sys::Win32::System::Threading::{ALL_PROCESSOR_GROUPS, GetActiveProcessorCount, GetCurrentProcess};
use windows_sys::{s, w};

/// The performance counter moves in steps of 100 ns, so this gives the cycle counter's rate to 10 parts in a million.
pub const CALIBRATION: Duration = Duration::from_millis(12);

/// The performance counter, which Vulkan can pair with a GPU's clock.
pub fn monotonic_ns() -> u64 {
    let mut ticks = 0;
    // SAFETY: the pointer is valid.
    unsafe { QueryPerformanceCounter(&raw mut ticks) };
    monotonic_ns_from_ticks(ticks.cast_unsigned())
}

/// Converts a raw reading of the clock behind [`monotonic_ns`].
pub fn monotonic_ns_from_ticks(ticks: u64) -> u64 {
    (u128::from(ticks) * 1_000_000_000 / u128::from(ticks_per_second())) as u64
}

fn ticks_per_second() -> u64 {
    let mut frequency = 1;
    // SAFETY: the pointer is valid.
    unsafe { QueryPerformanceFrequency(&raw mut frequency) };
    frequency.cast_unsigned()
}

/// The processor must promise a steady rate. Where Windows finds that the cores disagree, it counts with one of the
/// board's timers instead, whose rate is not 10 MHz.
pub fn kernel_trusts_cycle_counter() -> bool {
    let is_steady = cfg_select! {
        target_arch = "x86_64" => std::arch::x86_64::__cpuid(0x8000_0007).edx & 1 << 8 != 0,
        _ => false,
    };
    is_steady && ticks_per_second() == 10_000_000
}

/// An elevated program does not get the environment of the one that asked for it.
pub fn is_privileged() -> bool {
    false
}

pub fn open_executable() -> io::Result<File> {
    File::open(std::env::current_exe()?)
}

pub fn resident_bytes() -> Option<u64> {
    let mut memory = PROCESS_MEMORY_COUNTERS::default();
    // SAFETY: the buffer is valid for its length.
    let is_known =
        unsafe { K32GetProcessMemoryInfo(GetCurrentProcess(), &raw mut memory, size_of_val(&memory) as u32) };
    (is_known != 0).then_some(memory.WorkingSetSize as u64)
}

pub fn describe_machine(identity: &mut Identity) {
    identity.os = system_name();
    identity.memory_cap_mib = memory_cap_bytes().map(|bytes| bytes >> 20);
    if let Some((cpu, memory_bytes)) = cpu_name().zip(memory_bytes()) {
        // SAFETY: no preconditions.
        let threads = unsafe { GetActiveProcessorCount(ALL_PROCESSOR_GROUPS) };
        (identity.cpu, identity.cpu_threads, identity.memory_mib) =
            (Some(cpu), Some(threads.into()), Some(memory_bytes >> 20));
    }
}

fn system_name() -> String {
    let mut version = OSVERSIONINFOW { dwOSVersionInfoSize: size_of::<OSVERSIONINFOW>() as u32, ..Default::default() };
    // SAFETY: the structure states its size, and Wine's function gives a static text.
    let wine = unsafe {
        RtlGetVersion(&raw mut version);
        GetProcAddress(GetModuleHandleW(w!("ntdll.dll")), s!("wine_get_version")).map(|function| {
            let function =
                std::mem::transmute::<unsafe extern "system" fn() -> isize, extern "C" fn() -> *const c_char>(function);
            format!(" (Wine {})", CStr::from_ptr(function()).to_string_lossy())
        })
    };
    let OSVERSIONINFOW { dwMajorVersion: major, dwMinorVersion: minor, dwBuildNumber: build, .. } = version;
    format!("Windows {major}.{minor}.{build}{}", wine.unwrap_or_default())
}

fn cpu_name() -> Option<String> {
    let (key, value) = (w!(r"HARDWARE\DESCRIPTION\System\CentralProcessor\0"), w!("ProcessorNameString"));
    let mut name = [0u16; 256];
    let (buffer, mut bytes) = (name.as_mut_ptr().cast(), size_of_val(&name) as u32);
    // SAFETY: the buffer is valid for its length.
    let error =
        unsafe { RegGetValueW(HKEY_LOCAL_MACHINE, key, value, RRF_RT_REG_SZ, ptr::null_mut(), buffer, &raw mut bytes) };
    let name = name.split(|&unit| unit == 0).next().filter(|_| error == 0)?;
    Some(String::from_utf16_lossy(name).trim().into())
}

fn memory_bytes() -> Option<u64> {
    let mut memory = MEMORYSTATUSEX { dwLength: size_of::<MEMORYSTATUSEX>() as u32, ..Default::default() };
    // SAFETY: the structure states its size.
    (unsafe { GlobalMemoryStatusEx(&raw mut memory) } != 0).then_some(memory.ullTotalPhys)
}

/// Of the job that the process is in.
fn memory_cap_bytes() -> Option<u64> {
    let mut job = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    let (buffer, bytes) = ((&raw mut job).cast(), size_of_val(&job) as u32);
    // SAFETY: the buffer is valid for its length. Outside a job it stays as it is, without limits.
    unsafe {
        QueryInformationJobObject(ptr::null_mut(), JobObjectExtendedLimitInformation, buffer, bytes, ptr::null_mut())
    };
    tightest_limit(&job)
}

fn tightest_limit(job: &JOBOBJECT_EXTENDED_LIMIT_INFORMATION) -> Option<u64> {
    let limits = [
        (JOB_OBJECT_LIMIT_PROCESS_MEMORY, job.ProcessMemoryLimit),
        (JOB_OBJECT_LIMIT_JOB_MEMORY, job.JobMemoryLimit),
        (JOB_OBJECT_LIMIT_WORKINGSET, job.BasicLimitInformation.MaximumWorkingSetSize),
    ];
    let in_force = limits.into_iter().filter(|(flag, _)| job.BasicLimitInformation.LimitFlags & flag != 0);
    in_force.map(|(_, bytes)| bytes as u64).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_limits_that_are_in_force_count() {
        let mut job = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        (job.ProcessMemoryLimit, job.JobMemoryLimit, job.BasicLimitInformation.MaximumWorkingSetSize) = (9, 7, 1);
        assert_eq!(tightest_limit(&job), None);
        job.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_PROCESS_MEMORY | JOB_OBJECT_LIMIT_JOB_MEMORY;
        assert_eq!(tightest_limit(&job), Some(7));
    }
}
