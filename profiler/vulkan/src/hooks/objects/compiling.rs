//! The calls in which drivers compile shaders.

use std::sync::Arc;

use ash::vk::{self, Handle as _};
use frametrace::gpu::{Outcome, Pipeline, PipelineKind, Stage};
use frametrace_pipelines::{Entry, State, Unsaveable};

use super::infos::{Info, describe_stage, rank};
use super::known::{Known, ModuleName, name_after_modules};
use super::modules::LiveModule;
use super::{Objects, feedback};
use crate::chain::{Copies, array};
use crate::device::Device;

type Allocator<'a> = *const vk::AllocationCallbacks<'a>;

/// Makes the call, and gives what all of its pipelines have in common.
fn timed(device: &Device, count: u32, call: impl FnOnce() -> vk::Result) -> (vk::Result, Pipeline) {
    let start_ns = frametrace::now_ns();
    let result = call();
    let duration_ns = frametrace::now_ns().saturating_sub(start_ns);
    let call =
        Pipeline { start_ns: start_ns.cast_signed(), duration_ns, created_together: count, ..Default::default() };
    (device.observe(result), call)
}

/// `has_handle` is asked only if the call has written the handles.
fn outcome(result: vk::Result, has_handle: impl FnOnce() -> bool) -> Outcome {
    match result {
        vk::Result::OPERATION_DEFERRED_KHR => Outcome::Deferred,
        _ if has_handle() => Outcome::Created,
        vk::Result::PIPELINE_COMPILE_REQUIRED => Outcome::CompileRequired,
        _ => Outcome::Failed,
    }
}

impl Objects {
    /// Tells the trace and the dump. `state` is asked for only if it is to be saved.
    fn report(
        &self,
        mut pipeline: Pipeline,
        mut stages: Vec<(Stage, Arc<ModuleName>)>,
        state: impl FnOnce() -> Result<Arc<State>, Unsaveable>,
    ) -> Option<Arc<Known>> {
        stages.sort_by_key(|(stage, _)| rank(stage));
        let modules: Vec<_>;
        (pipeline.stages, modules) = stages.into_iter().unzip();
        (pipeline.name, pipeline.guest_id) = name_after_modules(&modules);
        pipeline.id = frametrace::gpu::next_pipeline_id();
        frametrace::gpu::pipeline_created(&pipeline);

        let is_unknown = pipeline.stages.iter().any(|stage| stage.words == 0);
        let is_wanted = is_unknown || pipeline.words() >= frametrace::gpu::settings().dump_min_words.max(1);

        let mut dump = self.dump.clone().filter(|_| is_wanted && pipeline.exists());
        if let Some(open) = dump.take() {
            match state() {
                Ok(state) => dump.insert(open).send(Entry::Created(Box::new(pipeline.clone()), state)),
                Err(reason) => open.send(Entry::Skipped(reason)),
            }
        }
        (pipeline.outcome == Outcome::Created).then(|| Known::new(pipeline, modules, dump))
    }

    unsafe fn pipeline_created<T: Info>(&self, info: &T, handle: *const vk::Pipeline, call: Pipeline) {
        // SAFETY: the caller passes a valid create info, and the handle is read only if it was created.
        unsafe {
            let (mut stages, mut modules) = (Vec::new(), Vec::new());
            for stage in info.stages() {
                let module = self.module_of(stage);
                stages.push((
                    describe_stage(stage.stage, &module, stage.p_name, stage.p_specialization_info),
                    module.name,
                ));
                modules.push(module.facts);
            }
            stages.extend(info.libraries().iter().filter_map(|&it| self.pipelines.get(it)).flat_map(|it| it.stages()));
            let pipeline = Pipeline {
                kind: T::KIND,
                layout_hash: self.layouts.get(info.layout()).unwrap_or_default(),
                is_library: info.is_library(),
                is_linked: !info.libraries().is_empty(),
                feedback: (call.outcome == Outcome::Created).then(|| feedback::answer(*info)).flatten(),
                ..call
            };
            let is_library = pipeline.is_library;
            let state = std::cell::LazyCell::new(|| info.save(&modules, self));
            if let Some(known) = self.report(pipeline, stages, || state.clone()) {
                self.pipelines.insert(*handle, known);
                if is_library {
                    self.keep_state(*handle, || state.clone());
                }
            }
        }
    }

    unsafe fn shader_created(&self, info: &vk::ShaderCreateInfoEXT, handle: vk::ShaderEXT, call: Pipeline) {
        // SAFETY: the caller passes a valid create info.
        unsafe {
            let module = match info.code_type {
                vk::ShaderCodeTypeEXT::SPIRV => LiveModule::of_code(info.p_code, info.code_size, false),
                _ => LiveModule::new(Arc::default()),
            };
            let stage = describe_stage(info.stage, &module, info.p_name, info.p_specialization_info);
            let ranges = array(info.p_push_constant_ranges, info.push_constant_range_count);
            let layout_hash = self.layout_hash(array(info.p_set_layouts, info.set_layout_count), ranges);
            let pipeline = Pipeline { kind: PipelineKind::ShaderObject, layout_hash, ..call };
            if let Some(known) = self.report(pipeline, vec![(stage, module.name)], || Err(Unsaveable::Kind)) {
                self.shaders.insert(handle, known);
            }
        }
    }
}

macro_rules! pipeline_hook {
    ($hook:ident, $name:literal, $info:ident $(, $deferred:ident)?) => {
        pub unsafe extern "system" fn $hook(
            handle: vk::Device,
            $($deferred: vk::DeferredOperationKHR,)?
            cache: vk::PipelineCache,
            count: u32,
            infos: *const vk::$info,
            allocator: Allocator,
            created: *mut vk::Pipeline,
        ) -> vk::Result {
            // SAFETY: the program's own arguments, or copies that outlive the call.
            unsafe {
                let (next, device) = resolve!(handle, objects.$hook);
                // A deferred operation reads its create infos after the call has returned.
                let may_copy = true $(&& $deferred.is_null())?;
                let mut copies = Copies::default();
                let requesting = device.record(|it| {
                    let can_ask = may_copy && it.objects.has_feedback;
                    can_ask.then(|| feedback::requesting(array(infos, count), &mut copies))
                });
                let infos = requesting.as_ref().and_then(Option::as_ref).map_or(infos, |infos| infos.as_ptr());

                let mut span = frametrace::scope!($name);
                span.arg("count", u64::from(count));
                let (result, call) =
                    timed(&device, count, || next(handle, $($deferred,)? cache, count, infos, allocator, created));
                drop(span);
                device.record(|it| {
                    for (index, info) in array(infos, count).iter().enumerate() {
                        let outcome = outcome(result, || !created.add(index).read().is_null());
                        let call = Pipeline { outcome, has_cache: !cache.is_null(), ..call.clone() };
                        it.objects.pipeline_created(info, created.add(index), call);
                    }
                });
                result
            }
        }
    };
}

pipeline_hook!(create_graphics, "vkCreateGraphicsPipelines", GraphicsPipelineCreateInfo);
pipeline_hook!(create_compute, "vkCreateComputePipelines", ComputePipelineCreateInfo);
pipeline_hook!(create_ray_tracing, "vkCreateRayTracingPipelinesKHR", RayTracingPipelineCreateInfoKHR, deferred);
pipeline_hook!(create_ray_tracing_nv, "vkCreateRayTracingPipelinesNV", RayTracingPipelineCreateInfoNV);

pub unsafe extern "system" fn create_shaders(
    handle: vk::Device,
    count: u32,
    infos: *const vk::ShaderCreateInfoEXT,
    allocator: Allocator,
    created: *mut vk::ShaderEXT,
) -> vk::Result {
    // SAFETY: the program's own arguments.
    unsafe {
        let (next, device) = resolve!(handle, objects.create_shaders);
        let mut span = frametrace::scope!("vkCreateShadersEXT");
        span.arg("count", u64::from(count));
        let (result, call) = timed(&device, count, || next(handle, count, infos, allocator, created));
        drop(span);
        device.record(|it| {
            for (info, &shader) in array(infos, count).iter().zip(array(created, count)) {
                let call = Pipeline { outcome: outcome(result, || !shader.is_null()), ..call.clone() };
                it.objects.shader_created(info, shader, call);
            }
        });
        result
    }
}

/// Where a deferred pipeline is compiled.
pub unsafe extern "system" fn join_deferred(handle: vk::Device, operation: vk::DeferredOperationKHR) -> vk::Result {
    // SAFETY: the program's own arguments.
    unsafe {
        let (next, device) = resolve!(handle, objects.join_deferred);
        let _span = frametrace::scope!("vkDeferredOperationJoinKHR");
        device.observe(next(handle, operation))
    }
}

destroying_hook!(destroy_pipeline, Pipeline, pipelines);
destroying_hook!(destroy_shader, ShaderEXT, shaders);
