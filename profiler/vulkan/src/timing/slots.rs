//! The Vulkan objects that time one queue. A slot is a pair of queries and the two command buffers that write them.

use ash::prelude::VkResult;
use ash::vk::{self, Handle as _};

use super::Gpu;
use super::clock::Ticks;
use super::contents::Contents;
use super::mark::Mark;
use crate::extensions::can_reset_queries;

/// How many batches of one queue can await collection. Slots are made as they are needed, and reused.
const MAX_SLOTS: u32 = 4096;

pub const NO_MEMORY: &str = "the driver could not create timing objects";

#[derive(Clone, Copy)]
pub struct Slot {
    index: u32,
    /// Whether the closing buffer goes on to copy a batch's inner stamps.
    has_copies: bool,
    pub stamps: [vk::CommandBuffer; 2],
}

/// Objects that are ready for another use.
#[derive(Default)]
pub struct Spares {
    slots: Vec<Slot>,
    pub fences: Vec<vk::Fence>,
}

impl Spares {
    /// Moves all slots to an empty list, whose last is the next to use.
    pub fn hand_over_slots(&mut self, empty: &mut Vec<Slot>) {
        std::mem::swap(&mut self.slots, empty);
    }

    /// They are taken again in the order given, so that neighbours stay in use together and can be read together.
    pub fn return_slots(&mut self, slots: impl DoubleEndedIterator<Item = Slot>) {
        self.slots.extend(slots.rev());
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
    /// `None` if the opening command buffer resets the slot, which takes an NVIDIA GPU 5 us.
    host_reset: Option<vk::PFN_vkResetQueryPool>,
    /// Whether a slot may be read before a mark has passed: its stamps are then available only if they are new.
    pub can_read_early: bool,
    pub ticks: Ticks,
}

impl Pools {
    /// The pools for a queue of this family, or why it cannot be timed.
    pub fn create(gpu: &Gpu, family_index: u32) -> Result<Self, &'static str> {
        let family = gpu.timed_family(family_index)?;
        let is_software = gpu.hardware.is_software;
        let host_reset = match can_reset_queries(family) {
            true => gpu.host_reset.filter(|_| !is_software),
            false => Some(gpu.host_reset.ok_or("a transfer or video queue without host query reset")?),
        };
        let queries =
            vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(2 * MAX_SLOTS);
        let mut commands = vk::CommandPoolCreateInfo::default().queue_family_index(family_index);
        if is_software {
            commands.flags = vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER;
        }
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
            let can_read_early = host_reset.is_some() && timeline.is_some() && !is_software;
            let queries = Queries { pool, host_reset, can_read_early, ticks: gpu.ticks(family) };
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
        Ok(Slot { index, has_copies: false, stamps: self.record_stamps(gpu, 2 * index).map_err(|_| NO_MEMORY)? })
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
                    gpu.drain(buffer);
                    api.cmd_reset_query_pool(buffer, queries.pool, query + 1, 1);
                }
                api.end_command_buffer(buffer)?;
            }
            Ok([buffers[0], buffers[1]])
        }
    }

    /// On a software driver, has the slot's closing buffer copy the stamps of `contents` to their mirrors.
    ///
    /// # Safety
    /// The slot is not in use, and will enclose the batch of `contents`. If this fails, the slot is not used again.
    pub unsafe fn follow_with_copies(
        &mut self,
        gpu: &Gpu,
        slot: &mut Slot,
        contents: Option<&Contents>,
    ) -> VkResult<()> {
        let contents = contents.filter(|contents| gpu.hardware.is_software && contents.has_stamps());
        if !std::mem::replace(&mut slot.has_copies, contents.is_some()) && contents.is_none() {
            return Ok(());
        }
        let (api, [_, buffer]) = (&gpu.api, slot.stamps);
        // SAFETY: the caller's promise, and `&mut self` is the command pool's synchronization.
        unsafe {
            let after_copies = |stage, access| {
                let barrier = vk::MemoryBarrier::default().src_access_mask(vk::AccessFlags::TRANSFER_WRITE);
                let (barriers, flags) = ([barrier.dst_access_mask(access)], vk::DependencyFlags::empty());
                api.cmd_pipeline_barrier(buffer, vk::PipelineStageFlags::TRANSFER, stage, flags, &barriers, &[], &[]);
            };
            api.begin_command_buffer(buffer, &vk::CommandBufferBeginInfo::default())?;
            api.cmd_write_timestamp(
                buffer,
                vk::PipelineStageFlags::BOTTOM_OF_PIPE,
                self.queries.pool,
                2 * slot.index + 1,
            );
            if let Some(contents) = contents {
                after_copies(vk::PipelineStageFlags::TRANSFER, vk::AccessFlags::TRANSFER_WRITE);
                contents.copy_to_mirrors(gpu, buffer);
                after_copies(vk::PipelineStageFlags::HOST, vk::AccessFlags::HOST_READ);
            }
            api.end_command_buffer(buffer)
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

/// The first query and the number of queries of each run of neighbouring slots.
fn query_runs(slots: &[Slot]) -> impl Iterator<Item = (u32, usize)> {
    slots.chunk_by(|slot, next| slot.index + 1 == next.index).map(|run| (2 * run[0].index, 2 * run.len()))
}

impl Queries {
    /// The begin and end ticks of each slot that has both.
    ///
    /// lavapipe's `lvp_GetQueryPoolResults` waits for the whole device, whatever the flags. So neighbours share one
    /// read, and no thread of the program makes one or waits for a lock that is held during one.
    ///
    /// # Safety
    /// A mark submitted after these slots has passed, or they can be read early.
    pub unsafe fn read(self, gpu: &Gpu, slots: &[Slot]) -> Vec<Option<[u64; 2]>> {
        let mut results = Vec::with_capacity(2 * slots.len());
        for (first, count) in query_runs(slots) {
            let start = results.len();
            results.resize(start + count, [0; 2]);
            // SAFETY: the caller's promise.
            unsafe { gpu.read_queries(self.pool, first, &mut results[start..]) };
        }
        let ticks = |&[[begin, has_begin], [end, has_end]]: &[[u64; 2]; 2]| {
            (has_begin != 0 && has_end != 0).then_some([begin, end])
        };
        results.as_chunks().0.iter().map(ticks).collect()
    }

    /// Makes slots ready for reuse.
    ///
    /// # Safety
    /// A mark submitted after these slots has passed.
    pub unsafe fn reset(self, gpu: &Gpu, slots: &[Slot]) {
        if let Some(reset) = self.host_reset {
            // SAFETY: the caller's promise.
            query_runs(slots)
                .for_each(|(first, count)| unsafe { reset(gpu.api.handle(), self.pool, first, count as u32) });
        }
    }
}
