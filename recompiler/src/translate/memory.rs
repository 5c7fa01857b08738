//! Memory instructions.

use super::Translator;
use crate::{
    Error, Result,
    decode::Instruction,
    ir::{Function, Interface},
    request::Request,
    resources::{Bindings, Tracking},
};

pub struct State;

impl State {
    pub fn new(_: &Request, _: &Tracking) -> Result<Self> {
        Ok(Self)
    }
    pub fn bind(self, _: &Function, _: &mut Interface) -> Result<Bindings> {
        Ok(Bindings::default())
    }
}

pub fn translate(_: &mut Translator, _: &Instruction) -> Result<()> {
    Err(Error::unsupported("memory is not translated yet"))
}
