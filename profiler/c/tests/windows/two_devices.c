/* Has two instances and two devices at once, and uses the first of each after the second is gone. */
#include <frametrace.h>
#include <frametrace_vulkan.h>
#include <stdlib.h>

#define VK(gpu, name) ((PFN_vk##name)frametrace_wrap_vulkan(vkGetInstanceProcAddr)(gpu.instance, "vk" #name))

struct gpu {
    VkInstance instance;
    VkDevice device;
    VkQueue queue;
};

static struct gpu open_gpu(void) {
    struct gpu gpu = {0};
    VkInstanceCreateInfo instance_info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO};
    if (VK(gpu, CreateInstance)(&instance_info, NULL, &gpu.instance)) abort();
    uint32_t count = 1;
    VkPhysicalDevice physical;
    VK(gpu, EnumeratePhysicalDevices)(gpu.instance, &count, &physical);
    float priority = 1;
    VkDeviceQueueCreateInfo queue_info = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &priority};
    VkDeviceCreateInfo device_info = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, .queueCreateInfoCount = 1, .pQueueCreateInfos = &queue_info};
    if (VK(gpu, CreateDevice)(physical, &device_info, NULL, &gpu.device)) abort();
    VK(gpu, GetDeviceQueue)(gpu.device, 0, 0, &gpu.queue);
    return gpu;
}

static void use_and_close(struct gpu gpu) {
    if (VK(gpu, QueueWaitIdle)(gpu.queue)) abort();
    VK(gpu, DestroyDevice)(gpu.device, NULL);
    VK(gpu, DestroyInstance)(gpu.instance, NULL);
}

int main(void) {
    frametrace_frame();
    struct gpu first = open_gpu(), second = open_gpu();
    if (VK(first, QueueWaitIdle)(first.queue)) abort();
    use_and_close(second);
    use_and_close(first);
    frametrace_frame();
}
