/* Wine's Vulkan loader takes no layers. This puts layer.dll above it as the Khronos loader would, and like that one
   frees the DLL with the instance. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vk_layer.h>

static void *library;
static VkInstance instance;
static VkNegotiateLayerInterface layer = {.sType = LAYER_NEGOTIATE_INTERFACE_STRUCT, .loaderLayerInterfaceVersion = 2};

#define LAYER(name) ((PFN_vk##name)layer.pfnGetInstanceProcAddr(instance, "vk" #name))

/* Wine refuses the loader's structures, which stand first in the chain. */
static VkResult create_instance_below(const VkInstanceCreateInfo *info, const VkAllocationCallbacks *allocator,
                                      VkInstance *created) {
    VkInstanceCreateInfo plain = *info;
    plain.pNext = NULL;
    return vkCreateInstance(&plain, allocator, created);
}

/* Wine does not pair lavapipe's clock with the performance counter, so these two do, as a Windows driver would. */
static VkResult list_domains(VkPhysicalDevice physical, uint32_t *count, VkTimeDomainEXT *domains) {
    (void)physical;
    *count = 2;
    domains[0] = VK_TIME_DOMAIN_DEVICE_EXT;
    domains[1] = VK_TIME_DOMAIN_QUERY_PERFORMANCE_COUNTER_EXT;
    return VK_SUCCESS;
}

static VkResult calibrate(VkDevice device, uint32_t count, const VkCalibratedTimestampInfoEXT *infos, uint64_t *stamps,
                          uint64_t *deviation_ns) {
    if (count != 2 || infos[1].timeDomain != VK_TIME_DOMAIN_QUERY_PERFORMANCE_COUNTER_EXT) abort();
    PFN_vkVoidFunction next = vkGetDeviceProcAddr(device, "vkGetCalibratedTimestampsEXT");
    LARGE_INTEGER before, after;
    QueryPerformanceCounter(&before);
    VkResult result = ((PFN_vkGetCalibratedTimestampsEXT)next)(device, 1, infos, stamps, deviation_ns);
    QueryPerformanceCounter(&after);
    stamps[1] = after.QuadPart;
    *deviation_ns = (after.QuadPart - before.QuadPart) * 100;
    return result;
}

static PFN_vkVoidFunction below(VkInstance handle, const char *name) {
    if (!strcmp(name, "vkCreateInstance")) return (PFN_vkVoidFunction)create_instance_below;
    if (!strcmp(name, "vkGetPhysicalDeviceCalibrateableTimeDomainsEXT")) return (PFN_vkVoidFunction)list_domains;
    return vkGetInstanceProcAddr(handle, name);
}

static PFN_vkVoidFunction below_device(VkDevice device, const char *name) {
    if (!strcmp(name, "vkGetCalibratedTimestampsEXT")) return (PFN_vkVoidFunction)calibrate;
    return vkGetDeviceProcAddr(device, name);
}

static VkResult create_instance(const VkInstanceCreateInfo *info, const VkAllocationCallbacks *allocator,
                                VkInstance *created) {
    VkLayerInstanceLink link = {.pfnNextGetInstanceProcAddr = below};
    VkLayerInstanceCreateInfo links = {
        VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO, NULL, VK_LAYER_LINK_INFO, {&link}};
    VkInstanceCreateInfo chained = *info;
    chained.pNext = &links;
    VkResult result = LAYER(CreateInstance)(&chained, allocator, created);
    instance = *created;
    return result;
}

/* Wine's handles are complete as they come. */
static VkResult set_loader_data(VkDevice device, void *object) {
    (void)device, (void)object;
    return VK_SUCCESS;
}

static VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                              const VkAllocationCallbacks *allocator, VkDevice *created) {
    VkLayerDeviceLink link = {NULL, below, below_device};
    VkLayerDeviceCreateInfo callback = {
        VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO, NULL, VK_LOADER_DATA_CALLBACK, {NULL}};
    callback.u.pfnSetDeviceLoaderData = set_loader_data;
    VkLayerDeviceCreateInfo links = {
        VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO, &callback, VK_LAYER_LINK_INFO, {&link}};
    VkDeviceCreateInfo chained = *info;
    chained.pNext = &links;
    return LAYER(CreateDevice)(physical, &chained, allocator, created);
}

static void destroy_instance(VkInstance handle, const VkAllocationCallbacks *allocator) {
    LAYER(DestroyInstance)(handle, allocator);
    if (dlclose(library)) abort();
}

static PFN_vkVoidFunction look_up(VkInstance handle, const char *name) {
    if (!strcmp(name, "vkCreateInstance")) return (PFN_vkVoidFunction)create_instance;
    if (!strcmp(name, "vkCreateDevice")) return (PFN_vkVoidFunction)create_device;
    if (!strcmp(name, "vkDestroyInstance")) return (PFN_vkVoidFunction)destroy_instance;
    return layer.pfnGetInstanceProcAddr(handle, name);
}

PFN_vkGetInstanceProcAddr through_layer(PFN_vkGetInstanceProcAddr unused) {
    (void)unused;
    library = dlopen("layer.dll", 0);
    PFN_vkNegotiateLoaderLayerInterfaceVersion negotiate = dlsym(library, "vkNegotiateLoaderLayerInterfaceVersion");
    if (!negotiate || negotiate(&layer)) abort();
    return look_up;
}

void do_nothing(void) {}
