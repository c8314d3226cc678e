//! Messages along the bottom of the window.

use std::time::{Duration, Instant};

use egui::{Align2, Color32, FontId, Rect, RichText};

use super::theme::{CARD, PADDING};

const MAX_LINES: usize = 12;
const MAX_NOTES: usize = 4;
/// The longest line in an error's excerpt from a file.
const EXCERPT_COLUMNS: usize = 120;

/// What kind of message it is, which decides its colour and how long it stays.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tone {
    /// What a key has done.
    News,
    /// What is legal but perhaps not meant.
    Note,
    Error,
    /// What stays true until something else is done.
    Fact,
}

impl Tone {
    fn fill(self) -> Color32 {
        match self {
            Self::News => Color32::from_rgb(22, 58, 44),
            Self::Note => Color32::from_rgb(92, 66, 12),
            Self::Error => Color32::from_rgb(96, 16, 24),
            Self::Fact => CARD,
        }
    }

    fn duration(self) -> Duration {
        Duration::from_secs(match self {
            Self::News => 3,
            Self::Note => 12,
            Self::Error | Self::Fact => 10,
        })
    }
}

/// A message that goes by itself.
struct Timed {
    text: String,
    tone: Tone,
    since: Instant,
}

impl Timed {
    fn has_expired(&self) -> bool {
        self.since.elapsed() > self.tone.duration()
    }
}

#[derive(Default)]
pub(crate) struct Notices {
    /// Why the scene's files cannot be run as they now are.
    pub(crate) reload_error: Option<String>,
    /// Why the next frame cannot run.
    pub(crate) frame_error: Option<String>,
    /// Why frames are not drawn.
    pub(crate) refusal: Option<String>,
    /// What the last click found.
    pub(crate) picked: Option<String>,
    /// Whether a snapshot on show was taken while the program may have been writing it.
    pub(super) may_be_torn: bool,
    notes: Vec<Timed>,
    /// The answer to the last key or button.
    answer: Option<Timed>,
}

impl Notices {
    /// Shows the answer to a key or a button for a few seconds, in place of any earlier one.
    pub(crate) fn flash(&mut self, text: String, tone: Tone) {
        self.answer = Some(Timed { text, tone, since: Instant::now() });
    }

    pub(crate) fn add_note(&mut self, text: String) {
        self.notes.retain(|known| known.text != text);
        self.notes.push(Timed { text, tone: Tone::Note, since: Instant::now() });
    }

    /// From the top down.
    fn current(&mut self) -> Vec<(String, Tone)> {
        self.answer.take_if(|answer| answer.has_expired());
        // Those that have no room yet wait their turn.
        for waiting in self.notes.iter_mut().skip(MAX_NOTES) {
            waiting.since = Instant::now();
        }
        self.notes.retain(|note| !note.has_expired());
        let timed = self.notes.iter().take(MAX_NOTES).chain(&self.answer);
        let errors = [
            self.reload_error.clone(),
            self.frame_error.as_ref().map(|text| format!("Paused. Space tries again.\n{text}")),
            self.refusal.clone(),
        ];
        let errors = errors.into_iter().flatten().map(|text| (text, Tone::Error));
        let torn = "The program is between two frames, so its objects are shown as they stood.";
        let facts = self.may_be_torn.then(|| torn.into()).into_iter().chain(self.picked.clone());
        let facts = facts.map(|text| (text, Tone::Fact));
        timed.map(|message| (message.text.clone(), message.tone)).chain(facts).chain(errors).collect()
    }

    pub(crate) fn texts(&mut self) -> Vec<String> {
        self.current().into_iter().map(|(text, _)| text).collect()
    }

    /// Shows them at the foot of `room`, and returns the part of that which they take.
    pub(super) fn show(&mut self, context: &egui::Context, room: Rect) -> Option<Rect> {
        let current = Some(self.current()).filter(|current| !current.is_empty())?;
        let area =
            egui::Area::new("notices".into()).pivot(Align2::CENTER_BOTTOM).fixed_pos(room.center_bottom());
        let shown = area.constrain(false).fade_in(false).interactable(false).show(context, |ui| {
            ui.set_clip_rect(room);
            let max_width = (room.width() - 2.0 * PADDING).max(20.0);
            for (text, tone) in current {
                egui::Frame::new().fill(tone.fill()).inner_margin(PADDING).corner_radius(6.0).show(
                    ui,
                    |ui| {
                        ui.set_max_width(max_width);
                        let lines: Vec<_> = text.lines().take(MAX_LINES).collect();
                        let text = RichText::new(lines.join("\n")).color(Color32::WHITE);
                        ui.label(if tone == Tone::Error {
                            text.font(fitting_font(&lines, max_width))
                        } else {
                            text
                        });
                    },
                );
            }
        });
        // egui places an area by the size that it last had.
        if shown.response.rect.center_bottom().distance(room.center_bottom()) > 2.0 {
            context.request_discard("the messages have another size");
        }
        Some(shown.response.rect.intersect(room))
    }
}

/// A monospaced font in which a file's line fits `width`, since carets under a wrapped line would point
/// elsewhere.
fn fitting_font(lines: &[&str], width: f32) -> FontId {
    const CHARACTER_ASPECT: f32 = 0.61;
    let columns = lines.iter().map(|line| line.chars().count()).max().unwrap_or(0).clamp(1, EXCERPT_COLUMNS);
    FontId::monospace((width / (CHARACTER_ASPECT * columns as f32)).clamp(8.0, 13.0))
}
