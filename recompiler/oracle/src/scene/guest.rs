//! Lays a scene out in guest memory as RADV would, and runs the machine code on it.

use anyhow::Result;
use ash::vk;
use rdna_recompiler::request::{Request, Target};
use rdna_recompiler::resources::{BufferDescriptor, ImageDescriptor, ImageType};

use super::fields::guest_format;
use super::{Content, Outcome, Scene, Work};
use crate::case::{Argument, Built};
use crate::runner::{Draw, Memory, Run, Runner, prepare};

struct Guest {
    memory: Memory,
    /// Of each item.
    addresses: Vec<u64>,
    /// Of each stage.
    user_data: Vec<Vec<u32>>,
}

impl Scene {
    /// The outcome of the recompiled code.
    pub fn run_recompiled(&self, runner: &Runner, stages: &[Built]) -> Result<(Outcome, Run)> {
        let Guest { mut memory, addresses, user_data } = self.guest(stages)?;
        let run = match self.work {
            Work::Dispatch(groups) => runner.dispatch(&stages[0].shader, &user_data[0], &mut memory, groups)?,
            Work::Draw { vertices, instances } => {
                let mut draw = Draw { vertices, instances, ..Draw::default() };
                for (item, &address) in self.items.iter().zip(&addresses) {
                    match item.content {
                        Content::Color(shape) => draw.targets.push((address, shape)),
                        Content::Depth(shape) => draw.depth = Some((address, shape)),
                        _ => {}
                    }
                }
                runner.draw([0, 1].map(|at| (&stages[at].shader, &user_data[at][..])), &mut memory, &draw)?
            }
        };
        let bytes =
            self.items.iter().zip(addresses).map(|(item, address)| memory.bytes(address)[..item.bytes.len()].to_vec());
        Ok((bytes.collect(), run))
    }

    /// The request of each stage for these resources.
    pub fn requests(&self, target: &Target, stages: &[Built]) -> Result<Vec<Request>> {
        let Guest { mut memory, user_data, .. } = self.guest(stages)?;
        let request = |(stage, user_data): (&Built, &Vec<u32>)| {
            let address = memory.add_words(&stage.shader.code);
            Ok(prepare((&stage.shader, user_data), address, 0, &memory, target)?.0)
        };
        stages.iter().zip(&user_data).map(request).collect()
    }

    fn guest(&self, stages: &[Built]) -> Result<Guest> {
        let mut memory = Memory::default();
        let addresses: Vec<_> = self.items.iter().map(|item| memory.add(&item.bytes)).collect();
        for (item, &address) in self.items.iter().zip(&addresses) {
            item.relocate(memory.bytes_mut(address), &addresses);
        }
        let mut sets: Vec<Vec<Vec<u32>>> = Vec::new();
        for (slot, items) in self.bindings() {
            sets.resize(slot.set as usize + 1, Vec::new());
            let (set, mut binding) = (&mut sets[slot.set as usize], Vec::new());
            if items.clone().any(|index| matches!(self.items[index].content, Content::Image(_))) {
                let words: usize = set.iter().map(Vec::len).sum();
                set.push(vec![0; words.next_multiple_of(8) - words]);
            }
            for index in items {
                self.append_descriptor(&mut binding, slot.kind, index, addresses[index])?;
            }
            set.push(binding);
        }
        let sets: Vec<_> = sets.iter().map(|bindings| memory.add_parts(bindings) as u32).collect();
        let push = memory.words(addresses[0]);
        let mut value = |argument: &Argument| match *argument {
            Argument::Zero => 0,
            Argument::Set(set) => sets.get(set as usize).copied().unwrap_or(0),
            Argument::SetTable => memory.add_words(&sets) as u32,
            Argument::Parameters(half) => (addresses[0] >> (32 * half)) as u32,
            Argument::PushWord(word) => push.get(word as usize).copied().unwrap_or(0),
            Argument::GroupCount(axis) => {
                if let Work::Dispatch(groups) = self.work {
                    groups[usize::from(axis)]
                } else {
                    0
                }
            }
            Argument::VertexBuffers(mask) => memory.add_words(&self.vertex_buffers(mask, &addresses)) as u32,
            Argument::Scratch(word) => BufferDescriptor::scratch().words()[usize::from(word)],
        };
        let user_data = stages.iter().map(|stage| stage.arguments.iter().map(&mut value).collect()).collect();
        Ok(Guest { memory, addresses, user_data })
    }

    fn vertex_buffers(&self, locations: u32, addresses: &[u64]) -> Vec<u32> {
        let used = self.items.iter().zip(addresses).filter_map(|(item, &address)| match item.content {
            Content::Vertices(attribute) if locations >> attribute.location & 1 != 0 => {
                Some(BufferDescriptor::structured(address, attribute.stride as u16, item.fields.records as u32))
            }
            _ => None,
        });
        used.flat_map(|descriptor| descriptor.words()).collect()
    }

    fn append_descriptor(
        &self,
        set: &mut Vec<u32>,
        kind: vk::DescriptorType,
        index: usize,
        address: u64,
    ) -> Result<()> {
        let item = &self.items[index];
        match item.content {
            Content::Texels(format) => {
                set.extend(
                    BufferDescriptor::texels(address, guest_format(format)?, item.fields.records as u32).words(),
                );
            }
            Content::Image(shape) => {
                use ImageType::{Cube, D1, D1Array, D2, D2Array, D3};
                // RADV gives a shader a storage cube as layers.
                let cube = if kind == vk::DescriptorType::STORAGE_IMAGE { D2Array } else { Cube };
                let image_type = [D1, D2, D3, cube, D1Array, D2Array, cube][shape.view_type as usize];
                let format = guest_format(vk::Format::from_raw(shape.format))?;
                let plain = ImageDescriptor::new(address, image_type, format, shape.extent);
                set.extend(ImageDescriptor { layers: shape.layers, levels: shape.levels, ..plain }.words());
                // Room for the descriptor of a multisampled image's mask, and for padding before a sampler.
                let unused = if item.sampler.is_some() {
                    12
                } else {
                    8 * usize::from(kind == vk::DescriptorType::SAMPLED_IMAGE)
                };
                set.resize(set.len() + unused, 0);
            }
            Content::Block => set.extend(BufferDescriptor::raw(address, item.bytes.len() as u32).words()),
            _ => {}
        }
        set.extend(item.sampler.iter().flat_map(|sampler| sampler.descriptor.words()));
        Ok(())
    }
}
