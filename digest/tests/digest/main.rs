//! The digest, through its library and its command.
#![expect(clippy::unwrap_used, reason = "a test's helpers fail by panicking")]

mod anyps5;
mod bad_input;
mod chrome;
mod comparison;
mod ours;
mod support;
