//! Creates the objects of one saved pipeline.

use std::any::Any;
use std::path::Path;
use std::time::{Duration, Instant};

use ash::vk;
use frametrace_format::Hash64;
use serde_json::Value;

use super::Saved;
use crate::device::OpenDevice;
use crate::{CompileError, dump, spirv};

type Destructor = Box<dyn FnOnce(&ash::Device)>;

/// Owns the create infos' arrays, and destroys the objects when it is dropped.
pub struct Builder<'a> {
    device: &'a OpenDevice,
    folder: &'a Path,
    salt: &'a str,
    arrays: Vec<Box<dyn Any>>,
    destructors: Vec<Destructor>,
    /// In the calls that created the modules of the pipeline at hand.
    spent: Duration,
}

macro_rules! creators {
    ($($name:ident: $info:ident -> $type:ident, $create:ident, $destroy:ident;)*) => {
        $(pub(super) fn $name(&mut self, value: &Value) -> Result<vk::$type, CompileError> {
            let info = vk::$info::build(value, self)?;
            // SAFETY: the create info is one that a program used.
            let created = unsafe { self.device.api.$create(&info, None) };
            self.own(stringify!($type), created, ash::Device::$destroy)
        })*
    };
}

impl<'a> Builder<'a> {
    pub fn new(device: &'a OpenDevice, folder: &'a Path, salt: &'a str) -> Self {
        Self { device, folder, salt, arrays: Vec::new(), destructors: Vec::new(), spent: Duration::ZERO }
    }

    pub(super) fn keep<T: 'static>(&mut self, elements: Vec<T>) -> *const T {
        let first = elements.as_ptr();
        self.arrays.push(Box::new(elements));
        first
    }

    pub(super) fn array<T: Saved + 'static>(&mut self, value: &Value, count: u32) -> Result<*const T, CompileError> {
        let elements = value.as_array().filter(|elements| elements.len() == count as usize);
        let elements = elements.ok_or_else(|| CompileError::Damaged(format!("a list of {count} was expected")))?;
        let built = elements.iter().map(|element| T::build(element, self)).collect::<Result<_, _>>()?;
        Ok(self.keep(built))
    }

    fn own<H: Copy + 'static>(
        &mut self,
        name: &'static str,
        created: Result<H, vk::Result>,
        destroy: unsafe fn(&ash::Device, H, Option<&vk::AllocationCallbacks>),
    ) -> Result<H, CompileError> {
        let handle = created.map_err(|result| CompileError::Refused(name, result))?;
        // SAFETY: nothing else has the handle, and no command has used it.
        self.destructors.push(Box::new(move |device| unsafe { destroy(device, handle, None) }));
        Ok(handle)
    }

    creators! {
        sampler: SamplerCreateInfo -> Sampler, create_sampler, destroy_sampler;
        set_layout: DescriptorSetLayoutCreateInfo -> DescriptorSetLayout, create_descriptor_set_layout,
            destroy_descriptor_set_layout;
        layout: PipelineLayoutCreateInfo -> PipelineLayout, create_pipeline_layout, destroy_pipeline_layout;
        first_render_pass: RenderPassCreateInfo -> RenderPass, create_render_pass, destroy_render_pass;
    }

    pub(super) fn render_pass(&mut self, value: &Value) -> Result<vk::RenderPass, CompileError> {
        if value["type"] == "RenderPassCreateInfo" {
            return self.first_render_pass(value);
        }
        let info = vk::RenderPassCreateInfo2::build(value, self)?;
        let mut pass = vk::RenderPass::null();
        let result = self.device.create_render_pass2.map_or(vk::Result::ERROR_EXTENSION_NOT_PRESENT, |create| {
            // SAFETY: the create info is one that a program used.
            unsafe { create(self.device.api.handle(), &info, std::ptr::null(), &mut pass) }
        });
        self.own("RenderPass", result.result_with_success(pass), ash::Device::destroy_render_pass)
    }

    pub(super) fn module(&mut self, hash: Hash64) -> Result<vk::ShaderModule, CompileError> {
        self.module_from(&dump::read_module(self.folder, hash)?)
    }

    fn module_from(&mut self, code: &[u8]) -> Result<vk::ShaderModule, CompileError> {
        let code =
            spirv::salted(code, self.salt).ok_or_else(|| CompileError::Damaged("a module is not SPIR-V".into()))?;
        let info = vk::ShaderModuleCreateInfo::default().code(&code);
        let start = Instant::now();
        // SAFETY: the code is a valid module, but for one more debug instruction.
        let created = unsafe { self.device.api.create_shader_module(&info, None) };
        self.spent += start.elapsed();
        self.own("ShaderModule", created, ash::Device::destroy_shader_module)
    }

    pub(super) fn library(&mut self, value: &Value) -> Result<vk::Pipeline, CompileError> {
        self.pipeline(value).map(|(library, _)| library)
    }

    /// Gives the time in the calls that created it and its own modules, which leaves out its libraries.
    pub fn pipeline(&mut self, value: &Value) -> Result<(vk::Pipeline, Duration), CompileError> {
        let outer = std::mem::take(&mut self.spent);
        let (api, cache) = (&self.device.api, vk::PipelineCache::null());
        let start;
        // SAFETY: the create info is one that a program used.
        let created = unsafe {
            if value["type"] == "ComputePipelineCreateInfo" {
                let info = vk::ComputePipelineCreateInfo::build(value, self)?.base_pipeline_index(-1);
                start = Instant::now();
                api.create_compute_pipelines(cache, &[info], None)
            } else {
                let mut info = vk::GraphicsPipelineCreateInfo::build(value, self)?.base_pipeline_index(-1);
                self.fill_in_blending(&mut info, value);
                start = Instant::now();
                api.create_graphics_pipelines(cache, &[info], None)
            }
        };
        let time = start.elapsed() + std::mem::replace(&mut self.spent, outer);
        let created = created.map(|pipelines| pipelines[0]).map_err(|(_, result)| result);
        Ok((self.own("Pipeline", created, ash::Device::destroy_pipeline)?, time))
    }

    /// Vulkan ignores the blend state where every colour attachment is unused, but not every driver does.
    fn fill_in_blending(&mut self, info: &mut vk::GraphicsPipelineCreateInfo, value: &Value) {
        let chain = std::iter::successors(value.get("p_next"), |link| link.get("p_next"));
        let subpass = &value["render_pass"]["p_subpasses"][info.subpass as usize];
        let mut targets = chain.filter(|link| link["type"] == "PipelineRenderingCreateInfo").chain([subpass]);
        let count = targets.find_map(|it| it["color_attachment_count"].as_u64()).unwrap_or(0) as u32;
        if info.p_color_blend_state.is_null() && count > 0 {
            let p_attachments = self.keep(vec![Default::default(); count as usize]);
            let blend =
                vk::PipelineColorBlendStateCreateInfo { attachment_count: count, p_attachments, ..Default::default() };
            info.p_color_blend_state = self.keep(vec![blend]);
        }
    }

    /// Compiles an empty shader, since a driver loads its compiler on first use.
    pub fn warm_up(&mut self) -> Result<(), CompileError> {
        let stage = vk::PipelineShaderStageCreateInfo::default().stage(vk::ShaderStageFlags::COMPUTE).name(c"main");
        let stage = stage.module(self.module_from(spirv::EMPTY_COMPUTE_SHADER.map(u32::to_ne_bytes).as_flattened())?);
        let api = &self.device.api;
        // SAFETY: the create infos are valid.
        unsafe {
            let layout = api.create_pipeline_layout(&vk::PipelineLayoutCreateInfo::default(), None);
            let layout = self.own("PipelineLayout", layout, ash::Device::destroy_pipeline_layout)?;
            let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout);
            let created = api.create_compute_pipelines(vk::PipelineCache::null(), &[info], None);
            self.own("Pipeline", created.map(|it| it[0]).map_err(|it| it.1), ash::Device::destroy_pipeline).map(drop)
        }
    }
}

impl Drop for Builder<'_> {
    fn drop(&mut self) {
        self.destructors.drain(..).rev().for_each(|destroy| destroy(&self.device.api));
    }
}
