//! Records real programs on lavapipe, and a mock driver for what lavapipe cannot show.
//!
//! These need Xvfb, lavapipe, the validation layer, `vkcube`, `vulkaninfo` and `vkd3d-gears`; `scripts/test` installs them.

#![cfg(target_os = "linux")]
#![expect(clippy::unwrap_used, reason = "a test's helpers fail by panicking too")]
#![expect(clippy::undocumented_unsafe_blocks, reason = "every unsafe block here is plain use of Vulkan or libc")]

mod launcher;
mod linked;
mod mock;
mod mock_driver;
mod mock_frames;
mod mock_gpu;
mod mock_ranges;
mod offscreen;
mod programs;
mod ranges;
mod sandbox;
mod trace;
mod wrapped;
