//! Spans.

use std::ffi::c_char;
use std::mem::ManuallyDrop;

use frametrace::{Signal, Span, Value};

use crate::site::{frametrace_site, sites};

/// Room for one span. Pass it to other functions only after `frametrace_begin` gave true for it, until
/// `frametrace_end`, and on the same thread.
#[repr(C)]
pub struct frametrace_span {
    /// Private.
    pub state: [u64; 8],
}

const _: () = assert!(size_of::<Span>() <= size_of::<frametrace_span>() && align_of::<Span>() <= align_of::<u64>());

/// Remembers which thread last raised it, and when. It starts as zero.
#[repr(C)]
pub struct frametrace_signal {
    /// Private.
    pub state: u64,
}

/// Begins a span, and says whether it is being recorded.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn frametrace_begin(span: *mut frametrace_span, site: *mut frametrace_site) -> bool {
    // SAFETY: both are valid, and a `Span` fits.
    unsafe {
        let Some(sites) = sites(site) else { return false };
        let begun = ManuallyDrop::new(Span::begin(&sites.span));
        let is_recording = begun.is_recording();
        span.cast::<ManuallyDrop<Span>>().write(begun);
        is_recording
    }
}

/// Ends a span.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn frametrace_end(span: *mut frametrace_span) {
    // SAFETY: it holds a span.
    unsafe { span.cast::<Span>().drop_in_place() };
}

/// Ends the stage `<scope>.<stage>`, which began at the previous stage's end or at the span's start.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn frametrace_stage(span: *mut frametrace_span, stage: *mut frametrace_site) {
    // SAFETY: it holds a span, and the site is valid.
    unsafe {
        if let Some(sites) = sites(stage) {
            (*span.cast::<Span>()).end_stage(&sites.stage);
        }
    }
}

unsafe fn arg<'a>(span: *mut frametrace_span, key: *const c_char, value: impl Into<Value<'a>>) {
    // SAFETY: it holds a span, and the key is a text.
    unsafe { (*span.cast::<Span>()).arg(&crate::text(key), value) };
}

/// Attaches an argument, which the trace shows unless the span is folded.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn frametrace_arg_int(span: *mut frametrace_span, key: *const c_char, value: i64) {
    // SAFETY: passed on.
    unsafe { arg(span, key, value) };
}

/// Likewise.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn frametrace_arg_uint(span: *mut frametrace_span, key: *const c_char, value: u64) {
    // SAFETY: passed on.
    unsafe { arg(span, key, value) };
}

/// Likewise.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn frametrace_arg_float(span: *mut frametrace_span, key: *const c_char, value: f64) {
    // SAFETY: passed on.
    unsafe { arg(span, key, value) };
}

/// Likewise.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn frametrace_arg_bool(span: *mut frametrace_span, key: *const c_char, value: bool) {
    // SAFETY: passed on.
    unsafe { arg(span, key, value) };
}

/// Likewise. The text is copied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn frametrace_arg_text(span: *mut frametrace_span, key: *const c_char, value: *const c_char) {
    // SAFETY: passed on.
    unsafe { arg(span, key, &*crate::text(value)) };
}

/// Call this inside the span that others wait for, just before waking them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn frametrace_raise(signal: *mut frametrace_signal) {
    // SAFETY: a `Signal` is a transparent 64-bit atomic.
    unsafe { &*signal.cast::<Signal>() }.raise();
}

/// Says that a wait was ended by the thread that last raised the signal. Call it once the wait is over.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn frametrace_ended_by(wait: *mut frametrace_span, signal: *const frametrace_signal) {
    // SAFETY: it holds a span, and a `Signal` is a transparent 64-bit atomic.
    unsafe { (*wait.cast::<Span>()).ended_by(&*signal.cast::<Signal>()) };
}

/// Says that a wait was ended by a GPU batch.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn frametrace_ended_by_batch(wait: *mut frametrace_span, batch_id: u64) {
    // SAFETY: it holds a span.
    unsafe { (*wait.cast::<Span>()).ended_by_batch(batch_id) };
}
