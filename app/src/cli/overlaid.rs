//! `capture --overlay`. Every frame is drawn and waited for, so that its times are whole when its picture is painted.

use std::time::Instant;

use cugraft_formats::PictureExt;
use cugraft_interop::Lane;
use cugraft_render::host_painter::HostPainter;
use cugraft_session::SessionInternals;

use crate::{
    Picture, Result, Session,
    overlay::{Overlay, times::Sample},
};

/// egui places a panel by its size in the pass before, and a grid in it likewise.
const PASSES_TO_SETTLE: usize = 4;

pub(super) struct Overlaid {
    overlay: Overlay,
    painter: HostPainter,
    passes_left: usize,
}

impl Overlaid {
    pub(super) fn new(session: &mut Session) -> Self {
        let painter = HostPainter::default();
        Self { overlay: Overlay::new(painter.context(), session), painter, passes_left: PASSES_TO_SETTLE }
    }

    /// Runs the next frame, and returns its picture if that `is_wanted`.
    pub(super) fn next(&mut self, session: &mut Session, is_wanted: bool) -> Result<Option<Picture>> {
        let (began, first) = (Instant::now(), session.frames().ring.frames());
        let mut picture = if is_wanted { Some(session.capture()?) } else { session.draw().map(|()| None)? };
        session.finish()?;
        // The session's own figures for the devices are a ring of frames late.
        let time = |lane| {
            let spans =
                session.frames().logs.spans.iter().filter(|span| span.lane == lane && span.frame >= first);
            spans.map(|span| span.during.end - span.during.start).reduce(|a, b| a + b)
        };
        let mut stats = session.stats();
        stats.compute = time(Lane::Compute);
        stats.vulkan = time(Lane::Vulkan);
        self.overlay.record(session, Sample { interval: began.elapsed(), stats }, true);
        if let Some(pixels) = picture.as_mut().and_then(Picture::bgra_mut) {
            let size = session.frames().size();
            let mut paint = |pixels: &mut [u8]| {
                self.painter.paint(pixels, (size, (size[1] as f32 / 720.0).clamp(0.75, 8.0)), |ui| {
                    self.overlay.show(ui.ctx(), session)
                })
            };
            (0..std::mem::replace(&mut self.passes_left, 1)).for_each(|_| paint(&mut []));
            paint(pixels);
        }
        Ok(picture)
    }
}
