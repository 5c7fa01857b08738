//! Alternates the switch under test between its arms, in pairs of blocks. `docs/in-run-ab.md` gives the method.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use frametrace_format::PAIRS_PER_GROUP;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::settings::{BlockLength, Settings, Window};
use crate::table::{ARM_IS_CHANGE, ARM_WAS_ASKED, FrameSource};

/// Settling covers three frames in flight.
const SHORTEST_BLOCK: BlockLength = BlockLength { settling: 3, measured: 2 };
/// Short blocks see less of a scene's drift, and long ones lose less to settling.
const USUAL_MEASURED_NS: u64 = 250_000_000;
const USUAL_LEAST_MEASURED_FRAMES: u64 = 12;
/// A short window gets shorter blocks, so as to hold two groups.
const BLOCKS_PER_WINDOW: u64 = 4 * PAIRS_PER_GROUP as u64;
/// A window of fewer frames has none to spare for warming up.
const FRAMES_FOR_WARM_UP: u64 = 90;

/// Two neighbouring blocks that have ended.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pair {
    /// The times of the measured frames, the base's first.
    pub measured_ns: [Range<u64>; 2],
    /// Whether the program asked for the arm in both.
    pub was_asked: bool,
}

/// Aligned so that every thread's reads share a cache line with nothing that changes more often.
#[repr(align(64))]
pub struct Arm(pub AtomicU32);

pub struct Arms {
    pub arm: Arm,
    stage: Mutex<Stage>,
}

enum Stage {
    Waiting,
    Running(Experiment),
    Over,
}

struct Experiment {
    source: FrameSource,
    order: Order,
    /// The first pair only runs both arms once, and shows the pace of frames.
    is_warming_up: bool,
    length: BlockLength,
    pair: Pair,
    pair_start_ns: u64,
    /// Those of this pair that have ended.
    frames: u64,
    is_change: bool,
}

impl Arms {
    pub const fn new() -> Self {
        Self { arm: Arm(AtomicU32::new(0)), stage: Mutex::new(Stage::Waiting) }
    }

    /// Begins a frame, and gives the pair that ended with the one before.
    pub fn advance(&self, settings: &Settings, source: FrameSource, at_ns: u64, is_in_window: bool) -> Option<Pair> {
        // No thread waits here. When two end a frame at once, a block gets one frame longer.
        let mut stage = self.stage.try_lock().ok()?;
        let pair = match &mut *stage {
            Stage::Over => return None,
            Stage::Running(experiment) if experiment.source == source => {
                experiment.advance(settings, at_ns, is_in_window, &self.arm)
            }
            // The window starts again with a better source of frames, and so does this.
            _ => {
                *stage = match is_in_window {
                    true => Stage::Running(Experiment::start(settings, source, at_ns, &self.arm)),
                    false => Stage::Waiting,
                };
                None
            }
        };
        if !is_in_window {
            self.return_to_base();
            if matches!(*stage, Stage::Running(_)) {
                *stage = Stage::Over;
            }
        }
        pair
    }

    #[inline]
    pub fn return_to_base(&self) {
        if self.arm.0.load(Relaxed) & ARM_IS_CHANGE != 0 {
            self.arm.0.store(0, Relaxed);
        }
    }
}

impl Experiment {
    fn start(settings: &Settings, source: FrameSource, at_ns: u64, arm: &Arm) -> Self {
        let is_warming_up = !matches!(settings.window, Some(Window::Frames { count: ..FRAMES_FOR_WARM_UP, .. }));
        // Seeding by the clock keeps repeated runs of one scene from sharing an order, and its luck.
        let mut order = Order { seed: at_ns, pairs: 0, changes_first: 0 };
        let is_change = !is_warming_up && order.is_change_first();
        arm.0.store(u32::from(is_change) * ARM_IS_CHANGE, Relaxed);
        let length = settings.ab_block.filter(|_| !is_warming_up).unwrap_or(SHORTEST_BLOCK);
        let pair = Pair { measured_ns: [at_ns..at_ns, at_ns..at_ns], was_asked: true };
        Self { source, order, is_warming_up, length, pair, pair_start_ns: at_ns, frames: 0, is_change }
    }

    fn advance(&mut self, settings: &Settings, at_ns: u64, goes_on: bool, arm: &Arm) -> Option<Pair> {
        let block_frames = self.length.settling + self.length.measured;
        self.frames += 1;
        let mut ended = None;
        if self.frames.is_multiple_of(block_frames) {
            let ends_pair = self.frames > block_frames;
            self.pair.measured_ns[usize::from(self.is_change)].end = at_ns;
            self.is_change = if ends_pair { self.order.is_change_first() } else { !self.is_change };
            let previous = arm.0.swap(u32::from(self.is_change && goes_on) * ARM_IS_CHANGE, Relaxed);
            self.pair.was_asked &= previous & ARM_WAS_ASKED != 0;
            if ends_pair {
                let frame_ns = at_ns.saturating_sub(self.pair_start_ns) / self.frames;
                self.length = settings.ab_block.unwrap_or_else(|| usual_length(settings.window, frame_ns.max(1)));
                let pair = std::mem::replace(&mut self.pair, Pair { was_asked: true, ..Pair::default() });
                ended = (!self.is_warming_up).then_some(pair);
                (self.is_warming_up, self.pair_start_ns, self.frames) = (false, at_ns, 0);
            }
        }
        if self.frames % block_frames == self.length.settling {
            self.pair.measured_ns[usize::from(self.is_change)].start = at_ns;
        }
        ended
    }
}

fn usual_length(window: Option<Window>, frame_ns: u64) -> BlockLength {
    let window_frames = match window {
        Some(Window::Frames { count, .. }) => count,
        Some(Window::Seconds { length_ns, .. }) => length_ns / frame_ns,
        Some(Window::UntilExit) | None => u64::MAX,
    };
    let settling = |measured: u64| (measured / 4).max(SHORTEST_BLOCK.settling);
    let room = window_frames / BLOCKS_PER_WINDOW;
    let fitting = room.saturating_sub(settling(room)).max(SHORTEST_BLOCK.measured);
    let measured = (USUAL_MEASURED_NS / frame_ns).max(USUAL_LEAST_MEASURED_FRAMES).min(fitting);
    BlockLength { settling: settling(measured), measured }
}

/// Which arm each pair begins with: in each group, half begin with the change, and every such order is as likely.
/// Smaller groups would let a periodic scene move the mean by more than the pairs' spread shows.
struct Order {
    seed: u64,
    pairs: u64,
    /// In this group so far.
    changes_first: u64,
}

impl Order {
    fn is_change_first(&mut self) -> bool {
        let group = PAIRS_PER_GROUP as u64;
        let place = self.pairs % group;
        if place == 0 {
            self.changes_first = 0;
        }
        let draw = xxh3_64_with_seed(&self.pairs.to_le_bytes(), self.seed) % (group - place);
        let is_change_first = draw < group / 2 - self.changes_first;
        self.pairs += 1;
        self.changes_first += u64::from(is_change_first);
        is_change_first
    }
}

#[cfg(test)]
mod tests;
