//! Names, and the counters and switches that need nothing else.

use std::cell::Cell;
use std::ffi::{c_char, c_void};
use std::ptr;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicBool, AtomicPtr};

use frametrace::{Counter, LiveBytes, Site, StageSite, Switch};

/// The name of a scope, stage, counter, memory tag or switch. Declare it static, with `FRAMETRACE_SITE("name")` or
/// `FRAMETRACE_WAIT_SITE("name")`, and leave its fields alone.
#[repr(C)]
#[expect(missing_docs, reason = "C code only initialises them")]
pub struct frametrace_site {
    pub name: *const c_char,
    pub is_wait: bool,
    /// Set once nothing more will be recorded, so that a caller can skip the call.
    pub is_off: bool,
    pub state: *mut c_void,
}

/// A name in each of the forms that the recorder takes it in.
pub(crate) struct Sites {
    pub span: Site,
    pub stage: StageSite,
    counter: Counter,
    bytes: LiveBytes,
    switch: Switch,
}

/// `None` when nothing is to be recorded.
#[inline(always)]
pub(crate) unsafe fn sites(site: *mut frametrace_site) -> Option<&'static Sites> {
    // SAFETY: the state is only accessed atomically, and is null or a leaked `Sites`.
    unsafe {
        AtomicPtr::from_ptr(&raw mut (*site).state).load(Acquire).cast::<Sites>().as_ref().or_else(|| register(site))
    }
}

/// Registering allocates, and the program's `malloc` may have sites of its own.
#[cold]
unsafe fn register(site: *mut frametrace_site) -> Option<&'static Sites> {
    thread_local!(static IS_REGISTERING: Cell<bool> = const { Cell::new(false) });
    frametrace::gpu::keeping_last_error(|| {
        if IS_REGISTERING.replace(true) {
            return None;
        }
        // SAFETY: passed on.
        let sites = unsafe { create(site) };
        IS_REGISTERING.set(false);
        sites
    })
}

unsafe fn create(site: *mut frametrace_site) -> Option<&'static Sites> {
    // SAFETY: the site is valid, and the fields that change are only accessed atomically.
    unsafe {
        if !frametrace::is_armed() {
            AtomicBool::from_ptr(&raw mut (*site).is_off).store(true, Relaxed);
            return None;
        }
        let name = crate::text((*site).name).into_owned().leak();
        let (span, stage) = if (*site).is_wait {
            (Site::wait(name), StageSite::wait(name))
        } else {
            (Site::work(name), StageSite::work(name))
        };
        let sites = Box::into_raw(Box::new(Sites {
            span,
            stage,
            counter: Counter::new(name),
            bytes: LiveBytes::new(name),
            switch: Switch::new(name),
        }));
        let raced = AtomicPtr::from_ptr(&raw mut (*site).state).compare_exchange(
            ptr::null_mut(),
            sites.cast(),
            AcqRel,
            Acquire,
        );
        raced.err().map_or(sites, <*mut c_void>::cast).as_ref()
    }
}

/// Sets a counter.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn frametrace_counter(counter: *mut frametrace_site, value: f64) {
    // SAFETY: the site is valid.
    if let Some(sites) = unsafe { sites(counter) } {
        sites.counter.set(value);
    }
}

/// Adds to a tag's live bytes, or, if `bytes` is negative, takes from them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn frametrace_live_bytes(tag: *mut frametrace_site, bytes: i64) {
    // SAFETY: the site is valid.
    match unsafe { sites(tag) } {
        Some(sites) if bytes < 0 => sites.bytes.freed(bytes.unsigned_abs() as usize),
        Some(sites) => sites.bytes.allocated(bytes as usize),
        None => {}
    }
}

/// Whether the change that this switch stands for is to run now, in place of the base. The answer changes only as a
/// frame ends, and is always false unless `FRAMETRACE_AB` names the switch.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn frametrace_switch(name: *mut frametrace_site) -> bool {
    // SAFETY: the site is valid.
    unsafe { sites(name) }.is_some_and(|sites| sites.switch.is_on())
}
