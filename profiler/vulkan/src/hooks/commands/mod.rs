//! Command pools, command buffers and the commands in them.

/// Defines the hook of a command, with what our encoder does before it goes down, and after.
macro_rules! command_hook {
    (
        $(#[$attribute:meta])* $table:ident $hook:ident ($($argument:ident: $type:ty),* $(,)?)
        |$encoder:ident, $recorded:tt| $before:block $(then $after:block)?
    ) => {
        $(#[$attribute])*
        pub unsafe extern "system" fn $hook(handle: vk::CommandBuffer, $($argument: $type),*) {
            // SAFETY: the program's own arguments, and it is recording this buffer.
            unsafe {
                let Some(buffer) = crate::commands::table::find_mut(handle) else {
                    let next = super::next_by_device(handle, |device| device.$table.$hook);
                    return next.map_or((), |next| next(handle, $($argument),*));
                };
                super::encode(buffer, |$encoder, $recorded| $before);
                if let Some(next) = buffer.device.$table.$hook {
                    next(handle, $($argument),*);
                }
                $(super::encode(buffer, |$encoder, $recorded| $after);)?
            }
        }
    };
}

pub mod buffers;
pub mod scopes;
pub mod work;

use std::ffi::CStr;

use ash::vk;

use crate::commands::{Buffer, Encoder};
use crate::device::{Device, Recorded};
use crate::guard::contained;

/// Goes on after recording has ended, as a buffer that has a stamp must be followed to its end.
#[inline(always)]
fn encode(buffer: &mut Buffer, work: impl FnOnce(&mut Encoder, &Recorded)) {
    if let Some(recorded) = &buffer.device.recorded {
        contained(|| work(&mut buffer.encoder, recorded));
    }
}

/// For a buffer whose allocation we did not see.
#[cold]
unsafe fn next_by_device<F>(handle: vk::CommandBuffer, pick: fn(&Device) -> Option<F>) -> Option<F> {
    // SAFETY: the handle is the program's.
    unsafe { Device::of(handle) }.and_then(|device| pick(&device))
}

pub(super) fn device_hook(name: &CStr) -> vk::PFN_vkVoidFunction {
    work::device_hook(name).or_else(|| scopes::device_hook(name))
}
