//! The events that reach a viewer, and where each goes: to the overlay, the camera or the scene.

mod pointer;

use std::{mem, path::PathBuf, time::Instant};

use cugraft_session::Session;
use egui::{Key, RawInput};

use pointer::Pointer;

pub(crate) use pointer::Click;

/// The width of the font's atlas, and its maximum height.
const ATLAS_SIDE: usize = 4096;
/// Where events come faster than egui takes them, the oldest beyond so many are dropped.
const MAX_DEFERRED: usize = 1024;

/// Something that the user or the display has done.
pub(crate) enum Event {
    /// The keyboard or the pointer. Positions are in egui's points, and a key's `repeat` is filled in.
    Device(egui::Event),
    /// The new size, in pixels.
    Resized([u32; 2]),
    /// The display's pixels in one point.
    Rescaled(f32),
    /// Two fingers have moved by so many points, and have come so many times as far apart.
    Pinched {
        moved: egui::Vec2,
        ratio: f32,
    },
    FileDropped(PathBuf),
    /// The display has taken the last frame, and is ready for another.
    FrameShown,
    Closed,
}

/// A key that no text field or menu has taken.
#[derive(Clone, Copy)]
pub(crate) struct KeyPress {
    pub(crate) key: Key,
    pub(crate) with_ctrl: bool,
    pub(crate) is_repeat: bool,
}

/// The keyboard and the pointer. The camera follows each event at once, and egui gets them with the next
/// frame.
pub(crate) struct Input {
    context: egui::Context,
    for_egui: Vec<egui::Event>,
    /// While egui has yet to see a click on the overlay, the events that have followed it. The click may give a text
    /// field the keys. Each is with whether the pointer was over the overlay.
    held: Option<Vec<(egui::Event, bool)>>,
    pointer: Pointer,
    /// The display's pixels in one point, before the user's zoom of the overlay.
    pub(crate) scale: f32,
    has_focus: bool,
    started: Instant,
}

impl Input {
    pub(crate) fn new(context: egui::Context, scale: f32) -> Self {
        // A press lasts a frame at least, and that can be long.
        context.options_mut(|options| options.input_options.max_click_duration = f64::INFINITY);
        Self {
            context,
            for_egui: Vec::new(),
            held: None,
            pointer: Pointer::default(),
            scale,
            has_focus: true,
            started: Instant::now(),
        }
    }

    pub(crate) fn context(&self) -> &egui::Context {
        &self.context
    }

    fn pixels_per_point(&self) -> f32 {
        self.scale * self.context.zoom_factor()
    }

    /// Returns the key press, if the event is one that may be a shortcut.
    pub(crate) fn handle(&mut self, event: egui::Event, session: &mut Session) -> Option<KeyPress> {
        match event {
            // Tab would give a button the keyboard, and with it every key.
            egui::Event::Key { key: Key::Tab, .. } => return None,
            egui::Event::WindowFocused(has_focus) => self.has_focus = has_focus,
            _ => {}
        }
        let is_over_overlay = self.is_over_overlay();
        self.pointer.handle(&event, self.pixels_per_point(), is_over_overlay, session);
        self.queue(event, is_over_overlay)
    }

    /// Queues an event for egui, and returns as [`Self::handle`] does.
    fn queue(&mut self, event: egui::Event, is_over_overlay: bool) -> Option<KeyPress> {
        if let Some(held) = &mut self.held {
            held.drain(..held.len().saturating_sub(MAX_DEFERRED));
            held.push((event, is_over_overlay));
            return None;
        }
        let mut press = None;
        match event {
            egui::Event::Key { key, pressed: true, repeat, modifiers, .. } if !self.egui_has_keyboard() => {
                press = Some(KeyPress { key, with_ctrl: modifiers.ctrl, is_repeat: repeat });
            }
            egui::Event::PointerButton { .. } if is_over_overlay => self.held = Some(Vec::new()),
            _ => {}
        }
        self.for_egui.drain(..self.for_egui.len().saturating_sub(MAX_DEFERRED));
        self.for_egui.push(event);
        press
    }

    /// Call it after egui has run. Returns the shortcuts that were waiting for it to see a click.
    pub(crate) fn release_held(&mut self) -> Vec<KeyPress> {
        let held = self.held.take_if(|_| self.for_egui.is_empty()).unwrap_or_default();
        held.into_iter().filter_map(|(event, is_over_overlay)| self.queue(event, is_over_overlay)).collect()
    }

    pub(crate) fn pinch(&mut self, moved: egui::Vec2, ratio: f32, session: &mut Session) {
        pointer::pinch(glam::Vec2::new(moved.x, moved.y) * self.pixels_per_point(), ratio, session);
    }

    /// A click on the scene, if the last event has ended one.
    pub(crate) fn take_click(&mut self) -> Option<Click> {
        self.pointer.click.take()
    }

    /// Whether egui has events to come.
    pub(crate) fn has_events(&self) -> bool {
        !self.for_egui.is_empty()
    }

    /// An open menu counts, because Escape closes it.
    fn egui_has_keyboard(&self) -> bool {
        self.context.egui_wants_keyboard_input() || egui::Popup::is_any_open(&self.context)
    }

    /// egui's own answer is about where the pointer was at the last frame, which on a slow machine is long
    /// ago.
    fn is_over_overlay(&self) -> bool {
        let Some(pixels) = self.pointer.position() else { return false };
        let layer = self.context.layer_id_at(egui::pos2(pixels.x, pixels.y) / self.pixels_per_point());
        layer.is_some_and(|layer| layer.order != egui::Order::Background)
    }

    /// Gives the scene its mouse. Call it before each drawn frame.
    pub(crate) fn update_mouse(&mut self, session: &mut Session) {
        self.pointer.update_mouse(session);
    }

    /// egui's input for a picture of `size` pixels.
    pub(crate) fn take_for_egui(&mut self, size: [u32; 2]) -> RawInput {
        let deferred = split_at_button(&mut self.for_egui, self.context.pointer_latest_pos());
        let points = egui::Vec2::from(size.map(|side| side as f32 / self.pixels_per_point()));
        let mut input = RawInput {
            events: mem::replace(&mut self.for_egui, deferred),
            screen_rect: Some(egui::Rect::from_min_size(egui::Pos2::ZERO, points)),
            time: Some(self.started.elapsed().as_secs_f64()),
            max_texture_side: Some(ATLAS_SIDE),
            focused: self.has_focus,
            ..RawInput::default()
        };
        input.viewports.entry(input.viewport_id).or_default().native_pixels_per_point = Some(self.scale);
        input
    }
}

/// Takes out, for later frames, all that follows the first press or release of a button. A slider sees only how
/// a frame's events leave the pointer. So it would miss a whole click, or follow a move that came after a
/// release. A press waits too unless egui's `pointer` is there already, or the move to it would count as a drag.
fn split_at_button(events: &mut Vec<egui::Event>, pointer: Option<egui::Pos2>) -> Vec<egui::Event> {
    let end = events.iter().enumerate().find_map(|(index, event)| match *event {
        egui::Event::PointerButton { pos, pressed: true, .. } if index > 0 && pointer != Some(pos) => {
            Some(index)
        }
        egui::Event::PointerButton { .. } => Some(index + 1),
        _ => None,
    });
    events.split_off(end.unwrap_or(events.len()))
}
