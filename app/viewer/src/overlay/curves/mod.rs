//! An editor for each volume's opacity curve, over a histogram of its values.

mod gestures;
mod painting;

use cugraft_render::histograms::{Histogram, HistogramRequest};
use cugraft_session::FrameLoop;
use cugraft_world::{Object, OpacityCurve, Volume};
use egui::{Align, Button, Layout, RichText, Sense, TextWrapMode, Ui, vec2};

use super::theme;
use crate::controls::Change;
use gestures::Gestures;
use painting::Chart;

/// Opening one more closes the one that has been open longest.
const MAX_OPEN: usize = 3;
/// A longer curve's points are counted, and not written out.
const MAX_WRITTEN_POINTS: usize = 24;
const HINT: &str = "Drag a point, or click to add one. A right click or a double click removes one.";

/// What the user has done in a frame.
pub(super) enum Outcome {
    Change(Change),
    Copy(String),
}

/// One that is in sight.
struct Editor {
    /// Its ticket is new for each editor, so a histogram that is on its way reaches no other.
    request: HistogramRequest,
    /// Tells its volume from a namesake.
    object_id: u64,
    histogram: Option<Histogram>,
    gestures: Gestures,
}

#[derive(Default)]
pub(crate) struct CurveEditors {
    /// How often the user has changed a curve.
    pub(crate) edits: u64,
    /// The names of the volumes whose editors are open, oldest first. With `None`, the first few are.
    open: Option<Vec<String>>,
    /// Those of this layout, and those of the last that this one has not come to.
    in_sight: Vec<Editor>,
    earlier: Vec<Editor>,
    last_ticket: u64,
}

impl CurveEditors {
    /// For the editors that were in sight in the last layout.
    pub(crate) fn histogram_requests(&self) -> Vec<HistogramRequest> {
        self.in_sight.iter().map(|editor| editor.request.clone()).collect()
    }

    /// For when the names may have come to mean other volumes.
    pub(super) fn forget_volumes(&mut self) {
        self.in_sight.clear();
    }

    /// Call it before each layout, even of an overlay that is hidden.
    pub(super) fn begin_layout(&mut self, frames: &mut FrameLoop) {
        self.earlier = std::mem::take(&mut self.in_sight);
        if self.earlier.is_empty() {
            return;
        }
        // If the device is lost, the next frame says so.
        let finished = frames.ring.poll_drawn_frames().unwrap_or(0).max(frames.ring.finished_frames());
        for histogram in frames.renderer.histograms.take(finished) {
            if let Some(editor) = self.earlier.iter_mut().find(|it| it.request.ticket == histogram.ticket) {
                editor.histogram = Some(histogram);
            }
        }
    }

    /// Each of `volumes` is with its object's id. With a `copy_label`, a button gives a curve as text.
    pub(super) fn show(
        &mut self,
        ui: &mut Ui,
        volumes: &[(&Object, u64)],
        copy_label: Option<&str>,
    ) -> Option<Outcome> {
        let first = || volumes.iter().take(MAX_OPEN).map(|(object, _)| object.name.clone()).collect();
        let open = self.open.clone().unwrap_or_else(first);
        let mut outcome = None;
        for &(object, object_id) in volumes {
            let Some(volume) = object.geometry.as_volume() else { continue };
            let is_open = open.contains(&object.name);
            ui.push_id(&object.name, |ui| {
                let pressed = heading(ui, object, volume, is_open, copy_label);
                let change = |curve| Outcome::Change(Change::Curve { name: object.name.clone(), curve });
                match pressed {
                    Some(Pressed::Name) => self.open = Some(toggled(open.clone(), &object.name)),
                    Some(Pressed::Reset) => outcome = Some(change(None)),
                    Some(Pressed::Copy) => {
                        outcome = Some(Outcome::Copy(format!("opacity_curve = {}", as_text(volume.curve()))));
                    }
                    None => {}
                }
                if is_open && let Some(curve) = self.edit(ui, object, object_id, volume.curve()) {
                    outcome = Some(change(Some(curve)));
                }
            });
        }
        self.edits += u64::from(matches!(outcome, Some(Outcome::Change(_))));
        outcome
    }

    /// Returns the curve that the user has made of `curve`, if that is another.
    fn edit(
        &mut self,
        ui: &mut Ui,
        object: &Object,
        object_id: u64,
        curve: &OpacityCurve,
    ) -> Option<OpacityCurve> {
        let (area, response) =
            ui.allocate_exact_size(vec2(ui.available_width(), Chart::HEIGHT), Sense::click_and_drag());
        let mut edited = None;
        if ui.is_rect_visible(area) {
            let chart = Chart::new(area);
            let editor = self.bring_into_sight(&object.name, object_id);
            edited = editor.gestures.follow(&response, &chart, curve).filter(|edited| edited != curve);
            let shown = edited.as_ref().unwrap_or(curve);
            let active = editor.gestures.active_point(&response, &chart, shown);
            chart.paint(ui, object, editor.histogram.as_ref(), shown, active);
            if active.is_none() {
                response.on_hover_text(HINT);
            }
        }
        let shown = edited.as_ref().unwrap_or(curve);
        let count = shown.points().len();
        let text = if count > MAX_WRITTEN_POINTS { format!("{count} points") } else { as_text(shown) };
        // A line then ends only between two points.
        let text = text.replace(", ", ",\u{a0}").replace("],\u{a0}", "], ");
        ui.label(RichText::new(text).monospace().size(10.0).color(theme::FAINT));
        edited
    }

    fn bring_into_sight(&mut self, name: &str, object_id: u64) -> &mut Editor {
        let known = self.earlier.iter().position(|it| it.request.name == name && it.object_id == object_id);
        let editor = known.map(|index| self.earlier.swap_remove(index)).unwrap_or_else(|| {
            self.last_ticket += 1;
            let request = HistogramRequest { name: name.into(), ticket: self.last_ticket };
            Editor { request, object_id, histogram: None, gestures: Gestures::default() }
        });
        self.in_sight.push(editor);
        self.in_sight.last_mut().expect("it has just been added")
    }
}

/// A button in an editor's heading.
enum Pressed {
    Name,
    Reset,
    Copy,
}

fn heading(
    ui: &mut Ui,
    object: &Object,
    volume: &Volume,
    is_open: bool,
    copy_label: Option<&str>,
) -> Option<Pressed> {
    let mut pressed = None;
    let size = vec2(ui.available_width(), ui.spacing().interact_size.y);
    ui.allocate_ui_with_layout(size, Layout::right_to_left(Align::Center), |ui| {
        ui.add_space(theme::SCROLL_BAR_ROOM);
        if is_open {
            let reset = ui.add_enabled(volume.edited_curve.is_some(), Button::new("reset").small());
            if reset.on_hover_text("Back to the curve that it was given").clicked() {
                pressed = Some(Pressed::Reset);
            }
            let copy = copy_label.map(|label| ui.small_button(label));
            if copy.is_some_and(|it| it.on_hover_text("The points, as an opacity_curve").clicked()) {
                pressed = Some(Pressed::Copy);
            }
        }
        ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
            ui.style_mut().wrap_mode = Some(TextWrapMode::Truncate);
            let name = if object.name.is_empty() { "volume".into() } else { theme::one_line(&object.name) };
            let arrow = if is_open { "⏷" } else { "⏵" };
            if ui.add(Button::new(format!("{arrow} {name}")).frame(false)).clicked() {
                pressed = Some(Pressed::Name);
            }
        });
    });
    pressed
}

/// The open editors, after a click on the name of one.
fn toggled(mut open: Vec<String>, name: &str) -> Vec<String> {
    match open.iter().position(|known| known == name) {
        Some(index) => drop(open.remove(index)),
        None => open.push(name.into()),
    }
    open.split_off(open.len().saturating_sub(MAX_OPEN))
}

/// As a scene file, Python and Rust all write it.
fn as_text(curve: &OpacityCurve) -> String {
    format!("{:?}", curve.points())
}
