//! Starts the session that a viewer shows.

use std::{ffi::CStr, sync::Arc};

use cugraft_error::Result;
use cugraft_scene::{Scene, SceneInternals};
use cugraft_session::{Options, Session, SessionInternals};

use crate::hooks::Hooks;

/// How a window, or a page that stands for one, opens and runs.
pub struct WindowSettings {
    /// It closes after this many frames.
    pub max_frames: Option<u64>,
    /// Whether it starts without keeping to the frame rate.
    pub is_flat_out: bool,
    /// Why it must present through host memory, even where a swapchain would work.
    pub no_swapchain_because: Option<&'static str>,
    /// Whether the options' resolution is in pixels. If not, it is multiplied by the display's scale.
    pub is_size_in_pixels: bool,
    /// Whether a scene file with a mistake opens with its error, and waits for a save.
    pub waits_for_save: bool,
    /// The program's side.
    pub hooks: Arc<dyn Hooks>,
}

/// `extensions` are the display's.
pub(crate) fn start_session(
    extensions: &[&CStr],
    scene: Option<&Scene>,
    options: &Options,
    settings: &WindowSettings,
) -> Result<Session> {
    let mut session = Session::interactive(extensions, scene, options).or_else(|error| {
        let scene = scene.filter(|_| settings.waits_for_save);
        let stand_in =
            |it: &Scene| Some(Scene::stand_in(it.path(), it.settings(), &error)?.with_up(it.given_up()));
        let Some(stand_in) = scene.and_then(stand_in) else { return Err(error) };
        Session::interactive(extensions, Some(&stand_in), options).map_err(|_| error)
    })?;
    settings.hooks.start(&mut session)?;
    Ok(session)
}
