//! The stamps inside one recording of a command buffer: writing, reading and resetting them.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};

use ash::vk;

use super::blocks::{BLOCK_QUERIES, Block, Blocks};
use super::runs::Runs;
use super::{Gpu, Timing};
use crate::extensions::can_reset_queries;

/// Each stamp holds the GPU up for some 0.7 us.
const MAX_BLOCKS: usize = 64;
/// The views of one stamp lie within this of each other, unless the GPU runs the whole subpass once for each.
const VIEW_SPREAD_NS: u64 = 10_000;

pub const NO_PLACE: &str = "a label at a place where Vulkan allows no timestamp";

/// Each stamp's value. `None` for one that has no single time.
pub type Values = Vec<Option<u64>>;

pub struct Stamps {
    source: Arc<Blocks>,
    blocks: Vec<Used>,
    family: u32,
    /// A buffer that may be pending twice has to reset its own queries, at 5 us a block. The host resets all others.
    pub resets_itself: bool,
    pub(super) runs: Mutex<Runs>,
}

struct Used {
    block: Block,
    queries: u32,
    /// Each stamp's first query within the block, and its number of views.
    stamps: Vec<(u32, u32)>,
}

impl Stamps {
    /// Room for the stamps of a buffer of this family, or why it can have none.
    pub fn new(timing: &Timing, family: u32, is_simultaneous: bool) -> Result<Self, &'static str> {
        let gpu = &timing.gpu;
        let properties = gpu.timed_family(family)?;
        if gpu.has_performance_queries {
            // Such a query may have to be a buffer's first and last command.
            return Err("a device with performance queries");
        }
        gpu.host_reset.ok_or("a device without host query reset")?;
        if (is_simultaneous || gpu.hardware.is_software) && !can_reset_queries(properties) {
            return Err("a transfer or video buffer whose queries could not be reset");
        }
        let source = Arc::clone(&timing.blocks);
        Ok(Self { source, blocks: Vec::new(), family, resets_itself: is_simultaneous, runs: Mutex::default() })
    }

    fn room(&self) -> u32 {
        self.blocks.last().map_or(0, |used| BLOCK_QUERIES - used.queries)
    }

    unsafe fn add_block(&mut self, gpu: &Gpu, buffer: vk::CommandBuffer) -> Result<(), &'static str> {
        if self.blocks.len() == MAX_BLOCKS {
            return Err("too many timestamps in one command buffer");
        }
        let block = self.source.take(gpu)?;
        self.blocks.push(Used { block, queries: 0, stamps: Vec::with_capacity(BLOCK_QUERIES as usize) });
        // SAFETY: the block is not in use, and callers ask for a reset in the buffer only outside passes.
        unsafe {
            reset(gpu, block, BLOCK_QUERIES);
            if self.resets_itself {
                gpu.api.cmd_reset_query_pool(buffer, block.pool, block.first, BLOCK_QUERIES);
            }
        }
        Ok(())
    }

    /// Queries cannot be reset inside a pass, so this sets some aside for its labels.
    ///
    /// # Safety
    /// `buffer` is being recorded, outside any pass.
    pub unsafe fn prepare_for_pass(&mut self, gpu: &Gpu, buffer: vk::CommandBuffer) {
        if self.resets_itself && self.room() < BLOCK_QUERIES / 2 {
            // SAFETY: the caller's promise. If it fails, so will the stamps, with the same reason.
            let _ = unsafe { self.add_block(gpu, buffer) };
        }
    }

    /// Writes a stamp. `view_mask` is that of the subpass, inside a pass.
    ///
    /// # Safety
    /// `buffer` is being recorded, at a place that takes stamps.
    pub unsafe fn write(
        &mut self,
        gpu: &Gpu,
        buffer: vk::CommandBuffer,
        view_mask: Option<u32>,
    ) -> Result<(), &'static str> {
        let views = view_mask.unwrap_or(0).count_ones().max(1);
        // lavapipe hands a stamp to its rasteriser with whatever is drawn next, and takes it late. Inside a pass a
        // second stamp sends the first off alone, and outside a barrier does, unless it is the buffer's last command.
        let copies = if gpu.hardware.is_software && view_mask.is_some() { 2 } else { 1 };
        // SAFETY: the caller's promise. The queries are reset before each execution.
        unsafe {
            if self.room() < copies * views {
                if self.resets_itself && view_mask.is_some() {
                    return Err("too many labels in a pass of a buffer for simultaneous use");
                }
                self.add_block(gpu, buffer)?;
            }
            let used = self.blocks.last_mut().ok_or(NO_PLACE)?;
            used.stamps.push((used.queries, views));
            for _ in 0..copies {
                let query = used.block.first + used.queries;
                gpu.api.cmd_write_timestamp(buffer, vk::PipelineStageFlags::BOTTOM_OF_PIPE, used.block.pool, query);
                used.queries += views;
            }
            if gpu.hardware.is_software && view_mask.is_none() {
                (0..2).for_each(|_| gpu.drain(buffer));
            }
        }
        Ok(())
    }

    /// Records the copies that fill the mirror, if there is one.
    ///
    /// # Safety
    /// `buffer` is being recorded, and will run after an execution of these stamps.
    pub(super) unsafe fn copy_to_mirror(&self, gpu: &Gpu, buffer: vk::CommandBuffer) {
        const BYTES: u64 = size_of::<u64>() as u64;
        let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
        for Used { block, stamps, .. } in &self.blocks {
            let Some(mirror) = block.mirror else { continue };
            for query in stamps.iter().map(|(offset, _)| block.first + offset) {
                let at = u64::from(query) * BYTES;
                // SAFETY: the caller's promise.
                unsafe {
                    gpu.api.cmd_copy_query_pool_results(buffer, block.pool, query, 1, mirror.buffer, at, BYTES, flags);
                };
            }
        }
    }

    /// The values, if all have been written since the host last reset them. It never waits.
    pub(super) fn read(&self, gpu: &Gpu) -> Option<Values> {
        let ticks = gpu.ticks(gpu.timed_family(self.family).ok()?);
        let mut values = Vec::with_capacity(self.blocks.iter().map(|used| used.stamps.len()).sum());
        for Used { block, queries, stamps } in self.blocks.iter().filter(|used| used.queries > 0) {
            let results = &mut [[0; 2]; BLOCK_QUERIES as usize][..*queries as usize];
            match block.mirror {
                Some(mirror) => {
                    let words = mirror.words[block.first as usize..].iter().map(|word| word.load(Ordering::Acquire));
                    results.iter_mut().zip(words).for_each(|(result, word)| *result = [word; 2]);
                }
                // SAFETY: the queries have been reset.
                None => unsafe { gpu.read_queries(block.pool, block.first, results) },
            }
            for &(offset, views) in stamps {
                let (&[first, _], others) =
                    results[offset as usize..][..views as usize].split_first().filter(|(it, _)| it[1] != 0)?;
                let agrees = |&[other, is_available]: &[u64; 2]| {
                    is_available == 0 || other == 0 || ticks.ns_between(first, other) <= VIEW_SPREAD_NS
                };
                values.push(others.iter().all(agrees).then_some(first));
            }
        }
        Some(values)
    }

    /// # Safety
    /// No execution is pending.
    pub(super) unsafe fn reset(&self, gpu: &Gpu) {
        // SAFETY: the caller's promise.
        self.blocks.iter().filter(|it| it.queries > 0).for_each(|used| unsafe { reset(gpu, used.block, used.queries) });
    }
}

unsafe fn reset(gpu: &Gpu, block: Block, queries: u32) {
    if let Some(reset) = gpu.host_reset {
        // SAFETY: the caller knows that the queries are not in use.
        unsafe { reset(gpu.api.handle(), block.pool, block.first, queries) };
    }
    let words = block.mirror.map_or(&[][..], |mirror| &mirror.words[block.first as usize..][..queries as usize]);
    words.iter().for_each(|word| word.store(0, Ordering::Release));
}

impl Drop for Stamps {
    /// By now the program has begun the buffer again or freed it, and every execution has been reported.
    fn drop(&mut self) {
        self.source.give_back(self.blocks.iter().map(|used| used.block));
    }
}
