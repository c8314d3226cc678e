//! The part of a session that only cugraft's own crates use.

use std::ffi::CStr;

use cugraft_error::Result;
use cugraft_formats::{Array, ArrayExt, Geometry, Number, Picture, csv::Csv, trace::Trace};
use cugraft_render::{Raster, Renderer};
use cugraft_scene::Scene;

use super::Session;
use crate::{
    context::Context,
    doubles,
    frames::{Advance, FrameLoop, no_scene},
    growth,
    logs::LogPaths,
    options::Options,
    reload,
    simulation::Built,
};

/// What the window and the command need of a session besides its public API. `cugraft` does not export it.
pub trait SessionInternals: Sized {
    /// A session for a window. With the display's `extensions`, Vulkan's device gets swapchains.
    fn interactive(extensions: &[&CStr], scene: Option<&Scene>, options: &Options) -> Result<Self>;

    /// Another run of its scene on the same devices, from frame 0, with its sliders and its view.
    fn twin(&self) -> Result<Self>;

    /// A number that no other session in this process has.
    fn id(&self) -> u64;

    /// How many programs of cugraft's own have been compiled on its context.
    fn compiled_programs(&self) -> u64;

    fn frames(&self) -> &FrameLoop;

    fn frames_mut(&mut self) -> &mut FrameLoop;

    /// As [`Session::finish`], in the middle of a run: what may be only how the run starts gets no note yet.
    fn wait(&mut self) -> Result<()>;

    /// Waits for every frame, and returns how to draw the last one again. Where the buffers have nothing to
    /// draw, that is by running a frame.
    fn hold(&mut self) -> Result<Advance>;

    fn capture_with(&mut self, advance: Advance) -> Result<Picture>;

    fn export_with(&mut self, advance: Advance) -> Result<Geometry>;

    /// As [`Session::read_buffer`], but floats that have lost the detail of their file's doubles give those.
    fn export_buffer(&mut self, name: &str) -> Result<Array>;

    /// Gives `take` the pictures of frames `wanted(0)`, `wanted(1)` and so on, which must rise. `progress`
    /// hears of each frame that is reached, and may stop the run.
    fn capture_each(
        &mut self,
        wanted: impl Fn(u64) -> Option<u64>,
        progress: impl Fn(u64) -> Result<()>,
        take: impl FnMut(Picture) -> Result<()>,
    ) -> Result<()>;

    /// Acts on the counts of earlier frames, and waits only if one was too large for its buffers.
    fn grow_if_outgrown(&mut self) -> Result<()>;

    /// Runs a compiled scene in place of its own. With `is_another`, nothing carries over.
    fn adopt(&mut self, built: Built, is_another: bool) -> Result<()>;

    /// Draws with another rasteriser, or with or without a wireframe. If that is refused, all stays as it
    /// was.
    fn set_drawing(&mut self, raster: Option<Raster>, is_wireframe: bool) -> Result<()>;

    /// Starts the log files, which get their names from [`Self::end_logs`].
    fn begin_logs(&mut self, paths: &LogPaths) -> Result<()>;

    fn end_logs(&mut self) -> Result<()>;

    /// How the geometry gets from the kernels to Vulkan, in words.
    fn memory_path(&self) -> &'static str;
}

#[doc(hidden)]
impl SessionInternals for Session {
    fn interactive(extensions: &[&CStr], scene: Option<&Scene>, options: &Options) -> Result<Self> {
        Self::start(&Context::open(extensions, options)?, scene, options, true)
    }

    fn twin(&self) -> Result<Self> {
        let own = &self.frames;
        let simulation = own.simulation.as_ref().ok_or_else(no_scene)?;
        let built = Built {
            blueprint: simulation.builder.blueprint(&simulation.scene, Some(&simulation.blueprint))?,
            scene: simulation.scene.clone(),
            setting: simulation.builder.setting.clone(),
        };
        let [width, height] = own.size();
        let options = Options::default().resolution(width, height).fps(own.fps);
        let options = options.raster(own.raster.wanted()).wireframe(own.world.is_wireframe);
        let mut frames = FrameLoop::new(&own.context, Some(built), &options, true)?;
        frames.require_simulation()?.params.clone_from(&simulation.params);
        frames.renderer.orbit = own.renderer.orbit;
        Self::from_frames(frames)
    }

    fn id(&self) -> u64 {
        self.id
    }

    fn compiled_programs(&self) -> u64 {
        self.context().compiled_programs()
    }

    fn frames(&self) -> &FrameLoop {
        &self.frames
    }

    fn frames_mut(&mut self) -> &mut FrameLoop {
        &mut self.frames
    }

    fn wait(&mut self) -> Result<()> {
        growth::finish(&mut self.frames)
    }

    fn hold(&mut self) -> Result<Advance> {
        self.wait()?;
        self.frames.forget_pictures();
        let has_geometry = self.frames.has_geometry || self.frames.simulation.is_none();
        Ok(if has_geometry { Advance::Hold } else { Advance::Step })
    }

    fn capture_with(&mut self, advance: Advance) -> Result<Picture> {
        self.host_pictures.capture(&mut self.frames, advance)
    }

    fn export_with(&mut self, advance: Advance) -> Result<Geometry> {
        self.geometry.export(&mut self.frames, advance)
    }

    fn export_buffer(&mut self, name: &str) -> Result<Array> {
        self.wait()?;
        let (doubles, mut workspace, _) = self.frames.doubles_parts().ok_or_else(no_scene)?;
        let buffer = workspace.blueprint.buffers.own(name)?;
        let (_, shape) = buffer.array_type();
        match doubles::read_if_far(doubles, &mut workspace, buffer)? {
            Some(bytes) => Ok(Array::new(Number::F64, shape, bytes, self.frames.input_files())),
            None => self.read_buffer(name),
        }
    }

    fn capture_each(
        &mut self,
        wanted: impl Fn(u64) -> Option<u64>,
        progress: impl Fn(u64) -> Result<()>,
        take: impl FnMut(Picture) -> Result<()>,
    ) -> Result<()> {
        self.host_pictures.capture_each(&mut self.frames, Advance::Step, wanted, progress, take)
    }

    fn grow_if_outgrown(&mut self) -> Result<()> {
        growth::grow_if_outgrown(&mut self.frames)
    }

    fn adopt(&mut self, built: Built, is_another: bool) -> Result<()> {
        reload::adopt(&mut self.frames, built, is_another)
    }

    fn set_drawing(&mut self, raster: Option<Raster>, is_wireframe: bool) -> Result<()> {
        self.wait()?;
        let frames = &mut self.frames;
        let raster = raster.map_or(frames.raster, |wanted| frames.raster.switched_to(wanted));
        let settings = cugraft_render::Settings { raster, ..frames.renderer_settings() };
        let was_wireframe = std::mem::replace(&mut frames.world.is_wireframe, is_wireframe);
        let renderer = Renderer::new(frames.device(), &frames.world, settings);
        let mut renderer = renderer.inspect_err(|_| frames.world.is_wireframe = was_wireframe)?;
        renderer.take_view(&mut frames.renderer);
        frames.renderer = renderer;
        frames.raster = raster;
        frames.forget_pictures();
        Ok(())
    }

    fn begin_logs(&mut self, paths: &LogPaths) -> Result<()> {
        let inputs = self.frames.input_files();
        let description = self.description();
        let [compute_lane, drawing_lane] = self.frames.lane_names();
        let FrameLoop { simulation, diagnostics, ring, .. } = &mut self.frames;
        let logs = &mut diagnostics.logs;
        let simulation = simulation.as_ref().ok_or_else(no_scene)?;
        if let Some(path) = &paths.csv {
            logs.csv = Some(Csv::create(path, &inputs, &simulation.blueprint.plots)?);
        }
        if let Some(path) = &paths.trace {
            let title = format!("{}: {description}", simulation.scene.name());
            let lanes = ["host", compute_lane, drawing_lane];
            logs.trace = Some(Trace::create(path, &inputs, &title, lanes)?);
            ring.start_tracing();
        }
        Ok(())
    }

    fn end_logs(&mut self) -> Result<()> {
        self.wait()?;
        self.frames.conclude_omissions();
        self.frames.diagnostics.logs.finish()
    }

    fn memory_path(&self) -> &'static str {
        let Some(vulkan) = self.frames.device().vulkan() else { return "drawn in place" };
        if self.shares_memory() {
            "shared memory"
        } else if self.frames.compute().shares_with(vulkan.adapter()) {
            "geometry copied through the host"
        } else {
            "geometry copied through the host, as the two cannot share a device"
        }
    }
}
