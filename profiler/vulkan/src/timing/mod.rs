//! GPU timing. A submit puts a timestamp before and after each batch, and the program's command buffers hold more. A
//! collector thread reads them and moves them to the recorder's clock. Once a mark of our own has passed behind a
//! batch, it frees the batch's slot.

mod backlog;
mod batch;
mod blocks;
mod clock;
mod collector;
mod contents;
mod mark;
mod queue;
mod runs;
mod slots;
mod stamps;
mod submission;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use ash::vk;

pub use self::batch::Batch;
use self::blocks::Blocks;
use self::clock::{Calibration, Ticks};
use self::collector::Collector;
pub use self::queue::Queue;
pub use self::stamps::{NO_PLACE, Stamps};
use crate::SetLoaderData;
use crate::extensions::Hardware;
use crate::guard::{has_panicked, lock};

const NO_VALUES: &str = "the driver gave no timestamps";

/// A device, as timing uses it. Calls through it bypass our hooks.
pub struct Gpu {
    pub api: ash::Device,
    pub hardware: Hardware,
    /// Whether the device spans several physical ones, each with a clock of its own.
    pub is_group: bool,
    pub has_performance_queries: bool,
    pub set_loader_data: Option<SetLoaderData>,
    pub calibrate: Option<vk::PFN_vkGetCalibratedTimestampsKHR>,
    pub host_reset: Option<vk::PFN_vkResetQueryPool>,
    /// Present if the device has timeline semaphores.
    pub wait_semaphores: Option<vk::PFN_vkWaitSemaphores>,
    pub is_lost: AtomicBool,
}

impl Gpu {
    pub fn observe(&self, result: vk::Result) {
        if result == vk::Result::ERROR_DEVICE_LOST && !self.is_lost.swap(true, Ordering::Relaxed) {
            frametrace::note("The Vulkan device was lost, and GPU timing on it ended there.");
        }
    }

    /// A queue family, or why its work cannot be timed.
    fn timed_family(&self, index: u32) -> Result<&vk::QueueFamilyProperties, &'static str> {
        if self.is_group {
            return Err("a device of several GPUs");
        }
        let family = self.hardware.families.get(index as usize).filter(|family| family.timestamp_valid_bits > 0);
        family.ok_or("a queue without timestamps")
    }

    fn ticks(&self, family: &vk::QueueFamilyProperties) -> Ticks {
        Ticks { valid_bits: family.timestamp_valid_bits, ns_per_tick: self.hardware.ns_per_tick }
    }

    /// Gives each query's value, and whether it is available.
    ///
    /// # Safety
    /// The queries exist, and have been reset.
    unsafe fn read_queries(&self, pool: vk::QueryPool, first: u32, results: &mut [[u64; 2]]) {
        let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WITH_AVAILABILITY;
        // SAFETY: the caller's promise.
        match unsafe { self.api.get_query_pool_results(pool, first, results, flags) } {
            Ok(()) | Err(vk::Result::NOT_READY) => {}
            Err(failure) => {
                self.observe(failure);
                results.fill([0; 2]);
            }
        }
    }

    /// Records a barrier behind which all earlier work has ended.
    ///
    /// # Safety
    /// `buffer` is being recorded, outside any pass.
    unsafe fn drain(&self, buffer: vk::CommandBuffer) {
        let (all, flags) = (vk::PipelineStageFlags::ALL_COMMANDS, vk::DependencyFlags::empty());
        // SAFETY: the caller's promise.
        unsafe { self.api.cmd_pipeline_barrier(buffer, all, all, flags, &[], &[], &[]) };
    }

    fn is_lost(&self) -> bool {
        self.is_lost.load(Ordering::Relaxed)
    }
}

/// A list that grows behind a shared reference, so that finding a queue takes no lock.
#[derive(Default)]
struct Queues(OnceLock<Box<(Queue, Queues)>>);

/// The timing of one device.
pub struct Timing {
    pub gpu: Gpu,
    queues: Queues,
    blocks: Arc<Blocks>,
    calibration: Mutex<Option<Calibration>>,
    /// `None` inside if no thread could be started.
    collector: OnceLock<Option<Collector>>,
    process: u32,
}

impl Timing {
    pub fn new(gpu: Gpu) -> Self {
        let process = std::process::id();
        let (queues, blocks, calibration, collector) = Default::default();
        Self { gpu, queues, blocks, calibration, collector, process }
    }

    pub fn add_queue(&self, handle: vk::Queue, family: u32, index: u32) {
        let mut rest = &self.queues;
        loop {
            let (queue, next) =
                &**rest.0.get_or_init(|| Box::new((Queue::new(handle, family, index), Queues::default())));
            if queue.handle == handle {
                return;
            }
            rest = next;
        }
    }

    pub fn queues(&self) -> impl Iterator<Item = &Queue> {
        std::iter::successors(self.queues.0.get(), |link| link.1.0.get()).map(|link| &link.0)
    }

    pub fn queue(&self, handle: vk::Queue) -> Option<&Queue> {
        self.queues().find(|queue| queue.handle == handle)
    }

    pub fn start_collecting(self: &Arc<Self>) {
        self.collector.get_or_init(|| {
            let timing = Arc::clone(self);
            Collector::start(move || timing.collect())
        });
    }

    /// Precedes a submit that we leave as it is. Buffers that were given stamps still write them.
    ///
    /// # Safety
    /// The program is submitting these batches.
    pub unsafe fn pass_through(&self, batches: &[impl Batch]) {
        // SAFETY: the caller's promise.
        unsafe {
            let recordings = batches.iter().flat_map(|batch| batch.recordings().flatten());
            // A forked child may have inherited a lock.
            let stamps = recordings.flat_map(|it| it.all_stamps()).filter(|_| self.process == std::process::id());
            stamps.for_each(|stamps| stamps.start_untimed(&self.gpu));
        }
    }

    fn hurry_collector(&self) {
        if let Some(Some(collector)) = self.collector.get() {
            collector.hurry();
        }
    }

    fn collect(&self) {
        let mut calibration = lock(&self.calibration);
        self.queues().for_each(|queue| queue.collect(&self.gpu, &mut calibration));
    }

    /// Reports what is left and destroys our objects.
    ///
    /// # Safety
    /// The program is destroying the device, and so has no call on it in progress.
    pub unsafe fn destroy(&self) {
        // A forked child has neither the collector nor any right to the parent's objects.
        if crate::guard::has_lost_threads_of(self.process) {
            return;
        }
        if let Some(Some(collector)) = self.collector.get() {
            collector.stop();
        }
        // SAFETY: the caller's promise.
        let idle = Vec::from_iter(self.queues().filter(|queue| unsafe { queue.wait_for_our_work(&self.gpu) }));
        if has_panicked() {
            self.queues().for_each(Queue::abandon);
        } else {
            self.collect();
        }
        // SAFETY: nothing of ours is pending on these queues.
        unsafe {
            idle.iter().for_each(|queue| queue.destroy_objects(&self.gpu));
            if idle.len() == self.queues().count() {
                self.blocks.destroy(&self.gpu);
            }
        }
        self.queues().for_each(|queue| queue.close("the device was destroyed first"));
    }
}
