//! Copies the buffers of a frame's visible objects to the host.

use std::collections::{HashMap, HashSet};

use cugraft_error::{ErrorExt, Result};
use cugraft_formats::{Geometry, GeometryExt};
use cugraft_interop::{Calls, vulkan::Place};
use cugraft_render::device::{Copier, DrawDevice, Memory};
use cugraft_world::{BufferHandle, Object};

use super::{contents::Contents, merge::merge, object_mesh::not_in_a_mesh};
use crate::{
    doubles,
    frames::{Advance, FrameKind, FrameLoop, LaunchedFrame},
    growth,
    originals::Originals,
};

/// Each export waits for its frame, so one set of host buffers is enough.
pub(crate) struct GeometryReadback {
    device: DrawDevice,
    copier: Copier,
    on_host: HashMap<BufferHandle, Memory>,
}

impl GeometryReadback {
    pub(crate) fn new(device: &DrawDevice) -> Result<Self> {
        Ok(Self { device: device.clone(), copier: Copier::new(device)?, on_host: HashMap::new() })
    }

    pub(crate) fn export(&mut self, frames: &mut FrameLoop, advance: Advance) -> Result<Geometry> {
        // Gigabytes may be spared the copy to the host.
        if let Some(medium) = frames.world.visible().find(|object| object.geometry.is_medium()) {
            return Err(not_in_a_mesh(&medium.geometry).context(format!("cannot export `{}`", medium.name)));
        }
        growth::until_whole(frames, |frames| {
            frames.measured(|frames| {
                frames.run(FrameKind::Undrawn(advance), |launched| self.submit_copies(launched))
            })
        })?;
        if frames.narrow_last_frame_again()? {
            // The colours of its scalars come from their floats.
            growth::until_whole(frames, |frames| {
                frames.run(FrameKind::Undrawn(Advance::Hold), |launched| self.submit_copies(launched))
            })?;
        }
        let originals = originals_of_visible(frames)?;
        let buffers = self.on_host.iter_mut();
        let words =
            buffers.map(|(&handle, buffer)| (handle, bytemuck::cast_slice(buffer.mapped()))).collect();
        let mut geometry = merge(&frames.world, &originals, &Contents { words, up: frames.world.up })?;
        geometry.set_inputs(frames.input_files());
        Ok(geometry)
    }

    fn submit_copies(&mut self, mut launched: LaunchedFrame) -> Result<()> {
        let drawn: HashSet<_> = launched.world.visible().flat_map(Object::buffers).collect();
        self.on_host.retain(|handle, _| drawn.contains(handle));
        let mut copies = Vec::new();
        for handle in drawn {
            let Some(source) = launched.buffer(handle) else { continue };
            // The store's spare room need not end on a word.
            let bytes = source.bytes / 4 * 4;
            if bytes == 0 {
                continue;
            }
            if self.on_host.get(&handle).is_none_or(|known| known.bytes() != bytes) {
                self.on_host.insert(handle, Memory::new(&self.device, bytes, Place::Host)?);
            }
            Calls::count_read_back();
            copies.push([source.part(0, bytes), self.on_host[&handle].whole()]);
        }
        self.copier.forget();
        // SAFETY: the last export's submission has finished, and these buffers outlive the ring.
        unsafe { self.copier.copy(&mut launched.submission, &copies) }?;
        launched.submit()
    }
}

fn originals_of_visible(frames: &mut FrameLoop) -> Result<Vec<Originals>> {
    let draws = frames.scene_objects();
    let mut all = Vec::new();
    if let Some((doubles, mut workspace, world)) = frames.doubles_parts() {
        let of_draws = doubles::originals(doubles, &mut workspace, &world.objects[..draws])?
            .into_iter()
            .zip(&world.objects);
        let visible = of_draws.filter(|(_, draw)| draw.is_visible);
        all.extend(visible.map(|(originals, _)| originals));
    }
    let FrameLoop { world, objects, context, ring, .. } = frames;
    for object in world.objects[draws..].iter().filter(|object| object.is_visible) {
        all.push(objects.originals(context, ring, &object.name)?);
    }
    Ok(all)
}
