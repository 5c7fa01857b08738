//! Shows on a terminal how far a long read has come.

use std::io::{self, IsTerminal as _, Write as _};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use trace_digest::Progress;

/// A shorter read needs no company.
const DELAY: Duration = Duration::from_millis(500);
const NOT_SHOWN: u64 = u64::MAX;

pub fn with_progress<T>(read: impl FnOnce(Option<Progress<'_>>) -> T) -> T {
    let (start, shown_pct) = (Instant::now(), AtomicU64::new(NOT_SHOWN));
    let show = |done: u64, size: u64| {
        if let Some(pct) = done.saturating_mul(100).checked_div(size)
            && start.elapsed() > DELAY
            && shown_pct.swap(pct, Relaxed) != pct
        {
            write!(io::stderr(), "\rReading {pct:3}%").ok();
        }
    };
    let result = read(io::stderr().is_terminal().then_some(&show));
    if shown_pct.into_inner() != NOT_SHOWN {
        write!(io::stderr(), "\r{:12}\r", "").ok();
    }
    result
}
