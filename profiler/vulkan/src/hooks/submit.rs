//! Queues and submits.

use ash::vk;

use super::present::end_frame_at_boundary;
use crate::chain::array;
use crate::device::{Device, Role};
use crate::guard::{contained, lock};
use crate::signals::Signal;
use crate::timing::Batch;

pub unsafe extern "system" fn get_device_queue(handle: vk::Device, family: u32, index: u32, queue: *mut vk::Queue) {
    // SAFETY: the program's own arguments.
    unsafe {
        let (next, device) = resolve!(handle, get_device_queue, else return);
        next(handle, family, index, queue);
        device.record(|recorded| recorded.timing.add_queue(*queue, family, index));
    }
}

pub unsafe extern "system" fn get_device_queue2(
    handle: vk::Device,
    info: *const vk::DeviceQueueInfo2,
    queue: *mut vk::Queue,
) {
    // SAFETY: the program's own arguments.
    unsafe {
        let (next, device) = resolve!(handle, get_device_queue2, else return);
        next(handle, info, queue);
        device.record(|recorded| recorded.timing.add_queue(*queue, (*info).queue_family_index, (*info).queue_index));
    }
}

macro_rules! submit_hook {
    ($hook:ident, $batch:ty) => {
        pub unsafe extern "system" fn $hook(
            queue: vk::Queue,
            count: u32,
            batches: *const $batch,
            fence: vk::Fence,
        ) -> vk::Result {
            // SAFETY: the program's own arguments, or a valid rewriting of them.
            unsafe {
                let (next, device) = resolve!(queue, $hook);
                submit(&device, queue, array(batches, count), fence, |batches, fence| {
                    next(queue, batches.len() as u32, batches.as_ptr(), fence)
                })
            }
        }
    };
}

submit_hook!(queue_submit, vk::SubmitInfo);
submit_hook!(queue_submit2, vk::SubmitInfo2);
submit_hook!(queue_submit2_khr, vk::SubmitInfo2);

unsafe fn submit<B: Batch>(
    device: &Device,
    handle: vk::Queue,
    batches: &[B],
    fence: vk::Fence,
    call_down: impl FnOnce(&[B], vk::Fence) -> vk::Result,
) -> vk::Result {
    // One name for all three calls, so that a build which moves to another still compares.
    let mut span = frametrace::scope!("vkQueueSubmit");
    let prepared = device.record(|recorded| {
        let queue = recorded.timing.queue(handle)?;
        if queue.open(&recorded.timing.gpu) {
            recorded.describe(Role::Submits);
            recorded.timing.start_collecting();
        }
        // SAFETY: the batches are the program's, for this queue.
        Some((recorded, unsafe { queue.prepare(&recorded.timing.gpu, batches, fence) }?))
    });
    let result = match prepared.flatten() {
        None => device.observe(call_down(batches, fence)),
        Some((recorded, submission)) => {
            let result = device.observe(call_down(submission.batches(), submission.fence()));
            // SAFETY: this is still the program's call on the queue.
            let expect = || unsafe {
                let outcome = submission.finish(&recorded.timing, result);
                let mut signals = lock(&recorded.signals);
                for (batch, source) in batches.iter().zip(&outcome.sources) {
                    let Some(source) = *source else { continue };
                    batch.timeline_signals().for_each(|signal| signals.expect(signal, source));
                }
                if let Some(&Some(source)) = outcome.sources.last().filter(|_| fence != vk::Fence::null()) {
                    signals.expect(Signal::Fence(fence), source);
                }
                outcome.last_timed
            };
            if let Some(batch) = contained(expect).flatten() {
                span.arg("batch", batch);
            }
            result
        }
    };
    drop(span);
    if result == vk::Result::SUCCESS {
        // SAFETY: the chains are the program's.
        device.record(|recorded| batches.iter().for_each(|it| unsafe { end_frame_at_boundary(recorded, it.chain()) }));
    }
    result
}

pub unsafe extern "system" fn queue_bind_sparse(
    queue: vk::Queue,
    count: u32,
    binds: *const vk::BindSparseInfo,
    fence: vk::Fence,
) -> vk::Result {
    // SAFETY: the program's own arguments.
    unsafe {
        let (next, device) = resolve!(queue, queue_bind_sparse);
        let result = {
            let _span = frametrace::scope!("vkQueueBindSparse");
            device.observe(next(queue, count, binds, fence))
        };
        if result == vk::Result::SUCCESS {
            device.record(|recorded| {
                array(binds, count).iter().for_each(|it| end_frame_at_boundary(recorded, it.p_next));
            });
        }
        result
    }
}
