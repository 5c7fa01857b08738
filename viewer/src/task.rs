//! Work that is done off the window's thread.

use std::panic::resume_unwind;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::thread::{self, JoinHandle};

/// A result that is on its way. Dropping it leaves the work to finish unseen.
pub struct Task<T> {
    thread: Option<JoinHandle<()>>,
    receiver: Receiver<T>,
    result: Option<T>,
}

impl<T: Send + 'static> Task<T> {
    /// Starts the work, and asks for one repaint when it is done.
    pub fn spawn(ctx: &egui::Context, work: impl FnOnce() -> T + Send + 'static) -> Self {
        let (sender, receiver) = mpsc::channel();
        let pending = Pending::begin(ctx);
        let thread = thread::spawn(move || {
            let (_pending, sender) = (pending, sender);
            sender.send(work()).ok();
        });
        Self { thread: Some(thread), receiver, result: None }
    }

    /// The result, once there is one.
    ///
    /// # Panics
    /// If the work did.
    pub fn get(&mut self) -> Option<&T> {
        match self.receiver.try_recv() {
            Ok(result) => (self.result, self.thread) = (Some(result), None),
            Err(TryRecvError::Empty) => {}
            Err(TryRecvError::Disconnected) => {
                if let Some(Err(panic)) = self.thread.take().map(JoinHandle::join) {
                    resume_unwind(panic);
                }
            }
        }
        self.result.as_ref()
    }

    /// Hands the result over, once there is one.
    pub fn take(&mut self) -> Option<T> {
        self.get();
        self.result.take()
    }
}

/// How many tasks of this window are still at work.
pub fn pending_tasks(ctx: &egui::Context) -> usize {
    counts(ctx).pending.load(SeqCst)
}

/// How many tasks this window has ever started.
pub(crate) fn started_tasks(ctx: &egui::Context) -> usize {
    counts(ctx).started.load(SeqCst)
}

#[derive(Default)]
struct Counts {
    pending: AtomicUsize,
    started: AtomicUsize,
}

fn counts(ctx: &egui::Context) -> Arc<Counts> {
    ctx.data_mut(|data| data.get_temp_mut_or_default::<Arc<Counts>>(egui::Id::unique("tasks")).clone())
}

/// Counts a task for as long as it lives, however it ends.
struct Pending(egui::Context);

impl Pending {
    fn begin(ctx: &egui::Context) -> Self {
        let counts = counts(ctx);
        counts.pending.fetch_add(1, SeqCst);
        counts.started.fetch_add(1, SeqCst);
        Self(ctx.clone())
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        counts(&self.0).pending.fetch_sub(1, SeqCst);
        self.0.request_repaint();
    }
}
