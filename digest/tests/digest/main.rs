//! The digest, through its library and its command.
#![expect(clippy::unwrap_used, reason = "a test's helpers fail by panicking")]

mod ab;
mod anyps5;
mod arms;
mod bad_input;
mod breakdown;
mod build_causes;
mod causes;
mod chrome;
mod comparison;
mod findings;
mod gpu_work;
mod guide;
mod levels;
mod logs;
mod many;
mod ours;
mod outputs;
mod pipelines;
mod pull_request;
mod ranges;
mod repeats;
mod shrink;
mod summaries;
mod support;
mod timeline;
mod verdict_rates;
mod verify;
mod wildcards;
