//! Frametrace's Vulkan layer: the loader's side of the hooks in `frametrace-vulkan`.
//!
//! `trace-record` builds this crate as a shared library and carries it inside itself. On Linux it must be linked with
//! `-z nodelete`, because the loader unloads layers with the last instance while our threads and exit handlers live on.

mod entry;
pub mod loader;
mod roll;

pub use entry::vkNegotiateLoaderLayerInterfaceVersion;
pub use roll::ROLL_FOLDER;
