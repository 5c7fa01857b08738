//! Frames, and what the program says about itself.

use crate::gpu::FrameSource;
use crate::owner::{self, Mode};
use crate::table::{Fact, Text};

/// Ends a frame and begins the next. The window opens and closes only here, so a program that neither calls this nor
/// presents under the layer records nothing.
#[inline]
pub fn frame() {
    crate::gpu::frame(FrameSource::Calls);
}

/// Whether anything more may be recorded: true from the start, before the window opens too, until the last file is written.
#[inline]
pub fn is_armed() -> bool {
    // There is no table yet for an instrumented allocator that the recorder's own start has called.
    !Mode::Off.is_current() && owner::table().map_or_else(|| !Mode::Off.is_current(), |table| (table.is_armed)())
}

/// The clock of all recorded times. Its origin means nothing, and it reads 0 in a run that was never armed.
pub fn now_ns() -> u64 {
    owner::table().map_or(0, |table| (table.now_ns)())
}

/// Names the calling thread's track. The default is the name that the system knows the thread by.
pub fn name_thread(name: &str) {
    if let Some(table) = owner::table() {
        (table.name_thread)(Text::new(name));
    }
}

/// Declares the build's label, and whether its source tree had changes. Call it before the first frame, since the
/// label is part of the trace's file name. `FRAMETRACE_BUILD` outranks it.
pub fn set_build(commit: &str, dirty: Option<bool>) {
    state(Fact::Commit, commit);
    state(Fact::Dirty, dirty.map_or("", |dirty| if dirty { "true" } else { "false" }));
}

/// Declares the game or scene that runs. `id` and `version` may be empty.
pub fn set_title(id: &str, title: &str, version: &str) {
    state(Fact::TitleId, id);
    state(Fact::Title, title);
    state(Fact::ContentVersion, version);
}

/// Declares the size of the output.
pub fn set_resolution(width: u32, height: u32) {
    if is_armed() {
        state(Fact::Resolution, &format!("{width}x{height}"));
    }
}

/// Adds a sentence that readers of the figures should see. Repeats are dropped.
pub fn note(text: &str) {
    state(Fact::Note, text);
}

pub(crate) fn state(fact: Fact, text: &str) {
    if let Some(table) = owner::table() {
        (table.state)(fact, Text::new(text));
    }
}
