//! The calling thread's lane, and the path that every span takes.

use std::cell::Cell;
use std::ffi::c_void;
use std::ptr;

use super::lane::{Ended, Lane};
use super::{FRAMES, clock, running};
use crate::owner::unless_reentered;
use crate::sys::keeping_last_error;
use crate::table::{Moment, NameId};

struct ThreadState {
    /// A leaked box. It is null before the first span, and while [`with_lane`] has it.
    lane: Cell<*mut Lane>,
    ended_ns: Cell<u64>,
}

thread_local! {
    static THREAD: ThreadState = const { ThreadState { lane: Cell::new(ptr::null_mut()), ended_ns: Cell::new(0) } };
}

#[inline(always)]
pub fn moment() -> Moment {
    Moment { ended_ns: keeping_last_error(|| THREAD.with(|thread| thread.ended_ns.get())), at_ns: clock::now_ns() }
}

#[inline(always)]
pub fn end_span(name: NameId, start: Moment, end_ns: u64, has_details: bool) -> Moment {
    // SAFETY: the state goes only as the thread ends, which is not within this call.
    let thread = unsafe { &*keeping_last_error(|| THREAD.with(ptr::from_ref)) };
    let span = Ended::new(start, end_ns, &thread.ended_ns);
    // SAFETY: the lane is this thread's, and is not in the cell while it is borrowed mutably.
    let lane = unsafe { thread.lane.get().as_ref() };
    if has_details || !lane.is_some_and(|lane| lane.try_fold(name, FRAMES.epoch(), span)) {
        record(name, span.start_ns, span.duration_ns, span.self_ns, has_details);
    }
    Moment { at_ns: end_ns, ended_ns: thread.ended_ns.get() }
}

#[inline(never)]
fn record(name: NameId, start_ns: u64, duration_ns: u64, self_ns: u64, has_details: bool) {
    if name != 0 {
        with_lane(|lane| lane.record(name, FRAMES.epoch(), Ended { start_ns, duration_ns, self_ns }, has_details));
    }
}

/// Runs `work` on this thread's lane, which is opened if need be.
#[inline]
pub fn with_lane<T>(work: impl FnOnce(&mut Lane) -> T) -> Option<T> {
    let engine = running()?;
    unless_reentered(|| {
        THREAD.with(|thread| {
            let lane = ptr::NonNull::new(thread.lane.replace(ptr::null_mut()));
            let mut lane = lane.unwrap_or_else(|| engine.open_lane());
            // SAFETY: out of the cell, nothing else can reach the lane.
            let result = work(unsafe { lane.as_mut() });
            thread.lane.set(lane.as_ptr());
            result
        })
    })
}

/// Dropping the lane tells the writer to collect what is left and free the buffer.
///
/// # Safety
/// The lane was leaked for this thread, which is ending, or for one that has ended.
pub unsafe extern "C" fn close_lane(lane: *mut c_void) {
    let lane = lane.cast::<Lane>();
    THREAD.with(|thread| thread.lane.update(|own| if own == lane { ptr::null_mut() } else { own }));
    // SAFETY: the caller's promise, and it is in no cell.
    let mut lane = Some(unsafe { Box::from_raw(lane) });
    // The writer is inside already, and drops it on returning.
    unless_reentered(|| drop(lane.take()));
}
