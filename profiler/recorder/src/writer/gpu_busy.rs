//! GPU busy over the frames of one section whose batches are all known.

use std::collections::BTreeMap;
use std::rc::Rc;

use frametrace_format::Union;

pub struct GpuBusy {
    /// The batches that end after `counted_ns`.
    uncounted: Union,
    /// The end of the last counted frame.
    counted_ns: u64,
    frames: usize,
    busy_ns: u64,
    has_batch: bool,
    pub untimed: BTreeMap<Rc<str>, u64>,
}

impl GpuBusy {
    pub fn new(start_ns: u64) -> Self {
        Self {
            uncounted: Union::default(),
            counted_ns: start_ns,
            frames: 0,
            busy_ns: 0,
            has_batch: false,
            untimed: BTreeMap::new(),
        }
    }

    pub fn add_batch(&mut self, start_ns: u64, end_ns: u64) {
        self.has_batch = true;
        self.uncounted.insert(start_ns.cast_signed()..end_ns.cast_signed());
    }

    /// Counts the frames, given by their lengths, that end by `settled_ns`.
    pub fn settle(&mut self, settled_ns: u64, frames_ns: &[u64]) {
        let from_ns = self.counted_ns;
        while let Some(end_ns) = frames_ns.get(self.frames).map(|frame_ns| self.counted_ns + frame_ns)
            && end_ns <= settled_ns
        {
            (self.frames, self.counted_ns) = (self.frames + 1, end_ns);
        }
        self.busy_ns += self.uncounted.covered_ns(from_ns.cast_signed()..self.counted_ns.cast_signed());
        self.uncounted.forget_before(self.counted_ns.cast_signed());
    }

    /// The counted frames and their busy time. An idle GPU counts as measured only if timing is known to work.
    pub fn measured(&self, timing_works: bool) -> Option<(u64, u64)> {
        let is_measured = self.frames > 0 && (self.has_batch || (timing_works && self.untimed.is_empty()));
        is_measured.then_some((self.frames as u64, self.busy_ns))
    }
}
