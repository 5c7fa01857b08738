//! Windows.

pub mod child;
pub mod isolated;
pub mod layer;
pub mod orphans;
pub mod program;

/// The recorder's clock.
pub const HOST_CLOCK: ash::vk::TimeDomainKHR = ash::vk::TimeDomainKHR::QUERY_PERFORMANCE_COUNTER;
