//! Labels on queues.

use std::ffi::CStr;

use ash::vk;
use frametrace::gpu::{Depth, FrameSource};

use super::present::end_frame;
use crate::commands::depth;
use crate::device::{Device, Recorded};
use crate::frames::is_frame_label;

/// Whether `name` is a label's function. A loader may implement those itself, and leave us nothing to call down to.
pub fn needs_no_next(name: &CStr) -> bool {
    name.to_bytes().ends_with(b"DebugUtilsLabelEXT")
}

fn change_labels(recorded: &Recorded, queue: vk::Queue, name: Option<&CStr>) {
    if let Some(queue) = recorded.timing.queue(queue).filter(|_| depth() >= Depth::Labels) {
        queue.label(name.map(|name| name.to_string_lossy().into()));
    }
}

macro_rules! queue_label_hook {
    ($hook:ident, $opens:literal) => {
        pub unsafe extern "system" fn $hook(queue: vk::Queue, label: *const vk::DebugUtilsLabelEXT) {
            // SAFETY: the program's own arguments.
            unsafe {
                let Some(device) = Device::of(queue) else { return };
                device.record(|recorded| {
                    let name = (*label).label_name_as_c_str().unwrap_or_default();
                    if is_frame_label(name) {
                        end_frame(recorded, queue, FrameSource::Label);
                    }
                    if $opens {
                        change_labels(recorded, queue, Some(name));
                    }
                });
                device.next.$hook.inspect(|next| next(queue, label));
            }
        }
    };
}

queue_label_hook!(begin_queue_label, true);
queue_label_hook!(insert_queue_label, false);

pub unsafe extern "system" fn end_queue_label(queue: vk::Queue) {
    // SAFETY: the program's own argument.
    unsafe {
        let Some(device) = Device::of(queue) else { return };
        device.record(|recorded| change_labels(recorded, queue, None));
        device.next.end_queue_label.inspect(|next| next(queue));
    }
}
