//! A session that someone is watching: its events, and its frames from start to end.

use std::{
    mem,
    sync::Arc,
    time::{Duration, Instant},
};

use cugraft_error::{Error, Result};
use cugraft_render::{
    camera::{Framing, Orbit},
    histograms::HistogramRequest,
};
use cugraft_scene::SceneInternals;
use cugraft_session::{Advance, Session, SessionInternals, check_validation, snapshot::Snapshot};

use crate::{
    control::Controller,
    controls::{Action, Change, Controls, Role},
    hooks::Hooks,
    input::{Click, Event, Input},
    overlay::{Overlay, Sample, Tone},
    overlay_renderer::OverlayRenderer,
    pacer::Pacer,
    present::{Output, OverlayFrame},
    quality::Quality,
    start::WindowSettings,
    stream::Hub,
    widgets::{Pauser, Widgets},
};

/// How often a display that shows nothing is tried again.
const HIDDEN_INTERVAL: Duration = Duration::from_millis(100);
/// The time between the frames of a paused scene.
const PAUSED_INTERVAL: Duration = Duration::from_millis(16);

/// After a change, a fitted view is right by the last of so many pictures.
const PICTURES_TO_SETTLE: u32 = 2;

/// How a viewer runs.
#[derive(Clone)]
pub(crate) struct Settings {
    pub(crate) role: Role,
    /// It closes after this many.
    pub(crate) max_frames: Option<u64>,
    pub(crate) hooks: Arc<dyn Hooks>,
    /// That of its pages, if it has no window.
    pub(crate) hub: Option<Arc<Hub>>,
    pub(crate) widgets: Widgets,
}

impl Settings {
    /// For a window.
    pub(crate) fn new(role: Role, window: &WindowSettings) -> Self {
        let hooks = window.hooks.clone();
        Self { role, max_frames: window.max_frames, hooks, hub: None, widgets: Widgets::default() }
    }
}

/// All that decides the picture of a frame that is held.
#[derive(PartialEq)]
struct Look {
    orbit: Orbit,
    framing: Framing,
    controls: Controls,
    params: Vec<f64>,
    deeds: u64,
    /// Only a frame that is drawn makes these.
    histograms: Vec<HistogramRequest>,
}

/// Where a viewer's pictures go, as it is at the start.
pub(crate) struct Display {
    /// In pixels.
    pub(crate) size: [u32; 2],
    /// Its pixels in one point.
    pub(crate) scale: f32,
    pub(crate) output: Box<dyn Output>,
}

pub(crate) struct Viewer {
    // First, because dropping it waits for the frames that use the output.
    session: Session,
    controller: Controller,
    output: Box<dyn Output>,
    /// That of the last picture, and how many more must be drawn even if it stays.
    look: Option<Look>,
    pictures_owed: u32,
    overlay: Overlay,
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
            overlay: Overlay::new(
                &context,
                &mut session,
                settings.role,
                settings.hub.is_some(),
                settings.widgets.clone(),
            ),
            output: display.output,
            look: None,
            pictures_owed: 0,
            controller: Controller::new(
                &session,
                settings.role,
                settings.hooks.clone(),
                settings.hub.clone(),
            )?,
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
        self.output.check_session(&self.session)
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

    pub(crate) fn widgets(&self) -> &Widgets {
        &self.settings.widgets
    }

    /// Whether the user has asked to fill the screen since the last call, for a display that keeps that state itself.
    pub(crate) fn take_fullscreen(&mut self) -> bool {
        mem::take(&mut self.overlay.requests.controls.is_fullscreen)
    }

    /// Shows another session's world from now on, and runs no frames. With `None`, it lets go of the last.
    pub(crate) fn show_snapshot(&mut self, snapshot: Option<Snapshot>) -> Result<()> {
        self.output.present(&mut self.session)?;
        self.session.wait()?;
        match &snapshot {
            Some(snapshot) => snapshot.show_in(self.session.frames_mut())?,
            None => Snapshot::remove_from(self.session.frames_mut()),
        }
        self.overlay.snapshot = snapshot;
        self.pictures_owed = PICTURES_TO_SETTLE;
        Ok(())
    }

    pub(crate) fn has_snapshot(&self) -> bool {
        self.overlay.snapshot.is_some()
    }

    /// What the user has done to a snapshot's objects.
    pub(crate) fn take_changes(&mut self) -> Vec<Change> {
        mem::take(&mut self.overlay.requests.changes)
    }

    pub(crate) fn reset_view(&mut self) {
        self.session.reset_view();
        self.pictures_owed = PICTURES_TO_SETTLE;
    }

    pub(crate) fn show_error(&mut self, error: &Error) {
        self.overlay.notices.flash(format!("error: {error}"), Tone::Error);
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
                if let Some(Click { pixel, is_double }) = self.input.take_click() {
                    // Of several clicks between two frames, only the last is answered.
                    let actions = &mut self.overlay.requests.actions;
                    actions.retain(|action| !matches!(action, Action::Pick { .. }));
                    actions.push(Action::Pick { pixel, focuses: is_double });
                }
            }
            Event::Pinched { moved, ratio } => self.input.pinch(moved, ratio, &mut self.session),
            Event::Resized(size) => {
                // A page's size is not known at the start.
                if self.look.is_none() {
                    self.quality = Quality::new(size);
                }
                self.output.set_display_size(size);
            }
            Event::Rescaled(scale) => self.input.scale = scale,
            Event::FileDropped(path) if self.settings.role == Role::Standalone => {
                self.overlay.requests.actions.push(Action::Open(path));
            }
            Event::FileDropped(_) => {}
            Event::FrameShown => self.output.frame_shown(),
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
        self.pacer
            .due(self.controls().is_flat_out)
            .max(self.output.busy_until())
            .filter(|&due| Instant::now() < due)
    }

    /// Does what the user has asked for, and then runs and shows a frame. Returns whether the scene has gone
    /// on.
    pub(crate) fn redraw(&mut self) -> Result<bool> {
        self.share_pause();
        if self.controller.apply(&mut self.session, &mut self.overlay)? {
            self.pacer.restart(Instant::now());
        }
        if !self.configure_output()? {
            return self.run_unseen();
        }
        // The program's own pictures, and screenshots, have none.
        self.session.frames_mut().renderer.framing = self.overlay.framing;
        let has_advanced = self.run_frame();
        self.session.frames_mut().renderer.framing = Framing::default();
        has_advanced
    }

    fn run_frame(&mut self) -> Result<bool> {
        let began = Instant::now();
        self.input.update_mouse(&mut self.session);
        self.pacer.rest_until(self.controls().is_paused.then_some(began + PAUSED_INTERVAL));
        if !self.controls().is_flat_out && self.is_running() {
            self.catch_up(began)?;
        }
        let goes_on = self.should_advance();
        let advance = if goes_on { Advance::Step } else { self.session.hold()? };
        let reads_mouse = self.session.frames().simulation.as_ref().is_some_and(|it| it.blueprint.reads_view);
        if goes_on || reads_mouse && self.input.has_events() {
            self.pictures_owed = PICTURES_TO_SETTLE;
        }
        self.lay_out_overlay()?;
        self.session.frames_mut().renderer.framing = self.overlay.framing;
        self.compare_looks();
        if self.pictures_owed > 0 || !self.output.keeps_picture() {
            self.pictures_owed = self.pictures_owed.saturating_sub(1);
            self.draw(advance, began)?;
            self.look = Some(self.current_look());
        } else {
            self.pacer.rest_until(Some(began + PAUSED_INTERVAL));
            self.pacer.restart(began);
        }
        Ok(goes_on)
    }

    fn current_look(&self) -> Look {
        let frames = self.session.frames();
        Look {
            orbit: frames.renderer.orbit,
            framing: self.overlay.framing,
            controls: self.controls(),
            params: frames.simulation.as_ref().map_or_else(Vec::new, |simulation| simulation.params.clone()),
            deeds: self.controller.deeds + self.overlay.curves.edits,
            histograms: self.overlay.curves.histogram_requests(),
        }
    }

    fn compare_looks(&mut self) {
        let now = self.current_look();
        let owed = match &self.look {
            Some(last) if *last == now => 0,
            Some(last) if (last.deeds, &last.params) == (now.deeds, &now.params) => 1,
            _ => PICTURES_TO_SETTLE,
        };
        self.pictures_owed = self.pictures_owed.max(owed);
    }

    /// Whether its own session's frames go on.
    fn is_running(&self) -> bool {
        let is_stand_in = self.session.frames().simulation.as_ref().is_some_and(|it| it.scene.is_stand_in());
        !self.controls().is_paused && !self.has_snapshot() && !is_stand_in
    }

    /// Whether its next frame has nothing to draw, unless something happens.
    pub(crate) fn is_at_rest(&self) -> bool {
        !self.is_running() && self.pictures_owed == 0 && !self.input.has_events()
    }

    /// The user and the program can each pause a program's loop.
    fn share_pause(&mut self) {
        let was_paused = self.controls().is_paused;
        let requests = &mut self.overlay.requests;
        let mut shared = self.settings.widgets.lock();
        if requests.controls.is_paused != was_paused {
            shared.paused_by = requests.controls.is_paused.then_some(Pauser::User);
        }
        requests.controls.is_paused = shared.paused_by.is_some();
        if self.overlay.snapshot.is_some() {
            shared.steps =
                (shared.steps + mem::take(&mut requests.steps)) * u32::from(shared.paused_by.is_some());
        }
    }

    /// Returns whether there is anything to see.
    fn configure_output(&mut self) -> Result<bool> {
        let vsync = self.controls().has_vsync && !self.controls().is_flat_out;
        if self.output.is_configured(&self.session, vsync) {
            return Ok(true);
        }
        let is_visible = self.output.configure(&mut self.session, vsync)?;
        self.overlay.presenter = self.output.info();
        self.pictures_owed = PICTURES_TO_SETTLE;
        self.pacer.restart(Instant::now());
        Ok(is_visible)
    }

    /// A program must not stop because nobody can see its window. Nor must a served run of so many frames. Any
    /// other scene waits.
    fn run_unseen(&mut self) -> Result<bool> {
        let has_end = self.settings.max_frames.is_some() && self.settings.hub.is_some();
        if (self.settings.role == Role::Embedded || has_end) && self.is_running() {
            self.pacer.rest_until(None);
            if has_end {
                self.pacer.start_frame(Instant::now(), None, None);
            }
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
        if !self.is_running() && (steps == 0 || !self.controls().is_paused) {
            return false;
        }
        // A program or a run of so many frames would wait for ever, so there a frame with a mistake fails.
        let may_pause = self.settings.role == Role::Standalone && self.settings.max_frames.is_none();
        !(may_pause && self.controller.pause_on_a_mistake(&mut self.session, &mut self.overlay))
    }

    fn lay_out_overlay(&mut self) -> Result<()> {
        let began = Instant::now();
        let size = self.session.frames().size();
        let input = self.input.take_for_egui(size);
        let is_behind = self.may_lose_quality() && self.quality.is_reduced();
        let may_lag = is_behind && input.events.is_empty() && !self.session.frames().has_post();
        let context = self.input.context();
        let output = context.run_ui(input, |ui| self.overlay.show(ui.ctx(), &mut self.session));
        self.input.release_held().into_iter().for_each(|press| self.overlay.press(press));
        let context = self.input.context();
        self.platform_output = Some(output.platform_output.clone());
        let messages = self.overlay.notices.texts();
        self.output.set_overlay(&mut self.session, OverlayFrame { context, output, messages, may_lag, began })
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
        self.output.present(&mut self.session)?;
        let may_lose_quality = self.may_lose_quality();
        let renderer = &mut self.session.frames_mut().renderer;
        if may_lose_quality {
            renderer.request = self.quality.request();
        } else {
            self.quality.forget_frames();
        }
        self.overlay.reduced_size = renderer.request.has_one_sample.then(|| renderer.view_size());
        renderer.histograms.requests = self.overlay.curves.histogram_requests();
        let stats = self.output.draw(&mut self.session, advance);
        self.session.frames_mut().renderer.histograms.requests.clear();
        self.session.frames_mut().renderer.request = Default::default();
        let stats = stats?;
        // Flat out, the host lays out the next overlay while the kernels run, and only then presents.
        if !controls.is_flat_out || controls.is_paused || self.settings.role == Role::Embedded {
            self.output.present(&mut self.session)?;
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
        self.output.present(&mut self.session)?;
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
