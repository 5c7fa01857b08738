//! The variables that only the Vulkan hooks act on.

use std::num::NonZeroU64;
use std::path::PathBuf;

use super::{SettingError, Variable, Variables};

/// How finely GPU time is split. Each depth includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    /// Whole batches.
    Batch,
    /// Render passes and dynamic rendering.
    Passes,
    /// Debug-utils labels.
    Labels,
    /// Compute pipelines.
    Pipelines,
}

/// What the Vulkan hooks are to do.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct VulkanSettings {
    /// `FRAMETRACE_GPU_DEPTH`; `None` leaves it to the hooks.
    pub depth: Option<Depth>,
    /// `FRAMETRACE_FRAME_LABEL`: a debug-utils label of this name ends a frame.
    pub frame_label: Option<String>,
    /// `FRAMETRACE_FRAME_SUBMITS`: every so many submit calls end a frame. It never comes with a label.
    pub frame_submits: Option<NonZeroU64>,
    /// `FRAMETRACE_KEEP_WAIT_MASKS`: semaphore waits keep the stages that the program gave.
    pub keeps_wait_masks: bool,
    /// `FRAMETRACE_PIPELINES_DIR`: where pipelines are saved, as an absolute path.
    pub dump_dir: Option<PathBuf>,
    /// `FRAMETRACE_PIPELINES_MIN_WORDS`: pipelines with fewer SPIR-V words are not saved.
    pub dump_min_words: u64,
}

impl VulkanSettings {
    /// Reads them from `lookup`, whether or not anything turns recording on.
    pub fn parse(lookup: impl Fn(&str) -> Option<std::ffi::OsString>) -> Result<Self, SettingError> {
        let variables = Variables(&lookup);
        let (label, submits) = (variables.own("FRAMETRACE_FRAME_LABEL"), variables.own("FRAMETRACE_FRAME_SUBMITS"));
        if let (Some(label), Some(submits)) = (&label, &submits) {
            return Err(label.error(&format!("cannot be set with {}", submits.name)));
        }
        let whole = |name, least, most| variables.own(name).map(|variable| variable.whole(least, most)).transpose();
        Ok(Self {
            depth: variables.own("FRAMETRACE_GPU_DEPTH").map(|depth| depth.depth()).transpose()?,
            frame_label: label.map(|label| label.value.to_string_lossy().into_owned()),
            frame_submits: whole("FRAMETRACE_FRAME_SUBMITS", 1, 1_000_000)?.and_then(NonZeroU64::new),
            keeps_wait_masks: whole("FRAMETRACE_KEEP_WAIT_MASKS", 0, 1)? == Some(1),
            dump_dir: variables.own("FRAMETRACE_PIPELINES_DIR").map(|dir| dir.path()).transpose()?,
            dump_min_words: whole("FRAMETRACE_PIPELINES_MIN_WORDS", 0, u32::MAX.into())?.unwrap_or(0),
        })
    }

    /// What the user has chosen to end frames, in place of `VK_EXT_frame_boundary`.
    pub(crate) fn chosen_frame_source(&self) -> Option<&'static str> {
        self.frame_label.as_ref().map(|_| "labels").or(self.frame_submits.map(|_| "submits"))
    }
}

impl Variable {
    fn depth(&self) -> Result<Depth, SettingError> {
        match self.value.to_str() {
            Some("batch") => Ok(Depth::Batch),
            Some("passes") => Ok(Depth::Passes),
            Some("labels") => Ok(Depth::Labels),
            Some("pipelines") => Ok(Depth::Pipelines),
            _ => Err(self.error("must be batch, passes, labels or pipelines")),
        }
    }
}
