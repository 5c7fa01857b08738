//! Recompiles guest shaders and runs them on guest memory, as an emulator would.

mod bind;
mod memory;

use std::cell::RefCell;
use std::sync::OnceLock;
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use ash::vk;
use rdna_recompiler::request::{Options, Request, Shader, Stage, Target};
use rdna_recompiler::resources::{BufferDescriptor, Dispatch, Resources};
use rdna_recompiler::{Module, compile, plan};

use self::bind::Resident;
pub use self::memory::{Memory, bytes_of, words_of};
use crate::gpu::{self, Call, Device, ImageShape, Pipelines, Session, Work};
use crate::tools;

/// A shader and its user data.
pub type Launch<'a> = (&'a Shader, &'a [u32]);

/// A list of triangles, drawn without culling or blending. The depth test always passes.
#[derive(Clone, Default)]
pub struct Draw {
    /// The number of vertices.
    pub vertices: u32,
    /// The number of instances.
    pub instances: u32,
    /// The guest address and shape of each colour target.
    pub targets: Vec<(u64, ImageShape)>,
    /// The same of the depth target.
    pub depth: Option<(u64, ImageShape)>,
}

/// What was run.
pub struct Run {
    /// The request and module of each stage.
    pub stages: Vec<(Request, Module)>,
    /// The time between GPU timestamps around the work.
    pub gpu_time: Duration,
}

/// Runs guest shaders on the process's Vulkan device. Each thread makes its own.
///
/// Where the recompiler refuses a shader, the error downcasts to [`rdna_recompiler::Error`].
pub struct Runner {
    /// What shaders are compiled for: at first, the device as it is. Tests may take abilities away.
    pub target: Target,
    /// The switches of each request.
    pub options: Options,
    /// How many times the work is repeated, from the same memory, for its median time.
    pub runs: u32,
    /// Whether each module goes through `spirv-val` first: at first, whether that is installed.
    pub validates: bool,
    pipelines: RefCell<Pipelines<'static>>,
}

impl Runner {
    /// A runner on a real GPU if there is one, and otherwise on lavapipe.
    pub fn new() -> Result<Self> {
        static DEVICE: OnceLock<Result<Device>> = OnceLock::new();
        let device = DEVICE.get_or_init(Device::open).as_ref().map_err(|error| anyhow!("{error:#}"))?;
        Ok(Self {
            target: rdna_vulkan::target_of(device),
            options: Options::default(),
            runs: 1,
            validates: tools::is_installed(tools::SPIRV_VAL),
            pipelines: RefCell::new(Pipelines::new(device)),
        })
    }

    /// The device.
    pub fn device(&self) -> &'static Device {
        self.pipelines.borrow().device()
    }

    /// Runs a compute shader whose user data starts with a raw descriptor of each buffer, four registers each.
    pub fn dispatch_buffers(&self, shader: &Shader, buffers: &mut [Vec<u32>], groups: [u32; 3]) -> Result<Run> {
        let mut memory = Memory::default();
        let descriptors: Vec<_> = buffers.iter().map(|words| memory.add_buffer(words)).collect();
        let mut user_data: Vec<_> = descriptors.iter().flat_map(BufferDescriptor::words).collect();
        user_data.resize(shader.entry.user_sgprs.into(), 0);
        let run = self.dispatch(shader, &user_data, &mut memory, groups)?;
        for (words, descriptor) in buffers.iter_mut().zip(descriptors) {
            *words = memory.words(descriptor.address);
        }
        Ok(run)
    }

    /// Runs a compute shader. Its code is added to `memory`, where it finds its constant tables.
    pub fn dispatch(&self, shader: &Shader, user_data: &[u32], memory: &mut Memory, groups: [u32; 3]) -> Result<Run> {
        self.run(&[(shader, user_data)], memory, |_, _| Ok(Work::Dispatch(groups)))
    }

    /// Runs a vertex and a pixel shader.
    pub fn draw(&self, stages: [Launch; 2], memory: &mut Memory, draw: &Draw) -> Result<Run> {
        self.run(&stages, memory, |resident, memory| {
            let mut target = |&target| resident.target(target, memory);
            Ok(Work::Draw {
                vertices: draw.vertices,
                instances: draw.instances,
                attributes: Vec::new(),
                targets: draw.targets.iter().map(&mut target).collect::<Result<_>>()?,
                depth: draw.depth.as_ref().map(target).transpose()?,
            })
        })
    }

    /// Runs any modules on the resources of `session`, and returns the GPU's time.
    pub fn call(&self, session: &mut Session, call: &Call) -> Result<Duration> {
        session.run(call, &mut self.pipelines.borrow_mut())
    }

    fn run(
        &self,
        launches: &[Launch],
        memory: &mut Memory,
        work: impl FnOnce(&mut Resident, &Memory) -> Result<Work>,
    ) -> Result<Run> {
        let addresses: Vec<_> = launches.iter().map(|(shader, _)| memory.add_words(&shader.code)).collect();
        let mut resident = Resident::new(Session::new(self.device()), memory)?;
        let (mut stages, mut found) = (Vec::new(), Vec::new());
        for (&launch, address) in launches.iter().zip(addresses) {
            let (mut request, resources) = prepare(launch, address, resident.displacement(), memory, &self.target)?;
            request.options = self.options;
            let module = compile(&request)?;
            if self.validates {
                tools::validate(&module.words)?;
            }
            stages.push((request, module));
            found.push(resources);
        }
        resident.add_images(found.iter().flat_map(|resources| resources.images.iter().flatten().flatten()), memory)?;
        let work = work(&mut resident, memory)?;
        let sizes: vk::PhysicalDeviceSubgroupSizeControlProperties = self.device().more_properties();
        let mut call = Call { modules: Vec::new(), bindings: Vec::new(), push: Vec::new(), work, runs: self.runs };
        for ((request, module), resources) in stages.iter().zip(&found) {
            let stage = match request.shader.entry.stage {
                Stage::Vertex(_) => vk::ShaderStageFlags::VERTEX,
                Stage::Pixel(_) => vk::ShaderStageFlags::FRAGMENT,
                _ => vk::ShaderStageFlags::COMPUTE,
            };
            // A device with one size of subgroup need not let a pipeline ask for it.
            let subgroup_size = (module.runs_whole_waves
                && stage == vk::ShaderStageFlags::COMPUTE
                && sizes.min_subgroup_size < sizes.max_subgroup_size)
                .then_some(self.target.subgroup_size);
            call.modules.push(gpu::Module { stage, words: &module.words, subgroup_size });
            call.bindings.extend(resident.bind(&module.bindings, resources)?);
            call.push.resize(module.bindings.push_offset as usize, 0);
            call.push.extend(bytes_of(&resources.data(&module.bindings.push_constants)));
        }
        let gpu_time = self.call(&mut resident.session, &call)?;
        resident.download(memory);
        let stray = memory.stray_write();
        ensure!(stray.is_none(), StrayWrite(stray.unwrap_or_default()));
        Ok(Run { stages, gpu_time })
    }
}

/// Evaluates a launch's plan, and makes the request for the resources that it finds.
pub(crate) fn prepare(
    (shader, user_data): Launch,
    shader_address: u64,
    displacement: u64,
    memory: &Memory,
    target: &Target,
) -> Result<(Request, Resources)> {
    let resources = plan(shader)?.evaluate(&Dispatch { user_data, shader_address, displacement }, memory, target)?;
    let specialization = resources.specialization.clone();
    Ok((Request { specialization, ..Request::new(shader.clone(), target.clone()) }, resources))
}

/// A shader wrote between allocations.
#[derive(Debug, thiserror::Error)]
#[error("the recompiled shader wrote at {0:#x}, outside every allocation")]
pub struct StrayWrite(pub u64);
