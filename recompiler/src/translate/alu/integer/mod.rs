//! Integer instructions.

mod bits;
mod bytes;
mod narrow;
mod scalar;
mod vector;
mod wide;

pub(super) use scalar::scalar;

use super::operation::{Operation, Output};

/// A vector instruction from integers to integers.
pub(super) fn vector(op: &Operation) -> Option<Output> {
    vector::word(op)
        .map(Output::from)
        .or_else(|| vector::carrying(op))
        .or_else(|| vector::wide(op))
        .or_else(|| narrow::translate(op).map(Output::from))
        .or_else(|| bytes::translate(op))
}
