//! How we learn that a submit has ended, so that its slots may be read and reused.

use ash::vk;

use super::Gpu;

/// Something of ours that a queue signals after a submit. One queue's marks pass in order.
#[derive(Clone, Copy)]
pub enum Mark {
    /// A value of the queue's timeline, signalled by one more batch in the program's own call.
    Timeline(vk::Semaphore, u64),
    /// For devices without timelines. It can take a second submit, and NVIDIA's driver takes 0.3 ms to create one.
    Fence(vk::Fence),
}

impl Mark {
    pub fn fence(self) -> Option<vk::Fence> {
        if let Self::Fence(fence) = self { Some(fence) } else { None }
    }

    /// `SUCCESS` once the mark has passed.
    ///
    /// # Safety
    /// The mark was submitted on this device, and no other thread is resetting it.
    pub unsafe fn wait(self, gpu: &Gpu, timeout_ns: u64) -> vk::Result {
        let device = gpu.api.handle();
        // SAFETY: the caller's promise.
        let result = unsafe {
            match self {
                Self::Timeline(semaphore, value) => gpu.wait_semaphores.map_or(vk::Result::ERROR_UNKNOWN, |wait| {
                    wait(
                        device,
                        &vk::SemaphoreWaitInfo::default().semaphores(&[semaphore]).values(&[value]),
                        timeout_ns,
                    )
                }),
                Self::Fence(fence) => (gpu.api.fp_v1_0().wait_for_fences)(device, 1, &fence, vk::TRUE, timeout_ns),
            }
        };
        gpu.observe(result);
        result
    }
}
