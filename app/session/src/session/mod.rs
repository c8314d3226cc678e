//! The public front of a running world. The work is in the parts that it holds, and each module here has one group of
//! its methods.

use std::sync::atomic::{AtomicU64, Ordering};

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_scene::Scene;

pub use self::internals::SessionInternals;
use crate::{
    arrays::Transfers,
    context::{Context, check_validation},
    frames::FrameLoop,
    options::Options,
    readback::{DevicePictures, GeometryReadback, HostPictures},
    simulation::Builder,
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

    /// Chooses the devices, and starts with an empty world and no scene. On a GPU, [`Raster::Auto`](cugraft_render::Raster::Auto)
    /// has CUDA draw it.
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

// The reference lists a session's methods in this order, after those above.
mod frames;

mod objects;

mod view;

mod scene;

mod streams;

mod devices;

mod internals;
