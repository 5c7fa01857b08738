//! An offscreen device. Nothing is destroyed, since each process does one job and ends.

use std::fs::File;
use std::path::Path;

use anyhow::{Context as _, Result};
use ash::vk;

pub struct Gpu {
    _entry: ash::Entry,
    instance: ash::Instance,
    physical: vk::PhysicalDevice,
    pub api: ash::Device,
    pub properties: vk::PhysicalDeviceProperties,
    pub labels: ash::ext::debug_utils::Device,
    /// The graphics queue, and a compute queue if the device has a family of them.
    pub queues: Vec<Queue>,
}

#[derive(Clone, Copy)]
pub struct Queue {
    pub handle: vk::Queue,
    pool: vk::CommandPool,
    fence: vk::Fence,
}

impl Gpu {
    pub fn open() -> Result<Self> {
        // SAFETY: plain Vulkan set-up, whose structures outlive the calls.
        unsafe {
            let entry = ash::Entry::load()?;
            let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_2);
            let extensions = [ash::ext::debug_utils::NAME.as_ptr()];
            let info = vk::InstanceCreateInfo::default().application_info(&application);
            let instance = entry.create_instance(&info.enabled_extension_names(&extensions), None)?;
            let is_software =
                |&it: &_| instance.get_physical_device_properties(it).device_type == vk::PhysicalDeviceType::CPU;
            let physical =
                instance.enumerate_physical_devices()?.into_iter().min_by_key(is_software).context("no device")?;
            let all = instance.get_physical_device_queue_family_properties(physical);
            let both = vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE;
            let family = |flags| all.iter().position(|it| it.queue_flags & both == flags).map(|index| index as u32);
            let families = Vec::from_iter([both, vk::QueueFlags::COMPUTE].into_iter().filter_map(family));
            let wanted = |&family: &u32| {
                vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0])
            };
            let wanted = Vec::from_iter(families.iter().map(wanted));
            let mut features =
                vk::PhysicalDeviceVulkan12Features::default().timeline_semaphore(true).host_query_reset(true);
            let info = vk::DeviceCreateInfo::default().queue_create_infos(&wanted).push_next(&mut features);
            let api = instance.create_device(physical, &info, None)?;
            let queue = |&family: &u32| {
                let info = vk::CommandPoolCreateInfo::default().flags(vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER);
                let pool = api.create_command_pool(&info.queue_family_index(family), None)?;
                let fence = api.create_fence(&vk::FenceCreateInfo::default(), None)?;
                Ok(Queue { handle: api.get_device_queue(family, 0), pool, fence })
            };
            let queues = families.iter().map(queue).collect::<Result<_>>()?;
            let labels = ash::ext::debug_utils::Device::new(&instance, &api);
            let properties = instance.get_physical_device_properties(physical);
            Ok(Self { _entry: entry, instance, physical, api, properties, labels, queues })
        }
    }

    pub fn buffers(&self, queue: Queue, count: u32) -> Result<Vec<vk::CommandBuffer>> {
        let info = vk::CommandBufferAllocateInfo::default().command_pool(queue.pool).command_buffer_count(count);
        // SAFETY: the pool is this device's.
        Ok(unsafe { self.api.allocate_command_buffers(&info) }?)
    }

    pub fn record(
        &self,
        buffer: vk::CommandBuffer,
        flags: vk::CommandBufferUsageFlags,
        fill: impl FnOnce(),
    ) -> Result<()> {
        // SAFETY: callers wait for a buffer before they record it again.
        unsafe {
            self.api.begin_command_buffer(buffer, &vk::CommandBufferBeginInfo::default().flags(flags))?;
            fill();
            Ok(self.api.end_command_buffer(buffer)?)
        }
    }

    /// Submits with the queue's fence, for which [`Self::wait`] must follow.
    pub fn submit(&self, queue: Queue, batch: vk::SubmitInfo) -> Result<()> {
        // SAFETY: the buffers are recorded, and the fence is unsignalled.
        Ok(unsafe { self.api.queue_submit(queue.handle, &[batch], queue.fence) }?)
    }

    pub fn wait(&self, queue: Queue) -> Result<()> {
        // SAFETY: the fence was submitted.
        unsafe {
            self.api.wait_for_fences(&[queue.fence], true, u64::MAX)?;
            Ok(self.api.reset_fences(&[queue.fence])?)
        }
    }

    pub fn run(&self, queue: Queue, buffers: &[vk::CommandBuffer]) -> Result<()> {
        self.submit(queue, vk::SubmitInfo::default().command_buffers(buffers))?;
        self.wait(queue)
    }

    pub fn memory(&self, needs: vk::MemoryRequirements) -> Result<vk::DeviceMemory> {
        // SAFETY: the handles are live.
        unsafe {
            let types = self.instance.get_physical_device_memory_properties(self.physical).memory_types;
            let is_local =
                |index: u32| types[index as usize].property_flags.contains(vk::MemoryPropertyFlags::DEVICE_LOCAL);
            let index = (0..32).find(|&index| needs.memory_type_bits >> index & 1 == 1 && is_local(index));
            let info = vk::MemoryAllocateInfo::default().allocation_size(needs.size);
            Ok(self.api.allocate_memory(&info.memory_type_index(index.context("no device memory")?), None)?)
        }
    }

    pub fn stage(
        &self,
        path: &Path,
        stage: vk::ShaderStageFlags,
    ) -> Result<vk::PipelineShaderStageCreateInfo<'static>> {
        let code = ash::util::read_spv(&mut File::open(path).with_context(|| path.display().to_string())?)?;
        // SAFETY: the script compiled this code.
        let module =
            unsafe { self.api.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&code), None) }?;
        Ok(vk::PipelineShaderStageCreateInfo::default().stage(stage).module(module).name(c"main"))
    }

    /// A layout whose one push constant is the number of turns.
    pub fn layout(&self, stage: vk::ShaderStageFlags, sets: &[vk::DescriptorSetLayout]) -> Result<vk::PipelineLayout> {
        let turns = [vk::PushConstantRange::default().stage_flags(stage).size(4)];
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(sets).push_constant_ranges(&turns);
        // SAFETY: the sets are this device's.
        Ok(unsafe { self.api.create_pipeline_layout(&info, None) }?)
    }
}
