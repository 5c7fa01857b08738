//! Create infos as JSON, and back.
//!
//! A structure becomes an object with ash's field names. Enumerations and flags are their numbers, and floats their
//! bits. A handle becomes the create info of its object, and a module its hash. What Vulkan ignores is null.

mod build;
mod save;
mod structures;
mod usage;
mod values;

use std::sync::Arc;

use ash::vk;
pub(crate) use build::Builder;
pub use save::{Source, Unsaveable};
use serde_json::Value;

use crate::{CompileError, Module};

/// An object's create info, with all that it refers to.
#[derive(Debug)]
pub struct State {
    pub(crate) value: Value,
    pub(crate) modules: Vec<Arc<Module>>,
    shape: usage::Shape,
}

/// One type's two conversions.
trait Saved: Sized {
    /// # Safety
    /// `self` is valid by Vulkan's rules.
    unsafe fn save(&self, saver: &mut save::Saver) -> Result<Value, Unsaveable>;

    fn build(value: &Value, builder: &mut Builder) -> Result<Self, CompileError>;
}

impl State {
    /// Saves the create info of a sampler, a layout, a render pass, or a compute or graphics pipeline. `modules` are
    /// those of its own stages, in their order.
    ///
    /// # Safety
    /// `info` is valid.
    pub unsafe fn save<T: vk::TaggedStructure>(
        info: &T,
        modules: &[Arc<Module>],
        source: &dyn Source,
    ) -> Result<Arc<Self>, Unsaveable> {
        let head = std::ptr::from_ref(info).cast();
        // SAFETY: a tagged structure is a chain.
        unsafe {
            let graphics = crate::find::<vk::GraphicsPipelineCreateInfo>(head);
            let usage = graphics.map(|info| usage::Usage::of(info, source)).transpose()?.unwrap_or_default();
            let mut saver = save::Saver { source, stages: modules.iter(), modules: Vec::new(), usage };
            let value = structures::save_chain(head, &mut saver)?;
            Ok(Arc::new(Self { value, modules: saver.modules, shape: saver.usage.shape }))
        }
    }
}
