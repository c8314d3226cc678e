//! Turns a page's input into the events that a window would give.

use egui::{Key, MouseWheelUnit, PointerButton, Pos2, TouchPhase, Vec2};

use crate::{
    input::Event,
    stream::{Input, Modifiers},
};

/// In the order in which browsers number them.
const BUTTONS: [PointerButton; 3] = [PointerButton::Primary, PointerButton::Middle, PointerButton::Secondary];

/// Farther than egui lets the pointer stray in a click, in points.
const NO_CLICK_DISTANCE: f32 = 8.0;

#[derive(Default)]
pub(super) struct Translator {
    /// The picture's size.
    points: Vec2,
    /// Where each button went down, if it is.
    pressed_at: [Option<Pos2>; 3],
    pointer: Pos2,
}

impl From<Modifiers> for egui::Modifiers {
    fn from(Modifiers { ctrl, shift, alt }: Modifiers) -> Self {
        Self { alt, ctrl, shift, mac_cmd: false, command: ctrl }
    }
}

impl Translator {
    pub(super) fn translate(&mut self, input: Input) -> Vec<Event> {
        let points = self.points;
        let place = |x, y| (Vec2::new(x, y) * points).to_pos2();
        let none = egui::Modifiers::NONE;
        let events = match input {
            Input::Size { width, height, ratio } => {
                self.points = Vec2::new(width as f32, height as f32) / ratio;
                return vec![Event::Resized([width, height]), Event::Rescaled(ratio)];
            }
            Input::Pinch { x, y, ratio } => {
                return vec![Event::Pinched { moved: Vec2::new(x, y) * points, ratio }];
            }
            Input::Move { x, y } => {
                self.pointer = place(x, y);
                vec![egui::Event::PointerMoved(self.pointer)]
            }
            Input::Button { x, y, button, is_down: pressed, modifiers } => {
                let pos = place(x, y);
                self.pointer = pos;
                self.pressed_at[usize::from(button)] = pressed.then_some(pos);
                let (button, modifiers) = (BUTTONS[usize::from(button)], modifiers.into());
                vec![
                    egui::Event::PointerMoved(pos),
                    egui::Event::PointerButton { pos, button, pressed, modifiers },
                ]
            }
            Input::Wheel { notches } => {
                let (unit, phase) = (MouseWheelUnit::Line, TouchPhase::Move);
                vec![egui::Event::MouseWheel { unit, delta: Vec2::new(0.0, notches), phase, modifiers: none }]
            }
            Input::Key { key, is_down: pressed, is_repeat: repeat, modifiers } => {
                let modifiers = modifiers.into();
                let event = |key| egui::Event::Key { key, physical_key: None, pressed, repeat, modifiers };
                Key::from_name(&key).map(event).into_iter().collect()
            }
            Input::Text { text } => vec![egui::Event::Text(text)],
            Input::Leave => vec![egui::Event::PointerGone],
            // A button whose release will never come is let go where a drag has got to, or else too far away to click.
            Input::Blur => {
                let held = BUTTONS.into_iter().zip(std::mem::take(&mut self.pressed_at));
                let release = |(button, at): (_, Option<Pos2>)| {
                    let mut pos = self.pointer;
                    if pos.distance(at?) < NO_CLICK_DISTANCE {
                        pos.y = at?.y + NO_CLICK_DISTANCE;
                    }
                    Some(egui::Event::PointerButton { pos, button, pressed: false, modifiers: none })
                };
                let focus = [false, true].map(egui::Event::WindowFocused);
                focus.into_iter().chain(held.filter_map(release)).collect()
            }
            Input::Ack { .. } => Vec::new(),
        };
        events.into_iter().map(Event::Device).collect()
    }
}
