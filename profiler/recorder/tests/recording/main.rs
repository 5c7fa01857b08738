//! Records real processes. Each test runs this program again, with only itself selected, as the recorded one.

#![expect(clippy::unwrap_used, reason = "these are all tests")]

#[cfg(feature = "tracing")]
mod bridge;
mod endings;
mod files;
mod harm;
mod interface;
#[cfg(target_os = "linux")]
mod linux;
mod program;
mod released;
mod switches;
#[cfg(windows)]
mod windows;
