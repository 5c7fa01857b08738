//! Compiles saved pipelines again.

use std::path::Path;
use std::time::{Duration, SystemTime};

use ash::vk;

use crate::device::OpenDevice;
use crate::state::Builder;
use crate::{DeviceSetup, DumpError};

/// Why a pipeline was not compiled.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say it")]
pub enum CompileError {
    #[error("its saved state is damaged: {0}")]
    Damaged(String),
    #[error(transparent)]
    File(#[from] DumpError),
    #[error("the driver did not create the Vk{0}: VK_{1:?}")]
    Refused(&'static str, vk::Result),
    #[error("there is no such GPU; this machine has {0:?}")]
    NoSuchDevice(Vec<String>),
}

/// A device that is set up like a program's. A driver may crash on any pipeline, so give it a process of its own.
pub struct Compiler(OpenDevice);

impl Compiler {
    /// `wanted` is part of a GPU's name. Without it the GPU is the saved one if it is here, else the likeliest.
    pub fn new(entry: &ash::Entry, setup: &DeviceSetup, wanted: Option<&str>) -> Result<Self, CompileError> {
        let device = OpenDevice::new(entry, setup, wanted)?;
        Builder::new(&device, Path::new(""), &format!("{:?}", SystemTime::now())).warm_up()?;
        Ok(Self(device))
    }

    /// The GPU's name.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The extensions and features that the program's device had and this one lacks.
    pub fn lacks(&self) -> &[String] {
        &self.0.lacks
    }

    /// The time that the driver takes to create a pipeline of `folder` and its modules, with `salt` in each of them.
    ///
    /// # Safety
    /// `state` is that of a [`crate::SavedPipeline`], which is only as valid as the program that created it.
    pub unsafe fn compile(&self, folder: &Path, state: &str, salt: &str) -> Result<Duration, CompileError> {
        let state = serde_json::from_str(state).map_err(|error| CompileError::Damaged(error.to_string()))?;
        Builder::new(&self.0, folder, salt).pipeline(&state).map(|(_, time)| time)
    }
}
