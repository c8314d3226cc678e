//! Changes the plan of a running scene: for a picture of another size, and for buffers that must grow.

use cugraft_interop::Kernels;

use super::{
    Builder, Session, carry_over::obstacle_to_resizing, check_validation, frames::Job, mouse::Track,
};
use crate::{Error, Result, Scene, blueprint::Blueprint, render::RasterChoice};

/// A window runs its scene again only this soon after the start, which covers the steps that run once.
/// Later it goes on with larger buffers, and a few frames have been drawn in part.
const LIVE_REPLAY: u64 = 16;

/// What it takes to build the scene again, and to repeat its frames.
pub(super) struct Recipe {
    pub(super) scene: Scene,
    pub(super) builder: Builder,
    pub(super) kernels: Kernels,
    /// The rasteriser that was asked for.
    pub(super) raster: RasterChoice,
    pub(super) is_live: bool,
    /// Whether other code has had its buffers, so that its frames cannot be repeated.
    pub(super) is_fed: bool,
    /// `None` after a reload, whose state no run from frame 0 would reach.
    history: Option<Vec<Stretch>>,
}

/// Frames that were run alike, from `first` until the next stretch.
struct Stretch {
    first: u64,
    params: Vec<f64>,
    mouse: Track,
    /// Whether post steps worked on their pictures, which may have left state.
    is_posted: bool,
}

impl Recipe {
    pub(super) fn new(
        scene: &Scene,
        builder: Builder,
        kernels: Kernels,
        raster: RasterChoice,
        is_live: bool,
    ) -> Self {
        Self {
            scene: scene.clone(),
            builder,
            kernels,
            raster,
            is_live,
            is_fed: false,
            history: Some(Vec::new()),
        }
    }

    pub(super) fn note(&mut self, frame: u64, (params, mouse): (&[f64], Track), is_posted: bool) {
        let is_known = |last: &Stretch| {
            frame <= last.first
                || (last.params == params && last.mouse == mouse && last.is_posted == is_posted)
        };
        if self.replays(frame)
            && let Some(history) = &mut self.history
            && !history.last().is_some_and(is_known)
        {
            history.push(Stretch { first: frame, params: params.to_vec(), mouse, is_posted });
        }
    }

    /// `starts_again` says that the next frame is frame 0.
    pub(super) fn forget_history(&mut self, starts_again: bool) {
        self.history = starts_again.then(Vec::new);
    }

    fn replays(&self, frames: u64) -> bool {
        self.history.is_some() && !self.is_fed && (!self.is_live || frames <= LIVE_REPLAY)
    }
}

impl Session {
    /// Changes the picture's size. The scene's state carries on, unless a step that runs once filled a buffer of that size.
    /// If the new size is refused, the session goes on at the old one.
    pub fn resize(&mut self, size: [u32; 2]) -> Result<()> {
        self.finish()?;
        let resized = self.renderer.allocate_for(&self.blueprint, size)?;
        let before = std::mem::replace(&mut self.recipe.builder.setting.picture, size);
        let replaced = if self.blueprint.has_post() { self.replace_plan(false) } else { Ok(false) };
        let is_afresh = replaced.inspect_err(|_| self.recipe.builder.setting.picture = before)?;
        self.renderer.resize(resized);
        if is_afresh {
            self.load_files()?;
        }
        self.renderer.follow_growth(&self.blueprint)
    }

    /// Acts on what earlier frames have told, without waiting unless that is bad news.
    pub(crate) fn grow_if_outgrown(&mut self) -> Result<()> {
        if self.is_outgrown() { self.finish() } else { Ok(()) }
    }

    /// Waits for every frame. If any outgrew its buffers, they grow, the scene runs again until `frame` is
    /// the next one, and this returns `true`.
    pub(super) fn settle(&mut self, frame: u64) -> Result<bool> {
        let mut has_grown = false;
        loop {
            self.ring.finish()?;
            check_validation(self.device.instance().validation_log())?;
            self.renderer.read_reports();
            let alarms = self.check_alarms(u64::MAX);
            self.collect_plots().and(alarms)?;
            self.collect_spans()?;
            if !self.is_outgrown() {
                // A window shows a refusal itself, and goes on.
                if !self.recipe.is_live {
                    self.check_refusals(..)?;
                }
                return Ok(has_grown);
            }
            // The geometry was incomplete, so its size means nothing.
            self.renderer.refusals.dismiss();
            let replays = self.recipe.replays(frame);
            self.note_growth(replays);
            self.grow(replays)?;
            if replays {
                self.replay(frame)?;
            }
            has_grown = true;
        }
    }

    pub(super) fn is_outgrown(&self) -> bool {
        self.blueprint
            .growing
            .iter()
            .zip(&self.renderer.needed)
            .any(|(size, &needed)| i64::from(needed) > size.value)
    }

    fn note_growth(&mut self, replays: bool) {
        let consequence = match (replays, self.recipe.is_fed) {
            (true, _) => "the scene runs again from frame 0",
            (false, false) => "the last few frames had only a part of their results",
            (false, true) => return,
        };
        for (size, &needed) in self.blueprint.growing.iter().zip(&self.renderer.needed) {
            if i64::from(needed) > size.value {
                let name = &size.size;
                self.notes.add_once(&format!("{name}: {consequence}"), || {
                    format!(
                        "size `{name}` has grown to hold {needed}, so {consequence}; a larger default avoids that"
                    )
                });
            }
        }
    }

    fn grow(&mut self, is_afresh: bool) -> Result<()> {
        let mut reasons = Vec::new();
        for (size, &needed) in self.blueprint.growing.iter().zip(&self.renderer.needed) {
            if i64::from(needed) > size.value {
                // With room to spare, so that a count which keeps rising costs few rebuilds.
                self.recipe.builder.setting.grown.insert(size.size.clone(), i64::from(needed) * 3 / 2);
                reasons.push(format!("`{}` must grow to hold {needed}", size.size));
            }
        }
        self.has_geometry = false;
        self.rebuild(is_afresh)
            .map_err(|cause| Error::new(format!("{}, but {cause}", reasons.join(" and "))))?;
        self.renderer.follow_growth(&self.blueprint)
    }

    /// `is_afresh` clears the buffers and loads the kernels again, which resets their `__device__` variables.
    pub(super) fn rebuild(&mut self, is_afresh: bool) -> Result<()> {
        if self.replace_plan(is_afresh)? { self.load_files() } else { Ok(()) }
    }

    /// Returns whether the buffers were cleared, and so need their files again. If it fails, the old plan stays.
    fn replace_plan(&mut self, is_afresh: bool) -> Result<bool> {
        let Recipe { scene, builder: Builder { compiler, setting }, kernels, .. } = &mut self.recipe;
        let blueprint = Blueprint::new(scene, compiler, setting, Some(&self.blueprint))?;
        let obstacle = if is_afresh {
            None
        } else if blueprint.needs_setting_up_after(&self.blueprint) {
            Some("a step that runs once fills a buffer whose size has changed".into())
        } else {
            obstacle_to_resizing(&self.blueprint, &blueprint)
        };
        let is_afresh = is_afresh || obstacle.is_some();
        let is_same = !is_afresh && blueprint.request == self.blueprint.request;
        let loaded = if is_same { kernels.clone() } else { self.compute.load(&blueprint.program)? };
        self.renderer.forget_commands();
        self.drawn.forget_pictures();
        match is_afresh {
            true => self.ring.restart(loaded.clone(), &blueprint.plan)?,
            false => self.ring.set_plan(loaded.clone(), &blueprint.plan)?,
        }
        (self.blueprint, *kernels) = (blueprint, loaded);
        self.has_geometry &= !is_afresh;
        self.note_plan();
        if let Some(why) = obstacle.filter(|_| self.frame > 0) {
            self.notes.add_once(&why, || format!("every buffer starts again, because {why}"));
        }
        Ok(is_afresh)
    }

    /// It stops early if a frame outgrows the buffers again.
    fn replay(&mut self, frames: u64) -> Result<()> {
        let (params, mouse, history) =
            (self.params.clone(), self.mouse, self.recipe.history.take().unwrap_or_default());
        self.renderer.fit_afresh();
        self.frame = 0;
        let mut result = Ok(());
        while result.is_ok() && self.frame < frames && !self.is_outgrown() {
            let stretch = &history[history.partition_point(|stretch| stretch.first <= self.frame) - 1];
            self.params.clone_from(&stretch.params);
            self.mouse = stretch.mouse;
            result =
                self.run(if stretch.is_posted { Job::Draw } else { Job::Step }, |launched| launched.submit());
        }
        (self.params, self.mouse, self.recipe.history) = (params, mouse, Some(history));
        result
    }
}
