//! Which batch signals which fence or timeline value, so that a wait can name the batch that ended it.

use std::collections::VecDeque;

use ash::vk;

/// Something that the host can wait for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    Fence(vk::Fence),
    Timeline(vk::Semaphore, u64),
}

/// A timed batch.
#[derive(Clone, Copy, Debug)]
pub struct Source {
    pub queue: vk::Queue,
    pub batch: u64,
}

/// A device's most recent signals.
#[derive(Default)]
pub struct Signals(VecDeque<(Signal, Source)>);

impl Signals {
    /// A wait for anything older is left without a batch. It will seldom have blocked.
    const REMEMBERED: usize = 256;

    pub fn expect(&mut self, signal: Signal, source: Source) {
        if self.0.len() == Self::REMEMBERED {
            self.0.pop_front();
        }
        self.0.push_back((signal, source));
    }

    pub fn forget(&mut self, is_stale: impl Fn(Signal) -> bool) {
        self.0.retain(|&(signal, _)| !is_stale(signal));
    }

    /// The batch that ends a wait for all, or for any, of `signals`.
    pub fn ending(&self, signals: impl Iterator<Item = Signal>, waits_for_all: bool) -> Option<u64> {
        let source = |wanted| self.0.iter().rfind(|(signal, _)| *signal == wanted).map(|&(_, source)| source);
        deciding_batch(signals.map(source), waits_for_all)
    }
}

/// The last, or the first, of some batches to end. That is known only if all are known and share a queue.
pub fn deciding_batch(mut sources: impl Iterator<Item = Option<Source>>, is_last: bool) -> Option<u64> {
    let first = sources.next()??;
    sources.try_fold(first.batch, |batch, source| {
        let other = source.filter(|source| source.queue == first.queue)?.batch;
        Some(if is_last { batch.max(other) } else { batch.min(other) })
    })
}

#[cfg(test)]
mod tests {
    use ash::vk::Handle as _;

    use super::*;

    #[test]
    fn a_wait_names_a_batch_only_when_the_order_is_known() {
        let fence = |raw| Signal::Fence(vk::Fence::from_raw(raw));
        let mut signals = Signals::default();
        for (queue, batch) in [(1, 1), (1, 2), (2, 3)] {
            signals.expect(fence(batch), Source { queue: vk::Queue::from_raw(queue), batch });
        }
        assert_eq!(signals.ending([1, 2].map(fence).into_iter(), true), Some(2));
        assert_eq!(signals.ending([1, 2].map(fence).into_iter(), false), Some(1));
        assert_eq!(signals.ending([2, 3].map(fence).into_iter(), true), None);
        signals.forget(|signal| signal == fence(1));
        assert_eq!(signals.ending([1, 2].map(fence).into_iter(), true), None);
    }
}
