//! Counts frames and decides, without a lock, which of them are in the window.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use std::sync::mpsc::Sender;

use super::{Message, clock};
use crate::settings::Window;
use crate::table::{FrameSource, WindowDistance};

/// A window is near within this many frames, or this long. Programs prepare their frames a few ahead at most.
const NEAR_FRAMES: u64 = 256;
const NEAR_NS: u64 = 2_000_000_000;

/// Tells the writer which frame a span ended in. The high bits count the frame messages sent, and wrap. The low two
/// hold the frame's source while the window is open, else zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Epoch(pub u32);

impl Epoch {
    #[inline(always)]
    pub fn window(self) -> u32 {
        self.0 & 3
    }

    /// How many frames ago this was, once `frames` messages have arrived.
    pub fn age(self, frames: u64) -> usize {
        (((frames as u32) << 2).wrapping_sub(self.0 & !3) >> 2) as usize
    }
}

/// The start of a frame.
#[derive(Clone, Copy, Debug)]
pub struct Frame {
    pub source: FrameSource,
    pub number: u64,
    pub at_ns: u64,
    pub track: u32,
    pub is_in_window: bool,
}

/// Aligned so that every thread's reads of the epoch share a cache line with nothing that changes more often.
#[repr(align(64))]
pub struct Frames {
    epoch: AtomicU32,
    best_source: AtomicU32,
    pub awaits_trigger: AtomicBool,
    /// How many frame messages the writer had taken at the end of its last round.
    pub taken_by_writer: AtomicU64,
    /// One for each source, so that the count starts again when a better source turns up.
    counts: [Count; 3],
}

struct Count {
    frames: AtomicU64,
    first_ns: AtomicU64,
    opening_frame: AtomicU64,
    opening_ns: AtomicU64,
}

impl Frames {
    pub const fn new() -> Self {
        const fn count() -> Count {
            Count {
                frames: AtomicU64::new(0),
                first_ns: AtomicU64::new(u64::MAX),
                opening_frame: AtomicU64::new(u64::MAX),
                opening_ns: AtomicU64::new(u64::MAX),
            }
        }
        Self {
            epoch: AtomicU32::new(0),
            best_source: AtomicU32::new(0),
            awaits_trigger: AtomicBool::new(false),
            taken_by_writer: AtomicU64::new(0),
            counts: [count(), count(), count()],
        }
    }

    #[inline(always)]
    pub fn epoch(&self) -> Epoch {
        Epoch(self.epoch.load(Acquire))
    }

    /// How many frames wait for the writer.
    pub fn untaken(&self) -> u64 {
        self.sent().saturating_sub(self.taken_by_writer.load(Relaxed))
    }

    /// How many frames all sources have begun.
    pub fn sent(&self) -> u64 {
        self.counts.iter().map(|count| count.frames.load(Relaxed)).sum()
    }

    /// A better source of frames would only put the window off.
    pub fn distance_to(&self, window: Window) -> WindowDistance {
        let count = &self.counts[(self.best_source.load(Relaxed) as usize).saturating_sub(1)];
        let run_ns = || clock::now_ns().saturating_sub(count.first_ns.load(Relaxed));
        match window {
            _ if self.epoch().window() != 0 => WindowDistance::Reached,
            Window::Frames { start, .. } if count.frames.load(Relaxed) + NEAR_FRAMES < start => WindowDistance::Far,
            Window::Seconds { start_ns, .. } if run_ns() + NEAR_NS < start_ns => WindowDistance::Far,
            _ => WindowDistance::Near,
        }
    }

    /// Whether `source` is the best so far, and so ends frames.
    pub fn elect(&self, source: FrameSource) -> bool {
        self.best_source.fetch_max(source as u32, Relaxed) <= source as u32
    }

    /// Begins a frame, and says whether it is in the window.
    pub fn advance(
        &self,
        window: Option<Window>,
        (source, track, at_ns): (FrameSource, u32, u64),
        writer: &Sender<Message>,
    ) -> bool {
        let count = &self.counts[source as usize - 1];
        let number = count.frames.fetch_add(1, AcqRel);
        let run_ns = since_least(&count.first_ns, at_ns);
        let is_in_window = !self.awaits_trigger.load(Relaxed)
            && match window {
                None => false,
                Some(Window::UntilExit) => true,
                Some(Window::Frames { start, count: length }) => {
                    number >= start && since_least(&count.opening_frame, number) < length
                }
                Some(Window::Seconds { start_ns, length_ns }) => {
                    run_ns >= start_ns && since_least(&count.opening_ns, at_ns) < length_ns
                }
            };
        // The message goes first, so that the writer knows of every frame that a span can name.
        let _ = writer.send(Message::Frame(Frame { source, number, at_ns, track, is_in_window }));
        let window_bits = if is_in_window { source as u32 } else { 0 };
        self.epoch.update(Release, Relaxed, |epoch| (epoch & !3).wrapping_add(4) | window_bits);
        is_in_window
    }
}

/// How far `value` is past the least value given so far.
fn since_least(least: &AtomicU64, value: u64) -> u64 {
    value.saturating_sub(least.fetch_min(value, Relaxed))
}
