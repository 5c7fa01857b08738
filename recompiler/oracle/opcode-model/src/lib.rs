//! A scalar model of RDNA2's arithmetic instructions. It shares nothing with the translator but the decoder: integers
//! are computed in `i128` and floats in `f64`.
//!
//! It is a crate of its own so that tests, which evaluate it tens of millions of times, get it optimized.

mod mode;
pub mod number;
mod step;

pub use mode::Mode;
pub use step::{Case, FIRST_REGISTER, Outcome, Step, rejected};
