//! RADV as an offline compiler. Its null device runs in a process of its own, since variables choose it and it may crash.

pub(crate) mod binary;

use std::io::{Read as _, Write as _};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context as _, Result, ensure};
use ash::vk;
use rdna_recompiler::request::WaveSize;
use serde::{Deserialize, Serialize};

use crate::case::{Case, Original, pipeline_modules};
use crate::gpu::{self, Device, Program, Session};
use crate::{reflect, tools};

/// The releases of Mesa whose binaries and descriptor sets `binary` and `scene` know.
pub const KNOWN_VERSIONS: [&str; 1] = ["22.3.6"];
/// The argument that makes `shader-oracle` call [`serve`].
pub const SERVE: &str = "--serve-radv";
/// All the push constants that RADV allows.
const PUSH_BYTES: u32 = 256;

/// One of RADV's two compilers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
pub enum Backend {
    /// Mesa's own.
    #[default]
    Aco,
    /// LLVM, whose output needs `ld.lld-19`.
    Llvm,
}

#[derive(Serialize, Deserialize)]
struct Order {
    modules: Vec<Vec<u32>>,
    lanes: u32,
}

/// The installed RADV.
pub struct Radv {
    manifest: PathBuf,
    server: PathBuf,
}

impl Radv {
    /// Finds RADV in the folders where drivers are installed, and refuses a version that is not known. `server` is the
    /// `shader-oracle` program.
    pub fn find(server: &Path) -> Result<Self> {
        let shared = std::env::var_os("XDG_DATA_DIRS").unwrap_or_default();
        let folders = std::env::split_paths(&shared).filter(|folder| folder.is_absolute());
        let names = [format!("radeon_icd.{}.json", std::env::consts::ARCH), "radeon_icd.json".to_owned()];
        let manifest = (folders.chain(["/etc", "/usr/local/share", "/usr/share"].map(PathBuf::from)))
            .flat_map(|folder| names.clone().map(|name| folder.join("vulkan/icd.d").join(name)))
            .find(|manifest| manifest.is_file())
            .context("RADV is not installed (it is in mesa-vulkan-drivers)")?;
        let radv = Self { manifest, server: server.to_owned() };
        let version = radv.ask(&Order { modules: Vec::new(), lanes: 64 }, Backend::Aco)?;
        known_version(&String::from_utf8_lossy(&version))?;
        Ok(radv)
    }

    /// Compiles a compute shader, or a vertex and a fragment shader, from GLSL files.
    pub fn compile(&self, sources: &[impl AsRef<Path>], wave: WaveSize, backend: Backend) -> Result<Case> {
        let modules = sources.iter().map(|source| tools::compile_glsl(source.as_ref())).collect::<Result<_>>()?;
        let modules = pipeline_modules(modules)?;
        let order = Order { modules: modules.iter().map(|module| module.words.clone()).collect(), lanes: wave.lanes() };
        let cache = self.ask(&order, backend)?;
        let stages = binary::stages(&cache, &modules).context("reading RADV's binary")?;
        Ok(Case { stages, original: Original::Modules(modules), vetted: false })
    }

    fn ask(&self, order: &Order, backend: Backend) -> Result<Vec<u8>> {
        let mut command = Command::new(&self.server);
        for (name, _) in std::env::vars_os() {
            if ["VK_", "RADV_", "ACO_", "NIR_", "MESA_"].iter().any(|prefix| name.to_string_lossy().starts_with(prefix))
            {
                command.env_remove(name);
            }
        }
        command.arg(SERVE).env("VK_ICD_FILENAMES", &self.manifest).envs([
            ("VK_LOADER_LAYERS_DISABLE", "~all~"),
            ("MESA_SHADER_CACHE_DISABLE", "true"),
            ("RADV_FORCE_FAMILY", "navi21"),
            ("RADV_DEBUG", if backend == Backend::Llvm { "nongg,llvm" } else { "nongg" }),
            ("RADV_PERFTEST", if order.lanes == 32 { "cswave32,pswave32,gewave32" } else { "" }),
        ]);
        tools::output(&mut command, &serde_json::to_vec(order)?).context("RADV did not compile the shader")
    }
}

fn known_version(version: &str) -> Result<()> {
    let known = KNOWN_VERSIONS.join(", ");
    ensure!(
        KNOWN_VERSIONS.contains(&version),
        "this is RADV {version}, and the oracle knows the entry layout of {known} only"
    );
    Ok(())
}

/// Answers one order on standard input with the driver's pipeline cache, or an empty one with its version.
pub fn serve() -> Result<()> {
    let mut input = Vec::new();
    std::io::stdin().read_to_end(&mut input)?;
    let order: Order = serde_json::from_slice(&input)?;
    let device = Device::open()?;
    let answer = if order.modules.is_empty() {
        let version = device.properties.driver_version;
        let parts = [vk::api_version_major, vk::api_version_minor, vk::api_version_patch];
        parts.map(|part| part(version).to_string()).join(".").into_bytes()
    } else {
        let modules = pipeline_modules(order.modules)?;
        let slots = reflect::resources(&modules)?.iter().map(|(_, resource)| resource.slot).collect();
        let mut program = Program { slots, push_bytes: PUSH_BYTES, ..Program::default() };
        for module in &modules {
            let stage = module.stage()?;
            let subgroup_size = (stage == vk::ShaderStageFlags::COMPUTE).then_some(order.lanes);
            program.modules.push(gpu::Module { stage, words: &module.words, subgroup_size });
        }
        if let [vertex, fragment] = &modules[..] {
            program.attributes = vertex.attributes()?.into_iter().map(|(attribute, _)| attribute).collect();
            (program.targets, program.depth) = (fragment.targets()?, vk::Format::D32_SFLOAT);
        }
        Session::new(&device).driver_binaries(program)?
    };
    // The null device is not made to be destroyed.
    std::mem::forget(device);
    let mut out = std::io::stdout().lock();
    out.write_all(&answer)?;
    Ok(out.flush()?)
}

#[cfg(test)]
mod tests {
    #[test]
    fn another_version_is_refused_by_name() {
        assert!(super::known_version("22.3.6").is_ok());
        let refusal = super::known_version("25.0.7").unwrap_err().to_string();
        assert_eq!(refusal, "this is RADV 25.0.7, and the oracle knows the entry layout of 22.3.6 only");
    }
}
