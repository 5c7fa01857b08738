//! Records, saves and replays pipelines on lavapipe, and runs the doctor.
//!
//! These need lavapipe, the validation layer, `glslangValidator`, Xvfb and `vkcube`; `scripts/test` installs them.

#![cfg(target_os = "linux")]
#![expect(clippy::unwrap_used, reason = "a test's helpers fail by panicking too")]
#![expect(clippy::undocumented_unsafe_blocks, reason = "every unsafe block here is plain use of Vulkan or libc")]

mod doctor;
mod gpu;
mod program;
mod replay;
mod reported;
#[allow(dead_code, reason = "it is shared with the recording tests")]
#[path = "../recording/sandbox.rs"]
mod sandbox;
#[allow(dead_code, reason = "it is shared with the recording tests")]
#[path = "../recording/trace.rs"]
mod trace;
