//! What each key does, and the card that says so.

use std::mem;

use cugraft_formats::MeshFormat;
use cugraft_interop::LaunchMode;
use cugraft_render::Raster;
use cugraft_session::FrameLoop;
use egui::{Key, RichText, Ui};

use super::{requests::Requests, theme};
use crate::{
    controls::{Action, Role, Save},
    input::KeyPress,
};

/// A key, alone or with Ctrl.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Shortcut {
    Plain(Key),
    Ctrl(Key),
}

use Shortcut::{Ctrl, Plain};

struct Binding {
    shortcuts: &'static [Shortcut],
    /// For the card.
    effect: &'static str,
    run: fn(&mut Requests),
}

const fn bind(shortcuts: &'static [Shortcut], effect: &'static str, run: fn(&mut Requests)) -> Binding {
    Binding { shortcuts, effect, run }
}

const BINDINGS: &[Binding] = &[
    bind(&[Plain(Key::Space)], "pause, or go on", |it| it.controls.is_paused ^= true),
    bind(&[Plain(Key::Period)], "run one frame", step),
    bind(&[Plain(Key::R)], "reset the view", |it| it.actions.push(Action::ResetView)),
    bind(&[Plain(Key::G)], "show or hide the graph", |it| {
        it.shows_graph = Some(it.shows_graph != Some(true))
    }),
    bind(&[Plain(Key::T)], "colour the graph by time", toggle_step_times),
    bind(&[Plain(Key::F)], "run flat out", |it| it.controls.is_flat_out ^= true),
    bind(&[Plain(Key::V)], "vsync", |it| it.controls.has_vsync ^= true),
    bind(&[Plain(Key::W)], "wireframe", |it| it.controls.is_wireframe ^= true),
    bind(&[Plain(Key::X)], "the other rasteriser", switch_rasteriser),
    bind(&[Plain(Key::P)], "save a screenshot", |it| save(it, Save::Screenshot)),
    bind(&[Plain(Key::E)], "export the geometry", |it| save(it, Save::Geometry(MeshFormat::Ply))),
    bind(&[Plain(Key::F11)], "fullscreen", |it| it.controls.is_fullscreen ^= true),
    bind(&[Plain(Key::H)], "hide or show the overlay", |it| it.is_hidden ^= true),
    bind(&[Plain(Key::F1), Plain(Key::Questionmark)], "these keys", |it| it.shows_keys ^= true),
    bind(&[Plain(Key::Escape)], "close this, leave fullscreen, or quit", back_out),
    bind(&[Plain(Key::Q), Ctrl(Key::Q)], "quit", |it| it.wants_to_quit = true),
];

/// An embedded viewer lacks these, since they would take the scene away from its program.
const STANDALONE_BINDINGS: &[Binding] = &[
    bind(&[Plain(Key::Backspace)], "start again from frame 0", |it| it.actions.push(Action::Restart)),
    bind(&[Plain(Key::PageDown)], "next scene", |it| it.open_neighbour(1)),
    bind(&[Plain(Key::PageUp)], "previous scene", |it| it.open_neighbour(-1)),
    bind(&[Plain(Key::C)], "compare the launch modes", |it| it.actions.push(Action::Compare)),
    bind(&[Ctrl(Key::S)], "save the sliders' values", |it| save(it, Save::SliderValues)),
];

/// In a standalone viewer, these choose from [`LaunchMode::ALL`].
const LAUNCH_MODE_KEYS: [Key; 4] = [Key::Num1, Key::Num2, Key::Num3, Key::Num4];

fn bindings(role: Role) -> impl Iterator<Item = &'static Binding> {
    STANDALONE_BINDINGS.iter().filter(move |_| role == Role::Standalone).chain(BINDINGS)
}

fn step(requests: &mut Requests) {
    requests.controls.is_paused = true;
    requests.steps += 1;
}

fn toggle_step_times(requests: &mut Requests) {
    requests.controls.times_steps ^= true;
    requests.shows_graph = Some(true);
}

fn switch_rasteriser(requests: &mut Requests) {
    let raster = &mut requests.controls.raster;
    *raster = if *raster == Raster::Compute { Raster::Hardware } else { Raster::Compute };
}

fn save(requests: &mut Requests, what: Save) {
    requests.actions.push(Action::Save(what));
}

/// A browser's user presses Escape to leave fullscreen, and must not end a long run by that.
fn back_out(requests: &mut Requests) {
    if !mem::take(&mut requests.shows_keys)
        && !mem::take(&mut requests.controls.is_fullscreen)
        && !requests.is_page
    {
        requests.wants_to_quit = true;
    }
}

pub(super) fn press(requests: &mut Requests, KeyPress { key, with_ctrl, is_repeat }: KeyPress) {
    // Only the key that runs one frame repeats, and no faster than the frames.
    if is_repeat && (key != Key::Period || requests.steps > 0) {
        return;
    }
    let shortcut = if with_ctrl { Ctrl(key) } else { Plain(key) };
    if let Some(binding) = bindings(requests.role).find(|binding| binding.shortcuts.contains(&shortcut)) {
        (binding.run)(requests);
    }
    let mut modes = LAUNCH_MODE_KEYS.into_iter().zip(LaunchMode::ALL);
    if requests.role == Role::Standalone
        && let Some((_, &mode)) = modes.find(|&(key, _)| Plain(key) == shortcut)
    {
        requests.controls.launch_mode = mode;
    }
}

/// What the card calls a key.
pub(super) fn name(key: Key) -> &'static str {
    match key {
        Key::Period => "Full stop",
        Key::Questionmark => "?",
        _ => key.name(),
    }
}

impl Binding {
    fn keys(&self) -> String {
        let names = self.shortcuts.iter().map(|&shortcut| match shortcut {
            Plain(key) => name(key).into(),
            Ctrl(key) => format!("Ctrl-{}", name(key)),
        });
        names.collect::<Vec<String>>().join(" or ")
    }
}

/// Each input, and its effect.
fn card_rows(frames: &FrameLoop, &Requests { role, is_page, .. }: &Requests) -> Vec<(String, &'static str)> {
    let taken = frames.simulation.as_ref().map_or([false; 3], |simulation| simulation.blueprint.buttons);
    let [left, _, right] = taken.map(|is_taken| if is_taken { "Ctrl-" } else { "" });
    let is_flat = frames.world.camera.is_some_and(|camera| camera.is_flat);
    let mut rows = vec![
        (format!("{left}Drag"), if is_flat { "pan" } else { "turn" }),
        (format!("{right}Right drag"), "pan"),
        ("Wheel".into(), "zoom"),
        (format!("{left}Click"), "say what is there"),
        (format!("{left}Double click"), "turn about that point"),
        ("Ctrl + or -".into(), "size of the overlay"),
    ];
    if is_page {
        rows.push(("Two fingers".into(), "pan and zoom"));
    }
    if role == Role::Standalone {
        rows.extend((!is_page).then(|| ("Drop a file".into(), "open it")));
        rows.push(("1 to 4".into(), "launch mode"));
    }
    let applies =
        |binding: &&Binding| !is_page || ![Key::Escape, Key::V].map(Plain).contains(&binding.shortcuts[0]);
    rows.extend(bindings(role).filter(applies).map(|binding| (binding.keys(), binding.effect)));
    rows
}

pub(super) fn show(ui: &mut Ui, frames: &FrameLoop, requests: &mut Requests) {
    theme::scrolling(ui, |ui| {
        egui::Grid::new("keys").min_row_height(15.0).spacing([16.0, 2.0]).show(ui, |ui| {
            for (input, effect) in card_rows(frames, requests) {
                ui.label(RichText::new(input).color(theme::VULKAN));
                ui.label(effect);
                ui.end_row();
            }
        });
        requests.shows_keys &= !ui.button("close").clicked();
    });
}
