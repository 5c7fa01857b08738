//! A small Vulkan program with no window: one queue, and a command buffer that fills a buffer.

use std::sync::LazyLock;

use ash::vk;

/// A variable that makes the program use the wrapper.
pub const WRAPS: &str = "RECORDING_TEST_WRAPS";
pub static LOADER: LazyLock<ash::Entry> = LazyLock::new(|| unsafe { ash::Entry::load() }.unwrap());

fn entry() -> ash::Entry {
    if std::env::var_os(WRAPS).is_none() {
        return unsafe { ash::Entry::load() }.unwrap();
    }
    let get_instance_proc_addr = unsafe { frametrace_vulkan::wrap(LOADER.static_fn().get_instance_proc_addr) };
    unsafe { ash::Entry::from_static_fn(ash::StaticFn { get_instance_proc_addr }) }
}

pub struct Offscreen {
    _entry: ash::Entry,
    pub instance: ash::Instance,
    pub device: ash::Device,
    pub queue: vk::Queue,
    pub commands: vk::CommandBuffer,
    pub fence: vk::Fence,
    pub timeline: vk::Semaphore,
    pub pool: vk::CommandPool,
    buffer: vk::Buffer,
    /// What the commands fill with ones. It can be mapped.
    pub memory: vk::DeviceMemory,
}

impl Offscreen {
    /// Uses the family with the fewest abilities that can still transfer, if `prefers_transfer`, else the first.
    pub fn new(fill_bytes: u64, prefers_transfer: bool) -> Self {
        Self::with_version(vk::API_VERSION_1_2, fill_bytes, prefers_transfer)
    }

    /// From Vulkan 1.3 on, it also has debug utils, multiview, dynamic rendering and, if offered, frame boundaries.
    pub fn with_version(version: u32, fill_bytes: u64, prefers_transfer: bool) -> Self {
        Self::through(entry(), version, fill_bytes, prefers_transfer)
    }

    pub fn through(entry: ash::Entry, version: u32, fill_bytes: u64, prefers_transfer: bool) -> Self {
        let is_recent = version >= vk::API_VERSION_1_3;
        unsafe {
            let application = vk::ApplicationInfo::default().api_version(version);
            let extensions = Vec::from_iter(is_recent.then_some(ash::ext::debug_utils::NAME.as_ptr()));
            let info =
                vk::InstanceCreateInfo::default().application_info(&application).enabled_extension_names(&extensions);
            let instance = entry.create_instance(&info, None).unwrap();
            let physical = instance.enumerate_physical_devices().unwrap()[0];
            let transfer = instance
                .get_physical_device_queue_family_properties(physical)
                .iter()
                .position(|family| family.queue_flags & !vk::QueueFlags::SPARSE_BINDING == vk::QueueFlags::TRANSFER);
            let family = transfer.filter(|_| prefers_transfer).unwrap_or(0) as u32;

            let queues = [vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0])];
            let mut features = vk::PhysicalDeviceVulkan12Features::default().timeline_semaphore(true);
            let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).push_next(&mut features);
            let mut multiview = vk::PhysicalDeviceVulkan11Features::default().multiview(true);
            let mut rendering = vk::PhysicalDeviceVulkan13Features::default().dynamic_rendering(true);
            let info = if is_recent { info.push_next(&mut multiview).push_next(&mut rendering) } else { info };
            let offered = instance.enumerate_device_extension_properties(physical).unwrap();
            let boundaries = ash::ext::frame_boundary::NAME;
            let has_boundaries = is_recent && offered.iter().any(|it| it.extension_name_as_c_str() == Ok(boundaries));
            let extensions = Vec::from_iter(has_boundaries.then_some(boundaries.as_ptr()));
            let mut boundaries = vk::PhysicalDeviceFrameBoundaryFeaturesEXT::default().frame_boundary(true);
            let info = if has_boundaries { info.push_next(&mut boundaries) } else { info };
            let info = info.enabled_extension_names(&extensions);
            let device = instance.create_device(physical, &info, None).unwrap();

            let info = vk::BufferCreateInfo::default().size(fill_bytes).usage(vk::BufferUsageFlags::TRANSFER_DST);
            let buffer = device.create_buffer(&info, None).unwrap();
            let needs = device.get_buffer_memory_requirements(buffer);
            let info = vk::MemoryAllocateInfo::default().allocation_size(needs.size);
            let types = instance.get_physical_device_memory_properties(physical).memory_types;
            let is_usable = |&index: &u32| {
                needs.memory_type_bits >> index & 1 == 1
                    && types[index as usize].property_flags.contains(vk::MemoryPropertyFlags::HOST_COHERENT)
            };
            let memory =
                device.allocate_memory(&info.memory_type_index((0..32).find(is_usable).unwrap()), None).unwrap();
            device.bind_buffer_memory(buffer, memory, 0).unwrap();

            let info = vk::CommandPoolCreateInfo::default().queue_family_index(family);
            let pool = device.create_command_pool(&info, None).unwrap();
            let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
            let commands = device.allocate_command_buffers(&info).unwrap()[0];
            device.begin_command_buffer(commands, &vk::CommandBufferBeginInfo::default()).unwrap();
            device.cmd_fill_buffer(commands, buffer, 0, fill_bytes, 1);
            device.end_command_buffer(commands).unwrap();

            let mut kind = vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
            Self {
                queue: device.get_device_queue(family, 0),
                fence: device.create_fence(&vk::FenceCreateInfo::default(), None).unwrap(),
                timeline: device
                    .create_semaphore(&vk::SemaphoreCreateInfo::default().push_next(&mut kind), None)
                    .unwrap(),
                _entry: entry,
                instance,
                device,
                commands,
                pool,
                buffer,
                memory,
            }
        }
    }

    pub fn submit(&self) {
        let batch = vk::SubmitInfo::default().command_buffers(std::slice::from_ref(&self.commands));
        unsafe { self.device.queue_submit(self.queue, &[batch], self.fence) }.unwrap();
    }

    pub fn wait(&self) {
        unsafe {
            self.device.wait_for_fences(&[self.fence], true, u64::MAX).unwrap();
            self.device.reset_fences(&[self.fence]).unwrap();
        }
    }
}

impl Drop for Offscreen {
    fn drop(&mut self) {
        unsafe {
            self.device.destroy_semaphore(self.timeline, None);
            self.device.destroy_fence(self.fence, None);
            self.device.destroy_command_pool(self.pool, None);
            self.device.destroy_buffer(self.buffer, None);
            self.device.free_memory(self.memory, None);
            self.device.destroy_device(None);
            self.instance.destroy_instance(None);
        }
    }
}
