//! Machine code to instructions.
