//! Presents through a Vulkan swapchain. The finished picture is copied into the acquired image.

use std::sync::Arc;

use ash::{
    khr,
    vk::{self, AccessFlags2 as Access, ImageLayout as Layout, PipelineStageFlags2 as Stage},
};
use cugraft_interop::{
    Presentation,
    vulkan::{Buffer, Device, Doing, Owned},
};
use cugraft_render::target::{COLOUR, DISCARDED, WHOLE_IMAGE, transition};
use winit::{
    raw_window_handle::{HasDisplayHandle, HasWindowHandle},
    window::Window,
};

use super::{idle::wait_idle, vsync::is_wayland};
use crate::{Error, Result};

/// A hidden window may never give an image back. The frame then goes on without being shown.
const ACQUIRE_NANOSECONDS: u64 = 500_000_000;

pub(super) struct Swapchain {
    raw: vk::SwapchainKHR,
    surface: vk::SurfaceKHR,
    swapchains: khr::swapchain::Device,
    surfaces: khr::surface::Instance,
    /// Each with its own semaphore: only acquiring an image again shows that its present has finished waiting.
    images: Vec<(vk::Image, Owned<vk::Semaphore>)>,
    /// By slot of the ring.
    acquired: Vec<Owned<vk::Semaphore>>,
    /// The window has changed, and the swapchain should be made again.
    pub(super) is_stale: bool,
    device: Arc<Device>,
    window: Arc<Window>,
}

/// An image to draw to and then present.
#[derive(Clone, Copy)]
pub(super) struct Acquired {
    index: u32,
    pub(super) semaphores: Presentation,
}

impl Swapchain {
    /// The instance extensions that this window's surface needs.
    pub(super) fn extensions(window: &Window) -> Vec<&'static std::ffi::CStr> {
        let names = window
            .display_handle()
            .ok()
            .and_then(|display| ash_window::enumerate_required_extensions(display.as_raw()).ok());
        // SAFETY: `ash_window` gives pointers to static, NUL-terminated names.
        names.unwrap_or_default().iter().map(|&name| unsafe { std::ffi::CStr::from_ptr(name) }).collect()
    }

    /// Makes the surface. [`Self::configure`] then makes the swapchain. The device has both extensions on.
    pub(super) fn new(device: &Arc<Device>, window: &Arc<Window>, slots: usize) -> Result<Self> {
        let (entry, instance) = (device.instance().entry(), device.instance().raw());
        let handles = window
            .display_handle()
            .and_then(|display| Ok((display.as_raw(), window.window_handle()?.as_raw())));
        let (display, handle) =
            handles.map_err(|cause| Error::new(format!("the window has no handle: {cause}")))?;
        Ok(Self {
            acquired: (0..slots).map(|_| semaphore(device)).collect::<Result<_>>()?,
            // SAFETY: `window` keeps the handles valid for as long as the surface lives.
            surface: unsafe { ash_window::create_surface(entry, instance, display, handle, None) }
                .doing("make a surface for the window")?,
            raw: vk::SwapchainKHR::null(),
            swapchains: khr::swapchain::Device::new(instance, device.raw()),
            surfaces: khr::surface::Instance::new(entry, instance),
            images: Vec::new(),
            is_stale: false,
            device: device.clone(),
            window: window.clone(),
        })
    }

    /// Makes the swapchain again, for a window of about this size. Returns the size that it has,
    /// which is 0×0, with no images, if the window is minimised.
    pub(super) fn configure(&mut self, [width, height]: [u32; 2], vsync: bool) -> Result<[u32; 2]> {
        wait_idle(&self.device)?;
        let (adapter, surface) = (self.device.adapter().raw, self.surface);
        // SAFETY: the adapter and the surface are the same instance's, and the later queries follow a yes.
        let (modes, capabilities, formats) = unsafe {
            let supported = self.surfaces.get_physical_device_surface_support(
                adapter,
                self.device.queue_family(),
                surface,
            );
            if !supported.doing("ask about the window")? {
                return Err(Error::new("the device cannot present to this display"));
            }
            (
                // On a virtual display NVIDIA's driver says yes above, and fails here.
                self.surfaces
                    .get_physical_device_surface_present_modes(adapter, surface)
                    .doing("list the window's present modes")?,
                self.surfaces
                    .get_physical_device_surface_capabilities(adapter, surface)
                    .doing("ask about the window")?,
                self.surfaces
                    .get_physical_device_surface_formats(adapter, surface)
                    .doing("list the window's formats")?,
            )
        };
        // The picture's bytes are already sRGB, and a copy leaves them as they are in either format.
        let suits = |format: &&vk::SurfaceFormatKHR| {
            [COLOUR, vk::Format::B8G8R8A8_UNORM].contains(&format.format)
                && format.color_space == vk::ColorSpaceKHR::SRGB_NONLINEAR
        };
        let format = formats
            .iter()
            .find(suits)
            .filter(|_| capabilities.supported_usage_flags.contains(vk::ImageUsageFlags::TRANSFER_DST));
        let format = format.ok_or_else(|| Error::new("the window takes no copy of an 8-bit BGRA picture"))?;
        let (least, most) = (capabilities.min_image_extent, capabilities.max_image_extent);
        let size = match capabilities.current_extent {
            vk::Extent2D { width: u32::MAX, .. } => {
                [width.max(least.width).min(most.width), height.max(least.height).min(most.height)]
            }
            current => [current.width, current.height],
        };
        if size.contains(&0) {
            return Ok([0, 0]);
        }
        // On Wayland a FIFO present blocks while the window is hidden, and every driver has MAILBOX.
        let wants_fifo = vsync && !is_wayland(&self.window);
        let unpaced = [vk::PresentModeKHR::MAILBOX, vk::PresentModeKHR::IMMEDIATE]
            .into_iter()
            .find(|mode| !wants_fifo && modes.contains(mode));
        let most_images =
            if capabilities.max_image_count == 0 { u32::MAX } else { capabilities.max_image_count };
        let first_alpha = 1 << capabilities.supported_composite_alpha.as_raw().trailing_zeros().min(3);
        let info = vk::SwapchainCreateInfoKHR::default()
            .surface(surface)
            .min_image_count((capabilities.min_image_count + 1).min(most_images))
            .image_format(format.format)
            .image_color_space(format.color_space)
            .image_extent(vk::Extent2D { width: size[0], height: size[1] })
            .image_array_layers(1)
            .image_usage(vk::ImageUsageFlags::TRANSFER_DST)
            .pre_transform(capabilities.current_transform)
            .composite_alpha(vk::CompositeAlphaFlagsKHR::from_raw(first_alpha))
            .present_mode(unpaced.unwrap_or(vk::PresentModeKHR::FIFO))
            .clipped(true)
            .old_swapchain(self.raw);
        // SAFETY: the surface supports these choices, and the queue is idle, so nothing uses the old swapchain.
        let images = unsafe {
            let new = self.swapchains.create_swapchain(&info, None).doing("create a swapchain")?;
            self.swapchains.destroy_swapchain(std::mem::replace(&mut self.raw, new), None);
            self.swapchains.get_swapchain_images(new).doing("get a swapchain's images")?
        };
        self.images =
            images.into_iter().map(|image| Ok((image, semaphore(&self.device)?))).collect::<Result<_>>()?;
        self.is_stale = false;
        Ok(size)
    }

    /// An image for the frame in `slot`, or `None` if this frame cannot be shown.
    pub(super) fn acquire(&mut self, slot: usize) -> Result<Option<Acquired>> {
        let acquired = *self.acquired[slot];
        // SAFETY: the last frame in this slot has finished, so nothing waits on its semaphore.
        match unsafe {
            self.swapchains.acquire_next_image(self.raw, ACQUIRE_NANOSECONDS, acquired, vk::Fence::null())
        } {
            Err(vk::Result::TIMEOUT | vk::Result::NOT_READY) => Ok(None),
            Err(vk::Result::ERROR_OUT_OF_DATE_KHR) => {
                self.is_stale = true;
                Ok(None)
            }
            result => {
                let (index, suboptimal) = result.doing("get an image from the window")?;
                self.is_stale |= suboptimal;
                Ok(Some(Acquired {
                    index,
                    semaphores: Presentation::new(acquired, *self.images[index as usize].1),
                }))
            }
        }
    }

    /// Records the copy of a picture's pixels.
    ///
    /// # Safety
    ///
    /// `commands` is being recorded, to run after the picture is drawn, with the image's semaphores.
    /// The picture has the swapchain's size.
    pub(super) unsafe fn record(
        &self,
        device: &ash::Device,
        commands: vk::CommandBuffer,
        pixels: &Buffer,
        [width, height]: [u32; 2],
        acquired: Acquired,
    ) {
        let image = self.images[acquired.index as usize].0;
        let copying = (Stage::COPY, Access::TRANSFER_WRITE, Layout::TRANSFER_DST_OPTIMAL);
        let all = vk::BufferImageCopy::default().image_subresource(WHOLE_IMAGE).image_extent(vk::Extent3D {
            width,
            height,
            depth: 1,
        });
        // SAFETY: the caller's promise.
        unsafe {
            transition(device, commands, image, DISCARDED, copying);
            device.cmd_copy_buffer_to_image(commands, pixels.raw(), image, copying.2, &[all]);
            transition(
                device,
                commands,
                image,
                copying,
                (Stage::ALL_COMMANDS, Access::NONE, Layout::PRESENT_SRC_KHR),
            );
        }
    }

    /// Shows an image whose frame has been submitted, and whose kernels have finished.
    pub(super) fn present(&mut self, acquired: Acquired) -> Result<()> {
        let (swapchains, indices, rendered) =
            ([self.raw], [acquired.index], [*self.images[acquired.index as usize].1]);
        let info = vk::PresentInfoKHR::default()
            .wait_semaphores(&rendered)
            .swapchains(&swapchains)
            .image_indices(&indices);
        // SAFETY: the frame's submission signals the semaphore, and the queue is locked.
        self.is_stale |= match unsafe { self.swapchains.queue_present(*self.device.queue(), &info) } {
            Err(vk::Result::ERROR_OUT_OF_DATE_KHR) => true,
            result => result.doing("show a frame")?,
        };
        Ok(())
    }
}

fn semaphore(device: &Arc<Device>) -> Result<Owned<vk::Semaphore>> {
    // SAFETY: the new handle is ours.
    unsafe {
        Ok(device.own(device.raw().create_semaphore(&Default::default(), None).doing("create a semaphore")?))
    }
}

impl Drop for Swapchain {
    fn drop(&mut self) {
        // Destroying a swapchain waits for its presents, which a lost or stuck device never finishes.
        if wait_idle(&self.device).is_err() {
            std::mem::forget((self.device.clone(), self.window.clone(), std::mem::take(&mut self.images)));
            return;
        }
        // SAFETY: the queue is idle, and a swapchain goes before its surface.
        unsafe {
            self.swapchains.destroy_swapchain(self.raw, None);
            self.surfaces.destroy_surface(self.surface, None);
        }
    }
}
