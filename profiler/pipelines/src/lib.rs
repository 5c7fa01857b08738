//! Saves Vulkan pipelines and compiles them again.
