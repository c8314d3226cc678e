//! The files that a viewer saves: in the working folder, or in the browser that shows it. Each function returns what to
//! tell the user. None replaces a file but the scene's own.

use std::path::Path;

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_formats::{
    GeometryExt, InputFiles, MeshFormat,
    file::{unused, write_whole},
};
use cugraft_scene::{SceneInternals, copy_built_in, tuned_file};
use cugraft_session::{Session, SessionInternals, Simulation};

use crate::stream::{Download, Hub};

type Contents<'a> = &'a dyn Fn(&mut dyn std::io::Write) -> std::io::Result<()>;

/// Such as `ocean-00120.png`.
fn name_for(session: &Session, extension: &str) -> String {
    let name = session.frames().simulation.as_ref().map_or("cugraft", |simulation| simulation.scene.name());
    format!("{name}-{:05}.{extension}", session.frame().saturating_sub(1))
}

/// With a `hub`, nothing is written on this machine.
fn store(name: &str, hub: Option<&Hub>, contents: Contents) -> Result<String> {
    let Some(hub) = hub else {
        let path = unused(Path::new(name));
        write_whole(&path, &InputFiles::default(), contents)?;
        return Ok(format!("saved {}", path.display()));
    };
    let failed = |why: &str| Error::file(format!("cannot send {name}: {why}"));
    let mut file = Download::new(name);
    contents(&mut file).map_err(|cause| failed(&cause.to_string()))?;
    hub.send_file(file).map_err(failed)?;
    Ok(format!("sending {name} to the browser"))
}

/// Saves the frame on show, without the overlay.
pub(super) fn screenshot(session: &mut Session, hub: Option<&Hub>) -> Result<String> {
    let advance = session.hold()?;
    let picture = session.capture_with(advance)?;
    store(&name_for(session, "png"), hub, &|file| picture.write_png(file))
}

pub(super) fn geometry(session: &mut Session, format: MeshFormat, hub: Option<&Hub>) -> Result<String> {
    let advance = session.hold()?;
    let geometry = session.export_with(advance)?;
    let name = name_for(session, format.extension());
    let mut news = String::new();
    geometry.encode(format, &mut |contents| store(&name, hub, contents).map(|own| news = own))?;
    Ok(news)
}

/// Makes the sliders' values the scene file's defaults. A built-in scene has no file, so it is copied first.
pub(super) fn slider_values(simulation: &Simulation, hub: Option<&Hub>) -> Result<String> {
    let scene = &simulation.scene;
    let text = tuned_file(scene, &simulation.blueprint.params, &simulation.params)?;
    if hub.is_some() {
        return store(&format!("{}.toml", scene.name()), hub, &|file| file.write_all(&text));
    }
    let path = if scene.is_built_in() {
        let folder = unused(Path::new(&format!("{}-tuned", scene.name())));
        copy_built_in(scene.name(), &folder)?.remove(0)
    } else {
        scene.path().into()
    };
    // The one save that is meant to replace an input.
    write_whole(&path, &InputFiles::default(), |file| file.write_all(&text))?;
    Ok(format!("saved the values in {}", path.display()))
}
