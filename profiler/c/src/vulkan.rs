//! The Vulkan wrapper. It needs Vulkan's types, so it has a header of its own: `include/frametrace_vulkan.h`.

use ash::vk::PFN_vkGetInstanceProcAddr;

/// [`frametrace_vulkan::wrap`]. Null gives null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn frametrace_wrap_vulkan(
    next: Option<PFN_vkGetInstanceProcAddr>,
) -> Option<PFN_vkGetInstanceProcAddr> {
    // SAFETY: the header asks for the same promise.
    next.map(|next| unsafe { frametrace_vulkan::wrap(next) })
}
