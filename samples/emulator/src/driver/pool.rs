//! The threads that recompile shaders and create pipelines.

use anyhow::{Context as _, Result};
use frametrace::wait;

use super::link::{self, Receiver, Sender};

type Job<'a> = Box<dyn FnOnce() + Send + 'a>;

#[derive(Clone)]
pub struct Pool<'a>(Sender<Job<'a>>);

/// The result of a job that has been handed to the pool.
pub struct Pending<T>(Receiver<Result<T>>);

impl<'a> Pool<'a> {
    /// The pool, and the jobs that its threads are to [`serve`].
    pub fn new() -> (Self, Receiver<Job<'a>>) {
        let (sender, jobs) = link::channel();
        (Self(sender), jobs)
    }

    pub fn start<T: Send + 'a>(&self, job: impl FnOnce() -> Result<T> + Send + 'a) -> Pending<T> {
        let (sender, result) = link::channel();
        self.0.send(Box::new(move || sender.send(job())));
        Pending(result)
    }
}

impl<T> Pending<T> {
    pub fn wait(self) -> Result<T> {
        self.0.receive(|| wait!("Shader.PrepareWait")).context("a shader prepare thread has died")?
    }
}

pub fn serve(jobs: &Receiver<Job<'_>>) {
    while let Some(job) = jobs.receive(|| wait!("Shader.PoolWait")) {
        job();
    }
}
