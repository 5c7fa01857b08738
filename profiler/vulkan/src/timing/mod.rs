//! GPU timing. A submit puts a timestamp before and after each batch and follows them with a mark of our own. Once
//! that has passed, a collector thread reads the stamps, moves them to the recorder's clock, and frees their slots.

mod batch;
mod clock;
mod collector;
mod mark;
mod queue;
mod slots;
mod submission;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use ash::vk;

pub use self::batch::Batch;
use self::clock::Calibration;
use self::collector::Collector;
pub use self::queue::Queue;
use crate::SetLoaderData;
use crate::extensions::Hardware;
use crate::guard::{has_panicked, lock};

/// A device, as timing uses it. Calls through it bypass our hooks.
pub struct Gpu {
    pub api: ash::Device,
    pub hardware: Hardware,
    /// Whether the device spans several physical ones, each with a clock of its own.
    pub is_group: bool,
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
    calibration: Mutex<Option<Calibration>>,
    /// `None` inside if no thread could be started.
    collector: OnceLock<Option<Collector>>,
    process: u32,
}

impl Timing {
    pub fn new(gpu: Gpu) -> Self {
        let process = std::process::id();
        Self { gpu, queues: Queues::default(), calibration: Mutex::default(), collector: OnceLock::new(), process }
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
        if self.process != std::process::id() {
            return;
        }
        if let Some(Some(collector)) = self.collector.get() {
            collector.stop();
        }
        let idle = Vec::from_iter(self.queues().filter(|queue| queue.wait_for_our_marks(&self.gpu)));
        if has_panicked() {
            self.queues().for_each(Queue::abandon);
        } else {
            self.collect();
        }
        // SAFETY: nothing of ours is pending on these queues.
        idle.into_iter().for_each(|queue| unsafe { queue.destroy_objects(&self.gpu) });
        self.queues().for_each(|queue| queue.close("the device was destroyed first"));
    }
}
