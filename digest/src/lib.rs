//! Reads performance traces and reports on them. Data moves one way: a file becomes a [`Capture`], a capture a
//! [`Digest`], two captures a [`Comparison`], and [`report`] draws either. `docs/digest.md` describes the figures.
//!
//! ```
//! use trace_digest::{Capture, Digest};
//!
//! let trace = br#"[
//!     {"ph":"i","name":"present","ts":0},
//!     {"ph":"X","name":"draw","ts":1000,"dur":5000},
//!     {"ph":"X","name":"upload","ts":2000,"dur":1000},
//!     {"ph":"i","name":"present","ts":16000}
//! ]"#;
//! let capture = Capture::from_reader(&trace[..])?; // or Capture::read("trace.json.gz")
//! assert_eq!(capture.totals_by_name()["draw"].self_ns, 4_000_000);
//! assert_eq!(capture.totals_by_frame()[0].frame, Some(0));
//! assert_eq!(Digest::of(&capture).mean_frame_ms, Some(16.0));
//! # Ok::<(), trace_digest::Problem>(())
//! ```

mod analyze;
mod capture;
mod compare;
mod read;
pub mod report;
mod warning;

pub use analyze::{Digest, FrameTotals, Phase};
pub use capture::{Capture, Counter, Folded, Frames, GpuSettled, NameId, Names, Slice, Slices, SummaryLine, Track};
pub use compare::{Cause, Comparison, Counts, Metric, Verdict};
pub use frametrace_format::Totals;
pub use read::{Problem, ReadError};
pub use warning::Warning;
