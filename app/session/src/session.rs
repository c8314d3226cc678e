//! The public front of a running world. The work is in the parts that it holds.

use std::{
    ffi::CStr,
    sync::atomic::{AtomicU64, Ordering},
};

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_formats::{Array, ArrayExt, Geometry, Number, Picture, csv::Csv, trace::Trace};
use cugraft_interop::{
    LaunchMode, Mark,
    cuda::{RawStream, Work},
};
use cugraft_render::{Raster, Renderer};
use cugraft_scene::Scene;
use cugraft_world::{Sky, Up, World};

use crate::{
    arrays::{DeviceArray, DevicePicture, Source, Transfers},
    cameras::{Camera, CameraBatch, Cameras, Resolved},
    context::{Context, check_validation},
    doubles,
    frames::{Advance, FrameKind, FrameLoop, no_scene, recording},
    growth,
    logs::LogPaths,
    mouse::Mouse,
    objects::{Attribute, Object, ObjectInfo, Objects, Properties, Uploader},
    options::{Backend, Options},
    params::{self, Param},
    readback::{self, Capture, CaptureOptions, DevicePictures, GeometryReadback, Group, HostPictures},
    reload, replan, sight,
    simulation::{Builder, Built, OpenBuffer},
    stats::FrameStats,
};

/// A world that is being drawn, and the scene that simulates it if there is one. Each of
/// [`step`](Self::step), [`draw`](Self::draw), [`capture`](Self::capture) and [`export`](Self::export) runs
/// the next frame, starting at frame 0. [`render`](Self::render) runs none.
///
/// Where a frame outgrows a scene's buffers, they grow and the scene runs again from frame 0, so no result
/// rests on a frame that was cut short. Once other code has had a buffer, the frames cannot be repeated: the
/// scene then goes on, and a capture takes the next frame that is whole.
pub struct Session {
    // First, because dropping it waits for the frames that use the rest.
    frames: FrameLoop,
    transfers: Transfers,
    host_pictures: HostPictures,
    device_pictures: DevicePictures,
    geometry: GeometryReadback,
    id: u64,
    /// What the graph that is being recorded must keep.
    recorded: Vec<Box<dyn Send>>,
}

/// Starting and ending.
impl Session {
    /// Chooses the devices, compiles the scene and allocates its buffers. A scene is a program: trust it
    /// first.
    pub fn new(scene: &Scene, options: &Options) -> Result<Self> {
        Self::with_context(&Context::new(options)?, Some(scene), options)
    }

    /// Chooses the devices, and starts with an empty world and no scene. On a GPU, [`Raster::Auto`] has CUDA draw it.
    pub fn empty(options: &Options) -> Result<Self> {
        Self::with_context(&Context::new(&options.clone().keeping_pictures())?, None, options)
    }

    /// As [`Self::new`], or with no scene as [`Self::empty`], on devices that other sessions may share. The
    /// options' `backend`, `device` and `validate` are the context's.
    pub fn with_context(context: &Context, scene: Option<&Scene>, options: &Options) -> Result<Self> {
        Self::start(context, scene, options, false)
    }

    fn start(
        context: &Context,
        scene: Option<&Scene>,
        options: &Options,
        is_interactive: bool,
    ) -> Result<Self> {
        if !(options.fps.is_normal() && options.fps > 0.0) {
            return Err(Error::input(format!("the frame rate must be above 0, and it is {}", options.fps)));
        }
        context.drawing.check_size(options.resolution)?;
        let Some(scene) = scene else {
            return Self::from_frames(FrameLoop::new(context, None, options, is_interactive)?);
        };
        let builder =
            Builder { compiler: context.compiler()?.clone(), setting: context.compute.setting(options) };
        let built = builder.build(scene.clone())?;
        let frames = FrameLoop::new(context, Some(built), options, is_interactive);
        frames.and_then(Self::from_frames).map_err(|error| error.in_scene(scene.name()))
    }

    fn from_frames(frames: FrameLoop) -> Result<Self> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Ok(Self {
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            recorded: Vec::new(),
            transfers: Transfers::default(),
            host_pictures: HostPictures::new(&frames)?,
            device_pictures: DevicePictures::default(),
            geometry: GeometryReadback::new(frames.device())?,
            frames,
        })
    }

    /// Its devices, for another session to share.
    pub fn context(&self) -> &Context {
        &self.frames.context
    }

    /// Finishes and tears everything down. Unlike dropping, it reports what went wrong on the way.
    pub fn close(mut self) -> Result<()> {
        let log = self.context().validation_log().cloned();
        self.end_logs()?;
        drop(self);
        check_validation(log.as_ref())
    }
}

/// Frames, and what comes out of them.
impl Session {
    /// Runs the next frame without drawing it. It does not wait for the frame to finish.
    pub fn step(&mut self) -> Result<()> {
        self.frames.step()?;
        self.grow_if_outgrown()
    }

    /// Runs the next frame's steps now, so that updates can copy their results. That frame then only draws.
    #[doc(hidden)]
    pub fn step_ahead(&mut self) -> Result<()> {
        self.step()?;
        self.frames.has_stepped_ahead = true;
        Ok(())
    }

    /// Runs and draws the next frame, and leaves the picture on the device: a window's frame less
    /// the window. It does not wait for the frame to finish, so if the frame is too much work to draw, a
    /// later call or [`finish`](Self::finish) fails.
    pub fn draw(&mut self) -> Result<()> {
        self.frames
            .measured(|frames| frames.run(FrameKind::Live(Advance::Step), |launched| launched.submit()))?;
        if self.frames.renderer.refusals.has_any() && !self.frames.is_interactive {
            return self.wait();
        }
        self.grow_if_outgrown()
    }

    /// Runs and draws the next frame, and returns its picture.
    pub fn capture(&mut self) -> Result<Picture> {
        self.capture_with(Advance::Step)
    }

    /// Draws the world as it stands, and returns its picture. Neither the scene's steps nor an attached graph
    /// run, so one state can be seen from many views. Post steps work on the picture as usual. A scene that
    /// has steps must have run a frame since it started, was reset or was reloaded.
    pub fn render(&mut self) -> Result<Picture> {
        let advance = self.hold_strictly()?;
        self.capture_with(advance)
    }

    /// Runs and draws the next frame, and leaves its picture on the device. On a GPU the host does not wait,
    /// unless there are isosurfaces, sizes that grow or doubles that kernels write, or it [shares no
    /// memory](Self::shares_memory).
    ///
    /// So a frame that is too much work to draw may not fail here. Its picture then has magenta stripes and
    /// depths of NaN, and copying it to the host fails, or else the session's next capture or wait does.
    ///
    /// The memory of a dropped picture is used again, so first [wait](Self::wait_for_stream) for any stream
    /// that may still read one.
    pub fn capture_on_device(&mut self, options: &CaptureOptions) -> Result<DevicePicture> {
        recording::check(&self.frames)?;
        if self.frames.ring.is_recording() {
            if options.steps && self.frames.objects.has_attached_graph {
                return Err(Error::input("an attached graph cannot be recorded in another")
                    .with_help("record its work itself, and capture with no step"));
            }
            let capture = Capture { frames: &mut self.frames, transfers: &mut self.transfers, options };
            let (picture, used) = self.device_pictures.record(capture)?;
            self.recorded.push(used);
            return Ok(picture);
        }
        let advance = if options.steps { Advance::Step } else { self.hold_strictly()? };
        let capture = Capture { frames: &mut self.frames, transfers: &mut self.transfers, options };
        self.device_pictures.capture(capture, advance)
    }

    /// Runs the next frame, and returns the geometry of its visible objects as Vulkan sees it, in the
    /// kernels' coordinates and order. An object with instances has a copy for each.
    pub fn export(&mut self) -> Result<Geometry> {
        self.export_with(Advance::Step)
    }

    /// Waits for every frame so far, and reports a kernel that failed. The [notes](Self::take_notes) then have
    /// all that those frames left out.
    pub fn finish(&mut self) -> Result<()> {
        self.wait()?;
        recording::check(&self.frames)?;
        // A window waits for reasons of its own, and its run goes on.
        if !self.frames.is_interactive {
            self.frames.conclude_omissions();
        }
        Ok(())
    }

    /// The next frame's number.
    pub fn frame(&self) -> u64 {
        self.frames.frame
    }

    /// What the last frame cost.
    pub fn stats(&self) -> FrameStats {
        self.frames.stats
    }

    /// The notes since the last call: sentences about what is legal but may not be meant, such as a `while`
    /// that ended at its cap, or shapes that are not drawn. Each is given once. A frame's notes have come once
    /// a wait has seen it finish.
    ///
    /// A camera that sees nothing, a field that never crosses its level and colours that are nearly black may
    /// be how a run starts. So they are noted once they have lasted 60 frames, or at [`Self::finish`].
    pub fn take_notes(&mut self) -> Vec<String> {
        self.take_notes_with_frames(true).into_iter().map(|(note, _)| note).collect()
    }

    /// As [`Self::take_notes`], with the frame of each that is about a [standalone](Self::capture_standalone)
    /// picture. With `polls`, it asks the driver whether frames that no wait has seen have finished.
    #[doc(hidden)]
    pub fn take_notes_with_frames(&mut self, polls: bool) -> Vec<(String, Option<u64>)> {
        self.frames.note_omissions(polls);
        self.frames.diagnostics.notes.take_for_program()
    }

    /// As [`Self::capture_on_device`], for a picture that has nothing to do with the frames before it. All
    /// that it leaves out is noted, at once and whatever has been noted before. With a `group`, it has every
    /// process's geometry.
    #[doc(hidden)]
    pub fn capture_standalone(
        &mut self,
        options: &CaptureOptions,
        group: Option<&mut dyn Group>,
    ) -> Result<DevicePicture> {
        self.frames.diagnostics.omissions.is_standalone = true;
        let picture = match group {
            Some(group) => {
                // Its frames share this number.
                self.frames.frame += 1;
                let capture = Capture { frames: &mut self.frames, transfers: &mut self.transfers, options };
                readback::capture_joined(&mut self.device_pictures, capture, group)
            }
            None => self.capture_on_device(options),
        };
        self.frames.diagnostics.omissions.is_standalone = false;
        picture
    }

    /// Says whether an object's positions or poses are NaN on purpose, until it is replaced. They then get no note.
    #[doc(hidden)]
    pub fn expect_gaps(&mut self, name: &str, has_gaps: bool) {
        self.frames.diagnostics.omissions.expect_gaps(name, has_gaps);
    }

    /// A long wait for frames asks this ten times a second, and fails if it says `true`. The session can go
    /// on afterwards. Compiling, the steps that run once and dropping the session cannot be interrupted.
    pub fn interrupt_when(&mut self, is_wanted: impl Fn() -> bool + Send + Sync + 'static) {
        self.frames.ring.interrupt_when(is_wanted);
    }

    /// The picture's width and height.
    #[doc(hidden)]
    pub fn size(&self) -> [u32; 2] {
        self.frames.size()
    }

    /// Changes the picture's size. The scene's state carries on, unless a step that runs once filled a buffer
    /// of that size. If the new size is refused, the session goes on at the old one.
    pub fn resize(&mut self, size: [u32; 2]) -> Result<()> {
        self.wait()?;
        replan::resize(&mut self.frames, size)
    }

    /// Undoes the user's moves of the camera. With no camera in the world, the view fits the next frame's
    /// geometry.
    pub fn reset_view(&mut self) {
        self.frames.renderer.reset_view();
    }

    /// Changes how frames are launched. The scene's state carries on. Where the driver lacks a node that the
    /// scene's graph needs, `stream` runs in place of `graph`, and a [note](Self::take_notes) says so.
    pub fn set_launch_mode(&mut self, mode: LaunchMode) -> Result<()> {
        self.frames.forget_commands();
        self.frames.ring.set_mode(mode)?;
        self.frames.note_plan();
        Ok(())
    }

    /// As [`SessionInternals::hold`], but it fails where that would run a frame.
    fn hold_strictly(&mut self) -> Result<Advance> {
        let Some(simulation) = &self.frames.simulation else { return Ok(Advance::Hold) };
        let has_steps = !simulation.blueprint.plan.steps().is_empty();
        if self.hold()? == Advance::Step && has_steps {
            return Err(Error::input(
                "the scene has no frame to draw: none has run since its buffers were made",
            )
            .with_help("run one first, with `step`"));
        }
        Ok(Advance::Hold)
    }
}

/// Objects. Each change counts from the next frame on, and one that fails leaves the object as it was.
///
/// Arrays are converted to `f32` or `i32` as they are copied. The host does not wait for one on a GPU, so
/// first [wait](Self::wait_for_stream) for the stream that writes it.
impl Session {
    /// Adds an object, after the others. It replaces any of the same name: in its place, hidden if that was,
    /// and in those of its buffers that have not been lent.
    #[doc(alias = "add")]
    pub fn insert<'a>(&mut self, name: &str, object: impl Into<Object<'a>>) -> Result<()> {
        let (objects, world, mut uploader) = self.object_parts();
        objects.insert(world, &mut uploader, name, &object.into())?;
        self.frames.diagnostics.omissions.object_inserted(name, self.frames.ring.frames());
        Ok(())
    }

    /// Changes some of an object's arrays and settings, or gives it more. Vertices, faces and poses may have
    /// any number of rows, and all of those are then drawn. If they come to outnumber their colours or other
    /// values, give those too.
    ///
    /// The kind of its faces, and the width of its positions and poses, stay as they were made.
    pub fn update(&mut self, name: &str, properties: Properties) -> Result<()> {
        let (objects, world, mut uploader) = self.object_parts();
        objects.update(world, &mut uploader, name, &properties)?;
        if Objects::recolours(&properties) {
            self.frames.diagnostics.omissions.colours_changed(self.frames.ring.frames());
        }
        Ok(())
    }

    /// The memory that one of an object's arrays is drawn from, for other code to write between frames. It
    /// holds `f32`, or `i32` for faces and counts, and has a row for each of the object's
    /// [capacity](Properties::capacity). A field has shape (Z, Y, X) if [x runs fastest](ObjectInfo::is_x_fastest). A count outside the rows draws them
    /// all.
    ///
    /// From now on that buffer never moves, so an update that needs more rows fails. All of a mesh's lent
    /// vertices count towards the fitted view and the scalars' range, so spare ones are NaN. Once the object
    /// is removed or replaced, the array is valid but is no longer drawn.
    ///
    /// Before each frame, [wait](Self::wait_for_stream) for the stream that uses it. After each, take a
    /// [`Self::mark`] and hold that stream up.
    #[doc(alias = "share", alias = "map")]
    pub fn lend(&mut self, name: &str, attribute: Attribute) -> Result<DeviceArray> {
        let (objects, world, mut uploader) = self.object_parts();
        objects.lend(world, &mut uploader, name, attribute)
    }

    /// Takes an object out. A scene's draw can only be hidden.
    pub fn remove(&mut self, name: &str) -> Result<()> {
        self.frames.objects.remove(&mut self.frames.world, name)
    }

    /// Shows or hides an object, or one of the scene's draws.
    #[doc(alias = "hide")]
    pub fn set_visible(&mut self, name: &str, is_visible: bool) -> Result<()> {
        self.frames.objects.set_visible(&mut self.frames.world, name, is_visible)?;
        if is_visible {
            self.frames.diagnostics.omissions.colours_changed(self.frames.ring.frames());
        }
        Ok(())
    }

    /// The names of the scene's draws and then of the objects, in drawing order.
    pub fn object_names(&self) -> Vec<String> {
        self.frames.objects.names(&self.frames.world)
    }

    /// The number of the scene's draws and the objects.
    pub fn object_count(&self) -> usize {
        self.frames.objects.count(&self.frames.world)
    }

    /// Whether an object, or one of the scene's draws, has this name.
    pub fn has_object(&self, name: &str) -> bool {
        self.frames.objects.contains(&self.frames.world, name)
    }

    /// What is known of an object, or of one of the scene's draws.
    pub fn object(&self, name: &str) -> Result<ObjectInfo> {
        self.frames.objects.info(&self.frames.world, name)
    }

    fn object_parts(&mut self) -> (&mut Objects, &mut World, Uploader<'_>) {
        let FrameLoop { objects, world, context, ring, .. } = &mut self.frames;
        (objects, world, Uploader { context, ring, transfers: &mut self.transfers })
    }
}

/// The view and the sliders. What is set here takes the place of a scene's own, across reloads too.
impl Session {
    /// With `None`, the camera is the scene's. Failing that it faces an image that is all there is to see, or
    /// else the view is fitted to the geometry, and widens as that grows.
    pub fn set_camera(&mut self, camera: Option<Camera>) -> Result<()> {
        let before = self.camera();
        self.frames.objects.view.set_camera(camera)?;
        let batch = self.frames.objects.view.batch.take();
        if camera != before || batch.is_some() {
            self.frames.diagnostics.omissions.camera_changed(self.frames.ring.frames());
        }
        batch.into_iter().for_each(|batch| batch.free(&mut self.frames.objects.store));
        Ok(())
    }

    /// Sets a camera or a batch of them from arrays, which are copied. [`Self::capture_on_device`] then gives a
    /// picture for each, and any other frame shows the first.
    ///
    /// The host checks the numbers that it can read, and never waits for those on a GPU. If one of those is no
    /// camera's, that picture has stripes, and a [note](Self::take_notes) says so.
    pub fn set_cameras(&mut self, cameras: &Cameras) -> Result<()> {
        let checked = match cameras.resolve()? {
            Resolved::OnHost(camera) => return self.set_camera(Some(camera)),
            Resolved::OnDevice(checked) => checked,
        };
        let FrameLoop { objects, context, ring, simulation, diagnostics, .. } = &mut self.frames;
        if simulation.as_ref().is_some_and(|it| it.blueprint.has_post() || it.blueprint.reads_view) {
            return Err(Error::input(
                "a scene with post steps, or that reads the camera or the mouse, takes one camera on the host",
            ));
        }
        if !objects.view.batch.as_ref().is_some_and(|batch| batch.needs_only_kernels_for(&checked)) {
            ring.check_not_recording("change a camera's shapes, or its numbers on the host,")?;
        }
        let is_a_graphs = |batch: &mut CameraBatch| batch.is_in_graph(&objects.store) && !ring.is_recording();
        if let Some(batch) = objects.view.batch.take_if(is_a_graphs) {
            batch.free(&mut objects.store);
        }
        let own = objects.view.batch.take();
        if own.is_none() {
            diagnostics.omissions.camera_changed(ring.frames());
        }
        let mut batch = own.map_or_else(|| CameraBatch::new(context, ring, &mut objects.store), Ok)?;
        if let Err(error) = batch.set(context, ring, &mut objects.store, &mut self.transfers, &checked) {
            batch.free(&mut objects.store);
            return Err(error);
        }
        objects.view.batch = Some(batch);
        objects.view.set_camera(None)
    }

    /// The camera that was set, as its sliders have it.
    pub fn camera(&self) -> Option<Camera> {
        self.frames.objects.view.camera()
    }

    /// The camera that sees the world as it stands: the one that was set or the fitted view, after the user's moves.
    /// It draws a frame, and waits for that.
    #[doc(hidden)]
    pub fn seeing_camera(&mut self) -> Result<Camera> {
        self.hold_strictly()?;
        sight::camera(&mut self.frames)
    }

    /// Says which axis points up. A change [resets the view](Self::reset_view).
    pub fn set_up(&mut self, up: Up) {
        if up != self.frames.world.up {
            self.reset_view();
        }
        self.frames.objects.view.up = Some(up);
        self.apply_view();
    }

    /// Chooses the sky, which gives the light.
    pub fn set_sky(&mut self, sky: Sky) {
        self.frames.objects.view.sky = Some(sky);
        self.apply_view();
    }

    /// Shows a plain colour, in sRGB from 0 to 1 or to 255, in the sky's place. `None` undoes that.
    pub fn set_background(&mut self, srgb: Option<[f32; 3]>) -> Result<()> {
        self.frames.objects.view.set_background(srgb)?;
        self.apply_view();
        Ok(())
    }

    /// Leaves the background out of pictures, which then have a straight alpha. A window and a video show white.
    /// [`Self::set_background`] undoes that. It is an error for a scene with haze, bloom or post steps.
    pub fn set_transparent_background(&mut self) -> Result<()> {
        if !self.frames.world.allows_transparent_background(self.frames.has_post()) {
            return Err(Error::input("a transparent background does not go with haze, bloom or post steps"));
        }
        self.frames.objects.view.set_transparent_background();
        self.apply_view();
        Ok(())
    }

    /// Whether the main light casts soft shadows. With `None` it does if the scene says so, or else if there is a
    /// [ground](Self::set_ground).
    pub fn set_shadows(&mut self, has_shadows: impl Into<Option<bool>>) {
        self.frames.objects.view.shadows = has_shadows.into();
        self.apply_view();
    }

    /// Whether creases and hollows are darkened. By default they are, unless the session has a scene.
    #[doc(alias = "ambient_occlusion", alias = "ssao")]
    pub fn set_occlusion(&mut self, has_occlusion: bool) {
        self.frames.objects.view.occlusion = Some(has_occlusion);
        self.apply_view();
    }

    /// Whether there is a floor under the geometry, which shows nothing but its shadow.
    pub fn set_ground(&mut self, has_ground: bool) {
        self.frames.objects.view.ground = Some(has_ground);
        self.apply_view();
    }

    /// Stands axes with these names round the geometry, with ticks in its own units. `None` takes them away, unless
    /// they are the scene's.
    pub fn set_axes(&mut self, names: Option<[&str; 3]>) {
        self.frames.objects.view.axes = names.map(|names| names.map(String::from));
        self.apply_view();
    }

    /// Writes a text at the top of the picture. An empty one takes that away, unless it is the scene's.
    pub fn set_title(&mut self, title: &str) {
        title.clone_into(&mut self.frames.objects.view.title);
        self.apply_view();
    }

    /// Cuts the geometry by these planes, besides any of the scene's. Their points are [sliders](Self::params), named
    /// `clip`, `clip_2` and so on.
    pub fn set_clip_planes(&mut self, planes: &[crate::ClipPlane]) -> Result<()> {
        let of_scene = self.frames.simulation.as_ref().map_or(0, |it| it.blueprint.world.clip_planes.len());
        crate::check_clip_planes(planes, of_scene)?;
        self.frames.objects.view.set_clip_planes(planes);
        self.apply_view();
        Ok(())
    }

    /// Whether surfaces show their edges, over their dimmed faces.
    pub fn set_wireframe(&mut self, is_wireframe: bool) {
        self.frames.world.is_wireframe = is_wireframe;
    }

    /// The sliders: the scene's in its order, then those of [objects](Properties::sliders) and of the
    /// [camera](Camera::with_sliders).
    pub fn params(&self) -> Vec<Param> {
        params::list(&self.frames)
    }

    /// The sliders whose [`Param::whole`] is this name: one for a number, one for each part of a vector or a
    /// colour, or none. Its time does not grow with the number of objects.
    #[doc(hidden)]
    pub fn params_of(&self, whole: &str) -> Vec<Param> {
        params::parts_of(&self.frames, whole)
    }

    /// Moves a slider, from the next frame on. Nothing is rebuilt. A vector's or a colour's parts are
    /// `name.x`, `name.y` and so on.
    pub fn set_param(&mut self, name: &str, value: f64) -> Result<()> {
        self.set_params(&[(name, value)])
    }

    /// Moves several sliders at once, or if any move is refused, none.
    pub fn set_params(&mut self, values: &[(&str, f64)]) -> Result<()> {
        params::set(&mut self.frames, values)
    }

    fn apply_view(&mut self) {
        let FrameLoop { objects, world, simulation, .. } = &mut self.frames;
        objects.view.apply(world, simulation.as_ref().map(|simulation| &simulation.blueprint.world));
    }
}

/// The scene. Without one there are no buffers or plots.
impl Session {
    /// Goes on with another version of the scene. If that is refused, the old one still runs.
    ///
    /// The frame's number, the view unless `up` changes, and sliders that have been moved stay. So does each
    /// buffer that frames write, if its name, layout, count and file are as they were and it holds no
    /// pointers. One that is first filled along with a buffer that has another count or pointers does not.
    /// All other buffers start again, and the steps that run once fill them. A [note](Self::take_notes) names
    /// the state that starts again. If nothing would fill a buffer of pointers again, the scene starts from
    /// frame 0.
    pub fn reload(&mut self, scene: &Scene) -> Result<()> {
        let built = self.frames.require_simulation()?.builder.build(scene.clone())?;
        self.adopt(built, false)
    }

    /// Goes back to frame 0, with every buffer and variable of the scene as it starts. The sliders and the
    /// view stay. It is refused if an expression would fail in that frame.
    pub fn reset(&mut self) -> Result<()> {
        reload::reset(&mut self.frames)
    }

    /// Moves the mouse and holds its buttons, from the next frame on.
    pub fn set_mouse(&mut self, mouse: Mouse) {
        self.frames.mouse.now = Some(mouse);
    }

    /// Waits for every frame so far, and returns one of the scene's `[plots]` in the last 1024 of them, as
    /// frames and values.
    pub fn plotted(&mut self, name: &str) -> Result<Vec<(u64, f64)>> {
        self.wait()?;
        self.frames.require_simulation()?.plotted(name)
    }

    /// The names of the scene's buffers.
    pub fn buffer_names(&self) -> Vec<String> {
        self.frames.simulation.iter().flat_map(|it| it.blueprint.buffers.names()).map(str::to_owned).collect()
    }

    /// Waits for every frame so far, and returns one of the scene's buffers as they left it. It runs no
    /// frame. A buffer whose count is a size that grows is cut to the count that the size goes by.
    pub fn read_buffer(&mut self, name: &str) -> Result<Array> {
        self.wait()?;
        let FrameLoop { simulation, ring, .. } = &mut self.frames;
        simulation.as_ref().ok_or_else(no_scene)?.read_buffer(ring, name)
    }

    /// A buffer's own memory, for other code to read and write between frames. The session needs a
    /// [batch](Options::batch) of 1. If a growing size or a reload changes the buffer's size, the array is no
    /// longer the buffer.
    ///
    /// Before each frame, [wait](Self::wait_for_stream) for the stream that uses it. After each, take a
    /// [`Self::mark`] and hold that stream up.
    pub fn share_buffer(&mut self, name: &str) -> Result<DeviceArray> {
        let OpenBuffer { id, number, shape } = self.frames.require_simulation()?.open_buffer(name)?;
        let block = self.frames.ring.share(id)?;
        let (doubles, workspace, _) = self.frames.doubles_parts().ok_or_else(no_scene)?;
        doubles.lend(workspace.blueprint.buffers.own(name)?, workspace.blueprint);
        Ok(DeviceArray::new(block, (number, shape), self.mark()?, &self.transfers.on_host))
    }

    /// Replaces the start of a buffer before the next frame, and converts the numbers to its type. One that
    /// does not fit, such as 1.5 or 300 for a byte, is an error that leaves the buffer as it was. The host
    /// waits for an array on a GPU only to check that: not where all of its type would fit, nor if it is
    /// [saturating](Source::saturating).
    pub fn write_buffer(&mut self, name: &str, from: &Source) -> Result<()> {
        let buffer = self.frames.require_simulation()?.open_buffer(name)?;
        buffer.check_room(name, from.count())?;
        let next_frame = self.frames.frame;
        let (doubles, mut workspace, _) = self.frames.doubles_parts().ok_or_else(no_scene)?;
        let buffer = workspace.blueprint.buffers.own(name)?;
        // SAFETY: the buffer has room.
        unsafe { doubles::write(doubles, &mut workspace, &mut self.transfers, buffer, from, next_frame) }
    }
}

/// Order with other code on the GPU.
impl Session {
    /// Makes later frames and writes wait for the work that `stream` has now. The host does not wait.
    pub fn wait_for_stream(&mut self, stream: RawStream) -> Result<()> {
        Ok(self.frames.ring.wait_for_stream(stream)?)
    }

    /// Marks the end of every write and frame so far, drawing included. On the CPU back end it waits for
    /// them.
    pub fn mark(&mut self) -> Result<Mark> {
        Ok(self.frames.ring.mark()?)
    }

    /// If `stream` is capturing a graph, then until [`Self::end_recording`] updates and pictures on the device go
    /// into that graph. Returns whether they do.
    #[doc(hidden)]
    pub fn begin_recording(&mut self, stream: RawStream) -> Result<bool> {
        let is_capturing = self.frames.ring.is_capturing(stream)?;
        if is_capturing {
            self.frames.ring.begin_recording(stream)?;
        }
        Ok(is_capturing)
    }

    /// The graph keeps all the memory that it uses, even once the session has gone.
    #[doc(hidden)]
    pub fn end_recording(&mut self) -> Result<()> {
        self.frames.has_recorded = true;
        let Objects { store, derived_kernels, view, .. } = &mut self.frames.objects;
        let cameras = view.batch.as_ref().map(|batch| batch.kernels.clone());
        let kernels = (derived_kernels.resources(), self.transfers.resources(), cameras);
        let used = (std::mem::take(&mut self.recorded), store.blocks_for_graph(), kernels);
        Ok(self.frames.ring.end_recording(Box::new(used))?)
    }

    /// Makes a [graph](Work::from_raw_graph) the first step of every frame, in place of any earlier one, so
    /// that all is one launch. It needs a GPU, the `graph` launch mode and a [batch](Options::batch) of 1.
    pub fn attach_graph(&mut self, graph: Option<Work>) -> Result<()> {
        self.wait()?;
        let has_graph = graph.is_some();
        replan::attach_graph(&mut self.frames, graph)?;
        self.frames.objects.has_attached_graph = has_graph;
        Ok(())
    }
}

/// The devices.
impl Session {
    /// The back end that is running: never [`Backend::Auto`].
    pub fn backend(&self) -> Backend {
        self.frames.compute().backend()
    }

    /// The ordinal of the CUDA device that it runs on.
    pub fn cuda_device(&self) -> Option<usize> {
        self.frames.compute().ordinal()
    }

    /// Why it does not take the fastest path, and what to do, unless the options asked for that.
    pub fn shortfall(&self) -> Option<Error> {
        self.frames.compute().shortfall(self.frames.device().vulkan().map(|it| it.adapter()))
    }

    /// The rasteriser that is drawing: never [`Raster::Auto`].
    pub fn raster(&self) -> Raster {
        self.frames.renderer.raster()
    }

    /// Whether it draws straight from the memory that the kernels write.
    pub fn shares_memory(&self) -> bool {
        self.frames.device().vulkan().is_none()
            || self.frames.ring.shares_memory() && self.frames.ring.mode() != LaunchMode::HostCopy
    }

    /// The devices and the path between them, in one line for people to read.
    pub fn description(&self) -> String {
        format!(
            "{}, {}{} rasteriser, {} launch, {}",
            self.frames.compute().describe(),
            self.frames
                .device()
                .vulkan()
                .map_or_else(String::new, |it| format!("Vulkan on {}, ", it.adapter().name)),
            self.raster().name(),
            self.frames.ring.mode(),
            self.memory_path()
        )
    }
}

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
