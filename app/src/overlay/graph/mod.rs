//! The frame's graph, as nodes and edges.

mod fold;
mod layout;

use std::time::Duration;

use cugraft_interop::{Parts, Plan};
use egui::{
    Align2, Color32, FontId, Ui,
    epaint::CubicBezierShape,
    text::{LayoutJob, TextWrapping},
    vec2,
};

use super::theme::{self, counted, faint, in_words};

pub(super) const WIDTH: f32 = 280.0;
/// Laying out more would take long, and nobody could read them.
const MOST_NODES: usize = 400;

pub(super) struct GraphView {
    /// The numbers of steps and post steps that it was made from.
    made_from: [usize; 2],
    nodes: Vec<fold::Node>,
    layout: Option<layout::Layout>,
    /// By node, smoothed over frames.
    times: Vec<Duration>,
}

fn counts(plan: &Plan) -> [usize; 2] {
    [plan.steps().len(), plan.post_steps().len()]
}

impl GraphView {
    pub(super) fn new(plan: &Plan) -> Self {
        let nodes = fold::fold(&plan.steps_of(Parts::Both));
        let layout = (nodes.len() <= MOST_NODES).then(|| layout::lay_out(&nodes, WIDTH));
        Self { made_from: counts(plan), times: vec![Duration::ZERO; nodes.len()], nodes, layout }
    }

    /// A resize can change the number of post steps.
    pub(super) fn suits(&self, plan: &Plan) -> bool {
        self.made_from == counts(plan)
    }

    pub(super) fn take_times(&mut self, steps: &[Option<Duration>]) {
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

    pub(super) fn show(&self, ui: &mut Ui, is_timed: bool) {
        let Some(layout) = &self.layout else {
            ui.label(faint("It has too many nodes to draw. `cugraft graph` prints them."));
            return;
        };
        let (area, response) = ui.allocate_exact_size(vec2(WIDTH, layout.height + 2.0), egui::Sense::hover());
        let (painter, origin) = (ui.painter(), area.min.to_vec2() + vec2(0.0, 1.0));
        for &[from, to] in &layout.lines {
            let bend = vec2(0.0, 0.7 * (to.y - from.y));
            let points = [from, from + bend, to - bend, to].map(|point| point + origin);
            painter.add(CubicBezierShape::from_points_stroke(
                points,
                false,
                Color32::TRANSPARENT,
                (1.0, Color32::from_rgb(104, 114, 134)),
            ));
        }
        for (index, node) in self.nodes.iter().enumerate().filter(|(_, node)| node.inner > 0) {
            let around = layout.boxes[index..=index + node.inner].iter().copied().reduce(egui::Rect::union);
            let fence = |around: egui::Rect| around.translate(origin).expand(3.0);
            painter.extend(around.map(|it| {
                egui::Shape::rect_stroke(fence(it), 6.0, (1.0, theme::FAINT), egui::StrokeKind::Middle)
            }));
        }
        let longest = self.times.iter().max().filter(|longest| is_timed && !longest.is_zero());
        for ((node, place), time) in self.nodes.iter().zip(&layout.boxes).zip(&self.times) {
            let (place, share) = (
                place.translate(origin),
                longest.filter(|_| !time.is_zero()).map(|longest| time.div_duration_f64(*longest)),
            );
            let heat = share.map(|share| colorous::INFERNO.eval_continuous(0.12 + 0.53 * share.sqrt()));
            let (fill, rounding) = match node.kind {
                "semaphore" => (Color32::from_rgb(28, 62, 104), 9.0),
                "kernel" | "copy" | "graph" => (
                    heat.map_or(Color32::from_rgb(36, 66, 38), |it| Color32::from_rgb(it.r, it.g, it.b)),
                    3.0,
                ),
                _ => (Color32::from_rgb(72, 74, 84), 9.0),
            };
            painter.rect_filled(place, rounding, fill);
            let repeats =
                if node.steps.len() > 1 { format!("×{}", node.steps.len()) } else { String::new() };
            let time = share.map_or(String::new(), |_| in_words(*time));
            let figures = if place.width() > 120.0 { format!("{repeats}  {time}") } else { repeats.clone() };
            let font = FontId::proportional(11.0);
            let figures = painter.text(
                place.right_center() - vec2(5.0, 0.0),
                Align2::RIGHT_CENTER,
                figures.trim(),
                font.clone(),
                Color32::from_rgb(255, 226, 160),
            );
            let (room, mut name) = (
                place.with_max_x(figures.left()).shrink2(vec2(3.0, 0.0)),
                LayoutJob::simple_singleline(node.name.clone(), font, Color32::WHITE),
            );
            name.wrap = TextWrapping::truncate_at_width(room.width());
            let name = painter.layout_job(name);
            painter.galley(room.center() - name.size() / 2.0, name, theme::TEXT);
            if response.hover_pos().is_some_and(|at| place.contains(at)) {
                response.clone().on_hover_text_at_pointer(
                    format!("{} {repeats}  {time}\n{}", node.name, node.launch).trim(),
                );
            }
        }
    }
}
