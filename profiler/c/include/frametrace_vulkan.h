/* Frametrace's Vulkan wrapper for C. It needs the CMake option FRAMETRACE_VULKAN, or the cargo feature `vulkan`.
   MIT OR Apache-2.0. */

#ifndef FRAMETRACE_VULKAN_H
#define FRAMETRACE_VULKAN_H

#include <vulkan/vulkan_core.h>

#ifdef __cplusplus
extern "C" {
#endif

// Gives a `vkGetInstanceProcAddr` whose instances and devices are recorded as the layer would record them. With
// recording off, or for null, that is `next` itself. Look up every Vulkan function through the result, starting with
// `vkCreateInstance`, and call none of the loader's exported ones on what it creates.
PFN_vkGetInstanceProcAddr frametrace_wrap_vulkan(PFN_vkGetInstanceProcAddr next);

#ifdef __cplusplus
}
#endif

#endif
