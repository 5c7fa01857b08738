//! What timing needs of a device, asked for on a copy of the program's create info.

use std::ffi::{CStr, c_void};

use ash::{ext, khr, vk};

use crate::chain::{Copies, array, find};
use crate::instance::{Instance, lists};

/// The names of the optional functions that a device may be asked for.
#[derive(Clone, Copy, Default)]
pub struct Extras {
    pub calibrate: Option<&'static CStr>,
    pub host_reset: Option<&'static CStr>,
    pub wait_semaphores: Option<&'static CStr>,
    /// Whether pipeline creation gives feedback.
    pub has_feedback: bool,
}

/// A physical device, as it describes itself.
pub struct Hardware {
    pub name: String,
    pub driver: String,
    /// Whether the "GPU" is a rasteriser that runs on the CPU.
    pub is_software: bool,
    pub ns_per_tick: f64,
    pub families: Vec<vk::QueueFamilyProperties>,
    /// On a software driver, a bit for each type of memory that the host can map and need not invalidate.
    pub coherent_memory_types: u32,
    /// The extension that pairs the GPU's clock with [`HOST_DOMAIN`], and its function.
    calibration: Option<(&'static CStr, &'static CStr)>,
    has_host_reset: bool,
    has_timelines: bool,
    has_feedback: bool,
}

/// Whether a family's command buffers may reset queries. The others need the host to.
pub fn can_reset_queries(family: &vk::QueueFamilyProperties) -> bool {
    family.queue_flags.intersects(vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE)
}

impl Hardware {
    /// # Safety
    /// `physical` belongs to `instance`.
    pub unsafe fn query(instance: &Instance, physical: vk::PhysicalDevice) -> Self {
        // The older name comes first, as loaders older than the newer name cannot dispatch it.
        const CALIBRATIONS: [[&CStr; 3]; 2] = [
            [
                ext::calibrated_timestamps::NAME,
                c"vkGetPhysicalDeviceCalibrateableTimeDomainsEXT",
                c"vkGetCalibratedTimestampsEXT",
            ],
            [
                khr::calibrated_timestamps::NAME,
                c"vkGetPhysicalDeviceCalibrateableTimeDomainsKHR",
                c"vkGetCalibratedTimestampsKHR",
            ],
        ];
        let text = |text: Result<&CStr, _>| text.unwrap_or_default().to_string_lossy().into_owned();
        // SAFETY: plain queries, each made only if the device offers its extension.
        unsafe {
            let extensions = instance.api.enumerate_device_extension_properties(physical).unwrap_or_default();
            let offers = |name: &CStr| {
                instance.properties2.is_some() && extensions.iter().any(|it| it.extension_name_as_c_str() == Ok(name))
            };
            let properties = instance.api.get_physical_device_properties(physical);
            let driver = match instance.properties2.filter(|_| offers(khr::driver_properties::NAME)) {
                Some(properties2) => {
                    let mut driver = vk::PhysicalDeviceDriverProperties::default();
                    properties2(physical, &mut vk::PhysicalDeviceProperties2::default().push_next(&mut driver));
                    format!("{} {}", text(driver.driver_name_as_c_str()), text(driver.driver_info_as_c_str()))
                }
                None => format!("version {:#x}", properties.driver_version),
            };
            let calibration = CALIBRATIONS.into_iter().find(|[extension, list_domains, _]| {
                offers(extension)
                    && instance.functions.typed(list_domains).is_some_and(|list| has_our_domains(list, physical))
            });
            let is_software = properties.device_type == vk::PhysicalDeviceType::CPU;
            let memory = is_software.then(|| instance.api.get_physical_device_memory_properties(physical));
            let coherent = vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
            let types = memory.iter().flat_map(|memory| memory.memory_types_as_slice().iter().enumerate());
            Self {
                coherent_memory_types: types
                    .map(|(index, it)| u32::from(it.property_flags.contains(coherent)) << index)
                    .sum(),
                has_feedback: offers(ext::pipeline_creation_feedback::NAME),
                name: text(properties.device_name_as_c_str()),
                driver,
                is_software,
                ns_per_tick: properties.limits.timestamp_period.into(),
                families: instance.api.get_physical_device_queue_family_properties(physical),
                calibration: calibration.map(|[extension, _, function]| (extension, function)),
                has_host_reset: offers(ext::host_query_reset::NAME),
                has_timelines: offers(khr::timeline_semaphore::NAME),
            }
        }
    }

    /// `info` with what timing needs, pointing into `copies`.
    ///
    /// # Safety
    /// `info` is valid for `vkCreateDevice`.
    pub unsafe fn extend<'a>(
        &self,
        info: &vk::DeviceCreateInfo<'a>,
        copies: &mut Copies,
    ) -> (vk::DeviceCreateInfo<'a>, Extras) {
        let mut extended = *info;
        let mut extras = Extras { calibrate: self.calibration.map(|(_, function)| function), ..Extras::default() };
        let mut wanted = Vec::from_iter(self.calibration.map(|(extension, _)| extension));
        // SAFETY: `info` is valid.
        unsafe {
            if self.has_feedback {
                wanted.push(ext::pipeline_creation_feedback::NAME);
                extras.has_feedback = true;
            }
            if self.has_host_reset
                && let Some(chain) = with_host_reset(extended.p_next, copies)
            {
                extended.p_next = chain;
                wanted.push(ext::host_query_reset::NAME);
                extras.host_reset = Some(c"vkResetQueryPoolEXT");
            }
            if self.has_timelines
                && let Some(chain) = with_timelines(extended.p_next, copies)
            {
                extended.p_next = chain;
                wanted.push(khr::timeline_semaphore::NAME);
                extras.wait_semaphores = Some(c"vkWaitSemaphoresKHR");
            }
            let enabled = array(info.pp_enabled_extension_names, info.enabled_extension_count);
            let added = Vec::from_iter(wanted.into_iter().filter(|name| !lists(enabled, name)).map(CStr::as_ptr));
            extended.pp_enabled_extension_names = copies.join(&[enabled, &added]);
            extended.enabled_extension_count += added.len() as u32;
        }
        (extended, extras)
    }
}

/// The clock that `frametrace::gpu::monotonic_ns` reads.
pub const HOST_DOMAIN: vk::TimeDomainKHR =
    if cfg!(windows) { vk::TimeDomainKHR::QUERY_PERFORMANCE_COUNTER } else { vk::TimeDomainKHR::CLOCK_MONOTONIC };

unsafe fn has_our_domains(
    list: vk::PFN_vkGetPhysicalDeviceCalibrateableTimeDomainsKHR,
    physical: vk::PhysicalDevice,
) -> bool {
    let mut domains = [vk::TimeDomainKHR::DEVICE; 16];
    let mut count = domains.len() as u32;
    // SAFETY: there is room for `count` domains.
    let result = unsafe { list(physical, &mut count, domains.as_mut_ptr()) };
    let listed = |wanted| domains.iter().take(count as usize).any(|&domain| domain == wanted);
    result.as_raw() >= 0 && listed(vk::TimeDomainKHR::DEVICE) && listed(HOST_DOMAIN)
}

/// Defines a function that gives the chain with a feature of Vulkan 1.2 on. Only one structure in a chain may carry it.
macro_rules! feature_switch {
    ($name:ident, $separate:ident, $field:ident) => {
        unsafe fn $name(head: *const c_void, copies: &mut Copies) -> Option<*const c_void> {
            type Core<'a> = vk::PhysicalDeviceVulkan12Features<'a>;
            type Separate<'a> = vk::$separate<'a>;
            // SAFETY: `head` is a valid chain.
            unsafe {
                match (find::<Core>(head).map(|it| it.$field), find::<Separate>(head).map(|it| it.$field)) {
                    (Some(vk::TRUE), _) | (_, Some(vk::TRUE)) => Some(head),
                    (Some(_), _) => copies.edit_chain(head, |features: &mut Core, _| features.$field = vk::TRUE),
                    (_, Some(_)) => copies.edit_chain(head, |features: &mut Separate, _| features.$field = vk::TRUE),
                    (None, None) => {
                        let features = Separate { p_next: head.cast_mut(), $field: vk::TRUE, ..Default::default() };
                        Some(copies.join(&[&[features]]).cast_const().cast())
                    }
                }
            }
        }
    };
}

feature_switch!(with_host_reset, PhysicalDeviceHostQueryResetFeatures, host_query_reset);
feature_switch!(with_timelines, PhysicalDeviceTimelineSemaphoreFeatures, timeline_semaphore);
