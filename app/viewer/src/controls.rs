//! What the user can ask for, as plain data.

use std::{collections::HashSet, path::PathBuf};

use cugraft_interop::LaunchMode;
use cugraft_render::Raster;
use cugraft_session::{Session, SessionInternals};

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
    /// It goes by name, since a program may add or remove objects before this is done.
    SetVisible {
        names: HashSet<String>,
        is_visible: bool,
    },
}

/// What can be written to a file.
#[derive(Clone, Copy)]
pub(crate) enum Save {
    Screenshot,
    Geometry(MeshFormat),
    SliderValues,
}

#[derive(Clone, Copy)]
pub(crate) enum MeshFormat {
    Ply,
    Obj,
    Glb,
}

impl MeshFormat {
    pub(crate) const ALL: [Self; 3] = [Self::Ply, Self::Obj, Self::Glb];

    pub(crate) fn extension(self) -> &'static str {
        match self {
            Self::Ply => "ply",
            Self::Obj => "obj",
            Self::Glb => "glb",
        }
    }
}
