//! Goes on with another version of a running scene, or starts it again.

use std::{collections::HashMap, sync::Arc};

use cugraft_interop::Block;
use cugraft_kernels::Compiler;

use super::{Session, carry_over::CarryOver, mouse::Track};
use crate::{
    Result, Scene,
    blueprint::{Blueprint, Setting, varying::Real},
    render::{
        Renderer,
        camera::{Home, Orbit},
    },
    scene::expression::Inputs,
};

/// What it takes to compile a scene for a session, on any thread.
#[derive(Clone)]
pub(crate) struct Builder {
    pub(crate) compiler: Arc<Compiler>,
    pub(crate) setting: Setting,
}

pub(crate) struct Built {
    scene: Scene,
    blueprint: Blueprint,
    setting: Setting,
}

/// A buffer's contents, while the steps that run once have the buffer.
enum Kept {
    OnDevice(Block),
    /// The device has no room for a copy.
    OnHost(Vec<u8>),
}

impl Builder {
    pub(crate) fn build(&self, scene: Scene) -> Result<Built> {
        Ok(Built {
            blueprint: Blueprint::new(&scene, &self.compiler, &self.setting, None)?,
            scene,
            setting: self.setting.clone(),
        })
    }
}

/// Works out every expression of one frame, and runs nothing.
pub(crate) fn rehearse(blueprint: &Blueprint, inputs: Inputs, size: [u32; 2]) -> Result<()> {
    let view = Orbit::default().view(Home::of(blueprint, &inputs)?, size);
    work_out(blueprint, &Inputs { view: Track::default().inputs(&view, blueprint), ..inputs })
}

fn work_out(blueprint: &Blueprint, inputs: &Inputs) -> Result<()> {
    blueprint.parameters(inputs, inputs, &mut Vec::new())?;
    blueprint
        .draws
        .iter()
        .flat_map(|draw| draw.numbers())
        .try_for_each(|number: &Real| number.get(inputs).map(drop))
}

impl Session {
    /// Goes on with another version of the scene. If that is refused, the old one still runs.
    ///
    /// The frame's number, the view unless `up` changes, and sliders that have been moved stay. So does each buffer that frames
    /// write, if its name, layout, count and file are as they were and it holds no pointers. One that is first filled along with
    /// a buffer that has another count or pointers does not. All other buffers start again, and the steps that run once fill them.
    /// A [note](Self::take_notes) names the state that starts again.
    pub fn reload(&mut self, scene: &Scene) -> Result<()> {
        let built = self.recipe.builder.build(scene.clone())?;
        self.adopt(built, false)
    }

    /// Goes back to frame 0, with every buffer and variable as it starts. The sliders and the view stay.
    /// It is refused if an expression would fail in that frame.
    pub fn reset(&mut self) -> Result<()> {
        let first = Inputs { params: &self.params, fps: self.fps, ..Inputs::NONE };
        rehearse(&self.blueprint, first, self.renderer.target().size())?;
        self.finish_for_restart()?;
        self.rebuild(true)?;
        self.alarms = Default::default();
        self.recipe.forget_history(true);
        self.renderer.fit_afresh();
        self.plots.start_again();
        self.frame = 0;
        Ok(())
    }

    /// Whether the next frame's numbers can be worked out.
    pub(crate) fn rehearse(&mut self) -> Result<()> {
        let view = self.view().map(|view| self.view_inputs(&view))?;
        work_out(&self.blueprint, &Inputs { params: &self.params, frame: self.frame, fps: self.fps, view })
    }

    pub(crate) fn builder(&self) -> &Builder {
        &self.recipe.builder
    }

    /// With `is_another` it is not a version of the running scene, and nothing carries over.
    pub(crate) fn adopt(
        &mut self,
        Built { scene, mut blueprint, setting }: Built,
        is_another: bool,
    ) -> Result<()> {
        self.finish_for_restart()?;
        let Builder { compiler, setting: mut current } = self.recipe.builder.clone();
        current.grown.retain(|_, _| !is_another);
        if setting != current {
            blueprint = Blueprint::new(&scene, &compiler, &current, Some(&blueprint))?;
        }
        let (params, size) = (self.params_for(&blueprint, is_another), current.picture);
        let frame = if is_another { 0 } else { self.frame };
        rehearse(&blueprint, Inputs { params: &params, frame, fps: self.fps, ..Inputs::NONE }, size)?;
        let kernels = self.compute.load(&blueprint.program)?;
        let renderer =
            || Renderer::new(&self.device, &blueprint, self.ring.slots(), (self.recipe.raster, size));
        let renderer = (!self.renderer.suits(&blueprint)).then(renderer).transpose()?;
        let carry_over = if is_another {
            CarryOver::default()
        } else {
            CarryOver::for_reload(&self.blueprint, &blueprint)
        };
        let mut kept = Vec::new();
        for &(old, new) in &carry_over.kept {
            let saved = self.ring.save(old).map(Kept::OnDevice);
            kept.push((new, saved.or_else(|_| self.ring.read(old).map(Kept::OnHost))?));
        }
        self.renderer.forget_commands();
        self.ring.restart(kernels.clone(), &blueprint.plan)?;

        self.drawn.forget_pictures();
        let is_turned = blueprint.up != self.blueprint.up;
        if blueprint.plots != self.blueprint.plots {
            self.plots.rows.clear();
        }
        (self.blueprint, self.params, self.recipe.scene, self.recipe.kernels) =
            (blueprint, params, scene, kernels);
        (self.frame, self.has_geometry, self.recipe.builder.setting) = (frame, false, current);
        self.recipe.forget_history(frame == 0);
        if let Some(mut renderer) = renderer {
            renderer.take_view(&mut self.renderer);
            self.renderer = renderer;
        }
        if is_another || is_turned {
            self.renderer.reset_view();
        }
        if is_another {
            self.plots.start_again();
            self.notes = Default::default();
        }
        self.alarms = Default::default();
        self.note_plan();
        self.renderer.needed.fill(0);
        self.renderer.follow_growth(&self.blueprint)?;
        self.load_files()?;
        if self.frame == 0 {
            return Ok(());
        }
        carry_over.note().into_iter().for_each(|note| self.notes.add(note));
        // They see what they saw at the start, so that a table made from the first state is the same.
        let view = self.view()?;
        let inputs = Inputs { params: &self.params, frame: 0, fps: self.fps, view: self.view_inputs(&view) };
        if self.blueprint.parameters(&inputs, &inputs, &mut self.parameter_block).is_err() {
            let inputs = Inputs { frame: self.frame, ..inputs };
            self.blueprint.parameters(&inputs, &inputs, &mut self.parameter_block)?;
        }
        self.ring.set_up(&self.parameter_block)?;
        for (id, kept) in kept {
            match kept {
                // SAFETY: it was saved above, and has no clone.
                Kept::OnDevice(saved) => unsafe { self.ring.restore(id, &saved) },
                Kept::OnHost(contents) => self.ring.write(id, &contents),
            }?;
        }
        Ok(())
    }

    /// A slider that is still at its default follows the file.
    fn params_for(&self, blueprint: &Blueprint, is_another: bool) -> Vec<f64> {
        let current = self.blueprint.params.iter().zip(&self.params);
        let moved = current.filter(|(old, value)| !is_another && old.default != **value);
        let moved: HashMap<_, _> = moved.map(|(old, &value)| (&old.name, value)).collect();
        let value = |new: &crate::blueprint::Param| {
            moved.get(&new.name).copied().filter(|&value| new.check(value).is_ok()).unwrap_or(new.default)
        };
        blueprint.params.iter().map(value).collect()
    }

    /// Gives buffers the contents that they start with.
    pub(super) fn load_files(&mut self) -> Result<()> {
        let mut files =
            self.blueprint.buffers.iter().filter_map(|buffer| Some((buffer.id, buffer.contents.as_ref()?)));
        files.try_for_each(|(id, contents)| {
            contents.copy(|at, chunk| Ok(self.ring.write_at(id, at, chunk)?))
        })
    }
}
