//! The panel on the left, from top to bottom.

use cugraft_formats::limits;
use cugraft_session::SessionInternals;
use egui::{Button, RichText, Ui};

use super::{
    Action, Overlay, plots, sliders,
    theme::{self, counted, faint},
};
use crate::{Backend, LaunchMode, Raster, Session, internals::WithScene};

/// In a window with fewer points than this from top to bottom, the sliders come first.
const ROOMY_HEIGHT: f32 = 500.0;

impl Overlay {
    pub(super) fn panel(&mut self, ui: &mut Ui, session: &mut Session, holds_plots: bool) {
        self.heading(ui, session);
        self.tools(ui);
        theme::scrolling(ui, theme::MARGIN + theme::PADDING, |ui| {
            // The times would push the sliders out of sight.
            let is_crowded = holds_plots || ui.ctx().content_rect().height() < ROOMY_HEIGHT;
            let has_sliders = session.frames().simulation.as_ref().is_some_and(|it| !it.params.is_empty());
            if has_sliders && is_crowded {
                self.parameters(ui, session);
                ui.separator();
            }
            let devices = format!(
                "{}\nVulkan on {}",
                session.frames().compute().describe(),
                session.frames().device().adapter().name
            );
            ui.label(faint(format!("{devices}\n{}; {}", session.memory_path(), self.presenting)));
            ui.separator();
            if holds_plots {
                plots::show(ui, &session.simulation().blueprint.plots, &session.simulation().plots.rows);
                ui.separator();
            }
            self.launching(ui);
            self.times.show(ui, session.frames().compute().lane_name());
            self.timeline.show(ui, session.frames().compute().lane_name());
            if !self.is_guest {
                self.comparing(ui);
            }
            if has_sliders && !is_crowded {
                ui.separator();
                self.parameters(ui, session);
            }
            ui.separator();
            self.drawing(ui, session);
        });
    }

    fn comparing(&mut self, ui: &mut Ui) {
        let compare = Button::new((egui::Atom::grow(), "Compare the launch modes", egui::Atom::grow()))
            .fill(theme::ACCENT)
            .min_size([ui.available_width(), 22.0].into());
        let hint = "Runs a copy of the scene in each mode for a moment (C)";
        self.actions.extend(ui.add(compare).on_hover_text(hint).clicked().then_some(Action::Compare));
        self.bars.iter().for_each(|bars| bars.show(ui));
    }

    fn picker(&mut self, ui: &mut Ui, name: RichText) {
        let picker = egui::ComboBox::from_id_salt("scene").selected_text(name);
        picker.width(150.0).height(400.0).truncate().show_ui(ui, |ui| {
            for (index, scene) in self.scenes.iter().enumerate() {
                let name = scene.file_name().unwrap_or_default().to_string_lossy();
                let name = cugraft_scene::scene::lookup::built_in_name(scene).unwrap_or(&name);
                if ui.selectable_value(&mut self.picked, index, name).clicked() {
                    self.actions.push(Action::Open(scene.clone()));
                }
            }
        });
    }

    fn heading(&mut self, ui: &mut Ui, session: &Session) {
        ui.horizontal(|ui| {
            let name = RichText::new(session.name()).size(16.0);
            if self.is_guest {
                ui.label(name);
            } else {
                self.picker(ui, name);
            }
            let paused = if self.controls.is_paused { ", paused" } else { "" };
            ui.label(faint(format!("frame {}{paused}", session.frame().saturating_sub(1))));
        });
    }

    fn tools(&mut self, ui: &mut Ui) {
        ui.horizontal(|ui| {
            let mut tool = |ui: &mut Ui, icon: &str, what: &str, key: &str| {
                if ui
                    .add(Button::new(icon).min_size([27.0, 20.0].into()))
                    .on_hover_text(format!("{what} ({key})"))
                    .clicked()
                {
                    self.pressed = Some(key.to_owned());
                }
            };
            let (icon, what) = if self.controls.is_paused { ("▶", "Go on") } else { ("⏸", "Pause") };
            tool(ui, icon, what, "Space");
            tool(ui, "⏭", "Run one frame", ".");
            if !self.is_guest {
                tool(ui, "⏮", "Start again", "Backspace");
            }
            tool(ui, "📷", "Save a screenshot", "P");
            ui.menu_button("export", |ui| {
                for kind in ["ply", "obj", "glb"] {
                    self.actions
                        .extend(ui.button(format!("as .{kind}")).clicked().then_some(Action::Export(kind)));
                }
            });
            tool(ui, "⛶", "Fullscreen", "F11");
            tool(ui, "👁", "Hide the overlay", "H");
            tool(ui, "?", "Keys", "F1");
        });
        self.pressed.take().into_iter().for_each(|key| self.press(&key));
    }

    fn launching(&mut self, ui: &mut Ui) {
        if !self.is_guest {
            ui.horizontal(|ui| {
                LaunchMode::ALL
                    .iter()
                    .for_each(|&mode| _ = ui.selectable_value(&mut self.controls.mode, mode, mode.name()));
            });
        }
        let calls = self.times.calls();
        let counts = [
            (calls.graph_launches, "graph launch"),
            (calls.kernel_launches, "kernel launch"),
            (calls.read_backs, "read-back"),
            (calls.allocations, "allocation"),
        ];
        let counts = Vec::from_iter(
            counts.into_iter().filter(|(count, _)| *count > 0).map(|(count, what)| counted(count, what)),
        );
        let counts = if counts.is_empty() { "not yet measured".into() } else { counts.join(", ") };
        ui.label(RichText::new(format!("A frame: {counts}")).color(theme::HOST));
        let inside = self.graph.as_ref().and_then(|graph| graph.summary());
        ui.label(faint(match self.controls.mode {
            LaunchMode::Graph => match inside {
                Some(inside) => format!("The frame was recorded once, as a graph with {inside} between two semaphores. One call replays it."),
                None => "The frame has no kernels of its own. Its graph only hands the buffers over, by two semaphores.".into(),
            },
            LaunchMode::Stream => "The host launches each kernel by itself, every frame. That is the work that a graph saves.".into(),
            LaunchMode::Blocking => "The host launches each kernel, waits for them, and then waits for the drawing.".into(),
            _ => "The host launches each kernel, waits, and copies the geometry through its own memory.".into(),
        }));
    }

    fn parameters(&mut self, ui: &mut Ui, session: &mut Session) {
        let Some(simulation) = &mut session.frames_mut().simulation else { return };
        let params = &simulation.blueprint.params;
        sliders::show(ui, params, &mut simulation.params);
        ui.horizontal(|ui| {
            if ui.button("reset all").clicked() {
                simulation.params = params.iter().map(|param| param.default).collect();
            }
            if self.is_guest {
                return;
            }
            let hint =
                "Makes them the defaults in the scene's file, or in a copy of a built-in scene (Ctrl-S)";
            self.actions.extend(
                ui.button("save these values").on_hover_text(hint).clicked().then_some(Action::SaveValues),
            );
        });
    }

    fn drawing(&mut self, ui: &mut Ui, session: &Session) {
        let controls = &mut self.controls;
        ui.horizontal(|ui| {
            ui.label(faint("rasteriser"));
            [Raster::Hardware, Raster::Compute]
                .into_iter()
                .for_each(|raster| _ = ui.selectable_value(&mut controls.raster, raster, raster.name()));
            ui.checkbox(&mut controls.wireframe, "wireframe");
        });
        ui.horizontal(|ui| {
            ui.checkbox(&mut controls.flat_out, "flat out");
            let vsync = egui::Checkbox::new(&mut controls.vsync, "vsync");
            ui.add_enabled(self.has_vsync && !controls.flat_out, vsync)
                .on_disabled_hover_text("It needs a swapchain, and is off while flat out");
            ui.checkbox(self.shows_graph.get_or_insert_default(), "graph");
        });
        let place = if session.backend() == Backend::Cuda { "GPU memory" } else { "Memory" };
        let [used, all] =
            [session.frames().bytes(), session.frames().compute().memory()].map(limits::in_words);
        ui.label(faint(format!("{place} in use: {used} of {all}")));
    }
}
