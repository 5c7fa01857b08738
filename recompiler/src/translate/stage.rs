//! What a stage starts with, and what it leaves.

use super::Translator;
use crate::{Error, Result, ir::Value};

pub fn enter(_: &mut Translator) -> Result<()> {
    Err(Error::unsupported("no stage is translated yet"))
}
pub fn leave(_: &mut Translator) -> Result<()> {
    Ok(())
}
pub fn shader_address(_: &mut Translator) -> Result<[Value; 2]> {
    Err(Error::unsupported("the code's address is not known yet"))
}
