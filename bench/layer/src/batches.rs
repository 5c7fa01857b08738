//! Compute batches of chosen lengths, which take their own timestamps.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use ash::vk;

use crate::gpu::Gpu;

const STAGE: vk::ShaderStageFlags = vk::ShaderStageFlags::COMPUTE;

pub struct Batches<'a> {
    gpu: &'a Gpu,
    layout: vk::PipelineLayout,
    pipeline: vk::Pipeline,
    set: vk::DescriptorSet,
    stamps: vk::QueryPool,
    /// One for each queue.
    buffers: Vec<vk::CommandBuffer>,
    turns_per_ms: f64,
    first_tick: Option<u64>,
}

impl<'a> Batches<'a> {
    /// Makes two submits, to learn the device's speed.
    pub fn new(gpu: &'a Gpu, shaders: &Path) -> Result<Self> {
        let (set_layout, set) = sink(gpu)?;
        let layout = gpu.layout(STAGE, &[set_layout])?;
        let info = vk::ComputePipelineCreateInfo::default().stage(gpu.stage(&shaders.join("spin.comp.spv"), STAGE)?);
        let queries = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(4);
        // SAFETY: the structures outlive the calls.
        let (created, stamps) = unsafe {
            let created = gpu.api.create_compute_pipelines(vk::PipelineCache::null(), &[info.layout(layout)], None);
            (created.map_err(|(_, error)| error)?, gpu.api.create_query_pool(&queries, None)?)
        };
        let buffers = gpu.queues.iter().map(|&queue| Ok(gpu.buffers(queue, 1)?[0])).collect::<Result<_>>()?;
        let mut batches =
            Self { gpu, layout, pipeline: created[0], set, stamps, buffers, turns_per_ms: 5e4, first_tick: None };
        for _ in 0..2 {
            let [start_ns, end_ns] = batches.together(&[1.0])?[0];
            batches.turns_per_ms *= 1e6 / (end_ns - start_ns) as f64;
        }
        Ok(batches)
    }

    /// Runs a batch of about each length, each on a queue of its own if there are enough. Gives their starts and ends.
    pub fn together(&mut self, lengths_ms: &[f64]) -> Result<Vec<[i64; 2]>> {
        let count = lengths_ms.len().min(self.buffers.len());
        (0..count).try_for_each(|queue| self.record(queue, lengths_ms[queue]))?;
        for (&queue, buffer) in self.gpu.queues.iter().zip(&self.buffers).take(count) {
            self.gpu.submit(queue, vk::SubmitInfo::default().command_buffers(std::slice::from_ref(buffer)))?;
        }
        (0..count).map(|queue| self.finish(queue)).collect()
    }

    /// Runs a batch that first waits this long for a semaphore.
    pub fn held(&mut self, length_ms: f64, hold: Duration) -> Result<[i64; 2]> {
        self.record(0, length_ms)?;
        let mut timeline = vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let mut value = vk::TimelineSemaphoreSubmitInfo::default().wait_semaphore_values(&[1]);
        // SAFETY: the semaphore is new, and is signalled once.
        unsafe {
            let gate =
                [self.gpu.api.create_semaphore(&vk::SemaphoreCreateInfo::default().push_next(&mut timeline), None)?];
            let batch = vk::SubmitInfo::default().wait_semaphores(&gate).push_next(&mut value);
            let batch = batch.wait_dst_stage_mask(&[vk::PipelineStageFlags::COMPUTE_SHADER]);
            self.gpu.submit(self.gpu.queues[0], batch.command_buffers(&self.buffers[..1]))?;
            std::thread::sleep(hold);
            self.gpu.api.signal_semaphore(&vk::SemaphoreSignalInfo::default().semaphore(gate[0]).value(1))?;
        }
        self.finish(0)
    }

    fn record(&self, queue: usize, length_ms: f64) -> Result<()> {
        let (api, buffer, first) = (&self.gpu.api, self.buffers[queue], 2 * queue as u32);
        let turns = (length_ms * self.turns_per_ms) as u32;
        // SAFETY: the buffer's last execution was waited for.
        self.gpu.record(buffer, vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT, || unsafe {
            api.reset_query_pool(self.stamps, first, 2);
            api.cmd_write_timestamp(buffer, vk::PipelineStageFlags::BOTTOM_OF_PIPE, self.stamps, first);
            api.cmd_bind_pipeline(buffer, vk::PipelineBindPoint::COMPUTE, self.pipeline);
            api.cmd_bind_descriptor_sets(buffer, vk::PipelineBindPoint::COMPUTE, self.layout, 0, &[self.set], &[]);
            api.cmd_push_constants(buffer, self.layout, STAGE, 0, &turns.to_ne_bytes());
            api.cmd_dispatch(buffer, 4, 1, 1);
            api.cmd_write_timestamp(buffer, vk::PipelineStageFlags::BOTTOM_OF_PIPE, self.stamps, first + 1);
        })
    }

    fn finish(&mut self, queue: usize) -> Result<[i64; 2]> {
        self.gpu.wait(self.gpu.queues[queue])?;
        let mut ticks = [0u64; 2];
        // SAFETY: the batch has written both.
        unsafe {
            self.gpu.api.get_query_pool_results(
                self.stamps,
                2 * queue as u32,
                &mut ticks,
                vk::QueryResultFlags::TYPE_64,
            )
        }?;
        let (origin, period) = (*self.first_tick.get_or_insert(ticks[0]), self.gpu.properties.limits.timestamp_period);
        Ok(ticks.map(|tick| (tick.wrapping_sub(origin).cast_signed() as f64 * f64::from(period)) as i64))
    }
}

/// The buffer that keeps the shader's loop from being optimized away.
fn sink(gpu: &Gpu) -> Result<(vk::DescriptorSetLayout, vk::DescriptorSet)> {
    let (api, kind) = (&gpu.api, vk::DescriptorType::STORAGE_BUFFER);
    let binding =
        [vk::DescriptorSetLayoutBinding::default().descriptor_type(kind).descriptor_count(1).stage_flags(STAGE)];
    let sizes = [vk::DescriptorPoolSize { ty: kind, descriptor_count: 1 }];
    // SAFETY: each object is made from live ones.
    unsafe {
        let buffer = api.create_buffer(
            &vk::BufferCreateInfo::default().size(4).usage(vk::BufferUsageFlags::STORAGE_BUFFER),
            None,
        )?;
        api.bind_buffer_memory(buffer, gpu.memory(api.get_buffer_memory_requirements(buffer))?, 0)?;
        let layouts =
            [api.create_descriptor_set_layout(&vk::DescriptorSetLayoutCreateInfo::default().bindings(&binding), None)?];
        let pool =
            api.create_descriptor_pool(&vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes), None)?;
        let set = api.allocate_descriptor_sets(
            &vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts),
        )?[0];
        let whole = [vk::DescriptorBufferInfo::default().buffer(buffer).range(vk::WHOLE_SIZE)];
        api.update_descriptor_sets(
            &[vk::WriteDescriptorSet::default().dst_set(set).descriptor_type(kind).buffer_info(&whole)],
            &[],
        );
        Ok((layouts[0], set))
    }
}
