//! Frames without a swapchain, and what is counted in each.

use std::ptr::null;

use ash::ext::frame_boundary;
use ash::vk::{self, CommandBufferUsageFlags as Usage};

use crate::mock::{Program, record_with};
use crate::mock_driver::{GRAPHICS, driver};
use crate::mock_ranges::Scripted;
use crate::trace::Trace;

/// Submits a piece of work in each of 400 frames, of which the last few are the window.
fn before_a_far_window(is_stalled: bool) -> Trace {
    record_with(&[("FRAMETRACE_FRAME_SUBMITS", "1"), ("FRAMETRACE_FRAMES", "397:2")], || {
        let gpu = Scripted::new();
        let buffer = gpu.primary(Usage::empty(), "fill");
        let pause = || std::thread::sleep(std::time::Duration::from_millis(300));
        driver().is_stalled = is_stalled;
        for frame in 0..400 {
            if matches!(frame, 390 | 398) {
                pause();
            }
            gpu.submit(&[buffer]);
        }
        let timed = Vec::from_iter(driver().batches.iter().map(|batch| batch.buffers.len() == 3));
        assert!(!timed[1..141].contains(&true) && !timed[141..].contains(&false), "{timed:?}");
    })
}

#[test]
fn batches_are_left_alone_until_the_window_is_near() {
    let trace = before_a_far_window(false);
    trace.assert_complete(2);
    assert!(trace.untimed().is_empty());
}

#[test]
fn work_that_was_left_alone_and_may_reach_into_the_window_is_counted() {
    let trace = before_a_far_window(true);
    assert_eq!(trace.untimed()["submitted long before the window, and not seen to end before it"], 1);
}

#[test]
fn the_layer_offers_frame_boundaries_and_hides_them_from_the_driver() {
    let trace = record_with(&[], || unsafe {
        let mut wanted = vk::PhysicalDeviceFrameBoundaryFeaturesEXT::default().frame_boundary(true);
        let features = vk::PhysicalDeviceFeatures2::default().push_next(&mut wanted);
        let program = Program::with_extensions((&raw const features).cast(), &[frame_boundary::NAME.as_ptr()]);

        let instance = &program.instance;
        let offered = instance.api.enumerate_device_extension_properties(instance.physical).unwrap();
        assert_eq!(offered.iter().filter(|it| it.extension_name_as_c_str() == Ok(frame_boundary::NAME)).count(), 1);
        let mut answer = vk::PhysicalDeviceFrameBoundaryFeaturesEXT::default();
        ash::khr::get_physical_device_properties2::Instance::new(&instance.entry, &instance.api)
            .get_physical_device_features2(
                instance.physical,
                &mut vk::PhysicalDeviceFeatures2::default().push_next(&mut answer),
            );
        assert_eq!(answer.frame_boundary, vk::TRUE);

        for flags in [vk::FrameBoundaryFlagsEXT::empty(), vk::FrameBoundaryFlagsEXT::FRAME_END].repeat(6) {
            let (mut boundary, mut other) =
                (vk::FrameBoundaryEXT::default().flags(flags), vk::ProtectedSubmitInfo::default());
            program.submit(GRAPHICS, program.batch().push_next(&mut boundary).push_next(&mut other)).unwrap();
        }
        assert_eq!(driver().boundary_structures, 0);
        assert!(!driver().extensions.iter().any(|name| name.contains("frame_boundary")));
    });
    trace.assert_complete(5);
    assert_eq!([&trace.summary()["frame_source"], &trace.summary()["gpu"]], ["frame boundaries", "mock"]);
}

#[test]
fn a_named_label_ends_frames_when_it_is_submitted() {
    let trace = record_with(&[("FRAMETRACE_FRAME_LABEL", "end"), ("FRAMETRACE_GPU_DEPTH", "batch")], || {
        let gpu = Scripted::new();
        gpu.add_secondary(Usage::empty(), 0, "end!");
        let reused = gpu.primary(Usage::empty(), "end( fill )");
        for _ in 0..2 {
            gpu.submit(&[reused]);
            gpu.run("ending( fill )");
            gpu.run("fill 0");
            gpu.run("fill");
            let label = vk::DebugUtilsLabelEXT::default().label_name(c"end");
            unsafe { gpu.labels.queue_insert_debug_utils_label(gpu.program.queues[0], &label) };
        }
    });
    trace.assert_complete(5);
    assert_eq!(trace.counts("submits"), [2, 1, 1, 2, 1]);
}

#[test]
fn every_nth_submit_ends_a_frame() {
    let trace = record_with(&[("FRAMETRACE_FRAME_SUBMITS", "3")], || {
        let program = Program::new(null());
        (0..14).for_each(|_| program.run(GRAPHICS));
    });
    trace.assert_complete(3);
    assert_eq!(trace.counts("submits"), [3; 3]);
}

#[test]
fn work_is_counted_as_it_is_executed_and_memory_while_it_lives() {
    let trace = record_with(&[], || unsafe {
        let gpu = Scripted::new();
        let device = &gpu.program.device;
        let allocate = |bytes| device.allocate_memory(&vk::MemoryAllocateInfo::default().allocation_size(bytes), None);
        let [kept, freed] = [1000, 234].map(|bytes| allocate(bytes).unwrap());
        gpu.add_secondary(Usage::RENDER_PASS_CONTINUE | Usage::SIMULTANEOUS_USE, 0, "draw draw");
        let buffer = gpu.primary(Usage::empty(), "{x 0,0 } barrier {s draw } {r draw } dispatch fill");
        gpu.primary(Usage::empty(), "{ draw } barrier dispatch");
        frametrace::frame();
        for submits in [1, 3, 0] {
            (0..submits).for_each(|_| gpu.submit(&[buffer]));
            frametrace::frame();
        }
        device.free_memory(freed, None);
        frametrace::frame();
        device.free_memory(kept, None);
    });
    for (name, each) in [("submits", 1), ("draws", 6), ("dispatches", 1), ("barriers", 1), ("render passes", 2)] {
        assert_eq!(trace.counts(name), [each, 3 * each, 0, 0], "{name}");
    }
    let mut bytes =
        Vec::from_iter(trace.arguments("device memory", "value").into_iter().map(|it| it.as_f64().unwrap()));
    bytes.dedup();
    assert_eq!(bytes[..2], [1234.0, 1000.0]);
}
