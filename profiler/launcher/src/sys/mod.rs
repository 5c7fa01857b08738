//! What differs between systems. Both folders offer the same names.

#[cfg_attr(windows, path = "windows/mod.rs")]
#[cfg_attr(not(windows), path = "linux/mod.rs")]
mod own;

pub use own::*;
