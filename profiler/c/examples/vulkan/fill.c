// Fills a buffer on the GPU once a frame. `FRAMETRACE=1 ./fill` records its GPU time, with no layer installed.

#include <frametrace.h>
#include <frametrace_vulkan.h>
#include <stdio.h>
#include <stdlib.h>

enum { FRAMES = 30, BYTES = 16 << 20 };

// Calls a function through the wrapper. A real program looks each up once, with volk for instance.
#define VK(name) ((PFN_vk##name)look_up(instance, "vk" #name))

static void check(VkResult result) {
    if (result != VK_SUCCESS) {
        fprintf(stderr, "Vulkan failed with %d\n", result);
        exit(1);
    }
}

int main(void) {
    PFN_vkGetInstanceProcAddr look_up = frametrace_wrap_vulkan(vkGetInstanceProcAddr);

    VkInstance instance = VK_NULL_HANDLE;
    VkInstanceCreateInfo instance_info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO};
    check(VK(CreateInstance)(&instance_info, NULL, &instance));
    uint32_t count = 1;
    VkPhysicalDevice physical = VK_NULL_HANDLE;
    VK(EnumeratePhysicalDevices)(instance, &count, &physical);
    check(physical ? VK_SUCCESS : VK_ERROR_INCOMPATIBLE_DRIVER);

    float priority = 1;
    VkDeviceQueueCreateInfo queue_info = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &priority};
    VkDeviceCreateInfo device_info = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, .queueCreateInfoCount = 1, .pQueueCreateInfos = &queue_info};
    VkDevice device;
    check(VK(CreateDevice)(physical, &device_info, NULL, &device));
    VkQueue queue;
    VK(GetDeviceQueue)(device, 0, 0, &queue);

    VkBufferCreateInfo buffer_info = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = BYTES, .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    VkBuffer buffer;
    check(VK(CreateBuffer)(device, &buffer_info, NULL, &buffer));
    VkMemoryRequirements needs;
    VK(GetBufferMemoryRequirements)(device, buffer, &needs);
    VkMemoryAllocateInfo memory_info = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .allocationSize = needs.size};
    while (!(needs.memoryTypeBits >> memory_info.memoryTypeIndex & 1)) {
        memory_info.memoryTypeIndex++;
    }
    VkDeviceMemory memory;
    check(VK(AllocateMemory)(device, &memory_info, NULL, &memory));
    check(VK(BindBufferMemory)(device, buffer, memory, 0));

    VkCommandPoolCreateInfo pool_info = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
    VkCommandPool pool;
    check(VK(CreateCommandPool)(device, &pool_info, NULL, &pool));
    VkCommandBufferAllocateInfo commands_info = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool, .commandBufferCount = 1};
    VkCommandBuffer commands;
    check(VK(AllocateCommandBuffers)(device, &commands_info, &commands));
    VkCommandBufferBeginInfo begin_info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    check(VK(BeginCommandBuffer)(commands, &begin_info));
    VK(CmdFillBuffer)(commands, buffer, 0, BYTES, 1);
    check(VK(EndCommandBuffer)(commands));

    frametrace_frame();
    for (int frame = 0; frame < FRAMES; frame++) {
        VkSubmitInfo batch = {
            .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
        check(VK(QueueSubmit)(queue, 1, &batch, VK_NULL_HANDLE));
        check(VK(QueueWaitIdle)(queue));
        frametrace_frame();
    }

    VK(DestroyCommandPool)(device, pool, NULL);
    VK(DestroyBuffer)(device, buffer, NULL);
    VK(FreeMemory)(device, memory, NULL);
    VK(DestroyDevice)(device, NULL);
    VK(DestroyInstance)(instance, NULL);
    return 0;
}
