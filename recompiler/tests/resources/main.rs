//! Requests, descriptors and resource plans, without a device.

#![expect(clippy::unwrap_used, reason = "a test fails by panicking")]

mod descriptors;
mod guest;
mod images;
mod refusals;
mod saved;
mod skipping;
mod tracking;
