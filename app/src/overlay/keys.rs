//! What each key does, and the card that says so.

use cugraft_session::FrameLoop;
use egui::{Align2, RichText};

use super::{Action, Overlay, theme};
use crate::{LaunchMode, Raster};

/// The keys' names with " or " between, what they do, and that itself.
type Binding = (&'static str, &'static str, fn(&mut Overlay));

const KEYS: &[Binding] = &[
    ("Space", "pause, or go on", |it| it.controls.is_paused ^= true),
    (".", "run one frame", |it| it.actions.push(Action::Step)),
    ("R", "reset the view", |it| it.actions.push(Action::ResetView)),
    ("G", "show or hide the graph", |it| it.shows_graph = Some(it.shows_graph != Some(true))),
    ("T", "colour the graph by time", |it| {
        (it.controls.times_steps, it.shows_graph) = (!it.controls.times_steps, Some(true))
    }),
    ("F", "run flat out", |it| it.controls.flat_out ^= true),
    ("V", "vsync", |it| it.controls.vsync ^= true),
    ("W", "wireframe", |it| it.controls.wireframe ^= true),
    ("X", "the other rasteriser", |it| {
        it.controls.raster =
            if it.controls.raster == Raster::Compute { Raster::Hardware } else { Raster::Compute }
    }),
    ("P", "save a screenshot", |it| it.actions.push(Action::Screenshot)),
    ("E", "export the geometry", |it| it.actions.push(Action::Export("ply"))),
    ("F11", "fullscreen", |it| it.controls.is_fullscreen ^= true),
    ("H", "hide or show the overlay", |it| it.is_hidden ^= true),
    ("F1 or ?", "these keys", |it| it.shows_keys ^= true),
    ("Escape", "close this, leave fullscreen, or quit", Overlay::back_out),
    ("Q or Ctrl-Q", "quit", |it| it.actions.push(Action::Quit)),
];

/// They would take the scene away from a program whose window this is.
const OWNERS_KEYS: &[Binding] = &[
    ("Backspace", "start again from frame 0", |it| it.actions.push(Action::Restart)),
    ("PageDown", "next scene", |it| it.open_neighbour(1)),
    ("PageUp", "previous scene", |it| it.open_neighbour(-1)),
    ("C", "compare the launch modes", |it| it.actions.push(Action::Compare)),
    ("Ctrl-S", "save the sliders' values", |it| it.actions.push(Action::SaveValues)),
];

fn bindings(is_guest: bool) -> impl Iterator<Item = &'static Binding> {
    OWNERS_KEYS.iter().filter(move |_| !is_guest).chain(KEYS)
}

impl Overlay {
    /// Takes a key's name, with a letter in capitals.
    pub(crate) fn press(&mut self, key: &str) {
        let mode = key.parse::<usize>().ok().and_then(|number| LaunchMode::ALL.get(number.checked_sub(1)?));
        self.controls.mode = mode.copied().filter(|_| !self.is_guest).unwrap_or(self.controls.mode);
        bindings(self.is_guest)
            .filter(|(names, ..)| names.split(" or ").any(|name| name == key))
            .for_each(|(.., act)| act(self));
    }

    fn back_out(&mut self) {
        if !std::mem::take(&mut self.shows_keys) && !std::mem::take(&mut self.controls.is_fullscreen) {
            self.actions.push(Action::Quit);
        }
    }

    fn open_neighbour(&mut self, by: isize) {
        self.picked = (self.picked as isize + by).rem_euclid(self.scenes.len() as isize) as usize;
        self.actions.push(Action::Open(self.scenes[self.picked].clone()));
    }
}

pub(super) fn show(context: &egui::Context, frames: &FrameLoop, is_guest: bool) {
    let buttons = frames.simulation.as_ref().map_or([false; 3], |it| it.blueprint.buttons);
    let [left, _, right] = buttons.map(|is_taken| if is_taken { "Ctrl-" } else { "" });
    let (left, right) = (format!("{left}Drag"), format!("{right}Right drag"));
    let moving = if frames.world.camera.is_some_and(|camera| camera.is_flat) { "pan" } else { "turn" };
    let others =
        [(&*left, moving), (&*right, "pan"), ("Wheel", "zoom"), ("Ctrl + or -", "size of the overlay")];
    let owners = [("Drop a file", "open it"), ("1 to 4", "launch mode")].into_iter().filter(|_| !is_guest);
    theme::panel(context, "keys", (Align2::CENTER_TOP, [0.0, theme::MARGIN]), 320.0, |ui| {
        context.move_to_top(ui.layer_id());
        theme::scrolling(ui, theme::MARGIN + theme::PADDING, |ui| {
            egui::Grid::new("keys").min_row_height(15.0).spacing([16.0, 2.0]).show(ui, |ui| {
                let bound = bindings(is_guest).map(|&(keys, effect, _)| (keys, effect));
                for (keys, effect) in others.into_iter().chain(owners).chain(bound) {
                    ui.label(
                        RichText::new(if keys == "." { "Full stop" } else { keys }).color(theme::VULKAN),
                    );
                    ui.label(effect);
                    ui.end_row();
                }
            });
        });
    });
}
