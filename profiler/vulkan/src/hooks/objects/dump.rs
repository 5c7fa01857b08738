//! Hands pipelines to a thread that saves them, so that the program does not wait for the disk.

use std::io::Write as _;
use std::path::Path;
use std::sync::mpsc::{self, SyncSender};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use frametrace_pipelines::{DeviceSetup, DumpWriter, Entry};

use crate::guard::{contained, has_lost_threads_of, lock};

/// Entries keep their SPIR-V alive. Past this many the program waits, as it has asked for every pipeline.
const BACKLOG: usize = 1024;
/// How long a program's end may be held up.
const PATIENCE: Duration = Duration::from_secs(10);

type Job = Box<dyn FnOnce() + Send>;

struct Thread {
    jobs: SyncSender<Job>,
    process: u32,
}

static THREAD: OnceLock<Option<Thread>> = OnceLock::new();

fn start() -> Option<Thread> {
    let (jobs, queue) = mpsc::sync_channel::<Job>(BACKLOG);
    let work = move || queue.into_iter().for_each(|job| contained(job).unwrap_or_default());
    frametrace::gpu::spawn_in_background("frametrace dump", work).inspect_err(give_up).ok()?;
    frametrace::gpu::at_exit(flush);
    Some(Thread { jobs, process: std::process::id() })
}

/// Waits until all that was sent has been written.
pub extern "C" fn flush() {
    let Some(thread) = THREAD.get().and_then(Option::as_ref).filter(|it| !has_lost_threads_of(it.process)) else {
        return;
    };
    // A channel's waits need thread-local storage, which may be gone at exit.
    let (start, pending) = (Instant::now(), Arc::new(()));
    let held = pending.clone();
    let mut job: Option<Job> = Some(Box::new(move || drop(held)));
    while Arc::strong_count(&pending) > 1 && start.elapsed() < PATIENCE {
        if let Some(Err(mpsc::TrySendError::Full(unsent))) = job.take().map(|job| thread.jobs.try_send(job)) {
            job = Some(unsent);
        }
        std::thread::sleep(Duration::from_micros(200));
    }
}

fn give_up(error: &std::io::Error) {
    frametrace::note("Pipelines could not all be saved.");
    let _ = writeln!(std::io::stderr(), "frametrace: cannot save pipelines in FRAMETRACE_PIPELINES_DIR: {error}");
}

enum File {
    /// Programs create devices just to probe them.
    NotYet(&'static Path, DeviceSetup),
    Open(DumpWriter),
    Failed,
}

impl File {
    fn write(&mut self, entry: Entry) -> std::io::Result<()> {
        if let Self::NotYet(folder, device) = self {
            *self = Self::Open(DumpWriter::create(folder, device)?);
        }
        if let Self::Open(writer) = self { writer.write(entry) } else { Ok(()) }
    }
}

/// One device's run file.
#[derive(Clone)]
pub struct Dump(Arc<Mutex<File>>);

impl Dump {
    pub fn new(folder: &'static Path, device: DeviceSetup) -> Self {
        Self(Arc::new(Mutex::new(File::NotYet(folder, device))))
    }

    pub fn send(&self, entry: Entry) {
        let file = self.0.clone();
        let write = move || {
            let mut file = lock(&file);
            if let Err(error) = file.write(entry) {
                *file = File::Failed;
                give_up(&error);
            }
        };
        if let Some(thread) = THREAD.get_or_init(start) {
            let _ = thread.jobs.send(Box::new(write));
        }
    }
}
