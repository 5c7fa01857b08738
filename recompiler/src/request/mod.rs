//! What is asked of the recompiler: the code, the state it starts in, and the device it is for.
//!
//! A [`Request`] is all that compilation sees, so equal requests give equal modules.

mod entry;
mod saved;
mod specialization;
mod stage;
mod target;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use entry::{Barycentric, EntryState, FloatMode, SamplePoint, ScalarInput, VectorInput, WaveSize};
pub use saved::{FORMAT_VERSION, MAX_FILE_BYTES, SavedRequestError};
pub use specialization::{BufferShape, ImageShape, SamplerShape, Specialization};
pub use stage::{Attribute, ColorExport, ComputeStage, PixelStage, Stage, VertexStage};
pub use target::{Device, FloatControls, Independence, Target};

/// A guest shader, whatever it is bound to and wherever it runs.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Shader {
    /// What the registers hold at the first instruction.
    pub entry: EntryState,
    /// The machine code, from its first instruction.
    #[serde(with = "saved::code")]
    pub code: Arc<[u32]>,
}

impl Shader {
    /// A shader that starts at the first word of `code`.
    pub fn new(code: impl Into<Arc<[u32]>>, entry: EntryState) -> Self {
        Self { entry, code: code.into() }
    }
}

/// Switches that change how a module is made, but not what it computes. They serve to measure and test the recompiler.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// Restores NaN payloads after every f16 step, even where a later rule overwrites them.
    pub keep_nan_payloads: bool,
    /// Runs each wave on one subgroup even where its lanes are independent.
    pub force_whole_waves: bool,
}

/// Everything that a module depends on.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Request {
    /// The code and its entry state.
    pub shader: Shader,
    /// What of the dispatch's descriptors is compiled into the module.
    #[serde(default)]
    pub specialization: Specialization,
    /// The device that will run the module.
    pub target: Target,
    /// Switches for measurements and tests.
    #[serde(default)]
    pub options: Options,
}

impl Request {
    /// A request for plain resources: see [`Specialization`].
    pub fn new(shader: Shader, target: Target) -> Self {
        Self { shader, specialization: Specialization::default(), target, options: Options::default() }
    }
}
