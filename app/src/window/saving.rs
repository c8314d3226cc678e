//! The files that a window saves. Each says what it did. None replaces another, but for the scene's own.

use std::path::{Path, PathBuf};

use cugraft_formats::file::unused;
use cugraft_scene::{blueprint::Param, scene::tuning};
use cugraft_session::SessionInternals;

use crate::{Result, Session, cli::new, internals::WithScene};

/// In the working folder, such as `ocean-00120.png`.
fn path_for(session: &Session, extension: &str) -> PathBuf {
    unused(Path::new(&format!("{}-{:05}.{extension}", session.name(), session.frame().saturating_sub(1))))
}

/// The frame on show, without the overlay.
pub(super) fn screenshot(session: &mut Session) -> Result<String> {
    let (picture, path) =
        (session.hold().and_then(|advance| session.capture_with(advance))?, path_for(session, "png"));
    picture.save_png(&path).map(|()| format!("saved {}", path.display()))
}

pub(super) fn geometry(session: &mut Session, extension: &str) -> Result<String> {
    let (geometry, path) =
        (session.hold().and_then(|advance| session.export_with(advance))?, path_for(session, extension));
    match extension {
        "obj" => geometry.save_obj(&path),
        "glb" => geometry.save_glb(&path),
        _ => geometry.save_ply(&path),
    }?;
    Ok(format!("saved {}", path.display()))
}

/// A built-in scene has no file, so it is copied first.
pub(super) fn values(session: &Session) -> Result<String> {
    let scene = &session.simulation().scene;
    if session.simulation().params.is_empty() {
        return Ok("the scene has no parameters to save".into());
    }
    let path = match scene.is_built_in() {
        true => new::copy(&unused(Path::new(&format!("{}-tuned", scene.name()))), scene.name())?.remove(0),
        false => scene.given.clone(),
    };
    let was_set = |param: &Param| {
        scene.settings.iter().any(|(name, _)| [&param.name, param.whole_name()].contains(&name.as_str()))
    };
    tuning::save(
        &path,
        &session.simulation().blueprint.params,
        &session.simulation().params,
        |param, value| value != param.default || was_set(param),
    )?;
    Ok(format!("saved the values in {}", path.display()))
}
