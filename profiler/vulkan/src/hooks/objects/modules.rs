//! Shader modules, however a stage gives them.

use std::ffi::c_void;
use std::sync::Arc;

use ash::vk;
use frametrace_pipelines::Module;

use super::Objects;
use super::known::ModuleName;
use super::names::text;
use crate::chain::{array, find};
use crate::guard::lock;

#[derive(Clone)]
pub struct LiveModule {
    pub facts: Arc<Module>,
    /// Pipelines hold on to this alone, so that they keep no SPIR-V alive.
    pub name: Arc<ModuleName>,
}

impl LiveModule {
    pub fn new(facts: Arc<Module>) -> Self {
        Self { name: Arc::new(ModuleName::new(facts.guest_id.clone())), facts }
    }

    /// # Safety
    /// `code` points to `bytes` bytes.
    pub unsafe fn of_code(code: *const c_void, bytes: usize, keeps_code: bool) -> Self {
        // SAFETY: the caller's promise.
        Self::new(Arc::new(Module::new(unsafe { array(code.cast(), bytes.try_into().unwrap_or(0)) }, keeps_code)))
    }
}

impl Objects {
    unsafe fn new_module(&self, info: &vk::ShaderModuleCreateInfo) -> LiveModule {
        // SAFETY: the caller passes a valid structure.
        unsafe { LiveModule::of_code(info.p_code.cast(), info.code_size, self.dump.is_some()) }
    }

    /// A module that was not seen has no words.
    pub(super) unsafe fn module_of(&self, stage: &vk::PipelineShaderStageCreateInfo) -> LiveModule {
        if let Some(module) = self.modules.get(stage.module) {
            return module;
        }
        // SAFETY: the caller passes a valid structure.
        unsafe {
            let by_identifier = || {
                let given = find::<vk::PipelineShaderStageModuleIdentifierCreateInfoEXT>(stage.p_next)?;
                lock(&self.identifiers).get(array(given.p_identifier, given.identifier_size)).cloned()
            };
            let module = match find::<vk::ShaderModuleCreateInfo>(stage.p_next) {
                Some(inline) => self.new_module(inline),
                None => LiveModule::new(by_identifier().unwrap_or_default()),
            };
            if let Some(name) = find::<vk::DebugUtilsObjectNameInfoEXT>(stage.p_next) {
                module.name.set(text(name.p_object_name).as_deref());
            }
            module
        }
    }

    /// Identifiers are never destroyed, so their code is not kept.
    fn learn_identifier(&self, given: &vk::ShaderModuleIdentifierEXT, module: &Module) {
        let facts = Module { hash: module.hash, words: module.words, guest_id: module.guest_id.clone(), code: None };
        if let Some(identifier) = given.identifier.get(..given.identifier_size as usize) {
            lock(&self.identifiers).insert(identifier.into(), Arc::new(facts));
        }
    }
}

pub unsafe extern "system" fn create_shader_module(
    handle: vk::Device,
    info: *const vk::ShaderModuleCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    created: *mut vk::ShaderModule,
) -> vk::Result {
    // SAFETY: the program's own arguments.
    unsafe {
        let (next, device) = resolve!(handle, objects.create_shader_module);
        let span = frametrace::scope!("vkCreateShaderModule");
        let result = device.observe(next(handle, info, allocator, created));
        drop(span);
        if result == vk::Result::SUCCESS {
            device.record(|it| it.objects.modules.insert(*created, it.objects.new_module(&*info)));
        }
        result
    }
}

pub unsafe extern "system" fn get_identifier(
    handle: vk::Device,
    module: vk::ShaderModule,
    identifier: *mut vk::ShaderModuleIdentifierEXT,
) {
    // SAFETY: the program's own arguments.
    unsafe {
        let (next, device) = resolve!(handle, objects.get_identifier, else return);
        next(handle, module, identifier);
        device.record(|it| {
            it.objects.modules.get(module).map(|live| it.objects.learn_identifier(&*identifier, &live.facts))
        });
    }
}

pub unsafe extern "system" fn get_code_identifier(
    handle: vk::Device,
    info: *const vk::ShaderModuleCreateInfo,
    identifier: *mut vk::ShaderModuleIdentifierEXT,
) {
    // SAFETY: the program's own arguments.
    unsafe {
        let (next, device) = resolve!(handle, objects.get_code_identifier, else return);
        next(handle, info, identifier);
        device.record(|it| {
            let module = LiveModule::of_code((*info).p_code.cast(), (*info).code_size, false);
            it.objects.learn_identifier(&*identifier, &module.facts);
        });
    }
}

destroying_hook!(destroy_shader_module, ShaderModule, modules);
