//! Runs a compute module on the processor, in waves of the guest's size.
//!
//! The device's run of the original stays the oracle wherever it can be. The model is there for what a device cannot
//! give: subgroups of 32 or 64 lanes, a warning that the seeds make the shader misbehave, and runs that use the
//! freedoms of Vulkan in other ways, which show the results that have no one right value.

mod arithmetic;
mod chance;
mod cube;
mod glsl;
mod image;
mod machine;
mod memory;
mod program;
mod subgroup;

use self::chance::Chance;
use self::machine::Machine;
use self::program::Program;
use crate::reflect::{Instruction, Module};
use crate::scene::{Outcome, Scene, Work};

/// Something that Vulkan leaves to the implementation.
#[derive(Clone, Copy, PartialEq)]
pub enum Freedom {
    /// Memory that was never written, and operations outside their domain.
    Undefined,
    /// The order of workgroups, waves and lanes.
    Order,
    /// The last bits of inexact floats.
    Rounding,
}

/// Why the model did not finish.
pub enum Stop {
    /// What the shader does with these inputs that no device need survive.
    Misbehaves(String),
    /// What the model does not have.
    Lacks(String),
}

type Result<T> = std::result::Result<T, Stop>;

pub struct Trial {
    pub outcome: Outcome,
    /// Why two right runs might still differ, if something says so.
    pub race: Option<String>,
}

/// Runs a scene's dispatch. `variation` is a freedom to use, and the seed of how.
pub fn run(module: &Module, scene: &Scene, lanes: u32, variation: Option<(Freedom, u64)>) -> Result<Trial> {
    let Work::Dispatch(groups) = scene.work else { return Err(Stop::Lacks("a rasterizer".to_owned())) };
    let program = Program::new(module, scene)?;
    Machine::new(&program, scene, lanes as usize, Chance::new(variation)).dispatch(groups)
}

/// The value of an operation on constants.
pub fn fold(module: &Module, instruction: &Instruction) -> anyhow::Result<Vec<u64>> {
    let mut value = Vec::new();
    let operand = |id| module.constants.get(&id).map_or(&[][..], Vec::as_slice);
    let folded = arithmetic::evaluate(module, instruction, &operand, &mut Chance::new(None), &mut value);
    anyhow::ensure!(folded.is_ok(), "the oracle cannot work out a constant made by Op{:?}", instruction.op);
    Ok(value)
}

fn lacks<T>(what: impl std::fmt::Debug) -> Result<T> {
    Err(Stop::Lacks(format!("{what:?}")))
}
