//! The files that a viewer saves. Each function returns its path. None replaces a file but the scene's own.

use std::path::{Path, PathBuf};

use cugraft_error::Result;
use cugraft_formats::file::unused;
use cugraft_scene::{Param, SceneInternals, copy_built_in, save_params};
use cugraft_session::{Session, SessionInternals, Simulation};

use crate::controls::MeshFormat;

/// A free name in the working folder, such as `ocean-00120.png`.
fn path_for(session: &Session, extension: &str) -> PathBuf {
    let name = session.frames().simulation.as_ref().map_or("cugraft", |simulation| simulation.scene.name());
    let frame = session.frame().saturating_sub(1);
    unused(Path::new(&format!("{name}-{frame:05}.{extension}")))
}

/// Saves the frame on show, without the overlay.
pub(super) fn screenshot(session: &mut Session) -> Result<PathBuf> {
    let advance = session.hold()?;
    let picture = session.capture_with(advance)?;
    let path = path_for(session, "png");
    picture.save_png(&path)?;
    Ok(path)
}

pub(super) fn geometry(session: &mut Session, format: MeshFormat) -> Result<PathBuf> {
    let advance = session.hold()?;
    let geometry = session.export_with(advance)?;
    let path = path_for(session, format.extension());
    match format {
        MeshFormat::Ply => geometry.save_ply(&path)?,
        MeshFormat::Obj => geometry.save_obj(&path)?,
        MeshFormat::Glb => geometry.save_glb(&path)?,
    }
    Ok(path)
}

/// Makes the sliders' values the scene file's defaults. A built-in scene has no file, so it is copied first.
pub(super) fn slider_values(simulation: &Simulation) -> Result<PathBuf> {
    let scene = &simulation.scene;
    let path = if scene.is_built_in() {
        let folder = unused(Path::new(&format!("{}-tuned", scene.name())));
        copy_built_in(scene.name(), &folder)?.remove(0)
    } else {
        scene.path().into()
    };
    let was_set = |param: &Param| {
        scene.settings().iter().any(|(name, _)| *name == param.name || name == param.whole_name())
    };
    let is_tuned = |param: &Param, value: f64| value != param.default || was_set(param);
    save_params(&path, &simulation.blueprint.params, &simulation.params, is_tuned)?;
    Ok(path)
}
