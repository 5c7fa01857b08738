//! Runs each family of memory, image and stage instructions on the device, and compares with a model.

#![expect(clippy::unwrap_used, reason = "a test fails by panicking")]

mod atomics;
mod buffers;
mod formats;
mod images;
mod kernel;
mod lds;
mod pointers;
mod sampling;
mod stages;
mod validity;
