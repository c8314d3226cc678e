//! Paints legends on a picture that has reached the host.

use cugraft_render::{host_painter::HostPainter, legend::Legends};

/// The painter loads its fonts only once a picture has a legend.
#[derive(Default)]
pub(super) struct LegendPainter(Option<HostPainter>);

impl LegendPainter {
    pub(super) fn paint(&mut self, bgra: &mut [u8], size: [u32; 2], legends: &Legends) {
        if !legends.is_empty() {
            let painter = self.0.get_or_insert_default();
            painter.paint(bgra, size, 1.0, |ui| legends.paint(ui.ctx()));
        }
    }
}
