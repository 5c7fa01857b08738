//! A shader as the oracle holds it: the machine code, what its user data means, and the original.

use anyhow::{Result, ensure};
use ash::vk;
use rdna_recompiler::request::{ScalarInput, Shader};
use serde::{Deserialize, Serialize};

use crate::reflect::Module;

/// What a user data register holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Argument {
    /// Zero: the scratch base, the base vertex, the first instance, the draw or the view.
    Zero,
    /// The low half of a descriptor set's address.
    Set(u32),
    /// The low half of the address of a table of those.
    SetTable,
    /// The low (0) or high (1) half of the address of the push constants, or of a kernel's arguments.
    Parameters(u8),
    /// This word of the push constants.
    PushWord(u32),
    /// The number of workgroups along an axis.
    GroupCount(u8),
    /// The low half of the address of the descriptors of the attributes in this mask of locations.
    VertexBuffers(u32),
    /// This word of a kernel's scratch descriptor.
    Scratch(u8),
}

/// One stage's machine code.
#[derive(Clone, Debug)]
pub struct Built {
    /// The code and its entry state.
    pub shader: Shader,
    /// Its user data, from `s0`.
    pub arguments: Vec<Argument>,
}

/// What the machine code was compiled from.
pub(crate) enum Original {
    /// A compute module, or a vertex and a fragment module.
    Modules(Vec<Module>),
    /// A C kernel, known by what it writes when built for the host.
    Results(Vec<u8>),
}

/// A compute shader, a kernel, or a vertex and a fragment shader, ready to be checked.
pub struct Case {
    /// The machine code of each stage.
    pub stages: Vec<Built>,
    pub(crate) original: Original,
    /// Whether the original is known to behave with any seeds, so that the model need not try it first.
    pub(crate) vetted: bool,
}

impl Case {
    /// The axes along which workgroups can tell themselves apart. More than one group along another would only race.
    pub(crate) fn group_axes(&self) -> [bool; 3] {
        [0, 1, 2].map(|axis| self.stages[0].shader.entry.system_sgprs.contains(&ScalarInput::GroupId(axis)))
    }
}

/// Reads the modules of one pipeline, in the order of their stages.
pub(crate) fn pipeline_modules(modules: Vec<Vec<u32>>) -> Result<Vec<Module>> {
    use vk::ShaderStageFlags as Stage;
    let mut modules = modules.into_iter().map(Module::parse).collect::<Result<Vec<_>>>()?;
    modules.sort_by_key(|module| module.stage().ok());
    let stages = modules.iter().map(Module::stage).collect::<Result<Vec<_>>>()?;
    let whole = matches!(stages[..], [Stage::COMPUTE] | [Stage::VERTEX, Stage::FRAGMENT]);
    ensure!(whole, "give one compute shader, or one vertex and one fragment shader");
    Ok(modules)
}
