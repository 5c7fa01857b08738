//! A program that passes its `vkGetInstanceProcAddr` through the wrapper: alone, together with the layer, and off.

use std::ffi::{CStr, c_char};
use std::mem::transmute;
use std::ptr::fn_addr_eq;
use std::sync::LazyLock;

use ash::vk;
use frametrace_pipelines::{Dump, run_files};
use frametrace_vulkan::wrap;

use crate::linked::{FILL_BYTES, assert_one_timeline, draw, submit_boundaries};
use crate::mock_driver::{self, WORK_NS, driver};
use crate::offscreen::{LOADER, Offscreen, WRAPS};
use crate::programs::{findings, validated};
use crate::ranges::Scene;
use crate::sandbox::{Sandbox, as_own_process, succeed};
use crate::trace::{Trace, bounds};

fn loader() -> vk::PFN_vkGetInstanceProcAddr {
    LOADER.static_fn().get_instance_proc_addr
}

fn open(get_instance_proc_addr: vk::PFN_vkGetInstanceProcAddr) -> Offscreen {
    let entry = unsafe { ash::Entry::from_static_fn(ash::StaticFn { get_instance_proc_addr }) };
    Offscreen::through(entry, vk::API_VERSION_1_3, FILL_BYTES, false)
}

/// Records with the wrapper alone, and then under `trace-record` too. The validation layer must find nothing.
pub fn record_wrapped(variables: &[(&str, &str)], program: impl FnOnce()) -> [Trace; 2] {
    let program = as_own_process(program);
    [false, true].map(|has_layer| {
        let sandbox = Sandbox::new();
        let mut command = if has_layer { sandbox.trace_record(&[]) } else { sandbox.command("env") };
        command.envs([(WRAPS, "1"), ("FRAMETRACE", "1"), ("FRAMETRACE_FOLD_US", "0")]).envs(variables.iter().copied());
        let printed = succeed(validated(program(&mut command)));
        assert!(findings(&printed).is_empty(), "{printed}");
        sandbox.only_trace()
    })
}

fn assert_timed_once(frames: usize, program: impl FnOnce()) {
    for trace in record_wrapped(&[], program) {
        assert_one_timeline(&trace, frames as u64);
        assert_eq!((trace.batches().len(), trace.counts("submits")), (frames, vec![1; frames]));
    }
}

#[test]
fn devices_of_several_instances_may_end_in_any_order() {
    assert_timed_once(12, || {
        let [first, second] = [(); 2].map(|()| Offscreen::new(FILL_BYTES, false));
        frametrace::frame();
        [&first, &second].iter().for_each(|gpu| draw(gpu, 3));
        drop(first);
        draw(&Offscreen::new(FILL_BYTES, false), 3);
        draw(&second, 3);
    });
}

#[test]
fn wrapping_twice_times_once() {
    static INNER: LazyLock<vk::PFN_vkGetInstanceProcAddr> = LazyLock::new(|| unsafe { wrap(loader()) });
    unsafe extern "system" fn between(instance: vk::Instance, name: *const c_char) -> vk::PFN_vkVoidFunction {
        unsafe { INNER(instance, name) }
    }
    assert_timed_once(6, || unsafe {
        assert!(fn_addr_eq(wrap(*INNER), *INNER) && fn_addr_eq(wrap(loader()), *INNER));
        let gpus = [open(wrap(between)), open(*INNER)];
        frametrace::frame();
        gpus.iter().for_each(|gpu| draw(gpu, 3));
    });
}

#[test]
fn the_loader_may_be_opened_and_closed_many_times() {
    assert_timed_once(10, || unsafe {
        frametrace::frame();
        for _ in 0..10 {
            let loaded = ash::Entry::load().unwrap();
            draw(&open(wrap(loaded.static_fn().get_instance_proc_addr)), 1);
        }
    });
}

#[test]
fn an_instance_that_was_created_past_the_wrapper_works_and_only_the_layer_times_it() {
    let traces = record_wrapped(&[], || unsafe {
        let (ours, mut other) = (open(wrap(loader())), open(loader()));
        let wrapped = ash::StaticFn { get_instance_proc_addr: wrap(loader()) };
        other.instance = ash::Instance::load(&wrapped, other.instance.handle());
        other.device = ash::Device::load(ours.instance.fp_v1_0(), other.device.handle());
        frametrace::frame();
        [ours, other].iter().for_each(|gpu| draw(gpu, 3));
    });
    assert_eq!(traces.map(|trace| trace.batches().len()), [3, 6]);
}

#[test]
fn only_the_loaders_global_functions_are_found_without_an_instance() {
    assert_timed_once(1, || unsafe {
        for name in [c"vkCreateInstance", c"vkEnumerateInstanceVersion", c"vkDestroyInstance", c"vkGetDeviceProcAddr"] {
            let [plain, wrapped] = [loader(), wrap(loader())].map(|it| it(vk::Instance::null(), name.as_ptr()));
            assert_eq!(plain.is_some(), wrapped.is_some(), "{name:?}");
        }
        frametrace::frame();
        draw(&open(wrap(loader())), 1);
    });
}

#[test]
fn a_physical_device_may_be_named() {
    assert_timed_once(1, || unsafe {
        let gpu = open(wrap(loader()));
        let look_up = |name: &CStr| transmute(wrap(loader())(gpu.instance.handle(), name.as_ptr()));
        let info = vk::DebugUtilsObjectNameInfoEXT::default().object_name(c"the GPU");
        let info = info.object_handle(gpu.instance.enumerate_physical_devices().unwrap()[0]);
        let name = ash::ext::debug_utils::DeviceFn::load(look_up).set_debug_utils_object_name_ext;
        name(gpu.device.handle(), &info).result().unwrap();
        // Mesa 22.3 crashes as it destroys such an instance, wrapped or not.
        std::mem::forget(gpu);
        frametrace::frame();
        draw(&open(wrap(loader())), 1);
    });
}

#[test]
fn frame_boundaries_are_offered() {
    for trace in record_wrapped(&[], submit_boundaries) {
        trace.assert_complete(3);
        assert_eq!(trace.summary()["frame_source"], "frame boundaries");
    }
}

#[test]
fn each_pipeline_is_reported_and_saved_once() {
    let program = as_own_process(|| {
        frametrace::frame();
        unsafe { Scene::new().kernel(c"blur") };
        frametrace::frame();
    });
    for has_layer in [false, true] {
        let sandbox = Sandbox::new();
        let folder = sandbox.path("pipelines");
        let mut command = sandbox.trace_record(&["--dump-pipelines", folder.to_str().unwrap(), "--"]);
        if !has_layer {
            command = sandbox.command("env");
            command.env("FRAMETRACE", "1").env("FRAMETRACE_PIPELINES_DIR", &folder);
        }
        succeed(program(command.env(WRAPS, "1")));
        assert_eq!(sandbox.only_trace().named("pipeline_created").len(), 1);
        let dump = Dump::read(&folder, &run_files(&folder).unwrap()).unwrap();
        assert_eq!((dump.pipelines.len(), dump.repeats), (1, 0));
    }
}

#[test]
fn with_recording_off_the_loaders_own_function_comes_back() {
    let program = as_own_process(|| assert!(fn_addr_eq(unsafe { wrap(loader()) }, loader())));
    let sandbox = Sandbox::new();
    succeed(program(&mut sandbox.command("env")));
    assert!(sandbox.contents("out").is_empty());
}

/// A pass on the mock driver follows a command that we do not know, and that the program got from the instance.
fn assert_unknown_work_stays_out_of_a_pass(asks_before_device: bool) {
    unsafe extern "system" fn mock(instance: vk::Instance, name: *const c_char) -> vk::PFN_vkVoidFunction {
        unsafe {
            if CStr::from_ptr(name) == c"vkGetDeviceProcAddr" {
                return transmute::<vk::PFN_vkGetInstanceProcAddr, vk::PFN_vkVoidFunction>(mock_driver::look_up);
            }
            mock_driver::look_up(instance, name)
        }
    }
    let trace = crate::mock::record(|| unsafe {
        driver().has_future_command = true;
        let entry = ash::Entry::from_static_fn(ash::StaticFn { get_instance_proc_addr: wrap(mock) });
        let instance = entry.create_instance(&Default::default(), None).unwrap();
        let ask = || entry.get_instance_proc_addr(instance.handle(), c"vkCmdFutureWork".as_ptr()).unwrap();
        let future = asks_before_device.then(ask);
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        let physical = mock_driver::object(mock_driver::key(instance.handle()));
        let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues);
        let device = instance.create_device(physical, &info, None).unwrap();
        let future: extern "system" fn(vk::CommandBuffer) = transmute(future.unwrap_or_else(ask));

        let pool = device.create_command_pool(&Default::default(), None).unwrap();
        let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
        let buffer = device.allocate_command_buffers(&info).unwrap()[0];
        device.begin_command_buffer(buffer, &Default::default()).unwrap();
        for _ in 0..2 {
            future(buffer);
            device.cmd_begin_rendering(buffer, &Default::default());
            device.cmd_draw(buffer, 3, 1, 0, 0);
            device.cmd_end_rendering(buffer);
        }
        device.end_command_buffer(buffer).unwrap();
        let (queue, buffers) = (device.get_device_queue(0, 0), [buffer]);
        device.queue_submit(queue, &[vk::SubmitInfo::default().command_buffers(&buffers)], vk::Fence::null()).unwrap();
        device.destroy_command_pool(pool, None);
        device.destroy_device(None);
    });
    let works = trace.ranges().into_iter().map(bounds).map(|(start, end)| (end - start) * 1e3 / WORK_NS as f64);
    assert_eq!((Vec::from_iter(works.map(f64::round)), trace.counts("draws")), (vec![1.0; 2], vec![2]));
}

#[test]
fn unknown_work_may_be_looked_up_before_the_device_exists() {
    assert_unknown_work_stays_out_of_a_pass(true);
}

#[test]
fn unknown_work_may_be_looked_up_after_the_device_exists() {
    assert_unknown_work_stays_out_of_a_pass(false);
}
