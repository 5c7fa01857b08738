//! The recompiler's entry points, until it has them.

use anyhow::{Result, bail};
use rdna_recompiler::request::{Request, Shader};
use rdna_recompiler::resources::{Bindings, ResourcePlan};

/// A module.
pub struct Module {
    /// Its words.
    pub words: Vec<u32>,
    /// Its bindings.
    pub bindings: Bindings,
    /// The guest's instructions.
    pub instructions: usize,
}

pub fn plan(_: &Shader) -> Result<ResourcePlan> {
    bail!("the recompiler has no plans yet")
}

pub fn compile(_: &Request) -> Result<Module> {
    bail!("the recompiler compiles nothing yet")
}
