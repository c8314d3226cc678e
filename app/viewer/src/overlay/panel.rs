//! The panel on the left, from top to bottom.

use cugraft_error::Error;
use cugraft_formats::{MeshFormat, limits};
use cugraft_interop::LaunchMode;
use cugraft_render::Raster;
use cugraft_scene::built_in_name;
use cugraft_session::{Backend, FrameLoop, Session, SessionInternals, sight, snapshot::Snapshot};
use egui::{Atom, Button, Key, RichText, Ui};

use super::{
    curves::{CurveEditors, Outcome},
    graph::GraphView,
    keys,
    measurements::Measurements,
    notices::{Notices, Tone},
    objects::{self, ObjectList},
    plots,
    requests::Requests,
    sliders,
    theme::{self, counted, faint},
};
use crate::{
    controls::{Action, Change, Role, Save},
    input::KeyPress,
    present::PresenterInfo,
    widgets::{self, Widgets},
};

/// All that the panel shows and changes, for one frame.
pub(super) struct Panel<'a> {
    pub(super) session: &'a mut Session,
    pub(super) requests: &'a mut Requests,
    pub(super) notices: &'a mut Notices,
    pub(super) objects: &'a mut ObjectList,
    pub(super) curves: &'a mut CurveEditors,
    pub(super) measurements: &'a Measurements,
    pub(super) presenter: Option<PresenterInfo>,
    pub(super) reduced_size: Option<[u32; 2]>,
    pub(super) widgets: &'a Widgets,
    /// If the session shows one, its sliders are that one's.
    pub(super) snapshot: Option<&'a Snapshot>,
    pub(super) graph: Option<&'a GraphView>,
    /// Whether the graph is wanted, and has no room for a card of its own.
    pub(super) holds_graph: bool,
    /// Likewise, the plots that have none.
    pub(super) plots: &'a [(String, Vec<[f64; 2]>)],
}

impl Panel<'_> {
    pub(super) fn show(&mut self, ui: &mut Ui) {
        let FrameLoop { objects, world, .. } = self.session.frames_mut();
        objects.compact(world);
        self.heading(ui);
        self.tools(ui);
        if let Some([columns, rows]) = self.reduced_size {
            ui.label(format!("{columns}×{rows} samples, to keep up; pause for all"));
        }
        // A program's window is about its objects, unless there is only one.
        let objects_first = !self.is_standalone() && self.session.frames().world.objects.len() > 1;
        theme::scrolling(ui, |ui| {
            self.program_widgets(ui);
            self.scene_sliders(ui);
            // The list is above its sliders, so that its search field stays put as they come and go.
            if objects_first {
                self.objects(ui);
            }
            self.opacity_curves(ui);
            self.object_sliders(ui);
            if !self.plots.is_empty() {
                theme::section(ui, "Plots", |ui| plots::show(ui, self.plots));
            }
            theme::section(ui, "Times", |ui| self.timing(ui));
            if let Some(graph) = self.graph.filter(|_| self.holds_graph) {
                let is_timed = &mut self.requests.controls.times_steps;
                theme::section(ui, "The frame's graph", |ui| graph.show_with_switch(ui, is_timed));
            }
            if !objects_first {
                self.objects(ui);
            }
            theme::section(ui, "Drawing", |ui| self.drawing(ui));
        });
    }

    fn is_standalone(&self) -> bool {
        self.requests.role == Role::Standalone
    }

    fn heading(&mut self, ui: &mut Ui) {
        let name = self.session.frames().simulation.as_ref().map_or("cugraft", |it| it.scene.name());
        let name = RichText::new(name).size(16.0);
        ui.horizontal(|ui| {
            if self.is_standalone() {
                self.scene_menu(ui, name);
            } else {
                ui.label(name);
            }
            let paused = if self.requests.controls.is_paused { ", paused" } else { "" };
            ui.label(faint(format!("frame {}{paused}", self.session.frame().saturating_sub(1))));
        });
    }

    fn scene_menu(&mut self, ui: &mut Ui, name: RichText) {
        let Requests { scenes, actions, .. } = self.requests;
        let menu = egui::ComboBox::from_id_salt("scene").selected_text(name);
        menu.width(150.0).height(400.0).truncate().show_ui(ui, |ui| {
            for (index, path) in scenes.paths.iter().enumerate() {
                let file_name = path.file_name().unwrap_or_default().to_string_lossy();
                let name = built_in_name(path).unwrap_or(&file_name);
                if ui.selectable_value(&mut scenes.selected, index, name).clicked() {
                    actions.push(Action::Open(path.clone()));
                }
            }
        });
    }

    fn tools(&mut self, ui: &mut Ui) {
        ui.horizontal(|ui| {
            if self.requests.controls.is_paused {
                self.tool(ui, "▶", "Go on", Key::Space);
            } else {
                self.tool(ui, "⏸", "Pause", Key::Space);
            }
            self.tool(ui, "⏭", "Run one frame", Key::Period);
            if self.is_standalone() {
                self.tool(ui, "⏮", "Start again", Key::Backspace);
            }
            self.tool(ui, "📷", "Save a screenshot", Key::P);
            ui.menu_button("export", |ui| {
                for format in MeshFormat::ALL {
                    if ui.button(format!("as .{}", format.extension())).clicked() {
                        self.requests.actions.push(Action::Save(Save::Geometry(format)));
                    }
                }
            });
            self.tool(ui, "⛶", "Fullscreen", Key::F11);
            self.tool(ui, "👁", "Hide the overlay", Key::H);
            self.tool(ui, "?", "Keys", Key::F1);
        });
    }

    /// A button that does what `key` does.
    fn tool(&mut self, ui: &mut Ui, icon: &str, effect: &str, key: Key) {
        let button = ui.add(Button::new(icon).min_size([27.0, 20.0].into()));
        if button.on_hover_text(format!("{effect} ({})", keys::name(key))).clicked() {
            keys::press(self.requests, KeyPress { key, with_ctrl: false, is_repeat: false });
        }
    }

    fn devices(&self, ui: &mut Ui) {
        let frames = self.session.frames();
        let drawing = match frames.device().vulkan() {
            Some(device) => format!("Vulkan on {}", device.adapter().name),
            None => "kernels draw, with no Vulkan".into(),
        };
        let devices = format!("{}\n{drawing}", frames.compute().describe());
        let presenting = self.presenter.map_or("no display", |presenter| presenter.description);
        ui.label(faint(format!("{devices}\n{}; {presenting}", self.session.memory_path())));
    }

    fn timing(&mut self, ui: &mut Ui) {
        if self.is_standalone() {
            ui.horizontal(|ui| {
                for &mode in LaunchMode::ALL {
                    ui.selectable_value(&mut self.requests.controls.launch_mode, mode, mode.name());
                }
            });
        }
        ui.label(RichText::new(format!("A frame: {}", self.calls_in_words())).color(theme::HOST));
        ui.label(faint(self.launch_mode_in_words()));
        if self.is_standalone() {
            self.comparison(ui);
        }
        let lanes = self.session.frames().lane_names();
        self.measurements.times.show(ui, lanes);
        self.measurements.timeline.show(ui, lanes);
    }

    fn calls_in_words(&self) -> String {
        let calls = self.measurements.times.calls();
        let counts = [
            (
                calls.graph_launches,
                if self.session.backend() == Backend::Cpu { "call" } else { "graph launch" },
            ),
            (calls.kernel_launches, "kernel launch"),
            (calls.read_backs, "read-back"),
            (calls.allocations, "allocation"),
        ];
        let made = counts.into_iter().filter(|(count, _)| *count > 0);
        let made: Vec<_> = made.map(|(count, what)| counted(count, what)).collect();
        if made.is_empty() { "not yet measured".into() } else { made.join(", ") }
    }

    fn launch_mode_in_words(&self) -> String {
        match (self.requests.controls.launch_mode, self.graph.and_then(GraphView::summary)) {
            _ if self.snapshot.is_some() => {
                "These are the times to draw a snapshot, beside the program's loop.".into()
            }
            (LaunchMode::Graph, _) if self.session.backend() == Backend::Cpu => {
                "The CPU back end builds no graph. One call hands the frame's steps to a thread, \
                 as one launch hands a GPU its graph."
                    .into()
            }
            (LaunchMode::Graph, _) if self.session.raster() == Raster::Cuda => {
                "The frame and its drawing were recorded once, as a graph. One call replays it.".into()
            }
            (LaunchMode::Graph, Some(inside)) => format!(
                "The frame was recorded once, as a graph with {inside} between two semaphores. \
                 One call replays it."
            ),
            (LaunchMode::Graph, None) => "The frame has no kernels of its own. \
                 Its graph only hands the buffers over, by two semaphores."
                .into(),
            (LaunchMode::Stream, _) => "The host launches each kernel by itself, every frame. \
                 That is the work that a graph saves on a GPU."
                .into(),
            (LaunchMode::Blocking, _) => {
                "The host launches each kernel, waits for them, and then waits for the drawing.".into()
            }
            _ => {
                "The host launches each kernel, waits, and copies the geometry through its own memory.".into()
            }
        }
    }

    fn comparison(&mut self, ui: &mut Ui) {
        let button = Button::new((Atom::grow(), "Compare the launch modes", Atom::grow()))
            .fill(theme::ACCENT)
            .min_size([ui.available_width(), 22.0].into());
        if ui.add(button).on_hover_text("Runs a copy of the scene in each mode for a moment (C)").clicked() {
            self.requests.actions.push(Action::Compare);
        }
        if let Some(bars) = &self.measurements.bars {
            bars.show(ui);
        }
    }

    fn program_widgets(&mut self, ui: &mut Ui) {
        let widgets::State { sliders, values, buttons, .. } = &mut *self.widgets.lock();
        if sliders.is_empty() && buttons.is_empty() {
            return;
        }
        theme::section(ui, "Controls", |ui| {
            sliders::show(ui, sliders, values, true, self.notices);
            ui.horizontal_wrapped(|ui| {
                for (name, presses) in buttons {
                    *presses += u32::from(ui.button(theme::one_line(name)).clicked());
                }
            });
        });
    }

    fn scene_sliders(&mut self, ui: &mut Ui) {
        let is_standalone = self.is_standalone();
        let frames = self.session.frames_mut();
        let Some(simulation) = frames.simulation.as_mut().filter(|it| !it.params.is_empty()) else { return };
        let before = simulation.params.clone();
        let params = &simulation.blueprint.params;
        let hint = if self.requests.is_page {
            "Downloads the scene's file, with these as its defaults (Ctrl-S)"
        } else {
            "Makes them the defaults in the scene's file, or in a copy of a built-in scene (Ctrl-S)"
        };
        theme::section(ui, "Parameters", |ui| {
            sliders::show(ui, params, &mut simulation.params, false, self.notices);
            ui.horizontal(|ui| {
                sliders::reset_button(ui, params, &mut simulation.params);
                if is_standalone && ui.button("save these values").on_hover_text(hint).clicked() {
                    self.requests.actions.push(Action::Save(Save::SliderValues));
                }
            });
        });
        // The scene may not take the new values, as where it divides by one.
        if simulation.params != before
            && let Err(error) = frames.rehearse()
            && let Some(simulation) = &mut frames.simulation
        {
            simulation.params = before;
            self.refuse_move(&error);
        }
    }

    /// The sliders of a program's camera and objects. Of many objects, only the first that are listed show
    /// theirs.
    fn object_sliders(&mut self, ui: &mut Ui) {
        let mut listed = 0;
        let is_wanted = |name: &str| {
            let is_listed = self.objects.lists(name);
            listed += usize::from(is_listed);
            is_listed && listed <= objects::MAX_ROWS
        };
        let mut sliders = match self.snapshot {
            Some(snapshot) => snapshot.sliders_where(is_wanted),
            None => self.session.frames().objects.sliders_where(is_wanted),
        };
        sight::fit_clip_sliders(self.session.frames_mut(), &mut sliders);
        if sliders.is_empty() {
            return;
        }
        let (params, before): (Vec<_>, Vec<_>) = sliders.into_iter().map(|it| (it.param, it.value)).unzip();
        let mut values = before.clone();
        theme::section(ui, "Appearance", |ui| {
            sliders::show(ui, &params, &mut values, false, self.notices);
            ui.horizontal(|ui| {
                sliders::reset_button(ui, &params, &mut values);
                if listed > objects::MAX_ROWS {
                    ui.label(faint(format!(
                        "Search for the sliders of {} more.",
                        listed - objects::MAX_ROWS
                    )));
                }
            });
        });
        let moved = (0..values.len()).filter(|&index| values[index] != before[index]);
        let moves: Vec<_> = moved.map(|index| (params[index].name.clone(), values[index])).collect();
        if moves.is_empty() {
            return;
        }
        let change = Change::Sliders(moves);
        if self.snapshot.is_some() {
            self.requests.changes.push(change);
        } else if let Err(error) = change.apply(self.session) {
            self.refuse_move(&error);
        }
    }

    /// Of many volumes, only the first that are listed have editors.
    fn opacity_curves(&mut self, ui: &mut Ui) {
        let frames = self.session.frames();
        let id = |name| self.snapshot.map_or_else(|| frames.objects.id(name), |it| it.id(name));
        let volumes = frames.world.visible().filter(|it| it.geometry.as_volume().is_some());
        let listed = volumes.filter(|it| self.objects.lists(&it.name)).take(objects::MAX_ROWS);
        let listed = Vec::from_iter(listed.map(|object| (object, id(&object.name))));
        if listed.is_empty() {
            return;
        }
        // A program's window prints nothing, and no window has a clipboard.
        let copy_label =
            if self.requests.is_page { Some("copy") } else { self.is_standalone().then_some("print") };
        let mut outcome = None;
        theme::section(ui, "Opacity curves", |ui| outcome = self.curves.show(ui, &listed, copy_label));
        match outcome {
            Some(Outcome::Copy(text)) => self.requests.actions.push(Action::Copy(text)),
            // A snapshot's picture does not wait for the program.
            Some(Outcome::Change(change)) => match change.apply(self.session) {
                Ok(()) => self.requests.changes.extend(self.snapshot.map(|_| change)),
                Err(error) => self.refuse_move(&error),
            },
            None => {}
        }
    }

    fn refuse_move(&mut self, error: &Error) {
        self.notices.flash(format!("The slider cannot go there: {error}"), Tone::Error);
    }

    fn objects(&mut self, ui: &mut Ui) {
        let objects = &self.session.frames().world.objects;
        if !objects.is_empty() {
            theme::section(ui, "Objects", |ui| self.objects.show(ui, objects, &mut self.requests.actions));
        }
    }

    fn drawing(&mut self, ui: &mut Ui) {
        self.devices(ui);
        let Requests { controls, shows_graph, .. } = self.requests;
        ui.horizontal(|ui| {
            ui.label(faint("rasteriser"));
            let choices: &[_] = if controls.raster == Raster::Cuda {
                &[Raster::Cuda]
            } else {
                &[Raster::Hardware, Raster::Compute]
            };
            for &raster in choices {
                ui.selectable_value(&mut controls.raster, raster, raster.name());
            }
            ui.checkbox(&mut controls.is_wireframe, "wireframe");
        });
        ui.horizontal(|ui| {
            ui.checkbox(&mut controls.is_flat_out, "flat out");
            let can_wait =
                self.presenter.is_some_and(|presenter| presenter.has_vsync) && !controls.is_flat_out;
            ui.add_enabled(can_wait, egui::Checkbox::new(&mut controls.has_vsync, "vsync"))
                .on_disabled_hover_text("It needs a swapchain, and is off while flat out");
            ui.checkbox(shows_graph.get_or_insert_default(), "graph");
        });
        let frames = self.session.frames();
        let place = if self.session.backend() == Backend::Cuda { "GPU memory" } else { "Memory" };
        let total = frames.simulation.as_ref().map(|simulation| simulation.builder.setting.memory);
        let total = total.map_or(String::new(), |total| format!(" of {}", limits::in_words(total)));
        ui.label(faint(format!("{place} in use: {}{total}", limits::in_words(frames.bytes()))));
    }
}
