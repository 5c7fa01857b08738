//! What to compile, and for which device.
