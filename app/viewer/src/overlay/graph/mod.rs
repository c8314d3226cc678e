//! The frame's graph, as nodes and edges.

mod fold;
mod layout;

use std::time::Duration;

use cugraft_interop::{Parts, Plan};
use egui::{
    Align2, Color32, FontId, Painter, Pos2, Rect, Ui,
    epaint::CubicBezierShape,
    text::{LayoutJob, TextWrapping},
    vec2,
};

use super::{
    layout::GRAPH_WIDTH as WIDTH,
    theme::{self, counted, faint, in_words},
};
use fold::Node;

/// Laying out more would take long, and nobody could read them.
const MAX_NODES: usize = 400;

pub(super) struct GraphView {
    /// The numbers of steps and post steps that it was made from.
    made_from: [usize; 2],
    nodes: Vec<Node>,
    layout: Option<layout::Layout>,
    /// By node, smoothed over frames.
    times: Vec<Duration>,
}

fn counts(plan: &Plan) -> [usize; 2] {
    [plan.steps().len(), plan.post_steps().len()]
}

impl GraphView {
    pub(super) fn new(plan: &Plan, has_vulkan: bool) -> Self {
        let nodes = fold::fold(&plan.steps_of(Parts::Both), has_vulkan);
        let layout = (nodes.len() <= MAX_NODES).then(|| layout::lay_out(&nodes, WIDTH));
        Self { made_from: counts(plan), times: vec![Duration::ZERO; nodes.len()], nodes, layout }
    }

    /// A resize can change the number of post steps.
    pub(super) fn suits(&self, plan: &Plan) -> bool {
        self.made_from == counts(plan)
    }

    pub(super) fn add_times(&mut self, steps: &[Option<Duration>]) {
        for (node, time) in self.nodes.iter().zip(&mut self.times) {
            let known = Vec::from_iter(node.steps.iter().filter_map(|&step| *steps.get(step)?));
            // A step that is running just now has no time, so the others stand in for it.
            let Some(mean) = known.iter().sum::<Duration>().checked_div(known.len() as u32) else { continue };
            let now = mean * node.steps.len() as u32;
            *time = if time.is_zero() { now } else { (*time * 7 + now) / 8 };
        }
    }

    /// What lies between the two semaphores, if anything does.
    pub(super) fn summary(&self) -> Option<String> {
        let of_kind = |kind| self.nodes.iter().filter(move |node| node.kind == kind);
        let kernels = of_kind("kernel").map(|node| node.steps.len() as u64).sum();
        match (of_kind("graph").next(), kernels) {
            (None, 0) => None,
            (None, _) => Some(counted(kernels, "kernel")),
            (Some(_), 0) => Some("your captured graph".into()),
            (Some(_), _) => Some(format!("your captured graph and {}", counted(kernels, "kernel"))),
        }
    }

    /// With the switch that times its steps.
    pub(super) fn show_with_switch(&self, ui: &mut Ui, is_timed: &mut bool) {
        let hint = "On a GPU the steps then run in a row, and frames are slower (T)";
        ui.checkbox(is_timed, "colour by time").on_hover_text(hint);
        if let Some(inside) = self.summary() {
            ui.label(faint(format!("It has {inside}. Each waits only for those joined above it.")));
        }
        self.show(ui, *is_timed);
    }

    fn show(&self, ui: &mut Ui, is_timed: bool) {
        let Some(layout) = &self.layout else {
            ui.label(faint("It has too many nodes to draw. `cugraft graph` prints them."));
            return;
        };
        let (area, response) = ui.allocate_exact_size(vec2(WIDTH, layout.height + 2.0), egui::Sense::hover());
        let painter = ui.painter();
        let origin = area.min.to_vec2() + vec2(0.0, 1.0);
        for line in &layout.lines {
            paint_edge(painter, line.map(|end| end + origin));
        }
        for (index, node) in self.nodes.iter().enumerate().filter(|(_, node)| node.inner > 0) {
            let with_bodies = layout.boxes[index..=index + node.inner].iter().copied();
            let outline = with_bodies.fold(Rect::NOTHING, Rect::union).translate(origin).expand(3.0);
            painter.rect_stroke(outline, 6.0, (1.0, theme::FAINT), egui::StrokeKind::Middle);
        }
        let longest = self.times.iter().copied().max().unwrap_or_default();
        for ((node, place), &time) in self.nodes.iter().zip(&layout.boxes).zip(&self.times) {
            let place = place.translate(origin);
            let time = (is_timed && !time.is_zero()).then_some(time);
            paint_box(painter, node, place, time.map(|time| time.div_duration_f64(longest)));
            let repeats =
                if node.steps.len() > 1 { format!("×{}", node.steps.len()) } else { String::new() };
            let figures = format!("{repeats}  {}", time.map_or(String::new(), in_words));
            paint_text(
                painter,
                place,
                &node.name,
                if place.width() > 120.0 { figures.trim() } else { &repeats },
            );
            if response.hover_pos().is_some_and(|at| place.contains(at)) {
                let details = format!("{} {figures}\n{}", node.name, node.launch);
                response.clone().on_hover_text_at_pointer(details.trim());
            }
        }
    }
}

fn paint_edge(painter: &Painter, [from, to]: [Pos2; 2]) {
    let bend = vec2(0.0, 0.7 * (to.y - from.y));
    let points = [from, from + bend, to - bend, to];
    let stroke = (1.0, Color32::from_rgb(104, 114, 134));
    painter.add(CubicBezierShape::from_points_stroke(points, false, Color32::TRANSPARENT, stroke));
}

/// `heat` is the node's time as a fraction of the longest, if steps are timed.
fn paint_box(painter: &Painter, node: &Node, place: Rect, heat: Option<f64>) {
    let heat_colour = heat.map(|heat| {
        let [red, green, blue] = colorous::INFERNO.eval_continuous(0.12 + 0.53 * heat.sqrt()).as_array();
        Color32::from_rgb(red, green, blue)
    });
    match node.kind {
        "semaphore" => painter.rect_filled(place, 9.0, Color32::from_rgb(28, 62, 104)),
        "kernel" | "copy" | "graph" => {
            painter.rect_filled(place, 3.0, heat_colour.unwrap_or(Color32::from_rgb(36, 66, 38)))
        }
        _ => painter.rect_filled(place, 9.0, Color32::from_rgb(72, 74, 84)),
    };
}

/// The figures go on the right, and the name is cut to the room that is left.
fn paint_text(painter: &Painter, place: Rect, name: &str, figures: &str) {
    const FONT: FontId = FontId::proportional(11.0);
    let right = place.right_center() - vec2(5.0, 0.0);
    let figures = painter.text(right, Align2::RIGHT_CENTER, figures, FONT, Color32::from_rgb(255, 226, 160));
    let room = place.with_max_x(figures.left()).shrink2(vec2(3.0, 0.0));
    let mut job = LayoutJob::simple_singleline(name.into(), FONT, Color32::WHITE);
    job.wrap = TextWrapping::truncate_at_width(room.width());
    let name = painter.layout_job(job);
    painter.galley(room.center() - name.size() / 2.0, name, theme::TEXT);
}
