//! The memory that passes work in. Each part is made when a kind of draw first needs it, and is then kept, so
//! a frame in flight never loses one.

use std::sync::Arc;

use ash::vk::{self, AccessFlags2 as Access, PipelineStageFlags2 as Stage};
use cugraft_error::Result;
use cugraft_interop::vulkan::{Buffer, CommandBuffer, Device, Place};
use cugraft_shaders as shaders;

use crate::{
    hardware::{Attachments, Hardware},
    kinds::{Kind, VariantSet},
    target::Target,
};

const QUEUE_BYTES: u64 =
    size_of::<shaders::QueueHead>() as u64 + 4 * shaders::WHOLE_JOBS as u64 + 8 * shaders::SHARED_JOBS as u64;

/// [`shaders::Push`] says what each buffer holds. The shading pass leaves the first two as zeros.
#[derive(Default)]
pub(crate) struct Scratch {
    pub(crate) visibility: Option<Buffer>,
    pub(crate) sums: Option<Buffer>,
    pub(crate) farthest: Option<Buffer>,
    pub(crate) queue: Option<Buffer>,
    pub(crate) attachments: Option<Attachments>,
}

impl Scratch {
    /// Adds what it lacks for drawing these variants at the target's size, by `hardware` or else by compute.
    pub(crate) fn provide(
        &mut self,
        variants: VariantSet,
        target: &Target,
        hardware: Option<&Hardware>,
    ) -> Result<()> {
        let zeroed = || -> Result<Buffer> {
            let buffer = target.buffer(32)?;
            fill_with_zeros(target.device(), &[&buffer])?;
            Ok(buffer)
        };
        let queue = || Ok(Buffer::new(target.device(), QUEUE_BYTES, Place::Device)?);
        make_if_needed(&mut self.visibility, variants.has_solid(), zeroed)?;
        make_if_needed(&mut self.sums, variants.has(Kind::AdditivePoints), zeroed)?;
        if let Some(hardware) = hardware {
            make_if_needed(&mut self.attachments, variants.has_solid(), || hardware.attachments_for(target))
        } else {
            make_if_needed(&mut self.farthest, variants.has(Kind::Points), || target.buffer(4))?;
            make_if_needed(&mut self.queue, variants.has_triangles(), queue)
        }
    }

    pub(crate) fn bytes(&self) -> u64 {
        let buffers = [&self.visibility, &self.sums, &self.farthest, &self.queue].into_iter().flatten();
        buffers.map(Buffer::bytes).chain(self.attachments.iter().map(Attachments::bytes)).sum()
    }
}

fn make_if_needed<T>(part: &mut Option<T>, is_needed: bool, make: impl FnOnce() -> Result<T>) -> Result<()> {
    if is_needed && part.is_none() {
        *part = Some(make()?);
    }
    Ok(())
}

/// The buffers are new. It waits for the device's queue.
pub(crate) fn fill_with_zeros(device: &Arc<Device>, buffers: &[&Buffer]) -> Result<()> {
    let filling = (Stage::ALL_TRANSFER, Access::TRANSFER_WRITE);
    let computing = (Stage::COMPUTE_SHADER, Access::SHADER_READ | Access::SHADER_WRITE);
    // SAFETY: nothing else uses the buffers.
    unsafe {
        Ok(CommandBuffer::run(device, |device, commands| {
            for buffer in buffers {
                device.cmd_fill_buffer(commands, buffer.raw(), 0, vk::WHOLE_SIZE, 0);
            }
            CommandBuffer::barrier(device, commands, filling, computing);
        })?)
    }
}
