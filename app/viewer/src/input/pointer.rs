//! Moves the camera with the mouse, and gives the scene the buttons that it asks for.

use std::{
    mem,
    time::{Duration, Instant},
};

use cugraft_session::{Mouse, Session, SessionInternals};
use egui::{Event, MouseWheelUnit, PointerButton};
use glam::Vec2;

/// A touchpad reports pixels. This many count as one notch of a wheel.
const PIXELS_PER_NOTCH: f32 = 40.0;
/// In the order in which a scene numbers them.
const SCENE_BUTTONS: [PointerButton; 3] =
    [PointerButton::Primary, PointerButton::Middle, PointerButton::Secondary];

/// A pointer that strays so many points while its button is down is dragging, and not clicking.
const CLICK_REACH: f32 = 4.0;
/// The second of a double click comes within so many points, and within this time or so many frames.
const DOUBLE_CLICK_REACH: f32 = 16.0;
const DOUBLE_CLICK_TIME: Duration = Duration::from_millis(400);
const DOUBLE_CLICK_FRAMES: u32 = 2;

/// A click on the scene with the left button.
pub(crate) struct Click {
    pub(crate) pixel: [u32; 2],
    pub(crate) is_double: bool,
}

/// The first click of what may be two.
struct FirstClick {
    position: Vec2,
    time: Instant,
    frames_since: u32,
}

#[derive(Default)]
pub(super) struct Pointer {
    pub(super) click: Option<Click>,
    /// Where the left button went down on the scene, while that may still be a click.
    pressed_at: Option<Vec2>,
    first_click: Option<FirstClick>,
    /// In pixels from the top left.
    position: Option<Vec2>,
    /// The button that is moving the camera.
    dragging: Option<PointerButton>,
    /// The scene's buttons that are down.
    held: [bool; 3],
    /// The scene's buttons that have been down since its last frame.
    clicked: [bool; 3],
}

/// Pans by so many pixels, and zooms so that the scene follows two fingers.
pub(super) fn pinch(moved: Vec2, ratio: f32, session: &mut Session) {
    let frames = session.frames_mut();
    frames.renderer.orbit.pan(moved / frames.size()[1].max(1) as f32);
    frames.renderer.orbit.magnify(ratio);
}

impl Pointer {
    pub(super) fn position(&self) -> Option<Vec2> {
        self.position
    }

    /// A press or a turn of the wheel that `is_over_overlay` is left to the overlay.
    pub(super) fn handle(
        &mut self,
        event: &Event,
        pixels_per_point: f32,
        is_over_overlay: bool,
        session: &mut Session,
    ) {
        match *event {
            Event::PointerButton { button, pressed, modifiers, .. } => {
                let simulation = session.frames().simulation.as_ref().filter(|_| !modifiers.ctrl);
                let taken = simulation.map_or([false; 3], |simulation| simulation.blueprint.buttons);
                self.set_button(button, pressed && !is_over_overlay, taken);
                let pressed_at = self.position.filter(|_| self.dragging == Some(PointerButton::Primary));
                if let Some(position) = mem::replace(&mut self.pressed_at, pressed_at).filter(|_| !pressed) {
                    self.end_click(position, pixels_per_point);
                }
            }
            Event::PointerMoved(to) => {
                let to = Vec2::new(to.x, to.y) * pixels_per_point;
                // A hand's tremor in a click leaves the view alone.
                self.pressed_at.take_if(|at| at.distance(to) > CLICK_REACH * pixels_per_point);
                if self.pressed_at.is_none() {
                    self.move_to(to, session);
                }
            }
            Event::MouseWheel { unit, delta, .. } if !is_over_overlay => {
                let notches = match unit {
                    MouseWheelUnit::Point => delta.y * pixels_per_point / PIXELS_PER_NOTCH,
                    MouseWheelUnit::Line | MouseWheelUnit::Page => delta.y,
                };
                session.frames_mut().renderer.orbit.zoom(notches);
            }
            Event::WindowFocused(false) => {
                self.dragging = None;
                self.pressed_at = None;
                self.held = [false; 3];
            }
            _ => {}
        }
    }

    fn end_click(&mut self, position: Vec2, pixels_per_point: f32) {
        let is_double = self.first_click.take().is_some_and(|first| {
            first.position.distance(position) <= DOUBLE_CLICK_REACH * pixels_per_point
                && (first.time.elapsed() <= DOUBLE_CLICK_TIME || first.frames_since <= DOUBLE_CLICK_FRAMES)
        });
        self.first_click =
            (!is_double).then(|| FirstClick { position, time: Instant::now(), frames_since: 0 });
        self.click = Some(Click { pixel: position.as_uvec2().into(), is_double });
    }

    /// `taken` says which of [`SCENE_BUTTONS`] the scene takes.
    fn set_button(&mut self, button: PointerButton, is_down: bool, taken: [bool; 3]) {
        let index = SCENE_BUTTONS.iter().position(|&known| known == button);
        let is_taken = index.is_some_and(|index| taken[index]);
        if let Some(index) = index {
            self.held[index] = is_down && is_taken;
            self.clicked[index] |= self.held[index];
        }
        self.dragging = (is_down && !is_taken).then_some(button);
    }

    fn move_to(&mut self, position: Vec2, session: &mut Session) {
        let previous = self.position.replace(position).unwrap_or(position);
        let frames = session.frames_mut();
        let drag = (position - previous) / frames.size()[1].max(1) as f32;
        let is_flat = frames.world.camera.is_some_and(|camera| camera.is_flat);
        match self.dragging {
            Some(PointerButton::Primary) if !is_flat => frames.renderer.orbit.turn(drag),
            Some(_) => frames.renderer.orbit.pan(drag),
            None => {}
        }
    }

    /// A click between two frames counts as held for the second.
    pub(super) fn update_mouse(&mut self, session: &mut Session) {
        self.first_click
            .iter_mut()
            .for_each(|first| first.frames_since = first.frames_since.saturating_add(1));
        let Some(position) = self.position else { return };
        let [width, height] = session.frames().size();
        let mut mouse = Mouse::at(position.x / width as f32, 1.0 - position.y / height as f32);
        let buttons = mem::replace(&mut self.clicked, self.held);
        for (press, is_down) in [Mouse::left, Mouse::middle, Mouse::right].into_iter().zip(buttons) {
            if is_down {
                mouse = press(mouse);
            }
        }
        session.set_mouse(mouse);
    }
}
