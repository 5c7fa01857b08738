//! The thread that collects one device's timestamps.

use std::sync::Arc;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::thread::{self, JoinHandle, Thread};
use std::time::{Duration, Instant};

use crate::guard::{lock, while_recording};

/// Short enough that a killed program loses about a frame of GPU time, and long enough to cost it nothing.
const PERIOD: Duration = Duration::from_millis(10);
/// How long an exit waits for a collection, which a driver can hold up for ever.
const EXIT_PATIENCE: Duration = Duration::from_millis(500);

static IS_EXITING: AtomicBool = AtomicBool::new(false);
static COLLECTING: AtomicU32 = AtomicU32::new(0);
/// The process that `COLLECTING` counts the threads of. A forked child inherits the count but not the threads.
static PROCESS: AtomicU32 = AtomicU32::new(0);

pub struct Collector {
    thread: Thread,
    handle: Mutex<Option<JoinHandle<()>>>,
    should_stop: Arc<AtomicBool>,
}

impl Collector {
    /// Calls `collect` regularly until recording ends, the process exits or [`Self::stop`] is called.
    pub fn start(collect: impl Fn() + Send + 'static) -> Option<Self> {
        let should_stop = Arc::new(AtomicBool::new(false));
        let is_stopped = Arc::clone(&should_stop);
        let run = move || {
            let mut goes_on = true;
            while goes_on {
                thread::park_timeout(PERIOD);
                COLLECTING.fetch_add(1, Ordering::SeqCst);
                goes_on = !IS_EXITING.load(Ordering::SeqCst)
                    && !is_stopped.load(Ordering::SeqCst)
                    && while_recording(&collect).is_some();
                COLLECTING.fetch_sub(1, Ordering::SeqCst);
            }
        };
        PROCESS.store(std::process::id(), Ordering::SeqCst);
        // SAFETY: the library is never unloaded. Handlers run newest first, and this is newer than the driver's.
        unsafe { libc::atexit(leave_the_driver) };
        let handle = frametrace::gpu::spawn_in_background("frametrace-gpu", run)
            .inspect_err(|_| frametrace::note("No thread could be started to collect GPU timestamps."))
            .ok()?;
        Some(Self { thread: handle.thread().clone(), handle: Mutex::new(Some(handle)), should_stop })
    }

    pub fn hurry(&self) {
        self.thread.unpark();
    }

    pub fn stop(&self) {
        self.should_stop.store(true, Ordering::SeqCst);
        self.hurry();
        if let Some(handle) = lock(&self.handle).take() {
            let _ = handle.join();
        }
    }
}

/// Many programs exit with a device alive. No collector may be inside the driver while that tears itself down.
extern "C" fn leave_the_driver() {
    if IS_EXITING.swap(true, Ordering::SeqCst) || PROCESS.load(Ordering::SeqCst) != std::process::id() {
        return;
    }
    let start = Instant::now();
    while COLLECTING.load(Ordering::SeqCst) > 0 && start.elapsed() < EXIT_PATIENCE {
        thread::sleep(Duration::from_micros(200));
    }
}
