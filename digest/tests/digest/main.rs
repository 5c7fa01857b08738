//! The digest, through its library and its command.
#![expect(clippy::unwrap_used, reason = "a test's helpers fail by panicking")]

mod anyps5;
mod bad_input;
mod causes;
mod chrome;
mod comparison;
mod logs;
mod ours;
mod outputs;
mod shrink;
mod summaries;
mod support;
