//! Messages along the bottom of the window.

use std::time::{Duration, Instant};

use egui::{Align2, Color32, RichText};

use super::theme::MARGIN;

const MOST_LINES: usize = 12;

#[derive(Default)]
pub(crate) struct Notices {
    /// Why the scene's files cannot be run as they now are.
    pub(crate) problem: Option<String>,
    /// Why the next frame cannot run.
    pub(crate) obstacle: Option<String>,
    /// With whether it is bad news, and when it goes.
    passing: Option<(String, bool, Instant)>,
}

impl Notices {
    pub(crate) fn pass(&mut self, text: String, is_error: bool) {
        self.passing =
            Some((text, is_error, Instant::now() + Duration::from_secs(if is_error { 10 } else { 3 })));
    }

    pub(super) fn show(&mut self, context: &egui::Context) {
        self.passing.take_if(|(.., until)| *until < Instant::now());
        let lasting = self
            .problem
            .iter()
            .map(|text| (format!("The last good version is still running.\n{text}"), true))
            .chain(self.obstacle.iter().map(|text| (format!("Paused. Space tries again.\n{text}"), true)));
        let all: Vec<_> =
            self.passing.iter().map(|(text, is_error, _)| (text.clone(), *is_error)).chain(lasting).collect();
        let area = egui::Area::new("notices".into())
            .anchor(Align2::CENTER_BOTTOM, [0.0, -MARGIN])
            .order(egui::Order::Foreground);
        area.fade_in(false).interactable(false).show(context, |ui| {
            let widest = (context.content_rect().width() - 44.0).max(100.0);
            for (text, is_error) in all {
                let fill =
                    if is_error { Color32::from_rgb(96, 16, 24) } else { Color32::from_rgb(22, 58, 44) };
                egui::Frame::new().fill(fill).inner_margin(10.0).corner_radius(6.0).show(ui, |ui| {
                    ui.set_max_width(widest);
                    let text = RichText::new(Vec::from_iter(text.lines().take(MOST_LINES)).join("\n"))
                        .color(Color32::WHITE);
                    ui.label(if is_error { text.monospace() } else { text });
                });
            }
        });
    }
}
