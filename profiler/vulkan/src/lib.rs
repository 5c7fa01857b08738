//! Vulkan hooks that time batches, passes, labels and pipelines on the GPU, count work, mark frames, and record
//! blocking calls as spans.
//!
//! A program gets them, with no layer installed, by passing its `vkGetInstanceProcAddr` through [`wrap`].
//!
//! The hooks know nothing of the loader. Whoever stands between the program and the driver creates instances and
//! devices through [`create_instance`] and [`create_device`], and answers look-ups with [`instance_proc_addr`].
//!
//! Three rules hold throughout. A program's call goes down exactly once and gets the driver's result, even if our own
//! code panics. Nothing waits for the GPU on a program's thread before `vkDestroyDevice`. No lock but a queue's own is
//! held across a call down that can block.

mod boundaries;
mod chain;
mod commands;
mod device;
mod dispatch;
mod extensions;
mod frames;
mod guard;
#[macro_use]
mod hooks;
mod instance;
mod signals;
mod timing;
mod wrapper;

pub use device::{DeviceLink, SetLoaderData, create_device};
pub use hooks::instance_proc_addr;
pub use instance::create_instance;
pub use wrapper::wrap;
