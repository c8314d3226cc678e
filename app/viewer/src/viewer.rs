//! A session that someone is watching: its events, and its frames from start to end.

use std::{
    mem,
    sync::Arc,
    time::{Duration, Instant},
};

use cugraft_error::Result;
use cugraft_session::{Advance, Session, SessionInternals, check_validation};

use crate::{
    control::Controller,
    controls::{Action, Controls, Role},
    hooks::Hooks,
    input::{Event, Input},
    legends::LiveLegends,
    overlay::{Overlay, Sample},
    overlay_renderer::OverlayRenderer,
    pacer::Pacer,
    present::{PresenterFactory, Screen},
    quality::Quality,
};

/// How often a display that shows nothing is tried again.
const HIDDEN_INTERVAL: Duration = Duration::from_millis(100);
/// The time between the frames of a paused scene.
const PAUSED_INTERVAL: Duration = Duration::from_millis(16);

/// How a viewer runs.
#[derive(Clone)]
pub(crate) struct Settings {
    pub(crate) role: Role,
    /// It closes after this many.
    pub(crate) max_frames: Option<u64>,
    pub(crate) hooks: Arc<dyn Hooks>,
}

/// Where a viewer's pictures go, as it is at the start.
pub(crate) struct Display {
    /// In pixels.
    pub(crate) size: [u32; 2],
    /// Its pixels in one point.
    pub(crate) scale: f32,
    pub(crate) presenters: PresenterFactory,
}

pub(crate) struct Viewer {
    // First, because dropping it waits for the frames that use the screen.
    session: Session,
    controller: Controller,
    screen: Screen,
    overlay: Overlay,
    legends: LiveLegends,
    input: Input,
    pacer: Pacer,
    quality: Quality,
    /// The cursor's shape and the like, until the display takes them.
    platform_output: Option<egui::PlatformOutput>,
    settings: Settings,
}

impl Viewer {
    pub(crate) fn new(mut session: Session, display: Display, settings: Settings) -> Result<Self> {
        let context = egui::Context::default();
        OverlayRenderer::prepare(&context);
        Ok(Self {
            overlay: Overlay::new(&context, &mut session, settings.role),
            screen: Screen::new(&session, display.size, display.presenters, settings.hooks.clone())?,
            controller: Controller::new(&session, settings.role, settings.hooks.clone())?,
            legends: LiveLegends::default(),
            input: Input::new(context, display.scale),
            pacer: Pacer::new(session.frames().fps, Instant::now()),
            quality: Quality::new(display.size),
            platform_output: None,
            settings,
            session,
        })
    }

    pub(crate) fn session(&self) -> &Session {
        &self.session
    }

    pub(crate) fn session_mut(&mut self) -> &mut Session {
        &mut self.session
    }

    /// Fails if another session has been put in the place of its own.
    pub(crate) fn check_session(&self) -> Result<()> {
        self.screen.check_session(&self.session)
    }

    pub(crate) fn egui_context(&self) -> &egui::Context {
        self.input.context()
    }

    /// The controls that are in force.
    pub(crate) fn controls(&self) -> Controls {
        self.controller.applied()
    }

    pub(crate) fn set_flat_out(&mut self, is_flat_out: bool) {
        self.overlay.requests.controls.is_flat_out = is_flat_out;
    }

    /// What the overlay asked of the display in the last frame.
    pub(crate) fn take_platform_output(&mut self) -> Option<egui::PlatformOutput> {
        self.platform_output.take()
    }

    pub(crate) fn handle(&mut self, event: Event) {
        match event {
            Event::Device(event) => {
                if let Some(press) = self.input.handle(event, &mut self.session) {
                    self.overlay.press(press);
                }
            }
            Event::Resized(size) => self.screen.set_display_size(size),
            Event::Rescaled(scale) => self.input.scale = scale,
            Event::FileDropped(path) if self.settings.role == Role::Standalone => {
                self.overlay.requests.actions.push(Action::Open(path));
            }
            Event::FileDropped(_) => {}
            Event::FrameShown => self.screen.frame_shown(),
            Event::Closed => self.overlay.requests.wants_to_quit = true,
        }
    }

    pub(crate) fn is_done(&self) -> bool {
        self.overlay.requests.wants_to_quit
            || self.settings.max_frames.is_some_and(|max| self.session.frame() >= max)
            || self.settings.hooks.should_close()
    }

    /// When the next frame should start. `None` is at once.
    pub(crate) fn due(&self) -> Option<Instant> {
        let requests = &self.overlay.requests;
        if requests.controls != self.controls() || !requests.actions.is_empty() {
            return None;
        }
        let presenter_ready = self.screen.presenter().and_then(|presenter| presenter.busy_until());
        self.pacer.due(self.controls().is_flat_out).max(presenter_ready).filter(|&due| Instant::now() < due)
    }

    /// Does what the user has asked for, and then runs and shows a frame. Returns whether the scene has gone
    /// on.
    pub(crate) fn redraw(&mut self) -> Result<bool> {
        if self.controller.apply(&mut self.session, &mut self.overlay)? {
            self.pacer.restart(Instant::now());
        }
        if !self.configure_screen()? {
            return self.run_unseen();
        }
        let began = Instant::now();
        self.input.update_mouse(&mut self.session);
        self.pacer.rest_until(self.controls().is_paused.then_some(began + PAUSED_INTERVAL));
        if !self.controls().is_flat_out && !self.controls().is_paused {
            self.catch_up(began)?;
        }
        let goes_on = self.should_advance();
        let advance = if goes_on { Advance::Step } else { self.session.hold()? };
        self.lay_out_overlay(advance)?;
        self.draw(advance, began)?;
        Ok(goes_on)
    }

    /// Returns whether there is anything to see.
    fn configure_screen(&mut self) -> Result<bool> {
        let vsync = self.controls().has_vsync && !self.controls().is_flat_out;
        if self.screen.is_configured(&self.session, vsync) {
            return Ok(true);
        }
        let is_visible = self.screen.configure(&mut self.session, vsync)?;
        self.overlay.presenter = self.screen.presenter_info();
        self.pacer.restart(Instant::now());
        Ok(is_visible)
    }

    /// A program must not stop because nobody can see its window. Any other scene waits.
    fn run_unseen(&mut self) -> Result<bool> {
        if self.settings.role == Role::Embedded && !self.controls().is_paused {
            self.pacer.rest_until(None);
            return self.session.step().map(|()| true);
        }
        self.pacer.rest_until(Some(Instant::now() + HIDDEN_INTERVAL));
        Ok(false)
    }

    /// Runs frames without drawing them, so that the scene keeps time where drawing is slow.
    fn catch_up(&mut self, now: Instant) -> Result<()> {
        // With no times to go by, the pacer runs no frame undrawn.
        let (compute, draw) = match self.settings.role {
            Role::Standalone => self.overlay.measurements.times.usual(),
            Role::Embedded => (None, None),
        };
        let undrawn = u64::from(self.pacer.start_frame(now, compute, draw));
        let spare = self.settings.max_frames.unwrap_or(u64::MAX).saturating_sub(self.session.frame() + 1);
        // A window that has given up pixels to keep up can spare little for the scene's clock.
        let affordable = if self.may_lose_quality() && self.quality.is_reduced() { 1 } else { u64::MAX };
        for _ in 0..undrawn.min(spare).min(affordable) {
            if self.session.frames_mut().rehearse().is_err() {
                break;
            }
            self.session.step()?;
        }
        Ok(())
    }

    /// Whether this frame runs the simulation, or only draws it again.
    fn should_advance(&mut self) -> bool {
        let steps = self.overlay.requests.steps;
        self.overlay.requests.steps = steps.saturating_sub(1);
        if self.controls().is_paused && steps == 0 {
            return false;
        }
        // A program or a run of so many frames would wait for ever, so there a frame with a mistake fails.
        let may_pause = self.settings.role == Role::Standalone && self.settings.max_frames.is_none();
        !(may_pause && self.controller.pause_on_a_mistake(&mut self.session, &mut self.overlay))
    }

    fn lay_out_overlay(&mut self, advance: Advance) -> Result<()> {
        let began = Instant::now();
        let size = self.session.frames().size();
        let input = self.input.take_for_egui(size);
        let is_behind = self.may_lose_quality() && self.quality.is_reduced();
        self.screen.overlay_renderer().may_lag =
            is_behind && input.events.is_empty() && !self.session.frames().has_post();
        let context = self.input.context();
        let legends = self.legends.next(&mut self.session, advance)?;
        let mut output = context.run_ui(input, |ui| {
            legends.paint(ui.ctx());
            self.overlay.show(ui.ctx(), &mut self.session, legends.area(ui.ctx()));
        });
        self.platform_output = Some(mem::take(&mut output.platform_output));
        self.screen.overlay_renderer().update(
            context,
            output,
            size,
            &mut self.session.frames_mut().ring,
            began,
        )
    }

    /// Only for a scene that moves. Flat out is for measuring, and a program's window is for looking at its data.
    fn may_lose_quality(&self) -> bool {
        let frames = self.session.frames();
        let has_steps = frames.simulation.as_ref().is_some_and(|it| !it.blueprint.plan.steps().is_empty());
        let is_watched = self.settings.role == Role::Standalone
            && !self.controls().is_paused
            && !self.controls().is_flat_out;
        has_steps && is_watched && frames.device().is_cpu() && self.quality.may_fall
    }

    fn draw(&mut self, advance: Advance, began: Instant) -> Result<()> {
        let controls = self.controls();
        self.screen.present(&mut self.session)?;
        let may_lose_quality = self.may_lose_quality();
        let renderer = &mut self.session.frames_mut().renderer;
        if may_lose_quality {
            renderer.request = self.quality.request();
        } else {
            self.quality.forget_frames();
        }
        self.overlay.reduced_size = renderer.request.has_one_sample.then(|| renderer.view_size());
        let stats = self.screen.draw(&mut self.session, advance);
        self.session.frames_mut().renderer.request = Default::default();
        let stats = stats?;
        // Flat out, the host lays out the next overlay while the kernels run, and only then presents.
        if !controls.is_flat_out || controls.is_paused || self.settings.role == Role::Embedded {
            self.screen.present(&mut self.session)?;
        }
        self.session.grow_if_outgrown()?;
        if let Some(interval) = self.pacer.count_drawn(began).filter(|_| !controls.is_paused) {
            self.overlay.measurements.record(&self.session, Sample { interval, stats });
            if let Some(drawing) = stats.vulkan.filter(|_| may_lose_quality) {
                self.quality.record(interval, drawing);
            }
        }
        Ok(())
    }

    /// Writes the files that the user asked for just before they quit.
    pub(crate) fn finish_saving(&mut self) {
        self.controller.finish_saving(&mut self.session, &mut self.overlay);
    }

    /// Tears all down, and reports what went wrong on the way.
    pub(crate) fn close(mut self) -> Result<()> {
        let validation_log =
            self.session.frames().device().vulkan().map(|it| it.instance().validation_log().clone());
        let frames = self.session.frame();
        let hooks = self.settings.hooks.clone();
        self.finish_saving();
        self.screen.present(&mut self.session)?;
        self.session.end_logs()?;
        self.controller.relay_notes(&mut self.session, &mut self.overlay);
        drop(self);
        hooks.log(&format_args!("closed after {frames} frames"));
        check_validation(validation_log.as_ref())
    }

    pub(crate) fn into_session(mut self) -> Result<Session> {
        self.session.wait().map(|()| self.session)
    }
}
