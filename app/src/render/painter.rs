//! Draws egui's output over the scene.

use std::sync::{Arc, LazyLock};

use ash::vk;
use cugraft_interop::{
    Ring,
    vulkan::{CommandBuffer, Device},
};
use egui::epaint::{Primitive, Vertex};
use egui_ash_renderer::{DynamicRendering, RenderMode, Renderer, RendererError, allocator::GpuAllocator};

use crate::{
    Error, Result,
    colour::to_linear,
    render::target::{COLOUR, Target},
};

/// The renderer decodes colours by a power of 2.2, which makes dark ones darker than sRGB does. These bytes undo that.
static AS_POWER: LazyLock<[u8; 256]> = LazyLock::new(|| {
    std::array::from_fn(|byte| (255.0 * to_linear(byte as f32 / 255.0).powf(1.0 / 2.2)).round() as u8)
});

pub(crate) struct Painter {
    renderer: Renderer<GpuAllocator>,
    primitives: Vec<egui::ClippedPrimitive>,
    pixels_per_point: f32,
    /// The last output's picture still used these.
    to_free: Vec<egui::TextureId>,
    uploads: CommandBuffer,
    device: Arc<Device>,
}

impl Painter {
    pub(crate) fn new(device: &Arc<Device>, slots: usize) -> Result<Self> {
        let formats = DynamicRendering {
            color_attachment_format: COLOUR,
            depth_attachment_format: None,
            stencil_attachment_format: None,
        };
        let options = egui_ash_renderer::Options {
            in_flight_frames: slots,
            srgb_framebuffer: true,
            ..Default::default()
        };
        let renderer = Renderer::with_gpu_allocator(
            // SAFETY: the painter holds the device for longer than this renderer.
            unsafe { device.allocator() }.clone(),
            device.raw().clone(),
            RenderMode::DynamicRendering(formats),
            options,
        );
        Ok(Self {
            renderer: renderer.map_err(failure)?,
            primitives: Vec::new(),
            pixels_per_point: 1.0,
            to_free: Vec::new(),
            uploads: CommandBuffer::new(device)?,
            device: device.clone(),
        })
    }

    /// Takes what egui has laid out. A change of texture is rare, and waits for the frames that use the old one.
    pub(crate) fn update(
        &mut self,
        context: &egui::Context,
        mut output: egui::FullOutput,
        ring: &mut Ring,
    ) -> Result<()> {
        let changed = std::mem::take(&mut output.textures_delta.set);
        let unused = std::mem::replace(&mut self.to_free, output.textures_delta.free.drain().collect());
        if !changed.is_empty() || !unused.is_empty() {
            ring.finish()?;
        }
        unused.into_iter().try_for_each(|id| self.renderer.free_texture(id)).map_err(failure)?;
        for (id, deltas) in changed {
            for delta in &deltas {
                self.renderer
                    .set_texture(*self.device.queue(), self.uploads.pool(), id, delta)
                    .map_err(failure)?;
            }
        }
        self.pixels_per_point = output.pixels_per_point;
        self.primitives = context.tessellate(output.shapes, output.pixels_per_point);
        for clipped in &mut self.primitives {
            let Primitive::Mesh(mesh) = &mut clipped.primitive else { continue };
            for Vertex { color, .. } in &mut mesh.vertices {
                let [red, green, blue] =
                    [color.r(), color.g(), color.b()].map(|byte| AS_POWER[usize::from(byte)]);
                *color = egui::Color32::from_rgba_premultiplied(red, green, blue, color.a());
            }
        }
        Ok(())
    }

    /// # Safety
    ///
    /// `commands` is being recorded, to run after the scene is drawn, and at most once for each frame of the ring.
    pub(crate) unsafe fn record(
        &mut self,
        device: &ash::Device,
        commands: vk::CommandBuffer,
        target: &Target,
    ) -> Result<()> {
        let [width, height] = target.size();
        // SAFETY: the caller's promise.
        unsafe {
            target.begin_overlay(device, commands);
            let drawn = self.renderer.cmd_draw(
                commands,
                vk::Extent2D { width, height },
                self.pixels_per_point,
                &self.primitives,
            );
            device.cmd_end_rendering(commands);
            drawn.map_err(failure)
        }
    }
}

fn failure(cause: RendererError) -> Error {
    Error::new(format!("cannot draw the overlay: {cause}"))
}
