//! The layer above a mock driver: exactly what goes down, and the hardware and failures that lavapipe lacks.

use std::collections::BTreeMap;
use std::ffi::{c_char, c_void};
use std::ptr::null;

use ash::vk::{self, Handle as _};

use crate::mock_driver::{GRAPHICS, Instance, TRANSFER, WITHOUT_TIMESTAMPS, WORK_NS, create_device, driver};
use crate::mock_gpu::Command;
use crate::sandbox::{Sandbox, as_own_process, eventually, succeed};
use crate::trace::Trace;

const ALL_COMMANDS: u64 = vk::PipelineStageFlags2::ALL_COMMANDS.as_raw();

pub struct Program {
    pub instance: Instance,
    pub device: ash::Device,
    pub queues: [vk::Queue; 3],
    work: [vk::CommandBuffer; 1],
}

impl Program {
    pub fn new(features: *const c_void) -> Self {
        Self::with_extensions(features, &[])
    }

    pub fn with_extensions(features: *const c_void, extensions: &[*const c_char]) -> Self {
        let (instance, device) = create_device(features, extensions);
        let queues = [0, 1, 2].map(|family| unsafe { device.get_device_queue(family, 0) });
        Self { instance, device, queues, work: [vk::CommandBuffer::from_raw(1)] }
    }

    pub fn batch(&self) -> vk::SubmitInfo<'_> {
        vk::SubmitInfo::default().command_buffers(&self.work)
    }

    pub fn submit(&self, family: u32, batch: vk::SubmitInfo) -> ash::prelude::VkResult<()> {
        unsafe { self.device.queue_submit(self.queues[family as usize], &[batch], vk::Fence::null()) }
    }

    pub fn run(&self, family: u32) {
        self.submit(family, self.batch()).unwrap();
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        unsafe { self.device.destroy_device(None) };
    }
}

/// Records `frame` as one frame, after which the layer must have destroyed all that it made.
pub fn record(frame: impl FnOnce()) -> Trace {
    record_with(&[], || {
        frametrace::frame();
        frame();
        frametrace::frame();
    })
}

/// Records a program that ends its own frames, with some settings.
pub fn record_with(settings: &[(&str, &str)], program: impl FnOnce()) -> Trace {
    let program = as_own_process(|| {
        program();
        assert_eq!(driver().live_objects.len(), 0);
    });
    let sandbox = Sandbox::new();
    succeed(program(sandbox.command("env").env("FRAMETRACE", "1").envs(settings.iter().copied())));
    sandbox.only_trace()
}

/// Checks that the timed batches each took one command buffer's time, less any overlap that calibration implied.
fn assert_timed(trace: &Trace, count: usize) {
    let lengths = Vec::from_iter(trace.batches().into_values().map(|(start, end)| end - start));
    assert_eq!(lengths.len(), count);
    assert!(lengths.iter().all(|us| (us - WORK_NS as f64 / 1e3).abs() < 2.0), "{lengths:?}");
}

#[test]
fn batches_are_enclosed_and_their_waits_widened_in_both_forms() {
    let trace = record(|| unsafe {
        let program = Program::new(null());
        let (queue, fence, semaphores) = (program.queues[0], vk::Fence::from_raw(7), [vk::Semaphore::from_raw(8)]);
        let wait_only = vk::SubmitInfo::default().wait_semaphores(&semaphores);
        let wait_only = wait_only.wait_dst_stage_mask(&[vk::PipelineStageFlags::COLOR_ATTACHMENT_OUTPUT]);
        let buffers = [1, 2].map(vk::CommandBuffer::from_raw);
        program.device.queue_submit(queue, &[wait_only, wait_only.command_buffers(&buffers)], fence).unwrap();

        let waits = [vk::SemaphoreSubmitInfo::default().stage_mask(vk::PipelineStageFlags2::COPY)];
        let wait_only = vk::SubmitInfo2::default().wait_semaphore_infos(&waits);
        let buffers = buffers.map(|buffer| vk::CommandBufferSubmitInfo::default().command_buffer(buffer));
        program.device.queue_submit2(queue, &[wait_only, wait_only.command_buffer_infos(&buffers)], fence).unwrap();

        let driver = driver();
        for pair in driver.batches.chunks(2) {
            assert!(pair[0].buffers.is_empty() && matches!(pair[1].buffers[..], [_, 1, 2, _]), "{pair:?}");
            assert!(pair.iter().all(|batch| batch.wait_masks == [ALL_COMMANDS]), "{pair:?}");
        }
        assert_eq!(driver.fences, [fence; 2], "there is no second submit");
    });
    trace.assert_complete(1);
    assert_eq!(trace.gpu_busy_ms(), 4.0 * WORK_NS as f64 / 1e6);
    assert_eq!(trace.arguments("thread_name", "queue"), ["family 0 queue 0, semaphore waits widened to all stages"]);
}

#[test]
fn without_timelines_a_fence_of_ours_follows_each_submit() {
    let trace = record(|| {
        driver().lacks_timelines = true;
        let (program, fence) = (Program::new(null()), vk::Fence::from_raw(7));
        unsafe { program.device.queue_submit(program.queues[0], &[program.batch()], fence) }.unwrap();
        (0..99).for_each(|_| program.run(GRAPHICS));
        let driver = driver();
        assert_eq!((driver.fences[0], driver.fences.len()), (fence, 101));
        assert!(driver.fences[1..].iter().all(|ours| driver.live_objects.contains(&ours.as_raw())));
    });
    trace.assert_complete(1);
    assert_timed(&trace, 100);
}

/// The only panic that a program can cause is an overflow, and only debug builds check for it.
#[cfg(debug_assertions)]
#[test]
fn a_panic_of_ours_leaves_the_program_running_and_gives_no_false_figure() {
    let trace = record(|| {
        let program = Program::new(null());
        program.run(GRAPHICS);
        let failure = vk::Result::ERROR_TOO_MANY_OBJECTS;
        driver().failure = Some(failure);
        let overflowing = vk::SubmitInfo { command_buffer_count: u32::MAX, ..Default::default() };
        assert_eq!(program.submit(GRAPHICS, overflowing), Err(failure));
        driver().failure = None;
        program.run(GRAPHICS);
        assert_eq!(driver().batches[1].buffers, [1]);
    });
    assert!(trace.notes().contains("internal error"));
    assert!(trace.summary()["gpu_busy_ms_per_present"].is_null(), "{}", trace.summary());
}

#[test]
fn a_36_bit_counter_may_wrap_inside_a_batch() {
    let trace = record(|| {
        driver().wraps_next = true;
        Program::new(null()).run(GRAPHICS);
    });
    trace.assert_complete(1);
    assert_timed(&trace, 1);
}

#[test]
fn device_masks_stay_in_step_or_the_batch_is_left_alone() {
    let trace = record(|| {
        let program = Program::new(null());
        let mut group = vk::DeviceGroupSubmitInfo::default().command_buffer_device_masks(&[1]);
        let mut timeline = vk::TimelineSemaphoreSubmitInfo::default();
        program.submit(GRAPHICS, program.batch().push_next(&mut group).push_next(&mut timeline)).unwrap();
        assert_eq!(group.command_buffer_count, 1);
        timeline.s_type = vk::StructureType::from_raw(1_999_999_000);
        let batch = vk::SubmitInfo { p_next: (&raw const timeline).cast(), ..program.batch() };
        program.submit(GRAPHICS, batch).unwrap();
        let counts = Vec::from_iter(driver().batches.iter().map(|it| (it.buffers.len(), it.device_masks.clone())));
        assert_eq!(counts, [(3, vec![1, 1, 1]), (1, vec![1])]);
    });
    assert_timed(&trace, 1);
    assert_eq!(trace.untimed(), BTreeMap::from([("device masks behind an unknown structure", 1)]));
}

#[test]
fn what_cannot_be_timed_passes_through_and_is_counted() {
    let trace = record(|| {
        let program = Program::new(null());
        let mut protected = vk::ProtectedSubmitInfo::default().protected_submit(true);
        program.submit(GRAPHICS, program.batch().push_next(&mut protected)).unwrap();
        program.run(WITHOUT_TIMESTAMPS);
        let group = vk::DeviceGroupDeviceCreateInfo { physical_device_count: 2, ..Default::default() };
        Program::new((&raw const group).cast()).run(GRAPHICS);
        assert_eq!(Vec::from_iter(driver().batches.iter().flat_map(|batch| batch.buffers.clone())), [1; 3]);
    });
    let reasons = ["a protected batch", "a queue without timestamps", "a device of several GPUs"];
    assert_eq!(trace.untimed(), BTreeMap::from(reasons.map(|reason| (reason, 1))));
}

#[test]
fn transfer_queues_are_reset_from_the_host_without_touching_the_programs_features() {
    let trace = record(|| {
        let core = vk::PhysicalDeviceVulkan12Features::default();
        let features =
            vk::PhysicalDeviceFeatures2 { p_next: (&raw const core).cast_mut().cast(), ..Default::default() };
        for chain in [null(), (&raw const features).cast()] {
            let program = Program::new(chain);
            (0..100).for_each(|_| program.run(TRANSFER));
        }
        assert_eq!(unsafe { (&raw const core.host_query_reset).read_volatile() }, vk::FALSE);
        assert!(driver().commands.values().flatten().all(|command| matches!(command, Command::Stamp(..))));
    });
    trace.assert_complete(1);
    assert_timed(&trace, 200);
}

#[test]
fn a_driver_that_refuses_our_extensions_still_gives_a_device_and_lengths() {
    let trace = record(|| {
        driver().refuses_extensions = true;
        let program = Program::new(null());
        assert!(driver().extensions.is_empty());
        [GRAPHICS, GRAPHICS, TRANSFER].into_iter().for_each(|family| program.run(family));
    });
    assert_timed(&trace, 2);
    assert!(trace.notes().contains("approximate positions"));
    assert_eq!(trace.untimed(), BTreeMap::from([("a transfer or video queue without host query reset", 1)]));
}

#[test]
fn a_failed_submit_returns_its_error_and_its_slot() {
    let trace = record(|| {
        let program = Program::new(null());
        let failure = vk::Result::ERROR_OUT_OF_DEVICE_MEMORY;
        driver().failure = Some(failure);
        (0..10).for_each(|_| assert_eq!(program.submit(GRAPHICS, program.batch()), Err(failure)));
        driver().failure = None;
        program.run(GRAPHICS);
        assert_eq!(driver().stamp_buffers.len(), 2);
    });
    trace.assert_complete(1);
    assert_timed(&trace, 1);
}

#[test]
fn a_lost_device_is_passed_on_and_noted() {
    let trace = record(|| {
        let program = Program::new(null());
        driver().is_stalled = true;
        program.run(GRAPHICS);
        driver().failure = Some(vk::Result::ERROR_DEVICE_LOST);
        (0..2).for_each(|_| assert_eq!(program.submit(GRAPHICS, program.batch()), Err(vk::Result::ERROR_DEVICE_LOST)));
    });
    assert_timed(&trace, 0);
    assert!(trace.notes().contains("device was lost"));
    assert_eq!(trace.untimed(), BTreeMap::from([("the device was lost", 1)]));
}

#[test]
fn a_stalled_gpu_never_blocks_a_submit_and_slots_stop_growing() {
    let trace = record(|| {
        let program = Program::new(null());
        driver().is_stalled = true;
        (0..4100).for_each(|_| program.run(GRAPHICS));
        assert!(driver().is_stalled);
        assert_eq!(driver().stamp_buffers.len(), 2 * 4096);
    });
    assert_eq!(trace.untimed()["too many batches in flight"], 4);
}

#[test]
fn two_devices_get_a_track_each() {
    let trace = record(|| {
        let [first, second] = [(); 2].map(|()| Program::new(null()));
        first.run(GRAPHICS);
        second.run(GRAPHICS);
        drop(first);
        second.run(GRAPHICS);
    });
    trace.assert_complete(1);
    assert_timed(&trace, 3);
    assert_eq!(trace.arguments("thread_name", "queue").len(), 2);
}

#[test]
fn a_forked_child_passes_through_and_exits() {
    let trace = record(|| unsafe {
        let program = Program::new(null());
        program.run(GRAPHICS);
        // Held across the fork, so that the child does not inherit the mock's lock from the collector.
        let held = driver();
        let child = libc::fork();
        drop(held);
        if child == 0 {
            program.run(GRAPHICS);
            drop(program);
            libc::exit(i32::from(driver().batches[1].buffers != [1]));
        }
        let mut status = -1;
        libc::waitpid(child, &mut status, 0);
        assert_eq!(status, 0);
        program.run(GRAPHICS);
    });
    trace.assert_complete(1);
    assert_timed(&trace, 2);
}

#[test]
fn a_switch_keeps_the_wait_masks_and_the_trace_says_so() {
    let trace = record_with(&[("FRAMETRACE_KEEP_WAIT_MASKS", "1")], || {
        frametrace::frame();
        let (program, masks) = (Program::new(null()), [vk::PipelineStageFlags::COLOR_ATTACHMENT_OUTPUT]);
        let semaphores = [vk::Semaphore::from_raw(8)];
        program.submit(GRAPHICS, program.batch().wait_semaphores(&semaphores).wait_dst_stage_mask(&masks)).unwrap();
        assert_eq!(driver().batches[0].wait_masks, [u64::from(masks[0].as_raw())]);
        drop(program);
        frametrace::frame();
    });
    assert_timed(&trace, 1);
    assert!(trace.notes().contains("wait masks were kept"));
}

#[test]
fn a_batch_is_reported_without_a_mark_and_its_slot_is_reused_after_one() {
    let trace = record(|| {
        let program = Program::new(null());
        program.run(GRAPHICS);
        assert!(driver().timelines.is_empty());
        assert!(eventually(|| driver().queries.reads > 0));
        let mut submits = 1;
        while driver().stamp_buffers.len() == 2 * submits {
            std::thread::sleep(std::time::Duration::from_millis(2));
            program.run(GRAPHICS);
            submits += 1;
        }
        assert_eq!(Vec::from_iter(driver().timelines.values().copied()), [submits as u64 / 16]);
    });
    trace.assert_complete(1);
}

#[test]
fn with_recording_off_nothing_is_changed() {
    let program = as_own_process(|| {
        Program::new(null()).run(GRAPHICS);
        let driver = driver();
        assert!(
            driver.extensions.is_empty() && driver.batches[0].buffers == [1] && driver.fences == [vk::Fence::null()]
        );
    });
    succeed(program(&mut Sandbox::new().command("env")));
}
