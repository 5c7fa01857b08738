//! Scalar and vector arithmetic.

use super::Translator;
use crate::{Error, Result, decode::Instruction, flow::Graph, ir::Interface, request::Request};

#[derive(Clone, Copy)]
pub struct Mode;

impl Mode {
    pub fn at_entry(_: &Request) -> Self {
        Self
    }
    pub fn bits(self) -> u32 {
        0
    }
}

pub fn block_modes(graph: &Graph, _: &Request) -> Vec<Mode> {
    vec![Mode; graph.blocks.len()]
}
pub fn declare_modes(_: &mut Interface, _: &Request, _: &[Instruction]) {}
pub fn translate(_: &mut Translator, _: &Instruction) -> Result<()> {
    Err(Error::unsupported("arithmetic is not translated yet"))
}
