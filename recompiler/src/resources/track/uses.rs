//! Scalar loads, and the instructions that use what they load.

use std::hash::Hash;

use foldhash::{HashMap, HashSet};

use super::facts::{Fact, Facts, Scaled};
use super::habits::is_coherent_load;
use super::state::Registers;
use super::{Access, Habits, Pick, State, Tracker, Tracking};
use crate::decode::{Encoding, Extra, Flags, Image, Instruction, Opcode, Operand, Type};
use crate::resources::plan::{
    BufferUse, ImageAccess, ImageUse, Node, NodeId, Operation, SamplerUse, Site, Source, Table,
};
use crate::resources::{ImageType, ResourcePlan};
use crate::{Error, Result};

/// The most buffers, images or samplers in a plan.
const MAX_RESOURCES: usize = 1024;
/// The rest of an image descriptor is about compression, which hosts do not see.
const IMAGE_WORDS: usize = 5;

/// A scalar load whose offset follows from an index.
#[derive(Clone, Copy)]
pub(super) struct TableLoad {
    offset: u32,
    base: [NodeId; 2],
    records: Option<NodeId>,
    index: Scaled,
    constant: i32,
}

/// One instruction's resources.
pub(super) enum Use {
    Buffer(BufferUse),
    Image { image: ImageUse, loads: bool, sampler: Option<SamplerUse>, pick: Option<TableLoad> },
}

fn words<const N: usize>(registers: &Registers, first: Operand, count: usize) -> Option<[NodeId; N]> {
    let mut words = [Facts::ZERO; N];
    for (index, word) in (0..).zip(&mut words[..count]) {
        *word = registers.get(first, index).word()?;
    }
    Some(words)
}

fn writes(opcode: Opcode) -> bool {
    opcode.has(Flags::STORE) || opcode.info().atomic.is_some()
}

impl Tracker {
    pub(super) fn scalar_load(&mut self, registers: &mut Registers, instruction: &Instruction) {
        let (info, memory) = (instruction.opcode.info(), instruction.memory());
        let from_buffer = info.src[2] == Type::B128;
        let count = info.dst.registers(self.lanes);
        let [offset, _] = self.read(registers, instruction.src[3], Type::U32);
        // A coherent load expects to see what was written after the dispatch began.
        let base = words(registers, instruction.src[2], if from_buffer { 3 } else { 2 }).filter(|_| !memory.glc);
        let Some([low, high, records]) = base else { return registers.forget(instruction.dst, count) };
        let table = match (offset, u16::try_from(self.table_loads.len())) {
            (Fact::Scaled(_), Ok(load)) if count >= 4 && self.facts.scaled(offset).stride >= 16 => {
                let (base, records, index) = ([low, high], from_buffer.then_some(records), self.facts.scaled(offset));
                self.table_loads.push(TableLoad {
                    offset: instruction.offset,
                    base,
                    records,
                    index,
                    constant: memory.offset,
                });
                Some(load)
            }
            _ => None,
        };
        for word in 0..count {
            let constant = memory.offset + 4 * word as i32;
            let fact = match (offset, table) {
                (Fact::Word(_), _) if from_buffer => {
                    let offset = self.facts.with(Operation::Add, offset, constant.cast_unsigned()).possible();
                    Fact::Word(self.facts.node(Node::BufferLoad([low, high, records, offset])))
                }
                (Fact::Word(offset), _) => Fact::Word(self.facts.node(Node::Load([low, high, offset], constant))),
                (_, Some(load)) => Fact::Entry { load, word: word as u8 },
                _ => Fact::Unknown,
            };
            registers.set(instruction.dst, word, fact);
        }
    }

    pub(super) fn note_use(&mut self, state: &State, instruction: &Instruction) -> Result<()> {
        let opcode = instruction.opcode;
        let scalar = match opcode.encoding() {
            Encoding::Smem if opcode.has(Flags::LOAD) && opcode.info().src[2] == Type::B128 => true,
            Encoding::Mubuf | Encoding::Mtbuf | Encoding::Mimg if instruction.src[2] != Operand::None => false,
            encoding => {
                self.writes_through_pointers |= matches!(encoding, Encoding::Global | Encoding::Flat) && writes(opcode);
                return Ok(());
            }
        };
        let lanes = if scalar { Facts::ONE } else { self.any_lane(&state.registers, Operand::ExecLo).possible() };
        let site = Site { offset: instruction.offset, reached: self.facts.both(self.paths.holds(state.path), lanes) };
        if let Extra::Image(image) = &instruction.extra {
            return self.note_image(&state.registers, instruction, image, site);
        }
        let Some(words) = words(&state.registers, instruction.src[2], if scalar { 3 } else { 4 }) else {
            self.writes_through_pointers |= writes(opcode);
            return Ok(());
        };
        let memory = instruction.memory();
        let moves = memory.offen || instruction.src[3].constant(Type::U32) != Some(0);
        self.uses.push(Use::Buffer(BufferUse {
            site,
            words,
            written: writes(opcode),
            watched: is_coherent_load(instruction),
            formatted: opcode.encoding() == Encoding::Mubuf && opcode.has(Flags::FORMATTED),
            scalar,
            reach: if moves { u32::MAX } else { memory.offset.unsigned_abs() + 16 },
        }));
        Ok(())
    }

    fn note_image(
        &mut self,
        registers: &Registers,
        instruction: &Instruction,
        fields: &Image,
        site: Site,
    ) -> Result<()> {
        let opcode = instruction.opcode;
        if opcode.info().src[2] != Type::B256 {
            return Err(Error::unsupported("ray tracing"));
        }
        let source = self.source(registers, instruction.src[2], if fields.r128 { 4 } else { IMAGE_WORDS });
        let source = source.filter(|(_, pick)| pick.is_none_or(|pick| !fields.r128 && pick.index.stride >= 32));
        let (source, pick) = source.ok_or_else(|| {
            Error::unsupported("the image descriptor cannot be traced to user data, guest memory or a table")
        })?;
        let compares = opcode.has(Flags::DEPTH_COMPARE);
        let sampler = (opcode.info().src[3] != Type::None).then(|| {
            let (source, _) = self.source(registers, instruction.src[3], 4).ok_or_else(|| {
                Error::unsupported("the sampler descriptor cannot be traced to user data, guest memory or a table")
            })?;
            Ok::<_, Error>(SamplerUse { site, source, compares })
        });
        let data_words = fields.dmask.count_ones();
        let access = match opcode {
            Opcode::ImageGetResinfo if pick.is_some() => {
                return Err(Error::unsupported("a query of an image from a table"));
            }
            Opcode::ImageGetResinfo => ImageAccess::Query,
            Opcode::ImageAtomicCmpswap | Opcode::ImageAtomicFcmpswap if data_words == 2 => ImageAccess::Atomic32,
            _ if opcode.info().atomic.is_some() && data_words == 1 => ImageAccess::Atomic32,
            _ if opcode.info().atomic.is_some() => ImageAccess::Atomic64,
            _ if opcode.has(Flags::STORE) => ImageAccess::Storage,
            _ if compares => ImageAccess::Compared,
            _ => ImageAccess::Sampled,
        };
        let view_type = match fields.dim {
            ImageType::Cube if sampler.is_none() => ImageType::D2Array,
            other => other,
        };
        let image = ImageUse { site, source, view_type, access };
        self.uses.push(Use::Image { image, loads: opcode.has(Flags::LOAD), sampler: sampler.transpose()?, pick });
        Ok(())
    }

    fn source(&mut self, registers: &Registers, first: Operand, count: usize) -> Option<(Source, Option<TableLoad>)> {
        let Fact::Entry { load, word } = registers.get(first, 0) else {
            return Some((Source::Words(words(registers, first, count)?), None));
        };
        if (1..count as u8).any(|next| registers.get(first, next.into()) != Fact::Entry { load, word: word + next }) {
            return None;
        }
        let pick @ TableLoad { base, records, index, constant, .. } = self.table_loads[usize::from(load)];
        let first =
            self.facts.constant(index.first.checked_add_signed(constant)?.checked_add(4 * u32::from(word))?).word()?;
        Some((Source::Table(Table { base, records, first, stride: index.stride, last: index.last }), Some(pick)))
    }

    pub(super) fn finish(mut self, user_sgprs: u8, habits: Habits) -> Result<Tracking> {
        let mut tracking =
            Tracking { plan: ResourcePlan::default(), accesses: HashMap::default(), picks: HashMap::default(), habits };
        let (mut buffers, mut images, mut samplers) =
            (Listed::new("buffers"), Listed::new("images"), Listed::new("samplers"));
        let written = |used: &Use| match used {
            Use::Image { image, .. } if image.access.is_storage() => Some(image.source),
            _ => None,
        };
        let written_images: HashSet<Source> = self.uses.iter().filter_map(written).collect();
        let mut reach = |site: &mut Site, also: Site| site.reached = self.facts.either(site.reached, also.reached);
        for used in self.uses {
            let mut access = Access::default();
            let site = match used {
                Use::Buffer(buffer) => {
                    let listed;
                    (access.resource, listed) = buffers.entry((buffer.words, buffer.scalar), buffer, buffer.site)?;
                    listed.written |= buffer.written;
                    listed.watched |= buffer.watched || self.writes_through_pointers;
                    listed.formatted |= buffer.formatted;
                    listed.reach = listed.reach.max(buffer.reach);
                    reach(&mut listed.site, buffer.site);
                    buffer.site
                }
                Use::Image { mut image, loads, sampler, pick } => {
                    if loads && written_images.contains(&image.source) {
                        image.access = ImageAccess::Storage;
                    }
                    let listed;
                    (access.resource, listed) =
                        images.entry((image.source, image.view_type, image.access), image, image.site)?;
                    reach(&mut listed.site, image.site);
                    if let Some(sampler) = sampler {
                        let listed;
                        (access.sampler, listed) =
                            samplers.entry((sampler.source, sampler.compares), sampler, image.site)?;
                        reach(&mut listed.site, image.site);
                    }
                    access.picked_at = pick.map(|pick| pick.offset);
                    tracking.picks.extend(
                        pick.map(|pick| (pick.offset, Pick { first: pick.index.first, stride: pick.index.stride })),
                    );
                    image.site
                }
            };
            tracking.accesses.insert(site.offset, access);
        }
        let (buffers, images, samplers) = (buffers.items, images.items, samplers.items);
        tracking.plan = ResourcePlan { user_sgprs, nodes: self.facts.nodes, buffers, images, samplers };
        tracking.plan.prune();
        Ok(tracking)
    }
}

/// Resources in the order of their first use.
struct Listed<K, T> {
    name: &'static str,
    items: Vec<T>,
    places: HashMap<K, u16>,
}

impl<K: Eq + Hash, T> Listed<K, T> {
    fn new(name: &'static str) -> Self {
        Self { name, items: Vec::new(), places: HashMap::default() }
    }

    fn entry(&mut self, key: K, item: T, site: Site) -> Result<(u16, &mut T)> {
        let place = *self.places.entry(key).or_insert_with(|| {
            self.items.push(item);
            self.items.len() as u16 - 1
        });
        if self.items.len() > MAX_RESOURCES {
            return Err(Error::over_limit(format_args!("more than {MAX_RESOURCES} {}", self.name)).at(site.offset));
        }
        Ok((place, &mut self.items[usize::from(place)]))
    }
}
