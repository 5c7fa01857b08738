//! The driver's threads, and how work passes between them.
//!
//! ```text
//! guest ──submissions──▶ queue workers ──commands──▶ committer ──flips──▶ presenter
//!   ▲                        ▲  │                                             │
//!   │                     shader prepare                                      │
//!   └─────────────────────────── a frame's memory is free again ──────────────┘
//! ```
//!
//! Each phase is a span, and each place where a thread blocks is a declared wait with a link to what ended it. From
//! those the digest can follow a slow frame from the presenter back to the work that held it up.

mod committer;
mod guest;
mod link;
mod pool;
mod presenter;
mod shaders;
mod worker;

use std::panic::resume_unwind;
use std::sync::Arc;
use std::thread::{self, Scope, ScopedJoinHandle};

use anyhow::Result;
use sample_guest::{Game, Memory, Scene};

use self::committer::Committer;
use self::pool::Pool;
use self::presenter::Presenter;
use self::shaders::Shaders;
use self::worker::Worker;
use crate::switches::Switches;
use crate::vulkan::{self, HostBuffer};
use crate::window::Window;

/// One for each stage of a draw.
const PREPARE_THREADS: usize = 2;

pub struct Settings {
    pub scene: Scene,
    pub size: [u32; 2],
    pub frames: u64,
    pub headless: bool,
    pub switches: Switches,
}

/// Runs the game, and returns its last frame as RGBA, unless the window was closed before the first.
pub fn run(settings: &Settings) -> Result<Option<Vec<u8>>> {
    let window = (!settings.headless).then(|| Window::open(settings.scene.name(), settings.size)).transpose()?;
    let device = vulkan::open(window.as_ref())?;
    let guest_buffer = HostBuffer::new(&device, Memory::BYTES)?;
    let memory = Memory::new(guest_buffer.words());
    let game = Game::new(settings.scene, settings.size, memory);
    let shaders = Shaders::new(Arc::clone(&device), &settings.switches);
    let mut committer = Committer::new(&device, guest_buffer.raw(), settings.size)?;
    let mut presenter = Presenter::new(&device, window)?;

    let outcome = thread::scope(|scope| {
        let (pool, jobs) = Pool::new();
        let mut threads = Vec::new();
        for index in 0..PREPARE_THREADS {
            let jobs = jobs.clone();
            threads.push(spawn(scope, format!("shader prepare {index}"), move || {
                pool::serve(&jobs);
                Ok(())
            }));
        }
        let queues = ["graphics", "compute"].map(|name| {
            let (sender, submissions) = link::channel();
            let worker = Worker::new(memory, &shaders, pool.clone());
            threads.push(spawn(scope, format!("{name} queue worker"), move || worker.run(&submissions)));
            sender
        });
        drop(pool);
        let (in_order, streams) = link::channel();
        let (flip_sender, flips) = link::channel();
        let (flipped_sender, flipped) = link::channel();
        let committer = &mut committer;
        threads.push(spawn(scope, "committer".into(), move || committer.run(&streams, &flip_sender)));
        let ports = guest::Ports { queues, in_order, flipped };
        threads.push(spawn(scope, "guest".into(), move || {
            guest::run(game, settings.frames, &ports);
            Ok(())
        }));

        // Window systems want their events handled on the main thread. A thread ends when its neighbour does.
        frametrace::name_thread("presenter");
        let presented = presenter.run(flips, flipped_sender);
        let outcomes = threads.into_iter().map(|thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic)));
        outcomes.fold(presented, Result::and)
    });
    // SAFETY: no other thread is left to use the queue.
    let idle = unsafe { device.raw.device_wait_idle() };
    outcome?;
    idle?;
    presenter.last_picture()
}

fn spawn<'scope>(
    scope: &'scope Scope<'scope, '_>,
    name: String,
    body: impl FnOnce() -> Result<()> + Send + 'scope,
) -> ScopedJoinHandle<'scope, Result<()>> {
    let thread = thread::Builder::new().name(name.clone()).spawn_scoped(scope, move || {
        // The system's name for it would do, but Linux cuts that at 15 bytes.
        frametrace::name_thread(&name);
        body()
    });
    thread.expect("the system has room for a thread")
}
