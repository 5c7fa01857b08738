use crate::reflect::*;
use crate::scene::*;
#[derive(Clone, Copy, PartialEq)]
pub enum Freedom {Undefined, Order, Rounding}
pub enum Stop { Misbehaves(String), Lacks(String) }
pub struct Trial { pub outcome: Outcome, pub race: Option<String> }
pub fn run(_: &Module, _: &Scene, _: u32, _: Option<(Freedom, u64)>) -> Result<Trial, Stop> { Err(Stop::Lacks("all".into())) }
pub fn fold(_: &Module, _: &Instruction) -> anyhow::Result<Vec<u64>> { anyhow::bail!("no") }
