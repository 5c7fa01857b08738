//! What a GPU can time.

use std::ffi::CStr;
use std::fmt::{self, Display, Formatter};

use ash::{ext, khr, vk};
use serde::{Deserialize, Serialize};

use super::Grade;

#[derive(Serialize, Deserialize)]
struct Family {
    abilities: String,
    queues: u32,
    valid_bits: u32,
    can_reset_queries: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Gpu {
    name: String,
    version: String,
    ns_per_tick: f32,
    families: Vec<Family>,
    has_host_reset: bool,
    has_calibrated_clocks: bool,
    has_feedback: bool,
    has_frame_boundary: bool,
    pub has_swapchain: bool,
}

impl Gpu {
    /// # Safety
    /// `physical` belongs to `instance`, which came from `entry` and is of Vulkan 1.1.
    pub unsafe fn query(entry: &ash::Entry, instance: &ash::Instance, physical: vk::PhysicalDevice) -> Self {
        // SAFETY: plain queries, each made only if the device offers its extension.
        unsafe {
            let extensions = instance.enumerate_device_extension_properties(physical).unwrap_or_default();
            let offers = |name: &CStr| extensions.iter().any(|it| it.extension_name_as_c_str() == Ok(name));
            let domains = if offers(ext::calibrated_timestamps::NAME) {
                ext::calibrated_timestamps::Instance::new(entry, instance)
                    .get_physical_device_calibrateable_time_domains(physical)
            } else if offers(khr::calibrated_timestamps::NAME) {
                khr::calibrated_timestamps::Instance::new(entry, instance)
                    .get_physical_device_calibrateable_time_domains(physical)
            } else {
                Ok(Vec::new())
            };
            let needed = [vk::TimeDomainKHR::DEVICE, crate::sys::HOST_CLOCK];
            let properties = instance.get_physical_device_properties(physical);
            let version = properties.api_version;
            let family = |family: vk::QueueFamilyProperties| Family {
                abilities: format!("{:?}", family.queue_flags).to_lowercase().replace(" |", ","),
                queues: family.queue_count,
                valid_bits: family.timestamp_valid_bits,
                can_reset_queries: family.queue_flags.intersects(vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE),
            };
            Self {
                name: properties.device_name_as_c_str().unwrap_or_default().to_string_lossy().into_owned(),
                version: format!("{}.{}", vk::api_version_major(version), vk::api_version_minor(version)),
                ns_per_tick: properties.limits.timestamp_period,
                families: instance
                    .get_physical_device_queue_family_properties(physical)
                    .into_iter()
                    .map(family)
                    .collect(),
                has_host_reset: offers(ext::host_query_reset::NAME),
                has_calibrated_clocks: domains.is_ok_and(|domains| needed.iter().all(|it| domains.contains(it))),
                has_feedback: offers(ext::pipeline_creation_feedback::NAME),
                has_frame_boundary: offers(ext::frame_boundary::NAME),
                has_swapchain: offers(khr::swapchain::NAME),
            }
        }
    }

    pub(super) fn grade(&self) -> Grade {
        if self.families.iter().any(|family| family.valid_bits > 0) { Grade::Ok } else { Grade::Note }
    }
}

impl Display for Gpu {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out, "{}, Vulkan {}, timestamp period {} ns", self.name, self.version, self.ns_per_tick)?;
        for (index, family) in self.families.iter().enumerate() {
            let timing = match family.valid_bits {
                0 => "untimed, as it has no timestamps".into(),
                _ if !family.can_reset_queries && !self.has_host_reset => "untimed, without host query reset".into(),
                bits => format!("timed, {bits} valid bits"),
            };
            writeln!(out, "queue family {index} ({} x {}): {timing}", family.queues, family.abilities)?;
        }
        let answer = |has, without| if has { "yes" } else { without };
        let clocks = answer(self.has_calibrated_clocks, "no, so batches are placed at their submits");
        writeln!(out, "calibrated clocks: {clocks}")?;
        writeln!(out, "pipeline creation feedback: {}", answer(self.has_feedback, "no, so cache hits are not known"))?;
        write!(out, "frame boundary: {}", answer(self.has_frame_boundary, "not from the driver"))
    }
}
