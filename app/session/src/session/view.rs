//! Sets the camera, the light and the sliders.

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_world::{Sky, Up};

use super::Session;
use crate::{
    cameras::{Camera, CameraBatch, Cameras, Resolved},
    frames::FrameLoop,
    params::{self, Param},
    sight,
};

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

    /// The sliders: the scene's in its order, then those of [objects](crate::Properties::sliders) and of the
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
