//! Presents through a Vulkan swapchain. The finished picture is copied into the acquired image.

use std::{ffi::CStr, mem, sync::Arc, time::Instant};

use ash::{
    khr,
    vk::{self, AccessFlags2 as Access, ImageLayout as Layout, PipelineStageFlags2 as Stage},
};
use cugraft_error::{Error, ErrorExt, Result};
use cugraft_interop::{Presentation, vulkan::Device};
use cugraft_render::{
    device::{Copier, Memory, Submission},
    vulkan::{Doing, Owned},
};
use winit::{
    raw_window_handle::{HasDisplayHandle, HasWindowHandle},
    window::Window,
};

use super::frame_callback::{FrameCallback, is_wayland};
use crate::present::{Acquired, Presenter, PresenterInfo, wait_idle};

/// A hidden window may never give an image back. The frame then goes on without being shown.
const ACQUIRE_TIMEOUT_NANOSECONDS: u64 = 500_000_000;
/// The picture's bytes are already sRGB, and a copy leaves them as they are in either format.
const FORMATS: [vk::Format; 2] = [vk::Format::B8G8R8A8_SRGB, vk::Format::B8G8R8A8_UNORM];

pub(super) struct SwapchainPresenter {
    raw: vk::SwapchainKHR,
    surface: vk::SurfaceKHR,
    swapchain_api: khr::swapchain::Device,
    surface_api: khr::surface::Instance,
    images: Vec<SwapchainImage>,
    extent: vk::Extent2D,
    /// By slot of the ring: signalled when the acquired image may be written.
    acquire_semaphores: Vec<Owned<vk::Semaphore>>,
    /// The index of the image that was acquired last.
    current: usize,
    /// Whether the window has changed, so that the swapchain should be made again.
    is_stale: bool,
    /// Whether frames wait for `callback`.
    follows_compositor: bool,
    callback: FrameCallback,
    device: Arc<Device>,
    window: Arc<Window>,
}

struct SwapchainImage {
    raw: vk::Image,
    /// Each image has its own: only acquiring the image again shows that its present has finished waiting.
    rendered: Owned<vk::Semaphore>,
}

/// What a surface allows.
struct SurfaceSupport {
    capabilities: vk::SurfaceCapabilitiesKHR,
    formats: Vec<vk::SurfaceFormatKHR>,
    present_modes: Vec<vk::PresentModeKHR>,
}

/// The instance extensions that this window's surface needs.
pub(super) fn instance_extensions(window: &Window) -> Vec<&'static CStr> {
    let display = window.display_handle().ok();
    let names = display.and_then(|display| ash_window::enumerate_required_extensions(display.as_raw()).ok());
    // SAFETY: `ash_window` gives pointers to static, NUL-terminated names.
    names.unwrap_or_default().iter().map(|&name| unsafe { CStr::from_ptr(name) }).collect()
}

impl SwapchainPresenter {
    /// Makes the surface, and [`Presenter::configure`] the swapchain. The device has the extensions for both.
    pub(super) fn new(device: &Arc<Device>, window: &Arc<Window>, slots: usize) -> Result<Self> {
        let entry = device.instance().entry();
        let instance = device.instance().raw();
        let no_handle = |cause| Error::display("the window has no handle").caused_by(cause);
        let display = window.display_handle().map_err(no_handle)?.as_raw();
        let handle = window.window_handle().map_err(no_handle)?.as_raw();
        Ok(Self {
            acquire_semaphores: (0..slots).map(|_| semaphore(device)).collect::<Result<_>>()?,
            // SAFETY: `window` keeps the handles valid for as long as the surface lives.
            surface: unsafe { ash_window::create_surface(entry, instance, display, handle, None) }
                .doing("make a surface for the window")?,
            raw: vk::SwapchainKHR::null(),
            swapchain_api: khr::swapchain::Device::new(instance, device.raw()),
            surface_api: khr::surface::Instance::new(entry, instance),
            images: Vec::new(),
            extent: vk::Extent2D::default(),
            current: 0,
            is_stale: false,
            follows_compositor: false,
            callback: FrameCallback::default(),
            device: device.clone(),
            window: window.clone(),
        })
    }

    fn query_surface(&self) -> Result<SurfaceSupport> {
        let Self { surface_api: api, surface, device, .. } = self;
        let adapter = device.adapter().raw;
        // SAFETY: the adapter and the surface are the same instance's, and the later queries follow a yes.
        unsafe {
            let is_supported =
                api.get_physical_device_surface_support(adapter, device.queue_family(), *surface);
            if !is_supported.doing("ask about the window")? {
                return Err(Error::display("the device cannot present to this display"));
            }
            Ok(SurfaceSupport {
                // On a virtual display NVIDIA's driver says yes above, and fails here.
                present_modes: api
                    .get_physical_device_surface_present_modes(adapter, *surface)
                    .doing("list the window's present modes")?,
                capabilities: api
                    .get_physical_device_surface_capabilities(adapter, *surface)
                    .doing("ask about the window")?,
                formats: api
                    .get_physical_device_surface_formats(adapter, *surface)
                    .doing("list the window's formats")?,
            })
        }
    }
}

impl SurfaceSupport {
    fn format(&self) -> Result<vk::SurfaceFormatKHR> {
        let takes_copies =
            self.capabilities.supported_usage_flags.contains(vk::ImageUsageFlags::TRANSFER_DST);
        let suits = |format: &vk::SurfaceFormatKHR| {
            FORMATS.contains(&format.format) && format.color_space == vk::ColorSpaceKHR::SRGB_NONLINEAR
        };
        let format = self.formats.iter().copied().find(suits).filter(|_| takes_copies);
        format.ok_or_else(|| Error::display("the window takes no copy of an 8-bit BGRA picture"))
    }

    /// The surface's own size, or if it has none, the nearest to `[width, height]` that it allows.
    fn extent(&self, [width, height]: [u32; 2]) -> vk::Extent2D {
        let vk::SurfaceCapabilitiesKHR {
            current_extent, min_image_extent: min, max_image_extent: max, ..
        } = self.capabilities;
        if current_extent.width != u32::MAX {
            return current_extent;
        }
        vk::Extent2D {
            width: width.max(min.width).min(max.width),
            height: height.max(min.height).min(max.height),
        }
    }

    fn present_mode(&self, wants_fifo: bool) -> vk::PresentModeKHR {
        let mut unpaced = [vk::PresentModeKHR::MAILBOX, vk::PresentModeKHR::IMMEDIATE].into_iter();
        unpaced
            .find(|mode| !wants_fifo && self.present_modes.contains(mode))
            .unwrap_or(vk::PresentModeKHR::FIFO)
    }

    fn image_count(&self) -> u32 {
        let wanted = self.capabilities.min_image_count + 1;
        match self.capabilities.max_image_count {
            0 => wanted,
            max => wanted.min(max),
        }
    }

    fn composite_alpha(&self) -> vk::CompositeAlphaFlagsKHR {
        let first_supported = self.capabilities.supported_composite_alpha.as_raw().trailing_zeros().min(3);
        vk::CompositeAlphaFlagsKHR::from_raw(1 << first_supported)
    }
}

impl Presenter for SwapchainPresenter {
    fn info(&self) -> PresenterInfo {
        PresenterInfo { description: "presented by a swapchain", has_vsync: true, reads_on_host: false }
    }

    fn configure(&mut self, size: [u32; 2], vsync: bool) -> Result<[u32; 2]> {
        wait_idle(&self.device)?;
        let support = self.query_surface()?;
        let format = support.format()?;
        let extent = support.extent(size);
        if extent.width == 0 || extent.height == 0 {
            return Ok([0, 0]);
        }
        // On Wayland a FIFO present blocks while the window is hidden, and every driver has MAILBOX.
        self.follows_compositor = vsync && is_wayland(&self.window);
        let info = vk::SwapchainCreateInfoKHR::default()
            .surface(self.surface)
            .min_image_count(support.image_count())
            .image_format(format.format)
            .image_color_space(format.color_space)
            .image_extent(extent)
            .image_array_layers(1)
            .image_usage(vk::ImageUsageFlags::TRANSFER_DST)
            .pre_transform(support.capabilities.current_transform)
            .composite_alpha(support.composite_alpha())
            .present_mode(support.present_mode(vsync && !self.follows_compositor))
            .clipped(true)
            .old_swapchain(self.raw);
        // SAFETY: the surface supports these choices, and the queue is idle, so nothing uses the old
        // swapchain.
        let images = unsafe {
            let new = self.swapchain_api.create_swapchain(&info, None).doing("create a swapchain")?;
            self.swapchain_api.destroy_swapchain(mem::replace(&mut self.raw, new), None);
            self.swapchain_api.get_swapchain_images(new).doing("get a swapchain's images")?
        };
        let with_semaphore = |raw| Ok(SwapchainImage { raw, rendered: semaphore(&self.device)? });
        self.images = images.into_iter().map(with_semaphore).collect::<Result<_>>()?;
        self.extent = extent;
        self.is_stale = false;
        Ok([extent.width, extent.height])
    }

    fn is_stale(&self) -> bool {
        self.is_stale
    }

    fn acquire(&mut self, slot: usize) -> Result<Option<Acquired>> {
        let acquired = *self.acquire_semaphores[slot];
        // SAFETY: the last frame in this slot has finished, so nothing waits on its semaphore.
        let result = unsafe {
            self.swapchain_api.acquire_next_image(
                self.raw,
                ACQUIRE_TIMEOUT_NANOSECONDS,
                acquired,
                vk::Fence::null(),
            )
        };
        match result {
            Err(vk::Result::TIMEOUT | vk::Result::NOT_READY) => Ok(None),
            Err(vk::Result::ERROR_OUT_OF_DATE_KHR) => {
                self.is_stale = true;
                Ok(None)
            }
            result => {
                let (index, is_suboptimal) = result.doing("get an image from the window")?;
                self.is_stale |= is_suboptimal;
                self.current = index as usize;
                let semaphores = Presentation::new(acquired, *self.images[self.current].rendered);
                Ok(Some(Acquired { semaphores: Some(semaphores) }))
            }
        }
    }

    unsafe fn copy(&self, submission: &mut Submission, copier: &mut Copier, pixels: &Memory) -> Result<()> {
        let image = self.images[self.current].raw;
        let colour = vk::ImageAspectFlags::COLOR;
        let range = vk::ImageSubresourceRange::default().aspect_mask(colour).level_count(1).layer_count(1);
        let barrier = vk::ImageMemoryBarrier2::default().image(image).subresource_range(range);
        let before_copy = [barrier
            .src_stage_mask(Stage::ALL_COMMANDS)
            .src_access_mask(Access::MEMORY_WRITE)
            .old_layout(Layout::UNDEFINED)
            .dst_stage_mask(Stage::COPY)
            .dst_access_mask(Access::TRANSFER_WRITE)
            .new_layout(Layout::TRANSFER_DST_OPTIMAL)];
        let before_present = [barrier
            .src_stage_mask(Stage::COPY)
            .src_access_mask(Access::TRANSFER_WRITE)
            .old_layout(Layout::TRANSFER_DST_OPTIMAL)
            .dst_stage_mask(Stage::ALL_COMMANDS)
            .new_layout(Layout::PRESENT_SRC_KHR)];
        let all = vk::BufferImageCopy::default()
            .image_subresource(vk::ImageSubresourceLayers::default().aspect_mask(colour).layer_count(1))
            .image_extent(self.extent.into());
        let dependency = vk::DependencyInfo::default();
        // SAFETY: the caller's promise.
        unsafe {
            copier.record(submission, |device, commands| {
                device.cmd_pipeline_barrier2(commands, &dependency.image_memory_barriers(&before_copy));
                device.cmd_copy_buffer_to_image(
                    commands,
                    pixels.vulkan().raw(),
                    image,
                    Layout::TRANSFER_DST_OPTIMAL,
                    &[all],
                );
                device.cmd_pipeline_barrier2(commands, &dependency.image_memory_barriers(&before_present));
            })
        }
    }

    fn present(&mut self) -> Result<()> {
        if self.follows_compositor {
            self.callback.request(&self.window);
        }
        let swapchains = [self.raw];
        let indices = [self.current as u32];
        let rendered = [*self.images[self.current].rendered];
        let info = vk::PresentInfoKHR::default()
            .wait_semaphores(&rendered)
            .swapchains(&swapchains)
            .image_indices(&indices);
        // SAFETY: the frame's submission signals the semaphore, and the queue is locked.
        self.is_stale |= match unsafe { self.swapchain_api.queue_present(*self.device.queue(), &info) } {
            Err(vk::Result::ERROR_OUT_OF_DATE_KHR) => true,
            result => result.doing("show a frame")?,
        };
        Ok(())
    }

    fn busy_until(&self) -> Option<Instant> {
        self.callback.deadline()
    }

    fn frame_shown(&mut self) {
        self.callback.receive();
    }
}

fn semaphore(device: &Arc<Device>) -> Result<Owned<vk::Semaphore>> {
    // SAFETY: the new handle is ours.
    unsafe {
        Ok(Owned::new(
            device,
            device.raw().create_semaphore(&Default::default(), None).doing("create a semaphore")?,
        ))
    }
}

impl Drop for SwapchainPresenter {
    fn drop(&mut self) {
        // Destroying a swapchain waits for its presents, which a lost or stuck device never finishes.
        if wait_idle(&self.device).is_err() {
            mem::forget((self.device.clone(), self.window.clone(), mem::take(&mut self.images)));
            return;
        }
        // SAFETY: the queue is idle, and a swapchain goes before its surface.
        unsafe {
            self.swapchain_api.destroy_swapchain(self.raw, None);
            self.surface_api.destroy_surface(self.surface, None);
        }
    }
}
