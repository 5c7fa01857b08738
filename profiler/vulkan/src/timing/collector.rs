//! The thread that collects one device's timestamps.

use std::sync::Arc;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::thread::{self, Thread};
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

/// Locked while it runs, and gone once the collector is stopped.
type Job = Mutex<Option<Box<dyn Fn() + Send>>>;

pub struct Collector {
    thread: Thread,
    job: Arc<Job>,
}

impl Collector {
    /// Calls `collect` regularly until recording ends, the process exits or [`Self::stop`] is called.
    pub fn start(collect: impl Fn() + Send + 'static) -> Option<Self> {
        let job: Arc<Job> = Arc::new(Mutex::new(Some(Box::new(collect))));
        let shared = Arc::clone(&job);
        let run = move || {
            let mut goes_on = true;
            while goes_on {
                thread::park_timeout(PERIOD);
                COLLECTING.fetch_add(1, Ordering::SeqCst);
                goes_on =
                    !IS_EXITING.load(Ordering::SeqCst) && lock(&shared).as_ref().and_then(while_recording).is_some();
                COLLECTING.fetch_sub(1, Ordering::SeqCst);
            }
        };
        PROCESS.store(std::process::id(), Ordering::SeqCst);
        // Handlers run newest first, and this is newer than the driver's.
        frametrace::gpu::at_exit(leave_the_driver);
        let handle = frametrace::gpu::spawn_in_background("frametrace-gpu", run)
            .inspect_err(|_| frametrace::note("No thread could be started to collect GPU timestamps."))
            .ok()?;
        Some(Self { thread: handle.thread().clone(), job })
    }

    pub fn hurry(&self) {
        self.thread.unpark();
    }

    /// Waits for a collection under way, but not for the thread. On Windows that needs the loader's lock to end, which
    /// a DLL holds that destroys its device as it is unloaded.
    pub fn stop(&self) {
        lock(&self.job).take();
        self.hurry();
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
