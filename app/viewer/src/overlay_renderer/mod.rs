//! Draws egui's output over the scene with a compute shader, so that a window needs no graphics pipeline.

mod pipeline;
mod reuse;
mod tiles;

use std::time::Instant;

use ash::vk::{AccessFlags2 as Access, PipelineStageFlags2 as Stage};
use cugraft_error::Result;
use cugraft_interop::{
    Frame, Ring,
    vulkan::{CommandBuffer, Place},
};
use cugraft_render::{
    device::{Copier, DrawDevice, Memory, ShaderKernel, Submission},
    target::Target,
};
use cugraft_shaders::{self as shaders, OverlayPush};
use egui::{ImageData, epaint::ImageDelta};

use pipeline::Pipeline;
use reuse::Reuse;
use tiles::{Tiles, pack_colour};

enum Program {
    Vulkan(Pipeline),
    Kernel(ShaderKernel),
}

pub(crate) struct OverlayRenderer {
    device: DrawDevice,
    program: Program,
    /// By slot of the ring.
    copiers: Vec<Copier>,
    tiles: Tiles,
    reuse: Reuse,
    /// Whether the next frame may show parts of the overlay as the last few had them. Only a copy by Vulkan, of a
    /// picture with no post steps, can leave those out.
    pub(crate) may_lag: bool,
    /// The font's atlas, which is the only texture and has no hue. Plain shapes use a white corner of it.
    atlas: Memory,
    atlas_size: [usize; 2],
    /// The changes that have yet to be made to the atlas.
    changes: Vec<ImageDelta>,
    /// By slot of the ring: a copy of `tiles` for the shader.
    uploads: Vec<Memory>,
    /// The scene's picture with the overlay on it.
    canvas: Memory,
    size: [u32; 2],
}

impl OverlayRenderer {
    pub(crate) fn new(device: &DrawDevice, slots: usize) -> Result<Self> {
        let upload = || Ok(Memory::new(device, 4, Place::Upload)?);
        let program = match device {
            DrawDevice::Vulkan(device) => Program::Vulkan(Pipeline::new(device)?),
            DrawDevice::Kernels(kernels) => {
                let constants = [pipeline::threads(device.is_cpu()); shaders::WIDTH_CONSTANT + 1];
                Program::Kernel(kernels.kernel::<OverlayPush>(&shaders::OVERLAY_COMPUTE, &constants)?)
            }
        };
        Ok(Self {
            device: device.clone(),
            program,
            copiers: (0..slots).map(|_| Copier::new(device)).collect::<Result<_>>()?,
            tiles: Tiles::default(),
            reuse: Reuse::default(),
            may_lag: false,
            atlas: upload()?,
            atlas_size: [1, 1],
            changes: Vec::new(),
            uploads: (0..slots).map(|_| upload()).collect::<Result<_>>()?,
            canvas: Memory::new(device, 4, Place::Device)?,
            size: [1, 1],
        })
    }

    /// Makes `context` lay out only what this renderer can draw.
    pub(crate) fn prepare(context: &egui::Context) {
        // The shader does not filter the font's atlas, where these would be drawn from.
        context.tessellation_options_mut(|options| options.prerasterized_discs = false);
    }

    /// Takes what egui has laid out, since `began`, for a picture of this size. A change of size or of the
    /// font's atlas is rare, and waits for the frames that use the old one.
    pub(crate) fn update(
        &mut self,
        context: &egui::Context,
        mut output: egui::FullOutput,
        size: [u32; 2],
        ring: &mut Ring,
        began: Instant,
    ) -> Result<()> {
        output.textures_delta.free.clear();
        let changes = std::mem::take(&mut output.textures_delta.set);
        // Before anything can fail, since egui gives each change once.
        self.changes.extend(changes.into_values().flatten());
        let scale = output.pixels_per_point;
        let may_keep = self.may_lag && size == self.size && self.device.vulkan().is_some();
        self.reuse.advance(&output.shapes, size, scale, may_keep);
        self.tiles.fill(&context.tessellate(output.shapes, scale), size, scale);
        self.tiles.tiles.retain(|tile| !self.reuse.keeps(tile.corner & 0xffff, tile.corner >> 16));
        ring.note("overlay", ring.frames(), began);

        let upload_bytes: u64 = self.tiles.arrays().iter().map(|array| array.len() as u64).sum();
        let has_room = self.uploads.iter().all(|upload| upload.bytes() >= upload_bytes);
        if self.changes.is_empty() && size == self.size && has_room {
            return Ok(());
        }
        ring.finish()?;
        for change in std::mem::take(&mut self.changes) {
            self.change_atlas(&change)?;
        }
        let device = &self.device;
        for upload in self.uploads.iter_mut().filter(|upload| upload.bytes() < upload_bytes) {
            *upload = Memory::new(device, 2 * upload_bytes, Place::Upload)?;
        }
        if size != self.size {
            self.canvas = Memory::new(device, 4 * u64::from(size[0]) * u64::from(size[1]), Place::Device)?;
            self.size = size;
        }
        Ok(())
    }

    fn change_atlas(&mut self, change: &ImageDelta) -> Result<()> {
        let ImageData::Color(image) = &change.image;
        if change.pos.is_none() {
            let bytes = 4 * image.pixels.len();
            self.atlas = Memory::new(&self.device, bytes as u64, Place::Upload)?;
            self.atlas_size = image.size;
        }
        let [left, top] = change.pos.unwrap_or_default();
        let texels: &mut [u32] = bytemuck::cast_slice_mut(self.atlas.mapped());
        let rows = texels.chunks_exact_mut(self.atlas_size[0]).skip(top);
        for (row, changed) in rows.zip(image.pixels.chunks_exact(image.width().max(1))) {
            for (texel, &colour) in row[left..].iter_mut().zip(changed) {
                let [red_green, blue_alpha] = pack_colour(colour);
                *texel = red_green & 0xffff | blue_alpha & 0xffff_0000;
            }
        }
        Ok(())
    }

    /// Copies the tiles to the slot's buffer, and returns where the shader finds everything.
    fn upload(&mut self, slot: usize) -> OverlayPush {
        let upload = &mut self.uploads[slot];
        let mut end = 0;
        let [vertices, triangles, tiles, lists] = self.tiles.arrays().map(|part| {
            let start = end;
            end += part.len();
            upload.mapped()[start..end].copy_from_slice(part);
            shaders::address(upload.address() + start as u64)
        });
        OverlayPush {
            pixels: shaders::address(self.canvas.address()),
            atlas: shaders::address(self.atlas.address()),
            vertices,
            triangles,
            tiles,
            lists,
            tile_count: self.tiles.tiles.len() as u32,
            width: self.size[0],
            atlas_width: self.atlas_size[0] as u32,
            atlas_height: self.atlas_size[1] as u32,
        }
    }

    /// Adds to a frame, and returns memory that will then have the target's picture with the overlay on it, ready to
    /// be copied from.
    ///
    /// # Safety
    ///
    /// The submission draws the scene, and this renderer outlasts the frame.
    pub(crate) unsafe fn add_to(
        &mut self,
        frame: &Frame,
        submission: &mut Submission,
        target: &Target,
    ) -> Result<&Memory> {
        assert_eq!(target.size(), self.size, "the overlay was laid out for another picture");
        let push = self.upload(frame.slot());
        let copier = &mut self.copiers[frame.slot()];
        let painting = (Stage::COMPUTE_SHADER, Access::SHADER_READ | Access::SHADER_WRITE);
        let copying = (Stage::COPY, Access::TRANSFER_READ | Access::TRANSFER_WRITE);
        let both = (painting.0 | copying.0, painting.1 | copying.1);
        // SAFETY: the slot's last frame has finished. The canvas has the picture's size, and the tiles are inside it.
        unsafe {
            match &self.program {
                Program::Vulkan(pipeline) => copier.record(submission, |device, commands| {
                    let gaps = self.reuse.keeps_any().then(|| self.reuse.gaps(self.size));
                    target.record_copy(device, commands, self.canvas.vulkan(), gaps.as_deref());
                    CommandBuffer::barrier(device, commands, copying, both);
                    if push.tile_count > 0 {
                        pipeline.dispatch(commands, &push);
                        CommandBuffer::barrier(device, commands, painting, copying);
                    }
                })?,
                Program::Kernel(kernel) => {
                    target.copy_picture(frame, submission, copier, &self.canvas)?;
                    let paint = || kernel.dispatch(pipeline::workgroups(&push), &push);
                    submission.dispatches.extend((push.tile_count > 0).then(paint));
                }
            }
        }
        Ok(&self.canvas)
    }
}
