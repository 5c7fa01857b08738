//! The program's command buffers: what each holds, and the stamps that we write between its commands.
//!
//! A range has two *edges*. An edge writes nothing itself: it makes a stamp due, and that is written just before the
//! next command that gives the GPU work, or at the buffer's end. So edges with no work between them share a stamp, and
//! none falls between a suspended pass and its resumption, even in a buffer that starts there.

mod encoder;
mod names;
mod recording;
pub mod table;

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use ash::vk;
use frametrace::gpu::Depth;

pub use self::encoder::{Encoder, Inside, Kernel, Origin};
pub use self::names::{Name, Views};
pub use self::recording::{Counts, Event, OpenLabels, Recording};
use crate::device::Device;
use crate::guard::lock;

/// How far to look into batches.
pub fn depth() -> Depth {
    frametrace::gpu::settings().depth.unwrap_or(Depth::Pipelines)
}

/// One of the program's command buffers.
pub struct Buffer {
    pub device: Arc<Device>,
    pub encoder: Encoder,
}

/// One device's command pools, which take their buffers with them.
#[derive(Default)]
pub struct CommandPools(Mutex<HashMap<vk::CommandPool, Pool>>);

struct Pool {
    family: u32,
    is_protected: bool,
    buffers: HashSet<vk::CommandBuffer>,
}

impl CommandPools {
    pub fn add(&self, handle: vk::CommandPool, info: &vk::CommandPoolCreateInfo) {
        let is_protected = info.flags.contains(vk::CommandPoolCreateFlags::PROTECTED);
        lock(&self.0).insert(handle, Pool { family: info.queue_family_index, is_protected, buffers: HashSet::new() });
    }

    /// # Safety
    /// The buffers have just been allocated.
    pub unsafe fn allocated(device: &Arc<Device>, info: &vk::CommandBufferAllocateInfo, handles: &[vk::CommandBuffer]) {
        let mut pools = lock(&device.command_pools.0);
        let Some(pool) = pools.get_mut(&info.command_pool) else { return };
        let is_secondary = info.level == vk::CommandBufferLevel::SECONDARY;
        let origin = Origin { family: pool.family, is_protected: pool.is_protected, is_secondary };
        for &handle in handles {
            pool.buffers.insert(handle);
            // SAFETY: no other thread knows the handle yet.
            unsafe {
                table::insert(handle, Buffer { device: Arc::clone(device), encoder: Encoder::new(handle, origin) });
            };
        }
    }

    /// # Safety
    /// The program is freeing the buffers.
    pub unsafe fn free(&self, pool: vk::CommandPool, handles: &[vk::CommandBuffer]) {
        if let Some(pool) = lock(&self.0).get_mut(&pool) {
            // SAFETY: the caller's promise.
            handles.iter().filter(|handle| pool.buffers.remove(handle)).for_each(|&it| unsafe { table::remove(it) });
        }
    }

    /// Forgets one pool, or all.
    ///
    /// # Safety
    /// The program is destroying that pool, or the device.
    pub unsafe fn destroy(&self, only: Option<vk::CommandPool>) {
        let mut pools = lock(&self.0);
        let ended = match only {
            Some(handle) => Vec::from_iter(pools.remove(&handle)),
            None => pools.drain().map(|(_, pool)| pool).collect(),
        };
        // SAFETY: the caller's promise.
        ended.into_iter().flat_map(|pool| pool.buffers).for_each(|handle| unsafe { table::remove(handle) });
    }
}
