//! An open window's state, and what each event does to it.

use std::{sync::Arc, time::Instant};

use cugraft_interop::{LaunchMode, vulkan::Instance};
use winit::{
    event::{KeyEvent, WindowEvent},
    event_loop::ControlFlow,
    keyboard::{Key, NamedKey},
    window::Window,
};

use super::{
    Settings,
    overlay::{Controls, Overlay, Sample},
    pacer::Pacer,
    pointer::Pointer,
    screen::Screen,
    swapchain::Swapchain,
    watcher::Watcher,
};
use crate::{
    Error, Options, Result, Scene, Session,
    cli::say,
    render::{legend::Legend, painter::Painter},
    session::{Setup, Stopwatch, check_validation},
};

pub(super) struct Viewer {
    // First, because dropping it waits for the frames that use the screen and the painter.
    session: Session,
    screen: Screen,
    painter: Painter,
    overlay: Overlay,
    egui: egui_winit::State,
    pointer: Pointer,
    pacer: Pacer,
    /// For a scene from files.
    watcher: Option<Watcher>,
    must_reset: bool,
    /// What the user wants, and what is in force.
    controls: Controls,
    applied: Controls,
    needs_fitting: bool,
    is_visible: bool,
    was_closed: bool,
    last_frame: u64,
    last_drawn: Option<Instant>,
    window: Arc<Window>,
}

impl Viewer {
    pub(super) fn new(
        window: Arc<Window>,
        scene: &Scene,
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
        let instance = Instance::new(&extensions, options.validate)?;
        let setup = Setup { instance, swapchain: swapchain.is_ok(), is_live: true };
        let mut session = Session::with_setup(scene, options, setup)?;
        settings.csv.iter().try_for_each(|path| session.begin_csv(path))?;
        say(format_args!("{}: {}", scene.name(), session.description()));
        window.set_visible(true);
        let context = egui::Context::default();
        let largest_texture = session.device.adapter().limits.max_image_dimension2_d as usize;
        let controls = Controls { mode: options.launch, flat_out: settings.flat_out };
        Ok(Self {
            screen: Screen::new(&session, &window, swapchain)?,
            painter: Painter::new(&session.device, session.ring.slots())?,
            overlay: Overlay::new(&context, scene.name()),
            egui: egui_winit::State::new(
                context,
                egui::ViewportId::ROOT,
                &window,
                None,
                None,
                Some(largest_texture),
            ),
            pointer: Pointer::default(),
            pacer: Pacer::new(options.fps, Instant::now()),
            watcher: (!scene.stamps.is_empty())
                .then(|| Watcher::start(scene, session.builder().clone()))
                .transpose()?,
            must_reset: false,
            controls,
            applied: controls,
            needs_fitting: true,
            is_visible: true,
            was_closed: false,
            last_frame: settings.frames.unwrap_or(u64::MAX),
            last_drawn: None,
            session,
            window,
        })
    }

    pub(super) fn is_done(&self) -> bool {
        self.was_closed || self.session.frame >= self.last_frame
    }

    /// Asks for a frame if one is due, and says how long the event loop may sleep.
    pub(super) fn schedule(&self) -> ControlFlow {
        if !self.controls.flat_out && Instant::now() < self.pacer.due() {
            return ControlFlow::WaitUntil(self.pacer.due());
        }
        if self.is_visible {
            self.window.request_redraw();
        }
        ControlFlow::Wait
    }

    pub(super) fn handle(&mut self, event: &WindowEvent) -> Result<()> {
        let consumed = self.egui.on_window_event(&self.window, event).consumed;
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
            WindowEvent::Resized(_) => (self.needs_fitting, self.is_visible) = (true, true),
            WindowEvent::KeyboardInput { event, is_synthetic: false, .. } if !consumed => self.press(event),
            // The display asks for redraws of its own, which must not make the scene run fast.
            WindowEvent::RedrawRequested if self.controls.flat_out || Instant::now() >= self.pacer.due() => {
                return self.redraw();
            }
            _ => {}
        }
        Ok(())
    }

    fn press(&mut self, event: &KeyEvent) {
        if !event.state.is_pressed() || event.repeat {
            return;
        }
        match event.logical_key.as_ref() {
            Key::Named(NamedKey::Escape) | Key::Character("q" | "Q") => self.was_closed = true,
            Key::Character("f" | "F") => self.controls.flat_out ^= true,
            Key::Character("r" | "R") => self.session.renderer.reset_view(),
            Key::Named(NamedKey::Backspace) => self.must_reset = true,
            Key::Character(digit) => {
                let mode = digit
                    .parse::<usize>()
                    .ok()
                    .and_then(|number| LaunchMode::ALL.get(number.checked_sub(1)?));
                self.controls.mode = mode.copied().unwrap_or(self.controls.mode);
            }
            _ => {}
        }
    }

    /// What is wrong with a new version is shown, and the old one goes on.
    fn reload(&mut self) {
        let setting = &self.session.builder().setting;
        let Some((built, seen)) = self.watcher.as_mut().and_then(|watcher| watcher.poll(setting)) else {
            return;
        };
        self.overlay.problem =
            built.and_then(|built| self.session.adopt(built)).err().map(|error| error.to_string());
        match &self.overlay.problem {
            Some(problem) => say(format_args!("error: {problem}")),
            None => say(format_args!("reloaded in {:.2} s", seen.elapsed().as_secs_f64())),
        }
    }

    fn apply_changes(&mut self) -> Result<()> {
        self.reload();
        if std::mem::take(&mut self.must_reset) {
            self.session.reset()?;
            say("started again");
        }
        if self.controls.mode != self.applied.mode {
            self.session.set_launch_mode(self.controls.mode)?;
            say(format_args!("launch mode: {}", self.controls.mode));
        }
        if self.needs_fitting || self.screen.is_stale() || self.controls.flat_out != self.applied.flat_out {
            self.is_visible = self.screen.configure(
                &mut self.session,
                self.window.inner_size().into(),
                self.controls.flat_out,
            )?;
            self.pacer.restart(Instant::now());
        }
        (self.applied, self.needs_fitting) = (self.controls, false);
        Ok(())
    }

    fn redraw(&mut self) -> Result<()> {
        self.apply_changes()?;
        if !self.is_visible {
            return Ok(());
        }
        let now = Instant::now();
        self.pointer.tell(&mut self.session);
        if !self.controls.flat_out {
            let (compute, draw) = self.overlay.usual_times();
            let undrawn = u64::from(self.pacer.start_frame(now, compute, draw));
            (0..undrawn.min(self.last_frame - self.session.frame - 1))
                .try_for_each(|_| self.session.step())?;
        }
        let stopwatch = Stopwatch::start(&self.session.ring);
        let (input, context) = (self.egui.take_egui_input(&self.window), self.egui.egui_ctx().clone());
        let legends = self.session.legends()?;
        let mut output = context.run_ui(input, |ui| {
            Legend::paint_all(&legends, ui.ctx());
            self.overlay.show(ui, &mut self.session, &mut self.controls, self.screen.description())
        });
        self.egui.handle_platform_output(&self.window, std::mem::take(&mut output.platform_output));
        self.painter.update(&context, output, &mut self.session.ring)?;
        let waited = self.screen.show(&mut self.session, &mut self.painter, &self.window)?;
        let mut stats = stopwatch.stop(&self.session.ring, self.session.stats());
        stats.host = stats.host.saturating_sub(waited);
        if let Some(before) = self.last_drawn.replace(now) {
            self.overlay.record(Sample { interval: now - before, stats });
        }
        Ok(())
    }

    pub(super) fn close(mut self) -> Result<()> {
        let (log, frames) = (self.session.device.instance().validation_log().clone(), self.session.frame);
        self.session.end_csv()?;
        drop(self);
        say(format_args!("closed after {frames} frames"));
        check_validation(&log)
    }
}
