//! Turns presses and drags on a chart into changes of its curve.

use cugraft_world::OpacityCurve;
use egui::{Pos2, Response};

use super::painting::Chart;

/// A press takes the nearest point within so many of egui's points.
const GRAB_REACH: f32 = 9.0;
/// A pointer that strays so far while its button is down is dragging, and not clicking.
const CLICK_REACH: f32 = 2.0;
/// The second of a double click comes within so many seconds, or so many frames.
const DOUBLE_CLICK_TIME: f64 = 0.4;
const DOUBLE_CLICK_FRAMES: u64 = 2;

/// A point that the left button holds.
struct Grip {
    /// The curve as it was at the press, which a program may replace meanwhile.
    points: Vec<[f32; 2]>,
    index: usize,
    pressed_at: Pos2,
    /// Whether the point was there before the press.
    was_there: bool,
    has_moved: bool,
    /// Whether the press may be the second of a double click.
    follows_click: bool,
}

/// A click on a point.
struct Click {
    index: usize,
    time: f64,
    frame: u64,
}

#[derive(Default)]
pub(super) struct Gestures {
    grip: Option<Grip>,
    last_click: Option<Click>,
}

impl Gestures {
    /// The curve that this frame's input makes. A frame has at most one press or release.
    pub(super) fn follow(
        &mut self,
        response: &Response,
        chart: &Chart,
        curve: &OpacityCurve,
    ) -> Option<OpacityCurve> {
        let (pointer, time) = response.ctx.input(|input| (input.pointer.clone(), input.time));
        let frame = response.ctx.cumulative_frame_nr();
        let position = pointer.interact_pos()?;
        if response.secondary_clicked() {
            return without(curve.points(), nearest(curve.points(), chart, position)?);
        }
        if response.is_pointer_button_down_on() && pointer.primary_pressed() {
            let mut grip = Grip::new(curve.points(), chart, position);
            grip.follows_click = self.last_click.take().is_some_and(|click| {
                click.index == grip.index
                    && (time - click.time <= DOUBLE_CLICK_TIME || frame - click.frame <= DOUBLE_CLICK_FRAMES)
            });
            self.grip = Some(grip);
        }
        let grip = self.grip.as_mut()?;
        grip.has_moved |= position.distance(grip.pressed_at) > CLICK_REACH;
        let points = grip.points_with_pointer_at(position, chart);
        if let Some(grip) = self.grip.take_if(|_| !pointer.primary_down())
            && grip.was_there
            && !grip.has_moved
        {
            if grip.follows_click {
                return without(&points, grip.index);
            }
            self.last_click = Some(Click { index: grip.index, time, frame });
        }
        OpacityCurve::new(&points).ok()
    }

    /// The point that is held, or else the one that a press would take.
    pub(super) fn active_point(
        &self,
        response: &Response,
        chart: &Chart,
        curve: &OpacityCurve,
    ) -> Option<usize> {
        let hovered = || nearest(curve.points(), chart, response.hover_pos()?);
        self.grip.as_ref().map(|grip| grip.index).or_else(hovered)
    }
}

impl Grip {
    /// Takes the point at the pointer, or adds one there.
    fn new(points: &[[f32; 2]], chart: &Chart, pressed_at: Pos2) -> Self {
        let found = nearest(points, chart, pressed_at);
        let mut points = points.to_vec();
        let index = found.unwrap_or_else(|| {
            let added = chart.point_at(pressed_at);
            let index = points.partition_point(|point| point[0] <= added[0]);
            points.insert(index, added);
            index
        });
        Self { points, index, pressed_at, was_there: found.is_some(), has_moved: false, follows_click: false }
    }

    /// The point stays between its neighbours.
    fn points_with_pointer_at(&self, position: Pos2, chart: &Chart) -> Vec<[f32; 2]> {
        let mut points = self.points.clone();
        if self.has_moved {
            let start = chart.position_of(points[self.index]);
            let [share, opacity] = chart.point_at(start + (position - self.pressed_at));
            let before = points[..self.index].last().map_or(0.0, |point| point[0]);
            let after = points.get(self.index + 1).map_or(1.0, |point| point[0]);
            points[self.index] = [share.clamp(before, after), opacity];
        }
        points
    }
}

fn nearest(points: &[[f32; 2]], chart: &Chart, position: Pos2) -> Option<usize> {
    let distances = points.iter().map(|&point| chart.position_of(point).distance(position)).enumerate();
    let (index, distance) = distances.min_by(|first, second| first.1.total_cmp(&second.1))?;
    (distance <= GRAB_REACH).then_some(index)
}

/// `None` if that is the only point.
fn without(points: &[[f32; 2]], index: usize) -> Option<OpacityCurve> {
    OpacityCurve::new(&[&points[..index], &points[index + 1..]].concat()).ok()
}
