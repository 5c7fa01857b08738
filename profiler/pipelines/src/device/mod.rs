//! The extensions and features that a program's device had, and a new device with the same.

mod features;
mod open;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::CStr;

use ash::vk;
pub(crate) use open::OpenDevice;
use serde::{Deserialize, Serialize};

use crate::raw::{array, links};

/// Structures of a device's chain that do not change what is compiled.
const WITHOUT_BEARING: [vk::StructureType; 5] = [
    vk::StructureType::PHYSICAL_DEVICE_FRAME_BOUNDARY_FEATURES_EXT,
    vk::StructureType::LOADER_DEVICE_CREATE_INFO,
    vk::StructureType::DEVICE_GROUP_DEVICE_CREATE_INFO,
    vk::StructureType::DEVICE_PRIVATE_DATA_CREATE_INFO,
    vk::StructureType::DEVICE_DEVICE_MEMORY_REPORT_CREATE_INFO_EXT,
];

/// How a program created its device.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct DeviceSetup {
    /// The GPU.
    pub name: String,
    /// The version that the instance asked for.
    api_version: u32,
    extensions: BTreeSet<String>,
    /// The places of the switches that are on, by their structure's tag.
    features: BTreeMap<i32, Vec<usize>>,
    /// The tags of the structures that could not be saved.
    unknown: Vec<i32>,
}

impl DeviceSetup {
    /// Describes a device on the GPU called `name`.
    ///
    /// # Safety
    /// `info` is valid.
    pub unsafe fn new(info: &vk::DeviceCreateInfo, api_version: u32, name: &str) -> Self {
        let mut setup = Self { name: name.into(), api_version, ..Self::default() };
        // SAFETY: each structure is read at the length that its tag stands for.
        unsafe {
            let names = array(info.pp_enabled_extension_names, info.enabled_extension_count);
            // The layer offers that one itself, so a driver may lack it.
            let names = names.iter().map(|&name| CStr::from_ptr(name)).filter(|&it| it != vk::EXT_FRAME_BOUNDARY_NAME);
            setup.extensions = names.map(|name| name.to_string_lossy().into_owned()).collect();
            let core = (vk::StructureType::PHYSICAL_DEVICE_FEATURES_2, info.p_enabled_features.cast::<vk::Bool32>());
            let chain = links(info.p_next).map(|link| ((*link).s_type, link.add(1).cast()));
            for (tag, first) in chain.chain([core]).filter(|(tag, _)| !WITHOUT_BEARING.contains(tag)) {
                let Some((_, count)) = features::shape(tag) else {
                    setup.unknown.push(tag.as_raw());
                    continue;
                };
                for (place, _) in array(first, count as u32).iter().enumerate().filter(|(_, is_on)| **is_on != 0) {
                    setup.features.entry(tag.as_raw()).or_default().push(place);
                }
            }
        }
        setup
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frame_boundaries_are_not_asked_of_the_replaying_driver() {
        let mut feature = vk::PhysicalDeviceFrameBoundaryFeaturesEXT::default().frame_boundary(true);
        let names = [vk::EXT_FRAME_BOUNDARY_NAME.as_ptr()];
        let info = vk::DeviceCreateInfo::default().enabled_extension_names(&names).push_next(&mut feature);
        // SAFETY: the info is valid.
        assert_eq!(unsafe { DeviceSetup::new(&info, 0, "") }, DeviceSetup::default());
    }
}
