//! Switches, through which a program takes part in an in-run A/B.

use std::ptr;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicPtr, AtomicU32};

use crate::owner;
use crate::table::{ARM_IS_CHANGE, ARM_WAS_ASKED, Text};

/// The arm of a switch that has not been looked up, and of one that is not under test.
static UNKNOWN: AtomicU32 = AtomicU32::new(0);
static ALWAYS_BASE: AtomicU32 = AtomicU32::new(ARM_WAS_ASKED);

/// Chooses between a base and a change. [`switch!`](crate::switch) makes one per call site; all of one name agree.
#[derive(Debug)]
pub struct Switch {
    arm: AtomicPtr<AtomicU32>,
    name: &'static str,
}

impl Switch {
    /// The switch that `FRAMETRACE_AB=<name>` tests.
    pub const fn new(name: &'static str) -> Self {
        Self { arm: AtomicPtr::new(ptr::from_ref(&UNKNOWN).cast_mut()), name }
    }

    /// Whether the change is to run now. The answer changes only as a frame ends, and is always `false` unless this
    /// switch is under test.
    #[inline]
    pub fn is_on(&self) -> bool {
        let arm = self.arm().load(Relaxed);
        (if arm & ARM_WAS_ASKED == 0 { self.ask() } else { arm }) & ARM_IS_CHANGE != 0
    }

    #[inline(always)]
    fn arm(&self) -> &'static AtomicU32 {
        // SAFETY: it points at a static, of this module or of the owner, which stays loaded.
        unsafe { &*self.arm.load(Relaxed) }
    }

    /// Runs about once a block, and tells the recorder that the program took notice of that block.
    #[cold]
    fn ask(&self) -> u32 {
        if ptr::eq(self.arm(), &raw const UNKNOWN) {
            let arm = match owner::table() {
                Some(table) if table.has_switches() => (table.find_switch)(Text::new(self.name)),
                // An instrumented allocator is asking, from within the recorder's start.
                None if crate::is_armed() => return 0,
                _ => None,
            };
            self.arm.store(ptr::from_ref(arm.unwrap_or(&ALWAYS_BASE)).cast_mut(), Relaxed);
        }
        self.arm().fetch_or(ARM_WAS_ASKED, Relaxed)
    }
}

/// Whether the change that this name stands for is to run now, in place of the base. See [`Switch::is_on`].
///
/// ```
/// let batch_size = if frametrace::switch!("large_batches") { 256 } else { 64 };
/// assert_eq!(batch_size, 64);
/// ```
#[macro_export]
macro_rules! switch {
    ($name:expr) => {{
        static SWITCH: $crate::Switch = $crate::Switch::new($name);
        SWITCH.is_on()
    }};
}
