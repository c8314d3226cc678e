//! A control for each parameter.

use std::cell::Cell;

use cugraft_scene::{Param, ParamKind};
use egui::{Slider, SliderClamping, Ui};

use super::{
    notices::{Notices, Tone},
    theme::one_line,
    typed,
};

/// With `is_bounded`, a typed value must be within its slider's range. `notices` hears why one is refused.
pub(super) fn show(
    ui: &mut Ui,
    params: &[Param],
    mut values: &mut [f64],
    is_bounded: bool,
    notices: &mut Notices,
) {
    for parts in params.chunk_by(|a, b| a.kind == ParamKind::Colour && a.whole_name() == b.whole_name()) {
        let own = values.split_off_mut(..parts.len()).expect("each parameter has a value");
        ui.horizontal_wrapped(|ui| {
            let is_moved = parts.iter().zip(&*own).any(|(param, value)| param.default != *value);
            let reset = ui.add_enabled(is_moved, egui::Button::new("⟲").small().frame(false));
            if reset.on_hover_text("Back to its default").clicked() {
                parts.iter().zip(&mut *own).for_each(|(param, value)| *value = param.default);
            }
            match control(ui, &parts[0], own).map(|text| typed::parse(&text, &parts[0], is_bounded)) {
                Some(Ok(value)) => own[0] = value,
                Some(Err(why)) => notices.flash(why, Tone::Error),
                None => {}
            }
        });
    }
}

pub(super) fn reset_button(ui: &mut Ui, params: &[Param], values: &mut [f64]) {
    if ui.button("reset all").clicked() {
        for (param, value) in params.iter().zip(values) {
            *value = param.default;
        }
    }
}

/// A colour has three values, and anything else one. Returns what has just been typed for it.
fn control(ui: &mut Ui, param: &Param, values: &mut [f64]) -> Option<String> {
    let typed = Cell::new(None);
    let name = one_line(&param.name);
    match (param.kind, values) {
        (_, [value]) if !param.choices.is_empty() => {
            for (index, name) in (0u32..).zip(&param.choices) {
                ui.selectable_value(value, index.into(), name);
            }
            ui.label(name);
        }
        (ParamKind::Flag, [value]) => {
            let mut is_set = *value != 0.0;
            ui.checkbox(&mut is_set, name);
            *value = is_set.into();
        }
        (_, [value]) => {
            // A slider that clamped would also round the value, and so change the scene untouched.
            let slider = Slider::new(value, param.range.clone())
                .clamping(SliderClamping::Edits)
                .logarithmic(param.is_logarithmic)
                .update_while_editing(false)
                .custom_parser(|text| {
                    typed.set(Some(text.to_owned()));
                    None
                });
            ui.add(if param.kind == ParamKind::Whole { slider.integer() } else { slider });
            // A slider's own label does not wrap, and would widen the panel.
            ui.label(name);
        }
        (_, parts) => {
            let mut light = [0, 1, 2].map(|index| parts[index] as f32);
            if ui.color_edit_button_rgb(&mut light).changed() {
                parts.copy_from_slice(&light.map(f64::from));
            }
            ui.label(one_line(param.whole_name()));
        }
    }
    typed.take()
}
