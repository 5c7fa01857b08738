//! Frames, and what the program says about itself.

use std::ffi::{c_char, c_int};

use crate::text;

/// Ends a frame and begins the next. The window opens and closes only here.
#[unsafe(no_mangle)]
pub extern "C" fn frametrace_frame() {
    frametrace::frame();
}

/// Names the calling thread's track.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn frametrace_name_thread(name: *const c_char) {
    // SAFETY: it is a text.
    frametrace::name_thread(&unsafe { text(name) });
}

/// Declares the build, before the first frame. `dirty` is 1, 0, or negative when unknown.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn frametrace_set_build(commit: *const c_char, dirty: c_int) {
    // SAFETY: it is a text.
    frametrace::set_build(&unsafe { text(commit) }, (dirty >= 0).then_some(dirty > 0));
}

/// Declares the game or scene that runs. `id` and `version` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn frametrace_set_title(id: *const c_char, title: *const c_char, version: *const c_char) {
    // SAFETY: they are texts.
    unsafe { frametrace::set_title(&text(id), &text(title), &text(version)) };
}

/// Declares the size of the output.
#[unsafe(no_mangle)]
pub extern "C" fn frametrace_set_resolution(width: u32, height: u32) {
    frametrace::set_resolution(width, height);
}

/// The id of the batch that this thread submitted last under the layer, or 0.
#[unsafe(no_mangle)]
pub extern "C" fn frametrace_last_batch_id() -> u64 {
    frametrace::gpu::last_batch_id()
}
