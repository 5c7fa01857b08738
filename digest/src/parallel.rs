//! Does one job for each of some items, on a few threads.

use std::panic::resume_unwind;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// Each may hold a whole capture, and takes a second core to inflate it.
const MOST_WORKERS: usize = 4;

/// The results are in the items' order. `job` also gets an item's index.
pub(crate) fn map<T: Sync, R: Send>(items: &[T], job: impl Fn(usize, &T) -> R + Sync) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let work = || {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        Vec::from_iter(indices.map_while(|index| Some((index, job(index, items.get(index)?)))))
    };
    let workers = thread::available_parallelism().map_or(1, usize::from).min(MOST_WORKERS).min(items.len());
    let mut results = thread::scope(|scope| {
        let others = Vec::from_iter((1..workers).filter_map(|_| thread::Builder::new().spawn_scoped(scope, work).ok()));
        let mut results = work();
        results.extend(others.into_iter().flat_map(|other| other.join().unwrap_or_else(|panic| resume_unwind(panic))));
        results
    });
    results.sort_by_cached_key(|&(index, _)| index);
    results.into_iter().map(|(_, result)| result).collect()
}
