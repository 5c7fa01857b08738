//! A pipeline with all that one draw or dispatch binds.

use std::sync::Arc;

use anyhow::{Context as _, Result, bail};
use rdna_recompiler::resources::{Bound, BufferRange, ImageView, Resources, Sampler};
use smallvec::SmallVec;

use super::Pipeline;

/// It seldom owns heap memory, since freeing that on another thread would contend with the worker that made it.
pub struct Call {
    pub pipeline: Arc<Pipeline>,
    /// One for each binding of each stage.
    pub(super) descriptors: SmallVec<[Descriptor; 6]>,
    /// All 128 bytes, of which each stage has its own part.
    pub(super) push_constants: [u32; 32],
}

pub(super) enum Descriptor {
    Buffer(BufferRange),
    Image(ImageView),
    Sampler(Sampler),
}

impl Call {
    /// Takes what the pipeline's modules use of the resources that each stage's plan found.
    pub fn new(pipeline: Arc<Pipeline>, stages: &[Resources]) -> Result<Self> {
        let (mut descriptors, mut push_constants) = (SmallVec::new(), [0; _]);
        for (bindings, found) in pipeline.bindings.iter().zip(stages) {
            for binding in &bindings.bindings {
                descriptors.push(descriptor(binding.bound, found)?);
            }
            let words = found.data(&bindings.push_constants);
            push_constants[bindings.push_offset as usize / 4..][..words.len()].copy_from_slice(&words);
        }
        Ok(Self { pipeline, descriptors, push_constants })
    }
}

fn descriptor(bound: Bound, found: &Resources) -> Result<Descriptor> {
    let descriptor = match bound {
        Bound::Buffer(index) | Bound::UniformBuffer(index) => found.buffers[usize::from(index)].map(Descriptor::Buffer),
        Bound::SampledImage(index) | Bound::StorageImage(index) => match found.images[usize::from(index)][..] {
            [view] => view.map(Descriptor::Image),
            _ => bail!("this driver binds no tables of images"),
        },
        Bound::Sampler(index) => found.samplers[usize::from(index)].map(Descriptor::Sampler),
        Bound::Overflow => bail!("this driver passes no more user data than push constants hold"),
    };
    descriptor.with_context(|| format!("the module binds {bound:?}, which its plan did not find"))
}
