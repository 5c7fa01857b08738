//! Runs the original modules on a scene, bound as any Vulkan program would bind it.

use std::time::Duration;

use anyhow::Result;
use ash::vk;

use super::{Content, Outcome, Scene, Work};
use crate::gpu::{self, Binding, Buffer, Call, Descriptor, Image, Session};
use crate::reflect::Module;
use crate::runner::Runner;

#[derive(Clone, Copy)]
enum Held {
    Buffer(Buffer),
    Image(Image),
    Nothing,
}

impl Scene {
    /// The outcome of the original, and the GPU's time.
    pub fn run_original(&self, runner: &Runner, modules: &[Module]) -> Result<(Outcome, Duration)> {
        let mut session = Session::new(runner.device());
        let mut held = Vec::new();
        for item in &self.items {
            held.push(match item.content {
                _ if item.bytes.is_empty() => Held::Nothing,
                Content::Image(shape) | Content::Color(shape) | Content::Depth(shape) => {
                    Held::Image(session.image(shape, &item.bytes)?)
                }
                _ => Held::Buffer(session.buffer(&item.bytes)?),
            });
        }
        let addresses: Vec<_> =
            held.iter().map(|it| if let Held::Buffer(buffer) = it { buffer.address } else { 0 }).collect();
        for (item, &held) in self.items.iter().zip(&held) {
            if let Held::Buffer(buffer) = held {
                item.relocate(session.buffer_bytes(buffer), &addresses);
            }
        }
        let mut bindings = Vec::new();
        for (slot, items) in self.bindings() {
            let elements =
                items.map(|index| self.descriptor(&mut session, index, held[index])).collect::<Result<_>>()?;
            bindings.push(Binding { set: slot.set, binding: slot.binding, kind: slot.kind, elements });
        }
        let bytes = |session: &mut Session, held| match held {
            Held::Buffer(buffer) => session.buffer_bytes(buffer).to_vec(),
            Held::Image(image) => session.image_bytes(image).to_vec(),
            Held::Nothing => Vec::new(),
        };
        let modules =
            modules.iter().map(|it| Ok(gpu::Module { stage: it.stage()?, words: &it.words, subgroup_size: None }));
        let (push, work) = (bytes(&mut session, held[0]), self.host_work(&held));
        let call = Call { modules: modules.collect::<Result<_>>()?, bindings, push, work, runs: runner.runs };
        let time = runner.call(&mut session, &call)?;
        Ok((held.iter().map(|&held| bytes(&mut session, held)).collect(), time))
    }

    fn descriptor(&self, session: &mut Session, index: usize, held: Held) -> Result<Descriptor> {
        let item = &self.items[index];
        let sampler = item.sampler.map_or(Ok(vk::Sampler::null()), |sampler| session.sampler(sampler))?;
        Ok(match (held, item.content) {
            (Held::Buffer(buffer), Content::Texels(format)) => {
                Descriptor::Texels(session.texels(buffer.whole(), format)?)
            }
            (Held::Buffer(buffer), _) => Descriptor::Buffer(buffer.whole()),
            (Held::Image(image), _) => Descriptor::Image(session.whole_view(image)?, sampler),
            (Held::Nothing, _) => Descriptor::Image(vk::ImageView::null(), sampler),
        })
    }

    fn host_work(&self, held: &[Held]) -> gpu::Work {
        let (vertices, instances) = match self.work {
            Work::Dispatch(groups) => return gpu::Work::Dispatch(groups),
            Work::Draw { vertices, instances } => (vertices, instances),
        };
        let (mut attributes, mut targets, mut depth) = (Vec::new(), Vec::new(), None);
        for (item, &held) in self.items.iter().zip(held) {
            match (item.content, held) {
                (Content::Vertices(attribute), Held::Buffer(buffer)) => attributes.push((attribute, buffer)),
                (Content::Color(_), Held::Image(image)) => targets.push(image),
                (Content::Depth(_), Held::Image(image)) => depth = Some(image),
                _ => {}
            }
        }
        gpu::Work::Draw { vertices, instances, attributes, targets, depth }
    }
}
