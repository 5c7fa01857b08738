//! The queries for stamps inside the program's command buffers, handed out in blocks.

use std::sync::Mutex;
use std::sync::atomic::AtomicU64;

use ash::prelude::VkResult;
use ash::vk;

use super::Gpu;
use super::slots::NO_MEMORY;
use crate::guard::lock;

/// Enough for two stamps in a subpass of 32 views, which is the most that a mask can name.
pub const BLOCK_QUERIES: u32 = 64;
const POOL_QUERIES: u32 = 64 * BLOCK_QUERIES;
const MAX_POOLS: usize = 256;

#[derive(Clone, Copy)]
pub struct Block {
    pub pool: vk::QueryPool,
    pub first: u32,
    pub mirror: Option<Mirror>,
}

/// Mapped memory with a word for each query of a pool. lavapipe answers a read of queries only once the whole device
/// is idle, so on software drivers the queue copies stamps here, and the host reads this.
#[derive(Clone, Copy)]
pub struct Mirror {
    pub buffer: vk::Buffer,
    memory: vk::DeviceMemory,
    /// Valid until the device is destroyed. Zero stands for a stamp that has not arrived.
    pub words: &'static [AtomicU64],
}

#[derive(Default)]
pub struct Blocks {
    free: Mutex<Vec<Block>>,
    /// The first block of each.
    pools: Mutex<Vec<Block>>,
}

impl Blocks {
    /// A block whose queries are in any state, and not in use.
    pub fn take(&self, gpu: &Gpu) -> Result<Block, &'static str> {
        if let Some(block) = lock(&self.free).pop() {
            return Ok(block);
        }
        if lock(&self.pools).len() >= MAX_POOLS {
            return Err("too many command buffers with timestamps");
        }
        let block = create_pool(gpu).map_err(|_| NO_MEMORY)?;
        lock(&self.pools).push(block);
        let rest = (1..POOL_QUERIES / BLOCK_QUERIES).map(|index| Block { first: index * BLOCK_QUERIES, ..block });
        self.give_back(rest);
        Ok(block)
    }

    pub fn give_back(&self, blocks: impl Iterator<Item = Block>) {
        lock(&self.free).extend(blocks);
    }

    /// # Safety
    /// No block is in use, or is used again.
    pub unsafe fn destroy(&self, gpu: &Gpu) {
        for block in std::mem::take(&mut *lock(&self.pools)) {
            // SAFETY: the caller's promise.
            unsafe {
                gpu.api.destroy_query_pool(block.pool, None);
                block.mirror.inspect(|mirror| mirror.destroy(gpu));
            }
        }
    }
}

fn create_pool(gpu: &Gpu) -> VkResult<Block> {
    let info = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(POOL_QUERIES);
    // SAFETY: the device is live.
    unsafe {
        let pool = gpu.api.create_query_pool(&info, None)?;
        let mirror = gpu.hardware.is_software.then(|| Mirror::create(gpu)).transpose();
        Ok(Block { pool, first: 0, mirror: mirror.inspect_err(|_| gpu.api.destroy_query_pool(pool, None))? })
    }
}

impl Mirror {
    fn create(gpu: &Gpu) -> VkResult<Self> {
        let bytes = u64::from(POOL_QUERIES) * size_of::<u64>() as u64;
        let info = vk::BufferCreateInfo::default().size(bytes).usage(vk::BufferUsageFlags::TRANSFER_DST);
        // SAFETY: the device is live, and the memory stays mapped for as long as it is.
        unsafe {
            let mut mirror =
                Self { buffer: gpu.api.create_buffer(&info, None)?, memory: vk::DeviceMemory::null(), words: &[] };
            let mut fill_in = || {
                let needs = gpu.api.get_buffer_memory_requirements(mirror.buffer);
                let types = needs.memory_type_bits & gpu.hardware.coherent_memory_types;
                let index = std::num::NonZero::new(types).ok_or(vk::Result::ERROR_UNKNOWN)?.trailing_zeros();
                let info = vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(index);
                mirror.memory = gpu.api.allocate_memory(&info, None)?;
                gpu.api.bind_buffer_memory(mirror.buffer, mirror.memory, 0)?;
                let words = gpu.api.map_memory(mirror.memory, 0, bytes, vk::MemoryMapFlags::empty())?;
                mirror.words = std::slice::from_raw_parts(words.cast(), POOL_QUERIES as usize);
                Ok(())
            };
            fill_in().inspect_err(|_| mirror.destroy(gpu)).map(|()| mirror)
        }
    }

    unsafe fn destroy(&self, gpu: &Gpu) {
        // SAFETY: the caller knows that neither is in use.
        unsafe {
            gpu.api.destroy_buffer(self.buffer, None);
            gpu.api.free_memory(self.memory, None);
        }
    }
}
