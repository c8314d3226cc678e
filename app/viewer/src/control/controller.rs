//! Changes the session between frames. What fails is shown, and the scene goes on.

use std::{mem, path::PathBuf, sync::Arc};

use cugraft_error::{ErrorExt, Result};
use cugraft_scene::SceneInternals;
use cugraft_session::{Advance, Session, SessionInternals, sight};

use super::{
    comparison,
    loader::{Loaded, Loader, Origin},
    saving,
};
use crate::{
    controls::{Action, Controls, Role, Save},
    hooks::Hooks,
    overlay::{Bars, Notices, Overlay, Tone, describe_pick},
    stream::Hub,
};

pub(crate) struct Controller {
    applied: Controls,
    /// The copy of the scene that is being timed in each launch mode.
    twin: Option<Session>,
    /// Only a standalone viewer follows its scene's files.
    loader: Option<Loader>,
    /// Whether the next reload will be of the sliders' values that were just saved.
    has_saved_values: bool,
    hooks: Arc<dyn Hooks>,
    /// With one, files go to its page.
    hub: Option<Arc<Hub>>,
    /// How many actions and scenes it has taken, any of which may have changed the picture.
    pub(crate) deeds: u64,
}

impl Controller {
    pub(crate) fn new(
        session: &Session,
        role: Role,
        hooks: Arc<dyn Hooks>,
        hub: Option<Arc<Hub>>,
    ) -> Result<Self> {
        let followed = session.frames().simulation.as_ref().filter(|_| role == Role::Standalone);
        Ok(Self {
            applied: Controls::of(session),
            twin: None,
            loader: followed.map(Loader::start).transpose()?,
            has_saved_values: false,
            hooks,
            hub,
            deeds: 0,
        })
    }

    /// The controls that are in force.
    pub(crate) fn applied(&self) -> Controls {
        self.applied
    }

    /// Acts on new scenes, and on the overlay's requests. Returns whether that has broken the frames' rhythm.
    pub(crate) fn apply(&mut self, session: &mut Session, overlay: &mut Overlay) -> Result<bool> {
        if let Some((loader, simulation)) = self.loader.as_mut().zip(session.frames().simulation.as_ref())
            && let Some(loaded) = loader.poll(simulation)
        {
            self.adopt(loaded, session, overlay)?;
        }
        for action in mem::take(&mut overlay.requests.actions) {
            let done = self.act(action, session, overlay);
            self.report(done, &mut overlay.notices);
        }
        let has_new_controls = overlay.requests.controls != self.applied;
        if has_new_controls {
            self.apply_controls(session, overlay)?;
        }
        let is_comparing = self.twin.is_some();
        let compared = self.time_next_mode(session, overlay);
        self.report(compared, &mut overlay.notices);
        // The session may have refused a choice, or a program may have made one.
        self.applied.launch_mode = session.frames().ring.mode();
        self.applied.raster = session.raster();
        self.applied.is_wireframe = session.frames().world.is_wireframe;
        overlay.requests.controls = self.applied;
        self.relay_notes(session, overlay);
        Ok(has_new_controls || is_comparing)
    }

    /// Shows and logs what the session has noted, and why it does not draw if it does not.
    pub(crate) fn relay_notes(&self, session: &mut Session, overlay: &mut Overlay) {
        for note in session.frames_mut().diagnostics.notes.take_for_window() {
            self.hooks.log(&format_args!("note: {note}"));
            overlay.notices.add_note(note);
        }
        let refusal = session.frames().renderer.refusals.current().map(|error| format!("error: {error}"));
        if let Some(text) = &refusal
            && refusal != overlay.notices.refusal
        {
            self.hooks.log(text);
        }
        overlay.notices.refusal = refusal;
    }

    /// Of the actions that are waiting, does only those that write a file.
    pub(crate) fn finish_saving(&mut self, session: &mut Session, overlay: &mut Overlay) {
        for action in mem::take(&mut overlay.requests.actions) {
            if let Action::Save(what) = action {
                let saved = self.save(what, session, &mut overlay.notices);
                self.report(saved, &mut overlay.notices);
            }
        }
    }

    /// Pauses if an expression would fail in the next frame, so that a save can mend it. Returns whether it
    /// has.
    pub(crate) fn pause_on_a_mistake(&self, session: &mut Session, overlay: &mut Overlay) -> bool {
        overlay.notices.frame_error = session.frames_mut().rehearse().err().map(|error| error.to_string());
        let Some(error) = &overlay.notices.frame_error else { return false };
        self.hooks.log(&format_args!("error: {error}"));
        overlay.requests.controls.is_paused = true;
        overlay.requests.steps = 0;
        true
    }

    fn announce(&self, text: String, tone: Tone, notices: &mut Notices) {
        self.hooks.log(&text);
        notices.flash(text, tone);
    }

    fn report(&self, result: Result<()>, notices: &mut Notices) {
        if let Err(error) = result {
            self.announce(format!("error: {error}"), Tone::Error, notices);
        }
    }

    fn act(&mut self, action: Action, session: &mut Session, overlay: &mut Overlay) -> Result<()> {
        self.deeds += 1;
        match action {
            Action::Restart => {
                session.reset()?;
                self.hooks.log(&"started again");
            }
            Action::ResetView => session.reset_view(),
            Action::Compare if self.twin.is_some() => {}
            Action::Compare => {
                session.wait()?;
                let twin = self.twin.insert(session.twin()?);
                overlay.measurements.bars = Some(Bars::new(twin.frames().ring.graph_cost()));
            }
            Action::Open(path) => self.open(path, overlay),
            Action::Save(what) => self.save(what, session, &mut overlay.notices)?,
            Action::Pick { pixel, focuses } => self.pick(pixel, focuses, session, overlay)?,
            Action::Change(change) if overlay.snapshot.is_some() => overlay.requests.changes.push(change),
            Action::Change(change) => change.apply(session)?,
            Action::Copy(text) => {
                self.hooks.log(&text);
                let news = if self.hub.is_some() { "copied" } else { "printed on standard error" };
                overlay.notices.flash(news.into(), Tone::News);
                self.hub.iter().for_each(|hub| hub.copy_text(&text));
            }
        }
        Ok(())
    }

    fn pick(
        &self,
        pixel: [u32; 2],
        focuses: bool,
        session: &mut Session,
        overlay: &mut Overlay,
    ) -> Result<()> {
        if session.hold()? == Advance::Hold {
            let pick = sight::pick(session.frames_mut(), pixel, overlay.framing, focuses)?;
            overlay.notices.picked = pick.map(|pick| describe_pick(&pick, session.frame().saturating_sub(1)));
            overlay.notices.picked.iter().for_each(|text| self.hooks.log(&text.replace('\n', "; ")));
        }
        Ok(())
    }

    fn save(&mut self, what: Save, session: &mut Session, notices: &mut Notices) -> Result<()> {
        let hub = self.hub.as_deref();
        let news = match what {
            Save::Screenshot => saving::screenshot(session, hub)?,
            Save::Geometry(format) => saving::geometry(session, format, hub)?,
            Save::SliderValues => match &session.frames().simulation {
                Some(simulation) if !simulation.params.is_empty() => {
                    let news = saving::slider_values(simulation, hub)?;
                    self.has_saved_values = !simulation.scene.is_built_in() && hub.is_none();
                    news
                }
                _ => "the scene has no parameters to save".into(),
            },
        };
        self.announce(news, Tone::News, notices);
        Ok(())
    }

    fn open(&self, mut path: PathBuf, overlay: &mut Overlay) {
        let Some(loader) = &self.loader else { return };
        // A kernel file stands for the scene of its name.
        if path.extension().is_some_and(|it| it == "cu") && path.with_extension("toml").is_file() {
            path.set_extension("toml");
        }
        overlay.notices.flash(format!("opening {}…", path.display()), Tone::News);
        overlay.requests.scenes.select(&path);
        loader.open(path);
    }

    /// Changes over to a scene that the loader has compiled, or says why it cannot.
    fn adopt(&mut self, loaded: Loaded, session: &mut Session, overlay: &mut Overlay) -> Result<()> {
        self.twin = None;
        self.deeds += 1;
        let is_another = loaded.origin == Origin::Opened;
        let is_first = session.frames().simulation.as_ref().is_some_and(|it| it.scene.is_stand_in());
        let adopted = loaded.built.and_then(|built| session.adopt(built, is_another || is_first));
        // A step that runs once may have faulted, and nothing can run after that.
        session.frames().ring.watch().check()?;
        let is_own_save = mem::take(&mut self.has_saved_values) && overlay.notices.reload_error.is_none();
        if let Err(error) = adopted {
            if is_another {
                self.report(Err(error), &mut overlay.notices);
            } else {
                self.hooks.log(&format_args!("error: {error}"));
                let state = if is_first {
                    "Mend the scene and save it."
                } else {
                    "The last good version is still running."
                };
                overlay.notices.reload_error = Some(format!("{state}\n{error}"));
            }
            return Ok(());
        }
        self.hooks.watch(session);
        if is_another || !is_own_save {
            overlay.follow_scene(session);
        }
        if !is_another {
            self.hooks.log(&format_args!("reloaded in {:.2} s", loaded.since.elapsed().as_secs_f64()));
        } else if let Some((loader, simulation)) =
            self.loader.as_ref().zip(session.frames().simulation.as_ref())
        {
            loader.follow(&simulation.scene);
            self.announce(format!("opened {}", simulation.scene.name()), Tone::News, &mut overlay.notices);
        }
        Ok(())
    }

    fn apply_controls(&mut self, session: &mut Session, overlay: &mut Overlay) -> Result<()> {
        let wanted = overlay.requests.controls;
        let old = self.applied;
        if wanted.launch_mode != old.launch_mode {
            session.set_launch_mode(wanted.launch_mode)?;
            self.hooks.log(&format_args!("launch mode: {}", session.frames().ring.mode()));
        }
        if wanted.raster != old.raster || wanted.is_wireframe != old.is_wireframe {
            let raster = (wanted.raster != old.raster).then_some(wanted.raster);
            let changed = session.set_drawing(raster, wanted.is_wireframe);
            let style = if session.frames().world.is_wireframe { "wireframe" } else { "solid" };
            self.hooks.log(&format_args!("{} rasteriser, {style}", session.raster().name()));
            self.report(changed, &mut overlay.notices);
        }
        if wanted.times_steps != old.times_steps {
            session.frames_mut().ring.time_steps(wanted.times_steps)?;
        }
        if wanted.is_paused != old.is_paused {
            let change = if wanted.is_paused { "paused before" } else { "going on from" };
            self.hooks.log(&format_args!("{change} frame {}", session.frame()));
        }
        if wanted.launch_mode != old.launch_mode || (old.is_paused && !wanted.is_paused) {
            overlay.measurements.times.clear();
        }
        self.applied = wanted;
        Ok(())
    }

    /// Times one launch mode in each of the viewer's frames, so that the bars appear as they are measured.
    fn time_next_mode(&mut self, session: &mut Session, overlay: &mut Overlay) -> Result<()> {
        let Some((twin, bars)) = self.twin.as_mut().zip(overlay.measurements.bars.as_mut()) else {
            return Ok(());
        };
        session.wait()?;
        self.hooks.watch(twin);
        let has_more = comparison::add_next_bar(twin, bars);
        if !matches!(has_more, Ok(true)) {
            for line in bars.summary() {
                self.hooks.log(&line);
            }
            self.twin = None;
        }
        self.hooks.watch(session);
        has_more.map(drop).map_err(|error| error.context("the copy that was being compared stopped"))
    }
}
