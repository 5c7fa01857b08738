//! A tiny Vulkan program, and runs of it with and without the layer.

use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::Result;
use ash::vk;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::gpus::Gpu;
use super::{Grade, those_set};
use crate::isolated::{self, Replies};
use crate::layer::{DISABLE, Unpacked};
use crate::{record, sys};

pub const PROBE: &str = "probe-for-doctor";
const LIMIT_S: u32 = 60;
const DRIVER_VARIABLES: [&str; 4] =
    ["VK_DRIVER_FILES", "VK_ICD_FILENAMES", "VK_LOADER_DRIVERS_SELECT", "VK_LOADER_DRIVERS_DISABLE"];

#[derive(Serialize, Deserialize)]
struct Probed {
    gpus: Vec<Gpu>,
    has_layer: bool,
}

/// The program itself. It submits only if it is being recorded.
pub fn probe() -> Result<()> {
    Replies::open()?.send(LIMIT_S, || -> Result<Probed, String> {
        let no_driver =
            |result| format!("there is no usable Vulkan driver (VK_{result:?}){}", those_set(&DRIVER_VARIABLES));
        let entry = isolated::load_vulkan()?;
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_1);
        // SAFETY: plain use of Vulkan.
        unsafe {
            let info = vk::InstanceCreateInfo::default().application_info(&application);
            let instance = entry.create_instance(&info, None).map_err(no_driver)?;
            let devices = instance.enumerate_physical_devices().map_err(no_driver)?;
            let &first = devices.first().ok_or_else(|| no_driver(vk::Result::ERROR_INCOMPATIBLE_DRIVER))?;
            let gpus = devices.iter().map(|&physical| Gpu::query(&entry, &instance, physical)).collect();
            if frametrace::is_armed() {
                submit_frames(&instance, first).map_err(|result| format!("the first GPU failed (VK_{result:?})"))?;
            }
            let has_layer = sys::layer::is_loaded();
            instance.destroy_instance(None);
            Ok(Probed { gpus, has_layer })
        }
    })
}

unsafe fn submit_frames(instance: &ash::Instance, physical: vk::PhysicalDevice) -> Result<(), vk::Result> {
    // SAFETY: plain use of Vulkan. After an error the process ends.
    unsafe {
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        let device =
            instance.create_device(physical, &vk::DeviceCreateInfo::default().queue_create_infos(&queues), None)?;
        let queue = device.get_device_queue(0, 0);
        let pool = device.create_command_pool(&vk::CommandPoolCreateInfo::default(), None)?;
        let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
        let commands = device.allocate_command_buffers(&info)?;
        device.begin_command_buffer(commands[0], &vk::CommandBufferBeginInfo::default())?;
        device.end_command_buffer(commands[0])?;
        for _ in 0..4 {
            device.queue_submit(queue, &[vk::SubmitInfo::default().command_buffers(&commands)], vk::Fence::null())?;
            device.queue_wait_idle(queue)?;
            frametrace::frame();
        }
        device.destroy_command_pool(pool, None);
        device.destroy_device(None);
    }
    Ok(())
}

/// The probe, free of the user's settings, which are checked apart.
fn probe_command() -> Result<Command> {
    let mut command = isolated::command(PROBE)?;
    let is_setting = |name: &str| name != DISABLE && (name.starts_with("FRAMETRACE") || name.starts_with("APS5_TRACE"));
    for (name, _) in env::vars_os().filter(|(name, _)| is_setting(&name.to_string_lossy())) {
        command.env_remove(name);
    }
    Ok(command)
}

/// Gives the reply, and the last of what the loader printed.
fn ask(command: &mut Command) -> Result<(Result<Probed, String>, String)> {
    // Not a pipe, whose end would wait for any helper process that the driver has started.
    let log = tempfile::NamedTempFile::new();
    let stderr = log.as_ref().map_or_else(|_| Ok(Stdio::piped()), |log| log.reopen().map(Stdio::from))?;
    let output = command.env("VK_LOADER_DEBUG", "error").stderr(stderr).output()?;
    let reply = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| Err(isolated::fate(output.status, LIMIT_S)));
    let printed = log.map_or(Ok(output.stderr), fs::read)?;
    let printed = String::from_utf8_lossy(&printed);
    let last = Vec::from_iter(printed.lines().filter(|line| !line.trim().is_empty()).rev().take(3));
    Ok((reply, last.into_iter().rev().flat_map(|line| ["\n", line]).collect()))
}

pub fn list_gpus() -> Result<Result<Vec<Gpu>, String>> {
    let (reply, printed) = ask(&mut probe_command()?)?;
    Ok(reply.map(|probed| probed.gpus).map_err(|problem| problem + &printed))
}

pub enum Trial {
    Timed,
    Untimed,
    Failed(String),
}

impl Trial {
    /// Records the probe with the layer that is given, or else with an installed one.
    pub fn run(layer: Option<&Unpacked>) -> Result<Self> {
        let (mut command, folder) = (probe_command()?, tempfile::tempdir()?);
        command.env("FRAMETRACE", "1").env(record::DIR, folder.path());
        layer.map(|layer| layer.offer_to(&mut command)).transpose()?;
        let (reply, printed) = ask(&mut command)?;
        let summary = fs::read(folder.path().join("summary.jsonl")).ok();
        let summary = summary.and_then(|line| serde_json::from_slice::<Value>(&line).ok());
        let filters = ["VK_LOADER_LAYERS_DISABLE", "VK_IMPLICIT_LAYER_PATH", DISABLE];
        Ok(match (reply, summary) {
            (Err(problem), _) => Self::Failed(problem + &printed),
            (Ok(Probed { has_layer: false, .. }), _) => {
                let refusal = sys::layer::why_refused().map(|reason| format!(": {reason}")).unwrap_or_default();
                Self::Failed(format!("the loader does not load it{refusal}{}{printed}", those_set(&filters)))
            }
            (Ok(_), None) => Self::Failed(format!("it loads, but a trial run left no trace{printed}")),
            (Ok(_), Some(summary)) if summary["gpu_busy_ms_per_present"].is_null() => Self::Untimed,
            (Ok(_), Some(_)) => Self::Timed,
        })
    }

    pub(super) fn judge(self, failure: Grade) -> (Grade, String) {
        match self {
            Self::Timed => (Grade::Ok, "a trial run recorded frames and GPU time".into()),
            Self::Untimed => (Grade::Note, "a trial run recorded frames, but no GPU time".into()),
            Self::Failed(problem) => (failure, problem),
        }
    }
}
