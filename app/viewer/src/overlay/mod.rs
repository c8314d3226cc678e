//! What is drawn over the scene. It moves the sliders itself, and notes all else that the user wants in
//! [`Requests`].

mod bars;
mod curves;
mod graph;
mod keys;
mod layout;
mod measurements;
mod notices;
mod objects;
mod panel;
mod picked;
mod plots;
mod requests;
mod sliders;
mod theme;
mod timeline;
mod times;
mod typed;

use cugraft_render::annotations::legends_area;
use cugraft_render::camera::Framing;
use cugraft_scene::SceneInternals;
use cugraft_session::{Session, SessionInternals, snapshot::Snapshot};
use egui::{Rect, RichText};

use crate::{controls::Role, input::KeyPress, present::PresenterInfo, widgets::Widgets};
use curves::CurveEditors;
use graph::GraphView;
use layout::{Cards, Layout};
use measurements::Measurements;
use objects::ObjectList;
use panel::Panel;
use requests::Requests;

pub(crate) use bars::{Bar, Bars};
pub(crate) use notices::{Notices, Tone};
pub(crate) use picked::describe as describe_pick;
pub(crate) use times::Sample;

/// The graph shows at first in a window that has this many points across, besides the scene's plots.
const MIN_WIDTH_FOR_GRAPH: f32 = 1100.0;

pub(crate) struct Overlay {
    pub(crate) requests: Requests,
    pub(crate) measurements: Measurements,
    pub(crate) notices: Notices,
    /// `None` where pictures reach no display.
    pub(crate) presenter: Option<PresenterInfo>,
    /// The samples of the last picture, if it had fewer than it should.
    pub(crate) reduced_size: Option<[u32; 2]>,
    /// Another session's world, if that is what the viewer shows.
    pub(crate) snapshot: Option<Snapshot>,
    /// Puts the scene in the middle of what the cards have left.
    pub(crate) framing: Framing,
    pub(crate) curves: CurveEditors,
    widgets: Widgets,
    /// Whether it has been laid out, and whether that was with a loop's widgets.
    has_started: bool,
    has_had_widgets: bool,
    graph: Option<GraphView>,
    objects: ObjectList,
}

impl Overlay {
    /// It starts the session's tracing.
    pub(crate) fn new(
        context: &egui::Context,
        session: &mut Session,
        role: Role,
        is_page: bool,
        widgets: Widgets,
    ) -> Self {
        theme::apply(context);
        session.frames_mut().ring.start_tracing();
        let mut notices = Notices::default();
        if role == Role::Embedded && !is_page {
            notices.flash("H shows the objects, sliders and times, and F1 the keys".into(), Tone::News);
        }
        Self {
            requests: Requests::new(session, role, is_page),
            measurements: Measurements::default(),
            notices,
            presenter: None,
            reduced_size: None,
            snapshot: None,
            framing: Framing::default(),
            curves: CurveEditors::default(),
            widgets,
            has_started: false,
            has_had_widgets: false,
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
        self.curves.forget_volumes();
        self.measurements.bars = None;
        self.measurements.times.clear();
        self.notices.reload_error = None;
        self.notices.frame_error = None;
        self.notices.picked = None;
    }

    pub(crate) fn press(&mut self, press: KeyPress) {
        keys::press(&mut self.requests, press);
    }

    /// It keeps clear of the picture's legends.
    pub(crate) fn show(&mut self, context: &egui::Context, session: &mut Session) {
        let window = context.content_rect();
        self.choose_first_cards(window, session);
        self.curves.begin_layout(session.frames_mut());
        let is_shown = !self.requests.is_hidden;
        let plots = if is_shown { plots::gather(session.frames(), &self.widgets) } else { Vec::new() };
        let graph = is_shown && self.requests.shows_graph == Some(true);
        let wanted =
            Cards { panel: is_shown, graph, plots: !plots.is_empty(), keys: self.requests.shows_keys };
        let legends = legends_area(&session.frames().world, session.frames().size());
        let legends = legends.map(|area| area / context.pixels_per_point());
        let mut layout = Layout::new(window, legends, wanted);
        self.framing = layout.framing(session.frames().world.camera.is_none_or(|camera| camera.is_flat));
        self.notices.may_be_torn = self.snapshot.as_ref().is_some_and(|snapshot| snapshot.may_be_torn);
        if let Some(taken) = self.notices.show(context, layout.messages()) {
            layout.make_room_for(taken);
        }
        if is_shown {
            self.update_graph(session);
        }
        let cards = layout.cards;
        if let Some(area) = cards.panel {
            let is_held = |card: Option<Rect>| card.is_none() && cards.keys.is_none();
            let mut panel = Panel {
                session,
                requests: &mut self.requests,
                notices: &mut self.notices,
                objects: &mut self.objects,
                curves: &mut self.curves,
                measurements: &self.measurements,
                widgets: &self.widgets,
                snapshot: self.snapshot.as_ref(),
                presenter: self.presenter,
                reduced_size: self.reduced_size,
                graph: self.graph.as_ref(),
                holds_graph: graph && is_held(cards.graph),
                plots: if is_held(cards.plots) { &plots } else { &[] },
            };
            theme::card(context, "panel", area, |ui| panel.show(ui));
        }
        if let Some((area, graph)) = cards.graph.zip(self.graph.as_ref()) {
            theme::card(context, "graph", area, |ui| {
                ui.label(RichText::new("The frame's graph").size(14.0));
                theme::scrolling(ui, |ui| {
                    graph.show_with_switch(ui, &mut self.requests.controls.times_steps)
                });
            });
        }
        if let Some(area) = cards.plots {
            theme::card(context, "plots", area, |ui| theme::scrolling(ui, |ui| plots::show(ui, &plots)));
        }
        if let Some(area) = cards.keys {
            theme::card(context, "keys", area, |ui| keys::show(ui, session.frames(), &mut self.requests));
        } else if !is_shown && self.requests.is_page {
            // A phone has no key for it.
            let corner = layout::corner();
            egui::Area::new("show".into()).fixed_pos(corner.min).fade_in(false).show(context, |ui| {
                let button = ui.add_sized(corner.size(), egui::Button::new("☰").fill(theme::CARD));
                self.requests.is_hidden &= !button.on_hover_text("Show the overlay (H)").clicked();
            });
        }
    }

    /// A phone starts with the picture alone. A program's first widget shows its overlay.
    fn choose_first_cards(&mut self, window: Rect, session: &Session) {
        if !std::mem::replace(&mut self.has_started, true) {
            self.requests.is_hidden |= self.requests.is_page && layout::is_upright(window);
            let has_plots =
                session.frames().simulation.as_ref().is_some_and(|it| !it.blueprint.plots.is_empty());
            let width = window.width() - if has_plots { layout::PLOTS_WIDTH } else { 0.0 };
            self.requests.shows_graph.get_or_insert(width >= MIN_WIDTH_FOR_GRAPH);
        }
        if !self.has_had_widgets && !self.widgets.is_empty() {
            self.has_had_widgets = true;
            self.requests.is_hidden = false;
        }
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
}
