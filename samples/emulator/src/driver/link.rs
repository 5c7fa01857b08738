//! Channels whose waits say who ended them.

use crossbeam_channel::TryRecvError;
use frametrace::{Signal, Span};

pub fn channel<T>() -> (Sender<T>, Receiver<T>) {
    let (sender, receiver) = crossbeam_channel::unbounded();
    (Sender(sender), Receiver(receiver))
}

pub struct Sender<T>(crossbeam_channel::Sender<(T, Signal)>);
pub struct Receiver<T>(crossbeam_channel::Receiver<(T, Signal)>);

impl<T> Sender<T> {
    /// A message that nobody is left to receive is dropped: the run is ending.
    pub fn send(&self, message: T) {
        // A signal travels with each message, so that a later one cannot be taken for the one that ended a wait.
        let sent = Signal::new();
        sent.raise();
        _ = self.0.send((message, sent));
    }
}

impl<T> Receiver<T> {
    /// The next message, or `None` once all senders are gone. If it has to block, it does so inside `wait()`.
    pub fn receive(&self, wait: impl FnOnce() -> Span) -> Option<T> {
        match self.0.try_recv() {
            Ok((message, _)) => Some(message),
            Err(TryRecvError::Disconnected) => None,
            Err(TryRecvError::Empty) => {
                let mut wait = wait();
                let (message, sent) = self.0.recv().ok()?;
                wait.ended_by(&sent);
                Some(message)
            }
        }
    }
}

impl<T> Clone for Sender<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Clone for Receiver<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}
