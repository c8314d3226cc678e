//! What is drawn over the scene. It moves the sliders itself, and notes all else that the user wants in
//! [`Requests`].

mod bars;
mod graph;
mod keys;
mod measurements;
mod notices;
mod objects;
mod panel;
mod plots;
mod requests;
mod sliders;
mod theme;
mod timeline;
mod times;

use cugraft_scene::SceneInternals;
use cugraft_session::{Session, SessionInternals};
use egui::{Align2, Rect, RichText, Ui};

use crate::{controls::Role, input::KeyPress, present::PresenterInfo};
use graph::GraphView;
use measurements::Measurements;
use objects::ObjectList;
use panel::Panel;
use requests::Requests;
use theme::{MARGIN, PADDING, faint};

pub(crate) use bars::{Bar, Bars};
pub(crate) use notices::{Notices, Tone};
pub(crate) use times::Sample;

/// The graph shows at first in a window that has this many points across, besides the scene's plots.
const MIN_WIDTH_FOR_GRAPH: f32 = 1100.0;
/// The graph stays above the legends if that leaves it this many points, and otherwise moves to their left.
const MIN_HEIGHT_ABOVE_LEGENDS: f32 = 360.0;

pub(crate) struct Overlay {
    pub(crate) requests: Requests,
    pub(crate) measurements: Measurements,
    pub(crate) notices: Notices,
    /// `None` where pictures reach no display.
    pub(crate) presenter: Option<PresenterInfo>,
    /// The samples of the last picture, if it had fewer than it should.
    pub(crate) reduced_size: Option<[u32; 2]>,
    graph: Option<GraphView>,
    objects: ObjectList,
}

impl Overlay {
    /// It starts the session's tracing.
    pub(crate) fn new(context: &egui::Context, session: &mut Session, role: Role) -> Self {
        theme::apply(context);
        session.frames_mut().ring.start_tracing();
        let mut notices = Notices::default();
        if role == Role::Embedded {
            notices.flash("H shows the objects, sliders and times, and F1 the keys".into(), Tone::News);
        }
        Self {
            requests: Requests::new(session, role),
            measurements: Measurements::default(),
            notices,
            presenter: None,
            reduced_size: None,
            graph: None,
            objects: ObjectList::default(),
        }
    }

    /// Forgets all about the scene that ran before this one, or before this version of it.
    pub(crate) fn follow_scene(&mut self, session: &Session) {
        if let Some(simulation) = &session.frames().simulation {
            self.requests.scenes.add(simulation.scene.path());
        }
        self.graph = None;
        self.measurements.bars = None;
        self.measurements.times.clear();
        self.notices.reload_error = None;
        self.notices.frame_error = None;
    }

    pub(crate) fn press(&mut self, press: KeyPress) {
        keys::press(&mut self.requests, press);
    }

    /// It keeps clear of `legends`, the area that they take at the right edge.
    pub(crate) fn show(&mut self, context: &egui::Context, session: &mut Session, legends: Option<Rect>) {
        let window = context.content_rect();
        let legends = legends.unwrap_or(Rect::from_pos(window.max));
        if self.requests.shows_graph.is_none() {
            let has_plots =
                session.frames().simulation.as_ref().is_some_and(|it| !it.blueprint.plots.is_empty());
            let width = context.content_rect().width() - if has_plots { plots::WIDTH } else { 0.0 };
            self.requests.shows_graph = Some(width >= MIN_WIDTH_FOR_GRAPH);
        }
        if !self.requests.is_hidden {
            self.update_graph(session);
            self.show_cards(context, session, legends);
        }
        if self.requests.shows_keys {
            keys::show(context, session.frames(), self.requests.role);
        }
        self.notices.show(context, window.right() - legends.left());
    }

    fn update_graph(&mut self, session: &Session) {
        let frames = session.frames();
        // With no scene, the ring may still have a program's graph.
        let plan = frames.simulation.as_ref().map_or(frames.ring.plan(), |it| &it.blueprint.plan);
        self.graph.take_if(|graph| !graph.suits(plan));
        let graph = self
            .graph
            .get_or_insert_with(|| GraphView::new(plan, session.frames().device().vulkan().is_some()));
        if self.requests.controls.times_steps {
            graph.add_times(&frames.ring.step_times());
        }
    }

    /// The panel is on the left, and the graph and the plots are on the right.
    fn show_cards(&mut self, context: &egui::Context, session: &mut Session, legends: Rect) {
        let shows_graph = self.requests.shows_graph == Some(true);
        let [beside_legends, above_legends] = (context.content_rect().max - legends.min).into();
        let is_graph_above = legends.top() >= MIN_HEIGHT_ABOVE_LEGENDS;
        let graph_inset = MARGIN + if is_graph_above { 0.0 } else { beside_legends };
        let graph_bottom_margin = MARGIN + PADDING + if is_graph_above { above_legends } else { 0.0 };
        let beside_graph = if shows_graph { graph_inset + graph::WIDTH + 2.0 * PADDING } else { 0.0 };
        let plots_inset = MARGIN + beside_graph.max(beside_legends);
        let has_plots = session.frames().simulation.as_ref().is_some_and(|it| !it.plots.rows.is_empty());
        let width_for_plots = MARGIN + panel::WIDTH + plots::WIDTH + 4.0 * PADDING + plots_inset;
        let has_room_for_plots = context.content_rect().width() >= width_for_plots;
        let mut panel = Panel {
            session,
            requests: &mut self.requests,
            notices: &mut self.notices,
            objects: &mut self.objects,
            measurements: &self.measurements,
            presenter: self.presenter,
            reduced_size: self.reduced_size,
            graph_summary: self.graph.as_ref().and_then(GraphView::summary),
            holds_plots: has_plots && !has_room_for_plots,
        };
        theme::card(context, "panel", Align2::LEFT_TOP, [MARGIN; 2], panel::WIDTH, |ui| panel.show(ui));
        if shows_graph {
            theme::card(context, "graph", Align2::RIGHT_TOP, [-graph_inset, MARGIN], graph::WIDTH, |ui| {
                self.show_graph(ui, graph_bottom_margin);
            });
        }
        if let Some(simulation) =
            session.frames().simulation.as_ref().filter(|_| has_plots && has_room_for_plots)
        {
            theme::card(context, "plots", Align2::RIGHT_TOP, [-plots_inset, MARGIN], plots::WIDTH, |ui| {
                plots::show(ui, simulation);
            });
        }
    }

    fn show_graph(&mut self, ui: &mut Ui, bottom_margin: f32) {
        let Some(graph) = &self.graph else { return };
        let is_timed = &mut self.requests.controls.times_steps;
        ui.horizontal(|ui| {
            ui.label(RichText::new("The frame's graph").size(14.0));
            ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
                let hint = "On a GPU the steps then run in a row, and frames are slower (T)";
                ui.checkbox(is_timed, "colour by time").on_hover_text(hint);
            });
        });
        if let Some(inside) = graph.summary() {
            ui.label(faint(format!("It has {inside}. Each waits only for those joined above it.")));
        }
        theme::scrolling(ui, bottom_margin, |ui| graph.show(ui, *is_timed));
    }
}
