//! Brings a frame's geometry or buffers to the host.

use std::{collections::HashMap, sync::Arc};

use ash::vk::{self, AccessFlags2 as Access, PipelineStageFlags2 as Stage};
use cugraft_interop::{
    BufferId, Calls,
    vulkan::{Buffer, CommandBuffer, Device, Place},
};

use super::{Launched, Session, frames::Job};
use crate::{Array, Geometry, Result, blueprint::buffers, scene::expression::Inputs};

/// Host buffers, made when first needed. Each read waits for its frame, so one set is enough.
pub(super) struct Reader {
    device: Arc<Device>,
    commands: CommandBuffer,
    geometry: HashMap<BufferId, Buffer>,
}

impl Reader {
    pub(super) fn new(device: &Arc<Device>) -> Result<Self> {
        Ok(Self { device: device.clone(), commands: CommandBuffer::new(device)?, geometry: HashMap::new() })
    }
}

impl Session {
    /// Runs the next frame, and returns its geometry as Vulkan sees it, in the kernels' coordinates and order.
    pub fn export(&mut self) -> Result<Geometry> {
        let (frame, view) = (self.coming(), self.view()?);
        let view = self.view_inputs(&view);
        self.until_whole(|session| session.measured(|session| session.run(Job::Step, copy_geometry)))?;
        let buffers = self.reader.geometry.iter_mut();
        let contents = buffers.map(|(&id, buffer)| (id, bytemuck::cast_slice(buffer.mapped()))).collect();
        let geometry = Geometry::gather(
            &self.blueprint.draws,
            &contents,
            &Inputs { params: &self.params, frame, fps: self.fps, view },
        )?;
        Ok(Geometry { inputs: self.input_files(), ..geometry })
    }

    /// Waits for every frame so far, and returns one of the scene's buffers as they left it. It runs no frame.
    /// A buffer whose count is a size that grows is cut to the count that the size goes by.
    pub fn read_buffer(&mut self, name: &str) -> Result<Array> {
        self.finish()?;
        let buffer = self.buffer_named(name)?.clone();
        let mut bytes = self.ring.read(buffer.id)?;
        if let Some(size) =
            self.blueprint.growing.iter().find(|size| size.buffers.iter().any(|it| it == name))
        {
            let count: u32 = bytemuck::pod_read_unaligned(&self.ring.read(size.count)?[..4]);
            bytes.truncate(count as usize * buffer.element.bytes as usize);
        }
        Ok(Array::new(&buffer.element, bytes, self.input_files()))
    }

    pub(crate) fn buffer_named(&self, name: &str) -> Result<&buffers::Buffer> {
        self.blueprint.buffers.own(name)
    }

    /// Runs the next frame, again if it outgrew its buffers. It waits even after an error, so that the
    /// reader is never touched while a frame uses it.
    pub(super) fn until_whole(&mut self, mut run: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        // An interruption may have cut that wait short.
        self.ring.finish()?;
        let frame = self.frame;
        loop {
            let (ran, finished) = (run(self), self.ring.finish());
            ran.and(Ok(finished?))?;
            if !self.settle(frame)? {
                return Ok(());
            }
        }
    }
}

fn copy_geometry(Launched { frame, mut commands, reader, blueprint, .. }: Launched) -> Result<()> {
    let mut copies = Vec::new();
    let drawn: std::collections::HashSet<_> =
        blueprint.draws.iter().flat_map(|draw| draw.buffers()).collect();
    for (id, from) in drawn.into_iter().filter_map(|id| Some((id, frame.buffer(id)?))) {
        if reader.geometry.get(&id).is_none_or(|known| known.bytes() != from.bytes()) {
            reader.geometry.insert(id, Buffer::new(&reader.device, from.bytes(), Place::Host)?);
        }
        copies.push((from.raw(), reader.geometry[&id].raw(), vk::BufferCopy::default().size(from.bytes())));
    }
    // SAFETY: the reader's last submission has finished, and it outlives the ring.
    unsafe {
        reader.commands.record(|device, commands| {
            for (from, to, all) in copies {
                Calls::count_read_back();
                device.cmd_copy_buffer(commands, from, to, &[all]);
            }
            let writing = (Stage::COPY, Access::TRANSFER_WRITE);
            CommandBuffer::barrier(device, commands, writing, (Stage::HOST, Access::HOST_READ));
        })?;
        commands.push(reader.commands.raw());
        Ok(frame.submit(&commands, None)?)
    }
}
