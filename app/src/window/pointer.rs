//! Moves the camera with the mouse, and gives the scene the buttons that it asks for.

use cugraft_session::SessionInternals;
use glam::Vec2;
use winit::event::{MouseButton, MouseScrollDelta, WindowEvent};

use crate::{Mouse, Session};

/// A touchpad reports pixels. This many count as one notch of a wheel.
const PIXELS_IN_A_NOTCH: f32 = 40.0;

#[derive(Default)]
pub(super) struct Pointer {
    position: Option<Vec2>,
    /// The button of a drag that began on the scene.
    dragging: Option<MouseButton>,
    /// The scene's buttons that are down, and those that have been since its last frame.
    held: [bool; 3],
    clicked: [bool; 3],
    pub(super) has_control_key: bool,
}

impl Pointer {
    /// `over_overlay` says that the overlay takes this event.
    pub(super) fn handle(&mut self, event: &WindowEvent, over_overlay: bool, session: &mut Session) {
        let (height, buttons) = (
            session.frames().size()[1],
            session.frames().simulation.as_ref().map_or([false; 3], |it| it.blueprint.buttons),
        );
        let is_flat = session.frames().world.camera.is_some_and(|camera| camera.is_flat);
        let orbit = &mut session.frames_mut().renderer.orbit;
        match *event {
            WindowEvent::MouseInput { state, button, .. } => {
                let is_pressed = state.is_pressed() && !over_overlay;
                let index = [MouseButton::Left, MouseButton::Middle, MouseButton::Right]
                    .iter()
                    .position(|it| *it == button);
                let is_the_scenes = index.is_some_and(|index| buttons[index]) && !self.has_control_key;
                if let Some(index) = index {
                    self.held[index] = is_pressed && is_the_scenes;
                    self.clicked[index] |= self.held[index];
                }
                self.dragging = (is_pressed && !is_the_scenes).then_some(button);
            }
            WindowEvent::ModifiersChanged(keys) => self.has_control_key = keys.state().control_key(),
            WindowEvent::Focused(false) => (self.dragging, self.held) = (None, [false; 3]),
            WindowEvent::CursorMoved { position, .. } => {
                let now = Vec2::new(position.x as f32, position.y as f32);
                let drag = (now - self.position.replace(now).unwrap_or(now)) / height.max(1) as f32;
                match self.dragging {
                    Some(MouseButton::Left) if !is_flat => orbit.turn(drag),
                    Some(_) => orbit.pan(drag),
                    None => {}
                }
            }
            WindowEvent::MouseWheel { delta, .. } if !over_overlay => orbit.zoom(match delta {
                MouseScrollDelta::LineDelta(_, notches) => notches,
                MouseScrollDelta::PixelDelta(pixels) => pixels.y as f32 / PIXELS_IN_A_NOTCH,
            }),
            _ => {}
        }
    }

    /// Call it before each drawn frame. A click between two frames counts as held for the second.
    pub(super) fn tell(&mut self, session: &mut Session) {
        let (Some(position), [width, height]) = (self.position, session.frames().size()) else {
            return;
        };
        let mut mouse = Mouse::at(position.x / width as f32, 1.0 - position.y / height as f32);
        let buttons = std::mem::replace(&mut self.clicked, self.held);
        for (press, is_down) in [Mouse::left, Mouse::middle, Mouse::right].into_iter().zip(buttons) {
            if is_down {
                mouse = press(mouse);
            }
        }
        session.set_mouse(mouse);
    }

    pub(super) fn position(&self) -> Option<Vec2> {
        self.position
    }
}

/// A slider ignores a click that begins and ends in one frame. This takes out, for the next frame, all from such a release on.
pub(super) fn put_off_release(events: &mut Vec<egui::Event>) -> Vec<egui::Event> {
    let is_button = |event: &egui::Event, is_down| matches!(*event, egui::Event::PointerButton { pressed, .. } if pressed == is_down);
    let press = events.iter().position(|event| is_button(event, true)).unwrap_or(events.len());
    let release = (press..events.len()).find(|&index| is_button(&events[index], false));
    events.split_off(release.unwrap_or(events.len()))
}
