//! The recorder for C and C++. `include/frametrace.h` is generated from this crate, doc comments included.
//!
//! In every function, a pointer must be valid, and a text must end in a NUL or be null, which reads as empty.

#![expect(clippy::missing_safety_doc, reason = "the crate's and the types' docs give the rules once")]

mod run;
mod site;
mod span;
/// cbindgen:ignore
#[cfg(feature = "vulkan")]
mod vulkan;

use std::borrow::Cow;
use std::ffi::{CStr, c_char};

pub use run::*;
pub use site::*;
pub use span::*;
#[cfg(feature = "vulkan")]
pub use vulkan::*;

unsafe fn text<'a>(text: *const c_char) -> Cow<'a, str> {
    // SAFETY: the caller passes a text that ends in a NUL.
    if text.is_null() { Cow::default() } else { unsafe { CStr::from_ptr(text) }.to_string_lossy() }
}
