//! Buffers, images and timelines that a CUDA context and a Vulkan device both have.

use std::{ffi::CStr, sync::Arc, time::Duration};

use ash::vk;
use bytemuck::Pod;
use cudarc::driver::{CudaContext, CudaStream};

use crate::{
    Error, Result,
    cuda::{self, Import, Texel},
    os,
    vulkan::{self, Exported, HandOver, Handles, Timeline},
};

/// Makes objects that a CUDA context and a Vulkan device on the same GPU both have.
///
/// Vulkan allocates each, and CUDA imports it. It lasts while any graph uses it, and is torn down in
/// the order that the drivers need. Vulkan's commands hold nothing, so keep it until they have finished.
pub struct Link {
    stream: Arc<CudaStream>,
    handles: Arc<Handles>,
}

impl Link {
    /// The device extensions that sharing needs.
    pub const EXTENSIONS: &[&CStr] = &os::EXTENSIONS;

    /// The Vulkan device that is the context's GPU. `instance` is for Vulkan 1.2 or later.
    pub fn paired_device(context: &CudaContext, instance: &ash::Instance) -> Result<vk::PhysicalDevice> {
        let uuid = cuda::uuid_of(context.cu_device())?;
        Handles::adapter_with(instance, uuid)?.ok_or_else(|| {
            Error::device(format!("no Vulkan device is CUDA's GPU {uuid}"))
                .with_help("install NVIDIA's Vulkan driver")
        })
    }

    /// Links the stream's context to a device of your own. The barriers and [`SharedTimeline::at`] need its
    /// `synchronization2` feature.
    ///
    /// # Safety
    ///
    /// `device` was created from [`Self::paired_device`] with the `timeline_semaphore` feature. It and
    /// `instance` last until the link and all that it has made are gone, which [`Self::close`] tells. It also
    /// needs [`Self::EXTENSIONS`], but that is checked. It has the feature or extension that each usage of a
    /// buffer or an image needs, such as `buffer_device_address`.
    pub unsafe fn new(
        stream: &Arc<CudaStream>,
        instance: &ash::Instance,
        device: &ash::Device,
    ) -> Result<Self> {
        let adapter = Self::paired_device(stream.context(), instance)?;
        Self::checked(
            stream,
            Arc::new(Handles { instance: instance.clone(), adapter, device: device.clone(), owner: None }),
        )
    }

    /// Links the stream's context to one of this crate's devices, which it keeps alive.
    pub fn with_device(stream: &Arc<CudaStream>, device: &Arc<vulkan::Device>) -> Result<Self> {
        if !device.adapter().can_share_with(cuda::uuid_of(stream.context().cu_device())?) {
            return Err(Error::device(format!(
                "{} cannot share memory with CUDA's GPU",
                device.adapter().name
            )));
        }
        Self::checked(stream, Handles::of(device))
    }

    fn checked(stream: &Arc<CudaStream>, handles: Arc<Handles>) -> Result<Self> {
        let needs =
            os::FUNCTIONS.into_iter().zip(os::EXTENSIONS).chain([(c"vkWaitSemaphores", c"Vulkan 1.2")]);
        if let Some((_, need)) = { needs }.find(|(function, _)| !handles.has_function(function)) {
            return Err(Error::invalid(format!(
                "the Vulkan device was created without {}",
                need.to_string_lossy()
            ))
            .with_help("create it with `Link::EXTENSIONS`, from an instance for Vulkan 1.2 or later"));
        }
        Ok(Self { stream: stream.clone(), handles })
    }

    /// A buffer of `len` zeros, which CUDA has first.
    pub fn buffer<T: Pod>(&self, len: usize, usage: vk::BufferUsageFlags) -> Result<SharedBuffer<T>> {
        let (vulkan, handle, allocated) =
            self.handles.export_buffer(cuda::bytes_of::<T>(len)? as u64, usage)?;
        let import = Import::new(self.stream.context(), handle, allocated, vulkan.clone())?;
        Ok(SharedBuffer { cuda: cuda::Buffer::mapped(&self.stream, import, len)?, vulkan })
    }

    /// A two-dimensional image of any size, which Vulkan has first. Its pixels are not defined.
    ///
    /// The format has one, two or four channels: 8-bit `UNORM`, 16-bit `UNORM` or `SFLOAT`, or 32-bit
    /// `UINT` or `SFLOAT`. Four 8-bit channels may also be `SRGB`, or in the order BGRA.
    pub fn image(
        &self,
        format: vk::Format,
        size: vk::Extent2D,
        usage: vk::ImageUsageFlags,
    ) -> Result<SharedImage> {
        let texel =
            texel(format).ok_or_else(|| Error::invalid(format!("CUDA cannot share a {format:?} image")))?;
        let (vulkan, handle, allocated) = self.handles.export_image(format, size, usage)?;
        let context = self.stream.context();
        let size = [size.width as usize, size.height as usize];
        let import = Import::new(context, handle, allocated, vulkan.clone())?;
        let is_attachment = usage.contains(vk::ImageUsageFlags::COLOR_ATTACHMENT);
        Ok(SharedImage { cuda: cuda::Image::mapped(context, import, size, texel, is_attachment)?, vulkan })
    }

    /// A timeline semaphore at 0.
    pub fn timeline(&self) -> Result<SharedTimeline> {
        let (vulkan, handle) = Timeline::exported(&self.handles)?;
        let vulkan = Arc::new(vulkan);
        Ok(SharedTimeline {
            cuda: cuda::Semaphore::import(self.stream.context(), handle, vulkan.clone())?,
            vulkan,
        })
    }

    /// Checks that all that it made is gone, so that the device may be destroyed if it makes no more. Graphs
    /// hold shared objects, and while any thread is capturing, dropped ones wait to be freed.
    pub fn close(&self) -> Result<()> {
        match Arc::strong_count(&self.handles) {
            1 => Ok(()),
            _ => Err(Error::invalid(
                "shared objects are still alive, so their Vulkan device must not be destroyed",
            )
            .with_help("drop them first, and every graph and executable that uses them")),
        }
    }
}

fn texel(format: vk::Format) -> Option<Texel> {
    use vk::Format as F;
    let families = [
        ([F::R8_UNORM, F::R8G8_UNORM, F::R8G8B8A8_UNORM], 1, false),
        ([F::R16_UNORM, F::R16G16_UNORM, F::R16G16B16A16_UNORM], 2, false),
        ([F::R16_SFLOAT, F::R16G16_SFLOAT, F::R16G16B16A16_SFLOAT], 2, true),
        ([F::R32_UINT, F::R32G32_UINT, F::R32G32B32A32_UINT], 4, false),
        ([F::R32_SFLOAT, F::R32G32_SFLOAT, F::R32G32B32A32_SFLOAT], 4, true),
    ];
    let is_four_bytes = [F::R8G8B8A8_SRGB, F::B8G8R8A8_UNORM, F::B8G8R8A8_SRGB].contains(&format);
    let format = if is_four_bytes { F::R8G8B8A8_UNORM } else { format };
    families.into_iter().find_map(|(formats, channel_bytes, is_float)| {
        Some(Texel { channels: 1 << formats.iter().position(|&it| it == format)?, channel_bytes, is_float })
    })
}

/// One buffer, as CUDA and as Vulkan see it. Put Vulkan's commands between [`acquire`](Self::acquire)
/// and [`release`](Self::release), and order the two sides with a [`SharedTimeline`].
pub struct SharedBuffer<T> {
    cuda: cuda::Buffer<T>,
    pub(super) vulkan: Arc<Exported<vk::Buffer>>,
}

impl<T> SharedBuffer<T> {
    /// CUDA's side.
    pub fn cuda(&self) -> &cuda::Buffer<T> {
        &self.cuda
    }

    /// Vulkan's side.
    pub fn vulkan(&self) -> vk::Buffer {
        self.vulkan.raw()
    }

    /// The barrier that takes it from CUDA, for a queue of this family.
    pub fn acquire(&self, queue_family: u32) -> vk::BufferMemoryBarrier2<'static> {
        HandOver::Acquire(queue_family).buffer(self.vulkan())
    }

    /// The barrier that gives it back to CUDA.
    pub fn release(&self, queue_family: u32) -> vk::BufferMemoryBarrier2<'static> {
        HandOver::Release(queue_family).buffer(self.vulkan())
    }
}

/// One image, as CUDA and as Vulkan see it. Either may write it. It changes hands as a
/// [`SharedBuffer`] does, in the layout `GENERAL`, once Vulkan has run [`initialize`](Self::initialize).
/// To use it in another layout, change the `new_layout` or `old_layout` on Vulkan's side of a barrier.
pub struct SharedImage {
    cuda: cuda::Image,
    vulkan: Arc<Exported<vk::Image>>,
}

impl SharedImage {
    /// CUDA's side.
    pub fn cuda(&self) -> &cuda::Image {
        &self.cuda
    }

    /// Vulkan's side.
    pub fn vulkan(&self) -> vk::Image {
        self.vulkan.raw()
    }

    /// The barrier that gives a new image its layout. Vulkan then has it, until a [`release`](Self::release).
    pub fn initialize(&self) -> vk::ImageMemoryBarrier2<'static> {
        let barrier = self.acquire(vk::QUEUE_FAMILY_IGNORED);
        barrier.src_queue_family_index(vk::QUEUE_FAMILY_IGNORED).old_layout(vk::ImageLayout::UNDEFINED)
    }

    /// The barrier that takes it from CUDA, for a queue of this family.
    pub fn acquire(&self, queue_family: u32) -> vk::ImageMemoryBarrier2<'static> {
        HandOver::Acquire(queue_family).image(self.vulkan())
    }

    /// The barrier that gives it to CUDA.
    pub fn release(&self, queue_family: u32) -> vk::ImageMemoryBarrier2<'static> {
        HandOver::Release(queue_family).image(self.vulkan())
    }
}

/// One timeline semaphore, as CUDA and as Vulkan see it. Issue each signal before its wait.
pub struct SharedTimeline {
    cuda: cuda::Semaphore,
    pub(super) vulkan: Arc<Timeline>,
}

impl SharedTimeline {
    /// CUDA's side.
    pub fn cuda(&self) -> &cuda::Semaphore {
        &self.cuda
    }

    /// Vulkan's side.
    pub fn vulkan(&self) -> vk::Semaphore {
        self.vulkan.raw()
    }

    /// A wait for `value` before all of a submission's commands, or a signal of it after them.
    pub fn at(&self, value: u64) -> vk::SemaphoreSubmitInfo<'static> {
        vulkan::semaphore_at(self.vulkan(), value)
    }

    /// Waits on the host, and tells whether it reached `value` within `timeout`.
    pub fn wait(&self, value: u64, timeout: Duration) -> Result<bool> {
        self.vulkan.wait(value, timeout)
    }
}
