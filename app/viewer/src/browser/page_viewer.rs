//! Joins a viewer to a hub's pages.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use cugraft_error::Result;
use cugraft_session::Session;

use super::{events::Translator, output::StreamOutput};
use crate::{
    stream::Hub,
    viewer::{Display, Settings, Viewer},
};

/// With nothing to draw and no input for so long, the overlay is laid out only once in each [`IDLE_INTERVAL`].
const LIVELY_TIME: Duration = Duration::from_secs(1);
const IDLE_INTERVAL: Duration = Duration::from_millis(100);

pub(super) struct PageViewer {
    pub(super) viewer: Viewer,
    hub: Arc<Hub>,
    translator: Translator,
    last_input: Instant,
    last_redraw: Instant,
}

impl PageViewer {
    pub(super) fn new(session: Session, hub: &Arc<Hub>, settings: Settings) -> Result<Self> {
        let display =
            Display { size: [0; 2], scale: 1.0, output: Box::new(StreamOutput::new(hub, &session)?) };
        let viewer = Viewer::new(session, display, settings)?;
        hub.repeat_size();
        let now = Instant::now();
        Ok(Self {
            viewer,
            hub: hub.clone(),
            translator: Translator::default(),
            last_input: now,
            last_redraw: now,
        })
    }

    /// When the next frame should start. `None` is at once.
    fn due(&self) -> Option<Instant> {
        let is_idle = self.viewer.is_at_rest() && self.last_input.elapsed() > LIVELY_TIME;
        let idle_until =
            is_idle.then_some(self.last_redraw + IDLE_INTERVAL).filter(|&due| Instant::now() < due);
        self.viewer.due().max(idle_until)
    }

    /// Takes the input that comes before the next frame is due, for at most `patience`.
    pub(super) fn take_input(&mut self, patience: Duration) {
        let now = Instant::now();
        for input in self.hub.take_inputs(self.due().map_or(now, |due| due.min(now + patience))) {
            self.translator.translate(input).into_iter().for_each(|event| self.viewer.handle(event));
            self.last_input = Instant::now();
        }
    }

    pub(super) fn redraw_if_due(&mut self) -> Result<()> {
        if self.viewer.is_done() || self.due().is_some() {
            return Ok(());
        }
        self.last_redraw = Instant::now();
        self.viewer.redraw()?;
        // The browser knows whether it fills the screen, and its user can end that unseen.
        if self.viewer.take_fullscreen() {
            self.hub.toggle_fullscreen();
        }
        Ok(())
    }
}
