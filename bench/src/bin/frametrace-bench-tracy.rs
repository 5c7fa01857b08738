//! Tracy as a contender. It starts threads in whatever program links it, so it has one to itself.

use frametrace_bench::{BRIEF, BURSTS, time};

fn main() -> anyhow::Result<()> {
    let pace = if std::env::args().any(|argument| argument == "tracy_burst") { BURSTS } else { BRIEF };
    let client = tracy_client::Client::start();
    time(pace, || client.frame_mark(), || drop(tracy_client::span!("span")))
}
