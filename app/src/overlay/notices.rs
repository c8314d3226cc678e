//! Messages along the bottom of the window.

use std::time::{Duration, Instant};

use egui::{Align2, Color32, RichText};

use super::theme::MARGIN;

const MOST_LINES: usize = 12;
const MOST_NOTES: usize = 4;
const NOTE_TIME: Duration = Duration::from_secs(12);

const ERROR_FILL: Color32 = Color32::from_rgb(96, 16, 24);
const NOTE_FILL: Color32 = Color32::from_rgb(92, 66, 12);
const NEWS_FILL: Color32 = Color32::from_rgb(22, 58, 44);

#[derive(Default)]
pub(crate) struct Notices {
    /// Why the scene's files cannot be run as they now are.
    pub(crate) problem: Option<String>,
    /// Why the next frame cannot run.
    pub(crate) obstacle: Option<String>,
    /// Why frames are not drawn.
    pub(crate) refusal: Option<String>,
    /// What is legal but perhaps not meant, each with when it goes.
    notes: Vec<(String, Instant)>,
    /// With whether it is bad news, and when it goes.
    passing: Option<(String, bool, Instant)>,
}

impl Notices {
    pub(crate) fn pass(&mut self, text: String, is_error: bool) {
        self.passing =
            Some((text, is_error, Instant::now() + Duration::from_secs(if is_error { 10 } else { 3 })));
    }

    pub(crate) fn note(&mut self, text: String) {
        self.notes.retain(|(known, _)| *known != text);
        self.notes.push((text, Instant::now() + NOTE_TIME));
    }

    /// From the top down, each with its colour.
    fn current(&mut self) -> Vec<(String, Color32)> {
        let now = Instant::now();
        self.passing.take_if(|(.., until)| *until < now);
        self.notes.retain(|(_, until)| now <= *until);
        // Those that have no room yet wait their turn.
        self.notes.iter_mut().skip(MOST_NOTES).for_each(|(_, until)| *until = now + NOTE_TIME);
        let notes = self.notes.iter().take(MOST_NOTES).map(|(text, _)| (text.clone(), NOTE_FILL));
        let passing = self.passing.iter();
        let passing =
            passing.map(|(text, is_error, _)| (text.clone(), if *is_error { ERROR_FILL } else { NEWS_FILL }));
        let errors = [
            self.problem.as_ref().map(|text| format!("The last good version is still running.\n{text}")),
            self.obstacle.as_ref().map(|text| format!("Paused. Space tries again.\n{text}")),
            self.refusal.clone(),
        ];
        notes.chain(passing).chain(errors.into_iter().flatten().map(|text| (text, ERROR_FILL))).collect()
    }

    pub(super) fn show(&mut self, context: &egui::Context) {
        let area = egui::Area::new("notices".into())
            .anchor(Align2::CENTER_BOTTOM, [0.0, -MARGIN])
            .order(egui::Order::Foreground);
        area.fade_in(false).interactable(false).show(context, |ui| {
            let widest = (context.content_rect().width() - 44.0).max(100.0);
            for (text, fill) in self.current() {
                egui::Frame::new().fill(fill).inner_margin(10.0).corner_radius(6.0).show(ui, |ui| {
                    ui.set_max_width(widest);
                    let text = RichText::new(Vec::from_iter(text.lines().take(MOST_LINES)).join("\n"))
                        .color(Color32::WHITE);
                    ui.label(if fill == ERROR_FILL { text.monospace() } else { text });
                });
            }
        });
    }
}
