//! What is drawn over the scene, and the controls on it. It only notes what the user wants: the window acts on that.

pub(crate) mod bars;
mod graph;
mod keys;
mod notices;
mod panel;
mod plots;
mod sliders;
mod theme;
mod timeline;
pub(crate) mod times;

use std::path::{Path, PathBuf};

use cugraft_session::SessionInternals;
use egui::{Align2, RichText};

use crate::{LaunchMode, Raster, Scene, Session};
use graph::GraphView;
use theme::{MARGIN, PADDING, faint};

const WIDTH: f32 = 300.0;
/// The graph shows at first in a window that is this wide, in points, beside the scene's plots.
const ROOMY: f32 = 1100.0;
/// What the graph leaves free below it, for a legend.
const FOOT: f32 = 104.0;

/// What the user has chosen.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Controls {
    pub(crate) mode: LaunchMode,
    pub(crate) raster: Raster,
    pub(crate) wireframe: bool,
    pub(crate) times_steps: bool,
    pub(crate) flat_out: bool,
    pub(crate) vsync: bool,
    pub(crate) is_paused: bool,
    pub(crate) is_fullscreen: bool,
}

/// What the user has asked to be done once.
#[derive(PartialEq, Eq)]
pub(crate) enum Action {
    Step,
    Restart,
    ResetView,
    Compare,
    Screenshot,
    /// With the file's extension.
    Export(&'static str),
    SaveValues,
    Open(PathBuf),
    Quit,
}

pub(crate) struct Overlay {
    pub(crate) controls: Controls,
    pub(crate) actions: Vec<Action>,
    pub(crate) times: times::Times,
    pub(crate) bars: Option<bars::Bars>,
    pub(crate) notices: notices::Notices,
    /// How pictures reach the viewer, and whether that way can wait for the display.
    pub(crate) presenting: &'static str,
    pub(crate) has_vsync: bool,
    /// Whether the buffers are another program's, so that no control may replace, clear or copy the scene.
    pub(crate) is_guest: bool,
    timeline: timeline::Timeline,
    graph: Option<GraphView>,
    /// The built-in scenes and the files that have been opened, and the one that was picked last.
    scenes: Vec<PathBuf>,
    picked: usize,
    /// The key of a button that was just clicked.
    pressed: Option<String>,
    is_hidden: bool,
    shows_keys: bool,
    /// `None` until the window's size is known.
    shows_graph: Option<bool>,
}

impl Overlay {
    /// It starts the session's tracing.
    pub(crate) fn new(context: &egui::Context, session: &mut Session) -> Self {
        theme::apply(context);
        session.frames_mut().ring.start_tracing();
        let mut overlay = Self {
            controls: Controls {
                mode: session.frames().ring.mode(),
                raster: session.raster(),
                wireframe: session.frames().world.is_wireframe,
                times_steps: false,
                flat_out: false,
                vsync: true,
                is_paused: false,
                is_fullscreen: false,
            },
            actions: Vec::new(),
            times: Default::default(),
            bars: None,
            notices: Default::default(),
            presenting: "no display",
            has_vsync: false,
            is_guest: false,
            timeline: Default::default(),
            graph: None,
            scenes: Scene::built_in().iter().copied().map(cugraft_scene::scene::lookup::built_in).collect(),
            picked: 0,
            pressed: None,
            is_hidden: false,
            shows_keys: false,
            shows_graph: None,
        };
        overlay.follow(session);
        session.frames().simulation.iter().for_each(|it| overlay.pick(&it.scene.given));
        overlay
    }

    /// A guest's window starts with the picture alone.
    pub(crate) fn become_guest(&mut self) {
        (self.is_guest, self.is_hidden) = (true, true);
        self.notices.pass("H shows the sliders and times, and F1 the keys".to_owned(), false);
    }

    /// Forgets all about the scene that ran before this one, or before this version.
    pub(crate) fn follow(&mut self, session: &Session) {
        let Some(simulation) = &session.frames().simulation else { return };
        let given = &simulation.scene.given;
        // A scene that arrives must not move the pick, which keys may have moved on since.
        if !self.scenes.contains(given) {
            self.scenes.push(given.clone());
            self.pick(given);
        }
        (self.graph, self.bars, self.times, self.notices.problem, self.notices.obstacle) = Default::default();
    }

    /// The keys for the next and the previous scene go on from this one, if it is in the list.
    pub(crate) fn pick(&mut self, scene: &Path) {
        self.picked = self.scenes.iter().position(|known| known == scene).unwrap_or(self.picked);
    }

    /// Takes in a frame that has run. `at_once` says that it will be looked at by itself, as a still picture is.
    pub(crate) fn record(&mut self, session: &Session, sample: times::Sample, at_once: bool) {
        self.times.record(sample);
        self.timeline.update(&session.frames().logs.spans, at_once);
    }

    pub(crate) fn show(&mut self, context: &egui::Context, session: &mut Session) {
        let simulation = session.frames().simulation.as_ref();
        let for_plots =
            if simulation.is_none_or(|it| it.blueprint.plots.is_empty()) { 0.0 } else { plots::WIDTH };
        let no_plan = cugraft_interop::Plan::new();
        let plan = simulation.map_or(&no_plan, |it| &it.blueprint.plan);
        let is_roomy = context.content_rect().width() - for_plots >= ROOMY;
        let shows_graph = *self.shows_graph.get_or_insert(is_roomy && !self.is_guest);
        if !self.graph.as_ref().is_some_and(|graph| graph.suits(plan)) {
            self.graph = Some(GraphView::new(plan));
        }
        if let Some(graph) = self.graph.as_mut().filter(|_| self.controls.times_steps) {
            graph.take_times(&session.frames().ring.step_times());
        }
        if !self.is_hidden {
            let inset = MARGIN + if shows_graph { graph::WIDTH + 2.0 * PADDING + MARGIN } else { 0.0 };
            let has_plots = simulation.is_some_and(|it| !it.plots.rows.is_empty());
            // Without that, they go in the panel.
            let has_room =
                context.content_rect().width() >= MARGIN + WIDTH + plots::WIDTH + 4.0 * PADDING + inset;
            theme::panel(context, "panel", (Align2::LEFT_TOP, [MARGIN; 2]), WIDTH, |ui| {
                self.panel(ui, session, has_plots && !has_room)
            });
            if shows_graph {
                theme::panel(context, "graph", (Align2::RIGHT_TOP, [-MARGIN, MARGIN]), graph::WIDTH, |ui| {
                    self.graph_panel(ui)
                });
            }
            if has_plots && has_room {
                theme::panel(context, "plots", (Align2::RIGHT_TOP, [-inset, MARGIN]), plots::WIDTH, |ui| {
                    session
                        .frames()
                        .simulation
                        .iter()
                        .for_each(|it| plots::show(ui, &it.blueprint.plots, &it.plots.rows))
                });
            }
        }
        if self.shows_keys {
            keys::show(context, session.frames(), self.is_guest);
        }
        self.notices.show(context);
    }

    fn graph_panel(&mut self, ui: &mut egui::Ui) {
        let Some(graph) = &self.graph else { return };
        ui.horizontal(|ui| {
            ui.label(RichText::new("The frame's graph").size(14.0));
            ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
                let hint = "On a GPU the steps then run in a row, and frames are slower (T)";
                ui.checkbox(&mut self.controls.times_steps, "colour by time").on_hover_text(hint);
            });
        });
        if let Some(inside) = graph.summary() {
            ui.label(faint(format!("It has {inside}. Each waits only for those joined above it.")));
        }
        let foot = FOOT * (ui.ctx().content_rect().height() / 720.0).max(1.0);
        theme::scrolling(ui, foot, |ui| graph.show(ui, self.controls.times_steps));
    }
}
