//! The overlay's colours and common shapes.

use std::time::Duration;

use egui::{Align2, Color32, RichText, Ui};

pub(super) const MARGIN: f32 = 12.0;
pub(super) const PADDING: f32 = 10.0;
pub(super) const TEXT: Color32 = Color32::from_gray(222);
pub(super) const FAINT: Color32 = Color32::from_rgb(146, 154, 168);
pub(super) const WELL: Color32 = Color32::from_rgb(8, 10, 14);
pub(super) const ACCENT: Color32 = Color32::from_rgb(44, 96, 172);
pub(super) const HOST: Color32 = Color32::from_rgb(255, 184, 77);
pub(super) const COMPUTE: Color32 = Color32::from_rgb(130, 210, 90);
pub(super) const VULKAN: Color32 = Color32::from_rgb(110, 180, 255);

pub(super) fn apply(context: &egui::Context) {
    context.set_theme(egui::Theme::Dark);
    context.all_styles_mut(|style| {
        (style.animation_time, style.interaction.selectable_labels) = (0.0, false);
        (style.spacing.item_spacing, style.spacing.button_padding) =
            (egui::vec2(6.0, 4.0), egui::vec2(6.0, 2.0));
        // Otherwise nothing shows that a panel has more below, until the pointer is over it.
        style.spacing.scroll.dormant_handle_opacity = 0.25;
        style.spacing.scroll.floating_width = 3.0;
        let visuals = &mut style.visuals;
        (visuals.window_fill, visuals.extreme_bg_color) = (Color32::from_rgb(20, 24, 33), WELL);
        (visuals.override_text_color, visuals.slider_trailing_fill) = (Some(TEXT), true);
        visuals.selection.bg_fill = Color32::from_rgb(58, 78, 116);
        visuals.widgets.noninteractive.bg_stroke.color = Color32::from_rgb(40, 46, 58);
        (visuals.widgets.inactive.bg_fill, visuals.widgets.inactive.weak_bg_fill) =
            (Color32::from_rgb(44, 51, 66), Color32::from_rgb(36, 42, 55));
    });
}

/// A dark card that stays in its place.
pub(super) fn panel(
    context: &egui::Context,
    id: &str,
    (align, offset): (Align2, [f32; 2]),
    width: f32,
    contents: impl FnOnce(&mut Ui),
) {
    let frame =
        egui::Frame::new().fill(Color32::from_rgb(14, 17, 24)).inner_margin(PADDING).corner_radius(8.0);
    egui::Area::new(egui::Id::new(id)).anchor(align, offset).constrain(false).fade_in(false).show(
        context,
        |ui| {
            frame.show(ui, |ui| {
                ui.set_width(width);
                contents(ui);
            })
        },
    );
}

/// It scrolls once it would come within `foot` of the bottom of the window.
pub(super) fn scrolling(ui: &mut Ui, foot: f32, contents: impl FnOnce(&mut Ui)) {
    let room = (ui.ctx().content_rect().bottom() - ui.cursor().top() - foot).max(40.0);
    egui::ScrollArea::vertical()
        .max_height(room)
        .min_scrolled_height(room)
        .auto_shrink([false, true])
        .show(ui, contents);
}

pub(super) fn faint(text: impl Into<String>) -> RichText {
    RichText::new(text).size(11.5).color(FAINT)
}

pub(super) fn in_words(time: Duration) -> String {
    let (number, unit) = match time.as_secs_f64() {
        seconds @ ..0.9995e-3 => (seconds * 1e6, "µs"),
        seconds @ ..0.9995 => (seconds * 1e3, "ms"),
        seconds => (seconds, "s"),
    };
    format!("{number:.0$} {unit}", usize::from(number < if unit == "µs" { 9.95 } else { 99.95 }))
}

/// Such as `1 kernel` or `40 kernels`.
pub(super) fn counted(count: u64, thing: &str) -> String {
    let ending = if count == 1 {
        ""
    } else if thing.ends_with("ch") {
        "es"
    } else {
        "s"
    };
    format!("{count} {thing}{ending}")
}
