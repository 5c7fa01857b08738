//! Queues and submits.

use ash::vk;
use frametrace::gpu::FrameSource;

use super::present::{end_frame, end_frame_at_boundary};
use crate::boundaries::hide_from_queue;
use crate::chain::{Copies, array};
use crate::commands::Counts;
use crate::device::{Device, Recorded, Role};
use crate::frames::is_last_submit;
use crate::guard::{contained, lock};
use crate::signals::Signal;
use crate::timing::Batch;

pub unsafe extern "system" fn get_device_queue(handle: vk::Device, family: u32, index: u32, queue: *mut vk::Queue) {
    // SAFETY: the program's own arguments.
    unsafe {
        let (next, device) = resolve!(handle, get_device_queue, else return);
        next(handle, family, index, queue);
        device.key.hand_down(handle, || [*queue]);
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
        device.key.hand_down(handle, || [*queue]);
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
    given: &[B],
    fence: vk::Fence,
    call_down: impl FnOnce(&[B], vk::Fence) -> vk::Result,
) -> vk::Result {
    // One name for all three calls, so that a build which moves to another still compares.
    let mut span = frametrace::scope!("vkQueueSubmit");
    let (mut copies, mut counts) = (Copies::default(), Counts::default());
    // SAFETY: the batches are the program's, for this queue, and this is its call on the queue.
    unsafe {
        let batches = hide_from_queue(device.hides_boundaries, given, &mut copies);
        let prepared = device.record(|recorded| {
            // Once the call has gone down, another thread may see the work end and record the buffers anew.
            batches.iter().flat_map(|batch| batch.recordings().flatten()).for_each(|it| counts += it.counts);
            let queue = recorded.timing.queue(handle)?;
            if queue.open(&recorded.timing.gpu) {
                recorded.describe(Role::Submits);
                recorded.timing.start_collecting();
            }
            if queue.skips(batches) {
                return None;
            }
            Some((recorded, queue.prepare(&recorded.timing.gpu, batches, fence)?))
        });
        let result = match prepared.flatten() {
            None => {
                device.recorded.as_ref().inspect(|recorded| _ = contained(|| recorded.timing.pass_through(batches)));
                device.observe(call_down(batches, fence))
            }
            Some((recorded, submission)) => {
                let result = device.observe(call_down(submission.batches(), submission.fence()));
                let expect = |signal, source| lock(&recorded.signals).expect(signal, source);
                let finish = || {
                    let outcome = submission.finish(&recorded.timing, result, |index, source| {
                        batches[index].timeline_signals().for_each(|signal| expect(signal, source));
                    });
                    if let Some(source) = outcome.fence_source.filter(|_| fence != vk::Fence::null()) {
                        expect(Signal::Fence(fence), source);
                    }
                    outcome.last_timed
                };
                if let Some(batch) = contained(finish).flatten() {
                    span.arg("batch", batch);
                }
                result
            }
        };
        drop(span);
        if result == vk::Result::SUCCESS {
            device.record(|recorded| count_and_end_frames(recorded, handle, given, counts));
        }
        result
    }
}

/// A submit belongs to the frame that it ends.
unsafe fn count_and_end_frames<B: Batch>(recorded: &Recorded, queue: vk::Queue, batches: &[B], counts: Counts) {
    counts.report_submit();
    // SAFETY: the chains are the program's.
    batches.iter().for_each(|batch| unsafe { end_frame_at_boundary(recorded, queue, batch.chain()) });
    if counts.frame_labels > 0 {
        end_frame(recorded, queue, FrameSource::Label);
    }
    if is_last_submit() {
        end_frame(recorded, queue, FrameSource::Submits);
    }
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
            let mut copies = Copies::default();
            let binds = hide_from_queue(device.hides_boundaries, array(binds, count), &mut copies);
            device.observe(next(queue, count, binds.as_ptr(), fence))
        };
        if result == vk::Result::SUCCESS {
            device.record(|recorded| {
                array(binds, count).iter().for_each(|it| end_frame_at_boundary(recorded, queue, it.p_next));
            });
        }
        result
    }
}
