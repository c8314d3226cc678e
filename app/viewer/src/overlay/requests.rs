//! All that keys and buttons can change.

use std::path::{Path, PathBuf};

use cugraft_scene::{Scene, SceneInternals, built_in};
use cugraft_session::{Session, SessionInternals};

use crate::controls::{Action, Change, Controls, Role};

/// What the user has asked for.
pub(crate) struct Requests {
    pub(super) role: Role,
    /// Whether a browser shows the viewer.
    pub(super) is_page: bool,
    pub(crate) controls: Controls,
    pub(crate) changes: Vec<Change>,
    pub(crate) actions: Vec<Action>,
    /// The frames still to run while paused.
    pub(crate) steps: u32,
    pub(crate) wants_to_quit: bool,
    pub(crate) scenes: SceneList,
    pub(super) is_hidden: bool,
    pub(super) shows_keys: bool,
    /// `None` until the window's size has decided it.
    pub(super) shows_graph: Option<bool>,
}

impl Requests {
    /// An embedded viewer starts with the picture alone.
    pub(super) fn new(session: &Session, role: Role, is_page: bool) -> Self {
        let paths = Scene::built_in().iter().copied().map(built_in).collect();
        let mut scenes = SceneList { paths, selected: 0 };
        if let Some(simulation) = &session.frames().simulation {
            scenes.add(simulation.scene.path());
            scenes.select(simulation.scene.path());
        }
        Self {
            role,
            is_page,
            changes: Vec::new(),
            controls: Controls::of(session),
            actions: Vec::new(),
            steps: 0,
            wants_to_quit: false,
            scenes,
            is_hidden: role == Role::Embedded,
            shows_keys: false,
            shows_graph: (role == Role::Embedded).then_some(false),
        }
    }

    /// Opens the scene that is `by` places from the selected one.
    pub(super) fn open_neighbour(&mut self, by: isize) {
        let SceneList { paths, selected } = &mut self.scenes;
        *selected = (*selected as isize + by).rem_euclid(paths.len() as isize) as usize;
        self.actions.push(Action::Open(paths[*selected].clone()));
    }
}

/// The built-in scenes, and the files that have been opened.
pub(crate) struct SceneList {
    pub(super) paths: Vec<PathBuf>,
    /// The one that was asked for last, which may not be running yet.
    pub(super) selected: usize,
}

impl SceneList {
    /// Selects the scene only if it is new to the list, because keys may have moved on while it was compiled.
    pub(super) fn add(&mut self, path: &Path) {
        if !self.paths.iter().any(|known| known == path) {
            self.selected = self.paths.len();
            self.paths.push(path.into());
        }
    }

    /// The keys for the next and the previous scene go on from this one, if it is in the list.
    pub(crate) fn select(&mut self, path: &Path) {
        self.selected = self.paths.iter().position(|known| known == path).unwrap_or(self.selected);
    }
}
