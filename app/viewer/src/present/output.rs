//! The interface between a viewer and where its frames go.

use std::time::Instant;

use cugraft_error::Result;
use cugraft_session::{Advance, FrameStats, Session, SessionInternals};

use super::presenter::PresenterInfo;

/// What a window or a page is called.
pub(crate) fn title(session: &Session) -> String {
    let scene = session.frames().simulation.as_ref().map(|simulation| simulation.scene.name());
    scene.map_or("cugraft".into(), |name| format!("cugraft: {name}"))
}

/// What egui has laid out for one frame.
pub(crate) struct OverlayFrame<'a> {
    pub(crate) context: &'a egui::Context,
    pub(crate) output: egui::FullOutput,
    /// The text of the messages in it.
    pub(crate) messages: Vec<String>,
    /// Whether parts of it may be shown as the last few frames had them, to save time.
    pub(crate) may_lag: bool,
    /// When the laying out began.
    pub(crate) began: Instant,
}

/// A window's screen, or a stream to browsers.
pub(crate) trait Output: Send {
    /// `None` while it has no way to show pictures.
    fn info(&self) -> Option<PresenterInfo>;

    /// Whether it shows an overlay over the last picture, with no frame drawn.
    fn keeps_picture(&self) -> bool;

    /// Refuses any session but the one that it was made for.
    fn check_session(&self, _session: &Session) -> Result<()> {
        Ok(())
    }

    fn set_display_size(&mut self, size: [u32; 2]);

    /// Hears that the display has taken the last picture.
    fn frame_shown(&mut self) {}

    /// Until when the next frame should wait, unless [`Self::frame_shown`] comes first.
    fn busy_until(&self) -> Option<Instant> {
        None
    }

    /// Whether the session's next frame can be drawn with no call to [`Self::configure`].
    fn is_configured(&self, session: &Session, vsync: bool) -> bool;

    /// Fits itself and the session's picture to the display. Returns whether there is anything to see.
    fn configure(&mut self, session: &mut Session, vsync: bool) -> Result<bool>;

    fn set_overlay(&mut self, session: &mut Session, overlay: OverlayFrame) -> Result<()>;

    /// Runs and draws the next frame, which [`Self::present`] then shows. It must be configured. Returns what the
    /// frame cost, less the overlay and the presenting.
    fn draw(&mut self, session: &mut Session, advance: Advance) -> Result<FrameStats>;

    /// Presents the last frame, unless that has been done.
    fn present(&mut self, session: &mut Session) -> Result<()>;
}
