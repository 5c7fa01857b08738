//! A program that passes its `vkGetInstanceProcAddr` through the wrapper: alone, and together with the layer.

use ash::vk;
use frametrace_vulkan::wrap;

use crate::linked::{FILL_BYTES, assert_one_timeline, draw};
use crate::offscreen::Offscreen;
use crate::programs::{findings, validated};
use crate::sandbox::{Sandbox, as_own_process, succeed};
use crate::trace::Trace;

fn loader() -> vk::PFN_vkGetInstanceProcAddr {
    Box::leak(Box::new(unsafe { ash::Entry::load() }.unwrap())).static_fn().get_instance_proc_addr
}

fn open(get_instance_proc_addr: vk::PFN_vkGetInstanceProcAddr) -> Offscreen {
    let entry = unsafe { ash::Entry::from_static_fn(ash::StaticFn { get_instance_proc_addr }) };
    Offscreen::through(entry, vk::API_VERSION_1_3, FILL_BYTES, false)
}

/// Records with the wrapper alone, and then under `trace-record`. The validation layer must find nothing.
fn record_both_ways(program: impl FnOnce()) -> [Trace; 2] {
    let program = as_own_process(program);
    [false, true].map(|has_layer| {
        let sandbox = Sandbox::new();
        let mut command = if has_layer { sandbox.trace_record(&[]) } else { sandbox.command("env") };
        let printed = succeed(validated(program(command.env("FRAMETRACE", "1").env("FRAMETRACE_FOLD_US", "0"))));
        assert!(findings(&printed).is_empty(), "{printed}");
        sandbox.only_trace()
    })
}

#[test]
fn each_batch_is_timed_once() {
    for trace in record_both_ways(|| {
        let gpu = open(unsafe { wrap(loader()) });
        frametrace::frame();
        draw(&gpu, 12);
    }) {
        assert_one_timeline(&trace, 12);
        assert_eq!((trace.batches().len(), trace.counts("submits")), (12, vec![1; 12]));
    }
}
