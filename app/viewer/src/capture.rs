//! The overlay on pictures that are taken with no window.

use std::{mem, time::Instant};

use cugraft_error::Result;
use cugraft_formats::{Picture, PictureExt};
use cugraft_interop::Lane;
use cugraft_session::{Session, SessionInternals};

use crate::{
    controls::Role,
    host_painter::HostPainter,
    overlay::{Overlay, Sample},
};

/// egui places a panel by its size in the pass before, and a grid in it likewise.
const PASSES_TO_SETTLE: usize = 4;

/// Draws every frame and waits for it, so that its times are whole when its picture is painted.
pub struct OverlayCapture {
    overlay: Overlay,
    painter: HostPainter,
    /// How many times the overlay is laid out before the next picture is painted.
    layout_passes: usize,
}

impl OverlayCapture {
    /// It starts the session's tracing.
    pub fn new(session: &mut Session) -> Self {
        let painter = HostPainter::default();
        let overlay = Overlay::new(painter.context(), session, Role::Standalone, false, Default::default());
        Self { overlay, painter, layout_passes: PASSES_TO_SETTLE }
    }

    /// Runs the next frame, and takes only its times.
    pub fn skip(&mut self, session: &mut Session) -> Result<()> {
        self.measure(session, Session::draw)
    }

    /// Runs the next frame, and returns its picture with the overlay on it. The last has the notes that wait
    /// for a run's end.
    pub fn capture(&mut self, session: &mut Session, is_last: bool) -> Result<Picture> {
        if session.frames().world.visible().any(|object| object.geometry.as_volume().is_some()) {
            // The layout decides which histograms the frame makes.
            self.settle(session);
        }
        session.frames_mut().renderer.histograms.requests = self.overlay.curves.histogram_requests();
        let picture = self.measure(session, Session::capture);
        session.frames_mut().renderer.histograms.requests.clear();
        let mut picture = picture?;
        if is_last {
            session.finish()?;
        }
        for note in session.frames_mut().diagnostics.notes.take_for_window() {
            self.overlay.notices.add_note(note);
            self.layout_passes = PASSES_TO_SETTLE;
        }
        if let Some(pixels) = picture.bgra_mut() {
            self.settle(session);
            self.paint(session, pixels);
        }
        Ok(picture)
    }

    fn measure<T>(&mut self, session: &mut Session, run: fn(&mut Session) -> Result<T>) -> Result<T> {
        let began = Instant::now();
        let first = session.frames().ring.frames();
        let result = run(session)?;
        session.wait()?;
        // The session's own figures for the devices are a ring of frames late.
        let time_in = |lane| {
            let spans = session.frames().diagnostics.logs.spans.iter();
            let own = spans.filter(|span| span.lane == lane && span.frame >= first);
            own.map(|span| span.during.end - span.during.start).reduce(|a, b| a + b)
        };
        let mut stats = session.stats();
        stats.compute = time_in(Lane::Compute);
        stats.vulkan = time_in(Lane::Vulkan);
        self.overlay.measurements.record_still(session, Sample { interval: began.elapsed(), stats });
        Ok(result)
    }

    fn settle(&mut self, session: &mut Session) {
        for _ in 0..mem::replace(&mut self.layout_passes, 1) {
            self.paint(session, &mut []);
        }
    }

    fn paint(&mut self, session: &mut Session, pixels: &mut [u8]) {
        let size = session.frames().size();
        let scale = (size[1] as f32 / 720.0).clamp(0.75, 8.0);
        self.painter.paint(pixels, size, scale, |ui| self.overlay.show(ui.ctx(), session));
    }
}
