// Creates a device through each of two copies of the wrapper: side by side, or, with a second argument, stacked.

#include <dlfcn.h>
#include <stdlib.h>

#include <frametrace.h>
#include <frametrace_vulkan.h>

#define VK(name) ((PFN_vk##name)look_up(instance, "vk" #name))

static void use(PFN_vkGetInstanceProcAddr look_up) {
    VkInstance instance = VK_NULL_HANDLE;
    VkInstanceCreateInfo instance_info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO};
    if (VK(CreateInstance)(&instance_info, NULL, &instance)) abort();
    uint32_t count = 1;
    VkPhysicalDevice physical;
    VK(EnumeratePhysicalDevices)(instance, &count, &physical);
    float priority = 1;
    VkDeviceQueueCreateInfo queue_info = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &priority};
    VkDeviceCreateInfo device_info = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, .queueCreateInfoCount = 1, .pQueueCreateInfos = &queue_info};
    VkDevice device;
    if (VK(CreateDevice)(physical, &device_info, NULL, &device)) abort();
    VkQueue queue;
    VK(GetDeviceQueue)(device, 0, 0, &queue);
    VK(QueueWaitIdle)(queue);
    VK(DestroyDevice)(device, NULL);
    VK(DestroyInstance)(instance, NULL);
}

int main(int count, char **arguments) {
    PFN_vkGetInstanceProcAddr (*other)(PFN_vkGetInstanceProcAddr) =
        dlsym(dlopen(arguments[1], RTLD_NOW), "frametrace_wrap_vulkan");
    PFN_vkGetInstanceProcAddr first = frametrace_wrap_vulkan(vkGetInstanceProcAddr);
    frametrace_frame();
    use(first);
    use(other(count > 2 ? first : vkGetInstanceProcAddr));
    frametrace_frame();
    return frametrace_wrap_vulkan(NULL) != NULL;
}
