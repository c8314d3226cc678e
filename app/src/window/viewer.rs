//! An open window's state: its events, and its frames.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use cugraft_interop::vulkan::Instance;
use cugraft_render::legend::Legend;
use cugraft_session::{Advance, SessionInternals, check_validation};
use winit::{
    event::{KeyEvent, WindowEvent},
    event_loop::ControlFlow,
    keyboard::{Key, NamedKey, PhysicalKey},
    window::Window,
};

use super::{
    Settings,
    loader::Loader,
    pacer::Pacer,
    pointer::{Pointer, put_off_release},
    say,
    screen::Screen,
    swapchain::Swapchain,
};
use crate::{
    Error, Options, Result, Scene, Session,
    cli::introduce,
    overlay::{Action, Controls, Overlay, times::Sample},
    supervisor,
};

/// The longest that the event loop sleeps, and how often a window that cannot be seen is tried again.
const NAP: Duration = Duration::from_millis(100);
/// Between the frames of a paused scene.
const PAUSED: Duration = Duration::from_millis(16);
/// The width of the font's atlas, and its greatest height.
const ATLAS_SIDE: usize = 4096;

pub(super) struct Viewer {
    // First, because dropping it waits for the frames that use the screen.
    pub(super) session: Session,
    /// The copy that is being timed in each launch mode.
    pub(super) twin: Option<Session>,
    pub(super) screen: Screen,
    pub(super) overlay: Overlay,
    egui: egui_winit::State,
    pointer: Pointer,
    pub(super) pacer: Pacer,
    /// A guest has none.
    pub(super) loader: Option<Loader>,
    /// The controls that are in force.
    pub(super) applied: Controls,
    /// The frames still to run while paused.
    pub(super) steps_wanted: u32,
    /// From the last event. Asking winit for it panics once another program has destroyed the window.
    size: [u32; 2],
    pub(super) needs_fitting: bool,
    /// When to draw next, while the scene is paused or cannot be seen.
    resting: Option<Instant>,
    /// Whether the next reload will be of the values that were just saved.
    pub(super) has_saved: bool,
    was_closed: bool,
    last_key: Option<PhysicalKey>,
    last_frame: u64,
    pub(super) last_drawn: Option<Instant>,
    opened: Instant,
    pub(super) timeout: Option<Duration>,
    pub(super) window: Arc<Window>,
}

impl Viewer {
    pub(super) fn new(
        window: Arc<Window>,
        scene: Option<&Scene>,
        options: &Options,
        settings: &Settings,
    ) -> Result<Self> {
        let extensions = Swapchain::extensions(&window);
        let swapchain = if settings.through_host {
            Err(Error::new("--present host was given"))
        } else if extensions.is_empty() || !extensions.iter().all(|name| Instance::has_extension(name)) {
            Err(Error::new("no Vulkan driver knows this kind of display"))
        } else {
            Ok(())
        };
        let (instance, size) = (Instance::new(&extensions, options.validate)?, window.inner_size().into());
        let mut session = Session::interactive(&instance, swapchain.is_ok(), scene, options)?;
        if !settings.is_guest {
            supervisor::supervise(&session, settings.timeout);
            session.begin_logs(&settings.logs)?;
            introduce(&session);
        }
        window.set_visible(true);
        let context = egui::Context::default();
        // A press lasts a frame at least, and that can be long.
        context.options_mut(|options| options.input_options.max_click_duration = f64::INFINITY);
        // The painter does not filter the font's atlas, where these would be drawn from.
        context.tessellation_options_mut(|options| options.prerasterized_discs = false);
        let mut overlay = Overlay::new(&context, &mut session);
        overlay.controls.flat_out = settings.flat_out;
        if settings.is_guest {
            overlay.become_guest();
        }
        Ok(Self {
            twin: None,
            screen: Screen::new(&session, (&window, size), swapchain)?,
            applied: overlay.controls,
            overlay,
            egui: egui_winit::State::new(
                context,
                egui::ViewportId::ROOT,
                &window,
                None,
                None,
                Some(ATLAS_SIDE),
            ),
            pointer: Pointer::default(),
            pacer: Pacer::new(options.fps, Instant::now()),
            loader: (!settings.is_guest).then(|| Loader::start(&session)).transpose()?,
            steps_wanted: 0,
            size,
            needs_fitting: true,
            resting: None,
            has_saved: false,
            was_closed: false,
            last_key: None,
            last_frame: settings.frames.unwrap_or(u64::MAX),
            last_drawn: None,
            opened: Instant::now(),
            timeout: settings.timeout,
            session,
            window,
        })
    }

    pub(super) fn is_done(&self) -> bool {
        self.was_closed
            || self.session.frame() >= self.last_frame
            || self.overlay.actions.contains(&Action::Quit)
            || supervisor::interruption().is_err()
    }

    /// When the next frame should start. `None` is at once.
    pub(super) fn due(&self) -> Option<Instant> {
        let has_news = self.overlay.controls != self.applied || !self.overlay.actions.is_empty();
        let due = self.resting.or((!self.applied.flat_out).then(|| self.pacer.due()));
        due.max(self.screen.callback.deadline()).filter(|&due| Instant::now() < due && !has_news)
    }

    /// Runs a frame if one is due. It does not go by the display's requests to redraw, since a hidden
    /// window gets none on Wayland.
    pub(super) fn redraw_if_due(&mut self) -> Result<()> {
        if self.is_done() || self.due().is_some() {
            return Ok(());
        }
        self.redraw().map(drop).inspect_err(|_| self.session.frames_mut().salvage_logs())
    }

    /// How long the event loop may sleep.
    pub(super) fn schedule(&self) -> ControlFlow {
        self.due().map_or(ControlFlow::Poll, |due| ControlFlow::WaitUntil(due.min(Instant::now() + NAP)))
    }

    pub(super) fn handle(&mut self, event: &WindowEvent) {
        // Tab would give a button the keyboard, and with it every key.
        if matches!(event, WindowEvent::KeyboardInput { event, .. } if event.logical_key == NamedKey::Tab) {
            return;
        }
        // Escape closes an open menu.
        let consumed = self.egui.on_window_event(&self.window, event).consumed
            || egui::Popup::is_any_open(self.egui.egui_ctx());
        // egui knows where the pointer was at the last frame, which on a slow machine is long ago.
        let context = self.egui.egui_ctx();
        let at =
            self.pointer.position().map(|pixels| egui::pos2(pixels.x, pixels.y) / context.pixels_per_point());
        let over_overlay = at
            .and_then(|at| context.layer_id_at(at))
            .is_some_and(|layer| layer.order != egui::Order::Background);
        self.pointer.handle(event, over_overlay, &mut self.session);
        match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => self.was_closed = true,
            WindowEvent::Resized(size) => (self.size, self.needs_fitting) = ((*size).into(), true),
            WindowEvent::DroppedFile(path) if !self.overlay.is_guest => {
                self.overlay.actions.push(Action::Open(path.clone()))
            }
            WindowEvent::KeyboardInput { event, is_synthetic: false, .. } if !consumed => self.press(event),
            WindowEvent::RedrawRequested => self.screen.callback.receive(),
            _ => {}
        }
    }

    fn press(&mut self, event: &KeyEvent) {
        // winit misses the release of a key that closed an earlier window, and takes its next press for a repeat.
        let is_repeat = self.last_key.replace(event.physical_key) == Some(event.physical_key) && event.repeat;
        let name = match &event.logical_key {
            Key::Named(key) => format!("{key:?}"),
            Key::Character(text) => text.to_uppercase(),
            _ => return,
        };
        if event.state.is_pressed() && (!is_repeat || name == "." && self.steps_wanted == 0) {
            self.overlay.press(&if self.pointer.has_control_key { format!("Ctrl-{name}") } else { name });
        }
    }

    /// It says whether the scene has gone on.
    pub(super) fn redraw(&mut self) -> Result<bool> {
        self.apply_changes()?;
        if self.needs_fitting || self.screen.is_stale(&self.session) {
            let vsync = self.applied.vsync && !self.applied.flat_out;
            self.needs_fitting =
                !self.screen.configure(&mut self.session, (&self.window, self.size), vsync)?;
            (self.overlay.presenting, self.overlay.has_vsync) = self.screen.description();
            self.pacer.restart(Instant::now());
        }
        let now = Instant::now();
        // A guest's program must not stop because nobody can see it.
        if self.needs_fitting && self.overlay.is_guest && !self.applied.is_paused {
            (self.resting, self.last_drawn) = (None, None);
            return self.session.step().map(|()| true);
        }
        if self.needs_fitting {
            (self.resting, self.last_drawn) = (Some(now + NAP), None);
            return Ok(false);
        }
        self.pointer.tell(&mut self.session);
        let mut is_held = self.applied.is_paused && self.steps_wanted == 0;
        self.steps_wanted = self.steps_wanted.saturating_sub(1);
        self.resting = self.applied.is_paused.then_some(now + PAUSED);
        if !self.applied.flat_out && !self.applied.is_paused {
            // With no times to go by, the pacer runs no frame undrawn.
            let (compute, draw) =
                if self.overlay.is_guest { (None, None) } else { self.overlay.times.usual() };
            let undrawn = u64::from(self.pacer.start_frame(now, compute, draw));
            for _ in 0..undrawn.min(self.last_frame.saturating_sub(self.session.frame() + 1)) {
                if self.session.frames_mut().rehearse().is_err() {
                    break;
                }
                self.session.step()?;
            }
        }
        // A program or a run of so many frames would wait for ever, so there the frame fails.
        if !is_held && !self.overlay.is_guest && self.last_frame == u64::MAX {
            is_held = self.pause_on_a_mistake();
        }
        let advance = if is_held { self.session.hold()? } else { Advance::Step };
        let before =
            self.session.frames().simulation.as_ref().map(|it| it.params.clone()).unwrap_or_default();
        self.lay_out_overlay(advance)?;
        self.check_sliders(before);
        let Self { session, screen, window, .. } = self;
        screen.present(session, window)?;
        let stats = screen.draw(session, advance)?;
        // Flat out, the host lays out the next overlay while the kernels run, and then presents.
        if !self.applied.flat_out || self.applied.is_paused || self.overlay.is_guest {
            screen.present(session, window)?;
        }
        session.grow_if_outgrown()?;
        if let Some(before) = self.last_drawn.replace(now).filter(|_| !self.applied.is_paused) {
            self.overlay.record(&self.session, Sample { interval: now - before, stats }, false);
        }
        Ok(!is_held)
    }

    fn lay_out_overlay(&mut self, advance: Advance) -> Result<()> {
        let (began, context) = (Instant::now(), self.egui.egui_ctx().clone());
        let (mut input, scale) = (self.egui.egui_input_mut().take(), self.window.scale_factor() as f32);
        self.egui.egui_input_mut().events = put_off_release(&mut input.events);
        let [width, height] =
            self.session.frames().size().map(|side| side as f32 / (scale * context.zoom_factor()));
        input.screen_rect = Some(egui::Rect::from_min_size(egui::Pos2::ZERO, egui::vec2(width, height)));
        input.time = Some(self.opened.elapsed().as_secs_f64());
        input.viewports.entry(input.viewport_id).or_default().native_pixels_per_point = Some(scale);
        let legends = self.session.frames_mut().legends(advance)?;
        let mut output = context.run_ui(input, |ui| {
            Legend::paint_all(&legends, ui.ctx());
            self.overlay.show(ui.ctx(), &mut self.session);
        });
        self.egui.handle_platform_output(&self.window, std::mem::take(&mut output.platform_output));
        let size = self.session.frames().size();
        self.screen.painter.update(&context, output, size, &mut self.session.frames_mut().ring, began)
    }

    pub(super) fn close(mut self) -> Result<()> {
        let (log, frames) =
            (self.session.frames().device().instance().validation_log().clone(), self.session.frame());
        self.save_what_is_asked_for();
        self.screen.present(&mut self.session, &self.window)?;
        self.session.end_logs()?;
        self.tell_of_the_session();
        drop(self);
        say(format_args!("closed after {frames} frames"));
        check_validation(&log)
    }
}
