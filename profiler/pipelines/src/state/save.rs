//! What saving a create info needs to know of the rest of the program.

use std::sync::Arc;

use ash::vk;
use serde_json::Value;

use super::usage::Usage;
use super::{Saved, State};
use crate::Module;

/// Why something cannot be saved faithfully.
#[derive(Clone, Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say it")]
pub enum Unsaveable {
    #[error("it uses a structure that cannot be saved ({0:?})")]
    Structure(vk::StructureType),
    #[error("it uses an object whose creation was not seen ({0:?})")]
    Object(vk::ObjectType),
    #[error("a stage's SPIR-V was not given, only its identifier")]
    Identifier,
    #[error("an entry point's name is not UTF-8")]
    EntryPoint,
    #[error("ray tracing pipelines and shader objects are not saved")]
    Kind,
}

/// The saved states of a device's live objects.
pub trait Source {
    /// `None` if the object is not known.
    fn state(&self, kind: vk::ObjectType, handle: u64) -> Option<Result<Arc<State>, Unsaveable>>;
}

pub(super) fn state_of<H: vk::Handle>(source: &dyn Source, handle: H) -> Result<Arc<State>, Unsaveable> {
    source.state(H::TYPE, handle.as_raw()).unwrap_or(Err(Unsaveable::Object(H::TYPE)))
}

pub(super) struct Saver<'a> {
    pub source: &'a dyn Source,
    /// The modules of the stages that are still to be saved.
    pub stages: std::slice::Iter<'a, Arc<Module>>,
    pub modules: Vec<Arc<Module>>,
    pub usage: Usage,
}

impl Saver<'_> {
    pub fn object(&mut self, handle: impl vk::Handle + Copy) -> Result<Value, Unsaveable> {
        if handle.is_null() {
            return Ok(Value::Null);
        }
        let state = state_of(self.source, handle)?;
        self.modules.extend_from_slice(&state.modules);
        Ok(state.value.clone())
    }

    pub fn next_module(&mut self) -> Result<Value, Unsaveable> {
        let module = self.stages.next().cloned().filter(|it| it.code.is_some());
        Ok(self.modules.push_mut(module.ok_or(Unsaveable::Identifier)?).hash.to_string().into())
    }

    pub unsafe fn array<T: Saved>(&mut self, first: *const T, count: u32) -> Result<Value, Unsaveable> {
        // SAFETY: the caller passes a valid array.
        let elements = unsafe { crate::array(first, count) };
        // SAFETY: as above.
        if elements.is_empty() { Ok(Value::Null) } else { elements.iter().map(|it| unsafe { it.save(self) }).collect() }
    }
}
