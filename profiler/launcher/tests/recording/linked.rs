//! One process, one trace: this test program links the recorder, and also runs under the layer.

use std::io::Read as _;
use std::os::unix::process::ExitStatusExt as _;
use std::path::Path;
use std::time::{Duration, Instant};

use ash::vk;

use crate::offscreen::Offscreen;
use crate::programs::{findings, validated};
use crate::sandbox::{Sandbox, as_own_process, eventually, printed, succeed};
use crate::trace::{Trace, bounds};

pub const FILL_BYTES: u64 = 16 << 20;
/// What pairing two clocks may be off by.
const CLOCK_ERROR_US: f64 = 20.0;

/// Records with the validation layer below ours, which must find nothing.
pub fn record(flags: &[&str], program: impl FnOnce()) -> Trace {
    let program = as_own_process(program);
    let sandbox = Sandbox::new();
    let printed = succeed(validated(program(sandbox.trace_record(flags).env("FRAMETRACE_FOLD_US", "0"))));
    assert!(findings(&printed).is_empty(), "{printed}");
    sandbox.only_trace()
}

pub fn draw(gpu: &Offscreen, frames: usize) {
    for _ in 0..frames {
        let span = frametrace::scope!("draw");
        gpu.submit();
        gpu.wait();
        drop(span);
        frametrace::frame();
    }
}

/// Our spans, the layer's spans and the GPU's batches share one clock and one track per thread.
pub fn assert_one_timeline(trace: &Trace, frames: u64) {
    trace.assert_complete(frames);
    assert_eq!(trace.summary()["frame_source"], "frame calls");
    assert_ne!(trace.summary()["gpu"], "");
    let draws = trace.named("draw");
    let batches = trace.batches();
    for draw in draws.iter().take(frames as usize) {
        let (start, end) = bounds(draw);
        let inside = batches.iter().filter(|(_, it)| start - CLOCK_ERROR_US <= it.0 && it.1 <= end + CLOCK_ERROR_US);
        let [(&id, _)] = inside.collect::<Vec<_>>()[..] else { panic!("{draw} does not hold one batch: {batches:?}") };
        let mut calls = [trace.named("vkQueueSubmit"), trace.named("vkWaitForFences")].concat();
        calls.retain(|call| start <= bounds(call).0 && bounds(call).1 <= end + 0.001);
        assert_eq!(calls.len(), 2);
        for call in calls {
            assert_eq!(call["tid"], draw["tid"]);
            assert_eq!(call.get("by_batch").unwrap_or(&call["args"]["batch"]), id, "{call}");
        }
    }
    assert!(draws.len() >= frames as usize);
}

#[test]
fn the_recorder_may_start_before_vulkan() {
    let trace = record(&["--frames", "5:40"], || {
        frametrace::name_thread("renderer");
        frametrace::frame();
        draw(&Offscreen::new(FILL_BYTES, false), 50);
    });
    assert_one_timeline(&trace, 40);
}

#[test]
fn vulkan_may_start_before_the_recorder_and_never_be_destroyed() {
    let trace = record(&["--frames", "5:40"], || {
        let gpu = Offscreen::new(FILL_BYTES, true);
        draw(&gpu, 50);
        while frametrace::is_armed() {
            std::thread::sleep(Duration::from_millis(5));
        }
        std::mem::forget(gpu);
    });
    assert_one_timeline(&trace, 40);
}

#[test]
fn the_layer_survives_being_unloaded_and_loaded_again() {
    let trace = record(&[], || {
        frametrace::frame();
        (0..3).for_each(|_| draw(&Offscreen::new(FILL_BYTES, false), 4));
    });
    assert_one_timeline(&trace, 12);
}

/// Four boundaries, and so three frames.
pub fn submit_boundaries() {
    unsafe {
        let gpu = Offscreen::with_version(vk::API_VERSION_1_3, FILL_BYTES, false);
        let physical = gpu.instance.enumerate_physical_devices().unwrap()[0];
        let offered = gpu.instance.enumerate_device_extension_properties(physical).unwrap();
        assert!(offered.iter().any(|it| it.extension_name_as_c_str() == Ok(ash::ext::frame_boundary::NAME)));
        for _ in 0..4 {
            let mut boundary = vk::FrameBoundaryEXT::default().flags(vk::FrameBoundaryFlagsEXT::FRAME_END);
            let batch = vk::SubmitInfo::default().command_buffers(std::slice::from_ref(&gpu.commands));
            gpu.device.queue_submit(gpu.queue, &[batch.push_next(&mut boundary)], gpu.fence).unwrap();
            gpu.wait();
        }
    }
}

#[test]
fn frame_boundaries_work_through_the_loader_on_any_driver() {
    let trace = record(&[], submit_boundaries);
    trace.assert_complete(3);
    assert_eq!(trace.summary()["frame_source"], "frame boundaries");
}

#[test]
fn a_late_semaphore_adds_no_busy_time() {
    let trace = record(&[], || unsafe {
        let gpu = Offscreen::new(FILL_BYTES, false);
        frametrace::frame();
        let (semaphores, commands) = ([gpu.timeline], [gpu.commands]);
        let mut values = vk::TimelineSemaphoreSubmitInfo::default().wait_semaphore_values(&[1]);
        let batch = vk::SubmitInfo::default().wait_semaphores(&semaphores).command_buffers(&commands);
        let batch = batch.wait_dst_stage_mask(&[vk::PipelineStageFlags::TRANSFER]).push_next(&mut values);
        gpu.device.queue_submit(gpu.queue, &[batch], gpu.fence).unwrap();
        let delay = frametrace::scope!("delay");
        std::thread::sleep(Duration::from_millis(50));
        drop(delay);
        gpu.device.signal_semaphore(&vk::SemaphoreSignalInfo::default().semaphore(gpu.timeline).value(1)).unwrap();
        gpu.wait();
        frametrace::frame();
    });
    trace.assert_complete(1);
    assert!(trace.batches()[&1].0 + CLOCK_ERROR_US >= bounds(trace.named("delay")[0]).1);
}

/// Submits a render pass that draws nothing, after which lavapipe leaves timestamps to its rasteriser.
unsafe fn render_nothing(gpu: &Offscreen) {
    let device = &gpu.device;
    unsafe {
        let subpasses = [vk::SubpassDescription::default()];
        let pass = device.create_render_pass(&vk::RenderPassCreateInfo::default().subpasses(&subpasses), None).unwrap();
        let info = vk::FramebufferCreateInfo::default().render_pass(pass).width(64).height(64).layers(1);
        let framebuffer = device.create_framebuffer(&info, None).unwrap();
        let info = vk::CommandBufferAllocateInfo::default().command_pool(gpu.pool).command_buffer_count(1);
        let commands = device.allocate_command_buffers(&info).unwrap();
        device.begin_command_buffer(commands[0], &vk::CommandBufferBeginInfo::default()).unwrap();
        let info = vk::RenderPassBeginInfo::default().render_pass(pass).framebuffer(framebuffer);
        let info = info.render_area(vk::Extent2D { width: 64, height: 64 }.into());
        device.cmd_begin_render_pass(commands[0], &info, vk::SubpassContents::INLINE);
        device.cmd_end_render_pass(commands[0]);
        device.end_command_buffer(commands[0]).unwrap();
        device.queue_submit(gpu.queue, &[vk::SubmitInfo::default().command_buffers(&commands)], gpu.fence).unwrap();
        gpu.wait();
        device.destroy_framebuffer(framebuffer, None);
        device.destroy_render_pass(pass, None);
    }
}

#[test]
fn a_batch_starts_before_its_first_write() {
    let trace = record(&[], || unsafe {
        let gpu = Offscreen::new(4 * FILL_BYTES, false);
        let first_word = gpu.device.map_memory(gpu.memory, 0, 4, vk::MemoryMapFlags::empty()).unwrap().cast::<u32>();
        frametrace::frame();
        for _ in 0..4 {
            render_nothing(&gpu);
            first_word.write_volatile(0);
            let unwritten = frametrace::scope!("unwritten");
            gpu.submit();
            while first_word.read_volatile() == 0 {
                std::thread::sleep(Duration::from_micros(100));
            }
            drop(unwritten);
            gpu.wait();
        }
        frametrace::frame();
    });
    trace.assert_complete(1);
    let (fills, spans) = (Vec::from_iter(trace.batches().into_values().skip(1).step_by(2)), trace.named("unwritten"));
    assert_eq!([fills.len(), spans.len()], [4; 2]);
    for (fill, unwritten) in fills.into_iter().zip(spans) {
        assert!(fill.0 <= bounds(unwritten).1 + CLOCK_ERROR_US, "{fill:?} {unwritten}");
    }
}

#[test]
fn the_machines_first_gpu_is_timed_whatever_its_driver() {
    let program = as_own_process(|| draw(&Offscreen::new(FILL_BYTES, false), 21));
    let sandbox = Sandbox::new();
    succeed(program(sandbox.trace_record(&[]).env_remove("VK_ICD_FILENAMES")));
    let trace = sandbox.only_trace();
    assert!(trace.summary()["presents"] == 20 && trace.gpu_busy_ms() > 0.0, "{}", trace.summary());
}

#[test]
fn our_threads_take_none_of_the_programs_signals() {
    record(&[], || {
        let gpu = Offscreen::new(FILL_BYTES, false);
        draw(&gpu, 3);
        let threads = || std::fs::read_dir("/proc/self/task").unwrap().flatten();
        let is_collector = |status: &String| status.starts_with("Name:\tframetrace-gpu");
        let find = || threads().flat_map(|it| std::fs::read_to_string(it.path().join("status"))).find(is_collector);
        // A thread names itself once it runs.
        assert!(eventually(|| find().is_some()));
        let status = find().unwrap();
        let blocked = u64::from_str_radix(&status.split_once("SigBlk:\t").unwrap().1[..16], 16).unwrap();
        assert!(
            [libc::SIGINT, libc::SIGTERM, libc::SIGUSR1, libc::SIGALRM].iter().all(|it| blocked >> (it - 1) & 1 == 1)
        );
    });
}

/// Whether what has been flushed so far includes GPU batches, and says which frames they complete.
fn has_gpu_time(trace: &Path) -> bool {
    let mut bytes = Vec::new();
    let _cut_off = flate2::read::GzDecoder::new(std::fs::File::open(trace).unwrap()).read_to_end(&mut bytes);
    [r#""name":"batch""#, r#""name":"gpu_settled""#].iter().all(|event| String::from_utf8_lossy(&bytes).contains(event))
}

#[test]
fn a_killed_program_leaves_its_gpu_time_so_far() {
    let program = as_own_process(|| {
        let (gpu, start) = (Offscreen::new(FILL_BYTES, false), Instant::now());
        while start.elapsed().as_secs() < 30
            && !std::fs::read_dir(".").unwrap().flatten().any(|it| has_gpu_time(&it.path()))
        {
            draw(&gpu, 10);
        }
        unsafe { libc::raise(libc::SIGKILL) };
    });
    let sandbox = Sandbox::new();
    let output = program(&mut sandbox.trace_record(&[])).output().unwrap();
    assert_eq!(output.status.signal(), Some(libc::SIGKILL));
    assert!(printed(&output).contains("trace-record: wrote ") && has_gpu_time(&sandbox.trace_files()[0]));
}

#[test]
fn the_validation_layer_is_heard() {
    let program = as_own_process(|| {
        let gpu = Offscreen::new(4, false);
        let _leaked = unsafe { gpu.device.create_fence(&vk::FenceCreateInfo::default(), None) };
    });
    let printed = succeed(validated(program(&mut Sandbox::new().trace_record(&[]))));
    assert!(findings(&printed).iter().any(|id| id.starts_with("VUID-vkDestroyDevice")), "{printed}");
}
