//! What a view asks of the app.

use std::ops::Range;

/// Is carried out after the view has been drawn.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "a side indexes the document's sides, and a run the side's runs")]
pub enum Action {
    /// Shows a frame in the timeline, by its index in the capture's frames.
    GoToFrame { side: usize, run: usize, frame: usize },
    /// Shows the timeline at the frame that tells most about this name.
    GoToSpan { name: String },
    /// Computes the figures of these frames of each run, or of all.
    SelectFrames(Option<Range<usize>>),
    /// Makes a run the one that its side shows.
    ShowRun { side: usize, run: usize },
}
