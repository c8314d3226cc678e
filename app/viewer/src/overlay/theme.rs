//! The overlay's colours and common shapes.

use std::time::Duration;

use egui::{
    Color32, Rect, RichText, Ui,
    scroll_area::{DragScroll, ScrollSource},
};
use egui_plot::Plot;

pub(super) const MARGIN: f32 = 12.0;
pub(super) const PADDING: f32 = 10.0;
/// At the right of a row that scrolls.
pub(super) const SCROLL_BAR_ROOM: f32 = 8.0;
pub(super) const CARD: Color32 = Color32::from_rgb(14, 17, 24);
pub(super) const TEXT: Color32 = Color32::from_gray(222);
pub(super) const FAINT: Color32 = Color32::from_rgb(146, 154, 168);
pub(super) const PLOT_BACKGROUND: Color32 = Color32::from_rgb(8, 10, 14);
pub(super) const ACCENT: Color32 = Color32::from_rgb(44, 96, 172);
pub(super) const HOST: Color32 = Color32::from_rgb(255, 184, 77);
pub(super) const COMPUTE: Color32 = Color32::from_rgb(130, 210, 90);
pub(super) const VULKAN: Color32 = Color32::from_rgb(110, 180, 255);

/// More than any row has room for.
const MAX_NAME_CHARS: usize = 200;

pub(super) fn apply(context: &egui::Context) {
    context.set_theme(egui::Theme::Dark);
    context.all_styles_mut(|style| {
        style.animation_time = 0.0;
        style.interaction.selectable_labels = false;
        style.spacing.item_spacing = egui::vec2(6.0, 4.0);
        style.spacing.button_padding = egui::vec2(6.0, 2.0);
        // Otherwise nothing shows that a panel has more below, until the pointer is over it.
        style.spacing.scroll.dormant_handle_opacity = 0.25;
        style.spacing.scroll.floating_width = 3.0;
        let visuals = &mut style.visuals;
        visuals.window_fill = Color32::from_rgb(20, 24, 33);
        visuals.extreme_bg_color = PLOT_BACKGROUND;
        visuals.override_text_color = Some(TEXT);
        visuals.slider_trailing_fill = true;
        visuals.selection.bg_fill = Color32::from_rgb(58, 78, 116);
        visuals.widgets.noninteractive.bg_stroke.color = Color32::from_rgb(40, 46, 58);
        visuals.widgets.inactive.bg_fill = Color32::from_rgb(44, 51, 66);
        visuals.widgets.inactive.weak_bg_fill = Color32::from_rgb(36, 42, 55);
    });
}

/// A dark card at the top of `area`, which it never leaves. It has that width, and the height of its contents.
pub(super) fn card(context: &egui::Context, id: &str, area: Rect, contents: impl FnOnce(&mut Ui)) {
    let frame = egui::Frame::new().fill(CARD).inner_margin(PADDING).corner_radius(8.0);
    egui::Area::new(egui::Id::new(id)).fixed_pos(area.min).constrain(false).fade_in(false).show(
        context,
        |ui| {
            ui.set_clip_rect(area);
            frame.show(ui, |ui| {
                ui.set_width(area.width() - 2.0 * PADDING);
                contents(ui);
            })
        },
    );
}

/// The last part of a card, which scrolls once it would pass the card's area.
pub(super) fn scrolling(ui: &mut Ui, contents: impl FnOnce(&mut Ui)) {
    let room = (ui.clip_rect().bottom() - ui.cursor().top() - PADDING).max(20.0);
    egui::ScrollArea::vertical()
        .max_height(room)
        .min_scrolled_height(room)
        .auto_shrink([false, true])
        .scroll_source(ScrollSource { drag: DragScroll::Always, ..ScrollSource::default() })
        .show(ui, contents);
}

/// A part of the panel that folds at a click on its title.
pub(super) fn section(ui: &mut Ui, title: &str, contents: impl FnOnce(&mut Ui)) {
    let header = egui::CollapsingHeader::new(faint(title).size(12.5)).id_salt(title).default_open(true);
    header.show_unindented(ui, contents);
}

/// A plot that the pointer leaves alone. The wheel would otherwise move its line away from its labels.
pub(super) fn still_plot<'a>(id: &str) -> Plot<'a> {
    Plot::new(id)
        .show_x(false)
        .show_y(false)
        .sense(egui::Sense::empty())
        .allow_scroll(false)
        .allow_zoom(false)
}

pub(super) fn faint(text: impl Into<String>) -> RichText {
    RichText::new(text).size(11.5).color(FAINT)
}

/// A user's name for something, on one line and of a length that is quick to lay out. A control character is
/// written as its escape, such as `\n`.
pub(super) fn one_line(name: &str) -> String {
    let mut line = String::new();
    for character in name.chars().take(MAX_NAME_CHARS) {
        if character.is_control() {
            line.extend(character.escape_default());
        } else {
            line.push(character);
        }
    }
    line
}

/// Such as `8.5 µs`, `350 µs` or `16.7 ms`.
pub(super) fn in_words(time: Duration) -> String {
    let with_unit = |number: f64, unit: &str, whole_from: f64| {
        let decimals = usize::from(number < whole_from);
        format!("{number:.decimals$} {unit}")
    };
    match time.as_secs_f64() {
        seconds @ ..0.9995e-3 => with_unit(seconds * 1e6, "µs", 9.95),
        seconds @ ..0.9995 => with_unit(seconds * 1e3, "ms", 99.95),
        seconds => with_unit(seconds, "s", 99.95),
    }
}

/// Such as `1 kernel` or `40 kernels`.
pub(super) fn counted(count: u64, thing: &str) -> String {
    match count {
        1 => format!("1 {thing}"),
        _ if thing.ends_with("ch") => format!("{count} {thing}es"),
        _ => format!("{count} {thing}s"),
    }
}

/// Enough significant figures to tell the values of a range apart.
pub(super) fn figures_for([low, high]: [f64; 2]) -> usize {
    let needed = if high > low { (high.abs().max(low.abs()) / (high - low)).log10() } else { 0.0 };
    2 + needed.clamp(1.0, 14.0) as usize
}

/// Rounded to so many significant figures.
pub(super) fn in_figures(value: f64, figures: usize) -> String {
    let rounded: f64 = format!("{value:.0$e}", figures - 1).parse().unwrap_or(value);
    match rounded.abs() {
        0.0 | 1e-3..1e7 => format!("{rounded}"),
        _ => format!("{rounded:e}"),
    }
}
