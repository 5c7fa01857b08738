//! The guest's thread: it runs the game, and submits what the game wrote.

use frametrace::{scope, wait};
use sample_guest::{FRAMES_IN_FLIGHT, Game, Queue};

use super::committer::Command;
use super::link::{self, Receiver, Sender};
use super::worker::Job;

pub struct Ports {
    /// To the graphics and the compute worker.
    pub queues: [Sender<Job>; 2],
    /// To the committer, which takes the workers' commands in the order of submission.
    pub in_order: Sender<Receiver<Command>>,
    pub flipped: Receiver<()>,
}

pub fn run(mut game: Game<'_>, frames: u64, ports: &Ports) {
    let [graphics, compute] = &ports.queues;
    for frame in 0..frames {
        if frame >= FRAMES_IN_FLIGHT && ports.flipped.receive(|| wait!("Guest.FlipWait")).is_none() {
            return;
        }
        let submissions = {
            let _span = scope!("Guest.Frame");
            game.frame()
        };
        let _span = scope!("Driver.Submit");
        for submission in submissions {
            let (commands, stream) = link::channel();
            let worker = match submission.queue {
                Queue::Graphics => graphics,
                Queue::Compute => compute,
            };
            worker.send(Job { submission, commands });
            ports.in_order.send(stream);
        }
    }
}
