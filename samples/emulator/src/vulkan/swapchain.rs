//! Showing pictures in a window.

use std::sync::Arc;

use anyhow::{Context as _, Result, ensure};
use ash::{khr, vk};
use rdna_vulkan::Device;
use winit::raw_window_handle::{HasDisplayHandle as _, HasWindowHandle as _};

use super::memory::WholeImage;
use super::{CommandPool, Fence, Image, Owned, owned, with_queue};
use crate::window::Window;

const OUT_OF_DATE: vk::Result = vk::Result::ERROR_OUT_OF_DATE_KHR;

pub struct Swapchain {
    device: Arc<Device>,
    surfaces: khr::surface::Instance,
    swapchains: khr::swapchain::Device,
    surface: vk::SurfaceKHR,
    raw: vk::SwapchainKHR,
    /// Each with the semaphore that says that it may be shown.
    images: Vec<(WholeImage, Owned<vk::Semaphore>)>,
    is_stale: bool,
    acquired: Owned<vk::Semaphore>,
    pool: CommandPool,
    copied: Fence,
}

impl Swapchain {
    pub fn new(device: &Arc<Device>, window: &Window) -> Result<Self> {
        let (display, handle) = (window.raw.display_handle()?.as_raw(), window.raw.window_handle()?.as_raw());
        let (acquired, pool, copied) = (semaphore(device)?, CommandPool::new(device)?, Fence::new(device)?);
        let this = Self {
            device: Arc::clone(device),
            surfaces: khr::surface::Instance::new(&device.entry, &device.instance),
            swapchains: khr::swapchain::Device::new(&device.instance, &device.raw),
            // SAFETY: the window outlives the swapchain.
            surface: unsafe { ash_window::create_surface(&device.entry, &device.instance, display, handle, None) }?,
            raw: vk::SwapchainKHR::null(),
            images: Vec::new(),
            is_stale: true,
            acquired,
            pool,
            copied,
        };
        // SAFETY: the surface is this instance's.
        let can_present =
            unsafe { this.surfaces.get_physical_device_surface_support(device.physical, device.family, this.surface) }?;
        ensure!(can_present, "{} cannot draw to this window (--headless needs none)", device.name());
        Ok(this)
    }

    /// Queues the picture's copy into the window's next image, and returns that image's number. A window that has just
    /// changed has none.
    pub fn copy(&mut self, picture: &Image, window: &Window) -> Result<Option<u32>> {
        if self.is_stale {
            self.recreate(window)?;
        }
        if self.is_stale {
            return Ok(None);
        }
        // SAFETY: the last copy, which waited for this semaphore, has ended.
        let next = unsafe { self.swapchains.acquire_next_image(self.raw, u64::MAX, *self.acquired, vk::Fence::null()) };
        self.is_stale = next == Err(OUT_OF_DATE);
        if self.is_stale {
            return Ok(None);
        }
        let (index, _) = next?;
        let (image, ready) = &self.images[index as usize];
        self.pool.reset()?;
        self.copied.reset()?;
        let commands = self.pool.begin()?;
        commands.blit(picture.whole(), *image);
        commands.change_layout(*image, vk::ImageLayout::GENERAL, vk::ImageLayout::PRESENT_SRC_KHR);
        self.pool.submit([commands], &[*self.acquired], &[**ready], Some(&self.copied))?;
        Ok(Some(index))
    }

    /// Shows the image that [`copy`](Self::copy) gave. Its picture is free again afterwards.
    pub fn present(&mut self, index: u32) -> Result<()> {
        self.copied.wait()?;
        let (ready, swapchains, indices) = ([*self.images[index as usize].1], [self.raw], [index]);
        let info =
            vk::PresentInfoKHR::default().wait_semaphores(&ready).swapchains(&swapchains).image_indices(&indices);
        // SAFETY: the image was acquired, and the queue is locked.
        let is_suboptimal = unsafe { with_queue(&self.device, |queue| self.swapchains.queue_present(queue, &info)) };
        self.is_stale = is_suboptimal == Err(OUT_OF_DATE) || is_suboptimal?;
        Ok(())
    }

    fn recreate(&mut self, window: &Window) -> Result<()> {
        let (physical, surface, inner) = (self.device.physical, self.surface, window.raw.inner_size());
        // SAFETY: the old swapchain is destroyed only once the queue is idle.
        unsafe {
            let limits = self.surfaces.get_physical_device_surface_capabilities(physical, surface)?;
            let (least, most) = (limits.min_image_extent, limits.max_image_extent);
            let size = [inner.width.clamp(least.width, most.width), inner.height.clamp(least.height, most.height)];
            // A minimized window has no size.
            if size.contains(&0) {
                return Ok(());
            }
            // The guest's picture is gamma-encoded already.
            let format = (self.surfaces.get_physical_device_surface_formats(physical, surface)?.into_iter())
                .find(|it| [vk::Format::B8G8R8A8_UNORM, vk::Format::R8G8B8A8_UNORM].contains(&it.format))
                .context("the window has no 8-bit format")?;
            let info = vk::SwapchainCreateInfoKHR::default()
                .surface(surface)
                .min_image_count(limits.min_image_count)
                .image_format(format.format)
                .image_color_space(format.color_space)
                .image_extent(vk::Extent2D { width: size[0], height: size[1] })
                .image_array_layers(1)
                .image_usage(vk::ImageUsageFlags::TRANSFER_DST)
                .pre_transform(limits.current_transform)
                .composite_alpha(vk::CompositeAlphaFlagsKHR::OPAQUE)
                .present_mode(vk::PresentModeKHR::FIFO)
                .old_swapchain(self.raw);
            with_queue(&self.device, |queue| self.device.raw.queue_wait_idle(queue))?;
            let new = self.swapchains.create_swapchain(&info, None).context("creating the swapchain")?;
            self.swapchains.destroy_swapchain(std::mem::replace(&mut self.raw, new), None);
            let aspect = vk::ImageAspectFlags::COLOR;
            self.images = (self.swapchains.get_swapchain_images(new)?.into_iter())
                .map(|raw| Ok((WholeImage { raw, size, aspect }, semaphore(&self.device)?)))
                .collect::<Result<_>>()?;
        }
        self.is_stale = false;
        Ok(())
    }
}

impl Drop for Swapchain {
    fn drop(&mut self) {
        // SAFETY: the driver has waited for the device.
        unsafe {
            self.swapchains.destroy_swapchain(self.raw, None);
            self.surfaces.destroy_surface(self.surface, None);
        }
    }
}

fn semaphore(device: &Arc<Device>) -> Result<Owned<vk::Semaphore>> {
    Ok(owned!(device, create_semaphore, destroy_semaphore, vk::SemaphoreCreateInfo::default()))
}
