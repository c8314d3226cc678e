//! The few numbers that each frame sends to the host: the counts that sizes grow by, and the plots' values.
//! They are read when the frame's slot is next free, so nothing waits for them.

use std::sync::Arc;

use ash::vk::{self, AccessFlags2 as Access, PipelineStageFlags2 as Stage};
use cugraft_interop::{
    Frame,
    vulkan::{Buffer, CommandBuffer, Device, Place},
};

use crate::{Result, blueprint::Blueprint};

/// A frame's value of each plot.
pub(crate) struct Row {
    pub(crate) frame: u64,
    pub(crate) values: Vec<f64>,
}

/// One slot's.
pub(super) struct Reports {
    /// The plots' values, and then the counts.
    buffer: Buffer,
    plot_bytes: usize,
    /// The frame that writes them, until they are taken.
    pub(super) frame: Option<u64>,
}

impl Reports {
    pub(super) fn new(device: &Arc<Device>, blueprint: &Blueprint) -> Result<Self> {
        let plot_bytes = 8 * blueprint.plots.len();
        let buffer =
            Buffer::new(device, (plot_bytes + 4 * blueprint.growing.len().max(1)) as u64, Place::Host)?;
        Ok(Self { buffer, plot_bytes, frame: None })
    }

    /// # Safety
    ///
    /// `commands` is being recorded, outside a pass.
    pub(super) unsafe fn record(
        &self,
        device: &ash::Device,
        commands: vk::CommandBuffer,
        (blueprint, frame): (&Blueprint, &Frame),
    ) {
        let (copying, plot_bytes) = ((Stage::COPY, Access::TRANSFER_WRITE), self.plot_bytes as u64);
        let counts = blueprint
            .growing
            .iter()
            .zip((plot_bytes..).step_by(4))
            .map(|(growing, to)| (growing.count, to, 4));
        let copies: Vec<_> =
            blueprint.plotted.map(|id| (id, 0, plot_bytes)).into_iter().chain(counts).collect();
        if copies.is_empty() {
            return;
        }
        // SAFETY: the caller's promise, and both sides of each copy have that many bytes.
        unsafe {
            CommandBuffer::barrier(device, commands, copying, copying);
            for (from, dst_offset, size) in
                copies.into_iter().filter_map(|(id, to, size)| Some((frame.buffer(id)?, to, size)))
            {
                device.cmd_copy_buffer(
                    commands,
                    from.raw(),
                    self.buffer.raw(),
                    &[vk::BufferCopy { src_offset: 0, dst_offset, size }],
                );
            }
            CommandBuffer::barrier(device, commands, copying, (Stage::HOST, Access::HOST_READ));
        }
    }

    /// Raises `needed` to the counts. The frame must have finished.
    pub(super) fn read_counts(&mut self, needed: &mut [u32]) {
        let counts = self.buffer.mapped()[self.plot_bytes..].as_chunks().0;
        for (needed, count) in needed.iter_mut().zip(counts).filter(|_| self.frame.is_some()) {
            *needed = u32::from_ne_bytes(*count).max(*needed);
        }
    }

    /// Likewise, and adds the frame's row.
    pub(super) fn take(&mut self, needed: &mut [u32], rows: &mut Vec<Row>) {
        self.read_counts(needed);
        let frame = self.frame.take().filter(|_| self.plot_bytes > 0);
        rows.extend(frame.map(|frame| Row {
            frame,
            values: bytemuck::pod_collect_to_vec(&self.buffer.mapped()[..self.plot_bytes]),
        }));
    }
}
