//! Makes a trace fit a size by folding its shortest spans. Frame times, GPU busy and every total stay as they were.

mod copy;
mod plan;

use std::io;

use self::plan::{Importance, Plan};
use crate::Capture;

/// A file this near to the limit is full enough.
const FULL_ENOUGH: f64 = 0.93;
/// Each try compresses the whole output again. Two or three are usual.
const MAX_TRIES: usize = 8;
/// Each step of coarsening adds up this many times more frames.
const COARSENING: usize = 4;

/// Why a trace could not be shrunk.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the texts are the documentation")]
pub enum ShrinkError {
    #[error("only a trace can be shrunk, and not a summary, a bench file or a frame log")]
    NotATrace,
    #[error("its frames and totals alone take {:.3} MB, which is more than the limit", (*.0 as f64 / 1e3).ceil() / 1e3)]
    TooSmall(u64),
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// A whole gzip trace in Frametrace's format.
#[derive(Debug)]
pub struct Shrunk {
    /// The file.
    pub bytes: Vec<u8>,
    /// The slices that it holds one by one.
    pub slices_kept: usize,
    /// Those that are in its totals only.
    pub slices_folded: usize,
}

/// Writes a trace again in at most `max_bytes`. Read it with [`crate::ReadOptions::keeps_details`] for the slices that
/// stay to keep their arguments.
pub fn shrink(capture: &Capture, max_bytes: u64) -> Result<Shrunk, ShrinkError> {
    if capture.log.is_some() || capture.is_summary_only() {
        return Err(ShrinkError::NotATrace);
    }
    let importance = Importance::of(capture);
    let all = importance.slices();
    let write = |kept: usize, coarseness: usize, limit: u64| {
        copy::write(capture, &Plan::new(capture, &importance, kept, coarseness), max_bytes, limit)
    };
    let shrunk = |bytes, kept| Shrunk { bytes, slices_kept: kept, slices_folded: all - kept };
    let over = match write(all, 0, max_bytes)? {
        Ok(bytes) => return Ok(shrunk(bytes, all)),
        Err(overflow) => overflow,
    };

    // Totals may take half the room that the frames leave. They get coarser until they do.
    let coarsest = capture.frames.count().max(1);
    let least = write(0, coarsest, u64::MAX)?.unwrap_or_default();
    if least.len() as u64 > max_bytes {
        return Err(ShrinkError::TooSmall(least.len() as u64));
    }
    let room_for_totals = (least.len() as u64).midpoint(max_bytes);
    let (mut coarseness, mut best) = (0, least);
    while coarseness < coarsest {
        if let Ok(bytes) = write(0, coarseness, room_for_totals)? {
            best = bytes;
            break;
        }
        coarseness = (coarseness * COARSENING).clamp(1, coarsest);
    }

    // Size grows about evenly with the slices kept, so interpolate between what fitted and what did not.
    let (mut fitting, mut too_many) = (0, (all, over.estimated_bytes(all)));
    for _ in 0..MAX_TRIES {
        let (size, aim) = (best.len() as f64, max_bytes as f64 * FULL_ENOUGH.midpoint(1.0));
        if size >= FULL_ENOUGH * max_bytes as f64 || fitting == all {
            break;
        }
        let share = ((aim - size) / (too_many.1 - size)).clamp(0.0, 1.0);
        let kept = fitting + (((too_many.0 - fitting) as f64 * share).ceil() as usize).max(1);
        match write(kept, coarseness, max_bytes)? {
            Ok(bytes) => (fitting, best) = (kept, bytes),
            Err(_) if kept == fitting + 1 => break,
            Err(overflow) => too_many = (kept, overflow.estimated_bytes(kept)),
        }
    }
    Ok(shrunk(best, fitting))
}
