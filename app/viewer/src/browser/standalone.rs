//! A scene that is served until its user quits.

use std::time::Duration;

use cugraft_error::Result;
use cugraft_scene::Scene;
use cugraft_session::{Options, SessionInternals};

use super::page_viewer::PageViewer;
use crate::{
    controls::Role,
    start::{WindowSettings, start_session},
    stream::{Address, Hub, Server},
    viewer::Settings,
};

/// The longest wait for input, since a signal or a saved file does not end it.
const MAX_SLEEP: Duration = Duration::from_millis(100);

/// `announce` hears of the server once the scene has started.
pub fn serve_scene(
    scene: &Scene,
    options: &Options,
    settings: &WindowSettings,
    address: &Address,
    announce: impl FnOnce(&Server) -> Result<()>,
) -> Result<()> {
    let hub = Hub::new();
    let server = Server::start(&hub, address)?;
    let session = start_session(&[], Some(scene), options, settings)?;
    let own = Settings { hub: Some(hub.clone()), ..Settings::new(Role::Standalone, settings) };
    let mut page = PageViewer::new(session, &hub, own)?;
    page.viewer.set_flat_out(settings.is_flat_out);
    announce(&server)?;
    let mut result = Ok(());
    while result.is_ok() && !page.viewer.is_done() {
        page.take_input(MAX_SLEEP);
        result = page.redraw_if_due();
    }
    match result {
        Ok(()) => result = page.viewer.close(),
        Err(_) => page.viewer.session_mut().frames_mut().salvage_logs(),
    }
    hub.end(
        &result
            .as_ref()
            .map_or_else(|error| format!("{}\nerror: {error}", Hub::ENDED), |()| Hub::ENDED.into()),
    );
    result
}
