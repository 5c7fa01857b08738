//! Device memory, and the images and views that name passes.

use std::collections::HashMap;
use std::sync::Mutex;

use ash::vk;
use frametrace::LiveBytes;

use crate::guard::lock;

static DEVICE_MEMORY: LiveBytes = LiveBytes::new("device memory");

/// The sizes of one device's allocations. What the program leaves allocated ends with the device.
#[derive(Default)]
pub struct Allocations(Mutex<HashMap<vk::DeviceMemory, usize>>);

impl Allocations {
    pub fn free_all(&self) {
        DEVICE_MEMORY.freed(lock(&self.0).drain().map(|(_, bytes)| bytes).sum());
    }
}

/// Defines a hook that creates an object, and what we then note of it.
macro_rules! after_creating {
    ($hook:ident($info:ident: $info_type:ident, $object:ident: $type:ident) |$recorded:ident| $note:block) => {
        pub unsafe extern "system" fn $hook(
            handle: vk::Device,
            info: *const vk::$info_type,
            allocator: *const vk::AllocationCallbacks,
            created: *mut vk::$type,
        ) -> vk::Result {
            // SAFETY: the program's own arguments.
            unsafe {
                let (next, device) = resolve!(handle, $hook);
                let result = next(handle, info, allocator, created);
                if result == vk::Result::SUCCESS {
                    let ($info, $object) = (&*info, *created);
                    device.record(|$recorded| $note);
                }
                result
            }
        }
    };
}

/// Defines a hook that destroys an object, which we forget before its handle can be given out again.
macro_rules! before_destroying {
    ($hook:ident($object:ident: $type:ident) |$recorded:ident| $forget:block) => {
        pub unsafe extern "system" fn $hook(handle: vk::Device, $object: vk::$type, allocator: *const vk::AllocationCallbacks) {
            // SAFETY: the program's own arguments.
            unsafe {
                let (next, device) = resolve!(handle, $hook, else return);
                device.record(|$recorded| {
                    $recorded.objects.forget($object);
                    $forget
                });
                next(handle, $object, allocator);
            }
        }
    };
}

after_creating!(allocate_memory(info: MemoryAllocateInfo, memory: DeviceMemory) |recorded| {
    lock(&recorded.allocations.0).insert(memory, info.allocation_size as usize);
    DEVICE_MEMORY.allocated(info.allocation_size as usize);
});
before_destroying!(free_memory(memory: DeviceMemory) |recorded| {
    lock(&recorded.allocations.0).remove(&memory).into_iter().for_each(|bytes| DEVICE_MEMORY.freed(bytes));
});

after_creating!(create_image_view(info: ImageViewCreateInfo, view: ImageView) |recorded| { recorded.views.add(view, info) });
before_destroying!(destroy_image_view(view: ImageView) |recorded| { recorded.views.remove(view) });
before_destroying!(destroy_image(image: Image) |recorded| {});
