//! What the user can ask for, as plain data.

use std::{collections::HashSet, path::PathBuf};

use cugraft_error::Result;
use cugraft_formats::MeshFormat;
use cugraft_interop::LaunchMode;
use cugraft_render::Raster;
use cugraft_session::{FrameLoop, Session, SessionInternals};
use cugraft_world::OpacityCurve;

/// Whose loop runs a viewer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// Its own. It may replace, restart and copy its scene.
    Standalone,
    /// Another program's. The buffers are that program's, and every frame is drawn.
    Embedded,
}

/// The choices that stay in force.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Controls {
    pub(crate) launch_mode: LaunchMode,
    pub(crate) raster: Raster,
    pub(crate) is_wireframe: bool,
    /// Whether each step of the graph is timed.
    pub(crate) times_steps: bool,
    pub(crate) is_flat_out: bool,
    pub(crate) has_vsync: bool,
    pub(crate) is_paused: bool,
    pub(crate) is_fullscreen: bool,
}

impl Controls {
    pub(crate) fn of(session: &Session) -> Self {
        Self {
            launch_mode: session.frames().ring.mode(),
            raster: session.raster(),
            is_wireframe: session.frames().world.is_wireframe,
            times_steps: false,
            is_flat_out: false,
            has_vsync: true,
            is_paused: false,
            is_fullscreen: false,
        }
    }
}

/// Something to be done once, before the next frame.
pub(crate) enum Action {
    Restart,
    ResetView,
    Compare,
    Open(PathBuf),
    Save(Save),
    /// Says what is at a pixel. With `focuses`, the camera then turns about that.
    Pick {
        pixel: [u32; 2],
        focuses: bool,
    },
    Change(Change),
    /// Puts text in the command's log, and on a page's clipboard.
    Copy(String),
}

/// What can be written to a file.
#[derive(Clone, Copy)]
pub(crate) enum Save {
    Screenshot,
    Geometry(MeshFormat),
    SliderValues,
}

/// What the user has done to objects. Where the viewer shows a snapshot, the session that took it makes the change.
#[derive(Clone)]
pub(crate) enum Change {
    Sliders(Vec<(String, f64)>),
    /// It goes by name, since a program may add or remove objects before this is done.
    Visibility {
        names: HashSet<String>,
        is_visible: bool,
    },
    /// With `None`, the volume goes back to the curve that it was given.
    Curve {
        name: String,
        curve: Option<OpacityCurve>,
    },
}

impl Change {
    pub(crate) fn apply(&self, session: &mut Session) -> Result<()> {
        match self {
            Self::Sliders(moves) => {
                session.set_params(&Vec::from_iter(moves.iter().map(|it| (&*it.0, it.1))))
            }
            Self::Visibility { names, is_visible } => {
                let FrameLoop { objects, world, .. } = session.frames_mut();
                // An object that has been removed must not come back.
                objects.compact(world);
                for object in world.objects.iter_mut().filter(|object| names.contains(&object.name)) {
                    object.is_visible = *is_visible;
                }
                Ok(())
            }
            Self::Curve { name, curve } => {
                let FrameLoop { objects, world, .. } = session.frames_mut();
                objects.edit_curve(world, name, curve.clone());
                Ok(())
            }
        }
    }
}
