//! The world's objects, each with a switch that hides it. Only the rows in sight are laid out.

use cugraft_world::Object;
use egui::{Align, Layout, ScrollArea, TextEdit, TextWrapMode, Ui, vec2};

use super::theme::{self, counted, faint};
use crate::controls::{Action, Change};

/// A longer list scrolls, and can be searched.
pub(super) const MAX_ROWS: usize = 8;
const ROW_HEIGHT: f32 = 18.0;

#[derive(Default)]
pub(super) struct ObjectList {
    /// Only objects with this in their names are listed.
    search: String,
}

impl ObjectList {
    /// Whether the search lets an object of this name be listed. The case of ASCII letters does not count.
    pub(super) fn lists(&self, name: &str) -> bool {
        let search = self.search.as_bytes();
        search.is_empty() || name.as_bytes().windows(search.len()).any(|it| it.eq_ignore_ascii_case(search))
    }

    pub(super) fn show(&mut self, ui: &mut Ui, objects: &[Object], actions: &mut Vec<Action>) {
        let is_long = objects.len() > MAX_ROWS;
        if !is_long {
            self.search.clear();
        }
        let listed: Vec<_> = objects.iter().filter(|object| self.lists(&object.name)).collect();
        if objects.len() > 1 {
            heading(ui, objects.len(), &listed, actions);
        }
        if !is_long {
            return listed.iter().for_each(|object| row(ui, object, actions));
        }
        ui.add(
            TextEdit::singleline(&mut self.search).hint_text("search by name").desired_width(f32::INFINITY),
        );
        let height = MAX_ROWS as f32 * (ROW_HEIGHT + ui.spacing().item_spacing.y);
        let list = ScrollArea::vertical().id_salt("objects").max_height(height).min_scrolled_height(height);
        list.auto_shrink(false).show_rows(ui, ROW_HEIGHT, listed.len(), |ui, rows| {
            listed[rows].iter().for_each(|object| row(ui, object, actions));
        });
    }
}

/// The counts, and buttons that switch all of the listed objects.
fn heading(ui: &mut Ui, total: usize, listed: &[&Object], actions: &mut Vec<Action>) {
    let mut counts = counted(total as u64, "object");
    if listed.len() < total {
        counts = format!("{} of {counts}", listed.len());
    }
    let hidden = listed.iter().filter(|object| !object.is_visible).count();
    if hidden > 0 {
        counts = format!("{counts}, {hidden} hidden");
    }
    ui.horizontal(|ui| {
        ui.label(faint(counts));
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            for (label, is_visible) in [("hide", false), ("show", true)] {
                if ui.small_button(label).on_hover_text("All that are listed").clicked() {
                    let names = listed.iter().map(|object| object.name.clone()).collect();
                    actions.push(Action::Change(Change::Visibility { names, is_visible }));
                }
            }
        });
    });
}

fn row(ui: &mut Ui, object: &Object, actions: &mut Vec<Action>) {
    let kind = object.geometry.kind_name();
    let name = if object.name.is_empty() { kind.into() } else { theme::one_line(&object.name) };
    let size = vec2(ui.available_width(), ROW_HEIGHT);
    ui.allocate_ui_with_layout(size, Layout::right_to_left(Align::Center), |ui| {
        ui.add_space(theme::SCROLL_BAR_ROOM);
        ui.label(faint(if object.instances.is_some() { format!("{kind}, instanced") } else { kind.into() }));
        ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
            ui.style_mut().wrap_mode = Some(TextWrapMode::Truncate);
            let mut is_visible = object.is_visible;
            if ui.checkbox(&mut is_visible, name).changed() {
                actions.push(Action::Change(Change::Visibility {
                    names: [object.name.clone()].into(),
                    is_visible,
                }));
            }
        });
    });
}

#[cfg(test)]
mod tests {
    use cugraft_world::{Geometry, Image};
    use egui::Shape;

    use super::*;

    fn objects(names: impl IntoIterator<Item = String>) -> Vec<Object> {
        let image = Image { size: [1, 1], low: [0.0; 2], high: [1.0; 2], is_filtered: false };
        names.into_iter().map(|name| Object::new(name, Geometry::Image(image))).collect()
    }

    /// Each text that the list paints in a panel 300 points wide, and the list's size.
    fn lay_out(search: &str, objects: &[Object]) -> (Vec<String>, egui::Vec2) {
        let mut list = ObjectList { search: search.into() };
        let mut size = egui::Vec2::ZERO;
        let mut output = egui::Context::default().run_ui(Default::default(), |ui| {
            let shown = ui.allocate_ui(vec2(300.0, 600.0), |ui| list.show(ui, objects, &mut Vec::new()));
            size = shown.response.rect.size();
        });
        output.textures_delta.clear();
        let texts = output.shapes.iter().filter_map(|clipped| match &clipped.shape {
            Shape::Text(text) => Some(text.galley.text().to_owned()),
            _ => None,
        });
        (texts.collect(), size)
    }

    #[test]
    fn a_long_list_paints_only_the_rows_in_sight_and_can_be_searched() {
        let objects = objects((0..10_000).map(|number| format!("Part {number}")));
        let names = |search| {
            let (texts, _) = lay_out(search, &objects);
            Vec::from_iter(texts.into_iter().filter(|text| text.starts_with("Part")))
        };
        let first = names("");
        assert!(first[0] == "Part 0" && (MAX_ROWS..MAX_ROWS + 3).contains(&first.len()), "{first:?}");
        assert_eq!(names("part 9876"), ["Part 9876"]);
    }

    #[test]
    fn any_name_takes_one_row() {
        let (_, plain) = lay_out("", &objects(["a", "b", "c"].map(String::from)));
        let (texts, odd) =
            lay_out("", &objects(["**a**\n<b>".into(), "wide ".repeat(100_000), String::new()]));
        assert_eq!(odd, plain);
        assert!(texts.iter().any(|text| text == r"**a**\n<b>"), "{texts:?}");
    }
}
