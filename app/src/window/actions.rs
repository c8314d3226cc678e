//! Does what the overlay's controls and the keys ask for. What fails is shown, and the scene goes on.

use std::{fmt::Display, mem, time::Instant};

use cugraft_session::SessionInternals;
use winit::window::Fullscreen;

use super::{comparison, loader::Loaded, saving, say, viewer::Viewer};
use crate::{
    Error, Result,
    internals::WithScene,
    overlay::{Action, bars::Bars},
    supervisor,
};

impl Viewer {
    /// Call it between frames.
    pub(super) fn apply_changes(&mut self) -> Result<()> {
        if let Some(loaded) = self.loader.as_mut().and_then(|loader| loader.poll(&self.session)) {
            self.adopt(loaded)?;
        }
        for action in mem::take(&mut self.overlay.actions) {
            let news = self.act(action);
            self.tell(news);
        }
        self.apply_controls()?;
        let compared = self.compare();
        self.tell(compared.map(|()| None::<&str>));
        // An old driver runs `stream` in place of `graph`.
        self.applied.mode = self.session.frames().ring.mode();
        self.overlay.controls.mode = self.applied.mode;
        self.tell_of_the_session();
        Ok(())
    }

    /// Shows and prints what the session has noted, and why it does not draw if it does not.
    pub(super) fn tell_of_the_session(&mut self) {
        for note in self.session.frames_mut().notes.take_for_window() {
            say(format_args!("note: {note}"));
            self.overlay.notices.note(note);
        }
        let refusal =
            self.session.frames().renderer.refusals.current().map(|error| format!("error: {error}"));
        if refusal != self.overlay.notices.refusal {
            refusal.iter().for_each(say);
            self.overlay.notices.refusal = refusal;
        }
    }

    /// A key that saves may come just before one that quits.
    pub(super) fn save_what_is_asked_for(&mut self) {
        for action in mem::take(&mut self.overlay.actions) {
            if let Action::Screenshot | Action::Export(_) | Action::SaveValues = action {
                let news = self.act(action);
                self.tell(news);
            }
        }
    }

    /// Puts the sliders back if the scene cannot take their new values, as where it divides by one.
    pub(super) fn check_sliders(&mut self, before: Vec<f64>) {
        if self.session.frames().simulation.as_ref().is_some_and(|it| it.params != before)
            && let Err(error) = self.session.frames_mut().rehearse()
        {
            self.session.frames_mut().simulation.iter_mut().for_each(|it| it.params.clone_from(&before));
            self.overlay.notices.pass(format!("The slider cannot go there: {error}"), true);
        }
    }

    /// Pauses if an expression would fail in the next frame, so that a save can mend it. It says whether it has.
    pub(super) fn pause_on_a_mistake(&mut self) -> bool {
        self.overlay.notices.obstacle =
            self.session.frames_mut().rehearse().err().map(|error| error.to_string());
        let Some(error) = &self.overlay.notices.obstacle else { return false };
        say(format_args!("error: {error}"));
        (self.overlay.controls.is_paused, self.steps_wanted) = (true, 0);
        true
    }

    /// In the window and on standard error.
    fn tell(&mut self, news: Result<Option<impl Display>>) {
        let Some(text) = news.as_ref().map_or_else(
            |error| Some(format!("error: {error}")),
            |news| news.as_ref().map(|it| it.to_string()),
        ) else {
            return;
        };
        say(&text);
        self.overlay.notices.pass(text, news.is_err());
    }

    fn act(&mut self, action: Action) -> Result<Option<String>> {
        let session = &mut self.session;
        match action {
            Action::Step => {
                (self.overlay.controls.is_paused, self.steps_wanted) = (true, self.steps_wanted + 1)
            }
            Action::Restart => session.reset().map(|()| say("started again"))?,
            Action::ResetView => session.reset_view(),
            Action::Compare if self.twin.is_none() => {
                session.finish()?;
                let twin = self.twin.insert(session.twin()?);
                self.overlay.bars = Some(Bars { all: Vec::new(), cost: twin.frames().ring.graph_cost() });
            }
            Action::Screenshot => return saving::screenshot(session).map(Some),
            Action::Export(kind) => return saving::geometry(session, kind).map(Some),
            Action::SaveValues => {
                let news = saving::values(session)?;
                self.has_saved =
                    !session.simulation().scene.is_built_in() && !session.simulation().params.is_empty();
                return Ok(Some(news));
            }
            Action::Open(path) => {
                // A kernel file stands for the scene of its name.
                let beside = Some(path.with_extension("toml"))
                    .filter(|it| path.extension().is_some_and(|it| it == "cu") && it.is_file());
                let path = beside.unwrap_or(path);
                self.overlay.notices.pass(format!("opening {}…", path.display()), false);
                self.overlay.pick(&path);
                self.loader.iter().for_each(|loader| loader.open(path.clone()));
            }
            Action::Compare | Action::Quit => {}
        }
        Ok(None)
    }

    fn adopt(&mut self, Loaded { built, version_of, since }: Loaded) -> Result<()> {
        self.twin = None;
        let adopted = built.and_then(|built| self.session.adopt(built, version_of.is_none()));
        // A step that runs once may have faulted, and nothing can run after that.
        self.session.frames().ring.watch().check()?;
        let is_own_save = mem::take(&mut self.has_saved) && self.overlay.notices.problem.is_none();
        if adopted.is_ok() {
            if !is_own_save || version_of.is_none() {
                self.overlay.follow(&self.session);
            }
            self.supervise(false);
            if self.overlay.controls.raster == self.applied.raster {
                self.overlay.controls.raster = self.session.raster();
            }
            self.applied.raster = self.session.raster();
        }
        let seconds = since.elapsed().as_secs_f64();
        match (adopted, version_of) {
            (Ok(()), Some(_)) => say(format_args!("reloaded in {seconds:.2} s")),
            (Err(error), Some(_)) => {
                say(format_args!("error: {error}"));
                self.overlay.notices.problem = Some(error.to_string());
            }
            (adopted, None) => {
                let name = self.session.simulation().scene.name().to_owned();
                self.window.set_title(&format!("cugraft: {name}"));
                self.loader
                    .iter()
                    .filter(|_| adopted.is_ok())
                    .for_each(|loader| loader.follow(&self.session.simulation().scene));
                self.tell(adopted.map(|()| Some(format!("opened {name}"))));
            }
        }
        Ok(())
    }

    fn apply_controls(&mut self) -> Result<()> {
        let (wanted, had) = (self.overlay.controls, self.applied);
        if wanted == had {
            return Ok(());
        }
        if wanted.mode != had.mode {
            self.session.set_launch_mode(wanted.mode)?;
            say(format_args!("launch mode: {}", self.session.frames().ring.mode()));
        }
        if (wanted.raster, wanted.wireframe) != (had.raster, had.wireframe) {
            let chosen = (wanted.raster != had.raster).then_some(wanted.raster);
            let changed = self.session.set_drawing(chosen, wanted.wireframe);
            let controls = &mut self.overlay.controls;
            (controls.raster, controls.wireframe) =
                (self.session.raster(), self.session.frames().world.is_wireframe);
            say(format_args!(
                "{} rasteriser, {}",
                controls.raster.name(),
                if controls.wireframe { "wireframe" } else { "solid" }
            ));
            self.tell(changed.map(|()| None::<&str>));
        }
        if wanted.times_steps != had.times_steps {
            self.session.frames_mut().ring.time_steps(wanted.times_steps)?;
        }
        if wanted.is_fullscreen != had.is_fullscreen {
            self.window.set_fullscreen(wanted.is_fullscreen.then_some(Fullscreen::Borderless(None)));
        }
        if wanted.is_paused != had.is_paused {
            say(format_args!(
                "{} frame {}",
                if wanted.is_paused { "paused before" } else { "going on from" },
                self.session.frame()
            ));
        }
        if wanted.mode != had.mode || !wanted.is_paused && !had.is_paused {
            self.overlay.times = Default::default();
        }
        self.needs_fitting |= (wanted.flat_out, wanted.vsync) != (had.flat_out, had.vsync);
        (self.applied, self.last_drawn) = (self.overlay.controls, None);
        self.pacer.restart(Instant::now());
        Ok(())
    }

    /// One mode in each frame of the window, so that the bars appear as they are measured.
    fn compare(&mut self) -> Result<()> {
        if self.twin.is_none() {
            return Ok(());
        }
        self.session.finish()?;
        self.supervise(true);
        let (Some(twin), Some(bars)) = (&mut self.twin, &mut self.overlay.bars) else { return Ok(()) };
        let goes_on = comparison::take_turn(twin, bars);
        if !matches!(goes_on, Ok(true)) {
            for bar in &bars.all {
                say(format_args!(
                    "{:<10}{:>10.0} µs a frame,{:>10.0} µs of the host's",
                    bar.mode,
                    bar.frame.as_secs_f64() * 1e6,
                    bar.host.as_secs_f64() * 1e6
                ));
            }
            bars.verdict().into_iter().for_each(say);
            self.twin = None;
        }
        self.supervise(false);
        self.last_drawn = None;
        self.pacer.restart(Instant::now());
        goes_on
            .map(drop)
            .map_err(|error| Error::new(format!("the copy that was being compared stopped: {error}")))
    }

    pub(super) fn supervise(&self, is_comparing: bool) {
        supervisor::supervise(
            self.twin.as_ref().filter(|_| is_comparing).unwrap_or(&self.session),
            self.timeout,
        );
    }
}
