//! The Vulkan objects that time one queue. A slot is a pair of queries and the two command buffers that write them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use ash::prelude::VkResult;
use ash::vk::{self, Handle as _};

use super::Gpu;
use super::clock::Ticks;
use super::mark::Mark;
use crate::extensions::can_reset_queries;

/// How many batches of one queue can await collection. Slots are made as they are needed, and reused.
const MAX_SLOTS: u32 = 4096;

pub const NO_MEMORY: &str = "the driver could not create timing objects";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slot {
    index: u32,
    pub stamps: [vk::CommandBuffer; 2],
}

impl Slot {
    /// Whether taking this slot means that another sixteenth of them is in use, which is worth an early collection.
    pub fn is_milestone(self) -> bool {
        (self.index + 1).is_multiple_of(MAX_SLOTS / 16)
    }
}

/// Objects that are ready for another use.
#[derive(Default)]
pub struct Spares {
    /// Lowest first, so that slots in use together are neighbours and can be read together.
    slots: BinaryHeap<Reverse<Slot>>,
    pub fences: Vec<vk::Fence>,
}

impl Spares {
    pub fn take_slot(&mut self) -> Option<Slot> {
        self.slots.pop().map(|slot| slot.0)
    }

    pub fn return_slots(&mut self, slots: impl IntoIterator<Item = Slot>) {
        self.slots.extend(slots.into_iter().map(Reverse));
    }
}

/// The pools that slots are made from.
pub struct Pools {
    commands: vk::CommandPool,
    pub queries: Queries,
    slot_count: u32,
    /// Our timeline and its latest value.
    timeline: Option<(vk::Semaphore, u64)>,
    fences: Vec<vk::Fence>,
}

/// What it takes to read slots.
#[derive(Clone, Copy)]
pub struct Queries {
    pool: vk::QueryPool,
    /// Set for families whose command buffers cannot reset queries.
    host_reset: Option<vk::PFN_vkResetQueryPool>,
    pub ticks: Ticks,
}

impl Pools {
    /// The pools for a queue of this family, or why it cannot be timed.
    pub fn create(gpu: &Gpu, family_index: u32) -> Result<Self, &'static str> {
        if gpu.is_group {
            return Err("a device of several GPUs");
        }
        let family = gpu.hardware.families.get(family_index as usize).filter(|family| family.timestamp_valid_bits > 0);
        let family = family.ok_or("a queue without timestamps")?;
        let host_reset = match can_reset_queries(family) {
            true => None,
            false => Some(gpu.host_reset.ok_or("a transfer or video queue without host query reset")?),
        };
        let ticks = Ticks { valid_bits: family.timestamp_valid_bits, ns_per_tick: gpu.hardware.ns_per_tick };
        let queries =
            vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(2 * MAX_SLOTS);
        let commands = vk::CommandPoolCreateInfo::default().queue_family_index(family_index);
        // SAFETY: the device is live, and has a queue of this family.
        unsafe {
            let pool = gpu.api.create_query_pool(&queries, None).map_err(|_| NO_MEMORY)?;
            let Ok(commands) = gpu.api.create_command_pool(&commands, None) else {
                gpu.api.destroy_query_pool(pool, None);
                return Err(NO_MEMORY);
            };
            let mut kind = vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
            let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
            let timeline = gpu.wait_semaphores.and_then(|_| Some((gpu.api.create_semaphore(&info, None).ok()?, 0)));
            let queries = Queries { pool, host_reset, ticks };
            Ok(Self { commands, queries, slot_count: 0, timeline, fences: Vec::new() })
        }
    }

    pub fn new_slot(&mut self, gpu: &Gpu) -> Result<Slot, &'static str> {
        if self.slot_count == MAX_SLOTS {
            return Err("too many batches in flight");
        }
        // Counted even on failure, which bounds what repeated failures can leave in the pool.
        let index = self.slot_count;
        self.slot_count += 1;
        Ok(Slot { index, stamps: self.record_stamps(gpu, 2 * index).map_err(|_| NO_MEMORY)? })
    }

    fn record_stamps(&mut self, gpu: &Gpu, first_query: u32) -> VkResult<[vk::CommandBuffer; 2]> {
        let (api, queries) = (&gpu.api, self.queries);
        let allocation = vk::CommandBufferAllocateInfo::default().command_pool(self.commands).command_buffer_count(2);
        // SAFETY: `&mut self` is the command pool's synchronization, and these queries are not in use.
        unsafe {
            let buffers = api.allocate_command_buffers(&allocation)?;
            for (&buffer, query) in buffers.iter().zip(first_query..) {
                if let Some(set_loader_data) = gpu.set_loader_data {
                    set_loader_data(api.handle(), buffer.as_raw() as _).result()?;
                }
                api.begin_command_buffer(buffer, &vk::CommandBufferBeginInfo::default())?;
                match queries.host_reset {
                    Some(reset) => reset(api.handle(), queries.pool, query, 1),
                    None if query == first_query => api.cmd_reset_query_pool(buffer, queries.pool, query, 2),
                    None => {}
                }
                // An earlier stage would not wait for the previous batch, and so would count its tail again.
                api.cmd_write_timestamp(buffer, vk::PipelineStageFlags::BOTTOM_OF_PIPE, queries.pool, query);
                if gpu.hardware.is_software && query == first_query && queries.host_reset.is_none() {
                    // lavapipe hands a stamp to its rasteriser with whatever is drawn next, so the opening one would
                    // follow the batch's first copies and clears. A barrier has it taken now, unless nothing comes after.
                    let (all, flags) = (vk::PipelineStageFlags::ALL_COMMANDS, vk::DependencyFlags::empty());
                    api.cmd_pipeline_barrier(buffer, all, all, flags, &[], &[], &[]);
                    api.cmd_reset_query_pool(buffer, queries.pool, query + 1, 1);
                }
                api.end_command_buffer(buffer)?;
            }
            Ok([buffers[0], buffers[1]])
        }
    }

    /// The mark for the next submit. `spare` offers a fence, should one be needed.
    pub fn next_mark(&mut self, gpu: &Gpu, spare: impl FnOnce() -> Option<vk::Fence>) -> Result<Mark, &'static str> {
        if let Some((timeline, value)) = &mut self.timeline {
            *value += 1;
            return Ok(Mark::Timeline(*timeline, *value));
        }
        if let Some(fence) = spare() {
            return Ok(Mark::Fence(fence));
        }
        // SAFETY: the device is live.
        let fence = unsafe { gpu.api.create_fence(&vk::FenceCreateInfo::default(), None) }.map_err(|_| NO_MEMORY)?;
        self.fences.push(fence);
        Ok(Mark::Fence(fence))
    }

    /// # Safety
    /// No slot or mark is pending.
    pub unsafe fn destroy(self, gpu: &Gpu) {
        // SAFETY: the caller's promise.
        unsafe {
            self.fences.into_iter().for_each(|fence| gpu.api.destroy_fence(fence, None));
            self.timeline.into_iter().for_each(|(timeline, _)| gpu.api.destroy_semaphore(timeline, None));
            gpu.api.destroy_command_pool(self.commands, None);
            gpu.api.destroy_query_pool(self.queries.pool, None);
        }
    }
}

impl Queries {
    /// The begin and end ticks of each slot, which is then ready for reuse.
    ///
    /// lavapipe's `lvp_GetQueryPoolResults` waits for the whole device, whatever the flags. So neighbours share one
    /// read, and no thread of the program makes one or waits for a lock that is held during one.
    ///
    /// # Safety
    /// A mark submitted after these slots has passed.
    pub unsafe fn take(self, gpu: &Gpu, slots: &[Slot]) -> Vec<Option<[u64; 2]>> {
        let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WITH_AVAILABILITY;
        let mut ticks = Vec::with_capacity(slots.len());
        for run in slots.chunk_by(|slot, next| slot.index + 1 == next.index) {
            let first_query = 2 * run[0].index;
            let mut results = vec![[0u64; 2]; 2 * run.len()];
            // SAFETY: the queries were written and are no longer in use.
            unsafe {
                match gpu.api.get_query_pool_results(self.pool, first_query, &mut results, flags) {
                    Ok(()) | Err(vk::Result::NOT_READY) => {}
                    Err(failure) => {
                        gpu.observe(failure);
                        results.fill([0; 2]);
                    }
                }
                if let Some(reset) = self.host_reset {
                    reset(gpu.api.handle(), self.pool, first_query, results.len() as u32);
                }
            }
            ticks.extend(
                results.as_chunks().0.iter().map(|&[[begin, has_begin], [end, has_end]]| {
                    (has_begin != 0 && has_end != 0).then_some([begin, end])
                }),
            );
        }
        ticks
    }
}
