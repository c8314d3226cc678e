//! Allocates a plan's buffers where both sides can reach them, shares the timelines, and starts the engine.

use std::sync::Arc;

use super::{Block, Link, PictureTransfer};
use crate::{
    BufferId, Error, Kernels, LaunchMode, Result, Sharing,
    cpu::CpuEngine,
    cuda::{self, CudaEngine, Imports},
    engine::{Engine, KernelSet},
    host_memory::HostMemory,
    host_stream::HostStream,
    plan::{BatchedPlan, BufferSpec},
    vulkan::{self, Handles, Timeline},
};

/// The engine drops first, and waits for the kernels that use the rest.
pub(crate) struct Bridge {
    pub(crate) engine: Box<dyn Engine>,
    /// By buffer.
    stored: Vec<Arc<PlanBuffer>>,
    /// How pictures travel, if the plan has any.
    pub(crate) picture_transfer: Option<PictureTransfer>,
    pub(crate) context: SharedContext,
}

/// The devices and the timelines, which last from one plan to the next.
#[derive(Clone)]
pub(crate) struct SharedContext {
    /// The link and `[drawn, computed]`, where a GPU shares memory with Vulkan.
    pub(crate) link: Option<(Arc<Link>, [cuda::Semaphore; 2])>,
    /// `None` on the CPU.
    pub(crate) cuda: Option<cuda::Device>,
    /// Orders the host against the compute thread on the CPU, as a stream does on a GPU.
    pub(crate) host_stream: Arc<HostStream>,
    /// Whether Vulkan reads the memory that kernels write.
    pub(crate) is_shared: bool,
    /// `None` where kernels draw.
    pub(crate) vulkan: Option<VulkanSide>,
}

/// The device that draws, and the timelines that keep it in step with the kernels.
#[derive(Clone)]
pub(crate) struct VulkanSide {
    pub(crate) device: Arc<vulkan::Device>,
    /// Counts the frames that Vulkan has finished.
    pub(crate) drawn: Arc<Timeline>,
    /// Counts the frames whose kernels have finished.
    pub(crate) computed: Arc<Timeline>,
    /// Counts as `drawn` does, for the host to wait on. It is never exported, because the validation
    /// layer does not follow a wait on a semaphore that is.
    pub(crate) finished: Arc<Timeline>,
}

/// One buffer, or the copies of a rotating one: the kernels' side, and Vulkan's if it has one.
struct PlanBuffer {
    spec: BufferSpec,
    copies: Vec<(Memory, Option<vulkan::Buffer>)>,
}

pub(super) enum Memory {
    Cuda(cuda::Buffer<u8>),
    Host(Arc<HostMemory>),
}

impl SharedContext {
    /// Shares memory if `share` is set and the two sides are one device.
    pub(crate) fn new(vulkan: &Arc<vulkan::Device>, kernels: &Kernels, share: bool) -> Result<Self> {
        let handles = Handles::of(vulkan);
        let unshared = || Timeline::new(&handles).map(Arc::new);
        let cuda = kernels.device();
        let is_shared = share
            && match cuda {
                Some(device) => vulkan.adapter().can_share_with(device.info().uuid),
                None => vulkan.adapter().can_import_host_memory,
            };
        let (link, [drawn, computed]) = match cuda.filter(|_| is_shared) {
            Some(device) => {
                let link = Arc::new(Link::with_device(device.stream(), vulkan)?);
                let timelines = [link.timeline()?, link.timeline()?];
                let semaphores = timelines.each_ref().map(|timeline| timeline.cuda().clone());
                (Some((link, semaphores)), timelines.map(|timeline| timeline.vulkan))
            }
            None => (None, [unshared()?, unshared()?]),
        };
        let side = VulkanSide { device: vulkan.clone(), drawn, computed, finished: unshared()? };
        Ok(Self { link, is_shared, vulkan: Some(side), ..Self::without_vulkan(kernels) })
    }

    pub(crate) fn without_vulkan(kernels: &Kernels) -> Self {
        Self {
            link: None,
            cuda: kernels.device().cloned(),
            host_stream: Arc::default(),
            is_shared: false,
            vulkan: None,
        }
    }

    /// For code that runs only where Vulkan draws.
    pub(crate) fn vulkan(&self) -> &VulkanSide {
        self.vulkan.as_ref().expect("Vulkan draws this ring's frames")
    }

    /// Whether it is a host thread that signals `computed`.
    pub(crate) fn is_cpu(&self) -> bool {
        self.cuda.is_none()
    }

    fn store(&self, spec: &BufferSpec, count: usize, is_picture: bool) -> Result<PlanBuffer> {
        // A GPU's pictures go through images instead.
        let is_seen = self.is_shared && (spec.sharing != Sharing::Private || is_picture && self.is_cpu());
        let copies =
            (0..count).map(|_| self.zeroed(spec.bytes, is_seen)).collect::<Result<_>>().map_err(|cause| {
                Error::new(
                    cause.kind(),
                    format!("buffer `{}` needs {} bytes, but {cause}", spec.name, spec.bytes),
                )
                .with_help("make it smaller")
                .with_source(cause)
            })?;
        Ok(PlanBuffer { spec: spec.clone(), copies })
    }

    /// Memory for the kernels alone, whose contents are not defined.
    pub(super) fn unset(&self, bytes: u64) -> Result<Memory> {
        Ok(match &self.cuda {
            Some(device) => Memory::Cuda(cuda::Buffer::unset(device.stream(), bytes as usize)?),
            None => Memory::Host(Arc::new(HostMemory::new(bytes)?)),
        })
    }

    pub(super) fn zeroed(&self, bytes: u64, is_seen: bool) -> Result<(Memory, Option<vulkan::Buffer>)> {
        Ok(match (&self.cuda, &self.link, is_seen) {
            (_, Some((link, _)), true) => {
                let both =
                    link.buffer(bytes as usize, vulkan::Buffer::usage(&self.vulkan().device, bytes)?)?;
                (
                    Memory::Cuda(both.cuda().clone()),
                    Some(vulkan::Buffer::exported(&self.vulkan().device, bytes, both.vulkan)),
                )
            }
            (Some(device), ..) => {
                (Memory::Cuda(cuda::Buffer::zeroed(device.stream(), bytes as usize)?), None)
            }
            (None, ..) => {
                let memory = Arc::new(HostMemory::new(bytes)?);
                let import = || vulkan::Buffer::imported(&self.vulkan().device, bytes, memory.clone());
                let seen = is_seen.then(import).transpose()?;
                (Memory::Host(memory), seen)
            }
        })
    }
}

impl Bridge {
    pub(crate) fn new(
        context: SharedContext,
        kernels: Kernels,
        batched: &BatchedPlan,
        slots: usize,
    ) -> Result<Self> {
        Self::reusing(&[], context, kernels, batched, slots)
    }

    /// A bridge for another plan. Each buffer is zeros, or with `keeps_contents` has the contents of its
    /// namesake here, as far as both go. No frame may be running.
    pub(crate) fn successor(
        &mut self,
        kernels: Kernels,
        batched: &BatchedPlan,
        slots: usize,
        mode: LaunchMode,
        keeps_contents: bool,
    ) -> Result<Self> {
        let mut next = Self::reusing(&self.stored, self.context.clone(), kernels, batched, slots)?;
        // Before any buffer is cleared, so that a failure leaves this bridge as it is.
        if mode == LaunchMode::Graph && next.context.vulkan.is_some() {
            next.engine.instantiate()?;
        }
        for (index, new) in next.stored.iter().enumerate() {
            let is_reused = self.stored.iter().any(|old| Arc::ptr_eq(old, new));
            let namesake = self.stored.iter().position(|old| old.spec.name == new.spec.name);
            match (keeps_contents, is_reused, namesake) {
                (false, true, _) => {
                    (0..new.copies.len()).try_for_each(|slot| next.engine.clear(slot, BufferId(index)))?
                }
                (true, false, Some(old)) if new.spec.sharing != Sharing::Rotating => {
                    let from = self.block(BufferId(old));
                    let to = next.block(BufferId(index));
                    // SAFETY: the new buffer is not the old one, and no frame is running.
                    unsafe { to.queue_copy(&from, from.bytes().min(to.bytes())) }?;
                }
                _ => {}
            }
        }
        next.engine.synchronize()?;
        Ok(next)
    }

    fn reusing(
        old: &[Arc<PlanBuffer>],
        context: SharedContext,
        kernels: Kernels,
        batched: &BatchedPlan,
        slots: usize,
    ) -> Result<Self> {
        let plan = &batched.plan;
        let mut old = old.to_vec();
        let mut stored = Vec::new();
        for (index, spec) in plan.buffers.iter().enumerate() {
            let is_picture =
                plan.pictures.is_some_and(|it| [it.rendered, it.processed].contains(&BufferId(index)));
            let count = batched.copies(spec);
            stored.push(
                match old
                    .iter()
                    .position(|old| old.spec == *spec && old.copies.len() == count)
                    .filter(|_| !is_picture)
                {
                    Some(same) => old.remove(same),
                    None => Arc::new(context.store(spec, count, is_picture)?),
                },
            );
        }
        let link = context.link.as_ref().map(|(link, _)| &**link);
        let is_direct = context.is_shared && context.is_cpu();
        let transfer = |(pictures, side): (_, &VulkanSide)| {
            PictureTransfer::new(&side.device, link, is_direct, pictures)
        };
        let picture_transfer = plan.pictures.zip(context.vulkan.as_ref()).map(transfer).transpose()?;
        let memory = |slot: usize| stored.iter().map(move |it| &it.copies[slot % it.copies.len()].0);
        let engine: Box<dyn Engine> = match (kernels.0, &context.cuda) {
            (KernelSet::Cuda(device, kernels), Some(own))
                if device.context().cu_ctx() == own.context().cu_ctx() =>
            {
                let buffers =
                    (0..slots).map(|slot| memory(slot).filter_map(Memory::cuda).collect()).collect();
                let semaphores = context.link.as_ref().map(|(_, semaphores)| semaphores.clone());
                let imports = Imports {
                    semaphores,
                    images: picture_transfer.as_ref().and_then(PictureTransfer::images),
                };
                Box::new(CudaEngine::new(own.clone(), kernels, plan, buffers, imports)?)
            }
            (KernelSet::Cpu(kernels), None) => {
                let buffers: Vec<_> =
                    (0..slots).map(|slot| memory(slot).filter_map(Memory::host).collect()).collect();
                let timelines =
                    context.vulkan.as_ref().map(|side| [side.drawn.clone(), side.computed.clone()]);
                Box::new(CpuEngine::new(kernels, plan, &buffers, timelines, context.host_stream.clone())?)
            }
            _ => return Err(Error::invalid("a ring's kernels cannot move to another device or context")),
        };
        Ok(Self { engine, stored, picture_transfer, context })
    }

    /// The kernels' side of a buffer, or of its first copy.
    pub(crate) fn block(&self, buffer: BufferId) -> Block {
        let stored = &self.stored[buffer.0];
        Block::of_buffer(&self.context, &stored.copies[0].0, stored.spec.bytes, stored.clone())
    }

    /// The size of a buffer, or of each of its copies.
    pub(crate) fn bytes_of(&self, buffer: BufferId) -> u64 {
        self.stored[buffer.0].spec.bytes
    }

    /// The kernels' address of a buffer in `slot`.
    pub(crate) fn address_in(&self, buffer: BufferId, slot: usize) -> u64 {
        let copies = &self.stored[buffer.0].copies;
        copies[slot % copies.len()].0.address()
    }

    /// Vulkan's side of a buffer in `slot`, if it has one.
    pub(crate) fn shared(&self, buffer: BufferId, slot: usize) -> Option<&vulkan::Buffer> {
        let copies = &self.stored.get(buffer.0)?.copies;
        copies[slot % copies.len()].1.as_ref()
    }
}

impl Memory {
    pub(super) fn cuda(&self) -> Option<cuda::Buffer<u8>> {
        let Self::Cuda(buffer) = self else { return None };
        Some(buffer.clone())
    }

    fn host(&self) -> Option<&HostMemory> {
        let Self::Host(memory) = self else { return None };
        Some(memory)
    }

    pub(super) fn address(&self) -> u64 {
        match self {
            Self::Cuda(buffer) => buffer.address(),
            Self::Host(memory) => memory.address(),
        }
    }
}

/// Host memory to copy a buffer through. Unlike `vec!`, it does not end the process if there is none.
pub(crate) fn zeros(bytes: u64) -> Result<Vec<u8>> {
    bytemuck::try_zeroed_vec(bytes as usize)
        .map_err(|()| Error::out_of_memory(format!("the host has no room for {bytes} bytes")))
}
